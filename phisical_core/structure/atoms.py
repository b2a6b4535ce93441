"""The one table that every source is turned into, and what identifies a residue in it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import PhisicalError
from .arrays import NAME, code_points, run_starts
from .crystal import Crystal

_HIGHEST_MODEL, _HIGHEST_NUMBER = 9_999_999, 2**31 - 1


class ResidueKey(NamedTuple):
    """A place in a chain. It outlasts a mutation, a change of conformer or state, and a reload."""

    segment: str
    chain: str
    number: int
    icode: str


class Label(NamedTuple):
    """One conformer of one residue of one model."""

    model: int
    segment: str
    chain: str
    number: int
    icode: str
    altloc: str
    residue: str

    @property
    def key(self) -> ResidueKey:
        return ResidueKey(self.segment, self.chain, self.number, self.icode)

    def __str__(self) -> str:
        return self._text(":".join(part for part in (self.segment, self.chain) if part))

    def _text(self, molecule: str) -> str:
        place = " ".join(part for part in (self.residue, molecule, f"{self.number}{self.icode}") if part)
        return f"{place} alt {self.altloc}" if self.altloc else place


class ChainLabel(Label):
    """In a structure whose chains say it all, the segment goes unspoken."""

    def __str__(self) -> str:
        return self._text(self.chain)


@dataclass(frozen=True, eq=False)
class Residues:
    """The labels that atoms share. One residue may be listed more than once, and two may have the same labels."""

    model: NDArray  # counted from 1
    segment: NDArray  # text
    chain: NDArray  # text
    number: NDArray
    icode: NDArray  # text
    name: NDArray  # NAME


@dataclass(frozen=True, eq=False)
class Atoms:
    """A structure as columns, in the order of its file."""

    name: NDArray  # NAME
    altloc: NDArray  # one character, or empty
    xyz: NDArray  # (atoms, 3) float32, in Å
    residue: NDArray  # index into `residues`
    residues: Residues
    element: NDArray  # the atomic number that the source states, or 0; `Topology.element` mends its guesses
    occupancy: NDArray
    b_factor: NDArray  # Å², or a predicted model's pLDDT; NaN where the source has none
    crystal: Crystal | None = None
    # (n, 4, 4), in Å: the operators of non-crystallographic symmetry whose copies are not among these atoms
    ncs: NDArray = field(default_factory=lambda: np.empty((0, 4, 4)))

    def __len__(self) -> int:
        return len(self.name)

    @property
    def has_symmetry(self) -> bool:
        return self.crystal is not None or len(self.ncs) > 0

    def has_labels_of(self, other: "Atoms") -> bool:
        """Whether the two have the same atoms and residues in the same order, wherever they are."""
        mine, theirs = (
            (
                t.name,
                t.altloc,
                t.residue,
                t.residues.segment,
                t.residues.chain,
                t.residues.number,
                t.residues.icode,
                t.residues.name,
            )
            for t in (self, other)
        )
        return all(map(np.array_equal, mine, theirs))

    @classmethod
    def from_columns(
        cls,
        name: Sequence[str],
        residue: Sequence[str],
        number: ArrayLike,
        xyz: ArrayLike,
        *,
        chain: ArrayLike = "",
        icode: ArrayLike = "",
        altloc: ArrayLike = "",
        segment: ArrayLike = "",
        model: ArrayLike = 1,
        element: ArrayLike = 0,
        occupancy: ArrayLike = 1.0,
        b_factor: ArrayLike = np.nan,
    ) -> "Atoms":
        """Make a table from one value per atom, or a single value for all.

        `xyz` is (atoms, 3) in Å, and is copied. `element` is the atomic number; without it, the names decide.

        >>> atoms = Atoms.from_columns(["N", "CA", "C"], ["GLY"] * 3, number=1, xyz=xyz, chain="A")
        """
        try:
            coordinates = as_coordinates(xyz).reshape(len(name), 3)
            altlocs, elements, occupancies, b_factors, *labels = (
                np.broadcast_to(np.asarray(column, dtype), len(name))
                for column, dtype in (
                    (altloc, "U1"),
                    (element, np.uint8),
                    (occupancy, np.float32),
                    (b_factor, np.float32),
                    (model, int),
                    (segment, str),
                    (chain, str),
                    (number, np.int64),
                    (icode, str),
                    (as_names(residue), NAME),
                )
            )
        except (OverflowError, TypeError, ValueError) as error:
            raise PhisicalError(
                f"each column needs one value of its type for each of the {len(name)} atoms: {error}"
            ) from None
        starts = run_starts(*labels)
        residues = Residues(*(column[starts] for column in labels))
        for what, values, low, high in (
            ("model", residues.model, 0, _HIGHEST_MODEL),
            ("residue", residues.number, -_HIGHEST_NUMBER, _HIGHEST_NUMBER),
        ):
            if len(beyond := values[(values < low) | (values > high)]):
                raise PhisicalError(f"a {what} number must be from {low:,} to {high:,}, not {beyond[0]}")
        return cls(
            as_names(name), altlocs, coordinates, starts.cumsum() - 1, residues, elements, occupancies, b_factors
        )


def as_models(tables: Sequence[Atoms]) -> tuple[Atoms, NDArray]:
    """One table in which each of these has models of its own, in this order; and the number of the first of each."""
    counts = np.array([[len(each.residues.model), each.residues.model.max() + 1] for each in tables])
    first_entries, first_models = (counts.cumsum(axis=0) - counts).T
    of_atoms, of_residues = (
        _joined(tables, but=("residues", "crystal", "ncs")),
        _joined([each.residues for each in tables]),
    )
    of_atoms["residue"] += first_entries.repeat([len(each) for each in tables])
    of_residues["model"] += first_models.repeat(counts[:, 0])
    return Atoms(**of_atoms, residues=Residues(**of_residues), crystal=None), first_models


def _joined(tables: Sequence[Atoms | Residues], but: tuple[str, ...] = ()) -> dict[str, NDArray]:
    names = (each.name for each in fields(tables[0]) if each.name not in but)
    return {name: np.concatenate([getattr(each, name) for each in tables]) for name in names}


def coexist(one: NDArray, other: NDArray) -> NDArray:
    """For alternate locations, which broadcast: whether their atoms are there at once."""
    first, second = code_points(one), code_points(other)
    return (first == second) | (first == 0) | (second == 0)


def as_coordinates(xyz: ArrayLike) -> NDArray:
    """A copy in single precision. What is too large for that, as in a simulation that blew up, becomes infinite."""
    with np.errstate(over="ignore"):
        return np.array(xyz, np.float32, order="C")


def as_names(names: ArrayLike) -> NDArray:
    """Text as an array of `NAME`."""
    try:
        return np.asarray(names, NAME)
    except UnicodeEncodeError:
        return np.char.encode(np.asarray(names, str), "ascii", "replace").astype(NAME)
