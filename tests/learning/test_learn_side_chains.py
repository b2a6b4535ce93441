import csv

import numpy as np
import pytest

from phisical_core.cli import main
from phisical_core.geometry import distances, wrap
from phisical_core.kinds import KINDS
from phisical_core.kinds.sidechain.cells import RIGHT, WRONG, compare
from phisical_core.kinds.sidechain.learning.decoys import degraded, pools_of, whole_residues
from phisical_core.learning import Witnesses, learn_prior
from phisical_core.mistakes import FOLDER_VARIABLE, Weights, estimate_chances
from phisical_core.result import full_check
from phisical_core.structure import close_pairs

from support.flips import toxin, write_toxin


@pytest.fixture(scope="module")
def sound():
    return full_check(toxin()).assessment.conformation


def spoilt(sound, seed):
    """A degraded copy, and the verdict on each of its rows."""
    rng = np.random.default_rng(seed)
    copy = degraded(sound, pools_of(whole_residues(sound)[1], rng), rng)
    verdict = compare(sound.topology.restype, copy.torsions.scored[3:5].T, sound.torsions.scored[3:5].T)
    return copy, verdict


def test_simulated_mistakes_keep_their_bonds_and_nearly_their_space(sound):
    copy, verdict = spoilt(sound, 0)
    heavy = sound.topology.heavy[verdict == WRONG]
    assert 60 < len(heavy) < 250
    assert not copy.torsions.torn_side_chain.any()
    assert not copy.torsions.inverted_ca.any()
    assert distances(copy.xyz[heavy[:, 4]], copy.xyz[heavy[:, 5]]).std() < 0.1
    to_true_side_chain = np.where(heavy[:, 5:] >= 0, distances(copy.xyz[heavy[:, 5, None]], sound.xyz[heavy[:, 5:]]), 9)
    assert np.median(to_true_side_chain.min(axis=1)) < 1.2


def test_restraints_hold_simulated_mistakes_near_the_wells_of_chi1(sound):
    pools, truth, off = pools_of(whole_residues(sound)[1], np.random.default_rng(0)), sound.torsions.scored[3:5].T, []
    for restrained in (False, True):
        chi = degraded(sound, pools, np.random.default_rng(1), restrained).torsions.scored[3:5].T
        wrong = compare(sound.topology.restype, chi, truth) == WRONG
        off.append(np.abs(wrap(chi[wrong, 0] - 60, 120)).mean())
    assert off[1] < 0.8 * off[0]


def test_regularising_takes_away_the_clashes_and_twists_but_not_the_mistakes(sound):
    pools, truth, found = pools_of(whole_residues(sound)[1], np.random.default_rng(0)), sound.torsions.scored[3:5].T, []
    for rough in (True, False):
        copy = degraded(sound, pools, np.random.default_rng(1), rough=rough)
        carbons, twist = (
            copy.xyz[sound.topology.element == 6],
            wrap(copy.torsions.measured[0] - sound.torsions.measured[0]),
        )
        overlaps = sum(1.7 < distance < 2.2 for distance in close_pairs(carbons, carbons, 2.2)[2])
        wrong = compare(sound.topology.restype, copy.torsions.scored[3:5].T, truth) == WRONG
        found.append((overlaps, np.nanmean(np.abs(twist)), wrong.sum()))
    overlaps, twist, wrong = np.divide(*found[::-1])
    assert overlaps < 0.5
    assert twist < 0.5
    assert wrong > 0.9


def test_the_prior_finds_the_one_sign_that_tells_the_rate():
    pytest.importorskip("optax")
    rng = np.random.default_rng(0)

    def chain(poorness, rate):
        signs = rng.normal(size=(200, 2)) + np.array([poorness, 0])
        log_odds = np.full(200, -2.0)
        return Witnesses(np.zeros(200, int), signs, log_odds, rng.random(200) < rate, np.ones(200))

    labelled = [chain(poorness, rate) for poorness, rate in [(1, 0.2), (0, 0.05)] * 20]
    weights = Weights("any", 1, *learn_prior(labelled, [chain(-1, 0) for _ in range(10)], 0.5, rng))
    poor, fair, good = (chain(poorness, 0).log_rate(weights).mean() for poorness in (1, 0, -1))
    assert poor - fair == pytest.approx(np.log((0.2 / 0.8) / (0.05 / 0.95)), abs=0.4)
    assert good < fair - 0.7


def test_a_short_run_learns_to_find_wrong_side_chains_and_can_be_used(sound, tmp_path, monkeypatch):
    pytest.importorskip("optax")
    copy, verdict = spoilt(sound, 0)
    write_toxin(tmp_path / "sound", sound.xyz)
    write_toxin(tmp_path / "labelled", copy.xyz)
    with (tmp_path / "labels.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["structure", "chain", "number", "sidechain", "true_chi1", "true_chi2"])
        for row, label in enumerate(sound.topology.labels(np.arange(len(verdict)))):
            word = {RIGHT: "right", WRONG: "wrong"}.get(verdict[row], "")
            writer.writerow(["toxin", label.chain, label.number, word, *sound.torsions.scored[3:5, row]])
    data = [str(tmp_path / name) for name in ("sound", "labelled", "labels.csv")]
    assert main(["learn", *data, "-o", str(tmp_path), "--part", "sidechain", "--effort", "0.008", "-j", "1"]) == 0

    other, verdict = spoilt(sound, 4)
    shipped = estimate_chances(other, KINDS).sidechain
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    own = estimate_chances(other, KINDS).sidechain
    assert np.nanmean(own[verdict == WRONG]) > np.nanmean(own[verdict == RIGHT]) + 0.4
    assert np.nanmax(np.abs(own - shipped)) > 0.01
