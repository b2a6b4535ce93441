"""What to show of a residue that the user has gone to, so that its fault can be seen."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..geometry import distances, unit
from ..kinds import kind_named
from ..result import FullResult
from ..structure import HYDROGEN, Vicinity

_NEIGHBOURS_WITHIN = 4.5  # Å
_LEAST_RADIUS, _MARGIN = 5.5, 2.0  # Å
_MOST_ROWS = 13  # of a stretch: with more, no side chain could be made out
_HIDDEN_WITHIN = 0.5  # Å from a stick's axis
# Face on; then tilted by 20° and by 40°, in eight directions.
_AROUND = np.array([[np.cos(turn), np.sin(turn)] for turn in np.arange(8) * np.pi / 4])
_TILTS = np.vstack([(0, 0), *(np.tan(np.radians(tilt)) * _AROUND for tilt in (20, 40))])
_GROUP_WITHIN = 1.7  # Å from the middle of a flat group
_THIN_SLAB = 3.5  # Å before the centre
_SLAB_FRONT = 1.2  # Å before the nearest atom in focus: a viewer clips away what is nearer


class Focus(NamedTuple):
    """Atom indices and Å, in the frame of the molecule's `Atoms.xyz`."""

    atoms: NDArray  # in sticks: the residue or its stretch, and where the main chain is at fault, those bonded to it
    neighbours: NDArray  # in thin sticks
    hidden: NDArray  # the hydrogens of both, and whatever is superposed on them
    vicinity: Vicinity  # both, and the symmetry mates
    is_in_front: NDArray  # over those: the residues that would cover the part or its ghost, and so are hairlines
    centre: NDArray  # (3,) of the peptide bond, or the root of the side chain; of a stretch, their mean
    axes: NDArray  # (3, 3) rows: to the right, up, and towards the eye, so that this part is seen face on
    radius: float = _LEAST_RADIUS  # around the centre: room for this part, however it is rebuilt
    along: NDArray = np.empty((0, 3))  # of a stretch, the root of each side chain
    in_view: float = 0.0  # Å around the centre: with the neighbours that give way, whose density is not drawn
    partners: NDArray = np.empty((0, 3))  # points that are not to be clipped away

    def has_atoms_of(self, other: "Focus") -> bool:
        return all(map(np.array_equal, (*self[:3], self.in_front), (*other[:3], other.in_front)))

    @property
    def in_front(self) -> NDArray:
        """Those of the neighbours."""
        return self.vicinity.atoms.atom[self.is_in_front & ~self.vicinity.atoms.mate]


