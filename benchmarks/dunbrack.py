"""From phi and psi alone: how often the most probable rotamer is right, for PhiSiCal and the Dunbrack library.

Usage, in ChimeraX's Python, which ships the library: dunbrack.py TABLE.csv.gz
Rows whose `group` is not "clean" are left out. Right means within 40°, allowing for 180° symmetry.
"""

import csv
import functools
import gzip
import struct
import sys
import tempfile
import zipfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from timing import ROOT

sys.path.append(str(ROOT))

import phisical_core as pc
from phisical_core.chemistry import AMINO_ACIDS
from phisical_core.geometry import wrap
from phisical_core.kinds.sidechain.repairs.modes import side_chain_modes
from phisical_core.verdicts.rotamers import rotatable_terms

from support import headless_chimerax

WITH_CHI = [name for name in AMINO_ACIDS if rotatable_terms(name)]


def library_size() -> int:
    """Its probabilities and mean angles. The standard deviations are not shipped, and not counted."""
    from chimerax import dunbrack_rotamer_lib

    archive = zipfile.ZipFile(Path(dunbrack_rotamer_lib.__file__).with_name("dependentRotamerData.zip"))
    cells = [name for name in archive.namelist() if name[:3] in WITH_CHI]
    return sum(int(np.prod(struct.unpack("!ii", archive.read(name)[:8]))) for name in cells)


def main(path: str, home: str) -> None:
    library = headless_chimerax.start(home)[0].rotamers.library("Dunbrack")
    # The library opens its archive anew for each cell, which would take an hour.
    zipfile.ZipFile = functools.cache(zipfile.ZipFile)  # type: ignore[assignment, misc]
    right = defaultdict(list)
    with gzip.open(path, "rt") as file:
        for row in csv.DictReader(file):
            if row["residue"] not in WITH_CHI or row.get("group", "clean") != "clean":
                continue
            model, terms = pc.load_model(row["residue"]), rotatable_terms(row["residue"])
            phi, psi, *chi = (float(row[term]) for term in ("phi", "psi", *terms))
            theirs = max(library.rotamer_params(row["residue"], phi, psi), key=lambda rotamer: rotamer.p).chis
            for name, guess in (
                ("PhiSiCal", side_chain_modes(model, {"phi": phi, "psi": psi})[0].chi),
                ("Dunbrack", theirs),
            ):
                near = (
                    np.abs(wrap(np.subtract(guess[: len(chi)], chi), np.array(model.periods[3 : 3 + len(chi)]))) <= 40
                )
                right[name].append((near[0], near.all()))

    models = map(pc.load_model, WITH_CHI)
    ours = sum(len(model.weights) * (2 + 2 * len(model.terms)) - 1 for model in models)
    for (name, outcomes), size in zip(right.items(), (ours, library_size()), strict=True):
        first, every = np.mean(outcomes, axis=0)
        print(
            f"{name}: chi1 {first:.2%}, every chi {every:.2%} of {len(outcomes):,}; {size:,} numbers",
            file=sys.__stdout__,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], scratch)
