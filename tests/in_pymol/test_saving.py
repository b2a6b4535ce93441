"""`phisical_save` after PyMOL's own edits. What it writes is judged by its lines, and by gemmi."""

from dataclasses import replace

import gemmi
import numpy as np
import pytest

from support import headers, peptides
from support.headers import difference, positions
from support.pymol_window import click, run_until

both_formats = pytest.mark.parametrize("source", [".pdb", ".cif"], indirect=True)


@pytest.fixture
def source(cmd, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    cmd.load(str(path := headers.write(tmp_path / f"round 1{getattr(request, 'param', '.pdb')}")))
    return path


def saved(cmd, source, name="round_1"):
    """The structure as gemmi reads it, and the lines that have gone and come. Its atoms are those in PyMOL."""
    cmd.phisical_save(output := source.with_stem("out"), name)
    shown = {}
    cmd.iterate_state(1, name, "shown[chain, resv, resn, name] = x, y, z", space={"shown": shown})
    written = positions(output)
    assert written.keys() == shown.keys()
    assert max(np.abs(written[key] - shown[key]).max() for key in shown) < 0.0006
    return gemmi.read_structure(str(output)), *difference(source.read_bytes(), output.read_bytes())


def refusal(cmd, *arguments, **options):
    import pymol

    with pytest.raises(pymol.CmdException) as caught:
        cmd.phisical_save(*arguments, **options)
    return str(caught.value)


def links(structure):
    return sorted(f"{each.partner1} {each.partner2}" for each in structure.connections)


@both_formats
def test_a_repair_changes_its_atoms_and_its_cis_record(cmd, source):
    assert saved(cmd, source)[1:] == ([], [])
    cmd.phisical_color()
    cmd.phisical_suggest("A/13/", part="peptide", apply=headers.making_trans(), copies=0)
    structure, gone, come = saved(cmd, source)
    assert [each.partner_n.chain_name for each in structure.cispeps] == ["B"]
    assert len(structure.connections) == 2
    assert all(line.startswith("ATOM") for line in come)
    assert len(gone) > len(come) > 2
    cmd.phisical_undo()
    assert saved(cmd, source)[1:] == ([], [])


@both_formats
@pytest.mark.parametrize("how", ["align", "rotate", "drag", "alter_state"])
def test_the_frame_is_the_files_after_the_model_has_moved_as_a_whole(cmd, source, how):
    cmd.phisical_suggest("A/11/", apply=1)
    cmd.alter("resi 101", "b = 99")
    cmd.phisical_save(expected := source.with_stem("expected"))
    if how == "align":
        cmd.load(str(source), "other")
        cmd.transform_selection("other", [0, 1, 0, 5, 0, 0, 1, 60, 1, 0, 0, -7, 0, 0, 0, 1])
        cmd.rotate("x", 33, "other")
        cmd.align("round_1", "other")
    elif how == "alter_state":
        cmd.alter_state(1, "round_1", "x, y, z = y + 3.3333, z, x")
    else:
        cmd.rotate([1, 2, 3], 70, **({"object": "round_1"} if how == "drag" else {"selection": "round_1"}))
    outcome = cmd.phisical_save(output := source.with_stem("out"), "round_1")
    assert "frame of its file" in str(outcome)
    assert all(np.abs(xyz - positions(expected)[key]).max() < 0.0011 for key, xyz in positions(output).items())
    assert (
        difference(source.read_bytes(), output.read_bytes())[0]
        == difference(source.read_bytes(), expected.read_bytes())[0]
    )


def test_a_chain_that_was_moved_alone_stays_where_it_was_put(cmd, source):
    cmd.translate([5, 0, 0], "chain A", camera=0)
    _, _, come = saved(cmd, source)
    assert len(come) == cmd.count_atoms("chain A")


def test_a_model_that_pymol_fits_into_its_cell_is_not_stretched(cmd, source):
    scale = "".join(
        f"SCALE{row + 1}    {''.join(f'{0.011 * (row == each):10.6f}' for each in range(3))}{0:15.5f}\n"
        for row in range(3)
    )
    source.write_bytes(source.read_bytes().replace(b"ATOM      1 ", scale.encode() + b"ATOM      1 "))
    cmd.delete("all")
    cmd.load(str(source))
    assert not np.allclose(cmd.get_coords("B/20/CA"), positions(source)["B", 20, "VAL", "CA"], atol=0.1)
    cmd.rotate("x", 20, "all")
    cmd.alter("B/20/CA", "q = 0.5")
    assert cmd.phisical_save("out.pdb")[2:6] == (0, 0, 0, 1)


@both_formats
def test_deleted_atoms_take_their_records_along(cmd, source):
    cmd.remove("resn NAG or A/2/ or B/5/SG or B/13/ or B/20/")
    structure, gone, come = saved(cmd, source)
    assert links(structure) == []
    assert [each.partner_n.chain_name for each in structure.cispeps] == ["A"]
    if source.suffix == ".cif":
        assert come == ["_pdbx_refine_tls_group.beg_auth_seq_id 3", "_pdbx_refine_tls_group.end_auth_seq_id 20"]
    else:
        count = cmd.count_atoms("round_1")
        assert {line[:6].strip() for line in gone} == {
            *("HET", "HELIX", "SSBOND", "LINK", "CISPEP", "SITE", "ATOM", "HETATM", "TER", "CONECT", "MASTER")
        }
        assert come == [
            "HELIX    1   1 ASN A    3  GLU A    7  1                                   5",
            "SITE     1 AC1  1 ASN A   3",
            next(line for line in gone if line.startswith("TER"))[:17] + "TYR B  19",
            f"MASTER        2    0    0    1    0    0    1    0{count:5}    2    0    4",
        ]


@both_formats
def test_a_mutation_reaches_the_sequence_of_its_own_chain(cmd, source):
    cmd.wizard("mutagenesis")
    cmd.get_wizard().set_mode("TRP")
    cmd.get_wizard().do_select("A/3/")
    cmd.get_wizard().apply()
    cmd.set_wizard()
    structure, _, _ = saved(cmd, source)
    structure.setup_entities()
    for chain, name in (("A", "TRP"), ("B", "ASN")):
        polymer = structure[0][chain].get_polymer()
        assert structure.get_entity_of(polymer).full_sequence == [each.name for each in polymer]
        assert polymer[2].name == name
    assert links(structure) == ["A/CYS 5/SG B/CYS 5/SG"]
    assert not structure.mod_residues
    if source.suffix == ".cif":
        table = gemmi.cif.read("out.cif")[0].find("_entity_poly.", ["pdbx_strand_id", "pdbx_seq_one_letter_code"])
        assert {row[0]: row[1][:4] for row in table} == {"A": "ARWD", "B": "ARND"}


@both_formats
def test_added_atoms_join_their_residues_and_change_no_other_line(cmd, source):
    cmd.h_add("A/16/ or B/20/")
    cmd.pseudoatom("round_1", name="O", resn="HOH", resi=201, chain="B", segi="", elem="O", pos=[1, 2, 3], b=33)
    cmd.pseudoatom("round_1", name="ZN", resn="ZN", resi=1, chain="Z", segi="", elem="Zn", pos=[9, 2, 3])
    cmd.pseudoatom("round_1", name="N", resn="GLY", resi=21, chain="A", segi="", elem="N", pos=[9, 9, 3])
    structure, gone, come = saved(cmd, source)
    assert [line[:3] for line in gone] == ["TER", "MAS"] * (source.suffix == ".pdb")
    assert sum(line.startswith(("ATOM", "HETATM")) for line in come) == cmd.count_atoms("hydro") + 3
    serials = [each.atom.serial for each in structure[0].all()]
    assert len(set(serials)) == len(serials)
    structure.setup_entities()
    assert [len(structure[0][chain].get_polymer()) for chain in "AB"] == [21, 20]
    assert (structure[0]["B"][20][0].b_iso, structure[0]["Z"][0][0].element.name) == (33, "Zn")


@both_formats
def test_new_labels_reach_the_header(cmd, source):
    cmd.alter("chain A", "chain = 'X'; resv += 100")
    cmd.alter("resn NAG and name C1", "name = 'C9'; q = 0.25")
    cmd.alter("X/115/OG", "b = 77.7")
    cmd.sort()
    structure, _, _ = saved(cmd, source)
    assert links(structure) == ["X/ASN 103/ND2 X/NAG 201/C9", "X/CYS 105/SG B/CYS 5/SG"]
    assert sorted(str(each.partner_n) for each in structure.cispeps) == ["B/MET 13/", "X/MET 113/"]
    serine, sugar = structure[0]["X"][14], structure[0]["X"][20]
    assert (serine["OG"][0].b_iso, sugar[0].occ) == pytest.approx((77.7, 0.25))
    assert [atom.name for atom in serine if not atom.aniso.nonzero()] == ["OG"]
    assert len(structure.get_entity_of(structure[0]["X"].get_polymer()).full_sequence) == 20


@both_formats
@pytest.mark.parametrize("seed", range(4))
def test_any_mixture_of_edits_gives_pymols_atoms_and_no_link_to_nothing(cmd, source, seed):
    rng = np.random.default_rng(seed)
    edits = (
        cmd.remove,
        cmd.h_add,
        lambda atoms: cmd.translate(rng.normal(size=3).tolist(), atoms, camera=0),
        lambda atoms: cmd.alter(atoms, "b += 1; q = 0.5"),
        lambda atoms: cmd.alter(f"byres {atoms}", "resn = 'UNK'"),
        lambda atoms: cmd.alter(f"byres {atoms}", "resv += 200"),
    )
    for _ in range(12):
        place = f"round_1 and chain {rng.choice(['A', 'B'])} and resi {rng.choice([3, 5, 12, 13, 15, 20, 101])}"
        edits[rng.integers(len(edits))](f"({place} and {rng.choice(['all', 'backbone', 'sidechain'])})")
    structure, _, _ = saved(cmd, source)
    partners = [partner for link in structure.connections for partner in (link.partner1, link.partner2)]
    assert all(structure[0].find_cra(partner).atom for partner in partners)
    assert all(structure[0].find_cra(each.partner_n).residue for each in structure.cispeps)
    assert sum(each.atom.b_iso for each in structure[0].all()) == pytest.approx(
        sum(atom.b for atom in cmd.get_model("round_1").atom)
    )


@pytest.mark.parametrize("suffix", [".pdb", ".cif"])
def test_each_state_is_saved_as_its_own_model(cmd, tmp_path, suffix):
    builds = [peptides.shifted(peptides.peptide(angles={2: {"chi1": 60 * model}}), model) for model in (1, 2, 3)]
    atoms = [replace(atom, model=model) for model, build in enumerate(builds, 1) for atom in build]
    cmd.load(str(source := peptides.write(tmp_path / f"nmr{suffix}", atoms)))
    cmd.split_states("nmr", 3, 3)
    cmd.intra_fit("nmr and name CA")
    for name, state, model in (("nmr", 2, 2), ("nmr_0003", 1, 3)):
        cmd.translate([0.5, 0, 0], f"{name} and resi 5 and name OG", state, camera=0)
        cmd.phisical_save(output := tmp_path / f"out{suffix}", name, source)
        expected = peptides.shifted(
            atoms, (0.5, 0, 0), lambda atom, model=model: (atom.name, atom.model) == ("OG", model)
        )
        assert (
            output.read_text().split() == peptides.write(tmp_path / f"expected{suffix}", expected).read_text().split()
        )


def test_the_source_is_replaced_only_when_asked(cmd, source):
    twin = headers.write(source.with_suffix(".cif"))
    cmd.alter("A/1/CA", "b = 1")
    assert "option overwrite" in refusal(cmd, source.name)
    assert "option overwrite" in refusal(cmd, source.name, like=twin.name)
    assert source.read_bytes() == headers.pdb()
    cmd.do(f'phisical_save "{source.name}", overwrite=1')
    cmd.sync()
    assert [len(each) for each in difference(headers.pdb(), source.read_bytes())] == [1, 1]


def test_an_output_with_the_objects_name_can_be_saved_again(cmd, source):
    for b_factor in (1, 2):
        cmd.alter("A/1/CA", f"b = {b_factor}")
        assert cmd.phisical_save("round_1.cif").source == source.name
        assert gemmi.read_structure("round_1.cif")[0][0][0]["CA"][0].b_iso == b_factor


def test_another_model_is_refused(cmd, source, tmp_path):
    other = peptides.write(tmp_path / "other.pdb", peptides.peptide("GLY GLY TRP", {2: {"phi": 60}})[4:])
    structure = gemmi.read_structure(str(source))
    rng = np.random.default_rng(0)
    for each in structure[0].all():
        each.atom.pos += gemmi.Position(*rng.normal(0, 0.1, 3))
        each.atom.b_iso += 1
    structure.write_pdb("refined.pdb")
    assert ["another model" in refusal(cmd, "out.pdb", like=each) for each in (other, "refined.pdb")] == [True, True]
    assert "only a part" in refusal(cmd, "out.pdb", "chain A")
    cmd.load("refined.pdb", "unknown")
    (tmp_path / "refined.pdb").unlink()
    assert "option like" in refusal(cmd, "out.pdb", "unknown")
    assert "round_1, unknown" in refusal(cmd, "out.pdb")
    assert not (tmp_path / "out.pdb").exists()


def test_the_save_button_proposes_a_name_beside_the_source(window, cmd, source):
    from pymol.Qt import QtCore, QtWidgets

    from phisical_pymol.commands import viewer

    cmd.phisical_inspect("A/11/")
    cmd.phisical_suggest(apply=1)
    timer = QtCore.QTimer(interval=50)
    timer.timeout.connect(lambda: (dialog := QtWidgets.QApplication.activeModalWidget()) and dialog.accept())
    timer.start()
    button, output = viewer().dock.panel.save, source.with_stem("round 1_mended")
    run_until(button.isVisible)
    click(button, button.width() / 2, button.height() / 2)
    run_until(output.exists)
    timer.stop()
    assert np.abs(positions(output)["A", 11, "LEU", "CD1"] - cmd.get_coords("round_1 and A/11/CD1")).max() < 0.0006
