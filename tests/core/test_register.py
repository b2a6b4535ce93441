"""A sequence out of register: its chance, its one problem, and what is said and refused there."""

import itertools
import json
import re

import numpy as np
import pytest

import phisical_core as pc
from phisical_core.cli import main
from phisical_core.kinds.register.advice import Stretch
from phisical_core.kinds.register.density import density_log_odds
from phisical_core.kinds.register.shifts import SHIFTS, Settings, shift_chances, sustained
from phisical_core.kinds.register.trace import BLOCK, line_of
from phisical_core.reports import describe, render
from phisical_core.result import full_check

from support.density import as_map, crystal_of, grid_of
from support.peptides import ALL_TWENTY, at, change, peptide, shifted, table, with_conformers, without, write
from support.places import entry
from support.register import FIRST, LAST, MAIN_CHAIN, SHIFT, enzyme, out_of_register

SENTENCE = r"Residues (\d+) to (\d+) are probably out of register by (\d+): the place of (\w+) (\d+) suits (\w+) (\d+)"


def chances(atoms):
    return pc.check(table(atoms)).chances.register


def stretches(result):
    return [each for each in result.chances.mistakes(result.rows) if each.kind.name == "register"]


def map_of(atoms):
    return as_map(grid_of(crystal_of(atoms, (70.0, 70.0, 70.0, 90.0, 90.0, 90.0), "P 1"), 3.0))


@pytest.fixture(scope="module")
def wrong():
    return out_of_register()


@pytest.fixture(scope="module")
def result(wrong):
    return full_check(table(wrong))


@pytest.fixture(scope="module")
def true_map():
    return map_of(enzyme())


def test_the_blocks_give_the_posterior_of_a_plain_hidden_markov_model():
    rng, settings, count = np.random.default_rng(0), Settings(nothing=-0.7), 5 * BLOCK
    filled = (np.arange(count) >= BLOCK) & (np.arange(count) < 4 * BLOCK - 12)
    offered, built = rng.normal(-0.6, 1, (count, len(SHIFTS) + 1)), rng.normal(0.6, 1, count)
    offered[58:70, 11] += 2.5
    ends = rng.uniform(0.002, 0.05, count)

    prior = np.abs(SHIFTS) ** -settings.falloff
    prior = np.append(prior / prior.sum(), np.exp(settings.nothing))
    odds = np.exp(settings.offered * offered - settings.built * built[:, None] + settings.length) * filled[:, None]
    steps = [
        (np.outer([1, *[end] * len(prior)], [1, *end * prior]) + np.diag([0, *[1] * len(prior)])) * [1, *emitted]
        for end, emitted in zip(ends, odds, strict=True)
    ]
    start = np.eye(len(prior) + 1)[0]
    onward = np.array([*itertools.accumulate(steps, lambda state, step: state @ step, initial=start)][1:])
    backward = np.array([*itertools.accumulate(steps[:0:-1], lambda state, step: step @ state, initial=start)][::-1])
    expected = onward * backward / (onward * backward).sum(axis=1, keepdims=True)
    assert expected[64, 12] > 0.9
    np.testing.assert_allclose(shift_chances(offered, built, filled, ends, settings), expected[:, 1:-1], atol=1e-4)


def test_a_chance_has_to_hold_for_three_residues():
    assert sustained(np.array([0, 0.9, 0.9, 0.1, 0.6, 0.8, 0.7, 0])).tolist() == [0, 0.1, 0.1, 0.1, 0.6, 0.6, 0.6, 0]


