"""`phisical save`, where there is no gemmi."""

from dataclasses import replace

import numpy as np
import pytest

from support import headers, peptides
from support.headers import difference

both_formats = pytest.mark.parametrize("source", [".pdb", ".cif"], indirect=True)


@pytest.fixture
def source(cx, tmp_path, request):
    (tmp_path / "data").mkdir()
    path = headers.write(tmp_path / "data" / f"in{getattr(request, 'param', '.pdb')}")
    cx(f'open "{path}"')
    return path


def places(atoms):
    residues = atoms.residues
    labels = zip(residues.chain_ids, residues.numbers.tolist(), residues.names, atoms.names, strict=True)
    return dict(zip(labels, atoms.coords, strict=True))


def saved(cx, source):
    """The lines that have gone and come. ChimeraX reads from the file the atoms that it has."""
    output = source.parent.with_name(f"out{source.suffix}")
    cx(f'phisical save "{output}" #1')
    written, shown = places(cx(f'open "{output}" id #9')[0].atoms), places(cx.atoms("#1"))
    cx("close #9")
    assert written.keys() == shown.keys()
    assert max(np.abs(written[key] - shown[key]).max() for key in shown) < 0.0006
    return difference(source.read_bytes(), output.read_bytes())


@both_formats
def test_a_repair_changes_its_atoms_and_its_cis_record(cx, source):
    cx("turn x 40 models #1")
    assert saved(cx, source) == ([], [])
    cx(f"phisical suggest /A:13 part peptide apply {headers.making_trans()} copies false")
    gone, come = saved(cx, source)
    assert "atoms moved" in cx.said()
    assert [line[0] for line in gone if "LYS" in line and "MET" in line] in (["C"], ["1"])
    assert len(come) > 2
    assert all(line.startswith("ATOM") for line in come)
    cx("move x 7 atoms #1")
    output = source.with_stem("moved")
    cx(f'phisical save "{output}"')
    assert difference(source.read_bytes(), output.read_bytes())[0] == gone


@both_formats
def test_a_mutation_and_a_deletion_are_carried_over(cx, source):
    cx("swapaa /A:3 PHE")
    cx("delete /B:5@SG")
    gone, come = saved(cx, source)
    assert sum(line.startswith(("LINK", "SSBOND", "covale", "disulf")) for line in gone) == 2
    assert any("ARG PHE ASP" in line or "ARFD" in line for line in come)
    assert not any(" B " in line and line.startswith("ATOM") for line in come)


def test_what_chimerax_renames_or_leaves_out_is_no_edit(cx, tmp_path):
    atoms = peptides.peptide("ALA ILE SER ALA")
    atoms = peptides.change(atoms, peptides.at(2, "CD1"), name="CD")
    second_type = [replace(atom, residue="GLY", altloc="B") for atom in atoms if peptides.at(3, "N", "CA")(atom)]
    atoms = peptides.change(atoms, peptides.at(3), altloc="A") + peptides.shifted(second_type, 0.1)
    source = peptides.write(tmp_path / "in.pdb", peptides.change(peptides.in_blocks(atoms), segment="PROA"))
    cx(f'open "{source}"')
    cx("move x 0.25 atoms :2@CD,CD1")
    cx(f'phisical save "{tmp_path / "out.pdb"}"')
    (before,), (after,) = difference(source.read_bytes(), (tmp_path / "out.pdb").read_bytes())
    assert (after[:30] + after[38:], float(after[30:38]) - 0.25) == (
        before[:30] + before[38:],
        pytest.approx(float(before[30:38])),
    )


@pytest.mark.parametrize("option", ["", "coordsets true"])
def test_all_the_models_of_an_ensemble_are_saved(cx, tmp_path, option):
    builds = [peptides.peptide(angles={2: {"chi1": 60 * model}}) for model in (1, 2, 3)]
    atoms = [replace(atom, model=model) for model, build in enumerate(builds, 1) for atom in build]
    cx(f'open "{peptides.write(tmp_path / "nmr.pdb", atoms)}" {option}')
    cx("coordset #1 2" if option else "hide #1.2 models")
    cx(f"move x 0.5 atoms {'#1' if option else '#1.2'}:5@OG")
    cx(f'phisical save "{tmp_path / "out.pdb"}"')
    expected = peptides.shifted(atoms, (0.5, 0, 0), lambda atom: (atom.name, atom.model) == ("OG", 2))
    assert (tmp_path / "out.pdb").read_text() == peptides.pdb_text(expected)


def test_refusals(cx, source, tmp_path):
    from chimerax.core.errors import UserError

    other = peptides.write(tmp_path / "other.pdb", peptides.peptide("GLY GLY TRP", {2: {"phi": 60}})[4:])
    cx("setattr /A:1@CA atoms bfactor 1")
    for words, cause in (
        (f'"{source}"', "option overwrite"),
        (f'"{tmp_path / "out.pdb"}" like "{other}"', "another model"),
        (f'"{tmp_path / "out.cif"}"', "needs gemmi"),
    ):
        with pytest.raises(UserError, match=cause):
            cx(f"phisical save {words}")
    assert (source.read_bytes(), list(tmp_path.glob("out*"))) == (headers.pdb(), [])
    cx(f'phisical save "{source}" overwrite true')
    assert [line[60:66] for line in difference(headers.pdb(), source.read_bytes())[1]] == ["  1.00"]
