"""Where each atom goes: the slots of a residue, and the path through them that passes along every torsion."""

from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..aliases import (
    ATOM_ALIASES,
    CAP_ATOMS,
    IDENTITIES,
    IONS,
    NUCLEOTIDES,
    TERMINAL_ALIASES,
    WATERS,
    Identity,
    identify,
    identify_namesake,
)
from ..chemistry import (
    AMINO_ACIDS,
    CHI_PATHS,
    CHIRAL_BRANCHES,
    METHYL_TWINS,
    MOST_HEAVY_ATOMS,
    NO_RESTYPE,
    PLANAR_TWINS,
    RESTYPES,
    TERMS,
    heavy_atoms_of,
)
from .arrays import find_names

# The first three slots belong to the neighbours, unless a cap is part of the residue, as in CHARMM. The residue's own
# heavy atoms follow, in the order of `heavy_atoms_of`.
CA_BEFORE, C_BEFORE, N_AFTER, N, CA, C, O, CB = range(8)  # noqa: E741
OXT = N + MOST_HEAVY_ATOMS
HEAVY = slice(N, OXT)
EMPTY = OXT + 1  # never filled
SLOTS = EMPTY + 1
NO_SLOT = -1
_CAP_SLOTS = {"CAY": CA_BEFORE, "CY": C_BEFORE, "NT": N_AFTER}

# A torsion path runs through the atoms of all the torsions. It has three stretches, which start at these steps:
BACKBONE = 0  # CA and C before, N, CA, C, and N after
SIDE_CHAIN = 6  # N, CA, CB, and on along the chi path
BRANCH = 14  # a chi once more, through the other atom that could end it
PATH_LENGTH = BRANCH + 4
# Four steps in a row make a torsion. These are the first steps of omega to chi5, and last of the branch's.
TORSION_STARTS = np.array([*range(BACKBONE, BACKBONE + 3), *range(SIDE_CHAIN, SIDE_CHAIN + 5), BRANCH])


class Branch(IntEnum):
    """What the two atoms that could end a chi are to each other."""

    NONE = 0
    EQUIVALENT = 1  # the oxygens of Asp
    METHYLS = 2  # those of Val, which only a convention tells apart
    CHIRAL = 3  # OG1 and CG2 of Thr


_BRANCHES = {
    amino_acid: (branch, atom)
    for branch, table in (
        (Branch.EQUIVALENT, PLANAR_TWINS),
        (Branch.METHYLS, METHYL_TWINS),
        (Branch.CHIRAL, CHIRAL_BRANCHES),
    )
    for amino_acid, atom in table.items()
}
_ATOM_NAMES = sorted(
    {"OXT", *CAP_ATOMS, *TERMINAL_ALIASES}.union(*map(heavy_atoms_of, AMINO_ACIDS), *ATOM_ALIASES.values())
)


class Template(NamedTuple):
    """What a residue name implies."""

    identity: Identity
    restype: int
    named: bool  # known by name to be an amino acid
    foreign: bool  # none of ours, nor water, an ion or a nucleotide: only its bonds can tell if it is part of a chain
    slots: NDArray  # the slot of each of `_ATOM_NAMES`, and last `NO_SLOT` for any other name
    torsion_path: NDArray  # (PATH_LENGTH,) slots
    atom_names: dict[int, str]  # of the slots of its heavy atoms
    branch: Branch
    branch_term: int  # the index in `TERMS` of the chi that branches

    @property
    def standard(self) -> bool:
        return self.restype != NO_RESTYPE and not self.identity.note

    @property
    def torsion_atoms(self) -> dict[int, str]:
        """Those of `atom_names` that some torsion needs."""
        on_path = self.torsion_path[: BRANCH if self.branch is Branch.CHIRAL else PATH_LENGTH].tolist()
        has_chi = self.torsion_path[SIDE_CHAIN + 3] != EMPTY
        return {slot: name for slot, name in self.atom_names.items() if slot in on_path and (has_chi or slot < CB)}


@lru_cache(maxsize=4096)
def template(name: str, fits: bool = True) -> Template:
    """The template of a residue name. `fits` is false for a variant's name on a residue with other atoms."""
    identity = identify(name) if fits else identify_namesake(name)
    whole = identity.parent if identity.side_chain else ""
    # Of a modified residue we know the atoms up to CB, and of any other those of the backbone.
    own = heavy_atoms_of(whole or ("GLY" if identity.parent in ("", "GLY") else "ALA"))
    slots = {atom: slot for slot, atom in enumerate(own, N)}

    path = np.full(PATH_LENGTH, EMPTY)
    path[BACKBONE:SIDE_CHAIN] = CA_BEFORE, C_BEFORE, N, CA, C, N_AFTER
    side_chain = ("N", "CA", "CB", *CHI_PATHS.get(whole, ())) if "CB" in slots else ()
    path[SIDE_CHAIN : SIDE_CHAIN + len(side_chain)] = [slots[atom] for atom in side_chain]
    branch, other = _BRANCHES.get(whole, (Branch.NONE, ""))
    chi = 0 if branch is Branch.CHIRAL else len(side_chain) - 4
    if branch:
        path[BRANCH:] = [slots[atom] for atom in (*side_chain[chi : chi + 3], other)]

    known = slots | _CAP_SLOTS | {"OXT": OXT}
    aliases = ATOM_ALIASES.get(whole, {}) | (TERMINAL_ALIASES if whole else {})
    return Template(
        identity,
        restype=RESTYPES.get(identity.parent, NO_RESTYPE),
        named=name.upper() in IDENTITIES if fits else bool(identity.parent),
        foreign=not identity.parent and name.upper() not in {*WATERS, *IONS, *NUCLEOTIDES},
        slots=np.array([known.get(aliases.get(atom, atom), NO_SLOT) for atom in (*_ATOM_NAMES, "")], np.int8),
        torsion_path=path,
        atom_names=dict(enumerate(own, N)),
        branch=branch,
        branch_term=TERMS.index("chi1") + chi,
    )


def slots_by_name(templates: list[Template], template_index: NDArray, names: NDArray) -> NDArray:
    """The slot of each atom, or `NO_SLOT`, from its name and the index of its residue's template: both (atoms,)."""
    table = np.array([each.slots for each in templates])
    return table.take(template_index * table.shape[1] + find_names(_ATOM_NAMES, names))
