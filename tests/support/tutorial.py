"""The steps of docs/tutorial.md, and what they must achieve."""

import subprocess
import sys

import numpy as np

from .places import ROOT, TUTORIAL, blocks

PLANTED = [(24, "CG"), (74, "O"), (58, "OE1")]  # an atom of each mistake, in chain A


def make_files(folder, python=sys.executable):
    subprocess.run([python, ROOT / "tools" / "tutorial.py", folder], check=True)


def steps(language):
    return "".join(blocks(TUTORIAL, language)).splitlines()


def misplacements(path, deposited):
    """How far each planted atom lies from where it was deposited, in Å."""

    def places(file):
        atoms = [line for line in file.read_text("utf-8").splitlines() if line[:4] == "ATOM" and line[21] == "A"]
        xyz = {(int(line[22:26]), line[12:16].strip()): line[30:54].split() for line in atoms}
        return np.array([xyz[each] for each in PLANTED], float)

    return np.linalg.norm(places(path) - places(deposited), axis=1)


def assert_mended(folder, deposited):
    assert misplacements(folder / "round1.pdb", deposited).min() > 1.5
    assert misplacements(folder / "mended.pdb", deposited).max() < 0.6
