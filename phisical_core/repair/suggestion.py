"""What every repair returns, for a side chain or a peptide. Nothing here moves an atom: it only carries coordinates."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from ..chemistry import CLASH_UNDER
from ..errors import PhisicalError
from ..geometry import distances
from ..mistakes import HydrogenBond
from ..structure import HYDROGEN, Conformation, Topology, close_pairs, coexist, moved_atoms, neighbours_of, overlap

_TWO_BONDS = 2.6  # Å: the atoms within this of one that a repair moves set its bonds and angles


class CopyMove(NamedTuple):
    """What a repair moves in one copy of the chain."""

    row: int
    atoms: NDArray
    xyz: NDArray


@dataclass(frozen=True, eq=False, kw_only=True)
class Suggestion:
    """One conformation of a row's side chain, or of the peptide before it. Angles are in degrees."""

    name: str  # the rotamer, or what is done to the peptide
    part: str  # the kind's name
    chi: tuple[float, ...] = ()  # of a side chain
    omega: float | None = None  # of a peptide
    turn: float | None = None  # how far a peptide's C=O is turned about the line from CA to CA
    probability: float  # whatever was built: of the rotamer given phi and psi, or of the direction given the CA trace
    chance: float  # that it is the truth, given what was built, its surroundings and any map
    bits: float  # of this part's checks; or of any residue that it would put in a worse category, if those are fewer
    clashes: int  # of this part's atoms, and any that it would make between others
    fit: float | None = None  # on the scale of `sidechain_fit` or `backbone_fit`; None without a map, or outside it
    current: bool  # whether it is what is built, as it is or tidied
    finding: str = ""  # what is wrong if this is the truth, such as "Probably the wrong rotamer"
    remedy: str = ""  # such as "mt is likelier", unless the finding says it
    harm: str = ""  # why it should not be applied, such as "would overlap PHE A 12"
    rows: tuple[int, ...] = ()  # all those that move: its own, those beside it and any neighbours that give way
    hydrogen_bonds: tuple[HydrogenBond, ...] | None = None  # of this part; None if its kind does not go by them
    atoms: NDArray = field(repr=False)  # the indices of the atoms that would move, in the source's order
    xyz: NDArray = field(repr=False)  # (atoms, 3): where they would go
    sticks: NDArray = field(repr=False)  # (bonds, 2, 3): the heavy-atom bonds, for a preview
    made_for: Conformation | None = field(default=None, repr=False)
    as_in: str = ""  # another copy of the residue that is built in this way, such as "B 11"
    copies: tuple[CopyMove, ...] = field(default=(), repr=False)  # the moves in the other copies: see `whole`
    spread: "Callable[[], Suggestion] | None" = field(default=None, repr=False)

    @property
    def whole(self) -> "Suggestion":
        """With its `copies`, and any `harm` in those. That takes time, so only the likeliest comes with them."""
        return self.spread() if self.spread else self

    @property
    def moves(self) -> tuple[NDArray, NDArray]:
        """The atoms that move in all copies, and where to."""
        parts: list[Suggestion | CopyMove] = [self.whole, *self.whole.copies]
        return np.concatenate([each.atoms for each in parts]), np.concatenate([each.xyz for each in parts])

    def applied_to(self, conformation: Conformation) -> NDArray:
        """All the coordinates with this in place, shape (atoms, 3). Repairs elsewhere may have been made meanwhile."""
        atoms, made_for = conformation.topology.given, self.made_for or conformation
        is_same = made_for.topology.given is atoms or made_for.topology.given.has_labels_of(atoms)
        if not is_same or self.atoms.max(initial=0) >= len(atoms):
            raise PhisicalError(f"the suggestion {self.name!r} was made for another structure")
        moved, places = self.moves
        near = _in_the_way(made_for, conformation, moved, places)
        if coexist(atoms.altloc[near, None], atoms.altloc[moved]).any():
            raise PhisicalError(
                f"the suggestion {self.name!r} was made for other coordinates: ask for suggestions anew"
            )
        xyz = conformation.xyz.copy()
        xyz[moved] = places
        return xyz


def _in_the_way(then: Conformation, now: Conformation, atoms: NDArray, places: NDArray) -> NDArray:
    """The atoms that have moved since a repair was worked out, and either hold it or would clash with it."""
    if not len(since := np.flatnonzero(moved_atoms(then.xyz, now.xyz))):
        return since
    element, group = now.topology.element, now.topology.atom_contact_group
    holding = since[close_pairs(then.xyz[since], then.xyz[atoms], _TWO_BONDS, group[since], group[atoms])[0]]
    atoms, places = (each[element[atoms] > HYDROGEN] for each in (atoms, places))
    near = neighbours_of(now.topology, now.xyz, places, max(CLASH_UNDER), group[atoms])
    depth = overlap(distances(places[near.centre], near.xyz), element[atoms[near.centre]], element[near.atom])
    return np.append(holding, np.intersect1d(near.atom[depth > 0], since))


class CloserLook(NamedTuple):
    """What a kind of mistake finds in one row: the chance of what is built, and of each distinct alternative."""

    present: Suggestion  # as it was built
    chances: NDArray  # of that and then of the alternatives, the likeliest first; they sum to 1
    # An index into those to its repair, which for 0 tidies what is built. Each takes time, so it is asked for.
    repair: Callable[[int], Suggestion]


@dataclass(frozen=True, eq=False)
class Repairs:
    """The one answer for a part of a row. The chances of `present` and the `suggestions` sum to 1."""

    present: Suggestion  # the conformation as it was built
    suggestions: list[Suggestion]  # the distinct alternatives, the likeliest first
    tidied: Suggestion | None  # what is built, refined, where that gains a category or loses a clash
    offered: Suggestion | None  # what to apply: the first suggestion, or `tidied`, or nothing
    sentence: str  # the verdict, in ASCII
    stretch: tuple[int, ...] = ()  # the rows that need rebuilding together, where nothing local mends them
    copies: tuple[int, ...] = ()  # the rows of the other copies that are built alike, and that each repair goes to
    brief: bool = field(default=False, repr=False)  # for a report: it lists only what the verdict rests on
    waits: bool = field(default=False, repr=False)  # for a neighbour to be mended, or its stretch to be rebuilt

    @property
    def wrong(self) -> float:
        """The chance that what is built is wrong."""
        return 1 - self.present.chance


def refuse(topology: Topology, row: int, reason: str) -> NoReturn:
    """Raise the one line that says why a row gets no suggestions."""
    raise PhisicalError(f"no suggestions for {topology.label(row)}: {reason}")
