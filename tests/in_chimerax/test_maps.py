"""Volumes as maps: the same fits as from their files, wherever they and the model are moved; and the local mesh."""

import gzip
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from phisical_core.palette import DIFFERENCE_COLORS, MESH_COLOR, rgba
from phisical_core.structure import Crystal

from support.headless_chimerax import mouse_modes
from support.mrc import patched, write_mrc
from support.peptides import peptide, write
from support.places import ROOT, shared

SEQUENCE = "ALA LEU PHE ASP SER LEU VAL"
TRUE, SPOILT = peptide(SEQUENCE), peptide(SEQUENCE, {3: {"chi1": 60}})
SHAPE = np.array([90, 84, 80])
KINDS = {
    "oblique": {"cell": (54, 52, 48, 84, 104, 112), "start": (-20, -44, -40), "axes": (2, 1, 3)},
    "origin": {"cell": (54, 50.4, 48, 90, 90, 90), "origin": (-11.3, -31.7, -26.2), "axes": (3, 2, 1)},
}


def density(atoms, cell, start=(0, 0, 0), origin=(0, 0, 0), **_):
    """A Gaussian on each atom."""
    steps = Crystal(cell, np.eye(3, 4)[None]).axes / SHAPE
    xyz = (np.moveaxis(np.indices(SHAPE), 0, -1) + start) @ steps.T + origin
    values = np.random.default_rng(0).normal(0, 0.01, SHAPE)
    for atom in atoms:
        low = np.maximum(np.linalg.solve(steps, np.subtract(atom.xyz, origin)) - start - 7, 0).astype(int)
        near = tuple(map(slice, low, low + 15))
        values[near] += np.exp(-((xyz[near] - atom.xyz) ** 2).sum(axis=-1) / 1.1)
    return values


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("maps")
    for name, kind in KINDS.items():
        write_mrc(folder / f"{name}.mrc", density(TRUE, **kind), sampling=SHAPE, **kind)
    kind = KINDS["origin"]
    write_mrc(folder / "difference.mrc", difference(kind), sampling=SHAPE, **kind)
    write_mrc(folder / "half.mrc", density(TRUE, **kind), sampling=SHAPE, kind=">f2", **kind)
    write(folder / "model.pdb", SPOILT)
    return folder


def difference(kind):
    return density(TRUE, **kind) - density(SPOILT, **kind) + np.random.default_rng(1).normal(0, 0.05, SHAPE)


@pytest.fixture
def opened(cx, files):
    def open_all(*names):
        return [cx(f'open "{files / name}"')[0] for name in ("model.pdb", *(f"{name}.mrc" for name in names))]

    return open_all


def fits(structure):
    known = [each for each in structure.residues if hasattr(each, "phisical_bits")]
    return np.array([(each.phisical_backbone_fit, each.phisical_sidechain_fit) for each in known], float)


def fits_in(rows):
    return np.array([(row["backbone_fit"], row["sidechain_fit"]) for row in rows], float)


@pytest.mark.parametrize("kind", KINDS)
def test_the_fits_are_those_from_the_file(cx, opened, files, command_line, kind):
    structure, volume = opened(kind)
    (result,) = cx("phisical color")
    assert f"using the map {kind}.mrc #2" in cx.said()
    expected = fits_in(command_line(files / "model.pdb", "--map", files / f"{kind}.mrc"))
    assert expected[2, 1] < 0.4 < expected[1, 1]
    assert fits(structure) == pytest.approx(expected, abs=2e-3, nan_ok=True)
    assert np.shares_memory(result.map.grid.values, volume.data.matrix())
    cx("turn 1,2,3 50 models #1,2; move x 12 models #1,2; phisical color")
    assert fits(structure) == pytest.approx(expected, abs=2e-3, nan_ok=True)


