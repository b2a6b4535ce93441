import re
import subprocess
import sys

import numpy as np
import pytest
from matplotlib.image import imread

import phisical_core as pc

from support.compare import assert_same_rows
from support.peptides import change, flawed, peptide, shifted, with_conformers, write
from support.places import PHI_PSI_COUNTS, entry, examples, shipped_with_pymol
from support.pymol_looks import each, in_use, inspected, numbers, on_their_atoms, painted, reported, turn

EVERYTHING = "(color, b, q, name, resn, resi, reps, s.cartoon_color, list(s))"


def test_colours_selections_and_markers_follow_the_rows(cmd, model, model_file, capsys):
    cmd.phisical_color()
    rows = pc.check(model_file).records()
    assert [painted(f"resi {row['number']}") for row in rows] == [{row["category"]} for row in rows]
    assert numbers("phisical_outlier") == [11, 13]
    assert numbers("phisical_allowed") == [row["number"] for row in rows if row["category"] == "allowed"]
    assert numbers("phisical_borderline") == [row["number"] for row in rows if row["borderline"]] != []
    assert numbers("phisical_mistake") == [row["number"] for row in rows if row["mistake"]] != []
    assert on_their_atoms()
    assert "phisical_legend" in cmd.get_names()
    assert "2 outlier" in capsys.readouterr().out


def test_the_continuous_scale_and_a_query(cmd, model):
    cmd.phisical_color("all", "compression")
    assert len(set(each("all", "color"))) > 6
    cmd.phisical_color("all", "category", "chi|phi+psi")
    assert (painted("resn GLY+ALA"), numbers("phisical_outlier")) == ({"unscored"}, [11])


def test_a_selection_is_scored_with_its_neighbours_and_adds_to_earlier_ones(cmd, model):
    cmd.phisical_color("resi 13 and name CB")
    assert (painted("resi 13"), painted("not resi 13")) == ({"outlier"}, {None})
    cmd.phisical_color("resi 11")
    assert numbers("phisical_outlier") == [11, 13]


@pytest.mark.parametrize("cartoon_color_on", ["", "model_1", "resi 5-12"])
def test_clear_gives_everything_back_exactly(cmd, model, cartoon_color_on):
    cmd.spectrum()
    cmd.color("0x123456", "resi 3")
    cmd.set("cartoon_color", "pink", cartoon_color_on)
    before, xyz = each("all", EVERYTHING), cmd.get_coords()
    for mode in ("category", "compression", "category"):
        cmd.phisical_color("all", mode)
    assert set(each("guide", "s.cartoon_color")) <= {None, -1}
    cmd.phisical_next()
    cmd.set_name(model, "renamed")
    cmd.phisical_clear()
    assert each("all", EVERYTHING) == before
    assert np.array_equal(cmd.get_coords(), xyz)
    assert cmd.get_names("all") == ["renamed"]


def test_clear_keeps_what_the_user_has_coloured_since_and_reaches_copies(cmd, model):
    before = each("all", "color")
    cmd.phisical_color()
    cmd.create("copy_1", model)
    cmd.color("cyan", f"{model} and resi 2")
    cmd.phisical_clear()
    assert each("copy_1", "color") == before
    assert set(each(f"{model} and resi 2", "color")) == {cmd.get_color_index("cyan")}


