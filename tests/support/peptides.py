"""Peptides built from torsion angles, with no help from the product: the true angles are known by construction."""

from dataclasses import dataclass, replace

import numpy as np

import phisical_core as pc

# atom: the three atoms that place it, bond length, bond angle, and torsion as [chi number] + offset.
_GAMMA = "CG N CA CB 1.52 114 1+0"
_RING = f"{_GAMMA}; CD1 CA CB CG 1.39 120 2+0; CD2 CA CB CG 1.39 120 2+180; CE1 CB CG CD1 1.39 120 +180"
_PHENYL = f"{_RING}; CE2 CB CG CD2 1.39 120 +180; CZ CG CD1 CE1 1.39 120 +0"
_DELTA = f"{_GAMMA}; CD CA CB CG 1.52 112 2+0"
SIDE_CHAINS = {
    "ALA": "",
    "ARG": f"{_DELTA}; NE CB CG CD 1.46 112 3+0; CZ CG CD NE 1.33 124 4+0; NH1 CD NE CZ 1.33 120 5+0;"
    "NH2 CD NE CZ 1.33 120 5+180",
    "ASN": f"{_GAMMA}; OD1 CA CB CG 1.23 121 2+0; ND2 CA CB CG 1.33 116 2+180",
    "ASP": f"{_GAMMA}; OD1 CA CB CG 1.25 119 2+0; OD2 CA CB CG 1.25 119 2+180",
    "CYS": "SG N CA CB 1.81 114 1+0",
    "GLN": f"{_DELTA}; OE1 CB CG CD 1.23 121 3+0; NE2 CB CG CD 1.33 116 3+180",
    "GLU": f"{_DELTA}; OE1 CB CG CD 1.25 119 3+0; OE2 CB CG CD 1.25 119 3+180",
    "GLY": "",
    "HIS": f"{_GAMMA}; ND1 CA CB CG 1.38 123 2+0; CD2 CA CB CG 1.36 131 2+180; CE1 CB CG ND1 1.32 109 +180;"
    "NE2 CB CG CD2 1.37 107 +180",
    "ILE": "CG1 N CA CB 1.53 110 1+0; CG2 N CA CB 1.53 110 1+-122; CD1 CA CB CG1 1.52 114 2+0",
    "LEU": f"{_GAMMA}; CD1 CA CB CG 1.52 111 2+0; CD2 CA CB CG 1.52 111 2+122",
    "LYS": f"{_DELTA}; CE CB CG CD 1.52 112 3+0; NZ CG CD CE 1.49 112 4+0",
    "MET": f"{_GAMMA}; SD CA CB CG 1.81 113 2+0; CE CB CG SD 1.79 101 3+0",
    "PHE": _PHENYL,
    "PRO": "CG N CA CB 1.50 100 1+0; CD CA CB CG 1.51 101 2+0",
    "SER": "OG N CA CB 1.42 111 1+0",
    "THR": "OG1 N CA CB 1.43 110 1+0; CG2 N CA CB 1.52 111 1+-120",
    "TRP": f"{_GAMMA}; CD1 CA CB CG 1.37 127 2+0; CD2 CA CB CG 1.43 127 2+180; NE1 CB CG CD1 1.38 110 +180;"
    "CE2 CB CG CD2 1.41 107 +180; CE3 CB CG CD2 1.40 134 +0; CZ2 CG CD2 CE2 1.39 122 +180;"
    "CZ3 CG CD2 CE3 1.39 119 +180; CH2 CD2 CE2 CZ2 1.37 118 +0",
    "TYR": f"{_PHENYL}; OH CD1 CE1 CZ 1.38 120 +180",
    "VAL": "CG1 N CA CB 1.52 111 1+0; CG2 N CA CB 1.52 111 1+123",
}
# Common rotamers, in an extended chain.
USUAL_CHI = {
    "ARG": (-66, 178, 179, 176, 2),
    "ASN": (-68, -40),
    "ASP": (-68, -25),
    "GLN": (-66, 179, -30),
    "GLU": (-66, 179, -15),
    "HIS": (-64, -75),
    "ILE": (-60, 170),
    "LEU": (-62, 175),
    "LYS": (-66, 179, 178, 179),
    "MET": (-64, -178, 72),
    "PHE": (-64, 95),
    "PRO": (28, -35),
    "TRP": (-66, 97),
    "TYR": (-64, 95),
    "VAL": (177,),
}
ALL_TWENTY = "ALA ARG ASN ASP CYS GLN GLU GLY HIS ILE LEU LYS MET PHE SER PRO THR TRP TYR VAL ALA"


