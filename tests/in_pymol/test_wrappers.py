"""PyMOL and its other plugins work as they did."""

import subprocess
import sys

import numpy as np
import pytest
from matplotlib.image import imread

from phisical_core import palette

from support.places import ROOT
from support.pymol_looks import each, on_their_atoms

pytest.importorskip("pymol", exc_type=ImportError)

START = """
import sys
from pymol import _cmd, cmd, exporting

def functions():
    typed = {"typed " + name: entry[0] for name, entry in cmd.keyword.items()}
    return typed | {f"{each.__name__}.{name}": value for each in (cmd, _cmd) for name, value in vars(each).items()}

def install_theirs():
    def save(filename, selection="all", *args, **kwargs):
        print("their save of", filename)
        exporting.save(filename, selection, *args, **kwargs)

    cmd.extend("save", save)

cmd.get_version()
before = functions()
import phisical_pymol
phisical_pymol.__init_plugin__()
"""


def run(folder, script):
    done = subprocess.run([sys.executable, "-c", START + script], capture_output=True, text=True, cwd=folder)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize("when", ["before", "after"])
def test_another_plugins_save_runs_and_the_core_is_untouched(model_file, tmp_path, when):
    said = run(
        tmp_path,
        f"""
cmd.load({str(model_file)!r}, "model_1")
cmd.spectrum()
cmd.save("own.mmtf")
{"install_theirs()" * (when == "before")}
cmd.phisical_color()
cmd.phisical_report()
{"install_theirs()" * (when == "after")}
cmd._parser.parse("save typed.mmtf")
cmd.save("api.mmtf")
print(*sorted(name for name, now in functions().items() if callable(now) and before.get(name, now) is not now), sep=",")
""",
    )
    assert (said.count("their save of typed.mmtf"), said.count("their save")) == (1, 1)
    assert len({(tmp_path / f"{name}.mmtf").read_bytes() for name in ("own", "typed", "api")}) == 1
    wrapped = ["alignto", "draw", "load", "png", "ray", "save"]
    expected = ["pymol.cmd.get_bytes", *(prefix + name for prefix in ("pymol.cmd.", "typed ") for name in wrapped)]
    assert said.splitlines()[-1].split(",") == sorted(expected)


def dress(cmd):
    cmd.spectrum()
    cmd.color("0x123456", "resi 11")
    cmd.set("cartoon_color", "pink", "resi 5-12")
    cmd.set("cartoon_color", "teal", "model_1")


@pytest.mark.parametrize("export", ["save {}.mmtf", "save {}.mae", "save {}.mmtf, resi 3-9", "save {}.x, format=mmtf"])
def test_a_format_with_colours_gets_the_users_and_the_view_keeps_ours(cmd, model, tmp_path, export):
    def exported():
        assert cmd._parser.parse(export.format(tmp_path / "out")) == 1
        return next(tmp_path.glob("out.*")).read_bytes(), cmd.get_bytes("mmtf"), cmd.get_str("mae")

    dress(cmd)
    own = exported()
    cmd.phisical_color("not resi 2")
    ours = each("all", "(color, sorted(s))"), cmd.get_object_settings(model)
    assert exported() == own
    assert (each("all", "(color, sorted(s))"), cmd.get_object_settings(model)) == ours


def test_a_coloured_session_exports_the_users_colours_before_any_command(cmd, model, tmp_path):
    dress(cmd)
    own = each("all", "color")
    cmd.phisical_color()
    cmd.save(str(tmp_path / "a.pse"))
    run(tmp_path, "cmd.load('a.pse'); cmd.save('a.mmtf')")
    cmd.load(str(tmp_path / "a.mmtf"), "again")
    assert each("again", "color") == own


@pytest.mark.parametrize("mode", ["category", "mistakes"])
def test_a_picture_has_the_legend_only_when_asked(cmd, model, tmp_path, mode):
    def colors(command, shape=(400, 500)):
        assert cmd._parser.parse(command.format(tmp_path / "a.png")) == 1
        pixels = (255 * imread(tmp_path / "a.png")[..., :3]).round().astype(int)
        assert pixels.shape[:2] == shape
        return [np.abs(pixels - palette.rgb(color)).max(axis=2).min() < 12 for color, _ in palette.key(mode).colors]

    cmd.phisical_color(mode=mode)
    cmd.disable(model)
    assert not any(colors("png {}, 500, 400, ray=1") + colors("ray 500, 400; save {}"))
    assert all(colors("ray 500, 400; phisical_png {}"))
    assert all(colors("phisical_png {}, 2.5in, 2in, dpi=100, ray=1", (200, 250)))
    cmd.disable("phisical_legend")
    cmd.save(str(tmp_path / "a.pse"))
    cmd.load(str(tmp_path / "a.pse"))
    assert all(colors("phisical_png {}, 500, 400"))


def test_a_picture_with_the_legend_has_the_markers_in_place(cmd, model, tmp_path):
    cmd.phisical_color(step=10)
    cmd.translate([5, 0, 0], model)
    cmd.phisical_png(tmp_path / "a.png", 300, 300, ray=1)
    first = imread(tmp_path / "a.png")
    assert on_their_atoms()
    cmd.phisical_png(tmp_path / "a", 300, 300, ray=1)
    assert np.array_equal(imread(tmp_path / "a.png"), first)


def test_a_picture_that_cannot_have_the_legend_is_refused(cmd, model, tmp_path):
    from pymol import CmdException

    with pytest.raises(CmdException, match="nothing is coloured"):
        cmd.phisical_png(tmp_path / "a.png")
    cmd.phisical_color()
    for size, reason in (((60, 40), "too small"), (("1.5.", 0), "whole pixels"), (("5cm", 0), "dpi")):
        with pytest.raises(CmdException, match=reason):
            cmd.phisical_png(tmp_path / "a.png", *size, ray=1)
    assert not (tmp_path / "a.png").exists()


def test_loading_the_plugin_loads_only_the_table(cmd):
    script = (
        "import sys, pymol.cmd, phisical_pymol; before = set(sys.modules); phisical_pymol.__init_plugin__()\n"
        "assert pymol.cmd.phisical_mesh.__doc__; print(*set(sys.modules) - before)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, check=True).stdout
    ours = {name for name in loaded.split() if name.startswith(("phisical_core.", "numpy"))}
    assert ours == {"phisical_core.errors", "phisical_core.viewer", "phisical_core.viewer.commands"}
