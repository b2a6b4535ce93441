"""The prior belongs to a chain, and changes no verdict from afar."""

import json

import gemmi
import numpy as np
import pytest

import phisical_core as pc
from phisical_core.geometry import distances
from phisical_core.kinds import kind_named
from phisical_core.kinds.sidechain.chance import CORRECTED
from phisical_core.mistakes import FOLDER_VARIABLE, NAMED_FROM, chain_means, sigmoid
from phisical_core.result import full_check
from phisical_core.structure import side_chain

from support.flips import flipped, spread_rows
from support.places import ROOT, shipped_with_pymol
from support.rounds import TURN

pytestmark = pytest.mark.reads_files
WITH_PRIOR = ("peptide", "sidechain")


def structure(xyz=None):
    made = gemmi.read_structure(str(shipped_with_pymol("1tii.pdb")), merge_chain_parts=False)
    made.cell = gemmi.UnitCell()
    for each, point in zip(made[0].all(), () if xyz is None else xyz.tolist(), strict=False):
        each.atom.pos = gemmi.Position(*point)
    return made


@pytest.fixture(scope="module")
def sound():
    return full_check(structure())


@pytest.fixture(scope="module")
def poor(sound):
    """Every residue is shifted by about 0.25 Å, every fifth side chain is turned, and a few peptides are flipped."""
    residue = sound.assessment.topology.given.residue
    shaken = sound.moved(sound.xyz + np.random.default_rng(0).normal(0, 0.15, (residue.max() + 1, 3))[residue])
    xyz = flipped(shaken, spread_rows(shaken, 61))
    for row in np.flatnonzero(np.isfinite(sound.chances.sidechain))[::5]:
        turning = side_chain(shaken.assessment.conformation, row)
        xyz[turning.atoms] = turning.turn(150 * np.eye(1, len(turning.chi)))[0]
    return full_check(structure(xyz))


def test_the_mean_is_that_of_a_plain_loop():
    rng = np.random.default_rng(0)
    chain, values = rng.integers(4, size=12).repeat(5), rng.normal(size=(60, 2))
    values[7] = np.nan
    members = [[row for row in range(60) if chain[row] == each and row != 7] for each in range(4)]
    expected = [values[rows].sum(axis=0) / (len(rows) + 30) for rows in members]
    assert chain_means(values, chain) == pytest.approx(np.array(expected), abs=1e-5)


def test_a_structure_far_away_changes_no_chance(sound, poor):
    both = structure()
    for chain in structure(poor.xyz + np.array([500, 0, 0]))[0]:
        chain.name = chain.name.lower() or "w"
        both[0].add_chain(chain)
    together = full_check(both).chances
    for name in WITH_PRIOR:
        assert together[name] == pytest.approx(np.r_[sound.chances[name], poor.chances[name]], abs=2e-3, nan_ok=True)


@pytest.mark.parametrize(("name", "least"), [("peptide", 1.01), ("sidechain", 1.2)])
def test_the_same_evidence_counts_for_more_in_a_poor_chain_and_in_no_other(sound, poor, name, least):
    kind, conformation = kind_named(name), sound.assessment.conformation
    chain = conformation.topology.molecule
    own = chain == np.bincount(chain).argmax()
    spoilt = own & (np.arange(len(chain)) % 10 > 0)
    mixed = np.where(spoilt[:, None], poor.chances.findings[name], sound.chances.findings[name])
    now, then = kind.weigh(conformation, kind.weights, mixed), sound.chances[name]
    assert np.nansum(now[own & ~spoilt]) > least * np.nansum(then[own & ~spoilt])
    np.testing.assert_array_equal(now[~own], then[~own])


def test_a_distorted_chain_is_not_taken_for_one_at_high_resolution(sound):
    chances = sound.moved(sound.xyz + np.random.default_rng(0).normal(0, 0.08, sound.xyz.shape)).chances
    usual = sigmoid(chances.findings["sidechain"][:, CORRECTED])
    assert chances.sidechain == pytest.approx(usual, abs=1e-6, nan_ok=True)


