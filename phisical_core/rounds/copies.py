"""Which copy of a stretch of sequence is which: the superposition of two models, and the pairs that it suggests.

Only copies that lie near each other, share a name or have a like place in the file are ever compared, so the time
is proportional to the number of chains.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..geometry import RigidMotion, distances, superpose
from ..structure import close_pairs, row_keys
from .alignment import Stretch
from .outline import Outline, occurrences

NEAR = 1.8  # Å, under half the step from CA to CA: two that are nearer are at one spot
_FAR = 8.0  # Å, under the distance between packed helices: beyond it, distance says nothing of two copies
UNMOVED = RigidMotion(np.eye(3), np.zeros(3))

_LANDMARKS = 16  # CAs that stand for a copy
# The cost of a pair is in Å. An equal label scales it down, and the floor lets that count among exact copies.
_SAME_LABEL, _FLOOR, _OTHER_SEQUENCE = 0.8, 0.01, 10.0
_MOST_OF = 2 / 3  # the share of residues that a superposition must bring together to be that of the whole model
_SEEDS, _PARTNERS = 16, 24  # pieces that are superposed on trial, and on how many copies at most
_BLOCK = 32  # copies with neither a place nor a name in common are compared in runs of this many


class _Side(NamedTuple):
    """Every copy of every stretch in one outline."""

    outline: Outline
    stretch: NDArray
    start: NDArray  # its first place
    landmarks: NDArray  # (copies, landmarks, 3); NaN where the stretch has no CA that all its copies know
    shape: NDArray  # (copies, distances) among its landmarks

    @property
    def chain(self) -> NDArray:
        return self.outline.chain[self.start]


class _Pairs(NamedTuple):
    before: NDArray  # indices into each side
    after: NDArray
    apart: NDArray  # root mean square distance, up to `_FAR`

    def where(self, mask: NDArray) -> "_Pairs":
        return _Pairs(*(column[mask] for column in self))


class Copies:
    """The stretches that two outlines have in common, of which there must be at least one."""

    def __init__(self, stretches: list[Stretch], before: Outline, after: Outline) -> None:
        self._length = np.array([each.length for each in stretches])
        self._identity = np.array([each.identity for each in stretches])
        known = [_known_steps(each, before, after) for each in stretches]
        self._solid = np.array([len(steps) >= 3 for steps in known])
        self._before = _side(before, [each.before for each in stretches], known)
        self._after = _side(after, [each.after for each in stretches], known)

    def superposition(self) -> RigidMotion:
        """The motion that brings the first model onto the second. None is preferred to any that symmetry allows."""
        near = self._near(UNMOVED)
        in_place = near.where(near.apart < NEAR)
        shared = min(np.count_nonzero(self._cover(side)) for side in (self._before, self._after))
        # Where some copies are unknown, they may be what another motion seems to fit.
        stayed = not self._before.outline.all_copies and self._same_chain(in_place).any()
        if stayed or len(self._costs(in_place)) >= _MOST_OF * shared:
            return UNMOVED
        motions, costs, explained = [UNMOVED], [self._costs(near)], set[tuple]()
        for first, second in self._seeds():
            if (first, second) not in explained:
                motions.append(self._refitted(superpose(self._before.landmarks[first], self._after.landmarks[second])))
                near = self._near(motions[-1])
                costs.append(self._costs(near))
                explained.update(zip(*near.where(near.apart < NEAR)[:2], strict=True))
        # A copy that has no partner costs nothing, or a symmetry that fills its gap would beat the true motion.
        enough = max(_MOST_OF * max(map(len, costs)), 1)
        return motions[np.argmin([np.log(each).mean() if len(each) >= enough else np.inf for each in costs])]

    def paired(self, motion: RigidMotion, cautious: bool) -> NDArray:
        """For each place of the first outline, its place in the second, or -1.

        Copies that `motion` brings together come first. Those left over have either moved by themselves, or are
        different chains, of which one was deleted: `cautious` pairs them only if more speaks for the former.
        """
        partner = np.full(len(self._before.outline.sequence), -1)
        taken = np.zeros(len(self._after.outline.sequence), bool)
        near = self._near(motion)
        near = near.where(self._take(near, partner, taken))
        far = self._far(*(np.flatnonzero(free) for free in self._free(partner, taken)))
        if cautious:
            weights = self._length[self._before.stretch[near.before]]
            names_kept = 2 * weights[self._same_chain(near)].sum() >= weights.sum()
            likely = self._same_chain(far) if names_kept else self._before.outline.all_copies
            far = far.where(likely | self._without_rival(far))
        self._take(far, partner, taken)
        return partner

    def _near(self, motion: RigidMotion) -> _Pairs:
        before, after = self._before, self._after
        moved = motion.apply(before.landmarks)
        centres = moved.mean(axis=1), after.landmarks.mean(axis=1)
        first, second, _ = close_pairs(*centres, _FAR, before.stretch, after.stretch)
        apart = _root_mean_square(distances(moved[first], after.landmarks[second]))
        return _Pairs(first, second, apart).where(apart < _FAR)

    def _far(self, mine: NDArray, theirs: NDArray) -> _Pairs:
        """Pairs among these copies: of one name, and within blocks."""
        before, after = self._before, self._after
        stretch = np.append(before.stretch[mine], after.stretch[theirs])
        name = row_keys(stretch, np.unique(np.append(before.chain[mine], after.chain[theirs]), return_inverse=True)[1])
        name = row_keys(name, np.concatenate([occurrences(each) for each in np.split(name, [len(mine)])]))
        _, first, second = np.intersect1d(name[: len(mine)], name[len(mine) :], return_indices=True)
        pairs = set(zip(mine[first].tolist(), theirs[second].tolist(), strict=True))
        blocks: dict[tuple, tuple[list, list]] = {}
        for index, (side, copies) in enumerate(((before, mine), (after, theirs))):
            own = side.stretch[copies]
            for copy, *block in np.column_stack([copies, own, occurrences(own) // _BLOCK]).tolist():
                blocks.setdefault(tuple(block), ([], []))[index].append(copy)
        pairs.update(pair for block in blocks.values() for pair in product(*block))
        first, second = np.array(sorted(pairs), np.intp).reshape(-1, 2).T
        return _Pairs(first, second, np.full(len(first), _FAR))

    def _take(self, pairs: _Pairs, partner: NDArray, taken: NDArray) -> NDArray:
        """Enter the pairs from the cheapest on, each if most of its residues are still free. Returns which were."""
        stretch = self._before.stretch[pairs.before]
        cost = (pairs.apart + self._unlike(pairs) + _FLOOR) * self._discount(pairs)
        cost += _OTHER_SEQUENCE * (1 - self._identity[stretch]) + 1 / self._length[stretch]
        columns = self._before.start[pairs.before], self._after.start[pairs.after], self._length[stretch]
        order, entered = np.argsort(cost, kind="stable"), np.zeros(len(cost), bool)
        for index, start, other, length in np.column_stack([order, *(each[order] for each in columns)]).tolist():
            if partner[start + length // 2] < 0 and not taken[other + length // 2]:
                free = np.flatnonzero((partner[start : start + length] < 0) & ~taken[other : other + length])
                if 2 * len(free) > length:
                    partner[start + free], taken[other + free], entered[index] = other + free, True, True
        return entered

    def _seeds(self) -> Iterator[tuple[int, int]]:
        """Pairs that may be one chain, most alike first. They start in the smaller model, where most have a partner."""
        sides = [self._before, self._after]
        step = 1 if len(sides[0].outline.sequence) <= len(sides[1].outline.sequence) else -1
        small, large = sides[::step]
        weight = self._length * self._identity * self._solid
        long = np.flatnonzero(weight[small.stretch] > weight.max() / 4)
        piece = np.searchsorted(small.outline.bounds, small.start[long], side="right")
        pieces, ranked = np.unique(piece), []
        for each in pieces[:: len(pieces) // _SEEDS + 1]:
            own = long[piece == each]
            one, other = np.nonzero(small.stretch[own, None] == large.stretch)
            first, second = (own[one], other)[::step]
            pairs = _Pairs(first, second, np.zeros(len(one)))
            cost = (self._unlike(pairs) + _FLOOR) * self._discount(pairs)
            ranked.append((cost.min(), pairs.where(np.argsort(cost, kind="stable"))))
        # Where copies are all alike, one piece must be tried on each. The others stand in for it if it was deleted.
        for rank, (_, pairs) in enumerate(sorted(ranked, key=lambda each: each[0])):
            most = _PARTNERS if rank < 2 else 2
            yield from zip(pairs.before[:most], pairs.after[:most], strict=True)

    def _refitted(self, motion: RigidMotion) -> RigidMotion:
        """On all that it brings together: the fit of one chain is poor at the far end of a large model."""
        near = self._near(motion)
        first, second, _ = near.where(near.apart < NEAR)
        moving, fixed = self._before.landmarks[first].reshape(-1, 3), self._after.landmarks[second].reshape(-1, 3)
        return superpose(moving, fixed) if len(first) else motion

    def _costs(self, pairs: _Pairs) -> NDArray:
        """For each place that these pairs cover in the first outline, the cost of its best."""
        places, lengths = self._places(self._before, pairs.before)
        cost = np.full(len(self._before.outline.sequence), np.inf)
        np.minimum.at(cost, places, ((pairs.apart + _FLOOR) * self._discount(pairs)).repeat(lengths))
        return cost[np.isfinite(cost)]

    def _cover(self, side: _Side) -> NDArray:
        """For each place, with how many copies in the other outline it could pair."""
        places, lengths = self._places(side, np.arange(len(side.start)))
        counts = np.bincount((self._after if side is self._before else self._before).stretch)
        return np.bincount(places, counts[side.stretch].repeat(lengths), len(side.outline.sequence))

    def _places(self, side: _Side, copies: NDArray) -> tuple[NDArray, NDArray]:
        """Those of these copies, one after another, and how many each has."""
        lengths = self._length[side.stretch[copies]]
        return (side.start[copies] - lengths.cumsum() + lengths).repeat(lengths) + np.arange(lengths.sum()), lengths

    def _middles(self, side: _Side) -> NDArray:
        return side.start + self._length[side.stretch] // 2

    def _free(self, partner: NDArray, taken: NDArray) -> tuple[NDArray, NDArray]:
        return partner[self._middles(self._before)] < 0, ~taken[self._middles(self._after)]

    def _without_rival(self, pairs: _Pairs) -> NDArray:
        mine, theirs = (self._cover(side)[self._middles(side)] == 1 for side in (self._before, self._after))
        return mine[pairs.before] & theirs[pairs.after]

    def _same_chain(self, pairs: _Pairs) -> NDArray:
        return self._before.chain[pairs.before] == self._after.chain[pairs.after]

    def _discount(self, pairs: _Pairs) -> NDArray:
        mine, theirs = (side.outline.number[side.start] for side in (self._before, self._after))
        return _SAME_LABEL ** (self._same_chain(pairs).astype(int) + (mine[pairs.before] == theirs[pairs.after]))

    def _unlike(self, pairs: _Pairs) -> NDArray:
        """How much their shapes differ, wherever they lie."""
        return np.nan_to_num(_root_mean_square(self._before.shape[pairs.before] - self._after.shape[pairs.after]))


def _known_steps(stretch: Stretch, before: Outline, after: Outline) -> NDArray:
    """The positions along a stretch at which every copy has a CA."""
    steps = np.arange(stretch.length)
    x = np.vstack([before.ca[stretch.before[:, None] + steps, 0], after.ca[stretch.after[:, None] + steps, 0]])
    return np.flatnonzero(np.isfinite(x).all(axis=0))


def _side(outline: Outline, starts: list[NDArray], known: list[NDArray]) -> _Side:
    stretch, start = np.arange(len(starts)).repeat([len(each) for each in starts]), np.concatenate(starts)
    spread = np.arange(_LANDMARKS)
    steps = np.array(
        [each[spread * len(each) // _LANDMARKS] if len(each) else np.full(_LANDMARKS, -1) for each in known]
    )
    landmarks = np.where(steps[stretch, :, None] < 0, np.nan, outline.ca[start[:, None] + steps[stretch]])
    shape = np.hstack([distances(landmarks, np.roll(landmarks, _LANDMARKS // part, axis=1)) for part in (2, 3, 5)])
    return _Side(outline, stretch, start, landmarks, shape.astype(np.float32))


def _root_mean_square(values: NDArray) -> NDArray:
    return np.sqrt((values * values).mean(axis=1))
