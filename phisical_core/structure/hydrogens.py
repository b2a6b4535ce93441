"""Which heavy atom a hydrogen is on, also where a side chain was built into itself."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ..geometry import distances
from .atoms import Atoms, coexist

TO_HYDROGEN_UNDER = 1.45  # Å: the longest bond, S–H, is 1.34
USUAL_TO_HYDROGEN = 1.0
# The main chain's go by name, since a peptide may have been turned without its hydrogen.
_PARENT_BY_NAME = dict.fromkeys((b"H", b"HN", b"D", b"DN"), b"N")
_PARENT_BY_NAME |= dict.fromkeys((b"HA", b"HA1", b"HA2", b"HA3", b"1HA", b"2HA", b"DA", b"DA2", b"DA3"), b"CA")
_OTHER_LETTER, _NAMED = 0.5, -10.0  # Å that are added to the error of a bond's length


def remoteness(names: Iterable[str]) -> NDArray:
    """How many bonds each atom, or the one that a hydrogen is on, is from CA, by its letter; 0 without one."""
    return np.array([1 + "BGDEZH".find(name.lstrip("123")[1:2] or "A") for name in names], int)


def parents_of(atoms: Atoms, xyz: NDArray, residue: NDArray, hydrogens: NDArray, heavy: NDArray) -> NDArray:
    """Indices into `heavy`: of those in its `residue`, the one that is most nearly a bond away from each; or -1.

    One with the same letter in its name is preferred. `xyz` and `residue` run over all the atoms.
    """
    errors = np.abs(distances(xyz[hydrogens, None], xyz[heavy]) - USUAL_TO_HYDROGEN)
    own, theirs = (remoteness(atoms.name[each].astype(str).tolist()) for each in (hydrogens, heavy))
    errors += _OTHER_LETTER * ((own[:, None] != theirs) & (own > 0)[:, None])
    named = np.array([_PARENT_BY_NAME.get(each, b"") for each in atoms.name[hydrogens].tolist()], atoms.name.dtype)
    errors += _NAMED * (named[:, None] == atoms.name[heavy])
    possible = coexist(atoms.altloc[hydrogens, None], atoms.altloc[heavy]) & np.isfinite(errors)
    possible &= residue[hydrogens, None] == residue[heavy]
    return np.where(possible.any(axis=1), np.where(possible, errors, np.inf).argmin(axis=1), -1)
