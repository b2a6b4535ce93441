"""Whether a side chain is bonded to something, or only lies too near it.

A misplaced side chain comes as near to its neighbours as a bonded one, so distance is not enough. The two atoms must be
of kinds that do bond, each must have a valence to spare, and the angles at both ends must be those of a bond.
"""

import numpy as np
from numpy.typing import NDArray

from ..aliases import ATOM_ALIASES, identify
from ..geometry import distances
from .contacts import Surroundings
from .elements import ARSENIC, BORON, CARBON, NITROGEN, OXYGEN, PHOSPHORUS, SELENIUM, SULFUR
from .sidechain import SideChain
from .topology import Topology

_RADII = {BORON: 0.84, CARBON: 0.76, NITROGEN: 0.70, OXYGEN: 0.66}  # covalent, in Å
_RADII |= {PHOSPHORUS: 1.0, SULFUR: 1.03, ARSENIC: 1.2, SELENIUM: 1.18}
_TOLERANCE, _DISULFIDE_TOLERANCE = 0.3, 0.45  # Å, either way from the sum of the radii
# Nothing else is bonded at a sharper angle. Glycans and disulfides are often refined with no restraint on theirs.
_SHARPEST, _SHARPEST_USUAL_LINK = 88.0, 70.0
_CROWDED_UNDER = 2.0  # Å

# The side-chain atoms that take part in links, and the elements of a ligand that each bonds to.
_ELECTROPHILES = (BORON, CARBON, PHOSPHORUS, SULFUR)
_PARTNERS = {
    atom: elements
    for atoms, elements in (
        ("SER.OG THR.OG1 TYR.OH ASP.OD1 ASP.OD2 GLU.OE1 GLU.OE2", _ELECTROPHILES),
        ("LYS.NZ HIS.ND1 HIS.NE2 ARG.NH1 ARG.NH2 TRP.NE1", _ELECTROPHILES),
        ("ASN.ND2 ASN.OD1 GLN.NE2 MET.SD TRP.CD1 TYR.CE1 TYR.CE2", (CARBON,)),
        ("CYS.SG", (*_ELECTROPHILES, ARSENIC, SELENIUM)),
        ("ASP.CG ASN.CG GLU.CD GLN.CD", (NITROGEN, OXYGEN, SULFUR)),
    )
    for atom in atoms.split()
}
# Between amino acids: disulfides; amides, esters and thioesters; and the cofactors made of an enzyme's own chain.
_CROSS_LINKS = {
    frozenset((first, second))
    for firsts, seconds in (
        ("CYS.SG", "CYS.SG TYR.CE1 TYR.CE2 HIS.CE1"),
        ("LYS.NZ THR.OG1 SER.OG CYS.SG N", "ASP.CG ASN.CG GLU.CD GLN.CD C"),
        ("TYR.CE1 TYR.CE2", "HIS.NE2 MET.SD TRP.CH2"),
    )
    for first in firsts.split()
    for second in seconds.split()
}
# What crystals are grown and frozen in. None of these reacts with a side chain.
_ADDITIVES = "SO4 NO3 SCN GOL EDO PEG PGE PG4 1PE P6G MPD MRD DMS ACT FMT CIT FLC TRS EPE MES IMD"
_SUGARS = "NAG NDG NGA A2G MAN BMA GLC BGC GAL GLA FUC FUL XYP XYS"  # they bond by C1 alone
# The most heavy atoms that an atom can already be bonded to, and still take one more.
_SPARE_UP_TO = {BORON: 3, CARBON: 3, NITROGEN: 2, OXYGEN: 1, PHOSPHORUS: 3, SULFUR: 3, ARSENIC: 3, SELENIUM: 1}


def covalent_link(topology: Topology, chain: SideChain, around: Surroundings) -> str:
    """What the side chain is bonded to, in words, or nothing. `around` holds no atom of the residue itself."""
    side = np.flatnonzero(chain.heavy & (chain.depth > 1))
    apart = distances(chain.xyz[side, None], around.xyz)
    for place, other in np.argwhere(apart < 2.7):
        mine, entry = side[place], topology.atoms.residue[around.atom[other]]
        residue = topology.atoms.residues.name[entry].decode(errors="replace")
        atom = topology.atoms.name[around.atom[other]].decode(errors="replace")
        own_name = f"{chain.amino_acid}.{chain.names[mine]}"
        elements = int(chain.element[mine]), int(around.element[other])
        if not set(elements) <= _RADII.keys() or not _can_bond(own_name, residue, atom, elements[1]):
            continue
        disulfide = set(elements) <= {SULFUR, SELENIUM}
        length = sum(map(_RADII.__getitem__, elements))
        if abs(apart[place, other] - length) > (_DISULFIDE_TOLERANCE if disulfide else _TOLERANCE):
            continue
        here, there = chain.xyz[mine], around.xyz[other]
        own_bonds = _bonded(here, elements[0], chain.xyz[chain.heavy], chain.element[chain.heavy])
        their_bonds = _bonded(there, elements[1], around.xyz, around.element)
        # An amino acid's carbons that link are flat, and so are full with three neighbours.
        room = 2 if identify(residue).side_chain else _SPARE_UP_TO[elements[1]]
        if len(own_bonds) > 2 or len(their_bonds) > room:
            continue
        usual = disulfide or (own_name == "ASN.ND2" and atom == "C1")
        sharpest = min(_sharpest_angle(there, here, own_bonds), _sharpest_angle(here, there, their_bonds))
        crowded = np.count_nonzero(apart[place] < _CROWDED_UNDER) > 1 and not usual
        if sharpest >= (_SHARPEST_USUAL_LINK if usual else _SHARPEST) and not crowded:
            return f"{'a disulfide' if disulfide else 'a covalent link'} to {residue} {atom}"
    return ""


def _can_bond(own_name: str, residue: str, atom: str, element: int) -> bool:
    identity = identify(residue)
    if not identity.side_chain:
        inert = residue in _ADDITIVES.split() or (residue in _SUGARS.split() and atom != "C1")
        return not inert and element in _PARTNERS.get(own_name, ())
    atom = ATOM_ALIASES.get(identity.parent, {}).get(atom, atom)
    return frozenset((own_name, atom if atom in ("N", "C") else f"{identity.parent}.{atom}")) in _CROSS_LINKS


def _bonded(point: NDArray, element: int, xyz: NDArray, elements: NDArray) -> NDArray:
    """The positions of those among `xyz` that an atom is bonded to. Metals do not count."""
    radii = np.array([_RADII.get(each, -np.inf) for each in elements.tolist()])
    apart = distances(xyz, point)
    return xyz[(apart > 0.5) & (apart < _RADII[element] + radii + _TOLERANCE)]


def _sharpest_angle(end: NDArray, apex: NDArray, others: NDArray) -> float:
    cosines = (others - apex) @ (end - apex) / distances(others, apex) / distances(end, apex)
    return float(np.degrees(np.arccos(min(cosines.max(initial=-1), 1))))
