"""Trustworthy elements. Without an element column, a reader takes CHARMM's CA for calcium and HG for mercury."""

import numpy as np
from numpy.typing import NDArray

from ..aliases import IDENTITIES, WATERS
from .arrays import NAME, NameIndex
from .atoms import Atoms

HYDROGEN, CARBON, NITROGEN, OXYGEN, PHOSPHORUS, SULFUR, SELENIUM = 1, 6, 7, 8, 15, 16, 34
_DEUTERIUM = 119  # in gemmi's numbering

_BY_LETTER = np.zeros(256, np.uint8)
_BY_LETTER[list(b"HDCNOFPSI")] = HYDROGEN, HYDROGEN, CARBON, NITROGEN, OXYGEN, 9, PHOSPHORUS, SULFUR, 53
# Atoms that are named after their element, by the wwPDB or by CHARMM, in a residue of their own.
_IONS = {
    **{"LI": 3, "NA": 11, "MG": 12, "CL": 17, "K": 19, "CA": 20, "MN": 25, "FE": 26, "CO": 27, "NI": 28, "CU": 29},
    **{"ZN": 30, "BR": 35, "SR": 38, "CD": 48, "CS": 55, "HG": 80, "SOD": 11, "CLA": 17, "POT": 19, "CAL": 20},
}
# These names mean the same in any residue, such as a haem or a cluster.
_ANYWHERE = {"MG": 12, "MN": 25, "FE": 26, "ZN": 30, "MO": 42, "SE": SELENIUM, "SED": SELENIUM, "SEG": SELENIUM}
_ORGANIC = np.array([*IDENTITIES, *WATERS], NAME)
_ANYWHERE_INDEX = NameIndex(list(_ANYWHERE))


def elements_of(atoms: Atoms, which: NDArray | slice = slice(None)) -> NDArray:
    """The atomic numbers of some atoms, with 1 for deuterium and 0 for a virtual site.

    The name decides in amino acids and water, for a lone ion, and where the source is silent. Else the source does.
    """
    names, entry, stated = np.ascontiguousarray(atoms.name[which]), atoms.residue[which], atoms.element[which]
    organic = np.isin(atoms.residues.name.view(np.uint64), _ORGANIC.view(np.uint64))[entry]
    element = np.where(organic | (stated == 0), _by_name(names), stated).astype(np.uint8)
    element[element == _DEUTERIUM] = HYDROGEN
    lone = np.flatnonzero((np.bincount(atoms.residue)[entry] == 1) & ~organic)
    for index, name in zip(lone.tolist(), names[lone].tolist(), strict=True):
        element[index] = _IONS.get(name.decode(errors="replace").upper().strip("+-0123456789"), element[index])
    return element


def _by_name(names: NDArray) -> NDArray:
    letters = names.view(np.uint8).reshape(-1, names.itemsize)
    numbered = letters[:, 0] <= ord("9")  # 1HB
    whole_name = np.array([*_ANYWHERE.values(), 0], np.uint8)[_ANYWHERE_INDEX.find(names)]
    return np.where(whole_name > 0, whole_name, _BY_LETTER[np.where(numbered, letters[:, 1], letters[:, 0])])
