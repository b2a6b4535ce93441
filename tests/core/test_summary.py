import json
from dataclasses import replace

import numpy as np
import pytest

import phisical_core as pc
from phisical_core.reports import structures_table
from phisical_core.reports.text import brief, briefs, report_text
from phisical_core.result import full_check
from phisical_core.rounds.zscores import TABLE

from support.peptides import at, change, flawed, peptide, table, with_conformers, without
from support.places import entry
from support.rounds import ECLIPSED, chain, rebuild, trimer


@pytest.mark.parametrize("part", ["backbone", "sidechain"])
def test_the_shares_of_a_part_are_those_of_its_query(part):
    atoms = table(flawed())
    own, queried = full_check(atoms).summary()[part], full_check(atoms, part).summary()
    assert own["percent"] == {name: queried["percent"][name] for name in ("outlier", "allowed", "favored")}
    assert own["scored"] == queried["scored"]


def test_peptides_and_breaks_are_counted():
    angles = {2: {"omega": 3}, 3: {"omega": -8}, 4: {"omega": 4}, 5: {"omega": 120}}
    atoms = without(peptide("ALA PRO ALA GLY SER ALA ALA ALA ALA", angles), lambda atom: atom.number == 7)
    summary = full_check(table(atoms)).summary()
    assert [summary[name] for name in ("cis_proline", "cis_other", "twisted", "chain_breaks")] == [1, 2, 1, 1]
    mirrored = change(peptide("ALA GLY THR ALA"), xyz=lambda atom: tuple(np.negative(atom.xyz)))
    assert (summary["inverted"], full_check(table(mirrored)).summary()["inverted"]) == (0, 4)


@pytest.mark.reads_files
def test_the_expected_mistakes_are_the_sum_of_the_chances():
    result = full_check(rebuild("3io0")[0])
    rows, summary = result.records(), result.summary()
    total = sum(row[name] or 0 for row in rows for name in row if name.endswith("_chance"))
    assert summary["expected_mistakes"] == pytest.approx(total, abs=0.1)
    assert summary["mistakes"] == sum(bool(row["mistake"]) for row in rows) > 0


def test_the_table_of_many_structures_counts_as_their_summaries_do():
    torn = without(peptide(), at(3, "N", "C", "CB"))
    two = with_conformers(peptide(angles={2: {"chi1": 0, "chi2": 120}}), peptide())
    results = [full_check(table(atoms)) for atoms in (flawed(), torn, two, peptide())] * 3
    results[0] = replace(results[0], source="a\nb")
    heading, *lines = structures_table(results)
    for result, line in zip(results, lines, strict=True):
        summary = result.summary()
        assert line[1:-1] == tuple(str(summary[name.removeprefix("named ")]) for name in heading[1:-1])
    assert (lines[2][-1].split()[0], lines[3][-1]) == ("LEU", "")
    (text,) = briefs(results)
    assert len(text.splitlines()) == 2 + len(results)
    assert briefs(results[:2]) == [brief(result) for result in results[:2]]


def test_a_reviewed_outlier_is_counted_apart_and_leaves_the_list():
    plain = full_check(table(chain(leucine=ECLIPSED)))
    marked = plain.mark(10)
    summary = marked.summary()
    assert (summary["outlier"], summary["reviewed"], summary["reviewed_outliers"]) == (plain.summary()["outlier"], 1, 1)
    assert "LEU A 11" in report_text(plain)
    assert "LEU A 11" not in report_text(marked)
    rebuilt = marked.moved(table(chain()).xyz)
    assert rebuilt.summary()["marks"] == {"lapsed": ["LEU A 11"], "not_found": [], "later": []}
    assert "1 mark lapsed, as the residue has changed: LEU A 11" in brief(rebuilt)


def test_rows_can_be_filtered_by_their_mean_b_factor():
    atoms = flawed()
    values = [10 * atom.number + 4 * (atom.name == "CA") for atom in atoms]
    result = full_check(replace(table(atoms), b_factor=np.array(values, np.float32)))
    assert [result.records()[row]["b_factor"] for row in (0, 7)] == [10.8, 81]
    chosen = result.with_b_factor(30, 60)
    assert [row["number"] for row in chosen.records()] == [3, 4, 5]
    assert report_text(chosen).startswith("atoms: 3 of 3 residues scored, 18 left out")
    assert report_text(result.with_b_factor(999)) == "atoms: all 21 residues were left out\n"


def test_the_table_of_sound_structures_is_that_of_the_shipped_models():
    assert json.loads(TABLE.read_bytes())["models"] == pc.load_models().digest, "run tools/zscores.py"


def test_z_is_the_same_under_any_query_and_for_any_number_of_copies():
    def scores(atoms, query=None):
        summary = full_check(table(atoms), query).summary()
        return [summary[f"{part}_z{error}"] for part in ("backbone", "sidechain") for error in ("", "_error")]

    assert scores(chain(), "phi") == pytest.approx(scores(chain()), abs=0.011)
    assert scores(trimer(None, None, None)) == pytest.approx(scores(chain()), abs=0.011)
    assert scores(chain(leucine=ECLIPSED))[2] < scores(chain())[2] - 0.2
    assert scores(peptide()) == [None] * 4


@pytest.mark.reads_files
def test_z_is_near_nought_for_a_sound_structure_and_rises_in_a_rebuild():
    sound, before, after = (full_check(path).summary() for path in (entry("3c7f.pdb"), *rebuild("3io0")))
    for name in ("backbone_z", "sidechain_z"):
        assert abs(sound[name]) < 2
        assert before[name] < -3
        assert after[name] > before[name] + 2
