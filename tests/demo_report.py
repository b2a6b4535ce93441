"""`make demo` where there is no PyMOL, and so none of its structures: report on the tests' own flawed peptide."""

import sys
import tempfile
from pathlib import Path

from phisical_core.cli import main

from support.peptides import flawed, write

with tempfile.TemporaryDirectory() as folder:
    model = str(write(Path(folder, "flawed-peptide.pdb"), flawed()))
    if status := main(["check", model]) or main(["check", model, "-o", "demo.html"]):
        sys.exit(status)
print("Saved demo.html: open it in a browser.")
