import re
from dataclasses import replace

import numpy as np
import pytest

from phisical_core.kinds.peptide import chance as peptide
from phisical_core.result import full_check

from support.flips import afresh, flipped, peptide_atoms, spread_rows, toxin
from support.peptides import Atom, at, change, rows, shifted, table, with_conformers, without
from support.peptides import peptide as build
from support.places import entry

HELIX = {number: {"phi": -62, "psi": -42} for number in range(1, 13)}


@pytest.fixture(scope="module")
def atoms():
    return toxin()


@pytest.fixture(scope="module")
def sound(atoms):
    return full_check(atoms)


@pytest.fixture(scope="module")
def wrong_rows(sound):
    return spread_rows(sound, 17)


@pytest.fixture(scope="module")
def spoilt(atoms, sound, wrong_rows):
    return afresh(atoms, flipped(sound, wrong_rows))


def helix(flip=False):
    atoms = build("ALA " * 12, HELIX)
    if not flip:
        return atoms
    xyz = flipped(full_check(table(atoms)), [6])
    return [replace(atom, xyz=tuple(point.round(3))) for atom, point in zip(atoms, xyz.astype(float), strict=True)]


def chances(atoms):
    return full_check(table(atoms)).chances.peptide


def test_flipped_peptides_are_named_and_their_neighbours_are_not(sound, spoilt, wrong_rows):
    assert np.count_nonzero(sound.chances.peptide >= 0.5) <= 3
    named = np.flatnonzero(spoilt.chances.peptide >= 0.5)
    assert np.isin(wrong_rows, named).mean() >= 0.9
    assert np.isin(named, wrong_rows).mean() >= 0.85
    assert set(named) <= set(spoilt.mistakes)
    graver = np.fmax(spoilt.chances.peptide, spoilt.chances.sidechain)[spoilt.mistakes]
    assert (np.diff(np.where(graver >= 0.5, graver, 0)) <= 0).all()  # flipped Asn, Gln and His come last


def test_a_flip_is_worded_as_a_builder_would():
    result = full_check(table(helix(flip=True)))
    assert result.mistakes.tolist() == [6]
    assert [record["mistake"] for record in result.records()] == [""] * 6 + ["flipped peptide"] + [""] * 5
    assert result.records()[6]["peptide_chance"] == pytest.approx(result.chances.peptide[6], abs=1e-4)
    assert result.mistake_sentences([5, 6]) == ["", "The peptide between Ala 6 and Ala 7 is probably flipped (9 in 10)"]


@pytest.mark.parametrize(
    ("omega", "name", "sentence"),
    [
        (3, "cis peptide", "A cis peptide before a residue that is not proline: .* Ala 4 and Ala 5 is probably trans"),
        (80, "twisted peptide", r"The peptide between Ala 4 and Ala 5 is twisted \(omega 80 deg\)"),
    ],
)
def test_cis_and_twisted_peptides_are_named_as_such(omega, name, sentence):
    result = full_check(table(build("ALA " * 9, {5: {"omega": omega}})))
    assert result.records()[4]["mistake"] == name
    assert re.match(sentence, result.mistake_sentences([4])[0])


def test_the_marker_and_the_plot_point_to_where_the_oxygen_was(sound, spoilt, wrong_rows):
    truth = sound.xyz[[peptide_atoms(sound, row)[1:3] for row in wrong_rows]]
    assert np.median(np.linalg.norm(spoilt.likely_oxygens(wrong_rows) - truth, axis=2)) < 0.4
    before, after = sound.peptide_directions(wrong_rows), spoilt.peptide_directions(wrong_rows)
    assert (after.trans + after.cis).sum(axis=1) == pytest.approx(1, abs=1e-4)
    assert (after.present - before.present) % 360 == pytest.approx(180, abs=0.1)
    assert np.median(np.cos(np.radians(after.angles[after.trans.argmax(axis=1)] - before.present))) > 0.95


def test_only_coordinates_count_wherever_they_are(atoms, spoilt):
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]
    xyz = (spoilt.xyz @ (rotation * np.linalg.det(rotation)) + [80, -40, 15]).astype(np.float32)
    other = replace(atoms, xyz=xyz, b_factor=atoms.b_factor[::-1], occupancy=atoms.occupancy / 2, crystal=None)
    found = full_check(other, query="phi,psi", step=10).chances.peptide
    assert found == pytest.approx(spoilt.chances.peptide, abs=1e-3, nan_ok=True)


