"""Whether an atom is bonded to another residue, or only lies too near it.

A misplaced side chain comes as near to its neighbours as a bonded one, so distance is not enough. The two atoms must be
of types that do bond, each must have a valence to spare, and the angles at both ends must be those of a bond.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..aliases import ATOM_ALIASES
from ..chemistry import AMINO_ACIDS, MOST_HEAVY_ATOMS, heavy_atoms_of
from ..geometry import bond_angle, distances, squared_distances
from .atoms import coexist
from .conformers import COINCIDENT_UNDER
from .contacts import Surroundings, as_surroundings
from .elements import ARSENIC, BORON, CARBON, NITROGEN, OXYGEN, PHOSPHORUS, SELENIUM, SULFUR, is_donor, is_metal
from .search import neighbours_of
from .topology import Topology

DISULFIDE, COVALENT, METAL = "disulfide", "covalent link", "metal bond"
_SHORTEST_TO_METAL, _LONGEST = 1.6, 3.0  # Å; potassium's bonds are the longest
LINK_REACH = 5.0  # Å: an atom's covalent partner, and the atoms bonded to that
_AT_ONCE = 64  # atoms that may be linked, in one search

_RADII = {BORON: 0.84, CARBON: 0.76, NITROGEN: 0.70, OXYGEN: 0.66}  # covalent, in Å
_RADII |= {PHOSPHORUS: 1.0, SULFUR: 1.03, ARSENIC: 1.2, SELENIUM: 1.18}
_RADIUS = np.array([_RADII.get(element, np.nan) for element in range(256)])
_IS_CHALCOGEN = np.isin(np.arange(256), (SULFUR, SELENIUM))
_TOLERANCE, _DISULFIDE_TOLERANCE = 0.3, 0.45  # Å, either way from the sum of the radii
# Nothing else is bonded at a sharper angle. Glycans are often refined with no restraint on theirs, and refinement
# joins two sulfurs at any angle.
_SHARPEST, _SHARPEST_GLYCAN = 88.0, 70.0
_CROWDED_UNDER = 2.0  # Å

# An amino acid's atoms that take part in links, and the elements of a ligand that each bonds to.
_ELECTROPHILES = (BORON, CARBON, PHOSPHORUS, SULFUR)
_PARTNERS = {
    atom: elements
    for atoms, elements in (
        ("SER.OG THR.OG1 TYR.OH ASP.OD1 ASP.OD2 GLU.OE1 GLU.OE2", _ELECTROPHILES),
        ("LYS.NZ HIS.ND1 HIS.NE2 ARG.NH1 ARG.NH2 TRP.NE1", _ELECTROPHILES),
        ("ASN.ND2 ASN.OD1 GLN.NE2 MET.SD TRP.CD1 TYR.CE1 TYR.CE2", (CARBON,)),
        ("CYS.SG", (*_ELECTROPHILES, ARSENIC, SELENIUM)),
        ("ASP.CG ASN.CG GLU.CD GLN.CD", (NITROGEN, OXYGEN, SULFUR)),
        ("N", _ELECTROPHILES),
        ("C", (CARBON, NITROGEN, OXYGEN, SULFUR)),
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
_LINKING = set(_PARTNERS).union(*_CROSS_LINKS)
# By residue type and column of `Topology.heavy`. The last line, for a residue of no type, is alanine's.
_TAKES_LINK = np.array(
    [
        [not _LINKING.isdisjoint((atom, f"{name}.{atom}")) for atom in (heavy_atoms_of(name) * 4)[:MOST_HEAVY_ATOMS]]
        for name in (*AMINO_ACIDS, "ALA")
    ]
)
# What crystals are grown and frozen in. None of these reacts with a side chain, but for formate.
_ADDITIVES = "SO4 NO3 SCN GOL EDO PEG PGE PG4 1PE P6G MPD MRD DMS ACT FMT CIT FLC TRS EPE MES IMD"
_SUGARS = "NAG NDG NGA A2G MAN BMA GLC BGC GAL GLA FUC FUL XYP XYS"  # on a protein by C1 alone
# The most heavy atoms that an atom can already be bonded to, and still take one more.
_SPARE_UP_TO = {BORON: 3, CARBON: 3, NITROGEN: 2, OXYGEN: 1, PHOSPHORUS: 3, SULFUR: 3, ARSENIC: 3, SELENIUM: 1}


class Link(NamedTuple):
    """A bond between two residues. Both ends are indices into a `Surroundings`."""

    own: int  # one of the atoms that were asked about
    partner: int
    kind: str  # DISULFIDE, COVALENT or METAL


def find_links(topology: Topology, atoms: NDArray, around: Surroundings) -> list[Link]:
    """The covalent links and metal bonds that some `atoms` have to other residues, or to symmetry mates.

    `atoms` are indices into the structure, of any residue or ligand. `around` must hold them with all that lies within
    `LINK_REACH` of them, their own residues included. A bond between two of them comes once from either end. The
    peptide bond between two rows is not listed, but one to a cap is.
    """
    asked = np.flatnonzero(np.isin(around.atom, atoms) & ~around.mate)
    place, partner = np.nonzero(squared_distances(around.xyz[asked], around.xyz) < _LONGEST**2)
    own = asked[place]
    apart = distances(around.xyz[own], around.xyz[partner])
    metal, covalent = _candidates(topology, around.atom[own], around.atom[partner], around.mate[partner], apart)
    links = [Link(*pair, METAL) for pair in zip(own[metal].tolist(), partner[metal].tolist(), strict=True)]
    for pair in zip(own[covalent].tolist(), partner[covalent].tolist(), strict=True):
        if kind := _covalent_kind(topology, around, pair):
            links.append(Link(*pair, kind))
    return links


def are_linked(topology: Topology, xyz: NDArray, rows: NDArray, columns: slice) -> NDArray:
    """For many rows at once: whether `find_links` finds any for their atoms in these columns of `Topology.heavy`."""
    heavy, linked = topology.heavy[rows, columns], np.zeros(len(rows), bool)
    able = _TAKES_LINK[topology.restype[rows], columns] | (is_donor(topology.element[heavy]) & topology.has_metal)
    place, column = np.nonzero(able & (heavy >= 0))
    if not len(atoms := heavy[place, column]):
        return linked
    near = neighbours_of(topology, xyz, xyz[atoms], _LONGEST, topology.contact_group[rows[place]])
    own, place = atoms[near.centre], place[near.centre]
    metal, covalent = _candidates(topology, own, near.atom, near.copy > 0, distances(xyz[own], near.xyz))
    linked[place[metal]] = True
    own, place = own[covalent], place[covalent]
    for start in range(0, len(own), _AT_ONCE):
        atoms, places = own[start : start + _AT_ONCE], place[start : start + _AT_ONCE]
        near = neighbours_of(topology, xyz, xyz[atoms], LINK_REACH, topology.contact_group[rows[places]])
        for index, each in enumerate(places.tolist()):
            if not linked[each]:
                around = as_surroundings(topology, near.of(index))
                linked[each] = bool(find_links(topology, atoms[[index]], around))
    return linked


def rows_facing(topology: Topology, xyz: NDArray, earlier_xyz: NDArray, moved: NDArray) -> NDArray:
    """A mask of the rows whose links across symmetry may have changed when the atoms with indices `moved` did."""
    facing = np.zeros(len(topology), bool)
    if len(moved) and topology.given.has_symmetry:
        places, groups = np.concatenate([earlier_xyz[moved], xyz[moved]]), topology.atom_contact_group[moved]
        near = neighbours_of(topology, xyz, places, LINK_REACH, np.tile(groups, 2))
        facing[topology.places_in_heavy(np.unique(near.atom[near.copy > 0]))[0]] = True
    return facing


def describe_link(topology: Topology, link: Link, around: Surroundings) -> str:
    """In words, such as "a disulfide to CYS SG"."""
    partner = " ".join(_names(topology, around.atom[link.partner]))
    return f"a {link.kind} to {partner}{' of a symmetry mate' if around.mate[link.partner] else ''}"


def _candidates(
    topology: Topology, own: NDArray, partner: NDArray, mate: NDArray, apart: NDArray
) -> tuple[NDArray, NDArray]:
    """For pairs of atoms: which are metal bonds, and which have the length of a covalent link."""
    first, second = topology.element[own], topology.element[partner]
    possible = mate | (topology.atom_site[own] != topology.atom_site[partner])
    possible &= mate | coexist(topology.atoms.altloc[own], topology.atoms.altloc[partner])
    metal = (is_metal(first) & is_donor(second)) | (is_metal(second) & is_donor(first))
    metal &= (apart >= _SHORTEST_TO_METAL) & (apart < _LONGEST)
    tolerance = np.where(_IS_CHALCOGEN[first] & _IS_CHALCOGEN[second], _DISULFIDE_TOLERANCE, _TOLERANCE)
    covalent = np.abs(apart - _RADIUS[first] - _RADIUS[second]) <= tolerance
    covalent &= ~topology.is_water[own] & ~topology.is_water[partner]
    covalent &= mate | ~(topology.is_peptide_bond(own, partner) | topology.is_peptide_bond(partner, own))
    return possible & metal, possible & covalent


def _covalent_kind(topology: Topology, around: Surroundings, pair: tuple[int, int]) -> str:
    """For two atoms a bond's length apart: the kind of their link, or nothing. Either order gives the same."""
    one, other = (_end(topology, around.atom[each]) for each in pair)
    if not _can_bond(one, other):
        return ""
    disulfide = _IS_CHALCOGEN[one.element] and _IS_CHALCOGEN[other.element]
    usual = disulfide or {one.role or one.atom, other.role or other.atom} == {"ASN.ND2", "C1"}
    site, altloc = topology.atom_site[around.atom], topology.atoms.altloc[around.atom]
    for end, (here, there) in zip((one, other), (pair, pair[::-1]), strict=True):
        apart = distances(around.xyz, around.xyz[here])
        near = np.flatnonzero((apart > COINCIDENT_UNDER) & (apart < _LONGEST) & ~around.water)
        # Of alternate locations, those of the two ends count, or else the first.
        label = altloc[here] or altloc[there] or min(filter(None, altloc[near]), default="")
        near = near[coexist(altloc[near], np.array(label)) & (near != there)]
        theirs = (site[near] == site[there]) & (around.copy[near] == around.copy[there])
        bonded = near[~theirs & (apart[near] < _RADIUS[end.element] + _RADIUS[around.element[near]] + _TOLERANCE)]
        # An amino acid's carbons that link are flat, and so are full with three neighbours.
        full = len(bonded) > (2 if end.role else _SPARE_UP_TO[end.element])
        crowded = not usual and (apart[near[theirs]] < _CROWDED_UNDER).any()
        sharpest = bond_angle(around.xyz[bonded], around.xyz[here], around.xyz[there]).min(initial=180)
        if full or crowded or (not disulfide and sharpest < (_SHARPEST_GLYCAN if usual else _SHARPEST)):
            return ""
    return DISULFIDE if disulfide else COVALENT


