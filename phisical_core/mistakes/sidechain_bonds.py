"""Side chains that a metal or a covalent bond holds in place. To the network, such a bond can look like a clash."""

import numpy as np
from numpy.typing import NDArray

from ..structure import CARBON, Conformation, close_pairs, covalent_link, side_chain, surroundings
from .environment import is_within_bond
from .metals import metals
from .sidechain_features import Features
from .sidechain_frames import PROBES

_TO_METAL = (1.6, 2.9)  # Å, from N, O or S
_LINK_REACH = 11.0  # Å from CA: the longest side chain, its partner, and the atoms bonded to that


def may_be_linked(features: Features) -> NDArray:
    """Which side chains have an atom as near to another residue's as a bond is long."""
    return (is_within_bond(features.shells[:, len(PROBES) :]) & (features.depth > 0)).any(axis=1)


def is_held(conformation: Conformation, rows: NDArray, close: NDArray) -> NDArray:
    """Which of these rows bind a metal or have a covalent link. Only those that are `close` can have the second."""
    held = _binds_metal(conformation, rows)
    for index in np.flatnonzero(close & ~held):
        held[index] = _is_linked(conformation, rows[index])
    return held


def _binds_metal(conformation: Conformation, rows: NDArray) -> NDArray:
    topology, xyz, bound = conformation.topology, conformation.xyz, np.zeros(len(rows), bool)
    if len(rows) and len(ions := metals(topology)):
        outer = topology.heavy[rows, 5:]
        place, slot = np.nonzero((outer >= 0) & (topology.element[outer] != CARBON))
        groups = topology.contact_group[rows[place]], topology.atom_contact_group[ions]
        ligand, _, apart = close_pairs(xyz[outer[place, slot]], xyz[ions], _TO_METAL[1], *groups)
        bound[place[ligand[apart > _TO_METAL[0]]]] = True
    return bound


def _is_linked(conformation: Conformation, row: int) -> bool:
    topology = conformation.topology
    around = surroundings(topology, conformation.xyz, row, _LINK_REACH, mates=False)
    return bool(covalent_link(topology, side_chain(conformation, row), around[~(around.own | around.water)]))
