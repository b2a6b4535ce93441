"""Side chains that a metal or a covalent bond holds in place. To the network, such a bond can look like a clash."""

import numpy as np
from numpy.typing import NDArray

from ...chemistry import RESTYPES
from ...geometry import unit
from ...mistakes import binds_metal, metals
from ...structure import CARBON, Conformation, close_pairs, covalent_link, side_chain, surroundings
from .environment import is_within_bond
from .features import Features
from .frames import PROBES

_TO_METAL = (1.6, 2.9)  # Å, from N, O or S
_PLAIN_DISULFIDE, _PLAIN_COSINE = (1.85, 2.25), 0.2  # Å, and the most for the angle at either sulfur: 78°
_LINK_REACH = 11.0  # Å from CA: the longest side chain, its partner, and the atoms bonded to that


def may_be_linked(features: Features) -> NDArray:
    """Which side chains have an atom as near to another residue's as a bond is long."""
    return (is_within_bond(features.shells[:, len(PROBES) :]) & (features.depth > 0)).any(axis=1)


def is_held(conformation: Conformation, rows: NDArray, close: NDArray) -> NDArray:
    """Which of these rows bind a metal or have a covalent link. Only those that are `close` can have the second."""
    held = _has_metal(conformation, rows) if len(rows) and len(metals(conformation.topology)) else np.zeros_like(close)
    if len(cysteines := np.flatnonzero(close & (conformation.topology.restype[rows] == RESTYPES["CYS"]))):
        held[cysteines] |= _in_plain_disulfide(conformation, rows[cysteines])
    for index in np.flatnonzero(close & ~held):
        held[index] = _is_linked(conformation, rows[index])
    return held


def _has_metal(conformation: Conformation, rows: NDArray) -> NDArray:
    topology, bound = conformation.topology, np.zeros(len(rows), bool)
    outer = topology.heavy[rows, 5:]
    place, slot = np.nonzero((outer >= 0) & (topology.element[outer] != CARBON))
    bound[place[binds_metal(conformation, outer[place, slot], *_TO_METAL)]] = True
    return bound


def _in_plain_disulfide(conformation: Conformation, rows: NDArray) -> NDArray:
    """For cysteines. Most links are such, and to find them all at once is much faster than `_is_linked`."""
    topology, xyz, bound = conformation.topology, conformation.xyz, np.zeros(len(rows), bool)
    others = np.flatnonzero(topology.restype == RESTYPES["CYS"])
    atoms = topology.heavy[others, 4:6]
    others = others[(atoms >= 0).all(axis=1) & (topology.atoms.altloc[atoms[:, 1]] == "")]
    mine, theirs = (xyz[topology.heavy[each, 4:6]] for each in (rows, others))  # CB and SG
    groups = topology.contact_group[rows], topology.contact_group[others]
    first, second, apart = close_pairs(mine[:, 1], theirs[:, 1], _PLAIN_DISULFIDE[1], *groups)
    mine, theirs = mine[first], theirs[second]
    with np.errstate(invalid="ignore", over="ignore"):
        inwards = unit(np.array([mine[:, 0] - mine[:, 1], theirs[:, 1] - theirs[:, 0]]))
        cosines = (inwards * unit(theirs[:, 1] - mine[:, 1])).sum(axis=2)
    bound[first[(apart > _PLAIN_DISULFIDE[0]) & (cosines < _PLAIN_COSINE).all(axis=0)]] = True
    return bound


def _is_linked(conformation: Conformation, row: int) -> bool:
    topology = conformation.topology
    around = surroundings(topology, conformation.xyz, row, _LINK_REACH, mates=False)
    return bool(covalent_link(topology, side_chain(conformation, row), around[~(around.own | around.water)]))
