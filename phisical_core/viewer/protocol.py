"""What an adapter provides."""

from collections.abc import Hashable
from contextlib import AbstractContextManager
from enum import Enum, auto
from typing import Any, NamedTuple, Protocol

from numpy.typing import NDArray

from ..structure import Atoms
from .markup import Markup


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

    def coordinates(self) -> NDArray:
        """As of the last `changes`."""

    def again(self) -> "Molecule":
        """A new reading."""

    def in_state(self, state: int) -> "Molecule":
        """A new reading of a state that need not be shown, to edit it. Raises `PhisicalError` if there is none."""

    def remember(self, note: str | None) -> None:
        """Keep a note with the structure, in sessions too; None removes it. The structure may be gone."""

    def recall(self) -> str | None: ...

    def draw(self, markup: Markup, previous: Markup | None) -> None:
        """Colour, mark and select. `previous`, if there is one, is on screen and covers the same atoms."""

    def erase(self) -> None:
        """Give back the user's own colours and display, and remove the markers. The structure may be gone."""

    def focus(self, atoms: NDArray) -> None:
        """Centre the view on these atoms, and show them in sticks, even in a hidden structure."""

    def move(self, atoms: NDArray, xyz: NDArray) -> None:
        """Set coordinates, shape (atoms, 3), given in the frame of `Atoms.xyz`. Undoing is left to `History`."""

    def stored(self, atoms: NDArray) -> NDArray:
        """Coordinates as the viewer holds them now, shape (atoms, 3): unrounded, and before any object matrix."""

    def store(self, atoms: NDArray, xyz: NDArray) -> None:
        """Set what `stored` gives, bit for bit."""


class Target(NamedTuple):
    """What a command is aimed at, within one structure."""

    molecule: Molecule
    selection: Any = None


class Viewer(Protocol):
    def say(self, text: str) -> None:
        """Show plain text in the console or the log."""

    def everything(self) -> list[Target]:
        """All the structures that are open."""

    def batch(self) -> AbstractContextManager[None]:
        """A block in which the user changes nothing, so that reading and drawing may be gathered. Blocks nest."""

    def show_legend(self, mode: str | None) -> None: ...

    def show_ghost(self, molecule: Molecule | None, sticks: NDArray | None) -> None:
        """Draw bonds, shape (n, 2, 3), in a molecule's frame in place of any earlier ghost; or only remove that."""

    def watch(self, on: bool) -> None:
        """Start or stop calling `Workspace.refresh` when structures change."""

    def run(self, command: str, **options: int | bool) -> None:
        """Run one of our commands (`next`, `previous`, `live`, `suggest`, `undo`) as if the user had typed it."""
