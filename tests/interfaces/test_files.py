"""A file as users really save it gives the rows of the clean one, and a bad one a line that says why."""

import gzip
import zlib

import gemmi
import pytest
from Bio.PDB import MMCIFParser, PDBParser
from Bio.PDB.vectors import calc_dihedral
from numpy import degrees

import phisical_core as pc
from phisical_core.reading import reader

from support.compare import assert_same_rows, assert_same_scores
from support.peptides import at, change, cif_text, flawed, pdb_text, peptide, rows, shifted, with_conformers, write
from support.places import shipped_with_pymol

ATOMS = flawed()
PDB, CIF = pdb_text(ATOMS), cif_text(ATOMS)


def atom_lines(text, edit):
    return "".join(
        edit(line[:-1], n) + "\n" if line.startswith("ATOM") else line for n, line in enumerate(text.splitlines(True))
    )


SAVED = {
    "plain.pdb": PDB.encode(),
    "PDB1ABC.ENT.GZ": gzip.compress(PDB.encode()),
    "assembly.pdb1": PDB.encode(),
    "unpacked by a browser.pdb.gz": PDB.encode(),
    "windows.pdb": b"\xef\xbb\xbf" + PDB.replace("\n", "\r\n").encode(),
    "Ångström 蛋白.pdb": f"REMARK   1 1.5 Å, Müller\n{PDB}".encode("latin-1"),
    "pasted.pdb": PDB.replace(" ", "\xa0").encode(),
    "rosetta.pdb": f"{PDB}atom_pair_constraint 12.3\n".encode(),
    "old.pdb": atom_lines(PDB, lambda line, n: f"{line[:72]}1ABC{n + 98:4}").encode(),
    "short lines.pdb": atom_lines(PDB, lambda line, n: line[:54]).removesuffix("\nEND\n").encode(),
    "left-justified.pdb": atom_lines(PDB, lambda line, n: f"{line[:12]}{line[13:16]} {line[16:66]}").encode(),
    "odd charge.pdb": atom_lines(PDB, lambda line, n: f"{line[:78]}+1").encode(),
    "plain.cif": CIF.encode(),
    "pasted.cif": CIF.replace(" ", "\xa0").encode(),
    "WINDOWS.CIF": b"\xef\xbb\xbf" + f"# Müller\n\n{CIF}".replace("\n", "\r\n").encode(),
    "named wrongly.pdb": CIF.encode(),
    "restraints first.cif": f"data_comp_list\n_chem_comp.id LIG\n{CIF}".encode(),
    "predicted.cif": cif_text(
        ATOMS,
        (
            "id",
            "type_symbol",
            "label_alt_id",
            "occupancy",
            "B_iso_or_equiv",
            "auth_seq_id",
            "auth_asym_id",
            "pdbx_PDB_model_num",
        ),
    ).encode(),
}
BAD = {
    "empty.pdb": (b" \n", "empty"),
    "sequence.pdb": (b">sp|P1|protein\nMKVLA\n", "not a PDB or mmCIF structure"),
    "picture.pdb": (bytes(range(256)) * 9, "not a PDB or mmCIF structure"),
    "reflections.cif": (b"data_r1abcsf\n_cell.length_a 10\n", "no atoms found"),
    "cut.pdb": (PDB[: 81 * 20 + 40].encode(), "truncated"),
    "cut in a number.pdb": (PDB[: 81 * 20 + 58].encode(), "truncated"),
    "cut.cif": (CIF[:-20].encode(), "truncated"),
    "cut.pdb.gz": (gzip.compress(PDB.encode())[:900], "truncated"),
    "water.pdb": (pdb_text(change(ATOMS[3:4], residue="HOH")).encode(), "no amino-acid residues"),
}


@pytest.mark.parametrize("name", SAVED)
def test_files_as_users_save_them(tmp_path, name):
    (tmp_path / name).write_bytes(SAVED[name])
    assert_same_rows(pc.check(tmp_path / name).records(), rows(ATOMS))


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_gets_one_line_with_its_name_and_the_cause(tmp_path, name):
    (tmp_path / name).write_bytes(BAD[name][0])
    with pytest.raises(pc.PhisicalError, match=f"^.*{name}: .*{BAD[name][1]}.*$"):
        pc.check(tmp_path / name)


def test_what_is_not_a_file_is_named_too(tmp_path):
    for source, words in ((tmp_path / "no.pdb", "no.pdb: No such file"), (tmp_path, "folder"), (42, "type int")):
        with pytest.raises(pc.PhisicalError, match=words):
            pc.check(source)


