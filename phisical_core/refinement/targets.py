"""The ideal geometry of each amino acid. `tools/geometry_targets.py` measures its distances in sound chains.

An angle is restrained as the distance across it. Arrays run over the *places* of a residue's template: CA, C and O of
the residue before, and then its own heavy atoms. They have a last residue type for none, which is alanine's.
"""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..chemistry import AMINO_ACIDS, MOST_HEAVY_ATOMS, heavy_atoms_of
from ..structure import C_BEFORE, Topology

TABLE = Path(__file__).with_name("targets.json")
_BEFORE = ("-CA", "-C", "-O")
PEPTIDE_PLACES = range(len(_BEFORE))
_PLACES = len(_BEFORE) + MOST_HEAVY_ATOMS
_BOND_UNDER = 1.9  # Å: C-S is 1.81, and nothing that is two bonds apart is under 2.1

# The atoms that lie in the plane of their three neighbours, beside the main chain's C.
_TRIGONAL = {"ARG": "CZ", "ASN": "CG", "ASP": "CG", "GLN": "CD", "GLU": "CD", "HIS": "CG", "PHE": "CG", "PRO": "N"}
_TRIGONAL |= {"TRP": "CG CD2 CE2", "TYR": "CG CZ"}
_BENZENE = "CG CD1 CE1 CZ CE2 CD2"
_FLAT_RINGS = {"HIS": ["CG ND1 CE1 NE2 CD2"], "PHE": [_BENZENE], "TYR": [_BENZENE]}
_FLAT_RINGS["TRP"] = ["CG CD1 NE1 CE2 CD2", "CD2 CE2 CZ2 CH2 CZ3 CE3"]


class Targets(NamedTuple):
    distances: NDArray  # (trans and cis, types, places, places) in Å; NaN beyond two bonds
    bonded: NDArray  # (types, places, places)
    trigonal: NDArray  # (types, places)
    ring_torsions: list[NDArray]  # by type, (n, 4) places: each is 0°


def names_of(amino_acid: str) -> list[str]:
    """The atom at each place, or an empty string."""
    names = [*_BEFORE, *heavy_atoms_of(amino_acid)]
    return names + [""] * (_PLACES - len(names))


def template_atoms(topology: Topology, rows: NDArray) -> NDArray:
    """The atom at each place of these rows, shape (rows, places); -1 where it is missing."""
    before = topology.previous[rows]
    oxygen = np.where(before >= 0, topology.heavy[before, 3], -1)
    return np.column_stack([topology.slots[rows, : C_BEFORE + 1], oxygen, topology.heavy[rows]])


@cache
def targets() -> Targets:
    table, types = json.loads(TABLE.read_text("utf-8")), (*AMINO_ACIDS, "ALA")
    apart, trigonal = np.full((2, len(types), _PLACES, _PLACES), np.nan), np.zeros((len(types), _PLACES), bool)
    rings = []
    for restype, name in enumerate(types):
        place = names_of(name).index
        for isomers, pairs in ((slice(None), table[name]), (1, table.get(f"cis {name}", table["cis"]))):
            for pair, length in pairs.items():
                first, second = map(place, pair.split())
                apart[isomers, restype, first, second] = apart[isomers, restype, second, first] = length
        trigonal[restype, [*map(place, ("-C", "C", *_TRIGONAL.get(name, "").split()))]] = True
        cycles = [[*map(place, ring.split())] for ring in _FLAT_RINGS.get(name, ())]
        rings.append(
            np.array([np.roll(ring, turn)[:4] for ring in cycles for turn in range(len(ring))], int).reshape(-1, 4)
        )
    return Targets(apart, apart[0] < _BOND_UNDER, trigonal, rings)
