"""The atoms about each site of a group, with their types and the directions of their own bonds.

Waters, ligands, metals and symmetry mates count, and hydrogens do not. The ends of other Asn, Gln and His are typed
without regard to which way round they are built.
"""

from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...chemistry import AMINO_ACIDS, CHI_PATHS, MOST_HEAVY_ATOMS, heavy_atoms_of
from ...geometry import cross, unit
from ...mistakes import remembered
from ...structure import (
    C_BEFORE,
    CARBON,
    CB,
    HYDROGEN,
    N_AFTER,
    NITROGEN,
    OXYGEN,
    Conformation,
    N,
    Topology,
    coexist,
    is_metal,
    neighbours_of,
)
from .groups import MISFIT, Groups, Sites, has_group

REACH = 4.5  # Å from a site
_BONDED_UNDER = 1.9  # Å, within a ligand

AtomType = IntEnum(
    "AtomType",
    "MAIN_N AMINE ARG_NE ARG_NH TRP_N MAIN_O CARBOXYL PHOSPHATE HALIDE HYDROXYL PHENOL WATER LIGAND_O ETHER LIGAND_N "
    "RING_N AMIDE_END HIS_NEAR HIS_FAR METAL THIOL THIOETHER FULL_N ALPHA ALIPHATIC METHYL AROMATIC TRIGONAL LIGAND_C "
    "OTHER",
    start=0,
)
T = AtomType
_EITHER = (T.HYDROXYL, T.PHENOL, T.WATER, T.LIGAND_O, T.LIGAND_N, T.RING_N)
DONATES = np.isin(list(T), (T.MAIN_N, T.AMINE, T.ARG_NE, T.ARG_NH, T.TRP_N, *_EITHER))
ACCEPTS = np.isin(list(T), (T.MAIN_O, T.CARBOXYL, T.PHOSPHATE, T.HALIDE, T.ETHER, *_EITHER))
TURNS = np.isin(list(T), (T.AMIDE_END, T.HIS_NEAR, T.HIS_FAR))

# Any other is ALIPHATIC, or in an aromatic residue AROMATIC.
_TYPES = {
    atom: atom_type
    for atom_type, atoms in {
        T.MAIN_N: "N",
        T.ALPHA: "CA",
        T.MAIN_O: "O",
        T.ALIPHATIC: "CB",
        T.FULL_N: "PRO.N",
        T.AMINE: "LYS.NZ",
        T.ARG_NE: "ARG.NE",
        T.ARG_NH: "ARG.NH1 ARG.NH2",
        T.TRP_N: "TRP.NE1",
        T.CARBOXYL: "ASP.OD1 ASP.OD2 GLU.OE1 GLU.OE2",
        T.HYDROXYL: "SER.OG THR.OG1",
        T.PHENOL: "TYR.OH",
        T.AMIDE_END: "ASN.OD1 ASN.ND2 GLN.OE1 GLN.NE2",
        T.HIS_NEAR: "HIS.ND1 HIS.CD2",
        T.HIS_FAR: "HIS.CE1 HIS.NE2",
        T.THIOL: "CYS.SG",
        T.THIOETHER: "MET.SD",
        T.METHYL: "ALA.CB ILE.CG2 ILE.CD1 LEU.CD1 LEU.CD2 MET.CE THR.CG2 VAL.CG1 VAL.CG2",
        T.TRIGONAL: "C ARG.CZ ASN.CG ASP.CG GLN.CD GLU.CD HIS.CG PHE.CG TRP.CG TRP.CD2 TRP.CE2 TYR.CG TYR.CZ",
    }.items()
    for atom in atoms.split()
}
# Runs of bonded atoms, beside the one along the torsions.
_BRANCHES = {
    "ARG": "CZ NH2",
    "ASN": "CG ND2",
    "ASP": "CG OD2",
    "GLN": "CD NE2",
    "GLU": "CD OE2",
    "HIS": "CG CD2 NE2 CE1 ND1",
    "ILE": "CB CG2",
    "LEU": "CG CD2",
    "PHE": "CG CD2 CE2 CZ CE1 CD1",
    "THR": "CB CG2",
    "TRP": "CG CD2 CE3 CZ3 CH2 CZ2 CE2 NE1 CD1, CD2 CE2",
    "TYR": "CG CD2 CE2 CZ CE1 CD1, CZ OH",
    "VAL": "CB CG2",
}
_LIGAND = -1  # a type that its bonds have yet to decide


