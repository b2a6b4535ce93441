"""`make demo` where there is no PyMOL, and so none of its structures: report on the tests' own flawed peptide."""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from phisical_core.cli import main

from support.peptides import flawed, write

with tempfile.TemporaryDirectory() as folder:
    model = str(write(Path(folder, "flawed-peptide.pdb"), flawed()))
    if status := main(["check", model]) or main(["check", model, "-o", "demo.html"]):
        sys.exit(status)
print("Saved demo.html: open it in a browser.")
