"""The commands for marks and comparisons, as both viewers offer them."""

import os
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from ..errors import NoProteinError, PhisicalError
from ..files import PathLike
from ..reports import marks_table, save_comparison
from ..result import Comparison, FullResult, full_check
from ..result import compare as compare_results
from ..rounds import Marks
from ..wording import counted, printable
from .filters import EVERY_RESIDUE, NEW_PROBLEMS
from .inspector import Inspector
from .protocol import Molecule, Target
from .saving import is_named_after


def mark(
    inspector: Inspector,
    targets: Sequence[Target] = (),
    comment: str | None = None,
    remove: bool = False,
    copies: bool | None = None,
    later: bool = False,
) -> None:
    """Mark the targets' residues, or else the inspected one, as real or for `later`; or take their marks off."""
    workspace = inspector.workspace
    workspace.refresh(check_labels=True)
    if targets:
        chosen = [(tracked, rows.tolist()) for tracked, rows in inspector.selected_rows(targets) if len(rows)]
    else:
        tracked, _, row = inspector.inspect(one_residue=True)
        chosen = [(tracked, [row])]
    if not chosen:
        raise PhisicalError("no amino-acid residue is selected")
    if not targets and copies is not None:
        inspector.choose_copies(copies)
    copies = inspector.all_copies if not targets else copies is not False
    for tracked, rows in chosen:
        result = tracked.result.with_marks(workspace.context.marks)
        marked = result.unmark(rows, copies) if remove else result.mark(rows, comment, copies, later)
        workspace.context.marks = marked.marks
        if len(rows) == 1:
            which = printable(result.label_with_copies(rows[0], None if copies else ()))
        else:
            which = counted(len(np.unique(np.concatenate(result.alike(np.array(rows)))) if copies else rows), "residue")
        done = "unmarked" if remove else "marked to fix later" if later else "marked as real"
        inspector.viewer.say(f"{which} of {tracked.molecule.title}: {done}")
    workspace.refresh()


def manage_marks(inspector: Inspector, load: PathLike = "", save: PathLike = "", clear: bool = False) -> None:
    """In this order: forget all marks, add those of a file, and save them into one. With none of those, list them."""
    context, say = inspector.workspace.context, inspector.viewer.say
    loaded = Marks.load(load) if load else Marks()
    if clear or load:
        context.marks = loaded if clear else context.marks | loaded
        context.filed_marks = loaded
    inspector.workspace.refresh(check_labels=True)
    if save:
        if context.marks == Marks():
            say(f"this session has no marks, so nothing was written to {save}")
        else:
            stored, context.filed_marks = context.marks.save(save), context.marks
            say(f"saved {counted(len(context.marks), 'mark')} to {save}, which now has {len(stored):,}")
        return
    with suppress(NoProteinError):
        inspector.workspace.follow(inspector.in_view())
    lines = [f"this session has {counted(len(context.marks), 'mark')}"]
    for tracked in inspector.workspace.tracked:
        for name, state, comment in marks_table(tracked.result):
            lines.append(f"{printable(tracked.molecule.title)} {name}: {state}. {comment}".strip())
    say("\n".join(lines))


def compare(
    inspector: Inspector, before: Sequence[Target] | PathLike, after: Sequence[Target], path: PathLike = ""
) -> Comparison:
    """Say, or save, what changed from an earlier round, which may be a file. Next then visits the new problems."""
    workspace = inspector.workspace
    workspace.refresh(check_labels=True)
    later, second = _only(workspace.report(after), "later")
    criteria = second.criteria
    if isinstance(before, str | os.PathLike):
        try:
            first = full_check(before, criteria.query, criteria.step, criteria.models, marks=workspace.context.marks)
        except ImportError:
            raise PhisicalError(f"reading {before} needs gemmi in this program's Python: open it first") from None
        every = (each.molecule for each in workspace.tracked)
        superseded = [each for each in every if is_named_after(inspector.viewer.provenance(each), before)]
        repaired = False
    else:
        earlier, first = _only(workspace.score(before, lambda _: criteria), "earlier")
        if (earlier.key, earlier.state) == (later.key, later.state):
            raise PhisicalError(f"{later.title} is both the earlier and the later model")
        superseded = [earlier]
        repaired = any(each.key == earlier.key and inspector.history.stands(each) for each in inspector.history.repairs)
    comparison = compare_results(first, second)
    if path:
        save_comparison(comparison, path)
    modes = [each.style.mode for each in workspace.tracked if each.style.mode]
    if modes and not workspace.style_of(later).mode:  # the work goes on in the later round
        workspace.color([Target(later)], modes[-1], criteria.query, criteria.step)
    ((tracked, _),) = workspace.follow([Target(later)])
    for other in workspace.tracked:
        other.new_problems = None
    tracked.new_problems = frozenset(second.keys(np.append(comparison.rows("new"), comparison.newly_named_rows)))
    if path:
        inspector.viewer.say(f"saved {path}")
    else:
        inspector.viewer.show_comparison(later, comparison)
    if repaired:
        inspector.viewer.say(
            f"{earlier.title} has your repairs in it, so they are not among the fixed: "
            "to count them, open its original file again, and compare that"
        )
    # Or it would cover the close-ups, and Next would lead to repairs that never reach refinement.
    for each in superseded:
        if each.ensemble != later.ensemble and each.shown and later.shown:
            each.hide()
            inspector.viewer.say(f"{each.title} is now hidden, as the work goes on in {later.title}")
    row = None
    if len(new := np.append(comparison.new_rows, comparison.newly_named_rows)):
        inspector.set_filter(NEW_PROBLEMS)
        row = tracked.row_of(second, second.most_urgent_first(new)[0])
    elif inspector.filter.name == NEW_PROBLEMS:
        inspector.set_filter(EVERY_RESIDUE)
    if row is None and (place := inspector.current) and place.tracked is not tracked:
        row = tracked.row_of(place.result, place.row)  # or Apply would go to the earlier round
    if row is not None:
        inspector.start_at(tracked, row)
    inspector.note_comparison()
    return comparison


def _only(scored: list[tuple[Molecule, FullResult]], which: str) -> tuple[Molecule, FullResult]:
    if len(scored) > 1:
        raise PhisicalError(
            f"the {which} model must be one structure, not {', '.join(each.title for each, _ in scored)}"
        )
    return scored[0]
