"""Molecules that lie on top of each other, as aligned copies and docked poses do, are not each other's surroundings.

A *contact group* is a set of molecules that can all be there at once. In nearly every structure, it is a whole model.
"""

import numpy as np
from numpy.typing import NDArray

from .arrays import run_starts
from .neighbours import cell_keys

# The CA atoms of two real molecules hardly ever share a cube of this edge, in Å. Where two folds run through each other
# at random, 6% do; so a molecule lies on others if this share of its own does, and at least this many.
_CUBE = 2.0
_LEAST_SHARE, _LEAST_COUNT = 0.03, 3


def find_contact_groups(alphas: NDArray, molecule: NDArray, model: NDArray) -> NDArray:
    """The contact group of each of n residues, from its CA (n, 3) in Å, its molecule and its model.

    A model's first group has the model's number. Molecules join a group in the file's order, until one overlaps it.
    """
    cubes, placed = cell_keys(alphas, _CUBE, model)
    in_order = np.sort(cubes)
    if np.count_nonzero(in_order[1:] == in_order[:-1]) < _LEAST_COUNT:
        return model

    group_of = np.zeros(molecule.max() + 1, model.dtype)
    group_of[molecule] = model
    placed, cubes = (column[np.argsort(molecule[placed], kind="stable")] for column in (placed, cubes))
    starts = np.flatnonzero(run_starts(molecule[placed]))
    unused = int(model.max()) + 1
    latest: dict[int, tuple[int, set[int]]] = {}  # by model: its last group, and the cubes which that fills
    for first, own in zip(placed[starts].tolist(), np.split(cubes, starts[1:]), strict=True):
        group, filled = latest.get(model[first], (model[first], set()))
        if len(filled.intersection(own.tolist())) >= max(_LEAST_COUNT, _LEAST_SHARE * len(own)):
            group, filled, unused = unused, set(), unused + 1
        filled.update(own.tolist())
        latest[model[first]], group_of[molecule[first]] = (group, filled), group
    return group_of[molecule]
