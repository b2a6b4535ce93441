"""Which copies of a model are really there, of those that its crystal and its non-crystallographic symmetry imply."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .arrays import run_starts
from .atoms import Atoms
from .crystal import Crystal
from .neighbours import close_pairs
from .topology import Topology

# Heavy atoms of two molecules are never this near, in Å, but for a link. A model is out of its symmetry's frame if this
# share of its atoms are so near a mate. `benchmarks/packing.py` measures it for models in and out of their frames.
_BURIED_UNDER, _MOST_BURIED_SHARE = 2.0, 0.01
_FEWEST_BURIED = 3  # residues whose main chain is so near a mate's; a misbuilt loop or end may account for fewer
_PROBES = 1500  # atoms, spread evenly, stand for a larger model
_SAME_PLACE = 1.0  # Å between an atom's image and its namesake in a copy that the model already has
_STRAY_FROM = 30.0  # Å beyond twice the box that holds the bulk of a model
_MOST_CELLS = 8000  # a model that reaches into more is not of this cell, and has no mates


class Copies(NamedTuple):
    """Some copies of a model, the model itself not among them."""

    operators: NDArray  # (n, 4, 4): take the model to each, in Å
    inverses: NDArray
    keys: list[tuple[int, ...]]  # the generator and the lattice translation of each

    def seen_from_model(self, points: NDArray, box: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        """Where points (m, 3) lie if each copy is put back on the model: those in a box (2, 3), by copy and point.

        To move a few points to the model is cheaper than to move the model to them.
        """
        with np.errstate(invalid="ignore", over="ignore"):
            there = self.inverses[:, :3, :3] @ points.T + self.inverses[:, :3, 3:]
        copy, point = is_inside(there, box).nonzero()
        return copy, point, there[copy, :, point].astype(np.float32)


@dataclass(frozen=True, eq=False)
class Packing:
    """How the mates of one contact group are made."""

    generators: NDArray  # (n, 4, 4), in Å: the copies in one cell, the model itself first
    lattice: NDArray | None  # (3, 3): the cell's edges as columns, in the model's frame
    bounds: NDArray  # (2, 3) corners: atoms beyond are strays, such as those at 9999, and have no mates
    # An assembly already has some of its own mates. These are masks over the atoms.
    repeats: NDArray  # those that are images of earlier ones, and so have no mates of their own
    present: dict[tuple[int, ...], NDArray]  # by a copy's key: those whose image in it is in the model

    def copies(self, model: NDArray, wanted: NDArray) -> Copies:
        """Those in which the box around the `model` may reach into a `wanted` one. Both are (2, 3) corners."""
        generator, shifts = np.arange(len(self.generators)), np.zeros((len(self.generators), 3), int)
        if self.lattice is not None:
            to_cell = np.linalg.inv(self.lattice)
            turned = to_cell @ self.generators[:, :3]
            apart = to_cell @ wanted.mean(axis=0) - turned @ np.append(model.mean(axis=0), 1)
            extent = (np.abs(turned[..., :3]) @ (model[1] - model[0]) + np.abs(to_cell) @ (wanted[1] - wanted[0])) / 2
            low, high = np.ceil(apart - extent), np.floor(apart + extent)
            counts = (high - low).max(axis=0) + 1
            steps = np.indices(counts.astype(int) * (counts.prod() < _MOST_CELLS)).reshape(3, -1).T
            generator, step = (steps <= (high - low)[:, None]).all(axis=2).nonzero()
            shifts = low.astype(int)[generator] + steps[step]
        other = (generator > 0) | shifts.any(axis=1)
        generator, shifts = generator[other], shifts[other]
        operators = self.generators[generator]
        if self.lattice is not None:
            operators[:, :3, 3] += shifts @ self.lattice.T
        keys = list(map(tuple, np.column_stack([generator, shifts]).tolist()))
        return Copies(operators, np.linalg.inv(operators), keys)

    def is_new(self, copies: Copies, copy: NDArray, atom: NDArray) -> NDArray:
        """For atoms in some of these copies: whether neither the model nor another mate already stands for each."""
        new = ~self.repeats[atom]
        for index, key in enumerate(copies.keys if self.present else ()):
            if key in self.present:
                new &= (copy != index) | ~self.present[key][atom]
        return new


def find_packing(topology: Topology, xyz: NDArray, heavy: NDArray) -> Packing | None:
    """The packing of the atoms with indices `heavy`, all finite, or None if they have no mates.

    Symmetry that would put mates through the model is not the model's: it has been moved, or the header is another's.
    """
    atoms = topology.given
    ncs, found = atoms.ncs[np.abs(np.linalg.det(atoms.ncs) - 1) < 0.01], None
    if len(ncs):
        packing, share = try_packing(topology, xyz, heavy, ncs, None)
        if not _are_all_given(packing):
            if share > _MOST_BURIED_SHARE:
                return None
            found = packing
    if atoms.crystal:
        packing, share = try_packing(topology, xyz, heavy, ncs if found else ncs[:0], atoms.crystal)
        if share <= _MOST_BURIED_SHARE:
            found = packing
    return found


def try_packing(
    topology: Topology, xyz: NDArray, heavy: NDArray, ncs: NDArray, crystal: Crystal | None
) -> tuple[Packing, float]:
    """The packing by this symmetry, and the share of the model's atoms that its mates would bury."""
    atoms = topology.given
    low, high = np.quantile(xyz[heavy[:: len(heavy) // _PROBES + 1]], (0.02, 0.98), axis=0)
    bounds = np.array([low, high]) + np.array([[-1], [1]]) * (_STRAY_FROM + (high - low) / 2)
    box, lattice = box_around(xyz[heavy], _BURIED_UNDER).clip(*bounds), crystal.lattice if crystal else None
    generators = np.concatenate([np.eye(4)[None], ncs])
    if crystal:
        generators = np.concatenate([generators, (crystal.in_space[:, None] @ generators).reshape(-1, 4, 4)])
    packing = Packing(_distinct(generators, lattice, (low + high) / 2), lattice, bounds, np.zeros(len(xyz), bool), {})
    copies = packing.copies(box, box)

    dry = heavy[~topology.is_water[heavy]]
    probes = dry[:: len(dry) // _PROBES + 1]
    probes = probes[is_inside(xyz[probes], bounds)]
    copy, probe, there = copies.seen_from_model(xyz[probes], box)
    i, j, apart = close_pairs(there, xyz[dry], _BURIED_UNDER)
    copy, probe, met = copy[i], probes[probe[i]], dry[j]
    twins = _are_namesakes(atoms, probe, met) & (apart < _SAME_PLACE)
    # In a copy that the model has, most atoms land on a namesake. In one that runs through it, hardly any do.
    landed = np.bincount(copy[run_starts(i)], minlength=len(copies.keys))
    overlaid = np.flatnonzero(2 * np.bincount(copy[twins], minlength=len(landed)) > landed)
    packing = _without_repeats(packing, atoms, xyz, heavy, {copies.keys[k]: copies.operators[k] for k in overlaid})
    # Molecules of partial occupancy may share a place, as on an axis.
    buried = packing.is_new(copies, copy, met) & ~np.isin(copy, overlaid)
    buried &= atoms.occupancy[probe] + atoms.occupancy[met] >= 1.01 * atoms.occupancy[dry].max(initial=0)
    # A poor model has side chains that are built into its mates, but its main chain keeps clear of theirs.
    side_chains = topology.heavy[:, 5:]
    deep = buried & ~np.isin(probe, side_chains) & ~np.isin(met, side_chains)
    is_local = len(np.unique(topology.atom_site[probe[deep]])) < _FEWEST_BURIED
    return packing, 0.0 if is_local else len(np.unique(probe[buried])) / len(probes)


def _are_all_given(packing: Packing) -> bool:
    """Whether the operators only relate molecules that the model has, though its file did not mark them so.

    Those of a whole ring or shell, which include their inverses, also relate the molecules of a part of it.
    """
    generators, present = packing.generators, list(packing.present.values())
    if len(present) < len(generators) - 1:
        return False
    with_inverses = np.concatenate([generators, np.linalg.inv(generators)])
    is_whole = len(_distinct(with_inverses, None, packing.bounds.mean(axis=0))) == len(generators)
    return not is_whole or bool(np.all(present, axis=0).any())


def _distinct(generators: NDArray, lattice: NDArray | None, centre: NDArray) -> NDArray:
    """The first of those that make the same copy, as where a virus's operators include the crystal's own."""
    rotations, images = generators[:, :3, :3].reshape(-1, 9), generators[:, :3] @ np.append(centre, 1)
    first, second = np.triu(rotations @ rotations.T > 2.999, 1).nonzero()  # within 2°
    offset = images[second] - images[first]
    if lattice is not None:
        offset -= (offset @ np.linalg.inv(lattice).T).round() @ lattice.T
    return np.delete(generators, second[np.linalg.norm(offset, axis=1) < _SAME_PLACE], axis=0)


def _without_repeats(
    packing: Packing, atoms: Atoms, xyz: NDArray, heavy: NDArray, overlaid: dict[tuple[int, ...], NDArray]
) -> Packing:
    """Find the residues that these operators take to others of the model. One atom stands for each: its CA if any."""
    if not overlaid:
        return packing
    residue = run_starts(atoms.residue).cumsum() - 1
    in_order = heavy[np.lexsort((atoms.name[heavy] != b"CA", residue[heavy]))]
    anchors = in_order[run_starts(residue[in_order])]
    repeats, present = np.zeros(residue[-1] + 1, bool), {}
    for key, operator in overlaid.items():
        images = (xyz[anchors] @ operator[:3, :3].T + operator[:3, 3]).astype(np.float32)
        i, j, _ = close_pairs(images, xyz[anchors], _SAME_PLACE)
        twins = _are_namesakes(atoms, anchors[i], anchors[j])
        original, image = residue[anchors[i[twins]]], residue[anchors[j[twins]]]
        repeats[np.maximum(original, image)[original != image]] = True
        present[key] = np.isin(residue, original)
    return replace(packing, repeats=repeats[residue], present=present)


def _are_namesakes(atoms: Atoms, one: NDArray, other: NDArray) -> NDArray:
    residues = atoms.residues.name
    return (atoms.name[one] == atoms.name[other]) & (residues[atoms.residue[one]] == residues[atoms.residue[other]])


def is_inside(points: NDArray, box: NDArray) -> NDArray:
    """For points with their coordinates along the second axis, (n, 3) or (n, 3, m), and two corners (2, 3)."""
    low, high = box.reshape(2, 3, *[1] * (points.ndim - 2))
    return ((points > low) & (points < high)).all(axis=1)


def box_around(points: NDArray, margin: float = 0) -> NDArray:
    """The lowest and the highest corner, shape (2, 3), of points (n, 3). NaN is ignored."""
    columns = np.ascontiguousarray(points.T, float)
    return np.array([np.fmin.reduce(columns, axis=1) - margin, np.fmax.reduce(columns, axis=1) + margin])
