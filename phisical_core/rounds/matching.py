"""Which residue of one model is which of another, whatever became of the frame, the chain names and the numbering.

The sequence says what could match. Among copies, the geometry decides, and the labels only where it is in doubt.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..geometry import RigidMotion, distances, superpose
from ..structure import close_pairs
from .alignment import Stretch, common_stretches
from .outline import Outline

_LANDMARKS = 24  # CAs that stand for a stretch
_MOST_FRAMES = 24
# In Å. Two CAs are at one spot, or the models in one frame, under the first. Beyond the second, distance says no more.
_NEAR, _FAR = 1.8, 8.0
# The cost of a pair is in Å too. An equal label scales it down, and the floor lets that count among exact copies.
_SAME_LABEL, _FLOOR, _OTHER_SEQUENCE = 0.8, 0.01, 10.0
# With less than this share of the smaller model in common, and fewer residues than this, two are different proteins.
_LEAST_SHARE, _ENOUGH = 0.2, 30


class _Copies(NamedTuple):
    """A stretch, with the landmarks of its copies: (copies, landmarks, 3)."""

    stretch: Stretch
    before: NDArray
    after: NDArray
    discount: NDArray  # (copies before, copies after), for equal labels


_UNMOVED = RigidMotion(np.eye(3), np.zeros(3))


def match_residues(before: Outline, after: Outline) -> NDArray:
    """For each place of `before`, its place in `after`, or -1. No two get the same."""
    if _is_same_model(before, after):
        return np.arange(len(before.sequence))
    copies = [_with_landmarks(stretch, before, after) for stretch in common_stretches(before, after)]
    frame = _common_frame(copies, len(before.sequence))
    partner = _pair_copies(copies, frame, len(before.sequence), len(after.sequence))
    enough = min(_LEAST_SHARE * min(len(before.sequence), len(after.sequence)), _ENOUGH)
    if np.count_nonzero(partner >= 0) < enough:
        partner[:], frame = -1, _UNMOVED
    _pair_by_position(partner, before._replace(ca=frame.apply(before.ca)), after)
    _pair_by_label(partner, before, after)
    return partner if np.count_nonzero(partner >= 0) >= enough else np.full_like(partner, -1)


def _is_same_model(before: Outline, after: Outline) -> bool:
    return before.sequence == after.sequence and bool((distances(before.ca, after.ca) < _NEAR).mean() > 0.99)


def _with_landmarks(stretch: Stretch, before: Outline, after: Outline) -> _Copies:
    steps = np.arange(stretch.length)
    mine, theirs = before.ca[stretch.before[:, None] + steps], after.ca[stretch.after[:, None] + steps]
    known = np.flatnonzero(np.isfinite(mine[..., 0]).all(axis=0) & np.isfinite(theirs[..., 0]).all(axis=0))
    known = known[:: len(known) // _LANDMARKS + 1]
    discount = np.ones((len(mine), len(theirs)))
    for first, second in ((before.chain, after.chain), (before.number, after.number)):
        discount[first[stretch.before, None] == second[stretch.after]] *= _SAME_LABEL
    return _Copies(stretch, mine[:, known], theirs[:, known], discount)


def _apart(copies: _Copies, frame: RigidMotion) -> NDArray:
    """The root mean square distance of each pair of copies, up to `_FAR`."""
    if not (count := copies.before.shape[1]):
        return np.full(copies.discount.shape, _FAR)
    return np.minimum(_row_distances(frame.apply(copies.before), copies.after) / np.sqrt(count), _FAR)


def _unlike(copies: _Copies) -> NDArray:
    """How much the shapes of each pair of copies differ, in any frame: by the distances within each."""
    mine, theirs = (distances(each[:, :, None], each[:, None]) for each in (copies.before, copies.after))
    return _row_distances(mine, theirs) / max(copies.before.shape[1], 1)


def _row_distances(first: NDArray, second: NDArray) -> NDArray:
    """Between each of n arrays and each of m others, as one matrix product: a capsid has hundreds of copies."""
    first, second = first.reshape(len(first), -1), second.reshape(len(second), -1)
    squares = (first * first).sum(axis=1)[:, None] + (second * second).sum(axis=1) - 2 * first @ second.T
    return np.sqrt(np.maximum(squares, 0))


def _common_frame(all_copies: list[_Copies], places: int) -> RigidMotion:
    """The move that brings most of the first model onto the second. None is preferred to any that symmetry allows."""

    def misfit(frame: RigidMotion, by_label: bool = True) -> float:
        cost = np.full(places, np.nan)
        for copies in all_copies:
            best = ((_apart(copies, frame) + _FLOOR) * copies.discount**by_label).min(axis=1)
            covered = copies.stretch.before[:, None] + np.arange(copies.stretch.length)
            cost[covered] = np.fmin(cost[covered], best[:, None])
        return float(np.nanmean(cost))

    solid = [copies for copies in all_copies if copies.before.shape[1] >= 3]
    if not solid or misfit(_UNMOVED, by_label=False) < _NEAR:
        return _UNMOVED
    # The frame is that of one of the copies of a long stretch. A few stretches are tried, as one may have moved.
    frames = [_UNMOVED]
    for copies in sorted(solid, key=lambda each: -each.stretch.length * each.stretch.identity)[:3]:
        likeness = (_unlike(copies) + _FLOOR) * copies.discount
        first = likeness.min(axis=1).argmin()
        frames += [
            superpose(copies.before[first], copies.after[each]) for each in likeness[first].argsort()[:_MOST_FRAMES]
        ]
    return min(frames, key=misfit)


def _pair_copies(all_copies: list[_Copies], frame: RigidMotion, places_before: int, places_after: int) -> NDArray:
    """Take the pairs of copies from the cheapest on, each if most of its residues are still free."""
    pairs = []
    for copies in all_copies:
        stretch = copies.stretch
        cost = (_apart(copies, frame) + _unlike(copies) + _FLOOR) * copies.discount
        cost += _OTHER_SEQUENCE * (1 - stretch.identity) + 1 / stretch.length
        first, second = np.meshgrid(stretch.before, stretch.after, indexing="ij")
        columns = cost.ravel().tolist(), first.ravel().tolist(), second.ravel().tolist()
        pairs += [(*pair, stretch.length) for pair in zip(*columns, strict=True)]
    partner, taken = np.full(places_before, -1), np.zeros(places_after, bool)
    for _, start, other, length in sorted(pairs):
        if partner[start + length // 2] < 0 and not taken[other + length // 2]:
            free = np.flatnonzero((partner[start : start + length] < 0) & ~taken[other : other + length])
            if 2 * len(free) > length:
                partner[start + free], taken[other + free] = other + free, True
    return partner


def _left_over(partner: NDArray, places_after: int) -> tuple[NDArray, NDArray]:
    taken = np.zeros(places_after + 1, bool)
    taken[partner] = True
    return np.flatnonzero(partner < 0), np.flatnonzero(~taken[:-1])


def _pair_by_position(partner: NDArray, before: Outline, after: Outline) -> None:
    """What the sequence cannot place: short pieces, and residues that have since been given their type."""
    mine, theirs = _left_over(partner, len(after.sequence))
    if not (len(mine) and len(theirs)):
        return
    first, second, apart = close_pairs(before.ca[mine], after.ca[theirs], _NEAR)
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
