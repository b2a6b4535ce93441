"""Balls on or beside atoms. They are objects of their own, so we make them move, hide and go with their molecule."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from pymol import cmd

from . import census, drawing, objects
from .watching import Pose, Watch

KINDS = ("markers",)  # a molecule has one object for each, such as phisical_markers_NAME
_REACH = 3.0  # Å from a ball to the atom that it goes with
_UNMOVED = 1e-3  # Å


@dataclass
class _Marked:
    watch: Watch
    color: str
    balls: NDArray  # (n, 4): x, y, z and radius
    state: int
    pose: Pose  # of the molecule when the balls were placed
    shown: bool  # whether the molecule was, at the last look


_marked: dict[tuple[str, str], _Marked] = {}  # by kind and molecule


def show(watch: Watch, kind: str, balls: NDArray, color: str) -> None:
    """Put balls, (n, 4) as x, y, z and radius, on atoms of a watched object. They are seen only in its state."""
    name, state = watch.name, watch.state
    earlier = _marked.get((kind, name))
    shown = earlier.shown if earlier else name in census.now().shown
    _marked[kind, name] = marked = _Marked(watch, color, balls, state, Pose.of(name, state), shown)
    same = earlier and (earlier.state, earlier.color) == (state, color) and np.array_equal(earlier.balls, balls)
    if not (same and objects.find(_role(kind, name))):
        _draw(kind, name, marked)


def remove(name: str) -> None:
    for kind in KINDS:
        _marked.pop((kind, name), None)
        objects.remove(_role(kind, name))


def forget() -> None:
    _marked.clear()


def follow() -> None:
    """Bring all balls into step with their molecules. Nothing is scored."""
    now = census.now()
    # All that have lost their name are taken out first, as one may have been given the name of another.
    displaced = {key: _marked.pop(key) for key, each in list(_marked.items()) if each.watch.holder() != key[1]}
    for kind, name in displaced:
        objects.remove(_role(kind, name))
    for (kind, _), marked in displaced.items():
        if (holder := marked.watch.holder()) and (kind, holder) not in _marked:
            _marked[kind, holder] = marked
            _draw(kind, holder, marked)
    for (kind, name), marked in _marked.items():
        if not marked.pose.holds(name, marked.state):
            pose = Pose.of(name, marked.state)
            marked.balls, marked.pose = _carried(marked.balls, marked.pose, pose), pose
            if objects.find(_role(kind, name)):
                _draw(kind, name, marked)
        if marked.shown != (name in now.shown):
            marked.shown = not marked.shown
            if ours := objects.find(_role(kind, name)):
                (cmd.enable if marked.shown else cmd.disable)(ours)
    for role in objects.roles():  # a session may have brought some whose molecule has gone since
        kind, _, name = role.partition("_")
        if kind in KINDS and name not in now.molecules:
            objects.remove(role)


def _role(kind: str, name: str) -> str:
    return f"{kind}_{name}"


def _draw(kind: str, name: str, marked: _Marked) -> None:
    role = _role(kind, name)
    if not len(marked.balls):
        objects.remove(role)
        return
    hidden = not drawing.is_enabled(earlier) if (earlier := objects.find(role)) else not marked.shown
    ours = drawing.show_balls(role, marked.balls, marked.color, marked.state)
    if cmd.count_states(f"%{name}") > 1:
        cmd.set("static_singletons", 0, ours)
    if hidden:
        cmd.disable(ours)


def _carried(balls: NDArray, before: Pose, after: Pose) -> NDArray:
    """The balls in another pose, each going with its nearest atom. If atoms have come or gone, those whose stayed."""
    start, end = before.placed(), after.placed()
    rows = _nearest(start, balls[:, :3], _REACH)
    balls, rows = balls[rows >= 0], rows[rows >= 0]
    if len(start) != len(end):
        return balls[_nearest(end, start[rows], _UNMOVED) >= 0]
    # The offsets turn as the molecule has, by Kabsch's fit.
    finite = np.isfinite(start + end).all(axis=1)
    left, _, right = np.linalg.svd((start[finite] - start[finite].mean(axis=0)).T @ end[finite])
    left[:, -1] *= np.sign(np.linalg.det(left @ right))
    return np.column_stack([end[rows] + (balls[:, :3] - start[rows]) @ left @ right, balls[:, 3]])


def _nearest(xyz: NDArray, points: NDArray, reach: float) -> NDArray:
    """The row of `xyz` that is nearest to each point, or -1 if none is within reach."""
    order = np.argsort(xyz[:, 0])
    ordered, rows = xyz[order], np.full(len(points), -1)
    slabs = np.searchsorted(ordered[:, 0], [points[:, 0] - reach, points[:, 0] + reach])
    for place, (first, last) in enumerate(slabs.T):
        distances = np.linalg.norm(ordered[first:last] - points[place], axis=1)
        if (distances <= reach).any():
            rows[place] = order[first + np.nanargmin(distances)]
    return rows
