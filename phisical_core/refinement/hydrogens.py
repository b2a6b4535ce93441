"""Hydrogens ride on the heavy atoms that a refinement has moved, with their bonds as long as they were."""

import numpy as np
from numpy.typing import NDArray

from ..geometry import cross, unit
from ..structure import CARBON, HYDROGEN, NITROGEN, TO_HYDROGEN_UNDER, USUAL_TO_HYDROGEN, coexist, is_metal, parents_of
from .region import Region

_LENGTHS = (0.7, TO_HYDROGEN_UNDER)  # Å. A bond outside these was torn, and gets the usual length.
_HALF_TETRAHEDRAL = np.radians(54.0)


def riding_hydrogens(region: Region, free: NDArray) -> tuple[NDArray, NDArray]:
    """The hydrogens, as indices into the structure, that move when the free atoms go to `free`; and where to."""
    topology, built = region.topology, region.conformation.xyz
    atoms = topology.atoms_in(topology.atom_site[region.moving])
    if not len(hydrogens := atoms[(topology.element[atoms] == HYDROGEN) & np.isfinite(built[atoms]).all(axis=1)]):
        return hydrogens, built[:0]

    heavy, bonded = region.atoms.atom, region.bonded & ~is_metal(region.atoms.element)
    carriers = np.flatnonzero((region.separation < 2).any(axis=0) & ~region.atoms.mate)
    name, label, site = topology.atoms.name, topology.atoms.altloc, topology.atom_site
    same = coexist(label[hydrogens, None], label[heavy])
    own = np.flatnonzero(np.isin(heavy, atoms) & ~region.atoms.mate)
    parents = np.append(own, -1)[parents_of(topology.atoms, built, site, hydrogens, heavy[own])]
    together = (label[hydrogens, None] == label[hydrogens]) | (label[hydrogens] == "")
    siblings = np.count_nonzero((parents == parents[:, None]) & together, axis=1)

    old, new, moved = region.built, region.completed(free[None])[0], built[hydrogens]
    for index in np.flatnonzero(np.isin(parents, carriers)).tolist():
        parent, bond = parents[index], moved[index] - old[parents[index]]
        near = _neighbours(region, bonded[parent] & same[index])
        further = [far for each in near for far in _neighbours(region, bonded[each] & same[index]) if far != parent]
        length = float(np.linalg.norm(bond))
        length = length if _LENGTHS[0] < length < _LENGTHS[1] else USUAL_TO_HYDROGEN
        amide = len(near) == 2 and name[heavy[parent]] == b"N" and site[heavy[near[0]]] != site[heavy[near[1]]]
        if amide or (len(near) == 3 and region.atoms.element[parent] in (CARBON, NITROGEN)):
            direction = -unit(new[near] - new[parent]).sum(axis=0)
        elif len(corner := [parent, *near, *further][:3]) == 3:
            local = _frame(old[corner]) @ bond
            if len(near) == 2 and region.atoms.element[parent] == CARBON and siblings[index] == 2:
                local = np.array([-np.cos(_HALF_TETRAHEDRAL), 0, np.copysign(np.sin(_HALF_TETRAHEDRAL), local[2])])
            direction = local @ _frame(new[corner])
        else:  # a water's
            direction = bond
        if (new[[parent, *near]] != old[[parent, *near]]).any():
            moved[index] = new[parent] + length * unit(direction)
    changed = (moved != built[hydrogens]).any(axis=1)
    return hydrogens[changed], moved[changed]


def _neighbours(region: Region, mask: NDArray) -> list[int]:
    """Of several conformers' atoms with one name, one stands for all."""
    found, topology = np.flatnonzero(mask), region.topology
    atoms = region.atoms.atom[found]
    names = zip(topology.atom_site[atoms].tolist(), topology.atoms.name[atoms].tolist(), strict=True)
    return list(dict(zip(names, found.tolist(), strict=True)).values())


def _frame(corner: NDArray) -> NDArray:
    """Axes (3, 3) at the first of three points: between the other two, in their plane, and normal to it."""
    first, second = unit(corner[1:] - corner[0])
    between, across = unit(first + second), unit(first - second)
    return np.array([between, across, cross(between, across)])
