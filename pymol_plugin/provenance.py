"""What saving an object takes. PyMOL keeps no record of an object's file, so this gathers the hints to it."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import pymol
from pymol import cmd

from phisical_core.structure import Atoms
from phisical_core.viewer import Provenance

from . import census
from .arguments import as_path
from .molecule import ALL_STATES, PymolMolecule
from .reading import Reading, read_atoms
from .threads import has_window

_LOAD = re.compile(r"(?:^|;)\s*load\s+([^,;]+)")


def provenance_of(molecule: PymolMolecule) -> Provenance:
    name = molecule.name
    # From an mmCIF file PyMOL takes each atom's entity as `custom`, and makes a segment of its label_asym_id.
    is_mmcif = bool(cmd.count_atoms(f"%{name} and not custom ''"))

    def read(most: int) -> Atoms:
        state = ALL_STATES if 1 < cmd.count_states(f"%{name}") <= most else molecule.state
        atoms = census.now().reading(name, state).atoms
        segment = np.zeros_like(atoms.residues.segment) if is_mmcif else atoms.residues.segment
        return replace(atoms, residues=replace(atoms.residues, segment=segment))

    folders = [as_path(cmd.get("fetch_path"))]
    return Provenance(read, partial(_reread, name), name, is_mmcif=is_mmcif, opened=_opened(), folders=folders)


def _opened() -> list[str]:
    """What has been typed after `load`, chosen in the File menu, or named as PyMOL was started."""
    window = pymol.gui.get_qtwindow() if has_window() else None
    typed = [path.strip() for line in getattr(window, "history", ()) for path in _LOAD.findall(line)]
    started_with = [each for each in pymol.invocation.options.deferred if not each.startswith("_do_")]
    return [*map(as_path, typed), *getattr(window, "recent_filenames", ()), *started_with]


def _reread(like: str, path: str) -> Atoms:
    """Into a hidden object of the same kind as `like`, with no change to the scene."""
    name = cmd.get_unused_name("_phisical_source")
    settings = {"assembly": "", "auto_color": 0, "auto_dss": 0}
    before = {each: cmd.get(each) for each in settings}
    frame = cmd.get_frame()
    try:
        for each, value in settings.items():
            cmd.set(each, value)
        cmd.load(path, name, zoom=0, multiplex=0, discrete=cmd.count_discrete(f"%{like}"))
        readings = read_atoms(name, range(1, cmd.count_states(f"%{name}") + 1)) if name in cmd.get_names("all") else {}
        return readings.get(name, Reading.empty()).atoms
    finally:
        cmd.delete(name)
        for each, value in before.items():
            cmd.set(each, value)
        if cmd.get_frame() != frame:
            cmd.frame(frame)
