"""What every kind takes from the structure around a row: the metals that hold it, and the other rows of its model."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ..structure import Conformation, Topology, close_pairs, is_metal

Owner = TypeVar("Owner")
Value = TypeVar("Value")


def remembered(work: Callable[[Owner], Value]) -> Callable[[Owner], Value]:
    """Like `functools.cache`, but it keeps no argument alive. The value must not refer to the argument."""
    known: WeakKeyDictionary[Owner, Value] = WeakKeyDictionary()

    @wraps(work)
    def recall(owner: Owner) -> Value:
        if owner not in known:
            known[owner] = work(owner)
        return known[owner]

    return recall


@remembered
def metals(topology: Topology) -> NDArray:
    return is_metal(topology.element).nonzero()[0]


def binds_metal(conformation: Conformation, atoms: NDArray, shortest: float, longest: float) -> NDArray:
    """Which of these atoms have a metal at a distance between these two, in Å.

    The networks know no metals, so what one holds in place can look wrong to them.
    """
    topology, xyz, bound = conformation.topology, conformation.xyz, np.zeros(len(atoms), bool)
    if len(atoms) and len(ions := metals(topology)):
        group = topology.atom_contact_group
        ligand, _, apart = close_pairs(xyz[atoms], xyz[ions], longest, group[atoms], group[ions])
        bound[ligand[apart >= shortest]] = True
    return bound


def model_sums(values: NDArray, model: NDArray) -> NDArray:
    """For each row, the sum of the values of its model's rows, in single precision. One number for a lone model."""
    if (model == model[:1]).all():
        return values.sum(dtype=np.float32)
    return np.bincount(model, values).astype(np.float32).take(model)