@pytest.mark.parametrize("name", ["3nzd", "3pqr", "3j6b", "7cec", "3jb0", "6i5a"])
def test_and_so_they_are_for_real_maps(cx, tmp_path, command_line, name):
    if not (folder := ROOT.parent / "shared" / "maps" / name).exists():
        pytest.skip("needs the maps in ../shared/maps")
    paths = []
    for path in sorted(folder.iterdir(), reverse=True):
        paths.append(tmp_path / path.name.removesuffix(".gz"))
        paths[-1].write_bytes(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes())
        cx(f'open "{paths[-1]}"')
    (result,) = cx("phisical report")
    expected = fits_in(command_line(paths[0], "--map", paths[1]))
    assert np.isfinite(expected).sum() > 50
    # Beside alternate locations, the local scale follows the one that is shown.
    assert fits_in(result.records()) == pytest.approx(expected, abs=0.01, nan_ok=True)


@pytest.mark.parametrize("kind", [*KINDS, "half"])
def test_a_large_map_that_chimerax_has_not_read_is_looked_up_in_its_file(cx, opened, monkeypatch, kind):
    from chimerax.phisical import volumes

    structure, volume = opened(kind)
    cx("phisical color")
    expected = fits(structure)
    cx("phisical clear; volume #2 step 2")
    volume.data.clear_cache()
    monkeypatch.setattr(volumes, "_READ_UP_TO", 1000)
    cx("phisical color")
    assert np.array_equal(fits(structure), expected, equal_nan=True)
    assert volume.data.matrix(from_cache_only=True) is None

    path = Path(volume.data.path)
    whole = path.read_bytes()
    try:
        path.write_bytes(whole[:2000])  # as a program leaves it that is writing it anew
        cx("phisical next")
        assert np.isnan(fits(structure)).all()
    finally:
        path.write_bytes(whole)
    cx("phisical next")
    assert np.array_equal(fits(structure), expected, equal_nan=True)


def test_live_notices_maps_that_open_move_change_and_close(cx, opened, files):
    (structure,) = opened()
    cx("phisical live")

    def has_fit():
        return np.isfinite(fits(structure)).any()

    assert not has_fit()
    cx(f'open "{files / "origin.mrc"}"')
    for command, expected in (
        ("view", True),
        ("move x 9 models #2", False),
        ("move x 9 models #1", True),
        ("volume #2 origin 0,0,0", False),
        ("volume #2 origin -11.3,-31.7,-26.2", True),
        ("close #2", False),
    ):
        cx(command)
        assert has_fit() == expected, command


def test_choosing_a_map(cx, opened):
    from chimerax.core.errors import UserError

    structure, *_ = opened("difference", "origin", "oblique")
    for command, words, used in (
        ("phisical color", "several maps fit (origin.mrc #3, oblique.mrc #4)", False),
        ("phisical map #4", "using the map oblique.mrc #4, with the difference map difference.mrc #2", True),
        ("phisical clear; phisical color; phisical map", "using the map oblique.mrc #4", True),
        ("phisical map #2", "is a difference map", False),
        ("phisical map none", "no map is in use", False),
        ("close #4; phisical map auto", "using the map origin.mrc #3", True),
    ):
        cx(command)
        assert words in cx.said()
        assert np.isfinite(fits(structure)).any() == used
    for arguments, words in (
        ("#1", "not 0"),
        ("#2,3", "not 2"),
        ("labels F,P", "a file"),
        (f"file {__file__}", "gemmi"),
    ):
        with pytest.raises(UserError, match=words):
            cx(f"phisical map {arguments}")


@pytest.mark.parametrize(("choice", "used"), [("#3", "oblique.mrc #3"), ("none", None)])
def test_the_choice_is_saved_with_the_session_and_goes_with_it(cx, opened, tmp_path, choice, used):
    def in_use():
        return getattr(cx("phisical color")[0].map, "name", None)

    opened("origin", "oblique")
    cx(f'phisical map {choice}; save "{tmp_path / "a.cxs"}" ; close session')
    opened("origin")
    assert in_use() == "origin.mrc #2"
    cx(f'open "{tmp_path / "a.cxs"}"')
    cx.said()
    assert in_use() == used
    assert "several maps" not in cx.said()
    cx(f'open "{tmp_path / "a.cxs"}"')
    assert in_use() == used
    cx(f'rename #3 sharp; phisical color; save "{tmp_path / "b.cxs"}" ; close session; open "{tmp_path / "b.cxs"}"')
    assert in_use() == (used and "sharp #3")


