"""Non-crystallographic symmetry, which PyMOL drops as it loads a file.

The session keeps a file's operators with the places of a few of its atoms. They go to any object that has atoms in
those places, and so outlast a renaming, a copy and a saved session. They also go with the file's crystal, whose
mates would be wrong without them.
"""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pymol
from pymol import cmd

if TYPE_CHECKING:
    from numpy.typing import NDArray

_LANDMARKS = 32  # atoms, spread evenly
# An object is of that file if this share of them has an atom within so many Å. By chance, 0.6% would in a protein.
_LEAST_SHARE, _NEAR = 0.25, 0.3


def load(command: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Run PyMOL's `load`, and note the file's operators. Only a file that has any costs the import of NumPy."""
    before = set(cmd.get_names())
    result = command(*args, **kwargs)
    molecules = [name for name in cmd.get_names() if name not in before and cmd.get_type(name) == "object:molecule"]
    if molecules and os.path.isfile(path := cmd.exp_path(str(args[0] if args else kwargs["filename"]).strip("'\""))):
        _note(cmd.file_read(path), molecules[0])
    return result


def ncs_of(xyz: "NDArray", frame: "NDArray", cell: tuple[float, ...] | None) -> "NDArray":
    """`Atoms.ncs` of an object: from its coordinates, the (4, 4) matrix that has moved it as a whole, and its cell."""
    import numpy as np

    from phisical_core.structure import close_pairs

    for landmarks, their_cell, operators in reversed(_noted()):
        found = close_pairs(landmarks @ frame[:3, :3].T + frame[:3, 3], xyz, _NEAR)[0]
        if cell == tuple(their_cell) or len(set(found.tolist())) >= _LEAST_SHARE * len(landmarks):
            return frame @ operators @ np.linalg.inv(frame)
    return np.empty((0, 4, 4))


def _note(content: bytes, name: str) -> None:
    if b"MTRIX" not in content and b"_struct_ncs_oper." not in content:
        return
    from phisical_core.structure import ncs_of_text

    operators, xyz = ncs_of_text(content.decode("latin-1")), cmd.get_coords(f"%{name}", 1)
    if len(operators) and xyz is not None:
        cell = (cmd.get_symmetry(name, 1) or [])[:6]
        note = [xyz[:: len(xyz) // _LANDMARKS + 1].tolist(), cell, operators.tolist()]
        vars(pymol.session)["phisical_ncs"] = [*(each for each in _noted() if each[0] != note[0]), note]


def _noted() -> list[list]:
    return vars(pymol.session).get("phisical_ncs", [])
