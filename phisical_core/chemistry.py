"""Amino-acid chemistry as tables: which atoms make each torsion."""

TERMS = ("omega", "phi", "psi", "chi1", "chi2", "chi3", "chi4", "chi5")
CHI_TERMS = TERMS[3:]
SYMBOLS = dict(zip(TERMS, ("ω", "φ", "ψ", "χ1", "χ2", "χ3", "χ4", "χ5"), strict=True))

# The side-chain path after N, CA, CB. Each run of four atoms along it is one chi.
CHI_PATHS = {
    "ALA": (),
    "ARG": ("CG", "CD", "NE", "CZ", "NH1"),
    "ASN": ("CG", "OD1"),
    "ASP": ("CG", "OD1"),
    "CYS": ("SG",),
    "GLN": ("CG", "CD", "OE1"),
    "GLU": ("CG", "CD", "OE1"),
    "GLY": (),
    "HIS": ("CG", "ND1"),
    "ILE": ("CG1", "CD1"),
    "LEU": ("CG", "CD1"),
    "LYS": ("CG", "CD", "CE", "NZ"),
    "MET": ("CG", "SD", "CE"),
    "PHE": ("CG", "CD1"),
    "PRO": ("CG", "CD", "N"),
    "SER": ("OG",),
    "THR": ("OG1",),
    "TRP": ("CG", "CD1"),
    "TYR": ("CG", "CD1"),
    "VAL": ("CG1",),
}
AMINO_ACIDS = tuple(CHI_PATHS)
# Arrays hold a residue's amino acid as its *restype*: the index in `AMINO_ACIDS`.
RESTYPES = {name: restype for restype, name in enumerate(AMINO_ACIDS)}
NO_RESTYPE = -1
LETTERS = "ARNDCQEGHILKMFPSTWYV"  # by restype

# The atom that could stand last on the path instead. In a planar group the two are equivalent, so the last chi has
# period 180°. The methyls of Val and Leu are not equivalent, but programs do name them the wrong way round.
PLANAR_TWINS = {"ARG": "NH2", "ASP": "OD2", "GLU": "OE2", "PHE": "CD2", "TYR": "CD2"}
METHYL_TWINS = {"LEU": "CD2", "VAL": "CG2"}
# Where CB is a chiral centre, its other branch. Seen along CA-CB, it lies 120° back from the atom of chi1.
CHIRAL_BRANCHES = {"ILE": "CG2", "THR": "CG2"}

# Heavy atoms that no chi passes through.
OTHER_ATOMS = {
    "ASN": ("ND2",),
    "GLN": ("NE2",),
    "HIS": ("CD2", "CE1", "NE2"),
    "ILE": ("CG2",),
    "PHE": ("CE1", "CE2", "CZ"),
    "THR": ("CG2",),
    "TRP": ("CD2", "NE1", "CE2", "CE3", "CZ2", "CZ3", "CH2"),
    "TYR": ("CE1", "CE2", "CZ", "OH"),
}

MOST_HEAVY_ATOMS = 14  # Trp

# Two heavy atoms clash if they are nearer than this, in Å, by how many of the two are N or O.
CLASH_UNDER = (3.0, 2.8, 2.3)


def terms_of(amino_acid: str) -> tuple[str, ...]:
    """The torsions of an amino acid."""
    return TERMS[: 3 + len(CHI_PATHS[amino_acid])]


def periods_of(amino_acid: str) -> tuple[float, ...]:
    """The period of each of its torsions, in degrees."""
    count = len(terms_of(amino_acid))
    return (360.0,) * (count - 1) + (180.0 if amino_acid in PLANAR_TWINS else 360.0,)


def heavy_atoms_of(amino_acid: str) -> tuple[str, ...]:
    """The names of its heavy atoms in mid-chain."""
    if amino_acid == "GLY":
        return ("N", "CA", "C", "O")
    twin = (PLANAR_TWINS | METHYL_TWINS).get(amino_acid)
    side_chain = ("CB", *CHI_PATHS[amino_acid], *([twin] if twin else []), *OTHER_ATOMS.get(amino_acid, ()))
    return tuple(dict.fromkeys(("N", "CA", "C", "O", *side_chain)))
