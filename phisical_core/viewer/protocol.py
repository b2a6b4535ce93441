"""What an adapter provides."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import AbstractContextManager
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from numpy.typing import NDArray

from ..maps import Box, Map
from ..result import Comparison, FullResult, Mended
from ..structure import Atoms
from .focus import Focus
from .labels import Label
from .markup import Markup, Shapes

if TYPE_CHECKING:
    from ..repair import Repairs


class Change(Enum):
    NONE = auto()
    MOVED = auto()  # the same atoms, elsewhere
    REBUILT = auto()  # other atoms, names or order
    GONE = auto()


class Molecule(Protocol):
    """One reading of one of the viewer's structures. Atom indices are those of `atoms`."""

    @property
    def key(self) -> Hashable:
        """Equal for all readings of the same structure."""

    @property
    def ensemble(self) -> Hashable:
        """Equal for structures that are the models of one ensemble, and so have the same `frames`."""

    @property
    def title(self) -> str:
        """Its name, and which state or frame is read if it has several."""

    @property
    def state(self) -> int:
        """The state or frame that is read."""

    @property
    def shown(self) -> bool: ...

    @property
    def atoms(self) -> Atoms:
        """Read on first use."""

    def selected(self, selection: Any) -> NDArray | None:
        """Which atoms are in a selection of the viewer's own kind; None for all of them."""

    def hold(self) -> None:
        """From now on, `changes` will be asked."""

    def release(self) -> None:
        """Undo `hold`."""

    def changes(self) -> Change:
        """What has happened since the reading, or since the last call."""

    def has_moved(self) -> bool:
        """Whether `changes` would find other coordinates. It takes no note of them."""

    def coordinates(self) -> NDArray:
        """As of the last `changes`."""

    def again(self) -> "Molecule":
        """A new reading."""

    def frames(self) -> Iterator[NDArray]:
        """The coordinates of `atoms` in each state, frame or model of its ensemble; NaN where one lacks an atom."""

    def in_state(self, state: int) -> "Molecule":
        """A new reading of a state that need not be shown, to edit it. Raises `PhisicalError` if there is none."""

    def remember(self, note: str | None) -> None:
        """Keep a note with the structure, in sessions too; None removes it. The structure may be gone."""

    def recall(self) -> str | None: ...

    def paint(self, markup: Markup, previous: Markup | None) -> None:
        """Colour the atoms. `previous`, if there is one, is on screen and covers the same atoms."""

    def annotate(self, markup: Markup, previous: Markup | None) -> None:
        """Draw all that needs the chances of mistakes: markers, and selections or attributes."""

    def erase(self) -> None:
        """Give back the user's own colours and display, and remove the markers. The structure may be gone."""

    def focus(self, focus: Focus, view: bool, note: str) -> None:
        """Show it with nothing in front, even in a hidden structure, and hide the other members of its ensemble.

        They still count as `shown`. Without `view` the camera stays, and only our clipping makes room. The note is for
        `recall_close_up`. The next focus takes all of this back, and so do `unfocus` and `erase`.
        """

    def unfocus(self) -> None: ...

    def hide(self) -> None:
        """As the user would, until they show it again."""

    def seen(self, atoms: NDArray) -> NDArray:
        """Where these are now, in the frame of `Atoms.xyz`; NaN if hidden or gone. Outside the focus it may be NaN."""

    def from_scene(self) -> NDArray:
        """The 4 x 4 matrix that takes the scene's coordinates to those of `Atoms.xyz`."""

    def from_file(self) -> NDArray:
        """The 4 x 4 matrix that takes the coordinates of its own file to those of `Atoms.xyz`."""

    def move(self, atoms: NDArray, xyz: NDArray) -> None:
        """Set coordinates, shape (atoms, 3), given in the frame of `Atoms.xyz`. Undoing is left to `History`."""

    def stored(self, atoms: NDArray) -> NDArray:
        """Coordinates as the viewer holds them now, shape (atoms, 3): unrounded, and before any object matrix."""

    def store(self, atoms: NDArray, xyz: NDArray) -> None:
        """Set what `stored` gives, bit for bit."""


class OpenMap(Protocol):
    """One of the viewer's maps, but none of our own. All but `read` must be cheap enough for every frame."""

    @property
    def key(self) -> Hashable: ...

    @property
    def label(self) -> str:
        """What tells it from the others in a saved session."""

    @property
    def stamp(self) -> Hashable:
        """Another one once its values, its extent or its name have changed."""

    @property
    def is_spare(self) -> bool:
        """Whether it is a variant of another, such as a sharpened one, and so is used only when it is chosen."""

    def read(self) -> Map:
        """In its own frame, with its name. Raises `PhisicalError`, with the cure, if the viewer has misread it."""

    def to_scene(self) -> NDArray:
        """The 4 x 4 matrix that takes its own frame to the scene's."""