class Contacts(NamedTuple):
    """Pairs of a site and a heavy atom within `REACH` of it, site by site."""

    site: NDArray  # index into the `Sites`
    atom: NDArray  # index into the structure; for a symmetry mate, that of the original
    xyz: NDArray  # (n, 3)
    operator: NDArray  # (n, 3, 4): `xyz` is this times the original's (x, y, z, 1)
    mate: NDArray
    own: NDArray  # it is of the main chain of the site's own residue
    rival: NDArray  # it is of another conformer of that residue, and so is never there
    presence: NDArray  # 1, or a half for a conformer that may or may not be there with the group
    atom_type: NDArray
    bonds: NDArray  # (n, 2, 3): unit vectors away from its bonds, and normal to their plane; zero where it has none
    row: NDArray  # whose atom it is, or -1


class _Table(NamedTuple):
    """Arrays run over a structure's atoms."""

    atom_type: NDArray
    bonded: NDArray  # (atoms, 4): up to three neighbours, the rest being itself; then one more atom of its plane
    row: NDArray
    ligands: NDArray  # the indices of those whose type is `_LIGAND`


def contacts_of(conformation: Conformation, groups: Groups, sites: Sites) -> Contacts:
    return contacts_near(conformation, groups.rows[sites.group], sites.atom, sites.xyz)


def contacts_near(conformation: Conformation, rows: NDArray, atoms: NDArray, places: NDArray) -> Contacts:
    """Of any sites, given by the row, the atom and the place of each."""
    topology, table = conformation.topology, _table(conformation.topology)
    near = neighbours_of(topology, conformation.xyz, places, REACH, topology.contact_group[rows])
    row, atom, mate = rows[near.centre], near.atom, near.copy > 0
    own = (topology.atom_site[atom] == topology.site[row]) & ~mate
    mine, theirs = topology.atoms.altloc[atoms[near.centre]], topology.atoms.altloc[atom]
    differ = (mine != theirs) & (theirs != "")
    keep = ~differ | (mine == "")
    rival = own & ~keep & TURNS[table.atom_type[atom]]
    keep[own] &= (topology.slots[row[own], N:CB] == atom[own, None]).any(axis=1)
    kept = np.flatnonzero(keep | rival)
    kept = kept[near.centre[kept].argsort(kind="stable")]

    atom, operator = atom[kept], near.operators[:, :3].astype(np.float32)[near.copy[kept]]
    (atom_type, bonds), mate = typed(conformation, atom), mate[kept]
    bonds[mate] = bonds[mate] @ operator[mate, :, :3].transpose(0, 2, 1)
    presence = np.where(rival, 0, np.where(differ, 0.5, 1))[kept].astype(np.float32)
    columns = mate, own[kept], rival[kept], presence, atom_type, bonds, table.row[atom]
    return Contacts(near.centre[kept], atom, near.xyz[kept], operator, *columns)


def rows_of(topology: Topology, atoms: NDArray) -> NDArray:
    """As `Contacts.row`."""
    return _table(topology).row[atoms]


def typed(conformation: Conformation, atom: NDArray) -> tuple[NDArray, NDArray]:
    """The `atom_type` and the `bonds` of heavy atoms."""
    xyz, table = conformation.xyz, _table(conformation.topology)
    atom_type, bonded = table.atom_type[atom], table.bonded[atom]
    if len(ligand := np.flatnonzero(atom_type == _LIGAND)):
        each = np.unique(atom[ligand])
        atom_type[ligand], bonded[ligand] = (
            found[each.searchsorted(atom[ligand])] for found in _ligand(conformation, each)
        )
    with np.errstate(invalid="ignore", over="ignore"):
        arms = xyz[atom, None] - xyz[bonded]
        bonds = unit(np.stack([arms[:, 0] + arms[:, 1] + arms[:, 2], cross(arms[:, 0], arms[:, 3])], axis=1))
    bonds[~np.isfinite(bonds).all(axis=2)] = 0
    return atom_type, bonds


def disturbed(conformation: Conformation, earlier_xyz: NDArray, moved: NDArray) -> NDArray:
    """The rows whose group moved, or has a contact that did, or whose bonds did."""
    topology, table = conformation.topology, _table(conformation.topology)
    if not len(moved := moved[topology.element[moved] > HYDROGEN]):
        return moved
    rows, column = topology.places_in_heavy(moved)
    rows, chained = np.unique(rows), rows[column < 3]
    ligands = table.ligands[np.isin(topology.atom_site[table.ligands], topology.atom_site[moved])]
    changed = np.concatenate([moved, ligands, topology.slots[rows, C_BEFORE:].ravel()])
    changed = np.unique(changed[changed >= 0])
    places = np.concatenate([conformation.xyz[changed], earlier_xyz[moved]])
    group = topology.atom_contact_group[np.append(changed, moved)]
    near = neighbours_of(topology, conformation.xyz, places, REACH + MISFIT, group).atom
    seeing = topology.places_in_heavy(np.unique(near[TURNS[table.atom_type[near]]]))[0]
    rows = np.concatenate([rows, topology.previous[chained], topology.following[chained], seeing])
    return np.unique(rows[(rows >= 0) & has_group(topology.restype[rows])])