def focus_on(
    result: FullResult, row: int, part: str = "", ghost: NDArray | None = None, kept: Focus | None = None
) -> Focus:
    """On a kind of mistake, by its name; by default, on that at fault. A `ghost`'s points (n, 3) are kept in sight.

    With an earlier focus on the same, its view and its neighbours are `kept`.
    """
    layout, kind = result.layout, kind_named(part or result.part_at_fault(row))
    own, main_chain = np.union1d(result.chances.rows_of(kind, np.array([row])), row), kind.main_chain
    own = own[max(0, min(int(own.searchsorted(row)) - _MOST_ROWS // 2, len(own) - _MOST_ROWS)) :][:_MOST_ROWS]
    bonded = (other for each in own for other in layout.bonded_rows(each) if other >= 0 and main_chain)
    atoms = np.concatenate([layout.atoms_of(each) for each in dict.fromkeys([*own, *bonded])])
    centre = (layout.peptide_centres if main_chain else layout.side_chain_roots)(own).mean(axis=0)
    heavy, ghost = _heavy(result, atoms), np.empty((0, 3)) if ghost is None else ghost
    if not len(heavy) or not np.isfinite(centre).all():
        none = atoms[:0]
        return Focus(atoms, none, none, layout.vicinity(none, ghost[:0]), none > 0, np.zeros(3), np.eye(3))
    # Near the bond, the atoms are those of its plane.
    xyz = layout.xyz[heavy]
    points = xyz[distances(xyz, centre) < (2.4 if main_chain and len(own) == 1 else np.inf)]
    if kind.flat_group and np.isfinite(result.chances[kind.name][row]):
        centre = kind.marker(result.chances, own).halos[0]
        points = xyz[distances(xyz, centre) < _GROUP_WITHIN]
    radius = max(_LEAST_RADIUS, float(distances(points, centre).max(initial=0)) + _MARGIN)

    # Those that it touches, and those that it could touch once rebuilt.
    near = np.vstack([centre, xyz, ghost])
    within = np.append(radius if len(own) == 1 else 0, np.full(len(near) - 1, _NEIGHBOURS_WITHIN))
    around, superposed = layout.residues_near(near, within, row)
    around = np.setdiff1d(np.concatenate([around, atoms, kept.neighbours if kept else atoms]), heavy)
    neighbours = _heavy(result, around)
    hidden = np.setdiff1d(np.concatenate([around, superposed, kept.hidden if kept else around]), neighbours)
    vicinity = layout.vicinity(np.append(heavy, neighbours), near[1:])
    own_part = np.empty((0, 3)) if len(own) > 1 else layout.xyz[_heavy(result, layout.part_atoms(row, main_chain))]
    in_sight = np.unique(np.vstack([ghost, own_part]), axis=0)
    axes = kept.axes if kept else _facing(result, points, centre)
    if not kept:
        # As little tilted as may be, and from either side. A peptide is always seen face on.
        tilted = unit(axes[2] + _TILTS[: 1 if main_chain or not len(ghost) else None] @ axes[:2])
        directions = np.stack([tilted, -tilted], axis=1).reshape(-1, 3)
        towards = directions[_covered(in_sight, xyz, centre, vicinity, directions).argmin()]
        right = unit(axes[0] - towards * (axes[0] @ towards))
        axes = np.array([right, np.cross(towards, right), towards])
    points, owners = _obstacles(vicinity)
    covering = owners[_covers(points, in_sight, axes[2:]).any(axis=(0, 2))]
    is_in_front = np.isin(vicinity.residue, vicinity.residue[covering]) & (
        np.arange(len(vicinity.residue)) >= len(heavy)
    )
    if kept:
        return Focus(heavy, neighbours, hidden, vicinity, is_in_front, *kept[5:])
    along = layout.side_chain_roots(own) if len(own) > 1 else np.empty((0, 3))
    return Focus(heavy, neighbours, hidden, vicinity, is_in_front, centre, axes, radius, along)


def _facing(result: FullResult, points: NDArray, centre: NDArray) -> NDArray:
    """The axes of their plane. The last points out of the structure, where there is least in the way."""
    axes = np.linalg.svd(points - points.mean(axis=0))[2] if len(points) > 2 else np.eye(3)
    axes[2] *= np.sign(axes[2] @ (centre - np.nanmean(result.layout.xyz[::16], axis=0))) or 1
    return axes


def _covered(in_sight: NDArray, own: NDArray, centre: NDArray, vicinity: Vicinity, directions: NDArray) -> NDArray:
    """For each direction to the eye, how much is covered that should be in sight, or lies under a deep slab's mesh.

    A neighbour can be thinned, and so counts for less than the residue's own sticks do over its ghost.
    """
    points, owners = _obstacles(vicinity)
    front = (np.vstack([own, in_sight]) @ directions.T).max(axis=0) + _SLAB_FRONT
    in_slab = points @ directions.T < front
    covers, is_own = _covers(points, in_sight, directions) & in_slab, owners < len(own)
    is_ghost = distances(in_sight[:, None], own).min(axis=1) > _HIDDEN_WITHIN
    hidden = 3 * covers[is_ghost][:, is_own].any(axis=1).sum(axis=0) + covers[:, ~is_own].any(axis=1).sum(axis=0) / 2
    return hidden + 2 * np.maximum(front - centre @ directions.T - _THIN_SLAB, 0)


def _obstacles(vicinity: Vicinity) -> tuple[NDArray, NDArray]:
    """Its atoms and the middles of its bonds, and an atom for each."""
    xyz, bonds = vicinity.atoms.xyz, vicinity.bonds
    return np.vstack([xyz, xyz[bonds].mean(axis=1)]), np.append(np.arange(len(xyz)), bonds.max(axis=1))


def _covers(points: NDArray, behind: NDArray, directions: NDArray) -> NDArray:
    """Shape (behind, points, directions). What is no further off than a stick is thick covers nothing."""
    offsets = (points - behind[:, None]).astype(np.float32)
    nearer = (offsets.reshape(-1, 3) @ directions.T.astype(np.float32)).reshape(
        len(behind), len(points), len(directions)
    )
    return (nearer > _HIDDEN_WITHIN) & (np.square(offsets).sum(axis=2)[..., None] - nearer**2 < _HIDDEN_WITHIN**2)


def _heavy(result: FullResult, atoms: NDArray) -> NDArray:
    return atoms[(result.layout.elements(atoms) > HYDROGEN) & np.isfinite(result.layout.xyz[atoms]).all(axis=1)]
