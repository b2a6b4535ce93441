"""A real PyMOL whose Python is too old is told so. `make test-conda` installs that PyMOL, and names this file."""

import os
import subprocess
import sys
import zipfile

from support.places import ROOT, phisical

REFUSAL = "it needs Python 3.10 or later, and this PyMOL has Python 3.8"


def assert_refused(home, *first):
    commands = ["import pymol.plugins", *first, "plugin_load phisical", "phisical_color chain A, compression"]
    done = subprocess.run(
        [ROOT / ".venv-old-pymol" / "bin" / "pymol", "-cq", *(part for each in commands for part in ("-d", each))],
        env={**os.environ, "HOME": str(home)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert (done.stdout.count(REFUSAL), "Error" in done.stdout) == (2, False), done.stdout


def test_the_zip(tmp_path):
    built = subprocess.check_output([sys.executable, ROOT / "tools" / "build.py", "plugin", tmp_path], text=True)
    zipfile.ZipFile(built.strip()).extractall(tmp_path / "plugins")
    assert_refused(tmp_path, f"/pymol.plugins.set_startup_path([{str(tmp_path / 'plugins')!r}], False)")


def test_phisical_install(tmp_path):
    assert phisical("install", "pymol", env={**os.environ, "HOME": str(tmp_path)}).returncode == 0
    assert_refused(tmp_path)
