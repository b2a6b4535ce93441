"""The whole-model scores of rebuilt structures, beside cctbx's Rama-Z where that runs; and what the rebuilds changed.

Usage: rebuilds.py FOLDER [PYTHON], where each subfolder has before.pdb.gz and after.pdb.gz, and PYTHON has cctbx.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
from mistakes import figures, found

from phisical_core.geometry import distances
from phisical_core.kinds.sidechain.cells import UNCLEAR, WRONG, compare
from phisical_core.result import full_check

# It needs the chem_data of a full cctbx or Phenix installation, which the cctbx-base wheel lacks.
RAMA_Z = """
import sys, iotbx.pdb, mmtbx.model
from libtbx.utils import null_out
from mmtbx.validation.rama_z import rama_z
for path in sys.argv[1:]:
    model = mmtbx.model.manager(model_input=iotbx.pdb.input(path), log=null_out())
    print(rama_z([model], log=null_out()).get_z_scores()["W"][0])
"""


def rama_z(python: str, paths: list[Path]) -> list[float]:
    done = subprocess.run([python, "-c", RAMA_Z, *paths], capture_output=True, text=True)
    if done.returncode:
        print(f"Rama-Z needs chem_data, and failed: {done.stderr.strip().splitlines()[-1]}")
        return []
    return list(map(float, done.stdout.split()))


def side_chains(before, after):
    """For those of both: the chance before; whether the rebuild changed it; and if under 16 CAs lie within 10 Å."""
    theirs = {label: row for row, label in enumerate(after.labels(after.rows))}
    partner = np.array([theirs.get(label, -1) for label in before.labels(before.rows)])
    chi, chance = [each.assessment.torsions.scored[3:5].T for each in (before, after)], before.chances.sidechain
    verdict = compare(before.assessment.topology.restype, chi[0], chi[1][partner])
    known = (partner >= 0) & (verdict != UNCLEAR) & np.isfinite(chance + chi[1][partner, 0])
    alphas = before.xyz[before.layout.anchors(before.rows)]
    exposed = (distances(alphas[:, None], alphas) < 10).sum(axis=1) <= 16
    return chance[known], verdict[known] == WRONG, exposed[known]


def print_changes(results):
    chance, changed, exposed = map(np.concatenate, zip(*map(side_chains, results[::2], results[1::2]), strict=True))
    for name, own in (("buried", ~exposed), ("exposed", exposed)):
        named, precision, *_ = figures(chance[own], changed[own])
        print(f"{name}: {changed[own].sum()} of {own.sum():,} changed;", end=" ")
        print(
            f"{found(chance[own], changed[own], 0.01):.0%} of those found at 1% false alarms, {named:.0%} named;",
            end=" ",
        )
        print(f"{precision:.0%} of the named were changed")
    for kind in ("peptide", "sidechain"):
        counts = np.array([each.chances.named_as(kind).sum() for each in results]).reshape(-1, 2)
        print(f"{kind}: named before and after {counts.sum(axis=0)}; more after in {(np.diff(counts) > 0).sum()}")


if __name__ == "__main__":
    folders = sorted(path.parent for path in Path(sys.argv[1]).glob("*/before.pdb.gz"))
    paths = [folder / f"{name}.pdb.gz" for folder in folders for name in ("before", "after")]
    results = [full_check(path) for path in paths]
    summaries = [each.summary() for each in results]
    scores = {name: [each[name] for each in summaries] for name in ("backbone_z", "sidechain_z", "expected_mistakes")}
    if sys.argv[2:] and (peer := rama_z(sys.argv[2], paths)):
        scores["Rama-Z"] = peer
    pairs = {name: list(zip(values[::2], values[1::2], strict=True)) for name, values in scores.items()}
    print(" " * 8 + "".join(f"{name:>20}" for name in pairs))
    for folder, *row in zip(folders, *pairs.values(), strict=True):
        print(f"{folder.name:8}" + "".join(f"{before:11.2f} ->{after:6.2f}" for before, after in row))
    rises = (f"{sum(after > before for before, after in each)} of {len(each)}" for each in pairs.values())
    print("rises in" + "".join(f"{count:>20}" for count in rises))
    print_changes(results)
