"""PyMOL's maps, and map files."""

import subprocess

import gemmi
import numpy as np
import pytest

import phisical_core as pc
from phisical_core.result import full_check

from support.density import OBLIQUE, coefficients, crystal_of, grid_of
from support.mrc import patched, write_mrc
from support.peptides import ALL_TWENTY, peptide, shifted
from support.places import shared
from support.pymol_looks import in_use, reported
from support.pymol_window import run_until

FITS = ("backbone_fit", "sidechain_fit")
SPOILT = {11: {"chi1": 0, "chi2": 120}, 19: {"chi1": 0}}
MOVES = [
    "rotate [1, 2, 3], 45, object={0}, origin=[5, 0, 0], camera=0",
    "cmd.transform_object('{0}', [0.6, 0.8, 0, 5, -0.8, 0.6, 0, 0, 0, 0, 1, 9, 0, 0, 0, 1], homogenous=1)",
    "translate [30, 0, -4], object={0}, camera=0",
]


def assert_same_fits(found, expected):
    def table(rows):
        ordered = sorted(rows, key=lambda row: (row["chain"], row["number"], row["icode"], row["altloc"]))
        return np.array([[row[name] for name in FITS] for row in ordered], float)

    assert np.isfinite(table(expected)).mean() > 0.5
    assert table(found) == pytest.approx(table(expected), abs=0.02, nan_ok=True)


@pytest.fixture
def files(tmp_path):
    """A flawed model, and the map of the sound one: as a cell, a box placed by ORIGIN, and coefficients."""
    crystal_of(peptide(ALL_TWENTY, SPOILT)).write_pdb(str(tmp_path / "subject.pdb"))
    grid = grid_of(crystal_of(peptide(ALL_TWENTY)))
    write_mrc(tmp_path / "oblique.ccp4", np.array(grid), OBLIQUE[0], grid.shape, axes=(2, 1, 3), group=4)
    origin, cell = np.floor(full_check(tmp_path / "subject.pdb").xyz.min(axis=0)) - 7.5, (70, 70, 90, 90, 90, 90)
    grid = grid_of(crystal_of(shifted(peptide(ALL_TWENTY), -origin), cell, "P 1"), 2.5)
    write_mrc(tmp_path / "boxed.mrc", np.array(grid), cell, grid.shape, origin=origin)
    coefficients(crystal_of(peptide(ALL_TWENTY)), labels=("F", "PHI")).write_to_file(str(tmp_path / "a b.mtz"))
    return tmp_path


@pytest.fixture
def subject(cmd, files):
    cmd.load(str(files / "subject.pdb"))
    cmd.load(str(files / "oblique.ccp4"))


@pytest.mark.parametrize("name", ["oblique.ccp4", "boxed.mrc"])
def test_the_fits_are_those_of_the_file_wherever_both_are_moved(cmd, files, capsys, name):
    expected = full_check(files / "subject.pdb", map=files / name).records()
    cmd.load(str(files / "subject.pdb"))
    cmd.load(str(files / name), "density")
    assert_same_fits(reported(files), expected)
    assert "using the map density" in capsys.readouterr().out
    for move in MOVES:
        before = np.reshape(cmd.get_object_matrix("density"), (4, 4))
        cmd._parser.parse(move.format("density"))
        assert {row["backbone_fit"] for row in reported(files)} == {None}
        motion = np.reshape(cmd.get_object_matrix("density"), (4, 4)) @ np.linalg.inv(before)
        cmd.transform_object("subject", motion.ravel().tolist(), homogenous=1)
        assert_same_fits(reported(files), expected)


@pytest.mark.parametrize(
    ("model", "map"),
    [("3nzd/model.cif.gz", "map.ccp4.gz"), ("3j6b/model.pdb.gz", "map.mrc"), ("6i5a/model.pdb.gz", "map.mrc")],
)
def test_and_so_they_are_for_real_maps(cmd, tmp_path, model, map):
    path = shared(f"maps/{model}")
    cmd.load(str(path), "subject")
    cmd.load(str(path.parent / map), "density")
    cmd.hide()
    assert_same_fits(reported(tmp_path), full_check(path, map=path.parent / map).records())


