"""Coot's "Auto-fit rotamer", for map_recovery.py. It runs in the peers' Python, on the files of the working folder.

Usage: coot_rotamers.py MAP [AMPLITUDE PHASE]
"""

import json
import sys
import time
from pathlib import Path

from coot_headless_api import molecules_container_t

if __name__ == "__main__":
    container = molecules_container_t(False)
    container.set_make_backups(False)
    molecule, (path, *labels) = container.read_coordinates("spoiled.pdb"), sys.argv[1:]
    density = container.read_mtz(path, *labels, "", False, False) if labels else container.read_ccp4_map(path, False)
    container.set_imol_refinement_map(density)
    seconds = []
    for chain, number, icode in json.loads(Path("residues.json").read_text()):
        start = time.process_time()
        container.auto_fit_rotamer(molecule, chain, number, icode, "", density)
        seconds.append(time.process_time() - start)
    container.write_coordinates(molecule, "fitted.pdb")
    Path("seconds.json").write_text(json.dumps(seconds))