def test_a_chain_that_looks_sound_still_has_its_plain_mistakes_named(sound):
    """Bond angles that vary as freely as at high resolution give the lowest prior that there is."""
    precise = sound.moved(sound.xyz + np.random.default_rng(0).normal(0, 0.022, sound.xyz.shape))
    chance, named = precise.chances.sidechain, []
    lowered = np.log(chance / (1 - chance)) - precise.chances.findings["sidechain"][:, CORRECTED]
    assert np.nanmin(lowered) == pytest.approx(-2, abs=0.05)
    for row in np.flatnonzero((lowered < -1.9) & (chance < 0.002))[:20]:
        xyz, turning = precise.xyz.copy(), side_chain(precise.assessment.conformation, row)
        xyz[turning.atoms] = turning.turn(120 * np.eye(1, len(turning.chi)))[0]
        named.append(precise.moved(xyz).chances.sidechain[row] >= NAMED_FROM)
    assert sum(named) >= 16


@pytest.fixture(scope="module")
def mended(poor):
    """With eight named side chains mended at one end of the longest chain; and its rows that are far from those."""
    heavy, xyz = poor.assessment.topology.heavy, poor.xyz.copy()
    chain = poor.assessment.topology.molecule
    own = chain == np.bincount(chain).argmax()
    named = np.flatnonzero(own & poor.chances.named_as("sidechain"))
    for row in named[xyz[heavy[named, 1], 0].argsort()[:8]]:
        for repair in poor.suggest(row)[:1]:
            xyz[repair.atoms] = repair.xyz
    moved = xyz[(xyz != poor.xyz).any(axis=1)]
    return poor.moved(xyz), own & (distances(xyz[heavy[:, 1], None], moved).min(axis=1) > 12)


def test_mending_some_residues_clears_no_distant_ones(poor, mended):
    after, far = mended
    assert poor.named.sum() - after.named.sum() >= 5
    assert (poor.named & far).sum() >= 5
    assert after.named[far & (poor.chances.highest > NAMED_FROM + 0.1)].all()
    assert np.nanmean(np.abs(after.chances.highest - poor.chances.highest)[far]) < 0.03


def test_a_change_in_a_comparison_needs_a_change_in_or_beside_the_residue(sound, poor):
    """One side of the molecule is replaced by a far better model of it, which does change the priors."""
    heavy = poor.assessment.topology.heavy
    side = poor.xyz[heavy[:, 1], 0] < np.quantile(poor.xyz[heavy[:, 1], 0], 0.6)
    xyz, atoms = poor.xyz.copy(), heavy[side][heavy[side] >= 0]
    xyz[atoms] = sound.xyz[atoms]
    after = full_check(structure((xyz @ TURN + 40).round(2)))
    nearest = np.append(distances(xyz[:, None], xyz[atoms]).min(axis=1), np.inf)
    far = nearest[heavy].min(axis=1) > 8
    crossed = set(np.flatnonzero(far & poor.named & ~after.named & (after.category == poor.category)).tolist())
    assert crossed

    for comparison in (pc.compare(poor, after), pc.compare(after, poor)):
        changed = np.concatenate([comparison.rows("new"), comparison.rows("fixed"), comparison.newly_named_rows])
        assert len(changed) > 20
        assert not far[changed].any()
        assert crossed <= set(comparison.rows("remains").tolist())
        assert any("nothing changed" in record["note"] for record in comparison.records(["remains"]))
    mended = np.flatnonzero(side & poor.named & ~after.named & (after.category > 0))
    assert set(mended.tolist()) <= set(pc.compare(poor, after).rows("fixed").tolist())


def test_weights_of_version_1_keep_all_that_they_learnt(sound, monkeypatch):
    folder = ROOT / "tests" / "core" / "stored" / "weights-2.0.0"
    then = json.loads((folder / "log-odds.json").read_text())
    monkeypatch.setenv(FOLDER_VARIABLE, str(folder))
    chances = full_check(structure()).chances
    assert chances.findings["sidechain"][then["rows"], CORRECTED] == pytest.approx(then["sidechain"], abs=0.01)
    assert chances.findings["peptide"][then["rows"], 0] == pytest.approx(then["peptide"], abs=0.01)
    for name in WITH_PRIOR:
        assert np.array_equal(np.isfinite(chances[name]), np.isfinite(sound.chances[name]))