class Mesh(NamedTuple):
    """A contour of a box of density, in the frame of a molecule's `Atoms.xyz`."""

    box: Box
    level: float
    color: str


class Target(NamedTuple):
    """What a command is aimed at, within one structure."""

    molecule: Molecule
    selection: Any = None


class Provenance(NamedTuple):
    """What saving a structure takes: all its atoms, and where it may have come from."""

    # Its states, frames or submodels as the models of one table; or the one that is shown, if more than so many.
    read: Callable[[int], Atoms]
    reread: Callable[[str], Atoms]  # all that the viewer makes of a .pdb or .cif file, without opening it for the user
    name: str
    file: str = ""  # if the viewer knows it
    is_mmcif: bool = False  # as far as its atoms tell, which decides between two files of one model
    opened: Sequence[str] = ()  # files that the viewer has read, the latest first
    folders: Sequence[str] = ()  # where else a file with its name may be


class Viewer(Protocol):
    def say(self, text: str) -> None:
        """Show plain text in the console or the log."""

    def everything(self) -> list[Target]:
        """All the structures that are open."""

    def batch(self) -> AbstractContextManager[None]:
        """A block in which the user changes nothing, so that reading and drawing may be gathered. Blocks nest."""

    def draw_now(self) -> None:
        """Put what has been painted on screen, in the middle of a batch."""

    def show_legend(self, mode: str | None) -> None: ...

    def show_ghost(self, molecule: Molecule | None, ghost: Shapes) -> None:
        """Draw a suggestion in a molecule's frame, in place of any earlier one. With no shapes, only remove that."""

    def show_close_up(self, molecule: Molecule | None, shapes: Shapes, labels: Sequence[Label]) -> None:
        """Draw what goes with the residue in focus, in place of any earlier. Call `CloseUp.keep_up` from then on."""

    def recall_close_up(self) -> tuple[Molecule, str] | None:
        """The structure that is in focus, and its note, even if a session has brought them."""

    def show_meshes(self, molecule: Molecule | None, meshes: Sequence[Mesh]) -> None:
        """Draw these in place of our earlier ones."""

    def maps(self) -> list[OpenMap]: ...

    def remember_marks(self, text: str | None) -> None:
        """Keep it for the session, and in saved ones, whatever structures come and go; None removes it."""

    def recall_marks(self) -> str | None: ...

    def remember_map(self, note: str | None) -> None:
        """Keep the choice of map, in saved sessions too, until the whole scene is replaced; None removes it."""

    def recall_map(self) -> str | None: ...

    def provenance(self, molecule: Molecule) -> Provenance: ...

    def watch(self, on: bool) -> None:
        """Start or stop calling `Workspace.refresh` when structures change."""

    def run(self, command: str, **options: float | str) -> None:
        """Run one of `COMMANDS` as if typed. The options have the names of that table."""

    def selected(self) -> list[Target]:
        """The protein that the user has picked or selected, if any."""

    def follow_selection(self) -> None:
        """Tell `Inspector.choose` of a selection that it has not yet heard of."""

    def pass_over_selection(self) -> None:
        """A residue has been chosen in another way, so the present selection is no news."""

    def recoloring(self, command: str, molecules: Sequence[Molecule]) -> AbstractContextManager[None]:
        """A block that changes these molecules' colours, for a viewer that can undo that."""

    def remove_leftovers(self, cleared: Sequence[Target]) -> None:
        """After a clearing, remove what belongs to no structure any more. With no targets, all was cleared."""

    def show_summary(self, scored: list[tuple[Molecule, FullResult]], mode: str) -> None:
        """Say in brief what colouring has found."""

    def show_report(self, scored: list[tuple[Molecule, FullResult]], saved: bool) -> None:
        """Give the summary and the worst problems; less, if all has been `saved` to a file."""

    def show_repairs(self, molecule: Molecule, result: FullResult, row: int, repairs: "Repairs") -> None:
        """Give the verdict on a row, and the list of its repairs."""

    def show_changes(self, molecule: Molecule, mended: Mended, most: int, first: int) -> None:
        """List what a mend has made, numbered from `first`, and what it has declined: at `most` so many of each."""

    def show_comparison(self, later: Molecule, comparison: Comparison) -> None: ...

    def show_panel(self) -> None:
        """Open or raise it, if there is a window."""

    def progress(self, title: str) -> AbstractContextManager[Callable[[int, int], None]]:
        """A bar, to be told how much is done of how much. That call raises if the user has had enough."""

    def prepare_live(self, on: bool) -> None:
        """The user switches live scoring. Raises `PhisicalError` if it cannot be had."""

    def note_undone(self, step: Any) -> None:
        """Our own command has undone a `Step`: a viewer's undo must not offer it again."""
