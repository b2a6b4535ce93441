"""Whether the chances rank and are calibrated, on mistakes made at known places in a structure that PyMOL ships.

The weights are calibrated on real mistakes, which are subtler than these, so a change that makes them worse can look
better here. The limits therefore lie on both sides of what the shipped weights give, and hold the code to what
benchmarks/mistakes.py has measured on real labels. Change a limit only after running that.
"""

import runpy
from typing import NamedTuple

import numpy as np
import pytest

from phisical_core.chemistry import RESTYPES
from phisical_core.geometry import unit
from phisical_core.kinds.sidechain.cells import UNCLEAR, WRONG, compare
from phisical_core.kinds.sidechain.chance import CORRECTED, RAW
from phisical_core.kinds.sidechain.learning.decoys import degraded, pools_of, whole_residues
from phisical_core.result import full_check

from support.flips import peptide_atoms, spread_rows
from support.peptides import flawed, table
from support.places import ROOT, shipped_with_pymol

BENCHMARK = runpy.run_path(str(ROOT / "benchmarks" / "mistakes.py"))
COPIES = 8


class Labelled(NamedTuple):
    chance: np.ndarray
    wrong: np.ndarray


@pytest.fixture(scope="module")
def sound():
    return full_check(shipped_with_pymol("1tii.pdb"))


def side_chains(sound):
    """Other rotamers, pulled into the true ones' space."""
    conformation, rng, parts = sound.assessment.conformation, np.random.default_rng(0), []
    pool, truth = pools_of(whole_residues(conformation)[1], rng), conformation.torsions.scored[3:5].T
    for _ in range(COPIES):
        copy = degraded(conformation, pool, rng, rough=False)
        verdict = compare(conformation.topology.restype, copy.torsions.scored[3:5].T, truth)
        chance = sound.moved(copy.xyz).chances.sidechain
        known = (verdict != UNCLEAR) & np.isfinite(chance)
        parts.append((chance[known], verdict[known] == WRONG))
    return Labelled(*map(np.concatenate, zip(*parts, strict=True)))


def peptides(sound):
    """Every 23rd is turned by 90° to 270°, and every residue is shifted by about 0.25 Å."""
    rng, parts, topology = np.random.default_rng(0), [], sound.assessment.topology
    for copy in range(COPIES):
        xyz, rows = sound.xyz.copy(), spread_rows(sound, 1)[3 * copy :: 23]
        for row, turn in zip(rows, rng.uniform(0.5, 1.5, len(rows)) * np.pi, strict=True):
            first, *turned, second = peptide_atoms(sound, row)
            axis, offset = unit(xyz[second] - xyz[first]), xyz[turned] - xyz[first]
            across = offset - np.outer(offset @ axis, axis)
            xyz[turned] += across * (np.cos(turn) - 1) + np.cross(axis, across) * np.sin(turn)
        xyz += rng.normal(0, 0.15, (topology.given.residue.max() + 1, 3))[topology.given.residue]
        chance = sound.moved(xyz).chances.peptide
        known = np.isfinite(chance)
        parts.append((chance[known], np.isin(np.arange(len(chance)), rows)[known]))
    return Labelled(*map(np.concatenate, zip(*parts, strict=True)))


@pytest.fixture(scope="module")
def labelled(sound):
    return {"sidechain": side_chains(sound), "peptide": peptides(sound)}


def log_odds(chance):
    chance = chance.astype(float).clip(1e-6, 1 - 1e-6)
    return np.log(chance / (1 - chance))


@pytest.mark.parametrize(("kind", "false_alarms", "least"), [("sidechain", 0.01, 0.455), ("peptide", 0.005, 0.98)])
def test_mistakes_rank_above_what_is_right(labelled, kind, false_alarms, least):
    assert BENCHMARK["found"](*labelled[kind], false_alarms) >= least


@pytest.mark.parametrize(("kind", "expected", "named"), [("sidechain", 1.01, 0.727), ("peptide", 1.1, 0.987)])
def test_as_many_are_expected_and_named_as_the_calibration_gives(labelled, kind, expected, named):
    figures = BENCHMARK["figures"](*labelled[kind])
    assert figures.expected == pytest.approx(expected, rel=0.05)
    assert figures.named == pytest.approx(named, abs=0.025)


@pytest.mark.parametrize(("kind", "of_wrong", "of_right"), [("sidechain", 1.11, -2.99), ("peptide", 5.84, -8.06)])
def test_the_chances_are_neither_surer_nor_less_sure(labelled, kind, of_wrong, of_right):
    chance, wrong = labelled[kind]
    assert np.median(log_odds(chance[wrong])) == pytest.approx(of_wrong, abs=0.25)
    assert np.median(log_odds(chance[~wrong])) == pytest.approx(of_right, abs=0.25)


@pytest.mark.parametrize(("kind", "in_sound", "in_short"), [("sidechain", 45.7, -0.33), ("peptide", 2.02, -7.28)])
def test_the_prior_of_a_sound_model_and_of_a_short_one(sound, kind, in_sound, in_short):
    assert np.nansum(sound.chances[kind]) == pytest.approx(in_sound, rel=0.1)
    assert np.nanmean(log_odds(full_check(table(flawed())).chances[kind])) == pytest.approx(in_short, abs=0.1)


def test_a_side_chain_that_is_bent_at_ca_is_more_suspect_than_its_surroundings_alone_make_it(sound):
    """Refinement bends a wrong rotamer to fit its density, and only the correction has learnt that from real ones."""
    topology, xyz = sound.assessment.topology, sound.xyz.copy()
    rows = np.flatnonzero(np.isin(topology.restype, [RESTYPES[name] for name in ("ILE", "THR", "VAL")]))
    for n, _, c, _, *side_chain in topology.heavy[rows]:
        xyz[[atom for atom in side_chain if atom >= 0]] += 0.2 * unit(xyz[n] - xyz[c])
    before, after = (each.chances.findings["sidechain"][rows] for each in (sound, sound.moved(xyz)))
    assert np.nanmedian((after - before)[:, CORRECTED] - (after - before)[:, RAW]) > 0.2


def test_the_benchmark_counts_as_by_hand():
    chance = np.array([0.9, 0.6, 0.4, np.nan, 0.8, 0.6, 0.6, 0.2, *[0.0] * 6])
    wrong = np.arange(14) < 4
    # Two of the ten right ones may be flagged: that at 0.8, and half of those at 0.6.
    assert BENCHMARK["found"](chance, wrong, 0.2) == pytest.approx(1.5 / 4)
    named, precision, expected, bins = BENCHMARK["figures"](chance, wrong)
    assert (named, precision, expected) == pytest.approx((2 / 4, 2 / 5, 4.1 / 3))
    assert bins.loc[0.6].tolist() == pytest.approx([4, 0.65, 0.25])
