"""How often the likeliest conformation has the right chi1, within 40°, with each side chain scrambled in turn.

Usage: recovery.py STRUCTURE...
"""

import sys

import numpy as np
import timing  # noqa: F401  (puts the tests' support on the path)

from phisical_core.result import full_check

from support.scrambling import recovered

if __name__ == "__main__":
    found = {path: recovered(full_check(path)) for path in sys.argv[1:]}
    for name, hits in {**found, "all": np.concatenate(list(found.values()))}.items():
        print(f"{hits.mean():6.1%} of {len(hits):5,} side chains  {name}" if len(hits) else f"none in {name}")