@pytest.mark.parametrize(("first", "last", "shift"), [(FIRST, LAST, SHIFT), (84, 99, -1), (10, 28, 3)])
def test_a_shifted_stretch_is_one_problem_and_comes_first(first, last, shift):
    result = full_check(table(out_of_register(None, first, last, shift)))
    (mistake,) = stretches(result)
    records = result.records(mistake.rows)
    numbers, truth = [each["number"] for each in records], range(first - shift, last - shift + 1)
    assert len(set(numbers) & set(truth)) >= 0.7 * len(truth)
    assert len(set(numbers) - set(truth)) <= 3
    assert {each["register_shift"] for each in records} == {shift}
    assert min(each["register_chance"] for each in records) >= 0.5
    assert result.worklist[0] == mistake.rows[0]
    assert not np.isin(result.worklist[1:], mistake.rows).any()
    assert result.summary()["register_mistakes"] == 1

    start, end, by, here, number, there, other = re.match(SENTENCE, records[0]["why"]).groups()
    true_names = {atom.number: atom.residue.capitalize() for atom in enzyme()}
    assert (int(start), int(end), int(by), int(other) - int(number)) == (numbers[0], numbers[-1], abs(shift), shift)
    assert (here, there) == (true_names[int(number)], true_names[int(other)])


def test_the_sound_chain_has_low_chances_and_no_shifts():
    columns = pc.check(table(enzyme())).columns(["register_chance", "register_shift"])
    assert max(columns["register_chance"]) < 0.1
    assert columns["register_shift"].count(None) > 180


def test_every_report_sets_the_built_sequence_beside_the_likely(result):
    from Bio.SeqUtils import seq1

    (mistake,) = stretches(result)
    true_letters = {atom.number: seq1(atom.residue) for atom in enzyme()}
    numbers = [label.number for label in result.labels(np.array(mistake.rows))]
    built, likely = ("".join(true_letters[number + step] for number in numbers) for step in (0, SHIFT))
    lines = result.comparison(mistake.rows[3])
    assert lines[0] == f"built  {numbers[0]} {built} {numbers[-1]}"
    # The chain goes on without the residues that the shift has left out.
    assert lines[1].startswith(f"likely {numbers[0] + SHIFT} {likely[:-4]}")
    for report in (describe(result, mistake.rows[0]), render(result, "text"), str(render(result, "html"))):
        assert all(line in report for line in lines)
    assert render(result, "coot").count("out of register by 2") == 1
    assert json.loads(render(result, "json"))["residues"][mistake.rows[0]]["register_shift"] == SHIFT


def test_no_repair_is_offered_in_it_and_mend_leaves_it_alone(result):
    (mistake,) = stretches(result)
    assert result.chances.named_as("sidechain")[list(mistake.rows)].any()
    for row, part in itertools.product(mistake.rows, ("sidechain", "peptide")):
        with pytest.raises(pc.PhisicalError, match="register shift here has to be rebuilt first"):
            result.suggest(row, part)
    mended = pc.mend(result)
    atoms = np.concatenate([result.layout.atoms_of(row) for row in mistake.rows])
    assert np.array_equal(mended.result.xyz[atoms], result.xyz[atoms])
    assert [each["change"] for each in mended.changes if each["part"] == "register"] == ["declined"]


def test_the_density_takes_the_side_of_the_sequence_that_it_shows(result, wrong, true_map):
    row = stretches(result)[0].rows[0]
    assert result.second_opinion(row) == ""
    assert "density agrees" in describe(result.with_map(true_map), row)
    assert "density disagrees" in result.with_map(map_of(wrong)).second_opinion(row)


def test_the_density_clears_stretches_that_are_right(true_map):
    sound = full_check(table(enzyme()), map=true_map)
    place = line_of(sound.assessment.topology).place
    for start, shift in zip(range(55, 175, 15), itertools.cycle((1, -2, 3))):
        assert density_log_odds(sound.chances, Stretch(place[start : start + 8], shift), sound.fits) < -2


def test_suggest_describes_the_stretch_as_it_refuses(wrong, tmp_path, capsys):
    assert main(["suggest", str(write(tmp_path / "model.pdb", wrong)), "A:114"]) == 2
    said = capsys.readouterr()
    assert re.search(SENTENCE, said.out)
    assert "likely" in said.out
    assert "has to be rebuilt" in said.err


