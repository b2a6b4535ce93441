"""What to show of a residue that the user has gone to, so that its fault can be seen."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..geometry import distances, unit
from ..kinds import kind_named
from ..palette import ELEMENT_COLORS, FOCUS_RADIUS, NEIGHBOUR_RADIUS
from ..result import FullResult
from ..structure import BOND_UNDER, HYDROGEN
from .markup import Shapes, balls, joined

_NEIGHBOURS_WITHIN = 4.0  # Å
_LEAST_RADIUS, _MARGIN = 5.5, 2.0  # Å
_HIDDEN_WITHIN = 0.5  # Å from a stick's axis
# Face on; then tilted by 20° and by 40°, in eight directions.
_AROUND = np.array([[np.cos(turn), np.sin(turn)] for turn in np.arange(8) * np.pi / 4])
_TILTS = np.vstack([(0, 0), *(np.tan(np.radians(tilt)) * _AROUND for tilt in (20, 40))])
_CAP = 1.45  # how much thicker than its stick the ball on an N or O is


class Focus(NamedTuple):
    """Atom indices and Å, in the frame of the molecule's `Atoms.xyz`."""

    atoms: NDArray  # in sticks: the residue or its stretch, and where the main chain is at fault, those bonded to it
    neighbours: NDArray  # in thin sticks
    centre: NDArray  # (3,) of the peptide bond, or the root of the side chain; of a stretch, their mean
    axes: NDArray  # (3, 3) rows: to the right, up, and towards the eye, so that this part is seen face on
    radius: float = _LEAST_RADIUS  # around the centre: room for this part, however it is rebuilt


def focus_on(result: FullResult, row: int, part: str = "", ghost: NDArray | None = None) -> Focus:
    """On a kind of mistake, by its name; by default, on that at fault. `ghost` (n, 3) is kept in sight too."""
    layout, kind = result.layout, kind_named(part or result.part_at_fault(row))
    own, main_chain = np.union1d(result.chances.rows_of(kind, np.array([row])), row), kind.main_chain
    bonded = (other for each in own for other in layout.bonded_rows(each) if other >= 0 and main_chain)
    atoms = np.concatenate([layout.atoms_of(each) for each in dict.fromkeys([*own, *bonded])])
    centre = (layout.peptide_centres if main_chain else layout.side_chain_roots)(own).mean(axis=0)
    heavy = atoms[(layout.elements(atoms) != HYDROGEN) & np.isfinite(layout.xyz[atoms]).all(axis=1)]
    if not len(heavy) or not np.isfinite(centre).all():
        return Focus(atoms, atoms[:0], np.zeros(3), np.eye(3))
    # Near the bond, the atoms are those of its plane.
    points = layout.xyz[heavy][
        np.linalg.norm(layout.xyz[heavy] - centre, axis=1) < (2.4 if main_chain and len(own) == 1 else np.inf)
    ]
    axes = np.linalg.svd(points - points.mean(axis=0))[2] if len(points) > 2 else np.eye(3)
    # From outside the structure, where there is least in the way.
    towards = axes[2] * (np.sign(axes[2] @ (centre - np.nanmean(layout.xyz[::16], axis=0))) or 1)
    if ghost is not None:
        towards = _clearest(towards, axes[:2], layout.xyz[heavy], ghost)
    right = unit(axes[0] - towards * (axes[0] @ towards))
    radius = max(_LEAST_RADIUS, float(np.linalg.norm(points - centre, axis=1).max(initial=0)) + _MARGIN)
    # Those that it touches, and those that it could touch once rebuilt.
    middle = heavy[[np.linalg.norm(layout.xyz[heavy] - centre, axis=1).argmin()]]
    around = np.union1d(layout.neighbours(heavy, _NEIGHBOURS_WITHIN), layout.neighbours(middle, radius))
    axes = np.array([right, np.cross(towards, right), towards])
    return Focus(atoms, np.setdiff1d(around, atoms), centre, axes, radius)


def _clearest(towards: NDArray, across: NDArray, atoms: NDArray, ghost: NDArray) -> NDArray:
    """The direction to the eye, tilted as little as it takes for the residue's sticks to hide no atom of the ghost."""
    ghost = ghost[distances(ghost[:, None], atoms).min(axis=1) > _HIDDEN_WITHIN]
    first, second = np.nonzero(distances(atoms[:, None], atoms) < BOND_UNDER)
    sticks = (atoms[first] + np.linspace(0, 0.5, 4)[:, None, None] * (atoms[second] - atoms[first])).reshape(-1, 3)
    directions = unit(towards + _TILTS @ across)
    offsets = sticks - ghost[:, None]
    nearer = offsets @ directions.T
    hidden = (nearer > 0) & (np.square(offsets).sum(axis=2)[..., None] - nearer**2 < _HIDDEN_WITHIN**2)
    return directions[hidden.any(axis=1).sum(axis=0).argmin()]


def element_caps(result: FullResult, focus: Focus) -> Shapes:
    """A ball on each N, O and S in focus, since the atoms themselves bear the colour of the verdict."""
    parts = []
    for atoms, radius in ((focus.atoms, FOCUS_RADIUS), (focus.neighbours, NEIGHBOUR_RADIUS)):
        elements = result.layout.elements(atoms)
        for element, color in ELEMENT_COLORS.items():
            chosen = atoms[elements == element]
            parts.append(balls(result.layout.xyz[chosen], _CAP * radius + 0.04, color, chosen))
    return joined(*parts)
