"""What a stretch of chain is restrained to while one of its peptides is rebuilt."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from math import radians

import numpy as np
from numpy.typing import NDArray

from ....repair import Restraints, Terms, angles, torsions

# Usual values in well-refined proteins, in Å and degrees. A name that starts with "-" is of the residue before.
_BONDS = {"N CA": 1.459, "CA C": 1.525, "C O": 1.231, "CA CB": 1.532, "-C N": 1.331}
_ANGLES = {"N CA C": 111.0, "N CA CB": 110.5, "C CA CB": 110.3, "CA C O": 120.5}
_ANGLES |= {"-CA -C N": 116.6, "-O -C N": 122.9, "-C N CA": 121.7}
_GLY_ANGLES = {"N CA C": 113.0}
_PRO_BONDS = {"CB CG": 1.495, "CG CD": 1.507, "CD N": 1.474}
_PRO_ANGLES = {"N CA C": 112.5, "N CA CB": 103.2, "CA CB CG": 104.0, "CB CG CD": 104.5, "CG CD N": 103.0}
_PRO_ANGLES |= {"CD N CA": 111.8, "-C N CA": 120.5, "-C N CD": 127.7}
_CIS_ANGLES = {"-CA -C N": 119.0, "-O -C N": 120.5, "-C N CA": 127.0, "-C N CD": 121.2}
_IMPROPERS = {"-C -CA N -O": 0.0, "N -C CA CD": 0.0, "CA N C CB": 34.0}  # of an L residue

_BOND_SIGMA, _ANGLE_SIGMA = 0.012, radians(1.6)
_CIS_SPAN_UNDER = 3.35  # Å from CA to CA
_FLAT_SIGMA, _OMEGA_SIGMA, _CHI_SIGMA = radians(2), radians(3), radians(12)
_DOUBLE_BOND_UNDER = 1.445  # Å: about a shorter bond, atoms that lie in a plane stay in it

# The atoms of one residue and of the one before it, by name, as indices into the stretch; and its "hand".
Names = Mapping[str, int]
_Targets = dict[tuple[int, ...], tuple[float, float]]  # atoms to target and sigma


def standard_bonds(residues: Sequence[Names]) -> list[tuple[int, ...]]:
    """The bonds of the backbone and of proline's ring, which hold however badly they were built."""
    return [atoms for names in residues for atoms, _ in _present(_BONDS | _PRO_BONDS, names)]


def restraints(
    xyz: NDArray, bonded: NDArray, together: NDArray, residues: Sequence[Names], rebuilt: Names, cis: bool
) -> Restraints:
    """Usual geometry for the backbone of `residues`, a flat peptide before `rebuilt`, and all else as it is.

    `bonded` and `together` are (atoms, atoms): which are bonded, and which can belong to one conformer.
    """
    neighbours = [np.flatnonzero(line).tolist() for line in bonded]
    bonds = [(a, b) for a, others in enumerate(neighbours) for b in others if a < b]
    corners = [(a, b, c) for b, others in enumerate(neighbours) for a, c in combinations(others, 2) if together[a, c]]
    apart = np.linalg.norm(xyz[:, None] - xyz, axis=2)
    lengths: _Targets = {pair: (apart[pair], _BOND_SIGMA) for pair in bonds}
    present = angles(xyz[np.array(corners)])[0].tolist()
    bends: _Targets = {atoms: (angle, _ANGLE_SIGMA) for atoms, angle in zip(corners, present, strict=True)}
    twists = _present_torsions(xyz, neighbours, bonds, together, apart, residues)
    for names in residues:
        spans = [apart[atoms] for atoms, _ in _present({"-CA CA": 0.0}, names)]
        is_cis = cis if names is rebuilt else any(span < _CIS_SPAN_UNDER for span in spans)
        usual = _ANGLES | (_PRO_ANGLES if "CD" in names else {} if "CB" in names else _GLY_ANGLES)
        for atoms, length in _present(_BONDS | _PRO_BONDS, names):
            lengths[min(atoms, atoms[::-1])] = length, _BOND_SIGMA
        for atoms, angle in _present(usual | _CIS_ANGLES if is_cis else usual, names):
            bends[min(atoms, atoms[::-1])] = radians(angle), _ANGLE_SIGMA
        for atoms, angle in _present(_IMPROPERS, names):
            twists[atoms] = radians(angle) * names["hand"], _FLAT_SIGMA
        for atoms, _ in _present({"-CA -C N CA": 0.0}, names):
            omega = (0.0 if cis else np.pi) if names is rebuilt else torsions(xyz[None, atoms])[0][0]
            twists[atoms] = omega, _OMEGA_SIGMA
    kinds = lengths, bends, twists
    return Restraints(*(Terms(np.array(list(each)), *np.array(list(each.values())).T) for each in kinds))


def _present_torsions(
    xyz: NDArray,
    neighbours: list[list[int]],
    bonds: list[tuple[int, int]],
    together: NDArray,
    apart: NDArray,
    residues: Sequence[Names],
) -> _Targets:
    """Side chains keep their branches' hands and their flat groups, and give a little in their chi angles."""
    backbone = {names[name] for names in residues for name in ("-C", "N", "CA", "C", "CD") if name in names}
    # chi1 is left out: the side chain stays in its place as the backbone turns beneath it.
    proper = [
        (a, b, c, d)
        for b, c in bonds
        if b not in backbone and c not in backbone
        for a in neighbours[b]
        for d in neighbours[c]
        if len({a, b, c, d}) == 4
    ]
    improper = [
        (centre, *three)
        for centre, others in enumerate(neighbours)
        if centre not in backbone
        for three in combinations(others, 3)
    ]
    quads = np.array(proper + improper, int).reshape(-1, 4)
    present = torsions(xyz[quads])[0]
    stiff = (apart[quads[:, 1], quads[:, 2]] < _DOUBLE_BOND_UNDER) & (np.abs(np.sin(present)) < 0.25)
    stiff[len(proper) :] = True
    real = together[quads[:, :, None], quads[:, None]].all(axis=(1, 2))
    values = zip(present[real].tolist(), np.where(stiff, _FLAT_SIGMA, _CHI_SIGMA)[real].tolist(), strict=True)
    return dict(zip(map(tuple, quads[real].tolist()), values, strict=True))


def _present(table: Mapping[str, float], names: Names) -> Iterator[tuple[tuple[int, ...], float]]:
    """The entries of a table whose atoms are all there."""
    for key, value in table.items():
        if all(name in names for name in key.split()):
            yield tuple(names[name] for name in key.split()), value