def test_following_edits_equals_starting_afresh(atoms, sound, monkeypatch):
    rng, result, examined = np.random.default_rng(1), sound, []
    screen = peptide.screen
    monkeypatch.setattr(peptide, "screen", lambda *given: examined.append(len(given[2])) or screen(*given))
    for row in (30, 31, 200, 410, 655):
        assert result.chances
        result = result.moved(flipped(result, [row]))
        xyz = result.xyz.copy()
        xyz[result.assessment.topology.atoms_of(row + 9)] += rng.normal(0, 0.1, 3)
        result = result.moved(xyz)
        followed = result.chances.peptide
        assert examined[-1] < 120
        fresh = afresh(atoms, xyz).chances
        assert followed == pytest.approx(fresh.peptide, abs=1e-4, nan_ok=True)
        assert result.chances.findings["peptide"] == pytest.approx(fresh.findings["peptide"], abs=1e-3, nan_ok=True)


def test_a_moved_side_chain_reaches_the_peptides_near_it(atoms, spoilt):
    before, differences = spoilt.chances.findings["peptide"], []
    for row in [row for row, label in enumerate(spoilt.labels(spoilt.rows)) if label.residue == "ASN"][:6]:
        xyz = spoilt.xyz.copy()
        xyz[spoilt.assessment.topology.heavy[row, 5:8]] += 0.4
        fresh = afresh(atoms, xyz).chances.findings["peptide"]
        assert spoilt.moved(xyz).chances.findings["peptide"] == pytest.approx(fresh, abs=1e-3, nan_ok=True)
        differences.append(np.nanmax(np.abs(np.delete(fresh - before, [row, row + 1], axis=0))))
    assert max(differences) > 0.02


def test_each_model_of_an_ensemble_is_judged_alone():
    both = chances(helix() + change(helix(flip=True), model=2))
    assert both == pytest.approx(np.r_[chances(helix()), chances(helix(flip=True))], rel=1e-3, nan_ok=True)


@pytest.mark.parametrize("length", [1, 2, 3, 5])
def test_every_peptide_of_a_short_chain_is_judged(length):
    found = [record["peptide_chance"] for record in rows(build("ALA " * length))]
    assert found[0] is None
    assert all(0 <= chance < (0.2 if length > 2 else 0.5) for chance in found[1:])


def test_a_peptide_without_its_oxygen_is_not_judged():
    assert np.flatnonzero(np.isnan(chances(without(helix(), at(6, "O"))))).tolist() == [0, 6]


def test_each_conformer_has_its_own_chance():
    result = full_check(table(with_conformers(helix(), helix(flip=True))))
    assert [(label.number, label.altloc) for label in result.labels(result.mistakes)] == [(7, "B")]


def test_a_chain_of_d_residues_is_its_mirror_image():
    plain = full_check(table(helix(flip=True)))
    mirror = full_check(table(change(helix(flip=True), residue="DAL", xyz=lambda atom: tuple(np.negative(atom.xyz)))))
    assert mirror.chances.peptide == pytest.approx(plain.chances.peptide, abs=1e-4, nan_ok=True)
    assert mirror.likely_oxygens([6]) == pytest.approx(-plain.likely_oxygens([6]), abs=1e-3)


def test_a_carbonyl_that_binds_a_metal_is_left_in_peace():
    atoms = helix(flip=True)
    carbon, oxygen = (np.array(atom.xyz) for atom in atoms if at(6, "C", "O")(atom))
    ion = [Atom("CA", "CA", 100, tuple(oxygen + 1.9 * (oxygen - carbon)))]
    assert chances(atoms + ion)[6] < 0.1
    assert chances(atoms + shifted(ion, (20, 0, 0)))[6] > 0.9


@pytest.mark.parametrize("name", ["5vav.pdb", "6yfy.cif", "1cag.cif", "1a8o.pdb"])
def test_rings_and_unusual_residues_bring_no_false_alarms(name):
    result = full_check(entry(name))
    judged = np.isfinite(result.chances.peptide)
    assert judged.all() if name == "5vav.pdb" else judged.any()
    assert np.mean(result.chances.peptide[judged] >= 0.5) <= 0.02


def test_the_likely_oxygens_follow_every_move(atoms, sound):
    """A peptide's own atoms and its chance may both stay as they were, while what it could bond to moves."""
    rng, every = np.random.default_rng(0), np.flatnonzero(np.isfinite(sound.chances.peptide))
    result, first = sound, sound.likely_oxygens(every)
    for slots in (slice(5, None), slice(None)):  # side chains, then whole residues
        xyz, chosen = result.xyz.copy(), sound.assessment.topology.heavy[rng.choice(every, 12), slots]
        xyz[chosen[chosen >= 0]] += 0.25
        result = result.moved(xyz)
        np.testing.assert_allclose(result.likely_oxygens(every), afresh(atoms, xyz).likely_oxygens(every), atol=2e-3)
    assert np.array_equal(sound.likely_oxygens(every), first)
