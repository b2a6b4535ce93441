"""The one answer, and `mend`. What a change did is measured on the saved file, by gemmi."""

import os
from dataclasses import replace

import gemmi
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from threadpoolctl import threadpool_limits

import phisical_core as pc
from phisical_core.repair import put_back
from phisical_core.result import full_check, mending
from phisical_core.result.advice import setting_of
from phisical_core.structure import side_chain

from support.flips import flipped, peptide_atoms, spread_rows
from support.peptides import Atom, change, flawed, middle, pdb_text, shifted, table, xyz_of
from support.places import shared, shipped_with_pymol


@pytest.fixture(scope="module")
def spoilt(tmp_path_factory):
    """One chain of 1TII, with forks turned backwards and peptides flipped: the true result, the file and the rows."""
    structure, folder = gemmi.read_structure(str(shipped_with_pymol("1tii.pdb"))), tmp_path_factory.mktemp("mend")
    for name in {chain.name for chain in structure[0]} - {"D"}:
        structure[0].remove_chain(name)
    structure.write_pdb(str(folder / "true.pdb"))
    true = full_check(folder / "true.pdb")
    peptides = spread_rows(true, 23)
    forks = [row for row in range(len(true)) if true.label(row).residue in ("VAL", "THR", "ILE")]
    forks = [row for row in forks if true.chances.sidechain[row] < 0.05 and np.abs(peptides - row).min() > 2][::2]
    xyz = flipped(true, peptides)
    for row in forks:
        chain = side_chain(true.assessment.conformation, row)
        xyz[chain.atoms] = chain.turn(np.eye(1, len(chain.chi)) * 180)[0]
    true.moved(xyz).save(folder / "spoilt.pdb")
    return true, folder / "spoilt.pdb", peptides, np.array(forks)


@pytest.fixture(scope="module")
def mended(spoilt):
    return pc.mend(spoilt[1])


def close_pairs_in(path, within):
    structure = gemmi.read_structure(str(path))
    structure.setup_entities()
    search, contacts = gemmi.NeighborSearch(structure[0], structure.cell, 5).populate(), gemmi.ContactSearch(within)
    contacts.ignore = gemmi.ContactSearch.Ignore.AdjacentResidues
    found = contacts.find_contacts(search)
    return {
        (str(each.partner1), str(each.partner2))
        for each in found
        if "C" in each.partner1.atom.name[0] + each.partner2.atom.name[0]
    }


def test_the_saved_file_is_nearer_to_the_truth_with_fewer_overlaps_and_sound_bonds(spoilt, mended, tmp_path):
    true, path, peptides, forks = spoilt
    mended.save(tmp_path / "mended.pdb")
    saved = gemmi.read_structure(str(tmp_path / "mended.pdb"), merge_chain_parts=False)
    xyz = np.array([each.atom.pos.tolist() for each in saved[0].all()])
    off = np.linalg.norm(xyz - true.xyz, axis=1)
    assert len(forks) >= 4 <= len(peptides)
    assert np.mean(off[[peptide_atoms(true, row)[2] for row in peptides]] < 1) >= 0.75
    assert np.mean(off[true.assessment.topology.heavy[forks, 5]] < 1) >= 0.75
    before, after = (close_pairs_in(each, 2.8) for each in (path, tmp_path / "mended.pdb"))
    assert after <= before
    assert len(after) < 0.6 * len(before)
    bonded = np.argwhere(np.triu(np.linalg.norm(true.xyz[:, None] - true.xyz, axis=2) < 2.1, 1))
    lengths = [np.linalg.norm(np.subtract(*each[bonded.T]), axis=1) for each in (xyz, true.xyz)]
    # An exact exchange gives an amide's C=O the length of its C-N, and the reverse.
    exchanged = [atom for step in mended.steps if step.made and step.kind.name == "nqh" for atom in step.after.atoms]
    assert (np.abs(np.subtract(*lengths)) < np.where(np.isin(bonded, exchanged).any(axis=1), 0.15, 0.1)).all()


def test_each_change_has_its_evidence_and_a_second_mend_finds_next_to_nothing(spoilt, mended):
    made = [each for each in mended.changes if each["change"] == "made"]
    assert all(each["chance"] > 1.49 * each["before_chance"] and each["bits"] >= -4 for each in made)
    assert all(each["residues_moved"] >= 1 and each["largest_shift"] > 0.5 and each["why"] for each in made)
    assert {each["part"] for each in made} >= {"peptide", "sidechain"}
    assert sum(each["change"] == "made" for each in pc.mend(mended.result).changes) <= len(made) // 10
    xyz = pc.check(spoilt[1]).xyz.copy()
    for step in mended.steps[: len(made)]:
        assert np.array_equal(xyz[step.after.atoms], step.old_xyz)
        xyz[step.after.atoms] = step.after.xyz
    assert np.array_equal(xyz, mended.result.xyz)


