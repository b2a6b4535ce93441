"""What makes a side chain right or wrong, and the nine *cells* of χ1 and χ2 in which the truth may lie.

Cell 3·i + j has χ1 in well i (p, t, m) and χ2 in well j. With no χ2, j is 0. Angles are in degrees, as scored.
"""

import numpy as np
from numpy.typing import NDArray

from ...chemistry import AMINO_ACIDS, CHI_PATHS
from ...geometry import wrap

CELLS = 9
RIGHT, WRONG, UNCLEAR = 0, 1, -1

# By residue type, with a last place for `NO_RESTYPE`. Proline's ring has no rotamers, and Arg's χ5 is flat.
CHI_COUNT = np.array([0 if name == "PRO" else min(len(CHI_PATHS[name]), 4) for name in AMINO_ACIDS] + [0])

_RIGHT_WITHIN, _WRONG_FROM = (35.0, 40.0), 60.0
# The first well of χ2 and its period, where the group is flat. Turned over, all but Trp's fill the same space.
_FLAT = {"ASN": (45, 180), "ASP": (45, 180), "HIS": (35, 180), "PHE": (35, 180), "TYR": (35, 180), "TRP": (0, 360)}
_FIRST_WELL, _CHI2_PERIOD = np.array([_FLAT.get(name, (60, 360)) for name in AMINO_ACIDS], np.float32).T


def cell_of(restype: NDArray, chi: NDArray) -> NDArray:
    """The cell of each conformation. `chi` is (..., 1 or more), and NaN where the amino acid has no such angle."""
    wells = np.floor(chi[..., 0] / 120), np.rint(3 * (_chi2(chi) - _FIRST_WELL[restype]) / _CHI2_PERIOD[restype])
    first, second = (np.where(np.isfinite(well), well, 0).astype(np.intp) % 3 for well in wells)
    return 3 * first + second * (CHI_COUNT[restype] > 1)


def cell_centre(restype: NDArray, cell: NDArray) -> NDArray:
    """χ1 and χ2 in the middle of each cell, shape (n, 2)."""
    return wrap(
        np.column_stack([60.0 + 120 * (cell // 3), _FIRST_WELL[restype] + _CHI2_PERIOD[restype] / 3 * (cell % 3)])
    )


def compare(restype: NDArray, chi: NDArray, truth: NDArray) -> NDArray:
    """`RIGHT`, `WRONG` or `UNCLEAR` for conformations against true ones: the rule that the labels were made by."""
    first = np.abs(wrap(chi[..., 0] - truth[..., 0]))
    second = np.nan_to_num(np.abs(wrap(_chi2(chi) - _chi2(truth), _CHI2_PERIOD[restype])))
    right = (first <= _RIGHT_WITHIN[0]) & (second <= _RIGHT_WITHIN[1])
    return np.where(right, RIGHT, np.where(np.maximum(first, second) > _WRONG_FROM, WRONG, UNCLEAR))


def _chi2(chi: NDArray) -> NDArray:
    return chi[..., 1] if chi.shape[-1] > 1 else np.full(chi.shape[:-1], np.nan)