def test_the_panel_offers_to_hide_a_solid_map_and_sets_the_level(cx, opened, open_panel):
    _, volume = opened("origin")
    panel = open_panel()
    cx("phisical inspect :3")
    assert "hides the residue" in panel.hints.text()
    panel.hints.linkActivated.emit("follow 0")
    assert (volume.display, panel.hints.text()) == (False, "")
    before = cx.viewer.inspector.contour
    panel.level.value.stepBy(2)
    cx("phisical inspect :2")
    after = cx.viewer.inspector.contour
    assert (after.is_auto, panel.level.value.text()) == (False, str(after))
    assert after.value == pytest.approx(before.value + 2 * before.step, abs=before.step * 0.51)


def test_the_mesh_follows_the_residue_and_leaves_the_volumes_alone(cx, opened):
    structure, *volumes = opened("origin", "difference")
    cx("turn y 40 models #1-3")

    def looks():
        return [(each.display, each.region, [(s.level, s.display) for s in each.surfaces]) for each in volumes]

    def meshes():
        return {tuple(part.color): part for part in cx.drawn("mesh").values()}

    before = looks()
    (result,) = cx("phisical color")
    cx("phisical inspect :3")
    assert "hides the residue" in cx.said()
    main, missing, extra = (meshes()[rgba(color)] for color in (MESH_COLOR, *DIFFERENCE_COLORS.values()))
    values = volumes[0].interpolated_values(main.vertices, main.scene_position)
    assert values == pytest.approx(float(main.name.split()[1]), abs=0.1)
    assert float(main.name.split()[1]) == pytest.approx(result.fits.contour(2), rel=0.01)
    true, built = ([atom.xyz for atom in atoms if (atom.number, atom.name) == (3, "CZ")] for atoms in (TRUE, SPOILT))
    for mesh, near in ((missing, true), (extra, built)):
        level = float(mesh.name.split()[1])
        assert abs(level) == 3
        sigma = volumes[1].data.matrix().std()
        assert volumes[1].interpolated_values(np.array(near), structure.scene_position) / (level * sigma) > 1
        assert np.linalg.norm(mesh.vertices - near, axis=1).min() < 2

    cx("phisical inspect :6")
    shown = meshes()[rgba(MESH_COLOR)]
    assert np.linalg.norm(shown.vertices[shown.triangles] - cx.atoms(":6@CB").coords, axis=2).max() < 6.5
    cx.viewer.run("mesh", on=False)
    assert not meshes()
    cx.viewer.run("mesh", on=True)
    assert meshes()
    cx("phisical suggest :3 apply 1")
    assert structure.residues[2].phisical_sidechain_fit > 0.7
    cx("phisical clear")
    assert (structure.child_models(), looks()) == ([], before)


def test_the_level_of_a_box_is_its_own_value_and_lasts_through_next_and_a_session(cx, opened, tmp_path):
    from chimerax.core.errors import UserError

    opened("origin", "difference")
    cx("phisical color; phisical mesh level 0.3 difference 4")
    assert "at 0.300 in the map's values" in cx.said()
    for step in ("phisical inspect :3", f'save "{tmp_path}/a.cxs" ; close session; open "{tmp_path}/a.cxs"'):
        cx(f"{step} ; phisical inspect :6")
        main = cx.drawn("mesh")["level 0.3"]
        values = cx.viewer.maps()[0].key.interpolated_values(main.vertices, main.scene_position)
        assert np.median(values) == pytest.approx(0.3, abs=0.03)
    cx("phisical inspect :3")
    assert set(cx.drawn("mesh")) == {"level 0.3", "level 4", "level -4"}
    with pytest.raises(UserError, match="has no sigma"):
        cx("phisical mesh level 5")
    cx("phisical mesh level auto")
    assert cx.viewer.inspector.contour.is_auto


