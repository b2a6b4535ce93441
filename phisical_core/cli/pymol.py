"""`phisical pymol`: PyMOL with the plugin loaded. Its arguments are PyMOL's, so they are not parsed here."""

import subprocess
import sys
from importlib.util import find_spec

from ..errors import PhisicalError

# The plugin loads after PyMOL has read its options, and before any script that they name.
_LOAD = "_ /import phisical_pymol; phisical_pymol.__init_plugin__()"
_START = f"import sys, pymol; sys.exit(pymol.launch(['pymol', '-d', {_LOAD!r}, *sys.argv[1:]]))"


def launch(arguments: list[str]) -> int:
    if not find_spec("pymol"):
        raise PhisicalError(
            "PyMOL is not installed in this Python: run 'conda env create -f environment.yml' in PhiSiCal's folder, "
            "or give the plugin zip to the Plugin Manager of your own PyMOL"
        )
    return subprocess.call([sys.executable, "-c", _START, *arguments])
