"""`Result.apply` and `Result.save`. What they write is judged by its lines, and by gemmi."""

import gzip
from dataclasses import replace

import gemmi
import numpy as np
import pytest
from Bio.PDB import PDBParser

import phisical_core as pc
from phisical_core.result import full_check

from support import headers, peptides
from support.headers import difference
from support.places import shared

both_formats = pytest.mark.parametrize("suffix", [".pdb", ".cif"])


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def repair(result, number, name=None, chain="A"):
    found = result.suggest(result.find(chain, number), "peptide" if name else "sidechain", copies=False)
    return next(each for each in found if name in (None, each.name))


def xyz_in(path):
    return np.array(
        [each.atom.pos.tolist() for model in gemmi.read_structure(str(path), False) for each in model.all()]
    )


def cis_in(path):
    return {
        (each.partner_n.chain_name, each.partner_n.res_id.seqid.num, max(each.model_num, 1)): each.reported_angle
        for each in gemmi.read_structure(str(path)).cispeps
    }


def nudged(result, *atoms):
    xyz = result.xyz.copy()
    xyz[list(atoms)] += 0.125
    return result.moved(xyz)


def test_applying_gives_what_checking_the_new_atoms_gives():
    atoms = peptides.flawed()
    result = full_check(peptides.table(atoms))
    first, second = repair(result, 11), repair(result, 2)
    mended = result.apply(first).apply(second)
    assert mended.records() == peptides.rows(peptides.applied(peptides.applied(atoms, first), second))
    assert [each.records([10])[0]["category"] == "outlier" for each in (result, mended)] == [True, False]


def test_a_suggestion_for_other_coordinates_or_atoms_is_refused():
    result = full_check(peptides.table(peptides.flawed()))
    suggestion = repair(result, 11)
    for other in (result.moved(result.xyz + 1), result.apply(suggestion), result.apply(repair(result, 11, "make cis"))):
        with pytest.raises(pc.PhisicalError, match="other coordinates"):
            other.apply(suggestion)
    with pytest.raises(pc.PhisicalError, match="another structure"):
        full_check(peptides.table(peptides.flawed()[5:])).apply(suggestion)
    with pytest.raises(pc.PhisicalError, match="not a list"):
        result.apply([suggestion])


@both_formats
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_only_the_moved_atoms_change_and_they_lose_their_anisotropy(tmp_path, suffix, end):
    source, output = headers.write(tmp_path / f"in{suffix}", end), tmp_path / f"out{suffix}"
    result = full_check(source)
    mended = result.apply(repair(result, 11))
    moved = np.flatnonzero(np.abs(mended.xyz - result.xyz).max(1) > 0.0005)
    assert mended.save(output).moved == len(moved) > 2
    gone, come = difference(source.read_bytes(), output.read_bytes())
    # The cis peptide two residues on gives way a little, and its record follows.
    gone, come = ([line for line in lines if not ("LYS" in line and "MET" in line)] for lines in (gone, come))
    expected = [atom.chain == "A" and atom.number in (11, 15) for atom in headers.model()]
    lost = sum(expected[index] for index in moved)
    assert (len(gone), len(come), lost > 2) == (len(moved) + lost, len(moved), True)
    assert output.read_bytes().count(end.encode()) == source.read_bytes().count(end.encode()) - lost
    output.write_bytes(output.read_bytes().replace(end.encode(), b"\n"))
    assert np.abs(xyz_in(output) - mended.xyz).max() < 0.00051
    anisotropic = [each.atom.aniso.nonzero() for each in gemmi.read_structure(str(output), False)[0].all()]
    assert anisotropic == [was and index not in moved for index, was in enumerate(expected)]


@both_formats
def test_cis_records_follow_the_peptides(tmp_path, suffix):
    result = full_check(headers.write(tmp_path / f"in{suffix}"))
    result = result.apply(repair(result, 13, "make trans"))
    result = result.apply(repair(result, 15, "make cis", "B"))
    result.save(output := f"out{suffix}")
    found = cis_in(output)
    assert set(found) == {("B", 13, 1), ("B", 15, 1)}
    chain = gemmi.read_structure(output)[0]["B"]
    for (_, number, _), stated in found.items():
        assert stated == pytest.approx(np.degrees(gemmi.calculate_omega(chain[number - 2], chain[number - 1])), abs=0.1)