def test_it_follows_edits_as_if_worked_out_afresh(wrong):
    rng, result = np.random.default_rng(1), pc.check(table(wrong))
    for names in (None, ("CA", "O"), None, ("CA",), None, ("O",)):
        earlier, number = result.chances.register, rng.integers(100, 135)
        chosen = [
            each.number == number and (each.name in names if names else each.name not in MAIN_CHAIN) for each in wrong
        ]
        result = result.moved(result.xyz + np.outer(chosen, rng.normal(0, 0.25, 3)))
        moved = [each for atom, xyz in zip(wrong, result.xyz, strict=True) for each in change([atom], xyz=tuple(xyz))]
        np.testing.assert_allclose(result.chances.register, chances(moved), atol=1e-4)
    assert not np.array_equal(result.chances.register, earlier)


def test_it_does_not_depend_on_the_pose_or_the_order_of_the_file(result, wrong):
    turned = change(wrong, xyz=lambda atom: (atom.xyz[1] + 40, atom.xyz[2], atom.xyz[0] - 70))
    np.testing.assert_allclose(chances(turned), result.chances.register, atol=2e-3)
    shuffled = pc.check(table(sorted(wrong, key=lambda atom: atom.number < 118)))
    order = np.argsort(shuffled.columns(["number"])["number"])
    np.testing.assert_allclose(shuffled.chances.register[order], result.chances.register, atol=2e-3)


@pytest.mark.parametrize("other", [{"model": 2}, {"chain": "B"}], ids=["ensemble", "superposed"])
def test_copies_that_cannot_touch_are_judged_apart(result, wrong, other):
    both = chances([*wrong, *shifted(change(enzyme(), **other), (0.2, 0, 0))])
    np.testing.assert_allclose(both, [*result.chances.register, *chances(enzyme())], atol=2e-3)


def test_conformers_share_their_chance_and_their_stretch(wrong):
    other = shifted(wrong, (0.3, 0, 0), at(114, "CG", "CD1", "CD2"))
    result = full_check(table(with_conformers(wrong, other)))
    first, second = (result.find("A", 114, altloc=label) for label in "AB")
    (mistake,) = stretches(result)
    assert {first, second} <= set(mistake.rows)
    assert result.chances.register[first] == result.chances.register[second]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda atoms: without(atoms, lambda atom: atom.name != "CA"),
        lambda atoms: change(without(atoms, lambda atom: atom.name not in MAIN_CHAIN), residue="UNK"),
        lambda atoms: without(atoms, lambda atom: atom.number % 6 == 0),
        lambda atoms: peptide(ALL_TWENTY),
        lambda atoms: peptide("ALA"),
        lambda atoms: change(
            without(atoms, lambda atom: atom.name not in (*MAIN_CHAIN, "CB")),
            residue=lambda atom: "GLY" if atom.residue == "GLY" else "DAL",
            xyz=lambda atom: tuple(-np.array(atom.xyz)),
        ),
    ],
    ids=["CA only", "UNK", "fragments", "peptide", "one residue", "D"],
)
def test_what_cannot_be_judged_has_no_chance(spoil):
    assert np.isnan(chances(spoil(enzyme()))).all()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda atoms: without(atoms, lambda atom: atom.name not in (*MAIN_CHAIN, "CB")),
        lambda atoms: without(atoms, lambda atom: atom.number % 20 == 0 or at(50, "CA")(atom)),
        lambda atoms: change(atoms, lambda atom: 60 <= atom.number < 75, residue="UNK"),
        lambda atoms: change(without(atoms, lambda atom: atom.name not in (*MAIN_CHAIN, "CB")), residue="ALA"),
        lambda atoms: change(atoms, at(60, "CA"), xyz=(np.nan,) * 3),
        lambda atoms: change(atoms, at(60, "CA", "CB"), xyz=(1e30,) * 3),
    ],
    ids=["no side chains", "breaks", "some UNK", "poly-Ala", "NaN", "far"],
)
def test_an_incomplete_model_raises_no_alarm(spoil):
    assert np.nanmax(chances(spoil(enzyme()))) < 0.3


@pytest.mark.parametrize("name", ["1cag.cif", "5vav.pdb", "6yfy.cif", "4i39.cif", "3jqh.cif", "2ofg.cif", "3c7f.pdb"])
def test_sound_entries_of_odd_sorts_raise_no_alarm(name):
    assert not (pc.check(entry(name)).chances.register >= 0.5).any()
