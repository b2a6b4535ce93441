"""Repairs in a real map, beside Coot's auto-fit with its refinement of three residues.

Usage: repair_speed.py FOLDER, which holds `model.*` and its `map.mtz` with FWT and PHWT.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from command_speed import PHISICAL, run
from timing import PEERS, against_peer, once

import phisical_core as pc

RESIDUES = 12  # an even spread of the named ones
COOT = "Coot, auto-fit and refine"


def coot(model: Path, density: Path, residues: list[tuple], scratch: Path) -> list[float]:
    (scratch / "residues.json").write_text(json.dumps(residues))
    command = [PEERS / "python", Path(__file__).resolve().with_name("coot_repairs.py"), model, density, "coot.pdb"]
    subprocess.run(command, cwd=scratch, check=True, capture_output=True)
    return json.loads((scratch / "seconds.json").read_text())


def lists(result: pc.Result, part: str) -> dict[int, float]:
    """By row. A list is kept once it is worked out, so each is asked for once; the first only warms up."""
    named, seconds = np.flatnonzero(result.chances.named_as(part)), {}
    for row in named[:: len(named) // (RESIDUES + 2) + 1].tolist():
        with suppress(pc.PhisicalError):
            seconds[row] = once(partial(result.repairs, row, part))
    return dict(list(seconds.items())[1:])


def main(folder: Path, scratch: Path) -> None:
    density, model = folder / "map.mtz", scratch / "model.pdb"
    bare = pc.check(next(folder.glob("model.*")))
    bare.save(model)
    result = bare.with_map(density)
    side_chains = lists(result, "sidechain")
    residues = [(label.chain, label.number, label.icode) for label in map(result.label, side_chains)]
    theirs = coot(model, density, residues, scratch)
    for work, seconds in (
        ("A refined list of side-chain repairs, in the map", side_chains),
        ("A refined list of peptide repairs, in the map", lists(result, "peptide")),
        ("A refined list of side-chain repairs, with no map", lists(bare, "sidechain")),
    ):
        if seconds:
            against_peer(work, statistics.median(seconds.values()), COOT, statistics.median(theirs))

    mended, start = [], bare.with_map(density)
    inside = once(lambda: mended.append(pc.mend(start)))
    whole, _ = run(PHISICAL, "mend", model, "--map", density, "-o", scratch / "mended.pdb")
    residues = sum(1 + len(step.copies) for step in mended[0].steps if step.made)
    for work, each in (("`pc.mend`", inside), ("`phisical mend`, whole process,", whole)):
        work = f"{work} in the map, for each of {residues} residues mended"
        against_peer(work, each / max(residues, 1), f"{COOT}, mean", statistics.mean(theirs))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]).resolve(), Path(temporary))
