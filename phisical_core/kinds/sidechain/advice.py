"""What to call a side chain's mistake, and how to mark it. Its cure is named only by the list of repairs."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...chemistry import AMINO_ACIDS
from ...geometry import wrap
from ...mistakes import Chances, Marker, Mistake, in_ten
from ...structure import Layout
from .cells import CELLS, RIGHT, cell_centre, compare
from .chance import NAME, TRUE_CELL

BACKWARDS, WRONG_ROTAMER = "backwards side chain", "wrong rotamer"

# A forked side chain fits its density nearly as well after half a turn of the fork. In degrees from the truth:
_HALF_TURN_FROM = 140.0  # χ1 of Thr, Val and Ile
_LEUCINE_CHI1_WITHIN, _LEUCINE_CHI2_FROM = 100.0, 90.0


def sidechain_names(chances: Chances, rows: NDArray) -> list[str]:
    """The short name of the mistake that each of these side chains would be."""
    return np.where(_seems_backwards(chances, rows), BACKWARDS, WRONG_ROTAMER).tolist()


def sidechain_sentences(chances: Chances, mistakes: Sequence[Mistake]) -> list[str]:
    """A builder's sentence for each of these side chains, in ASCII."""
    restype = chances.conformation.topology.restype
    return [
        f"{sidechain_fault(AMINO_ACIDS[restype[row]], name == BACKWARDS)} ({in_ten(chance)})"
        for _, (row,), chance, name in mistakes
    ]


def sidechain_fault(amino_acid: str, backwards: bool) -> str:
    return f"{amino_acid.capitalize()} is probably built backwards" if backwards else "Probably the wrong rotamer"


def sidechain_marker(chances: Chances, rows: NDArray) -> Marker:
    """A halo on the side chain, with a stalk: over a cartoon, it would float free of its residue."""
    layout = Layout(chances.conformation)
    halos = layout.side_chain_centres(rows)
    return Marker(halos, stalks=np.stack([layout.xyz[layout.anchors(rows)], halos], axis=1))


def is_backwards(restype: NDArray, built: NDArray, truth: NDArray) -> NDArray:
    """For chi (n, 1 or more): whether what was built is the truth with its fork turned over."""
    apart, name = np.abs(wrap(built - truth)), np.array(AMINO_ACIDS)[restype]
    first, second = apart[:, 0], apart[:, min(1, apart.shape[1] - 1)]
    forked = np.isin(name, ("ILE", "THR", "VAL")) & (first >= _HALF_TURN_FROM)
    return forked | (name == "LEU") & (first <= _LEUCINE_CHI1_WITHIN) & (second >= _LEUCINE_CHI2_FROM)


def _seems_backwards(chances: Chances, rows: NDArray) -> NDArray:
    """For judged rows, by the likeliest true cell."""
    restype, chi = chances.conformation.topology.restype[rows], chances.conformation.torsions.scored[3:5, rows].T
    # The truth may lie at the far side of the cell that it is built in, but its middle would be no cure.
    centres = [cell_centre(restype, np.full(len(rows), each)) for each in range(CELLS)]
    same = np.array([compare(restype, chi, each) for each in centres]) == RIGHT
    cell = np.where(same.T, -1, chances.findings[NAME][rows, TRUE_CELL]).argmax(axis=1)
    return is_backwards(restype, chi, cell_centre(restype, cell))
