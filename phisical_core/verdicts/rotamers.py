"""Conventional rotamer names: p, t or m for each staggered chi, and a number for a last chi that is not staggered."""

from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from ..chemistry import AMINO_ACIDS, CHI_PATHS, CHI_TERMS, NO_RESTYPE, periods_of
from ..geometry import wrap

# The named wells of the last chi, after the Top8000 library (Hintze et al., Proteins 84:1177, 2016).
_WELLS = {
    "ARG": "ppp80 ppp-140 ppt170 ppt90 ppt-90 ptp90 ptp-110 ptp-170 ptt180 ptt90 ptt-90 ptm160 ptm-80 pmt100 pmt170 "
    "pmt-80 pmm150 pmm-80 tpp80 tpp-160 tpt170 tpt90 tpt-90 tpm170 tpm-80 ttp80 ttp-110 ttp-170 ttt180 ttt90 ttt-90 "
    "ttm110 ttm170 ttm-80 tmt170 tmt90 tmt-80 tmm160 tmm-80 mpp80 mpp-170 mpt180 mpt90 mpt-90 mtp85 mtp-110 mtp180 "
    "mtt180 mtt90 mtt-85 mtm110 mtm180 mtm-85 mmp80 mmp-170 mmt180 mmt90 mmt-90 mmm160 mmm-85",
    "ASN": "p0 t0 t160 m-40 m110",
    "ASP": "p0 t0 t70 m-30",
    "GLN": "pp30 pt0 pm20 tp40 tp-100 tt0 tm130 tm-30 mp10 mp-120 mt0 mm-40 mm110",
    "GLU": "pp20 pt0 pm20 tp30 tt0 tm-30 mp0 mt-10 mm-30",
    "HIS": "p90 p-80 t70 t-90 t-170 m90 m170 m-70",
    "PHE": "p90 t80 m-80 m-10",
    "TRP": "p90 p-90 t60 t160 t-100 m100 m-10 m-90",
    "TYR": "p90 t80 m-80 m-10",
}

# Names are looked up by thirds of a turn from 0° (p, t, m), and the last chi by these finer bins.
BIN = 5
BIN_CENTRES = np.arange(0, 360, BIN) + BIN / 2


def rotatable_terms(amino_acid: str) -> tuple[str, ...]:
    """The chi that make its rotamer. Arg's chi5 is planar, and one chi says which way a proline ring is puckered."""
    return CHI_TERMS[: 1 if amino_acid == "PRO" else min(len(CHI_PATHS[amino_acid]), 4)]


def staggered_terms(amino_acid: str) -> tuple[str, ...]:
    """The chi between two tetrahedral atoms, which are eclipsed at 0° and ±120°."""
    terms = rotatable_terms(amino_acid)
    return terms[:-1] if amino_acid in _WELLS or amino_acid == "PRO" else terms


@cache
def name_table(amino_acid: str) -> NDArray:
    """The names, with an axis of three for each rotatable chi but the last, and an axis of `BIN_CENTRES` for that."""
    count = len(rotatable_terms(amino_acid))
    rows = [_names_along_last_chi(amino_acid, "".join(letters)) for letters in product("ptm", repeat=count - 1)]
    return np.array(rows, object).reshape(*[3] * (count - 1), -1)


def _names_along_last_chi(amino_acid: str, letters: str) -> list[str]:
    if amino_acid == "PRO":
        return ["Cg_endo" if centre < 180 else "Cg_exo" for centre in BIN_CENTRES]
    if amino_acid not in _WELLS:
        return [letters + "ptm"[int(centre // 120)] for centre in BIN_CENTRES.tolist()]
    wells = [int(name[len(letters) :]) for name in _WELLS[amino_acid].split() if name.startswith(letters)]
    wells = wells or [90, 180, -90]  # too rare to have been named
    period = periods_of(amino_acid)[3 + len(letters)]
    nearest = np.abs(wrap(BIN_CENTRES[:, None] - wells, period)).argmin(axis=1)
    return np.array([f"{letters}{well}" for well in wells])[nearest].tolist()


def name_rotamers(amino_acid: str, chi: NDArray) -> NDArray:
    """The names for finite angles of shape (rotatable chi, n)."""
    bins = np.floor(chi / BIN).astype(int) % len(BIN_CENTRES)
    return name_table(amino_acid)[(*(bins[:-1] // (120 // BIN)), bins[-1])]


def rotamer_names(restypes: NDArray, angles: NDArray) -> list[str]:
    """For residues of mixed types, with angles of shape (terms, n). Empty where a chi is unknown or there is none."""
    names = np.full(len(restypes), "", object)
    for restype in set(restypes.tolist()) - {NO_RESTYPE}:
        if count := len(rotatable_terms(AMINO_ACIDS[restype])):
            chi = angles[3 : 3 + count]
            rows = np.flatnonzero((restypes == restype) & np.isfinite(chi).all(axis=0))
            names[rows] = name_rotamers(AMINO_ACIDS[restype], chi[:, rows])
    return names.tolist()
