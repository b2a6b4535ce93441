"""Reaching the alternate locations that are not shown."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np


@contextmanager
def switching(structure: Any) -> Iterator[None]:
    """The block may show other alternate locations. The user's then come back, and no change is reported."""
    atoms = structure.atoms
    atoms = atoms[atoms.num_alt_locs > 0]
    shown, notify = atoms.alt_locs, structure.alt_loc_change_notify
    structure.alt_loc_change_notify = False
    try:
        yield
    finally:
        # Switching an atom switches its residue and their bonded neighbours, so with mixed labels one pass is too few.
        for _ in set(shown):
            for index in np.flatnonzero(atoms.alt_locs != shown).tolist():
                atoms[index].alt_loc = shown[index]
        structure.alt_loc_change_notify = notify