def test_alt_and_the_wheel_step_the_level_and_zoom_where_there_is_no_mesh(cx, opened, monkeypatch):
    from chimerax.mouse_modes.mousemodes import MouseEvent
    from chimerax.phisical import wheel

    def turn(clicks):
        before = cx.session.main_view.camera.position.origin().copy()
        modes.mode("wheel", ["alt"]).wheel(MouseEvent(modifiers=["alt"], wheel_value=clicks))
        return not np.array_equal(before, cx.session.main_view.camera.position.origin())

    monkeypatch.setattr(cx.session.ui, "mouse_modes", modes := mouse_modes(cx.session), raising=False)
    wheel.add_mode(cx.session)
    opened("origin")
    assert turn(1)
    cx("phisical inspect :3; phisical mesh level 0.3")
    step = cx.viewer.inspector.contour.step
    assert (turn(1.5), turn(0.5), 0.01 <= step <= 0.05) == (False, False, True)
    assert list(cx.drawn("mesh")) == [f"level {0.3 + 2 * step:.3g}"]
    wheel.remove_mode(cx.session)
    assert [each.mode.name for each in modes.bindings if each.button == "wheel"] == ["zoom"]


def test_unsigned_bytes_and_a_header_without_sampling(cx, files, tmp_path, command_line):
    structure, kind = cx(f'open "{files / "model.pdb"}"')[0], KINDS["origin"]
    values = density(TRUE, **kind)
    values = ((values - values.min()) * 255 / np.ptp(values)).round()
    path = write_mrc(tmp_path / "a.mrc", values, sampling=SHAPE, kind="<u1", **kind)
    patched(patched(path, 20, np.array([0, 255], "<f4").tobytes()), 8, bytes(12))
    cx(f'open "{path}" ; phisical color')
    cure = re.search(r"no sampling \(MX\).*?: run (volume #2 voxelSize \S+ originIndex \S+)", cx.said())[1]
    cx(f"{cure}; phisical color")
    expected = fits_in(command_line(files / "model.pdb", "--map", files / "origin.mrc"))
    assert fits(structure) == pytest.approx(expected, abs=0.01, nan_ok=True)


@pytest.mark.parametrize(
    ("model", "name"),
    [
        ("cases/maps/p22121.pdb.gz", "p22121_coot.map.gz"),
        ("cases/maps/cell_p1.pdb.gz", "cell_p1.ccp4"),
        *(
            ("maps/3j6b/model.pdb.gz", f"{name}.mrc.gz")
            for name in ("half_voxel", "word25", "no_map_word", "unsigned_bytes", "no_sampling", "nan_outside")
        ),
    ],
)
def test_real_maps_with_odd_headers(cx, tmp_path, command_line, model, name):
    source, path = shared(f"cases/maps/{name}"), tmp_path / name.removesuffix(".gz").replace(".map", ".ccp4")
    path.write_bytes(gzip.decompress(source.read_bytes()) if source.suffix == ".gz" else source.read_bytes())
    cx(f'open "{shared(model)}" ; open "{path}" ; phisical color')
    said = cx.said()
    assert ("1.2 A out of register" in said) == ("half_voxel" in name)
    if "no_sampling" in name:
        cx(re.search(r"volume #2 voxelSize \S+ originIndex \S+", said)[0])
    expected = fits_in(command_line(shared(model), "--map", source))
    assert fits_in(cx("phisical report")[0].records()) == pytest.approx(expected, abs=0.02, nan_ok=True)


