"""The chance that each peptide and each side chain is built wrongly, from coordinates alone."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from ..structure import Conformation, moved_atoms
from .part import Part
from .peptide import PEPTIDE
from .sidechain import SIDE_CHAIN
from .store import load_weights

NAMED_FROM = 0.5  # a mistake is named from this chance on
PARTS: tuple[Part, ...] = (PEPTIDE, SIDE_CHAIN)
# Where more than this share of the atoms moved, finding what they disturbed costs more than it saves.
_AFRESH_FROM = 0.1


@dataclass(frozen=True, eq=False)
class Chances:
    """Arrays of shape (rows,) from 0 to 1, NaN where the part cannot be judged."""

    peptide: NDArray  # the bond before the residue
    sidechain: NDArray
    conformation: Conformation = field(repr=False)
    findings: Mapping[str, NDArray] = field(repr=False)  # by part: what `Part.examine` gave for every row

    @cached_property
    def highest(self) -> NDArray:
        """The higher of each row's two chances."""
        return np.fmax(self.peptide, self.sidechain)

    def of_models(self, rows: slice, conformation: Conformation) -> "Chances":
        """Those of some whole models, which make up another conformation."""
        findings = {part: found[rows] for part, found in self.findings.items()}
        return Chances(self.peptide[rows], self.sidechain[rows], conformation, findings)


def estimate_chances(conformation: Conformation, earlier: Chances | None = None) -> Chances:
    """The chances of every row. Given `earlier` ones of the same topology, only what has moved is examined again."""
    if earlier and earlier.conformation is conformation:
        return earlier
    _keep_freed_memory()
    moved = None if earlier is None else _few_moved(conformation, earlier.conformation)
    every_row = np.arange(len(conformation.topology))
    findings = {}
    chances = dict.fromkeys(("peptide", "sidechain"), np.full(len(every_row), np.nan, np.float32))
    for part in PARTS:
        weights = load_weights(part.name, part.version)
        if earlier is None or moved is None:
            found = part.examine(conformation, weights, every_row)
        else:
            found = earlier.findings[part.name].copy()
            if len(moved) and len(rows := part.disturbed(conformation, earlier.conformation.xyz, moved)):
                found[rows] = part.examine(conformation, weights, rows)
        findings[part.name] = found
        chances[part.name] = part.weigh(conformation, weights, found)
    return Chances(chances["peptide"], chances["sidechain"], conformation, findings)


def weights_digest() -> str:
    """Eight hexadecimal digits that tell one training of the networks from another."""
    return f"{sum(load_weights(part.name, part.version).checksum for part in PARTS) % 2**32:08x}"


@cache
def _keep_freed_memory() -> None:
    """Spare a fifth of the time, which would go to fetching the same scratch memory from the system for every block.

    glibc hands back what is freed beyond twice the largest array that it has seen freed. This one is never touched.
    """
    np.empty(16 << 20, np.uint8)


def _few_moved(now: Conformation, before: Conformation) -> NDArray | None:
    """The indices of the atoms that moved, or None if all had better be done afresh."""
    if now.topology is not before.topology:
        return None
    moved = np.flatnonzero(moved_atoms(before.xyz, now.xyz))
    return moved if len(moved) <= _AFRESH_FROM * len(now.xyz) else None