@dataclass(frozen=True)
class Atom:
    name: str
    residue: str
    number: int
    xyz: tuple
    chain: str = "A"
    icode: str = ""
    altloc: str = ""
    segment: str = ""
    model: int = 1


def place(a, b, c, length, angle, torsion):
    """The atom bonded to c with this angle b-c-new and this torsion a-b-c-new."""
    forward = (c - b) / np.linalg.norm(c - b)
    normal = np.cross(b - a, forward)
    normal /= np.linalg.norm(normal)
    angle, torsion = np.radians([angle, torsion])
    sideways = np.cos(torsion) * np.cross(normal, forward) + np.sin(torsion) * normal
    return c + length * (np.sin(angle) * sideways - np.cos(angle) * forward)


def usual_angles(residue):
    chi = {f"chi{number}": value for number, value in enumerate(USUAL_CHI.get(residue, (-62,)), 1)}
    phi, psi = {"PRO": (-68, 150), "GLY": (-80, 170)}.get(residue, (-105, 133))
    return {"omega": 179, "phi": phi, "psi": psi, **chi}


def peptide(sequence="ALA LEU ARG ASP SER", angles=None):
    """`angles` maps a residue's number, from 1, to the torsions that differ from the usual."""
    atoms = []
    before = {"N": np.array([0.0, 1.4, 0.3]), "CA": np.zeros(3), "C": np.array([1.52, 0.0, 0.0])}
    psi_before = 130
    for number, residue in enumerate(sequence.split(), 1):
        own = usual_angles(residue) | (angles or {}).get(number, {})
        xyz = {"N": place(before["N"], before["CA"], before["C"], 1.33, 116, psi_before)}
        xyz["CA"] = place(before["CA"], before["C"], xyz["N"], 1.46, 122, own["omega"])
        xyz["C"] = place(before["C"], xyz["N"], xyz["CA"], 1.52, 111, own["phi"])
        xyz["O"] = place(xyz["N"], xyz["CA"], xyz["C"], 1.23, 120, own["psi"] + 180)
        if residue != "GLY":
            xyz["CB"] = place(xyz["C"], xyz["N"], xyz["CA"], 1.53, 103 if residue == "PRO" else 110, -122)
        for recipe in filter(str.strip, SIDE_CHAINS[residue].split(";")):
            name, a, b, c, length, angle, torsion = recipe.split()
            chi, offset = torsion.split("+")
            xyz[name] = place(
                xyz[a], xyz[b], xyz[c], float(length), float(angle), own.get(f"chi{chi}", 0) + int(offset)
            )
        atoms += [Atom(name, residue, number, tuple(position.round(3))) for name, position in xyz.items()]
        before, psi_before = xyz, own["psi"]
    return atoms


def middle(residue, **angles):
    """One residue between two alanines."""
    return peptide(f"ALA {residue} ALA", {2: angles})


def change(atoms, where=lambda atom: True, **fields):
    """Set fields on some atoms; a callable gets the atom."""
    return [
        replace(atom, **{key: value(atom) if callable(value) else value for key, value in fields.items()})
        if where(atom)
        else atom
        for atom in atoms
    ]


def at(number, *names):
    return lambda atom: atom.number == number and (not names or atom.name in names)


def without(atoms, where):
    return [atom for atom in atoms if not where(atom)]


