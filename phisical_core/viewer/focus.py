"""What to show of a residue that the user has gone to, so that its fault can be seen."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..geometry import distances, unit
from ..kinds import kind_named
from ..mistakes import HydrogenBond
from ..palette import (
    DASH_COLOR,
    DASH_RADIUS,
    ELEMENT_COLORS,
    FOCUS_RADIUS,
    GHOST_COLOR,
    GHOST_RADIUS,
    NEIGHBOUR_COLOR,
    NEIGHBOUR_RADIUS,
)
from ..result import FullResult
from ..structure import BOND_UNDER, HYDROGEN
from .markup import Shapes, balls, joined, sticks

if TYPE_CHECKING:
    from ..repair import Suggestion

_NEIGHBOURS_WITHIN = 4.0  # Å
_LEAST_RADIUS, _MARGIN = 5.5, 2.0  # Å
_MOST_ROWS = 13  # of a stretch: with more, no side chain could be made out
_HIDDEN_WITHIN = 0.5  # Å from a stick's axis
# Face on; then tilted by 20° and by 40°, in eight directions.
_AROUND = np.array([[np.cos(turn), np.sin(turn)] for turn in np.arange(8) * np.pi / 4])
_TILTS = np.vstack([(0, 0), *(np.tan(np.radians(tilt)) * _AROUND for tilt in (20, 40))])
_CAP = 1.45  # how much thicker than its stick the ball on an N or O is
_GROUP_WITHIN = 1.7  # Å from the middle of a flat group
_DASHES = 5  # to a hydrogen bond
_SAME_PLACE_WITHIN = 0.05  # Å


class Focus(NamedTuple):
    """Atom indices and Å, in the frame of the molecule's `Atoms.xyz`."""

    atoms: NDArray  # in sticks: the residue or its stretch, and where the main chain is at fault, those bonded to it
    neighbours: NDArray  # in thin sticks
    centre: NDArray  # (3,) of the peptide bond, or the root of the side chain; of a stretch, their mean
    axes: NDArray  # (3, 3) rows: to the right, up, and towards the eye, so that this part is seen face on
    radius: float = _LEAST_RADIUS  # around the centre: room for this part, however it is rebuilt
    along: NDArray = np.empty((0, 3))  # of a stretch, the root of each side chain


