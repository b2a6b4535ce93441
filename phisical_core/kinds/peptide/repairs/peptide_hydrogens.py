"""Hydrogens ride on the heavy atoms of a rebuilt peptide."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ....geometry import unit
from ....structure import CARBON, NITROGEN, Conformation

_LENGTHS = 0.8, 1.15  # Å: a bond outside these was torn, and gets the usual length
_USUAL_LENGTH = 1.0
_PARENT_BY_NAME = dict.fromkeys((b"H", b"HN", b"D", b"DN"), b"N")
_PARENT_BY_NAME |= dict.fromkeys((b"HA", b"HA1", b"HA2", b"HA3", b"1HA", b"2HA", b"DA", b"DA2", b"DA3"), b"CA")
_HALF_TETRAHEDRAL = np.radians(54.0)


@dataclass(frozen=True, eq=False)
class Hydrogens:
    """Arrays run over the hydrogens. Heavy atoms count within their stretch."""

    atoms: NDArray  # indices into the structure
    xyz: NDArray
    corner: NDArray  # (n, 4): the atom that it is on, and three more that orient it; the last is the first if unused
    lone: NDArray  # an amide's or a CH's, which points away from all of its atom's other bonds
    paired: NDArray  # one of a CH2

    def follow(self, old: NDArray, new: NDArray) -> NDArray:
        """Where they go when the heavy atoms move from `old` to `new`."""
        bond = self.xyz - old[self.corner[:, 0]]
        length = np.linalg.norm(bond, axis=1, keepdims=True)
        length[(length < _LENGTHS[0]) | (length > _LENGTHS[1])] = _USUAL_LENGTH
        local = unit(np.einsum("nij,nj->ni", _frames(old[self.corner]), bond))
        local[self.paired] = np.outer(np.sign(local[self.paired, 2]), [0, 0, np.sin(_HALF_TETRAHEDRAL)])
        local[self.paired, 0] = -np.cos(_HALF_TETRAHEDRAL)
        points = new[self.corner]
        carried = np.einsum("nij,ni->nj", _frames(points), local)
        away = unit(-unit(points[:, 1:] - points[:, :1]).sum(axis=1))
        return points[:, 0] + length * np.where(self.lone[:, None], away, carried)


def attach(
    conformation: Conformation,
    hydrogens: NDArray,
    their_residue: NDArray,
    heavy: NDArray,
    residue: NDArray,
    bonded: NDArray,
    moving: NDArray,
) -> Hydrogens:
    """Those of `hydrogens` that must follow the `moving` ones of the `heavy` atoms, which are `bonded` as given."""
    topology, xyz = conformation.topology, conformation.xyz
    name, altloc, element = topology.atoms.name, topology.atoms.altloc, topology.element[heavy]
    apart = np.linalg.norm(xyz[hydrogens, None] - xyz[heavy], axis=2)
    # The backbone's go by name, since a peptide may have been turned without its hydrogen.
    named = np.array([_PARENT_BY_NAME.get(each, b"") for each in name[hydrogens].tolist()], name.dtype)
    apart[named[:, None] == name[heavy]] -= 10
    label = altloc[hydrogens, None]
    same = (label == altloc[heavy]) | (label == "") | (altloc[heavy] == "")
    apart[~same | (their_residue[:, None] != residue)] = np.inf
    parents = apart.argmin(axis=1)
    siblings = np.count_nonzero((parents == parents[:, None]) & ((label == label.T) | (label.T == "")), axis=1)
    neighbours = [np.flatnonzero(line).tolist() for line in bonded]
    places = list(zip(residue.tolist(), name[heavy].tolist(), strict=True))
    kept, corners, kinds = [], [], []
    for index, (parent, allowed) in enumerate(zip(parents.tolist(), same.tolist(), strict=True)):
        # Of several conformers' atoms on a shared one, one stands for all.
        near = list({places[each]: each for each in neighbours[parent] if allowed[each]}.values())
        further = [far for each in near for far in neighbours[each] if allowed[far] and far != parent]
        corner = [parent, *(near if len(near) > 1 else near + further[:1]), parent][:4]
        if len(corner) < 4 or not moving[corner if len(near) > 1 else parent].any():
            continue
        amide = len(near) == 2 and places[parent][1] == b"N" and residue[near[0]] != residue[near[1]]
        lone = amide or (len(near) == 3 and element[parent] in (CARBON, NITROGEN))
        kept.append(index)
        corners.append(corner)
        kinds.append((lone, len(near) == 2 and element[parent] == CARBON and siblings[index] == 2))
    atoms = hydrogens[kept]
    return Hydrogens(atoms, xyz[atoms], np.array(corners, int).reshape(-1, 4), *np.array(kinds, bool).reshape(-1, 2).T)


def _frames(corners: NDArray) -> NDArray:
    """Axes (n, 3, 3) at the first of each three points: between the other two, in their plane, and normal to it."""
    first, second = (unit(corners[:, index] - corners[:, 0]) for index in (1, 2))
    between, across = unit(first + second), unit(first - second)
    return np.stack([between, across, np.cross(between, across)], axis=1)