def _ligand(conformation: Conformation, atoms: NDArray) -> tuple[NDArray, NDArray]:
    """The types and the `bonded` of atoms that are in no table, from their elements and their residue's bonds."""
    topology, xyz = conformation.topology, conformation.xyz
    near = neighbours_of(topology, xyz, xyz[atoms], _BONDED_UNDER, topology.atom_contact_group[atoms])
    own, altloc = atoms[near.centre], topology.atoms.altloc
    bond = (topology.atom_site[own] == topology.atom_site[near.atom]) & (own != near.atom) & (near.copy == 0)
    bond &= coexist(altloc[own], altloc[near.atom])
    bond = np.flatnonzero(bond & ~is_metal(topology.element[near.atom]))
    bond = bond[np.lexsort((near.atom[bond], near.centre[bond]))]
    centre = near.centre[bond]
    rank, count = np.arange(len(bond)) - centre.searchsorted(centre), np.bincount(centre, minlength=len(atoms))
    bonded = atoms[:, None].repeat(4, axis=1)
    bonded[centre[rank < 3], rank[rank < 3]] = near.atom[bond[rank < 3]]
    bonded[:, 3] = bonded[:, 1]

    element = topology.element[atoms]
    oxygen, nitrogen = element == OXYGEN, element == NITROGEN
    rules = {
        T.LIGAND_C: element == CARBON,
        T.WATER: oxygen & (count == 0),
        T.ETHER: oxygen & (count > 1),
        T.LIGAND_O: oxygen & (topology.element[bonded[:, 0]] == CARBON),
        T.PHOSPHATE: oxygen,
        T.FULL_N: nitrogen & (count > 2),
        T.RING_N: nitrogen & (count == 2),
        T.LIGAND_N: nitrogen,
        T.HALIDE: np.isin(element, (9, 17, 35, 53)) & (count == 0),
    }
    return np.select(list(rules.values()), list(map(int, rules)), T.OTHER), bonded


def _template(amino_acid: str) -> tuple[NDArray, NDArray]:
    """The types of its heavy atoms, and their `bonded` as slots."""
    names = heavy_atoms_of(amino_acid)
    slot = {"C-": C_BEFORE, "N+": N_AFTER, **{name: N + column for column, name in enumerate(names)}}
    runs = f"C- N CA C N+, C O, CA CB {' '.join(CHI_PATHS[amino_acid])}, {_BRANCHES.get(amino_acid, '')}"
    bonds = [pair for run in runs.split(",") for pair in pairwise(run.split()) if set(pair) <= set(slot)]
    joined = {name: [b if a == name else a for a, b in bonds if name in (a, b)] for name in names}
    usual = T.AROMATIC if amino_acid in ("PHE", "TRP", "TYR") else T.ALIPHATIC
    types, bonded = np.zeros(MOST_HEAVY_ATOMS, np.int8), np.zeros((MOST_HEAVY_ATOMS, 4), int)
    for column, (name, near) in enumerate(joined.items()):
        types[column] = _TYPES.get(f"{amino_acid}.{name}", _TYPES.get(name, usual))
        in_plane = near[1] if len(near) > 1 else joined[near[0]][0]
        bonded[column] = [slot[each] for each in (*[*near, name, name][:3], in_plane)]
    return types, bonded


# By residue type and column of `Topology.heavy`. The last line, for a residue of no type, is alanine's.
_TYPE_BY_COLUMN, _BONDED_BY_COLUMN = map(np.array, zip(*map(_template, (*AMINO_ACIDS, "ALA")), strict=True))


@remembered
def _table(topology: Topology) -> _Table:
    count = len(topology.given)
    atom_type = np.where(topology.is_water, T.WATER, np.where(is_metal(topology.element), T.METAL, _LIGAND))
    atom_type, owner = atom_type.astype(np.int8), np.full(count, -1, np.int32)
    bonded = np.arange(count, dtype=np.int32)[:, None].repeat(4, axis=1)
    # Backwards, so that of the conformers that share an atom the first has the last word.
    row, column = (each[::-1] for each in np.nonzero(topology.heavy >= 0))
    atom, restype = topology.heavy[row, column], topology.restype[row]
    others = topology.slots.take(row[:, None] * topology.slots.shape[1] + _BONDED_BY_COLUMN[restype, column])
    atom_type[atom], owner[atom] = _TYPE_BY_COLUMN[restype, column], row
    bonded[atom] = np.where(others >= 0, others, atom[:, None])
    atom_type[atom[(column == 0) & (others[:, 0] < 0)]] = T.AMINE
    return _Table(atom_type, bonded, owner, np.flatnonzero((atom_type == _LIGAND) & (topology.element > HYDROGEN)))