def test_a_map_is_not_copied_and_is_safe_to_use_once_deleted(cmd, subject, monkeypatch):
    monkeypatch.delattr(cmd, "get_session")
    cmd.phisical_color()
    density, atom = in_use().map, cmd.get_coords("resi 5 and name CA")
    before = density.at(atom)
    cmd.get_volume_field("oblique", copy=0)[...] *= 2
    assert density.at(atom) == pytest.approx(2 * before) != 0
    cmd.delete("oblique")
    assert np.isnan(density.at(atom))


def test_live_notices_maps_that_come_move_and_go(window, cmd, files):
    cmd.load(str(files / "subject.pdb"))
    cmd.phisical_live()
    for command, used in (
        (f"load {files / 'boxed.mrc'}", True),
        ("translate [3, 3, 0], object=boxed, camera=0", False),
        ("translate [-3, -3, 0], object=boxed, camera=0", True),
        ("delete boxed", False),
    ):
        cmd._parser.parse(command)
        assert run_until(lambda used=used: bool(in_use().map) == used), command


def test_choosing_among_maps_and_files(cmd, subject, files, capsys):
    from pymol import CmdException

    cmd.load(str(files / "boxed.mrc"))
    cmd.phisical_color()
    assert "several maps fit (oblique, boxed)" in capsys.readouterr().out
    for choice, name in (("boxed", "boxed"), ("", "boxed"), ("none", None), ("oblique", "oblique"), ("auto", None)):
        cmd.phisical_map(choice)
        assert getattr(in_use().map, "name", None) == name
    assert cmd._parser.parse(f'phisical_map "{files / "a b.mtz"}", labels=F,PHI') == 1
    expected = full_check(files / "subject.pdb", map=pc.read_map(files / "a b.mtz", "F,PHI")).records()
    cmd._parser.parse(MOVES[0].format("subject"))
    assert_same_fits(reported(files), expected)
    for wrong, words in (("subject", "not a map"), ("nothing", "neither"), (files / "subject.pdb", "not a map")):
        with pytest.raises(CmdException, match=words):
            cmd.phisical_map(wrong)


def test_the_choice_is_saved_with_the_session_and_goes_with_it(cmd, subject, files, capsys, monkeypatch):
    session = str(files / "saved.pse")
    cmd.load(str(files / "boxed.mrc"))
    monkeypatch.chdir(files)
    for choice, name in (("boxed", "boxed"), ("none", None), ("oblique.ccp4", str(files / "oblique.ccp4"))):
        cmd.phisical_map(choice)
        cmd.phisical_clear()
        cmd.save(session)
        cmd.reinitialize()
        cmd.load(str(files / "subject.pdb"))
        cmd.load(str(files / "boxed.mrc"), "other")
        cmd.phisical_color()
        assert in_use().map.name == "other"
        cmd.load(session)
        capsys.readouterr()
        cmd.phisical_color()
        assert getattr(in_use().map, "name", None) == name
        assert "several maps" not in capsys.readouterr().out
    (files / "oblique.ccp4").unlink()
    cmd.load(session)
    cmd.phisical_color()
    assert capsys.readouterr().out.count("the map of this session is not used") == 1