def shifted(atoms, by, where=lambda atom: True):
    return change(atoms, where, xyz=lambda atom: tuple(np.add(atom.xyz, by).round(3)))


def with_conformers(first, second, labels="AB"):
    """Two builds of one peptide as one, with alternate locations wherever they differ."""
    merged = []
    for a, b in zip(first, second, strict=True):
        merged += [a] if a == b else [replace(a, altloc=labels[0]), replace(b, altloc=labels[1])]
    return merged


def table(atoms):
    return pc.Atoms.from_columns(**{name: [getattr(atom, name) for atom in atoms] for name in Atom.__annotations__})


def rows(atoms, **options):
    return pc.check(table(atoms), **options).records()


def pdb_text(atoms):
    lines, ensemble = [], atoms[0].model != atoms[-1].model
    for index, atom in enumerate(atoms):
        if ensemble and (index == 0 or atoms[index - 1].model != atom.model):
            lines += ["ENDMDL"] * bool(index) + [f"MODEL     {atom.model:4}"]
        name = atom.name if len(atom.name) == 4 else f" {atom.name}"
        x, y, z = atom.xyz
        lines.append(
            f"ATOM  {index + 1:5} {name:4}{atom.altloc:1}{atom.residue:4}"
            f"{atom.chain:1}{atom.number:>4}{atom.icode:1}   "
            f"{x:8.3f}{y:8.3f}{z:8.3f}{0.5 if atom.altloc else 1:6.2f}{10 + index % 30:6.2f}      "
            f"{atom.segment:4}{atom.name[0]:>2}  "
        )
    return "\n".join([*lines, *["ENDMDL"] * ensemble, "END", ""])


def cif_text(atoms, leave_out=()):
    serial = {id(atom): number for number, atom in enumerate(atoms, 1)}
    columns = {
        "group_PDB": lambda atom: "ATOM",
        "id": lambda atom: serial[id(atom)],
        "type_symbol": lambda atom: atom.name[0],
        "label_atom_id": lambda atom: atom.name,
        "label_alt_id": lambda atom: atom.altloc or ".",
        "label_comp_id": lambda atom: atom.residue,
        "label_asym_id": lambda atom: f'"{atom.chain}"',
        "label_seq_id": lambda atom: atom.number,
        "pdbx_PDB_ins_code": lambda atom: atom.icode or "?",
        **{f"Cartn_{axis}": lambda atom, i=i: f"{atom.xyz[i]:.3f}" for i, axis in enumerate("xyz")},
        "occupancy": lambda atom: 1,
        "B_iso_or_equiv": lambda atom: 20,
        "auth_seq_id": lambda atom: atom.number,
        "auth_asym_id": lambda atom: f'"{atom.chain}"',
        "pdbx_PDB_model_num": lambda atom: atom.model,
    }
    kept = [name for name in columns if name not in leave_out]
    lines = [" ".join(str(columns[name](atom)) for name in kept) for atom in atoms]
    return "\n".join(["data_peptide", "loop_", *(f"_atom_site.{name}" for name in kept), *lines, ""])


def write(path, atoms):
    path.write_text((cif_text if path.suffix == ".cif" else pdb_text)(atoms), "utf-8")
    return path


def flawed():
    """All 20 amino acids, with an eclipsed Leu 11, a cis Met 13, and a strained peptide before Lys 12."""
    return peptide(ALL_TWENTY, {11: {"chi1": 0, "chi2": 120}, 13: {"omega": 5}, 12: {"omega": 165}})


def xyz_of(atoms, number, *names):
    return [np.array(next(filter(at(number, name), atoms)).xyz) for name in names]


def applied(atoms, suggestion):
    moved = dict(zip(suggestion.atoms.tolist(), map(tuple, suggestion.xyz), strict=True))
    return [replace(atom, xyz=moved.get(index, atom.xyz)) for index, atom in enumerate(atoms)]


def in_blocks(atoms):
    return sorted(atoms, key=lambda atom: (atom.number, atom.altloc))
