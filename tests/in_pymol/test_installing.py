"""The three ways into PyMOL, each in a process and a home of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.places import ROOT, phisical

pytest.importorskip("pymol", exc_type=ImportError)

SUMMARY = "21 of 21 residues scored"


@pytest.fixture
def home(tmp_path):
    folder = tmp_path / "höme"
    folder.mkdir()
    return {
        "cwd": tmp_path,
        "env": {**os.environ, **dict.fromkeys(("HOME", "USERPROFILE", "XDG_CONFIG_HOME"), str(folder))},
    }


def pymol(home, *arguments, first="pass"):
    script = f"import sys, pymol; {first}; pymol.launch(['pymol', '-cq', *sys.argv[1:]])"
    done = subprocess.run([sys.executable, "-c", script, *map(str, arguments)], capture_output=True, text=True, **home)
    return done.stdout + done.stderr


def test_phisical_pymol_starts_it_with_the_plugin(home, model_file):
    typed = ["-d", "phisical_color", "-d", "phisical_color all, query=foo", "-d", "phisical_live"]
    output = phisical("pymol", "-cq", model_file, *typed, **home).stdout
    assert SUMMARY in output
    assert "unknown term 'foo'" in output
    assert "needs PyMOL's window" in output
    assert "Traceback" not in output


@pytest.mark.parametrize("own", ["höme/.pymolrc", "höme/pymol/pymolrc", "pymolrc.pml"])
def test_install_makes_a_plugin_that_hides_no_pymolrc_and_can_be_undone(home, model_file, tmp_path, own):
    # As a window starts its plugins, and as the Plugin Manager then saves its settings.
    start = "/from pymol import plugins; plugins.initialize(object()); plugins.pref_save()"
    for arguments, loaded in ((["install", "pymol"], True), (["install", "pymol", "--undo"], False)):
        assert phisical(*arguments, **home).returncode == 0
        (tmp_path / own).parent.mkdir(exist_ok=True)
        (tmp_path / own).write_text("print('my own ' + 'settings')\n")
        output = pymol(home, model_file, "-d", start, "-d", "phisical_color")
        assert (SUMMARY in output, "my own settings" in output) == (loaded, True)
        assert list(tmp_path.rglob("*pymolrc*")) == [tmp_path / own]


def test_install_keeps_the_plugin_managers_settings_and_others_plugins(home, model_file, tmp_path):
    settings, folder = tmp_path / "höme" / ".pymolpluginsrc.py", tmp_path / "höme" / ".pymol" / "startup"
    own = "import pymol.plugins\npymol.plugins.set_startup_path(['theirs'], False)\n"
    settings.write_text(own)
    for _ in range(2):
        assert phisical("install", "pymol", **home).returncode == 0
    paths = "/from pymol import plugins; print(ascii(plugins.get_startup_path(True)))"
    output = pymol(
        home, model_file, "-d", "import pymol.plugins", "-d", "plugin_load phisical; phisical_color", "-d", paths
    )
    assert SUMMARY in output
    assert ascii(["theirs", str(folder)]) in output
    phisical("install", "pymol", "--undo", **home)
    assert settings.read_text() == own
    (folder / "phisical.py").write_text("# theirs")
    assert "uninstall it" in phisical("install", "pymol", **home).stderr
    phisical("install", "pymol", "--undo", **home)
    assert (folder / "phisical.py").read_text() == "# theirs"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_install_takes_away_the_first_releases_file_but_not_the_users_edits(home, tmp_path, newline):
    written = Path(__file__).with_name("stored").joinpath("1.0.0-start-up.txt").read_text()
    within = written.replace("    for name,", "    print('hello')\n    for name,")
    old = tmp_path / "höme" / ".pymolrc-phisical.py"
    for content, left in ((written, None), (f"a = 1\n{written}b = 2\n", "a = 1\n\nb = 2\n"), (within, within)):
        old.write_text(content, newline=newline)
        assert str(old) in phisical("install", "pymol", **home).stdout
        assert (old.read_text() if old.exists() else None) == left


def test_the_zip_installs_and_needs_only_numpy(home, model_file, tmp_path):
    built = subprocess.run(
        [sys.executable, ROOT / "tools" / "build.py", "plugin", tmp_path], capture_output=True, text=True, check=True
    )
    (tmp_path / "plugins").mkdir()
    (tmp_path / "install.py").write_text(
        "import types\n"
        "from pymol import plugins\n"
        "from pymol.plugins import installation\n"
        "plugins.set_startup_path(['plugins'], False)\n"
        "plugins.initialize(-2)\n"
        "plugins.legacysupport.tkMessageBox = types.SimpleNamespace(showinfo=lambda *a, **k: print(a), askyesno=None)\n"
        f"installation.installPluginFromFile({built.stdout.strip()!r}, parent=0, plugdir='plugins')\n"
    )
    absent = ("phisical_core", "phisical_pymol", "gemmi", "scipy", "matplotlib", "Bio")
    commands = "phisical_color; phisical_suggest resi 11; phisical_inspect png=a.png"
    output = pymol(home, "install.py", model_file, "-d", commands, first=f"sys.modules.update(dict.fromkeys({absent}))")
    assert SUMMARY in output
    assert "probability" in output
    assert "pip install matplotlib" in output
    assert "Traceback" not in output
    later = "from pymol import plugins; plugins.set_startup_path(['plugins'], False)"
    assert SUMMARY in pymol(home, model_file, "-d", "plugin_load phisical; phisical_color", first=later)


def test_a_pymol_before_3_is_told_so(home):
    first = "pymol.cmd.get_version = lambda *_, **__: ('2.5.0', 2.5)"
    output = pymol(home, "-d", "/import phisical_pymol as p; p.__init_plugin__()", "-d", "phisical_color", first=first)
    assert output.count("it needs PyMOL 3.0 or later, and this is PyMOL 2.5.0") == 2
