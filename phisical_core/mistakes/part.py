"""What a part of a residue (its peptide, or its side chain) provides, so that its chances follow edits."""

from collections.abc import Callable
from typing import NamedTuple

from numpy.typing import NDArray

from ..structure import Conformation
from .store import Weights


class Part(NamedTuple):
    """The work is split in two: `examine` is costly and local, `weigh` is cheap and sees the whole structure."""

    name: str
    version: int  # of its weights
    # (conformation, weights, rows) to findings of shape (len(rows), columns). A row's findings must not depend on
    # which other rows are asked for.
    examine: Callable[[Conformation, Weights, NDArray], NDArray]
    # (conformation, earlier xyz, indices of the atoms that moved) to the rows whose findings may have changed
    disturbed: Callable[[Conformation, NDArray, NDArray], NDArray]
    # (conformation, weights, the findings of all rows) to chances of shape (rows,), NaN where it cannot be judged
    weigh: Callable[[Conformation, Weights, NDArray], NDArray]