@both_formats
def test_a_file_gets_its_first_cis_record_and_loses_its_last(tmp_path, suffix):
    atoms = [replace(atom, model=model) for model in (1, 2) for atom in peptides.peptide("ALA SER PRO ALA ALA")]
    source = peptides.write(tmp_path / f"in{suffix}", atoms)
    result = full_check(source)
    row = result.find("A", 3, model=2)
    result.apply(next(each for each in result.suggest(row, "peptide") if each.name == "make cis")).save(f"cis{suffix}")
    assert set(cis_in(f"cis{suffix}")) == {("A", 3, 2)}
    full_check(f"cis{suffix}").moved(result.xyz).save(back := tmp_path / f"back{suffix}")
    assert back.read_bytes().replace(b"#\n", b"").split() == source.read_bytes().split()


ODD_LINES = {
    "indented": lambda line: "\t " + line,
    "long serial": lambda line: line[:6] + "1" + line[6:11].replace(" ", "0") + line[11:],
    "short": lambda line: line[:54],
    "by blanks": lambda line: " ".join([line[:27], line[30:38], line[38:46], line[46:54], "-0.1234 1.8240"]),
    "lower case": lambda line: line[:6].lower() + line[6:] + "  née",
}


@pytest.mark.parametrize("odd", ODD_LINES.values(), ids=ODD_LINES)
def test_odd_columns_stay_as_they_are(tmp_path, odd):
    def text(atoms):
        lines = peptides.pdb_text(atoms).splitlines()
        return "\ufeff" + "\n".join(odd(line) if line.startswith("ATOM") else line for line in lines)

    atoms = peptides.with_conformers(peptides.peptide(), peptides.peptide(angles={2: {"chi1": 180}}))
    chosen = [0, next(index for index, atom in enumerate(atoms) if atom.altloc == "B"), len(atoms) - 1]
    (tmp_path / "in.pdb").write_text(text(atoms), "utf-8")
    nudged(full_check("in.pdb"), *chosen).save("out.pdb")
    expected = peptides.shifted(atoms, 0.125, lambda atom: atom in [atoms[index] for index in chosen])
    assert (tmp_path / "out.pdb").read_text("utf-8") == text(expected)


def test_an_mmcif_file_may_have_any_layout(tmp_path):
    """Two blocks, a chain in two pieces, rows over two lines, comments, quotes and more digits."""
    atoms = peptides.peptide()
    rows = peptides.cif_text(atoms[3:] + atoms[:3]).replace("loop_\n_", "loop_ _").replace(" ? ", "\n  ? # a b\n")
    (tmp_path / "in.cif").write_text(source := rows.replace(" 1 20 ", "04 1 20 ") * 2)
    mended = nudged(result := full_check("in.cif"), 0, len(atoms) - 1, len(atoms) + 5)
    mended.save("out.cif")
    assert np.abs(full_check("out.cif").xyz - mended.xyz).max() < 0.0006
    assert sum(a != b for a, b in zip(source.split(), (tmp_path / "out.cif").read_text().split(), strict=True)) <= 9
    result.save("out.cif")
    assert (tmp_path / "out.cif").read_text() == source


@pytest.mark.parametrize("source", ["in.pdb.gz", "in.cif.gz"])
@pytest.mark.parametrize("output", ["out.pdb", "out.cif", "out.ent.gz", "OUT.CIF.GZ"])
def test_the_outputs_name_decides_its_format(tmp_path, source, output):
    (tmp_path / source).write_bytes(gzip.compress(headers.pdb() if "pdb" in source else headers.mmcif()))
    result = full_check(source)
    result = result.apply(repair(result, 13, "make trans", "B"))
    result.save(output)
    data = (gzip.decompress if "gz" in output.lower() else bytes)((tmp_path / output).read_bytes())
    assert data.startswith(b"data_") == ("cif" in output.lower())
    (plain := tmp_path / ("plain.cif" if "cif" in output.lower() else "plain.pdb")).write_bytes(data)
    assert np.abs(np.sort(xyz_in(plain), 0) - np.sort(result.xyz, 0)).max() < 0.00051
    structure = gemmi.read_structure(str(plain))
    assert (len(structure.connections), set(cis_in(plain))) == (2, {("A", 13, 1)})
    assert structure[0]["A"][14][0].aniso.u11 == pytest.approx(0.2)