@pytest.mark.parametrize("start", ["forked", "spawned"])
def test_two_processes_mend_exactly_as_one_does(spoilt, start, monkeypatch, request):
    if start == "spawned":
        request.getfixturevalue("spawning")
    for name in ("_FOR_EACH_FORKED", "_FOR_EACH_SPAWNED"):
        monkeypatch.setattr(mending, name, 3)
    result = full_check(spoilt[1])
    result, started = result.reporting(result.mistakes[:8]), os.times().children_user
    with threadpool_limits(1):  # as in a worker: threads round otherwise
        alone, shared_out = (pc.mend(result, jobs=jobs) for jobs in (1, 2))
    assert os.times().children_user > started
    assert shared_out.changes == alone.changes != []
    assert np.array_equal(shared_out.result.xyz, alone.result.xyz)


def test_mending_needs_a_process(spoilt):
    with pytest.raises(pc.PhisicalError, match="at least 1"):
        pc.mend(spoilt[1], jobs=0)


def test_marked_residues_do_not_move_and_only_reported_rows_are_mended(spoilt):
    _, path, peptides, forks = spoilt
    result = full_check(path)
    held, wanted = [forks[0], forks[1] + 1, peptides[1] - 1], [*forks[:2], peptides[1]]
    chosen = np.isin(np.arange(len(result.xyz)), result.layout.anchors(np.array(wanted)))
    mended = pc.mend(result.restricted(chosen), marks=result.mark(held).marks)
    atoms = np.concatenate([result.layout.atoms_of(row) for row in held])
    assert np.array_equal(mended.result.xyz[atoms], result.xyz[atoms])
    assert [step.row for step in mended.steps if step.made] == [forks[1]]
    assert "to be left alone" in next(step.why for step in mended.steps if step.row == peptides[1])


def test_the_prior_stays_as_it_was_at_the_start(spoilt):
    true, path, *_ = spoilt
    start = full_check(path)
    xyz, changed = start.xyz.copy(), np.abs(start.xyz[:, 0] - np.median(start.xyz[:, 0])) > 3
    xyz[changed] = true.xyz[changed]
    kept, free = (each.moved(xyz).chances for each in (start.findings.with_prior_kept(), start.findings))
    same = (kept.findings["peptide"] == start.chances.findings["peptide"]).all(axis=1)
    assert np.array_equal(kept.peptide[same], start.chances.peptide[same])
    assert not np.array_equal(free.peptide[same], start.chances.peptide[same])


def test_progress_counts_up_and_an_interrupt_changes_nothing():
    result, seen = pc.check(table(flawed())), []
    pc.mend(result, progress=lambda done, total: seen.append((done, total)))
    assert [done for done, _ in seen] == list(range(1, len(seen) + 1))
    assert seen[-1][0] == seen[-1][1]

    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        pc.mend(result, progress=interrupt)
    assert np.array_equal(result.xyz, table(flawed()).xyz)


def test_a_cure_is_offered_exactly_when_it_is_likelier_and_harmless_and_is_never_offered_back(spoilt):
    result, offers = full_check(spoilt[1]), 0
    for row in result.worklist[:16]:
        repairs = result.repairs(row, part := result.part_at_fault(row))
        first = repairs.suggestions[0]
        assert (repairs.offered is first) == (first.chance > repairs.present.chance and not first.harm)
        if repairs.offered is first:
            after, offers = result.apply(first), offers + 1
            assert f"({min(int(10 * repairs.wrong + 0.5), 9)} in 10)" in repairs.sentence
            assert part != "sidechain" or f": {first.name} " in repairs.sentence
            assert after.repairs(row, part).offered in (None, after.repairs(row, part).tidied)
            assert not ((after.category == 0) & (result.category > 0)).any()
    assert offers >= 6


def test_a_reports_brief_look_gives_the_lists_verdict_and_leaves_no_short_list_behind(spoilt):
    brief, whole = full_check(spoilt[1]), full_check(spoilt[1])
    for row in brief.worklist[:12:3].tolist():
        brief.answer(row, part := brief.part_at_fault(row))
        names = [each.name for each in whole.suggest(row, part)]
        assert brief.answered(row) == whole.answered(row)
        assert [each.name for each in brief.suggest(row, part)] == names


def test_a_cure_that_cannot_avoid_a_clash_is_not_offered_and_says_with_what():
    atoms = middle("SER", chi1=0)
    (beta,) = xyz_of(atoms, 2, "CB")
    places = beta + 1.0 * np.array([(x, y, z) for x in range(-4, 5) for y in range(-4, 5) for z in range(-4, 5)])
    room = np.linalg.norm(places[:, None] - [atom.xyz for atom in atoms], axis=2).min(axis=1)
    cage = [Atom(f"C{index}", "LIG", 9, tuple(each)) for index, each in enumerate(places[(room > 2.4) & (room < 2.9)])]
    repairs = pc.check(table(atoms + cage)).repairs(1)
    assert any("clash with LIG A 9" in each.harm for each in repairs.suggestions)
    assert repairs.offered is None or not repairs.offered.harm


