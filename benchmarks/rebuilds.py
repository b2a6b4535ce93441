"""The whole-model scores of rebuilt structures, beside cctbx's Rama-Z where that runs.

Usage: rebuilds.py FOLDER [PYTHON], where each subfolder has before.pdb.gz and after.pdb.gz, and PYTHON has cctbx.
"""

import subprocess
import sys
from pathlib import Path

import phisical_core as pc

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


if __name__ == "__main__":
    folders = sorted(path.parent for path in Path(sys.argv[1]).glob("*/before.pdb.gz"))
    paths = [folder / f"{name}.pdb.gz" for folder in folders for name in ("before", "after")]
    summaries = [pc.check(path).summary() for path in paths]
    scores = {name: [each[name] for each in summaries] for name in ("backbone_z", "sidechain_z", "expected_mistakes")}
    if sys.argv[2:] and (peer := rama_z(sys.argv[2], paths)):
        scores["Rama-Z"] = peer
    pairs = {name: list(zip(values[::2], values[1::2], strict=True)) for name, values in scores.items()}
    print(" " * 8 + "".join(f"{name:>20}" for name in pairs))
    for folder, *row in zip(folders, *pairs.values(), strict=True):
        print(f"{folder.name:8}" + "".join(f"{before:11.2f} ->{after:6.2f}" for before, after in row))
    rises = (f"{sum(after > before for before, after in each)} of {len(each)}" for each in pairs.values())
    print("rises in" + "".join(f"{count:>20}" for count in rises))