def focus_on(result: FullResult, row: int, part: str = "", ghost: NDArray | None = None) -> Focus:
    """On a kind of mistake, by its name; by default, on that at fault. `ghost` (n, 3) is kept in sight too."""
    layout, kind = result.layout, kind_named(part or result.part_at_fault(row))
    own, main_chain = np.union1d(result.chances.rows_of(kind, np.array([row])), row), kind.main_chain
    own = own[max(0, min(int(own.searchsorted(row)) - _MOST_ROWS // 2, len(own) - _MOST_ROWS)) :][:_MOST_ROWS]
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
    if kind.hydrogen_bonds and np.isfinite(result.chances[kind.name][row]):
        # They lie about the plane of the group that makes them, which the marker is on.
        centre = kind.marker(result.chances, own).halos[0]
        points = layout.xyz[heavy][distances(layout.xyz[heavy], centre) < _GROUP_WITHIN]
    axes = np.linalg.svd(points - points.mean(axis=0))[2] if len(points) > 2 else np.eye(3)
    # From outside the structure, where there is least in the way.
    towards = axes[2] * (np.sign(axes[2] @ (centre - np.nanmean(layout.xyz[::16], axis=0))) or 1)
    if ghost is not None:
        towards = _clearest(towards, axes[:2], layout.xyz[heavy], ghost)
    right = unit(axes[0] - towards * (axes[0] @ towards))
    radius = max(_LEAST_RADIUS, float(np.linalg.norm(points - centre, axis=1).max(initial=0)) + _MARGIN)
    # Those that it touches, and those that it could touch once rebuilt.
    middle = heavy[[np.linalg.norm(layout.xyz[heavy] - centre, axis=1).argmin()]]
    around, along = layout.neighbours(heavy, _NEIGHBOURS_WITHIN), np.empty((0, 3))
    if len(own) == 1:
        around = np.union1d(around, layout.neighbours(middle, radius))
    else:
        along = layout.side_chain_roots(own)
    axes = np.array([right, np.cross(towards, right), towards])
    return Focus(atoms, np.setdiff1d(around, atoms), centre, axes, radius, along)


def _clearest(towards: NDArray, across: NDArray, atoms: NDArray, ghost: NDArray) -> NDArray:
    """The direction to the eye, tilted as little as it takes for the residue's sticks to hide no atom of the ghost."""
    ghost = ghost[distances(ghost[:, None], atoms).min(axis=1) > _HIDDEN_WITHIN]
    first, second = np.nonzero(distances(atoms[:, None], atoms) < BOND_UNDER)
    along = (atoms[first] + np.linspace(0, 0.5, 4)[:, None, None] * (atoms[second] - atoms[first])).reshape(-1, 3)
    directions = unit(towards + _TILTS @ across)
    offsets = along - ghost[:, None]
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
            parts.append(balls(result.layout.xyz[chosen], _cap(radius), color, chosen))
    return joined(*parts)


def built_bonds(result: FullResult, row: int, part: str) -> Shapes:
    """The hydrogen bonds of a part of a row, if its kind of mistake goes by them."""
    find = kind_named(part).hydrogen_bonds
    return _dashes(result, find(result.chances.conformation, row) if find else (), DASH_COLOR, 0.0)


def ghost_of(result: FullResult, suggestion: "Suggestion", color: str = GHOST_COLOR) -> Shapes:
    """Its sticks and its hydrogen bonds.

    Where atoms only exchange their places, it would lie hidden within what is built. There it is the thicker of the
    two, and shows the element that would come to each place.
    """
    layout, bonds, elements = result.layout, suggestion.sticks, result.layout.elements(suggestion.atoms)
    atoms, xyz, elements = (each[elements != HYDROGEN] for each in (suggestion.atoms, suggestion.xyz, elements))
    takes_place = (distances(xyz[:, None], layout.xyz[atoms]) < _SAME_PLACE_WITHIN) & (elements[:, None] != elements)
    exchanges = len(atoms) > 0 and takes_place.any(axis=1).all()
    radius, joints = FOCUS_RADIUS + 0.07 if exchanges else GHOST_RADIUS, bonds.reshape(-1, 3)
    parts = [sticks(bonds, radius, color), balls(joints, radius, color, np.zeros(len(joints)))]
    if exchanges:
        parts.append(_element_balls(xyz, atoms, elements, _cap(radius), color))
    # In the gaps of those as built, so that a bond which both make shows both colours.
    return joined(*parts, _dashes(result, suggestion.hydrogen_bonds or (), color, 0.5))


def _dashes(result: FullResult, bonds: Sequence[HydrogenBond], color: str, phase: float) -> Shapes:
    """With a ball on each partner, which nothing else draws if it is a metal or belongs to a symmetry mate."""
    if not bonds:
        return Shapes()
    ends, partners = np.array([bond.ends for bond in bonds]), np.array([bond.partner_atom for bond in bonds])
    along = (np.arange(_DASHES)[:, None] + phase + np.array([0.15, 0.45])) / _DASHES
    dashes = ends[:, None, :1] + along[..., None] * np.diff(ends, axis=1)[:, None]
    caps = _element_balls(ends[:, 1], partners, result.layout.elements(partners), _cap(FOCUS_RADIUS), NEIGHBOUR_COLOR)
    return joined(sticks(dashes.reshape(-1, 2, 3), DASH_RADIUS, color), caps)


def _element_balls(xyz: NDArray, atoms: NDArray, elements: NDArray, radius: float, otherwise: str) -> Shapes:
    colors = [ELEMENT_COLORS.get(element, otherwise) for element in elements.tolist()]
    return joined(*(balls(xyz[[index]], radius, color, atoms[[index]]) for index, color in enumerate(colors)))


def _cap(radius: float) -> float:
    """The radius of the ball on a stick."""
    return _CAP * radius + 0.04