@pytest.fixture(params=[0, 60], ids=["in the model", "across a crystal contact"])
def rivals(request, tmp_path):
    """A file with two wrong side chains, whose cures want the same place."""
    atoms = middle("PHE", chi1=120, chi2=10)
    result, names = pc.check(table(atoms)), [atom.name for atom in atoms]
    root, tip = result.apply(result.repairs(1).offered).xyz[[names.index("CG"), names.index("CZ")]]
    first, outward = shifted(atoms, -tip), (tip - root) / np.linalg.norm(tip - root)
    turn = Rotation.align_vectors([-outward], [outward])[0]
    second = change(first, chain="B", xyz=lambda atom: tuple(turn.apply(atom.xyz) + outward))
    second = shifted(second, (request.param, 0, 0))
    path = tmp_path / "rivals.pdb"
    path.write_text("CRYST1   60.000   70.000   80.000  90.00 100.00  90.00 P 1\n" + pdb_text(first + second))
    assert not close_pairs_in(path, 2.8)
    return path


def test_two_cures_that_want_one_place_do_not_both_take_it(rivals, tmp_path):
    mended = pc.mend(rivals, copies=False)
    mended.save(tmp_path / "mended.pdb")
    assert any(step.made for step in mended.steps)
    assert not close_pairs_in(tmp_path / "mended.pdb", 2.8)


def test_a_cure_is_refused_once_another_has_taken_its_place(rivals):
    result = pc.check(rivals)
    first, second = (result.repairs(result.find(chain, 2), copies=False).offered for chain in "AB")
    with pytest.raises(pc.PhisicalError, match="other coordinates"):
        result.apply(first).apply(second)


def test_the_members_of_an_ensemble_are_not_in_each_others_way():
    atoms = [atom for model in (1, 2) for atom in change(middle("PHE", chi1=120, chi2=10), model=model)]
    result = pc.check(table(atoms))
    first, second = (result.repairs(row).offered for row in (1, 4))
    assert np.array_equal(result.apply(first).apply(second).xyz, pc.mend(result).result.xyz)


def test_a_repair_is_put_back_from_under_later_ones_with_sound_bonds(spoilt, mended):
    step = next(each for each in mended.steps if each.made and each.kind.name == "sidechain")
    start, now = pc.check(spoilt[1]), mended.result
    own = spoilt[0].assessment.topology.heavy[step.row, 5:]
    atoms, xyz = put_back(
        setting_of(type(spoilt[0]).of(now).findings), step.row, own[own >= 0], start.xyz[own[own >= 0]]
    )
    back = now.apply(replace(step.after, atoms=atoms, xyz=xyz))
    was, is_now = (each.records([step.row])[0] for each in (start, back))
    assert abs((is_now["chi1"] - was["chi1"] + 180) % 360 - 180) < 25
    assert (is_now["inverted"], is_now["note"]) == ("", was["note"])


def test_real_mistakes_are_mended_in_their_map():
    result = pc.check(shared("crystals/3io0/model.pdb.gz"), map=shared("crystals/3io0/map.mtz"))
    assert [result.repairs(result.find("A", number), "peptide").offered.name for number in (84, 88, 148)] == [
        "make trans",
        "flip",
        "make trans",
    ]
    assert result.repairs(result.find("A", 253)).offered.name == "p"


def test_copies_by_mtrix_are_kept_clear_of():
    result = pc.check(path := shared("cases/5cvz_mtrix.pdb.gz"))
    structure, row = gemmi.read_structure(str(path)), result.find(None, 98)
    for each in result.suggest(row):
        xyz = result.apply(each).xyz
        copies = np.vstack([xyz @ np.array(op.tr.mat).T + op.tr.vec.tolist() for op in structure.ncs if not op.given])
        own = np.intersect1d(each.atoms, full_check(path).layout.atoms_of(row))
        assert each.harm or np.linalg.norm(xyz[own, None] - copies, axis=2).min() > 2.3


@pytest.mark.reads_files
def test_a_cis_peptide_in_a_bad_loop_is_not_cleared_while_it_waits_for_a_neighbour():
    result = full_check(shared("crystals/3io0/model.pdb.gz"), map=shared("crystals/3io0/map.mtz"))
    rows = [result.find("A", number) for number in (151, 152, 153, 154)]
    waiting = [row for row in rows if result.repairs(row, "peptide").wrong < 0.5]
    assert waiting
    for row in waiting:
        record = result.answered(row)
        assert (record["cleared"], "clears" in record["why"]) == ([], False)
        assert record["sentence"].endswith("first")


@pytest.mark.reads_files
def test_no_repair_is_offered_that_loses_most_of_a_good_fit():
    result = pc.check(shared("cases/maps/6gyn.pdb.gz"), map=shared("cases/maps/6gyn.mrc.gz"))
    repairs = result.repairs(result.find("A", 481), "peptide")
    assert 0.15 < repairs.suggestions[0].fit < repairs.present.fit / 2
    assert (repairs.offered, repairs.suggestions[0].harm) == (None, "would leave the density")
