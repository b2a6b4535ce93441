"""The conformation of another copy of a residue, as one of its candidates."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..geometry import superpose, wrap
from ..structure import Conformation
from .copies import FRAME, Pool
from .trial import Candidates

_MOST_BORROWED = 3


def offering(pool: Pool, conformation: Conformation, candidates: Candidates) -> Candidates:
    """With the conformations of unlike copies right after what is built; or with that of the `model` alone."""
    sources = [pool.model] if pool.model else [(row, conformation.xyz) for row in pool.unlike]
    poses, prior, cures = list(candidates.poses), list(candidates.prior), list(candidates.cures)
    shapes, front, borrowed = _shapes(conformation, candidates, candidates.poses), [0], []
    for row, xyz in sources:
        if len(front) > _MOST_BORROWED or (pose := _borrow(conformation, candidates, row, xyz)) is None:
            continue
        shape = _shapes(conformation, candidates, pose[None])[0]
        apart = (np.abs(wrap(shapes - shape, candidates.periods)) / candidates.alike_within).max(axis=1)
        if not pool.model and apart[0] <= 1:
            continue
        nearest = 1 + int(apart[1:].argmin()) if len(apart) > 1 else 0
        if pool.model or apart[nearest] > 1:  # it takes the place of no other, and is as likely as the nearest
            poses.append(pose)
            prior.append(prior[nearest])
            cures.append(cures[nearest] or not nearest)
            nearest = len(poses) - 1
        front += [nearest] * (nearest not in front)
        borrowed.append((row, shape))
    order = front + [index for index in range(len(poses)) if index not in front and not pool.model]
    arrays = {"poses": np.array(poses)[order], "prior": np.array(prior)[order], "cures": np.array(cures)[order]}
    return replace(candidates, **arrays, borrowed=() if pool.model else tuple(borrowed), assured=len(front))  # type: ignore[arg-type]


def _borrow(conformation: Conformation, candidates: Candidates, row: int, xyz: NDArray) -> NDArray | None:
    """The pose of the part as another row has it in `xyz`, superposed on the main chain that carries it."""
    topology = conformation.topology
    rows = np.array([[topology.previous[each], each] for each in (candidates.row, row)])
    mine, theirs = np.where(rows[..., None] >= 0, topology.heavy[rows], -1)
    placed = np.isin(mine, candidates.atoms)
    frame = placed.any(axis=1, keepdims=True) & np.isin(np.arange(mine.shape[1]), FRAME) & ~placed
    frame &= (mine >= 0) & (theirs >= 0)
    needed = np.append(xyz[theirs[placed | frame]], conformation.xyz[mine[frame]])
    if frame.sum() < 3 or (theirs[placed] < 0).any() or not np.isfinite(needed).all():
        return None
    there = superpose(xyz[theirs[frame]].astype(float), conformation.xyz[mine[frame]]).apply(xyz[theirs[placed]])
    return _with(conformation.xyz, candidates.atoms, mine[placed], there[None])[0]


def _shapes(conformation: Conformation, candidates: Candidates, poses: NDArray) -> NDArray:
    return candidates.shape(_with(conformation.xyz, candidates.traced, candidates.atoms, poses))


def _with(xyz: NDArray, wanted: NDArray, atoms: NDArray, poses: NDArray) -> NDArray:
    """The `wanted` atoms (n, wanted, 3) where `xyz` has them, but for `atoms`, which have these poses."""
    points, (here, there) = np.tile(xyz[wanted], (len(poses), 1, 1)), np.nonzero(wanted[:, None] == atoms)
    points[:, here] = poses[:, there]
    return points
