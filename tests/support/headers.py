"""A small model with the header of a deposited one, in both formats."""

from dataclasses import replace

import numpy as np

import phisical_core as pc

from .peptides import Atom, flawed, shifted, table, xyz_of

HEADER = """\
HEADER    HYDROLASE                               01-JAN-00   0TST
REMARK   3   TLS GROUP : 1
REMARK 999 MÜLLER'S LOOP
DBREF  0TST A    1    20  UNP    P00000   TEST_NONE        1     20
{seqres}
MODRES 0TST ASN A    3  ASN  GLYCOSYLATION SITE
HET    NAG  A 101       2
HELIX    1   1 ARG A    2  GLU A    7  1                                   6
SSBOND   1 CYS A    5    CYS B    5                          1555   1555  2.03
LINK         ND2 ASN A   3                 C1  NAG A 101     1555   1555  1.44
CISPEP   1 LYS A   12    MET A   13          0         5.00
CISPEP   2 LYS B   12    MET B   13          0         5.00
SITE     1 AC1  2 ASN A   3  NAG A 101
CRYST1   90.000   90.000   90.000  90.00  90.00  90.00 P 21 21 21    8
"""
CATEGORIES = """\
data_0TST
# Müller's loop
_struct.title
;Two chains
_atom_site.id in a text
;
loop_
_entity.id
_entity.type
_entity.pdbx_description
1 polymer     'test protein'
2 non-polymer sugar
#
_entity_poly.entity_id 1
_entity_poly.type 'polypeptide(L)'
_entity_poly.pdbx_seq_one_letter_code ARNDCQEGHILKMFSPTWYV
_entity_poly.pdbx_strand_id A,B
#
loop_
_entity_poly_seq.entity_id
_entity_poly_seq.num
_entity_poly_seq.mon_id
{sequence}
#
loop_
_struct_asym.id
_struct_asym.entity_id
A 1
B 1
C 2
#
loop_
_struct_conn.id
_struct_conn.conn_type_id
{partners}
disulf1 disulf A CYS 5 SG A 5 1_555 B CYS 5 SG B 5   1_555
covale1 covale A ASN 3 ND2 A 3 1_555 C NAG . C1 A 101 1_555
#
loop_
_struct_mon_prot_cis.pdbx_id
{cis}
_struct_mon_prot_cis.pdbx_PDB_model_num
_struct_mon_prot_cis.pdbx_omega_angle
1 LYS 12 A 12 A MET 13 A 13 A 1 5.00
2 LYS 12 B 12 B MET 13 B 13 B 1 5.00
#
_pdbx_refine_tls_group.id 1
_pdbx_refine_tls_group.beg_auth_asym_id A
_pdbx_refine_tls_group.beg_auth_seq_id 2
_pdbx_refine_tls_group.end_auth_asym_id A
_pdbx_refine_tls_group.end_auth_seq_id 25
_pdbx_refine_tls_group.selection_details "chain 'A' and (resid 1 through 20)"
#
"""
_PARTNER = (
    "label_asym_id",
    "label_comp_id",
    "label_seq_id",
    "label_atom_id",
    "auth_asym_id",
    "auth_seq_id",
    "symmetry",
)
_CIS = ("label_comp_id", "label_seq_id", "label_asym_id", "auth_seq_id", "auth_asym_id")
_SITE = "group_PDB id type_symbol label_atom_id label_alt_id label_comp_id label_asym_id label_entity_id label_seq_id"
_SITE += (
    " pdbx_PDB_ins_code Cartn_x Cartn_y Cartn_z occupancy B_iso_or_equiv auth_seq_id auth_asym_id pdbx_PDB_model_num"
)


def model():
    """Two copies of `flawed`, and two atoms of a sugar on Asn A3."""
    first = [atom for atom in flawed() if atom.number <= 20]
    (nitrogen,) = xyz_of(first, 3, "ND2")
    sugar = [Atom(name, "NAG", 101, tuple(nitrogen + step)) for name, step in (("C1", 0.83), ("O5", 1.6))]
    return [*first, *(replace(atom, chain="B") for atom in shifted(first, (0, 0, 30))), *sugar]


def _sequence():
    return list({atom.number: atom.residue for atom in flawed()}.values())[:20]


