"""What to show of a residue that the user has gone to, so that its fault can be seen."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..chemistry import PEPTIDE
from ..palette import ELEMENT_COLORS, FOCUS_RADIUS, NEIGHBOUR_RADIUS
from ..result import Result
from ..structure import HYDROGEN
from .shapes import Shapes, balls, joined

_NEIGHBOURS_WITHIN = 4.0  # Å
_LEAST_RADIUS, _MARGIN = 5.5, 2.0  # Å
_CAP = 1.45  # how much thicker than its stick the ball on an N or O is


class Focus(NamedTuple):
    """Atom indices and Å, in the frame of the molecule's `Atoms.xyz`."""

    atoms: NDArray  # in sticks: the residue, and where the main chain is at fault, those bonded to it
    neighbours: NDArray  # in thin sticks
    centre: NDArray  # (3,) of the peptide at fault, or the root of the side chain
    axes: NDArray  # (3, 3) rows: to the right, up, and towards the eye, so that this part is seen face on
    radius: float = _LEAST_RADIUS  # around the centre: room for this part, however it is rebuilt


def focus_on(result: Result, row: int, part: str = "") -> Focus:
    """On the "peptide" or the "sidechain"; by default, on the part at fault."""
    layout, main_chain = result.layout, (part or result.part_at_fault(row)) == PEPTIDE
    rows = [row, *(each for each in layout.bonded_rows(row) if each >= 0 and main_chain)]
    atoms = np.concatenate([layout.atoms_of(each) for each in rows])
    centre = (layout.peptide_centres if main_chain else layout.side_chain_roots)(np.array([row]))[0]
    heavy = atoms[(layout.elements(atoms) != HYDROGEN) & np.isfinite(layout.xyz[atoms]).all(axis=1)]
    if not len(heavy) or not np.isfinite(centre).all():
        return Focus(atoms, atoms[:0], np.zeros(3), np.eye(3))
    # Near the bond, the atoms are those of its plane.
    points = layout.xyz[heavy][np.linalg.norm(layout.xyz[heavy] - centre, axis=1) < (2.4 if main_chain else np.inf)]
    axes = np.linalg.svd(points - points.mean(axis=0))[2] if len(points) > 2 else np.eye(3)
    # From outside the structure, where there is least in the way.
    towards = axes[2] * (np.sign(axes[2] @ (centre - np.nanmean(layout.xyz[::16], axis=0))) or 1)
    radius = max(_LEAST_RADIUS, float(np.linalg.norm(points - centre, axis=1).max(initial=0)) + _MARGIN)
    # Those that it touches, and those that it could touch once rebuilt.
    middle = heavy[[np.linalg.norm(layout.xyz[heavy] - centre, axis=1).argmin()]]
    around = np.union1d(layout.neighbours(heavy, _NEIGHBOURS_WITHIN), layout.neighbours(middle, radius))
    return Focus(
        atoms, np.setdiff1d(around, atoms), centre, np.array([axes[0], np.cross(towards, axes[0]), towards]), radius
    )


def element_caps(result: Result, focus: Focus) -> Shapes:
    """A ball on each N, O and S in focus, since the atoms themselves bear the colour of the verdict."""
    parts = []
    for atoms, radius in ((focus.atoms, FOCUS_RADIUS), (focus.neighbours, NEIGHBOUR_RADIUS)):
        elements = result.layout.elements(atoms)
        for element, color in ELEMENT_COLORS.items():
            chosen = atoms[elements == element]
            parts.append(balls(result.layout.xyz[chosen], _CAP * radius + 0.04, color, chosen))
    return joined(*parts)