def test_the_mesh_follows_next_and_leaves_the_users_alone(cmd, subject, files):
    sound, built = (
        np.array(grid_of(crystal_of(atoms))) for atoms in (peptide(ALL_TWENTY), peptide(ALL_TWENTY, SPOILT))
    )
    write_mrc(files / "fofc.ccp4", sound - built, OBLIQUE[0], sound.shape, group=4)
    cmd.load(str(files / "fofc.ccp4"))
    cmd.isomesh("mine", "oblique", 2.5, "resi 3", 2)
    before = cmd.get_names("all"), cmd.isolevel("mine", query=1), cmd.get_extent("mine")
    grid = gemmi.read_ccp4_map(str(files / "oblique.ccp4"), setup=True).grid
    grid.normalize()  # as PyMOL has
    for _ in range(2):
        cmd.phisical_next()
        assert np.mean(cmd.get_extent("phisical_density"), axis=0) == pytest.approx(cmd.get_position(), abs=0.01)
        cmd.dump(str(files / "mesh.txt"), "phisical_mesh")
        on_mesh = [grid.tricubic_interpolation(gemmi.Position(*each)) for each in np.loadtxt(files / "mesh.txt")[::20]]
        assert np.median(on_mesh) == pytest.approx(cmd.isolevel("phisical_mesh", query=1), rel=0.1)
    assert cmd.isolevel("phisical_positive", query=1) == -cmd.isolevel("phisical_negative", query=1) > 0
    for switch in ("off", "on"):
        cmd.phisical_mesh(switch)
        assert ("phisical_mesh" in cmd.get_names()) == (switch == "on")
    cmd.phisical_clear()
    assert (cmd.get_names("all"), cmd.isolevel("mine", query=1), cmd.get_extent("mine")) == before


def test_of_a_map_with_several_states_the_shown_one_is_used(cmd, subject, files):
    cmd.load(str(files / "boxed.mrc"), "oblique", state=2)
    for state, name in enumerate(("oblique.ccp4", "boxed.mrc"), 1):
        cmd.set("state", state, "oblique")
        assert_same_fits(reported(files), full_check(files / "subject.pdb", map=files / name).records())


def test_the_mesh_is_at_the_level_that_the_residues_words_go_by(cmd, files):
    weak = crystal_of(peptide(ALL_TWENTY))
    for atom in (atom for residue in list(weak[0][0])[10:] for atom in residue):
        atom.occ = 0.6
    write_mrc(files / "weak.ccp4", np.array(grid := grid_of(weak)), OBLIQUE[0], grid.shape, group=4)
    cmd.load(str(files / "subject.pdb"))
    cmd.load(str(files / "weak.ccp4"))
    levels = []
    for number in (4, 18):
        cmd.phisical_inspect(f"resi {number}")
        levels.append(cmd.isolevel("phisical_mesh", query=1))
        assert levels[-1] == pytest.approx(in_use().fits.contour(number - 1), rel=0.02)  # PyMOL has normalised it
    assert levels[1] / levels[0] == pytest.approx(0.6, abs=0.1)


def density_on_mesh(cmd, files, grid):
    cmd.dump(str(files / "mesh.txt"), "phisical_mesh")
    points = np.loadtxt(files / "mesh.txt")[::20]
    return np.median([grid.tricubic_interpolation(gemmi.Position(*each)) for each in points])


def test_a_crystals_level_is_in_sigma_and_lasts_through_next_and_a_session(cmd, files, capsys):
    from pymol import CmdException

    from phisical_pymol.commands import viewer

    grid = grid_of(crystal_of(peptide(ALL_TWENTY)))
    sigma, inspector = np.array(grid).std(), viewer().inspector
    cmd.load(str(files / "subject.pdb"))
    with pytest.raises(CmdException, match="no map is in use"):
        cmd.phisical_mesh(level=1.5)
    cmd.phisical_map(str(files / "a b.mtz"), "F,PHI")
    cmd._parser.parse("phisical_mesh level=1.5")
    assert "on, at 1.50 sigma" in capsys.readouterr().out
    for step in (
        "phisical_next",
        "phisical_next",
        f"save {files}/a.pse; reinitialize; load {files}/a.pse; phisical_next",
    ):
        cmd._parser.parse(step)
        assert inspector.current.result.map.grid.cell_statistics[1] == pytest.approx(sigma, rel=0.02)
        # A mesh is straight between its nodes, and so lies a little outside a sharp peak.
        assert density_on_mesh(cmd, files, grid) / sigma == pytest.approx(1.5, abs=0.3)
        assert inspector.contour == (1.5, "σ", 0.1, False)
    cmd.isolevel("phisical_mesh", 3)
    cmd.refresh()
    assert density_on_mesh(cmd, files, grid) / sigma == pytest.approx(3, abs=0.3)
    for wrong in ("0", "-1", "nan", "500", "high"):
        with pytest.raises(CmdException, match=r"has density from 0 to|must be a number"):
            cmd.phisical_mesh(level=wrong)
    cmd.phisical_mesh(level="auto")
    _, result, row = inspector.current
    assert density_on_mesh(cmd, files, grid) == pytest.approx(result.fits.contour(row), rel=0.1)


