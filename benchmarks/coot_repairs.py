"""Coot's auto-fit and its refinement of three residues, for r_free.py. It runs in the peers' Python.

Usage: coot_repairs.py MODEL MAP.mtz OUTPUT, with the residues in `residues.json`. The seconds go to `seconds.json`.
"""

import json
import sys
import time
from pathlib import Path

from coot_headless_api import molecules_container_t

if __name__ == "__main__":
    model, coefficients, output = sys.argv[1:]
    container, seconds = molecules_container_t(False), []
    container.set_make_backups(False)
    density = container.read_mtz(coefficients, "FWT", "PHWT", "", False, False)
    container.set_imol_refinement_map(density)
    container.set_map_weight(15 / container.get_map_rmsd_approx(density))
    Path("working.pdb").write_bytes(Path(model).read_bytes())
    for chain, number, icode in json.loads(Path("residues.json").read_text()):
        molecule = container.read_coordinates("working.pdb")  # a second refinement of one molecule crashes
        start = time.process_time()
        container.auto_fit_rotamer(molecule, chain, number, icode, "", density)
        container.refine_residues(molecule, chain, number, icode, "", "TRIPLE", 1000)
        seconds.append(time.process_time() - start)
        container.write_coordinates(molecule, "working.pdb")
    Path("working.pdb").rename(output)
    Path("seconds.json").write_text(json.dumps(seconds))
