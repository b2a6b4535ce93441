"""Side chains that a metal or a covalent bond holds in place. To the network, such a bond would look like a clash."""

import numpy as np
from numpy.typing import NDArray

from ..structure import (
    CARBON,
    HYDROGEN,
    OXYGEN,
    Conformation,
    close_pairs,
    covalent_link,
    is_metal,
    side_chain,
    surroundings,
)
from .environment import in_box

_TO_METAL = (1.6, 2.9)  # Å, from N, O or S
_LONGEST_LINK, _LONGEST_LINK_TO_SULFUR = 1.9, 2.8  # Å; phosphorus and selenium count as sulfur
_LINK_REACH = 11.0  # Å from CA: the longest side chain, its partner, and the atoms bonded to that


def is_held(conformation: Conformation, rows: NDArray) -> NDArray:
    """Which of these rows bind a metal, or have a disulfide or another covalent link."""
    topology, xyz, held = conformation.topology, conformation.xyz, np.zeros(len(rows), bool)
    outer = topology.heavy[rows, 5:]
    place, own = np.nonzero(outer >= 0)[0], outer[outer >= 0]
    finite = np.isfinite(xyz[own]).all(axis=1)
    place, own = place[finite], own[finite]
    if not len(own):
        return held
    near = np.flatnonzero(in_box(xyz, xyz[own], _TO_METAL[1]) & (topology.element > HYDROGEN))
    element, entry, model = topology.element, topology.atoms.residue, topology.atoms.residues.model
    mine, theirs, apart = close_pairs(xyz[own], xyz[near], _TO_METAL[1], model[entry[own]], model[entry[near]])
    other = entry[own[mine]] != entry[near[theirs]]
    place, mine, theirs, apart = (
        place[mine[other]],
        element[own[mine[other]]],
        element[near[theirs[other]]],
        apart[other],
    )

    held[place[is_metal(theirs) & (mine != CARBON) & (apart > _TO_METAL[0])]] = True
    short = apart < np.where(np.maximum(mine, theirs) > OXYGEN, _LONGEST_LINK_TO_SULFUR, _LONGEST_LINK)
    for index in np.unique(place[short & ~held[place]]):
        held[index] = _is_linked(conformation, rows[index])
    return held


def _is_linked(conformation: Conformation, row: int) -> bool:
    topology = conformation.topology
    around = surroundings(topology, conformation.xyz, row, _LINK_REACH)
    return bool(
        covalent_link(topology, side_chain(conformation, row), around[~(around.own | around.water | around.mate)])
    )