@pytest.mark.parametrize("representation", ["cartoon", "sticks"])
def test_problems_show_in_the_picture_despite_colour_settings(cmd, model, tmp_path, representation):
    cmd.show_as(representation)
    for setting in ("cartoon_color", "stick_color"):
        cmd.set(setting, "green", model)
    cmd.orient()
    reds = []
    for command in (cmd.phisical_color, cmd.phisical_clear):
        command()
        cmd.disable("phisical_*")
        cmd.png(str(tmp_path / "view.png"), 300, 200, ray=1)
        red, green, _ = imread(tmp_path / "view.png")[..., :3].T
        reds.append(np.count_nonzero((red > 0.4) & (green < 0.4 * red)))
    assert reds[0] > 5 > reds[1]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["all", "category", "chi9"], "unknown term 'chi9'"),
        (["resi 999"], "no atoms"),
        (["no_such_thing"], "not a valid selection"),
        (["dummy"], "no amino-acid residues are selected in dummy"),
        (["all", "rainbow"], "unknown mode"),
        (["all", "category", "", "wide"], "step"),
        (["model_1", "category", "", 2.5, 9], "no state 9"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(cmd, model, arguments, words):
    from pymol import CmdException

    cmd.pseudoatom("dummy")
    before = each("all", EVERYTHING), cmd.get_names("all")
    with pytest.raises(CmdException, match=words) as caught:
        cmd.phisical_color(*arguments)
    assert "\n" not in str(caught.value)
    assert (each("all", EVERYTHING), cmd.get_names("all")) == before


def test_help_and_completion(cmd, capsys):
    cmd.help("phisical_color")
    assert "phisical_color [ selection [, mode" in capsys.readouterr().out
    assert cmd._parser.complete("phisical_col") == "phisical_color "
    assert cmd._parser.complete("phisical_color all, comp") == "phisical_color all, compression"
    for typed, whole in (("color all, ens", "emble"), ("color all, c, ecl", "ipse"), ("next mis", "takes")):
        assert cmd._parser.complete(f"phisical_{typed}") == f"phisical_{typed}{whole}"
    for name in (name for name in cmd.keyword if name.startswith("phisical_")):
        cmd.help(name)
        assert "DESCRIPTION" in capsys.readouterr().out, name


def test_conformers_have_their_own_colours_and_shared_atoms_the_worst(cmd, tmp_path):
    cmd.load(str(write(tmp_path / "a.pdb", with_conformers(peptide(), peptide(angles={2: {"chi1": 0, "chi2": 120}})))))
    cmd.phisical_color()
    assert [painted(f"resi 2 and alt {label}") for label in ("A", "B", "''")] == [{"favored"}, {"outlier"}, {"outlier"}]


def test_the_shown_or_the_named_state_is_scored(cmd, tmp_path, capsys):
    path = write(tmp_path / "a.pdb", peptide() + change(peptide(angles={2: {"chi1": 0, "chi2": 120}}), model=2))
    cmd.load(str(path))
    cmd.frame(2)
    for state, category in ((-1, "outlier"), (1, "favored")):
        cmd.phisical_color(state=state)
        assert painted("resi 2") == {category}
    assert re.findall(r"a state (\d)", capsys.readouterr().out) == ["2", "1"]
    assert_same_rows(reported(tmp_path, state=0), pc.check(path).records())


def test_odd_labels_and_several_objects(cmd, tmp_path):
    atoms = change(flawed(), number=lambda atom: atom.number - 13, chain="") + change(
        shifted(peptide(), (0, 40, 0)), number=7, chain="+"
    )
    path = write(tmp_path / "a.pdb", atoms)
    cmd.load(str(path), "one")
    assert_same_rows(reported(tmp_path), pc.check(path).records())
    cmd.create("two", "one")
    cmd.phisical_color()
    cmd.phisical_clear("one")
    assert set(each("phisical_outlier", "(model, resv)")) == {("two", -2), ("two", 0)}
    assert painted("one") == {None}


def test_pymol_gives_the_rows_of_the_command_line(cmd, tmp_path):
    path = shipped_with_pymol("3al1.pdb")
    cmd.load(str(path))
    assert_same_rows(reported(tmp_path), pc.check(path).records())


@pytest.mark.parametrize("name", PHI_PSI_COUNTS)
def test_and_so_it_does_for_awkward_entries(cmd, tmp_path, name):
    cmd.set("pdb_insure_orthogonal", 0)  # or it would skew 1k6p, whose SCALE records disagree with its cell
    cmd.load(str(entry(name)), "entry")
    cmd.hide()
    # PyMOL fills the segment of an mmCIF file with label_asym_id.
    assert_same_rows(reported(tmp_path, state=0), pc.check(entry(name)).records(), but=["segment"] * (".cif" in name))


def test_stepping_goes_worst_first_and_keeps_its_place_past_a_repair(cmd, model, model_file):
    cmd.show_as("cartoon")
    result = pc.check(model_file)
    is_outlier = np.array(result.columns("category")["category"]) == "outlier"
    order = [result.label(row).number for row in result.worklist if row in {*result.mistakes} or is_outlier[row]]
    assert len(order) < len(result.worklist)
    visited = []
    for step in (cmd.phisical_next, cmd.phisical_next, cmd.phisical_previous, cmd.phisical_previous, cmd.phisical_next):
        step()
        visited.append(inspected())
    assert visited == [order[index] for index in (0, 1, 0, -1, 0)]
    assert np.linalg.norm(cmd.get_position() - cmd.get_coords(f"resi {order[0]}"), axis=1).min() < 1.5
    cmd.phisical_suggest(apply=1)
    left = [number for number in order[1:] if number in {in_use().label(row).number for row in in_use().serious_rows}]
    cmd.phisical_next()
    assert inspected() == left[0]
    assert left[0] in numbers("rep sticks")


def test_stepping_along_the_chain_counts_what_has_been_seen_to(cmd, tmp_path, capsys):
    def step(*arguments, **options):
        cmd.phisical_next(*arguments, **options)
        return inspected(), *map(int, re.findall(r"(\d+) of (\d+)", capsys.readouterr().out)[-1])

    eclipsed = {number: {"chi1": 0, "chi2": chi2} for number, chi2 in ((3, 100), (7, 120), (11, 0), (15, 110))}
    cmd.load(str(write(tmp_path / "a.pdb", peptide("ALA ALA LEU ALA " * 4 + "ALA", eclipsed))))
    cmd.phisical_color()
    stops = sorted(in_use().label(row).number for row in in_use().serious_rows)
    total = len(stops)
    assert stops[:4] == [3, 7, 11, 15]
    assert step(order="residue") == (3, 1, total)
    cmd.phisical_suggest(apply=1)
    assert step() == (7, 2, total)
    cmd.phisical_mark(later=1, comment="in Coot")
    assert step() == (11, 3, total)
    cmd.phisical_mark()
    assert step() == (15, 4, total)
    for _ in stops[4:]:
        step()
    assert step() == (15, 1, total - 3)
    cmd.phisical_mark(" or ".join(f"resi {number}" for number in stops[3:]))
    with pytest.raises(Exception, match=r'no named mistake or outlier is left.*"later" visits 1 '):
        cmd.phisical_next()
    assert step("later") == (7, 1, 1)
    with pytest.raises(Exception, match="unknown order 'up'"):
        cmd.phisical_next(order="up")


def test_a_preview_moves_nothing_and_an_applied_suggestion_is_undone_exactly(cmd, model):
    cmd.h_add()
    cmd.rotate("y", 37, object=model)
    cmd.matrix_reset(model, mode=2)
    before = cmd.get_coordset(model)
    best = cmd.phisical_suggest("resi 11", preview=1)[0]
    assert "phisical_ghost" in cmd.get_names()
    assert np.array_equal(cmd.get_coordset(model), before)
    cmd.phisical_suggest("resi 11", apply=1)
    assert "phisical_ghost" not in cmd.get_names()
    assert cmd.get_dihedral(*(f"resi 11 and name {n}" for n in ("N", "CA", "CB", "CG"))) == pytest.approx(
        best.chi[0], abs=0.1
    )
    assert cmd.count_atoms("(resi 11 and hydro) beyond 1.15 of (resi 11 and not hydro)") == 0
    cmd.phisical_undo()
    assert np.array_equal(cmd.get_coordset(model), before)


def test_commands_notice_edits_and_sorting_without_live(cmd, model):
    cmd.phisical_color()
    cmd.alter("resi 11", "resi = '99'")
    cmd.sort()
    turn(19, "N CA CB CG", 0)
    cmd.phisical_suggest("resi 99", apply=1)
    assert (painted("resi 99"), painted("resi 19")) == ({"favored"}, {"outlier"})


def test_a_session_opens_coloured_without_the_plugin_and_clears_with_it(cmd, model, tmp_path):
    cmd.spectrum()
    before = each("all", "color")
    cmd.phisical_color()
    cmd.phisical_suggest("resi 11", preview=1)
    coloured, session = each("all", "color"), tmp_path / "saved.pse"
    cmd.save(str(session))
    script = (
        f"from pymol import cmd; cmd.load({str(session)!r}); colors = [];"
        "cmd.iterate('all', 'colors.append(color)', space=vars()); print(colors)"
    )
    plain = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (plain.stdout.strip(), plain.stderr) == (str(coloured), "")
    cmd.phisical_clear()
    cmd.load(str(session))
    cmd.phisical_clear()
    assert (each("all", "color"), cmd.get_names("all")) == (before, [model])


def test_plots_and_reports_are_saved(cmd, model, tmp_path):
    cmd.phisical_inspect("resi 11", png=tmp_path / "a b.png")
    assert imread(tmp_path / "a b.png").std() > 0.05
    cmd.phisical_report(f'"{tmp_path / "a.html"}"')
    assert "LEU A 11" in (tmp_path / "a.html").read_text("utf-8")


@pytest.mark.parametrize("example", examples("pymol"))
def test_documented_commands_run(window, cmd, model_file, monkeypatch, example):
    monkeypatch.chdir(model_file.parent)
    cmd.load("model.pdb")
    for line in example.splitlines():
        assert cmd._parser.parse(line) == 1, line


@pytest.mark.parametrize("since", ["translate [3, 0, 0], name CA", "remove resi 11 and name O", "remove resi 11"])
def test_undo_is_refused_where_it_would_tear_the_residue(cmd, model, since):
    from pymol import CmdException

    cmd.phisical_suggest("resi 11", apply=1)
    cmd._parser.parse(since)
    before = cmd.get_coords()
    with pytest.raises(CmdException, match="cannot be undone"):
        cmd.phisical_undo()
    assert np.array_equal(cmd.get_coords(), before)


def test_a_reopened_session_carries_on_as_it_was_coloured(cmd, model, tmp_path):
    cmd.save(str(tmp_path / "plain.pse"))
    cmd.phisical_color("resi 5-15", query="sidechain")
    cmd.set_name(model, "renamed")
    cmd.save(str(tmp_path / "coloured.pse"))
    cmd.load(str(tmp_path / "plain.pse"))
    cmd.phisical_next()
    assert painted("all") == {None}
    cmd.load(str(tmp_path / "coloured.pse"))
    cmd.phisical_suggest("resi 11", apply=1)
    assert [painted(f"resi {number}") for number in (11, 13, 2)] == [{"favored"}, {"favored"}, {None}]
    assert numbers("phisical_outlier") == []


def test_a_second_round_may_take_the_name_of_the_first(cmd, model, model_file, capsys):
    cmd.phisical_color()
    cmd.set_name(model, "old")
    cmd.load(str(model_file), model)
    cmd.alter("old", "resv += 100")
    cmd.phisical_next()
    assert re.search(r"1 of \d+: old \w+ A 11[13]", capsys.readouterr().out)
    assert painted(model) == {None}


def test_the_users_selection_stays_active(cmd, model, capsys):
    cmd.select("sele", "resi 3", enable=1)
    cmd.phisical_color()
    cmd.phisical_inspect()
    assert "ASN A 3" in capsys.readouterr().out


@pytest.mark.parametrize(
    "typed", ["all, query=chi1|phi,psi", "query=chi1|phi, psi, step=3", "all, category, chi1|phi,psi, 3"]
)
def test_a_typed_query_keeps_its_commas(cmd, model, capsys, typed):
    assert cmd._parser.parse(f"phisical_color {typed}") == 1
    assert "by query chi1|phi,psi" in capsys.readouterr().out


def test_stepping_keeps_to_what_is_shown(cmd, model, model_file):
    cmd.group("rounds", model)
    cmd.phisical_color()
    cmd.load(str(model_file), "round_2")
    cmd.show_as("cartoon")
    cmd.disable("rounds")
    cmd.phisical_next()
    assert cmd.get_object_list("rep sticks") == ["round_2"]
