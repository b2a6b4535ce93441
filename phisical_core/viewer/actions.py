"""The commands for marks and maps, as both viewers offer them."""

from collections.abc import Sequence

from ..errors import PhisicalError
from ..files import PathLike
from ..rounds import Marks
from ..wording import counted, printable
from .inspector import Inspector
from .protocol import Target


def mark(
    inspector: Inspector, targets: Sequence[Target] = (), comment: str | None = None, remove: bool = False
) -> None:
    """Mark the targets' residues, or else the inspected one, as looked at and real; or take their marks off."""
    workspace = inspector.workspace
    workspace.refresh(check_labels=True)
    if targets:
        chosen = [(tracked, rows.tolist()) for tracked, rows in inspector.selected_rows(targets) if len(rows)]
    else:
        tracked, _, row = inspector.inspect(one_residue=True)
        chosen = [(tracked, [row])]
    if not chosen:
        raise PhisicalError("no amino-acid residue is selected")
    for tracked, rows in chosen:
        result = tracked.result.with_marks(workspace.context.marks)
        workspace.context.marks = (result.unmark(rows) if remove else result.mark(rows, comment)).marks
        which = printable(str(result.label(rows[0]))) if len(rows) == 1 else counted(len(rows), "residue")
        inspector.viewer.say(f"{which} of {tracked.molecule.title}: {'unmarked' if remove else 'marked as real'}")
    workspace.refresh()


def manage_marks(inspector: Inspector, load: PathLike = "", save: PathLike = "", clear: bool = False) -> None:
    """In this order: forget all marks, add those of a file, and save them all. With none of those, list them."""
    context, say = inspector.workspace.context, inspector.viewer.say
    loaded = Marks.load(load) if load else Marks()
    if clear or load:
        context.marks = loaded if clear else context.marks | loaded
    inspector.workspace.refresh(check_labels=True)
    if save:
        context.marks.save(save)
        say(f"saved {counted(len(context.marks), 'mark')} to {save}")
        return
    lines = [f"this session has {counted(len(context.marks), 'mark')}"]
    for tracked in inspector.workspace.tracked:
        review = tracked.result.review
        for row, each in sorted(review.marks.items()):
            state = f"lapsed: {review.lapsed[row]}" if row in review.lapsed else "holds"
            lines.append(
                printable(f"{tracked.molecule.title} {tracked.result.label(row)}: {state}. {each.comment}".strip())
            )
    say("\n".join(lines))


def use_map(inspector: Inspector) -> None:
    """After the choice of map has changed: apply it to the structures in view, and say what they are in."""
    workspace = inspector.workspace
    workspace.refresh(check_labels=True)
    followed = workspace.follow(inspector.in_view())
    if not any(tracked.result.map for tracked, _ in followed):
        inspector.viewer.say("no map is in use")


def switch_mesh(inspector: Inspector, on: bool) -> None:
    inspector.workspace.context.maps.mesh = on
    inspector.close_up.draw_meshes()
    inspector.viewer.say(f"the local mesh is {'on' if on else 'off'}")
    inspector.changed()