def test_alt_and_the_wheel_step_the_level_and_the_plain_wheel_is_pymols(cmd, window, subject):
    from phisical_pymol.commands import viewer
    from phisical_pymol.threads import view_widget

    def turn(*keys):
        spot = view_widget().mapToGlobal(view_widget().rect().center())
        subprocess.run(["xdotool", "mousemove", str(spot.x()), str(spot.y()), *keys], check=True)

    cmd.phisical_next()
    viewer().run("mesh", level=1.5)
    assert run_until(lambda: viewer().inspector.contour.value == 1.5)
    view = cmd.get_view()
    turn("keydown", "alt", "click", "4", "click", "4", "keyup", "alt")
    assert run_until(lambda: cmd.isolevel("phisical_mesh", query=1) == pytest.approx(1.7))
    assert cmd.get_view() == view
    turn("click", "4")
    assert run_until(lambda: cmd.get_view() != view)
    assert viewer().inspector.contour.value == 1.7


def test_a_map_that_pymol_misreads_is_mended_or_the_cause_and_cure_are_named(cmd, files, capsys):
    boxed = pc.read_map(files / "boxed.mrc")
    values, expected = boxed.grid.values, full_check(files / "subject.pdb", map=boxed).records()

    def load(values, word=1, data=b"", format="mrc", **options):
        path = write_mrc(files / "odd.mrc", values, boxed.cell, values.shape, origin=boxed.placement[:3, 3], **options)
        cmd.delete("odd")
        cmd.load(str(patched(path, word, data)), format=format)
        cmd.phisical_color()
        return capsys.readouterr().out

    cmd.load(str(files / "subject.pdb"))
    load(((values - values.min()) * 255 / np.ptp(values)).round(), kind="<u1")
    assert_same_fits(reported(files), expected)
    load(((values - values.min()) * 255 / np.ptp(values)).round() - 128, kind="<i1")
    assert_same_fits(reported(files), expected)
    assert "no sampling (MX) in its header, so PyMOL cannot place it: give the file" in load(values, 8, bytes(8))
    assert "took a word of its header for a skew" in load(
        values, 25, np.array([1, 1016178642], "<i4").tobytes(), "ccp4"
    )
    values[-3:] = np.nan
    assert "set normalize_ccp4_maps to 0 and load it again" in load(values)
    cmd.set("normalize_ccp4_maps", 0)
    load(values)
    assert_same_fits(reported(files), expected)


@pytest.mark.parametrize(
    ("model", "name"),
    [
        ("cases/maps/p22121.pdb.gz", "p22121_coot.map.gz"),
        ("cases/maps/cell_p1.pdb.gz", "cell_p1.ccp4"),
        *(
            ("maps/3j6b/model.pdb.gz", f"{name}.mrc.gz")
            for name in ("half_voxel", "word25", "no_map_word", "unsigned_bytes", "nan_outside")
        ),
    ],
)
def test_real_maps_with_odd_headers(cmd, tmp_path, capsys, model, name):
    path = shared(f"cases/maps/{name}")
    expected = full_check(shared(model), map=path)
    if name == "cell_p1.ccp4":  # PyMOL cannot read half precision
        values, cell = expected.map.grid.values, expected.map.cell
        path = write_mrc(tmp_path / name, values, cell, values.shape)
    cmd.set("normalize_ccp4_maps", "nan" not in name)
    cmd.load(str(shared(model)), "subject")
    cmd.load(str(path), "density")
    cmd.hide()
    assert_same_fits(reported(tmp_path), expected.records())
    assert ("1.2 A out of register" in capsys.readouterr().out) == ("half_voxel" in name)
