"""What a check is given; and what it gives back: scores, which fall in the papers' categories, and a plot."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..chemistry import TERMS
from ..mixtures import PREPRO, Model, ModelSet, Query
from ..structure import Conformation

OUTLIER_BELOW = -4.0
FAVORED_FROM = 0.0

# Worst first: arrays hold a category as its index here.
CATEGORIES = ("outlier", "allowed", "favored", "unscored")
OUTLIER, ALLOWED, FAVORED, UNSCORED = range(4)


def categorise(bits: Any) -> Any:
    """The index in `CATEGORIES` of each score. NaN sorts last, and so is unscored."""
    return np.searchsorted([OUTLIER_BELOW, FAVORED_FROM, np.inf], bits, side="right")


def shown_bits(bits: float) -> str:
    """To one decimal, but never rounded up into a better category: −0.04 is "-0.1", and −4.04 "-4.1"."""
    rounded = round(float(bits), 1) + 0.0
    return f"{rounded - 0.1 if rounded > bits and rounded in (OUTLIER_BELOW, FAVORED_FROM) else rounded:.1f}"


@dataclass(frozen=True, eq=False)
class Subjects:
    """n residues to be judged. They are rows of a conformation, or else mere angles, as samples and suggestions are."""

    models: ModelSet
    step: float  # degrees
    restypes: NDArray  # (n,)
    angles: NDArray  # (terms, n) degrees, as they are scored
    prepro: NDArray  # (n,)
    conformation: Conformation | None = None  # for a check that needs more: atoms, or neighbours
    rows: NDArray | None = None  # (n,) into it
    remedies: bool = True  # whether their sentences say how far off a favored angle is

    def __len__(self) -> int:
        return len(self.restypes)

    def take(self, places: NDArray) -> "Subjects":
        """Those at these indices."""
        rows = None if self.rows is None else self.rows[places]
        return replace(
            self, restypes=self.restypes[places], angles=self.angles[:, places], prepro=self.prepro[places], rows=rows
        )

    @property
    def model(self) -> Model:
        """The mixture of subjects that are all of one residue type."""
        return self.models.models[self.restypes[0]]

    @property
    def by_term(self) -> dict[str, NDArray]:
        return {**dict(zip(TERMS, self.angles, strict=True)), PREPRO: self.prepro}

    def as_reported(self, term: str) -> tuple[NDArray, NDArray]:
        """A term as the rows give it, by the atoms' own names and not mirrored; and the sign that mirrors a change."""
        index = TERMS.index(term)
        if self.conformation is None:
            return self.angles[index], np.ones(len(self))
        chirality, measured = (
            self.conformation.topology.chirality[self.rows],
            self.conformation.torsions.measured[index, self.rows],
        )
        return np.where(np.isnan(measured), chirality * self.angles[index], measured), chirality


class View(NamedTuple):
    """A query's compression over one or two of its terms, with the others held at the residue's values."""

    title: str
    terms: tuple[str, ...]
    query: Query
    allowance: float = 0.0  # bits that are added to it
