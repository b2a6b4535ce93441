"""Predicted models, and what else a summary lists for a builder."""

import json
from dataclasses import replace

import numpy as np
import pytest

import phisical_core as pc
from phisical_core.cli import main
from phisical_core.reading import read_atoms
from phisical_core.reports import render
from phisical_core.result import full_check

from support.density import map_of
from support.peptides import at, change, flawed, peptide, shifted, table, without, xyz_of
from support.places import shared
from support.predictions import PLDDT, write_prediction


def numbers(result, rows):
    return set(result.columns(["number"], rows)["number"])


@pytest.mark.parametrize(("scale", "to_tips"), [(1, 0), (0.01, 0), (1, -6), (0.01, -6)])
def test_the_unconfident_tail_keeps_its_rows_but_is_not_named_or_listed(tmp_path, scale, to_tips):
    result = pc.check(write_prediction(tmp_path / "a.pdb", scale=scale, to_tips=to_tips))
    plain, summary = result.with_prediction(False), result.summary()
    assert (result.predicted, plain.predicted, plain.with_prediction(None).predicted) == (True, False, True)
    assert (numbers(result, result.mistakes), numbers(plain, plain.mistakes)) == ({11}, {3, 11})
    assert numbers(result, result.worklist) == numbers(plain, plain.worklist) - {1, 2, 3, 4}
    kept = ["bits", "category", "sidechain_chance"]
    assert result.columns(kept) == plain.columns(kept)
    assert result.columns(["unconfident"])["unconfident"] == [value < 70 for value in PLDDT]
    assert (summary["unconfident"], summary["prediction"]["stretches"], summary["mistakes"]) == (4, ["A 1-4"], 1)
    assert summary["expected_mistakes"] < plain.summary()["expected_mistakes"] - 0.5
    assert len(result.with_b_factor(70)) == len(plain.with_b_factor(70)) == 20
    assert numbers(result, result.by_share(result.over_frames([result.xyz]))) == {11}
    assert numbers(result, result.moved(result.xyz + 1).mistakes) == {11}


@pytest.mark.parametrize(
    "options",
    [
        {"b_factors": [115 - value for value in PLDDT]},  # one B for each residue, as in cryo-EM
        {"b_factors": [value + 10 for value in PLDDT]},
        {"b_factors": [50] * 24},
        {"b_factors": [0.5] * 24},
        {"b_factors": [20] * 3 + [90] * 21},
        {"to_tips": 8},
    ],
)
def test_b_factors_are_not_taken_for_plddt(tmp_path, options):
    result = pc.check(write_prediction(tmp_path / "a.pdb", **options))
    assert (result.predicted, result.summary()["prediction"], numbers(result, result.mistakes)) == (
        False,
        None,
        {3, 11},
    )


def test_the_user_can_say_that_it_is_a_prediction_if_it_can_be(tmp_path):
    path = write_prediction(tmp_path / "a.pdb", [20] * 3 + [90] * 21)
    result = pc.check(path, predicted=True)
    assert numbers(result, result.mistakes) == {11}
    with pytest.raises(pc.PhisicalError, match="cannot be pLDDT"):
        pc.check(write_prediction(path, scale=2), predicted=True)


def test_the_tail_is_not_mended(tmp_path):
    path = write_prediction(tmp_path / "a.pdb")
    atoms, mended = read_atoms(path), pc.mend(path)
    tail = atoms.residues.number[atoms.residue] <= 4
    assert {each["number"] for each in mended.changes} == {11}
    assert np.array_equal(mended.result.xyz[tail], atoms.xyz[tail])
    assert {each["number"] for each in pc.mend(path, predicted=False).changes} == {3, 11}


def test_the_command_line_says_so_and_can_be_overruled(tmp_path, capsys):
    def run(*options):
        assert main(["check", str(write_prediction(tmp_path / "a.pdb", scale=0.01)), *options]) == 0
        return capsys.readouterr().out

    assert "4 residues under pLDDT 70 (A 1-4)" in run()
    for form in ("text", "coot"):
        assert "LEU A 3" not in run("-f", form)
        assert "LEU A 3" in run("-f", form, "--no-predicted")
    for limit in ("70", "0.7"):
        assert json.loads(run("-f", "json", "--min-plddt", limit))["structures"][0]["summary"]["residues"] == 20


def test_real_predictions_and_real_grouped_b_factors():
    result = pc.check(shared("cases/predicted.pdb.gz"))
    assert min(result.columns(["b_factor"], result.worklist)["b_factor"]) >= 70
    assert len(pc.check(shared("cases/plddt_fraction.pdb.gz")).with_b_factor(70)) == 67
    for name in ("cases/maps/6gyn.pdb.gz", "maps/7cec/model.cif.gz", "structures/7ddo.pdb.gz"):
        atoms = read_atoms(shared(name))
        assert not pc.check(replace(atoms, b_factor=atoms.b_factor * 99 / atoms.b_factor.max())).predicted


def test_cut_side_chains_are_counted():
    atoms = without(without(peptide("ALA LYS GLY LEU PHE SER"), at(2, "CE", "NZ")), at(5, "CZ"))
    result = full_check(table(without(atoms, at(6, "O"))))
    assert result.summary()["cut_side_chains"] == 2
    assert "2 side chains cut short" in render(result, "text")


@pytest.mark.parametrize(
    ("apart", "zinc", "listed"), [(2.05, False, 0), (3.1, False, 1), (3.1, True, 0), (7, False, 0)]
)
def test_cysteines_that_could_bond_and_do_not(apart, zinc, listed):
    one = peptide("ALA CYS ALA")
    alpha, beta, sulfur = (np.array(xyz_of(one, 2, name)).ravel() for name in ("CA", "CB", "SG"))
    across = np.cross(beta - alpha, sulfur - beta)
    across /= np.linalg.norm(across)
    mirrored = change(one, chain="B", xyz=lambda atom: tuple(atom.xyz - 2 * (atom.xyz - sulfur) @ across * across))
    atoms = one + shifted(mirrored, apart * across)
    if zinc:
        place = tuple(sulfur + apart / 2 * across + (sulfur - beta))
        atoms += change(one[:1], name="ZN", residue="ZN", number=9, chain="C", xyz=place)
    summary = pc.check(table(atoms)).summary()
    pair = {"first": "CYS A 2", "second": "CYS B 2", "distance": pytest.approx(apart, abs=0.01), "symmetry": False}
    assert (summary["unbonded_cysteines"], summary["cysteine_pairs"]) == (listed, [pair] * listed)


def test_the_residues_that_have_no_density():
    atoms = flawed()
    lysine = next(atom.number for atom in atoms if atom.residue == "LYS")
    result = full_check(table(atoms), map=map_of(without(atoms, at(lysine, "CG", "CD", "CE", "NZ"))))
    assert numbers(result, np.flatnonzero(result.lacks_density)) == {lysine}
    assert not result.with_map(None).lacks_density.any()
