"""Colouring atoms and ribbons, and giving the user's own colours back.

Each residue keeps its own colours, by atom name, in an attribute. There they outlast edits and sessions, and a
ChimeraX without the bundle only carries them along.
"""

from functools import cached_property
from typing import Any

import numpy as np
from chimerax.atomic import Residue
from chimerax.atomic.colors import element_colors
from numpy.typing import NDArray

from phisical_core.palette import SHADES
from phisical_core.structure import NAME, as_names, run_starts

from .attributes import OWN_COLORS

_TAN = (210, 180, 140)  # ChimeraX's first colour, for a residue that took one of ours from a neighbour
# The ribbon's entry has an empty name. Of two entries with one name, the later holds.
_ENTRY = np.dtype([("name", NAME), ("rgb", np.uint8, 3)])


class OwnColors:
    """The colours that a structure keeps, held apart from it so that they outlast it."""

    def __init__(self, structure: Any) -> None:
        atoms, residues = structure.atoms, structure.residues
        self._looks, self._owners = _looks(atoms), residues.indices(atoms.residues)
        self._kept = [getattr(residue, OWN_COLORS, None) for residue in residues.instances(instantiate=False)]

    def hand_to(self, part: Any) -> bool:
        """Give a structure that was made of some of the same atoms its share, and say whether it had one."""
        atoms = part.atoms
        owners = [self._owner_by_look.get(look, -1) for look in _looks(atoms).tolist()]
        if -1 in owners:
            return False
        shares = {residue: self._kept[owner] for residue, owner in zip(atoms.residues, owners, strict=True)}
        for residue, kept in shares.items():
            if kept:
                setattr(residue, OWN_COLORS, kept)
        return any(shares.values())

    @cached_property
    def _owner_by_look(self) -> dict[bytes, int]:
        return dict(zip(self._looks.tolist(), self._owners.tolist(), strict=True))


def paint(session: Any, atoms: Any, names: NDArray, shades: NDArray, residues: Any, ribbon_shades: NDArray) -> None:
    """`residues` include those of the `atoms`. Transparency stays as the user set it."""
    colors, ribbons = atoms.colors, residues.ribbon_colors
    entries = np.zeros(len(atoms) + len(residues), _ENTRY)
    entries["name"][: len(atoms)] = names
    entries["rgb"] = np.vstack([colors, ribbons])[:, :3]
    if (theirs := ~_is_ours(entries["rgb"])).any():
        owners = np.concatenate([residues.indices(atoms.residues), np.arange(len(residues))])
        _keep(session, residues, owners[theirs], entries[theirs])
    colors[:, :3], ribbons[:, :3] = SHADES[shades], SHADES[ribbon_shades]
    atoms.colors, residues.ribbon_colors = colors, ribbons


def restore(structure: Any) -> None:
    """What the user has coloured since is left as it is."""
    residues = structure.residues
    kept = {
        (index, name): tuple(rgb)
        for index, residue in enumerate(residues.instances(instantiate=False))
        if hasattr(residue, OWN_COLORS)
        for name, rgb in np.frombuffer(getattr(residue, OWN_COLORS), _ENTRY).tolist()
    }
    atoms = structure.atoms
    colors, ribbons = atoms.colors, residues.ribbon_colors
    for index in np.flatnonzero(_is_ours(ribbons)).tolist():
        ribbons[index, :3] = kept.get((index, b""), _TAN)
    ours = np.flatnonzero(_is_ours(colors))
    owners, names = residues.indices(atoms[ours].residues).tolist(), as_names(atoms[ours].names).tolist()
    # An atom with no entry is new, and took its colour from a neighbour: carbon from the ribbon, others by element.
    fallback = np.where(
        atoms[ours].element_numbers[:, None] == 6, ribbons[owners], element_colors(atoms[ours].element_numbers)
    )
    own = [
        kept.get(key, other)
        for key, other in zip(zip(owners, names, strict=True), fallback[:, :3].tolist(), strict=True)
    ]
    colors[ours, :3] = np.reshape(own, (-1, 3))
    atoms.colors, residues.ribbon_colors = colors, ribbons


def _keep(session: Any, residues: Any, owners: NDArray, entries: NDArray) -> None:
    Residue.register_attr(session, OWN_COLORS, "PhiSiCal")
    order = np.argsort(owners, kind="stable")
    starts = np.flatnonzero(run_starts(owners[order]))
    data, bounds = entries[order].tobytes(), (np.append(starts, len(order)) * _ENTRY.itemsize).tolist()
    for residue, start, stop in zip(residues[owners[order[starts]]], bounds, bounds[1:], strict=False):
        setattr(residue, OWN_COLORS, getattr(residue, OWN_COLORS, b"") + data[start:stop])


def _looks(atoms: Any) -> NDArray:
    """Each atom's place and colour as one value. `split` copies both exactly, but not insertion codes."""
    both = np.hstack([atoms.coords, atoms.colors])
    return both.view(f"V{both.itemsize * both.shape[1]}").ravel()


def _is_ours(colors: NDArray) -> NDArray:
    return np.isin(_packed(colors), _packed(SHADES))


def _packed(colors: NDArray) -> NDArray:
    return colors[:, 0].astype(np.int32) << 16 | colors[:, 1].astype(np.int32) << 8 | colors[:, 2]
