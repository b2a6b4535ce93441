"""Residue names beyond the standard 20, and the amino acid that stands in for each."""

from typing import NamedTuple

from .chemistry import AMINO_ACIDS

# Protonation and bonding states in Amber, CHARMM, GROMACS and OPLS, and the selenium analogues. The wwPDB gives many of
# these names to other molecules, so each counts only for a residue that has no heavy atom beyond its parent's.
VARIANTS = {
    "ARG": "ARGN ARN AR0",
    "ASN": "ASN1",
    "ASP": "ASH ASPH ASPP AS4",
    "CYS": "CYX CYM CYS1 CYS2 CYSH CYSD CYN SEC CSE",
    "GLN": "QLN",
    "GLU": "GLH GLUH GLUP GL4",
    "HIS": "HID HIE HIP HSD HSE HSP HIS1 HISA HISB HISD HISE HISH HISP",
    "LYS": "LYN LYP LSN LYSH LYSN",
    "MET": "MSE",
    "TYR": "TYM",
}

# What the wwPDB means by three of those names: phosphohistidine, homoserine and an alkylated lysine.
NAMESAKES = {"HIP": "HIS", "HSE": "SER", "LYP": "LYS"}

# Their side chains have no model, so only the backbone is scored.
MODIFIED = {
    "ALA": "ABA ALC DAB NAL ORN",
    "ARG": "2MR AGM CIR DA2 NMM",
    "ASN": "AHB MEN NLN",
    "ASP": "0TD BFD BHD PHD",
    "CYS": "CAF CAS CCS CME CMH CMT CSD CSO CSP CSS CSU CSW CSX OCS P1L SCH SCY SMC SNC YCM",
    "GLN": "MEQ MGN",
    "GLU": "CGU PCA PGLU",
    "GLY": "GL3",
    "HIS": "DDE HIC MHS NEP",
    "LEU": "HLU NLE",
    "LYS": "ALY KCX KPI LLP LYR LYZ M3L MLY MLZ PYL",
    "MET": "CXM FME MHO OMT SME",
    "PHE": "4BF PFF PHI",
    "PRO": "3HP FP9 HY3 HYP HZP OLP",
    "SER": "OAS OLS S1P SAC SEB SEP SP1 SP2",
    "THR": "OLT T1P THP1 THP2 TPO",
    "TRP": "0AF FTR HTR TOX TRO TRQ",
    "TYR": "DAH IYR NIY PTR TPQ TYI TYS Y1P",
    "VAL": "FVA",
}

MIRRORED = {
    "ALA": "DAL",
    "ARG": "DAR",
    "ASN": "DSG",
    "ASP": "DAS",
    "CYS": "DCY",
    "GLN": "DGN",
    "GLU": "DGL",
    "HIS": "DHI",
    "ILE": "DIL",
    "LEU": "DLE",
    "LYS": "DLY",
    "MET": "MED",
    "PHE": "DPN",
    "PRO": "DPR",
    "SER": "DSN",
    "THR": "DTH",
    "TRP": "DTR",
    "TYR": "DTY",
    "VAL": "DVA",
}

# Amino acids that nothing can stand in for: unidentified, or with a backbone of their own.
UNMODELLED = "UNK ASX GLX AIB DHA MAA MEA MLE MVA SAR"
# Three residues fused into one, as in fluorescent proteins.
CHROMOPHORES = "CH6 CH7 CR2 CRF CRO CRQ CSY GYC GYS NRQ"

# Other names of the atoms on a side-chain path.
ATOM_ALIASES = {"CYS": {"SE": "SG", "SEG": "SG"}, "ILE": {"CD": "CD1"}, "MET": {"SE": "SD", "SED": "SD"}}
# The two oxygens of a C terminus.
TERMINAL_ALIASES = {
    **dict.fromkeys(("OT1", "OC1", "O1", "O'"), "O"),
    **dict.fromkeys(("OT2", "OC2", "O2", "OT", "O''"), "OXT"),
}
# The heavy atoms of CHARMM's caps, which are part of the end residue.
CAP_ATOMS = ("CAY", "CY", "OY", "NT", "CAT", "CT")

WATERS = frozenset(("HOH", "DOD", "H2O", "WAT", "SOL", "TIP", "TIP3", "TIP4", "TIP5", "T3P", "T4P", "TP3", "SPC"))
# The atomic numbers of ions, by their names in the wwPDB and in CHARMM.
IONS = {
    **{"LI": 3, "NA": 11, "MG": 12, "CL": 17, "K": 19, "CA": 20, "MN": 25, "FE": 26, "CO": 27, "NI": 28, "CU": 29},
    **{"ZN": 30, "BR": 35, "SR": 38, "CD": 48, "CS": 55, "HG": 80, "SOD": 11, "CLA": 17, "POT": 19, "CAL": 20},
}
NUCLEOTIDES = frozenset(("A", "C", "G", "U", "DA", "DC", "DG", "DT", "ADE", "CYT", "GUA", "THY", "URA"))


class Identity(NamedTuple):
    """How a residue name is scored."""

    parent: str = ""  # the amino acid whose model applies; empty where none does
    note: str = ""
    side_chain: bool = True
    mirrored: bool = False
    variant: bool = False  # one of `VARIANTS`, which the residue's atoms must bear out


def _modified(name: str, parent: str) -> Identity:
    return Identity(parent, f"{name}: backbone scored as {parent}, side chain not scored", side_chain=False)


def _variant(name: str, parent: str) -> Identity:
    return Identity(parent, f"{name} scored as {parent}", variant=True)


def _mirrored(name: str, parent: str) -> Identity:
    return Identity(parent, f"{name} scored as the mirror image of {parent}", mirrored=True)


def _identities() -> dict[str, Identity]:
    found = {name: Identity(name) for name in AMINO_ACIDS}
    for table, identity_of in ((VARIANTS, _variant), (MODIFIED, _modified), (MIRRORED, _mirrored)):
        found |= {name: identity_of(name, parent) for parent, names in table.items() for name in names.split()}
    # Amber and GROMACS mark the ends of a chain with a leading N or C.
    for name in (
        *AMINO_ACIDS,
        "HYP",
        *(name for names in VARIANTS.values() for name in names.split() if len(name) == 3),
    ):
        identity = found[name]
        for end in "NC":
            note = f"{end}{identity.note}" if identity.note else f"{end}{name} scored as {name}"
            found[end + name] = identity._replace(note=note)
    return found | dict.fromkeys(f"{UNMODELLED} {CHROMOPHORES}".split(), UNKNOWN)


UNKNOWN = Identity(side_chain=False)
IDENTITIES = _identities()


def identify(name: str) -> Identity:
    return IDENTITIES.get(name.strip().upper(), UNKNOWN)


def identify_namesake(name: str) -> Identity:
    """For a residue that has a variant's name, but other atoms."""
    name = name.strip().upper()
    return _modified(name, NAMESAKES[name]) if name in NAMESAKES else UNKNOWN