def pdb(end="\n"):
    """Leu A11 and Ser A15 are anisotropic."""
    names, atoms, lines, serials = _sequence(), model(), [], {}
    seqres = [
        f"SEQRES{row + 1:4} {chain}   20  {' '.join(names[13 * row : 13 * row + 13])}"
        for chain in "AB"
        for row in (0, 1)
    ]
    for index, atom in enumerate(atoms):
        serial = serials[atom.chain, atom.number, atom.name] = index + 1 + sum(line[:3] == "TER" for line in lines)
        label = f"{serial:5}  {atom.name:3} {atom.residue} {atom.chain}{atom.number:4}"
        numbers = "".join(f"{value:8.3f}" for value in atom.xyz) + f"  1.00{10 + index % 30:6.2f}"
        lines.append(f"{'HETATM' if atom.number > 100 else 'ATOM  '}{label}    {numbers}{atom.name[0]:>12}")
        if atom.chain == "A" and atom.number in (11, 15):
            lines.append(f"ANISOU{label}  {2000:7}{2100:7}{2200:7}{10:7}{20:7}{30:7}{atom.name[0]:>8}")
        if atom.number == 20 and atoms[index + 1].number != 20:
            lines.append(f"TER   {serial + 1:5}      VAL {atom.chain}  20")
    nitrogen, carbon, oxygen = (serials["A", number, name] for number, name in ((3, "ND2"), (101, "C1"), (101, "O5")))
    lines += [f"CONECT{nitrogen:5}{carbon:5}", f"CONECT{carbon:5}{nitrogen:5}{oxygen:5}", f"CONECT{oxygen:5}{carbon:5}"]
    lines += [
        "MASTER    " + "".join(f"{count:5}" for count in (2, 0, 1, 1, 0, 0, 1, 0, len(atoms), 2, 3, 4)),
        "END",
        "",
    ]
    return (HEADER.format(seqres="\n".join(seqres)) + "\n".join(lines)).replace("\n", end).encode()


def mmcif(end="\n"):
    head = CATEGORIES.format(
        sequence="\n".join(f"1 {number} {name}" for number, name in enumerate(_sequence(), 1)),
        partners="\n".join(f"_struct_conn.ptnr{side}_{tag}" for side in (1, 2) for tag in _PARTNER),
        cis="\n".join(f"_struct_mon_prot_cis.{form.format(tag)}" for form in ("{}", "pdbx_{}_2") for tag in _CIS),
    )
    rows, anisotropic = [], []
    for serial, atom in enumerate(model(), 1):
        record, labels = ("HETATM", "C 2 . ") if atom.number > 100 else ("ATOM  ", f"{atom.chain} 1 {atom.number:<2}")
        numbers = " ".join(f"{value:<8.3f}" for value in atom.xyz) + f" 1.00 {9 + serial % 30:5.2f}"
        own = f"{serial:<3} {atom.name[0]} {atom.name:3} . {atom.residue}"
        rows.append(f"{record} {own} {labels} ? {numbers} {atom.number:<3} {atom.chain} 1")
        if atom.chain == "A" and atom.number in (11, 15):
            anisotropic.append(f"{serial} 0.20 0.21 0.22 0.001 0.002 0.003")
    tensor = ["id", *(f"U[{i}][{j}]" for i, j in ("11", "22", "33", "12", "13", "23"))]
    lines = ["loop_", *(f"_atom_site.{tag}" for tag in _SITE.split()), *rows, "#"]
    lines += ["loop_", *(f"_atom_site_anisotrop.{tag}" for tag in tensor), *anisotropic, "#", ""]
    return (head + "\n".join(lines)).replace("\n", end).encode()


def write(path, end="\n"):
    path.write_bytes((mmcif if path.suffix == ".cif" else pdb)(end))
    return path


def making_trans():
    """The number of the suggestion that does so to the peptide before Met A13."""
    result = pc.check(table(model()))
    return [each.name for each in result.suggest(result.find("A", 13), "peptide")].index("make trans") + 1


def difference(before, after):
    """The lines that only the first has, and those that only the second has. The rest must be in the same order."""
    old, new = (each.decode().splitlines(keepends=True) for each in (before, after))
    gone, come = set(old) - set(new), set(new) - set(old)
    assert [line for line in old if line not in gone and line.strip() not in ("#", "loop_")] == [
        line for line in new if line not in come and line.strip() not in ("#", "loop_")
    ]
    return [line.rstrip() for line in old if line in gone], [line.rstrip() for line in new if line in come]


def positions(path):
    """As gemmi reads them, by chain, number, residue and name."""
    import gemmi

    return {
        (each.chain.name, each.residue.seqid.num, each.residue.name, each.atom.name): np.array(each.atom.pos.tolist())
        for each in gemmi.read_structure(str(path))[0].all()
    }