def test_input_over_the_limit_is_refused(tmp_path, monkeypatch):
    with (tmp_path / "huge.pdb").open("wb") as file:
        file.truncate(2**30 + 1)
    with pytest.raises(pc.PhisicalError, match="1 GiB"):
        pc.check(tmp_path / "huge.pdb")
    monkeypatch.setattr(reader, "MAX_BYTES", 2**20)
    (tmp_path / "packed.pdb.gz").write_bytes(gzip.compress(b" " * (2**20 + 1), zlib.Z_BEST_SPEED))
    with pytest.raises(pc.PhisicalError, match="1 GiB"):
        pc.check(tmp_path / "packed.pdb.gz")
    text = "".join(f"REMARK {number**5 % 999_983}\n" for number in range(90_000))
    for name, content in (("over.gz", text + PDB), ("under.gz", text[: 2**19] + "\n" + PDB)):
        (tmp_path / name).write_bytes(gzip.compress(content.encode()))
    assert len(pc.check(tmp_path / "under.gz")) == 21
    with pytest.raises(pc.PhisicalError, match="1 GiB"):
        pc.check(tmp_path / "over.gz")


@pytest.mark.parametrize(
    ("suffix", "atoms"),
    [
        ("pdb", change(ATOMS, chain="")),
        ("pdb", change(change(ATOMS, at(9), residue="HISD"), at(1), residue="NALA")),
        ("pdb", ATOMS + change(shifted(ATOMS, (0, 0, 40)), segment="PROB")),
        ("pdb", ATOMS + change(peptide(), model=2)),
        ("cif", change(ATOMS, chain="a-very-long-name")),
        ("cif", ATOMS + change(peptide(), model=2)),
    ],
    ids=["blank chain", "four-letter names", "segments", "models", "long chain", "models in mmCIF"],
)
def test_labels_come_through(tmp_path, suffix, atoms):
    assert_same_rows(pc.check(write(tmp_path / f"a.{suffix}", atoms)).records(), rows(atoms))


def test_hybrid_36_numbers(tmp_path):
    path = write(tmp_path / "a.pdb", change(peptide(), number=lambda atom: f"A00{atom.number}"))
    assert [row["number"] for row in pc.check(path).records()] == [10001, 10002, 10003, 10004, 10005]


@pytest.mark.parametrize(
    ("between", "models"), [("END\n", [1, 2]), ("MODEL        7\n", [1, 2]), ("TER\n", [1, 1]), ("", [1, 1])]
)
def test_a_second_molecule_is_never_lost(tmp_path, between, models):
    first, second = peptide(), shifted(peptide(angles={2: {"chi1": 0}}), (0, 30, 0))
    (tmp_path / "a.pdb").write_text(pdb_text(first).replace("END\n", between) + pdb_text(second))
    found = sorted(pc.check(tmp_path / "a.pdb").records(), key=lambda row: row["number"])
    assert [row["model"] for row in found[:2]] == models
    assert_same_scores(found[::2] + found[1::2], rows(first) + rows(second))


def test_gemmi_and_biopython_objects_give_the_rows_of_the_file(tmp_path):
    atoms = with_conformers(peptide(), peptide(angles={3: {"chi2": 60}})) + change(ATOMS, model=2)
    for name, parser in (("a.pdb", PDBParser(QUIET=True)), ("a.cif", MMCIFParser(QUIET=True))):
        path = write(tmp_path / name, atoms)
        structure = parser.get_structure("a", path)
        for source in (gemmi.read_structure(str(path)), structure):
            assert_same_rows(pc.check(source).records(), rows(atoms))
        assert_same_scores(pc.check(structure[1]["A"]).records(), rows(ATOMS))


def test_angles_match_biopythons():
    structure = PDBParser(QUIET=True).get_structure("1tii", shipped_with_pymol("1tii.pdb"))
    found = pc.check(structure).records()
    structure.atom_to_internal_coordinates()
    compared = 0
    for row in found:
        residue = structure[0][row["chain"]][row["number"]]
        expected = {
            term: residue.internal_coord.get_angle(term)
            for term in ("omega", "phi", "psi", "chi1", "chi2", "chi4", "chi5")
        }
        if row["residue"] in ("PRO", "MET"):
            path = ("CB", "CG", "CD", "N") if row["residue"] == "PRO" else ("CB", "CG", "SD", "CE")
            expected["chi3"] = degrees(calc_dihedral(*(residue[name].get_vector() for name in path)))
        for term, angle in expected.items():
            if angle is not None:
                assert (row[term] - angle + 180) % 360 == pytest.approx(180, abs=0.01), (term, row)
                compared += 1
    assert compared > 3000
