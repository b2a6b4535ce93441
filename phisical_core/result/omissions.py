"""What a builder has left out, which no angle shows: the ends of side chains, and disulfides."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..chemistry import AMINO_ACIDS, RESTYPES, heavy_atoms_of
from ..geometry import distances
from ..mistakes import remembered
from ..structure import Conformation, Topology, are_linked, neighbours_of

_CB, _SG = 4, 5  # in `Topology.heavy`
_SIDE_CHAIN_ATOMS = np.array([*(len(heavy_atoms_of(name)) - _CB for name in AMINO_ACIDS), 0])  # last, of no type
# Å between the CBs, which a wrong rotamer hardly moves. Disulfides have 3.4 to 4.6, and 2.05 between the SGs.
_BONDABLE_WITHIN = 4.6


class CysteinePair(NamedTuple):
    first: int  # rows
    second: int
    distance: float  # Å between the SGs
    mate: bool  # whether the second is in a symmetry mate


def cut_side_chains(topology: Topology) -> NDArray:
    """A mask of the rows that have their N, CA and C, and lack atoms of the side chain."""
    present = topology.heavy >= 0
    known = np.array([each.identity.side_chain for each in topology.sites.templates])[topology.template_index]
    return known & present[:, :3].all(axis=1) & (present[:, _CB:].sum(axis=1) < _SIDE_CHAIN_ATOMS[topology.restype])


@remembered
def unbonded_cysteines(conformation: Conformation) -> list[CysteinePair]:
    """Pairs that could form a disulfide, the nearest first. Neither is bonded to anything, in any conformer."""
    topology, xyz = conformation.topology, conformation.xyz
    rows = np.flatnonzero((topology.restype == RESTYPES["CYS"]) & (topology.heavy[:, _CB : _SG + 1] >= 0).all(axis=1))
    if not len(rows):
        return []
    bonded = rows[are_linked(topology, xyz, rows, slice(_SG, _SG + 1))]
    if not len(rows := rows[~np.isin(topology.residue[rows], topology.residue[bonded])]):
        return []
    betas, sulfurs = topology.heavy[rows, _CB], topology.heavy[rows, _SG]
    near = neighbours_of(topology, xyz, xyz[betas], _BONDABLE_WITHIN, topology.contact_group[rows])
    place_of = dict(zip(betas.tolist(), range(len(rows)), strict=True))
    pairs = []
    for index in np.flatnonzero(np.isin(near.atom, betas)).tolist():
        one, other, copy = near.centre[index], place_of[near.atom[index]], near.copy[index]
        if copy or topology.residue[rows[one]] != topology.residue[rows[other]]:
            there = near.operators[copy] @ np.append(xyz[sulfurs[other]], 1)
            apart = float(distances(xyz[sulfurs[one]], there[:3]))
            first, second = sorted(rows[[one, other]].tolist())
            pairs += [CysteinePair(first, second, apart, bool(copy))] * bool(np.isfinite(apart))
    nearest: dict[tuple[int, int], CysteinePair] = {}
    for pair in sorted(pairs, key=lambda pair: (round(pair.distance, 2), pair.first)):
        nearest.setdefault((topology.residue[pair.first], topology.residue[pair.second]), pair)
    return list(nearest.values())