@pytest.fixture
def crystal(cx, files, monkeypatch):
    """The model, and Clipper's usual maps of an oblique cell that the model sticks out of."""
    from support import clipper

    monkeypatch.setitem(sys.modules, "chimerax.clipper", SimpleNamespace(Coord_grid=clipper.CoordGrid))
    kind, structure = KINDS["oblique"], cx(f'open "{files / "model.pdb"}"')[0]
    true, built, left = (
        np.roll(each, kind["start"], (0, 1, 2))
        for each in (density(TRUE, **kind), density(SPOILT, **kind), difference(kind))
    )
    mapset = clipper.XmapSet(cx.session, kind["cell"], SHAPE)
    maps = {
        "(STATIC) FC, PHIC": built,
        "(LIVE) MDFF potential": built,
        "(STATIC) FWT, PHWT": built,
        "(LIVE) 2mFo-DFc_sharp_29": built,
        "(LIVE) 2mFo-DFc": true,
        "(STATIC) DELFWT, PHDELWT": left,
        "(LIVE) mFo-DFc": left,
    }
    volumes = {name: clipper.XmapHandler(mapset, name, each, each is left) for name, each in maps.items()}
    return structure, volumes, built


def test_clippers_whole_cell_is_read_wherever_its_window_is(cx, crystal, files, command_line):
    structure, volumes, built = crystal
    cx("phisical live")
    assert "using the map (LIVE) 2mFo-DFc #2.5, with the difference map (LIVE) mFo-DFc #2.7" in cx.said()
    expected = fits_in(command_line(files / "model.pdb", "--map", files / "oblique.mrc"))
    assert fits(structure) == pytest.approx(expected, abs=2e-3, nan_ok=True)
    plain = volumes["(LIVE) 2mFo-DFc"]
    plain.move_window(np.array([31, -12, 5]))
    cx("phisical inspect :3")
    assert fits(structure) == pytest.approx(expected, abs=2e-3, nan_ok=True)
    assert len(cx.drawn("mesh")) == 3
    assert [each.xmap.exported // SHAPE.prod() for each in volumes.values()] == [0, 0, 0, 0, 1, 0, 1]
    plain.recalculate(built)
    cx.frame()
    assert expected[2, 1] < 0.4 < 0.7 < fits(structure)[2, 1]


def test_clippers_plainest_map_is_taken_unless_another_is_chosen(cx, crystal):
    _, volumes, _ = crystal
    cx("phisical map #2.2")
    assert "using the map (LIVE) MDFF potential #2.2, with the difference map" in cx.said()
    cx("phisical map auto")
    for name in ("(LIVE) 2mFo-DFc", "(STATIC) FWT, PHWT", "(LIVE) 2mFo-DFc_sharp_29", "(LIVE) MDFF potential"):
        assert cx("phisical color")[0].map.name == f"{name} #{volumes[name].id_string}"
        cx(f"close #{volumes[name].id_string}")
    assert cx("phisical color")[0].map is None  # the one that is left was calculated from the model


def test_a_running_simulation_refuses_a_repair_and_a_paused_one_takes_it(cx, crystal, monkeypatch):
    from chimerax.core.errors import UserError

    from support.clipper import Simulation

    structure, volumes, built = crystal
    start, simulation = structure.atoms.coords, Simulation(cx.atoms(":2-4"))
    cx("phisical live")
    isolde = SimpleNamespace(simulation_running=True, sim_handler=simulation)
    monkeypatch.setattr(cx.session, "isolde", isolde, raising=False)
    for command in ("phisical suggest :3 apply 1", "phisical undo"):
        before = structure.atoms.coords
        with pytest.raises(UserError, match="pause or stop it first"):
            cx(command)
        assert np.array_equal(structure.atoms.coords, before)
        simulation.pause = True
        cx(command)
        after = structure.atoms.coords
        simulation.resume()
        simulation.step()
        assert np.array_equal(structure.atoms.coords, after)
        assert np.abs(after - before).max() > 2
    assert structure.atoms.coords == pytest.approx(start, abs=1e-4)

    volumes["(LIVE) 2mFo-DFc"].recalculate(built)
    cx.frame()
    assert fits(structure)[2, 1] < 0.4  # the whole cell is not read again until the simulation rests
    simulation.pause = True
    cx.frame()
    assert fits(structure)[2, 1] > 0.7

    isolde.sim_handler = Simulation(cx.atoms(":7"))
    cx("phisical suggest :3 apply 2")
    assert np.abs(structure.atoms.coords - start).max() > 0.01
