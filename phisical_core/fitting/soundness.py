"""Which residues of a structure are sound enough to learn from. No filter looks at a torsion's value."""

import numpy as np
from numpy.typing import NDArray

from ..chemistry import AMINO_ACIDS, CLASH_UNDER, RESTYPES, heavy_atoms_of, terms_of
from ..geometry import bond_angle, distances, unit
from ..structure import (
    BRANCH,
    C_BEFORE,
    CA,
    CARBON,
    CB,
    N_AFTER,
    NITROGEN,
    OXYGEN,
    SIDE_CHAIN,
    C,
    N,
    Topology,
    Torsions,
    as_names,
    close_pairs,
    coexist,
    overlap,
)

MAX_B_FACTOR = 40.0
# Two slots, the ideal length of their bond and its tolerance, in Å.
_BONDS = ((C_BEFORE, N, 1.329, 0.08), (N, CA, 1.458, 0.07), (CA, C, 1.525, 0.07), (C, N_AFTER, 1.329, 0.08))
_TAU, _TAU_TOLERANCE = 111.0, 11.0  # the angle N-CA-C
_SIDE_CHAIN_ANGLE, _SIDE_CHAIN_TOLERANCE = 113.0, 20.0
_BETA_TOLERANCE, _PROLINE_BETA_TOLERANCE = 0.35, 0.45  # Å

_HEAVY_COUNTS = np.array([len(heavy_atoms_of(residue)) for residue in AMINO_ACIDS])
_TERM_COUNTS = np.array([len(terms_of(residue)) for residue in AMINO_ACIDS])


def find_faults(topology: Topology, torsions: Torsions) -> dict[str, NDArray]:
    """For each filter in turn, a mask of the residues that fail it. A residue is judged on its first row."""
    atoms, rows = topology.atoms, topology.first_rows
    restype, slots = topology.restype[rows], topology.slots[rows]
    # Index -1, a missing atom, reads the appended value.
    xyz = np.vstack([atoms.xyz, np.full(3, np.nan)])

    def highest(values: NDArray) -> NDArray:
        return np.fmax.reduce(np.append(values, np.nan)[slots], axis=1)

    standard = np.isin(atoms.residues.name, as_names(AMINO_ACIDS))[topology.entry[rows]]
    measured = np.isfinite(torsions.measured[:, rows]).sum(axis=0)
    return {
        "not in the first model": topology.model[rows] != topology.model.min(),
        "not one of the 20 amino acids": ~standard,
        "missing atom or torsion": ((topology.heavy[rows] >= 0).sum(axis=1) < _HEAVY_COUNTS[restype])
        | (measured < _TERM_COUNTS[restype]),
        "alternate location": (np.bincount(topology.residue) > 1) | (highest(atoms.altloc != "") > 0),
        "occupancy under 1": highest(1 - atoms.occupancy) > 0.001,
        f"B-factor over {MAX_B_FACTOR:g}": highest(atoms.b_factor) > MAX_B_FACTOR,
        "bad geometry": _bad_geometry(restype, xyz[slots], xyz[topology.torsion_path[SIDE_CHAIN + 1 : BRANCH, rows].T])
        | torsions.broken[rows]
        | torsions.torn_side_chain[rows],
        "wrong branch chirality": torsions.swapped[rows] | torsions.inverted_cb[rows],
        "clash": _clashing(topology),
    }


def _bad_geometry(restype: NDArray, points: NDArray, path: NDArray) -> NDArray:
    """`points` is (residues, slots, 3), and `path` runs from CA along the chi. A missing atom is no fault here."""
    bad = np.abs(bond_angle(points[:, N], points[:, CA], points[:, C]) - _TAU) > _TAU_TOLERANCE
    for first, second, ideal, tolerance in _BONDS:
        bad |= np.abs(distances(points[:, first], points[:, second]) - ideal) > tolerance
    bends = bond_angle(path[:, :-2], path[:, 1:-1], path[:, 2:])
    bad |= (np.abs(bends - _SIDE_CHAIN_ANGLE) > _SIDE_CHAIN_TOLERANCE).any(axis=1)
    beta_tolerance = np.where(restype == RESTYPES["PRO"], _PROLINE_BETA_TOLERANCE, _BETA_TOLERANCE)
    return bad | (distances(points[:, CB], _ideal_beta(points)) > beta_tolerance)


def _ideal_beta(points: NDArray) -> NDArray:
    """CB of an L-amino acid: 1.53 Å from CA, and 52° out of the plane N-CA-C from the outer bisector of its angle."""
    to_n, to_c = unit(points[:, N] - points[:, CA]), unit(points[:, C] - points[:, CA])
    lift = np.radians(52)
    return points[:, CA] + 1.53 * (np.sin(lift) * unit(np.cross(to_n, to_c)) - np.cos(lift) * unit(to_n + to_c))


def _clashing(topology: Topology) -> NDArray:
    """Residues with a carbon, nitrogen or oxygen too near one of a residue that is not bonded to them."""
    rows, conformers = topology.first_rows, topology.conformers
    atom, residue, _ = topology.members
    light = np.isin(topology.element[atom], (CARBON, NITROGEN, OXYGEN))
    atom, residue, element = atom[light], residue[light], topology.element[atom[light]]
    xyz, model, altloc = topology.atoms.xyz[atom], topology.model[rows][residue], topology.atoms.altloc[atom]
    i, j, apart = close_pairs(xyz, xyz, max(CLASH_UNDER), model, model)
    clash = overlap(apart, element[i], element[j]) > 0
    clash &= coexist(altloc[i], altloc[j])
    site, conformer = np.append(conformers.site, -1), topology.conformer[rows]
    for near in (conformer, topology.links.before[conformer], topology.links.after[conformer]):
        clash &= site[near][residue[i]] != site[conformer][residue[j]]
    return np.bincount(residue[i][clash], minlength=len(rows)) > 0
