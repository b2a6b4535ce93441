"""Which residue of one model is which of another, whatever became of the frame, the chain names and the numbering.

The sequence says what could match. Among copies, the geometry decides, and the labels only where it is in doubt.
"""

import numpy as np
from numpy.typing import NDArray

from ..geometry import distances
from ..structure import close_pairs
from .alignment import common_stretches
from .copies import NEAR, UNMOVED, Copies
from .outline import Outline

# With less than this share of the smaller model in common, and fewer residues than this, two are different proteins.
_LEAST_SHARE, _ENOUGH = 0.2, 30


def match_residues(before: Outline, after: Outline, cautious: bool = False) -> NDArray:
    """For each place of `before`, its place in `after`, or -1. No two get the same.

    `cautious` would rather leave a chain unmatched than take another copy for it.
    """
    if _is_same_model(before, after):
        return np.arange(len(before.sequence))
    partner, motion = np.full(len(before.sequence), -1), UNMOVED
    if stretches := common_stretches(before, after):
        copies = Copies(stretches, before, after)
        motion = copies.superposition()
        partner = copies.paired(motion, cautious)
    enough = min(_LEAST_SHARE * min(len(before.sequence), len(after.sequence)), _ENOUGH)
    if np.count_nonzero(partner >= 0) < enough:
        partner[:], motion = -1, UNMOVED
    _pair_by_position(partner, before._replace(ca=motion.apply(before.ca)), after)
    _pair_by_label(partner, before, after)
    return partner if np.count_nonzero(partner >= 0) >= enough else np.full_like(partner, -1)


def _is_same_model(before: Outline, after: Outline) -> bool:
    return before.sequence == after.sequence and bool((distances(before.ca, after.ca) < NEAR).mean() > 0.99)


def _left_over(partner: NDArray, places_after: int) -> tuple[NDArray, NDArray]:
    taken = np.zeros(places_after + 1, bool)
    taken[partner] = True
    return np.flatnonzero(partner < 0), np.flatnonzero(~taken[:-1])


def _pair_by_position(partner: NDArray, before: Outline, after: Outline) -> None:
    """What the sequence cannot place: short pieces, and residues that have since been given their type."""
    mine, theirs = _left_over(partner, len(after.sequence))
    if not (len(mine) and len(theirs)):
        return
    first, second, apart = close_pairs(before.ca[mine], after.ca[theirs], NEAR)
    order, found, taken = np.argsort(apart, kind="stable"), {}, set()
    for place, other in zip(mine[first[order]].tolist(), theirs[second[order]].tolist(), strict=True):
        if place not in found and other not in taken:
            partner[place] = found[place] = other
            taken.add(other)
    # Chains that merely cross have a CA in common too: a pair needs its type, or a neighbour, to bear it out.
    padded = np.append(partner, -2)
    for place, other in found.items():
        in_step = any(0 <= padded[place + step] == other + step for step in (-1, 1))
        if not in_step and before.sequence[place] != after.sequence[other]:
            partner[place] = -1


def _pair_by_label(partner: NDArray, before: Outline, after: Outline) -> None:
    """Last, a residue that has been torn from its chain: it has its labels and type, and a neighbour that kept its."""

    def label(outline: Outline, place: int) -> tuple:
        return outline.chain[place], outline.number[place], outline.sequence[place]

    mine, theirs = _left_over(partner, len(after.sequence))
    free = {label(after, place): place for place in theirs.tolist()}
    for step in (-1, 1):
        for place in mine.tolist()[::-step]:
            other, near = free.get(label(before, place)), place + step
            if other is None or partner[place] >= 0 or not 0 <= near < len(partner) or partner[near] < 0:
                continue
            if label(before, near) == label(after, partner[near]):
                partner[place] = free.pop(label(before, place))