def test_a_dialect_that_gemmi_misreads_is_converted_too(tmp_path):
    lines = peptides.pdb_text(peptides.peptide()).splitlines()
    (tmp_path / "in.pdb").write_text("\n".join([*map(ODD_LINES["by blanks"], lines[:-1]), "END"]))
    (result := full_check("in.pdb")).save("out.cif")
    assert np.abs(xyz_in("out.cif") - result.xyz).max() < 0.00051


def test_the_source_is_replaced_only_when_asked(tmp_path, monkeypatch):
    source = headers.write(tmp_path / "in.pdb")
    (tmp_path / "link.pdb").symlink_to(source)
    result = nudged(full_check("in.pdb"), 7)
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    for name in ("../in.pdb", "../link.pdb"):
        with pytest.raises(pc.PhisicalError, match="overwrite=True"):
            result.save(name)
    with pytest.raises(pc.PhisicalError, match=r"\.pdb or \.cif"):
        result.save("map.mtz")
    assert source.read_bytes() == headers.pdb()
    assert [result.save("in.pdb").moved, nudged(result, 8).save("in.pdb").moved] == [1, 2]
    assert [result.save(source, overwrite=True).moved, nudged(result, 8).save(source, overwrite=True).moved] == [1, 2]
    assert source.read_bytes() == (tmp_path / "elsewhere" / "in.pdb").read_bytes()


def test_a_source_that_has_changed_or_gone_loses_nothing(tmp_path):
    result = nudged(full_check(source := headers.write(tmp_path / "in.pdb")), 7)
    result.save(expected := tmp_path / "expected.pdb")
    source.write_bytes(later := b"REMARK later\n" + headers.pdb())
    with pytest.raises(pc.PhisicalError, match="has changed since"):
        result.save(source, overwrite=True)
    assert source.read_bytes() == later
    for cause in ("changed", "gone"):
        with pytest.warns(UserWarning, match=f"has {cause} since"):
            result.save(output := tmp_path / f"{cause}.pdb")
        assert output.read_bytes() == expected.read_bytes()
        source.unlink(missing_ok=True)


def test_what_a_pdb_file_cannot_hold_is_refused(tmp_path):
    result = full_check(headers.write(tmp_path / "in.pdb"))
    with pytest.raises(pc.PhisicalError, match="no room"):
        result.moved(result.xyz - 2000).save("out.pdb")
    assert not (tmp_path / "out.pdb").exists()
    result.moved(result.xyz - 2000).save("out.cif")
    with pytest.raises(pc.PhisicalError, match="no room"):
        full_check("out.cif").save("out.pdb")
    assert np.abs(np.sort(xyz_in("out.cif"), 0) - np.sort(result.xyz - 2000, 0)).max() < 0.001


@both_formats
@pytest.mark.parametrize("kind", ["gemmi", "Biopython", "Atoms"])
def test_a_structure_in_memory_is_saved_with_what_it_has(tmp_path, suffix, kind):
    path = str(headers.write(tmp_path / "in.pdb"))
    source = {
        "gemmi": lambda: gemmi.read_structure(path),
        "Biopython": lambda: PDBParser(QUIET=True).get_structure("in", path),
        "Atoms": lambda: peptides.table(headers.model()),
    }[kind]()
    result = full_check(source)
    if kind == "gemmi":
        source.remove_ligands_and_waters()  # after the check, so it does not count
    mended = result.apply(repair(result, 13, "make trans"))
    mended.save(output := f"out{suffix}")
    assert np.abs(np.sort(xyz_in(output), 0) - np.sort(mended.xyz, 0)).max() < 0.00051
    assert headers.positions(output).keys() == headers.positions(path).keys()
    assert set(cis_in(output)) == {("B", 13, 1)}
    assert len(gemmi.read_structure(output).connections) == 2 * (kind == "gemmi")


def test_a_deposited_glycoprotein_keeps_its_header(tmp_path):
    result = full_check(source := shared("cases/4iid.pdb.gz"))
    result.apply(repair(result, 93, "make trans")).save(output := tmp_path / "out.pdb")
    gone, come = difference(gzip.decompress(source.read_bytes()), output.read_bytes())
    assert [line[:32] for line in gone if not line.startswith("ATOM")] == ["CISPEP   2 ASP A   92    SER A  "]
    assert [line[:30] + line[54:] for line in gone[1:]] == [line[:30] + line[54:] for line in come] != []
