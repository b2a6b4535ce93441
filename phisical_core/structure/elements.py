"""Trustworthy elements. Without an element column, a reader takes CHARMM's CA for calcium and HG for mercury."""

import numpy as np
from numpy.typing import NDArray

from ..aliases import IDENTITIES, IONS, WATERS
from .arrays import NAME, find_names, run_starts
from .atoms import Atoms

HYDROGEN, CARBON, NITROGEN, OXYGEN, PHOSPHORUS, SULFUR, SELENIUM = 1, 6, 7, 8, 15, 16, 34
BORON, ARSENIC = 5, 33
_DEUTERIUM = 119  # in gemmi's numbering

_BY_LETTER = np.zeros(256, np.uint8)
_BY_LETTER[list(b"HDCNOFPSI")] = HYDROGEN, HYDROGEN, CARBON, NITROGEN, OXYGEN, 9, PHOSPHORUS, SULFUR, 53
# These names mean the same in any residue, such as a haem or a cluster.
_ANYWHERE = {"MG": 12, "MN": 25, "FE": 26, "ZN": 30, "MO": 42, "SE": SELENIUM, "SED": SELENIUM, "SEG": SELENIUM}
_ORGANIC = {name.encode() for name in (*IDENTITIES, *WATERS)}
_METAL = np.ones(256, bool)
_METAL[[0, 1, 2, *range(5, 11), *range(14, 19), *range(33, 37), 52, 53, 54]] = False  # 0 is unknown
_DONOR = np.isin(np.arange(256), (NITROGEN, OXYGEN, SULFUR, SELENIUM))


def is_metal(element: NDArray) -> NDArray:
    """For atomic numbers."""
    return _METAL.take(element)


def is_donor(element: NDArray) -> NDArray:
    """For atomic numbers: whether it can bind a metal."""
    return _DONOR.take(element)


def elements_of(atoms: Atoms, which: NDArray | slice = slice(None)) -> NDArray:
    """The atomic numbers of the atoms of some whole residues, with 1 for deuterium and 0 for a virtual site.

    The name decides in amino acids and water, for a lone ion, and where the source is silent. Else the source does.
    """
    names, entry, stated = np.ascontiguousarray(atoms.name[which]), atoms.residue[which], atoms.element[which]
    starts = np.flatnonzero(run_starts(entry))
    types, type_of = np.unique(atoms.residues.name.view(np.uint64).take(entry[starts]), return_inverse=True)
    lengths = np.diff(starts, append=len(entry))
    organic = np.array([name in _ORGANIC for name in types.view(NAME).tolist()], bool)[type_of].repeat(lengths)
    element, named = stated.astype(np.uint8), np.flatnonzero(organic | (stated == 0))
    element[named] = _by_name(names.take(named))
    element[element == _DEUTERIUM] = HYDROGEN
    lone = starts[np.bincount(entry[starts], lengths)[entry[starts]] == 1]
    lone = lone[~organic[lone]]
    for index, name in zip(lone.tolist(), names[lone].tolist(), strict=True):
        element[index] = IONS.get(name.decode(errors="replace").upper().strip("+-0123456789"), element[index])
    return element


def _by_name(names: NDArray) -> NDArray:
    letters = names.view(np.uint8).reshape(-1, names.itemsize)
    numbered = letters[:, 0] <= ord("9")  # 1HB
    whole_name = np.array([*_ANYWHERE.values(), 0], np.uint8)[find_names(list(_ANYWHERE), names)]
    return np.where(whole_name > 0, whole_name, _BY_LETTER[np.where(numbered, letters[:, 1], letters[:, 0])])