class _End(NamedTuple):
    residue: str
    atom: str
    element: int
    role: str  # in one of the 20 amino acids, its name in the tables above; else empty


def _end(topology: Topology, index: int) -> _End:
    residue, atom = _names(topology, index)
    identity = topology.sites.templates[topology.sites.template_of[topology.given.residue[index]]].identity
    name = ATOM_ALIASES.get(identity.parent, {}).get(atom, atom)
    role = name if name in ("N", "C") else f"{identity.parent}.{name}"
    return _End(residue, atom, int(topology.element[index]), role if identity.side_chain else "")


def _names(topology: Topology, index: int) -> tuple[str, str]:
    atoms = topology.given
    return atoms.residues.name[atoms.residue[index]].decode(errors="replace"), atoms.name[index].decode(
        errors="replace"
    )


def _can_bond(one: _End, other: _End) -> bool:
    if one.role and other.role:
        return frozenset((one.role, other.role)) in _CROSS_LINKS
    if other.role:
        one, other = other, one
    if other.residue == "FMT":  # how a carbamylated amine is often built
        return one.role in ("LYS.NZ", "N") and other.element == CARBON
    if {one.residue, other.residue}.intersection(_ADDITIVES.split()):
        return False
    if one.role:
        inert = other.residue in _SUGARS.split() and other.atom != "C1"
        return not inert and other.element in _PARTNERS.get(one.role, ())
    return one.element in _ELECTROPHILES or other.element in _ELECTROPHILES
