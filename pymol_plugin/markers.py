"""Balls on atoms. They are objects of their own, so we make them move, hide and go with their molecule."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from pymol import cmd

from . import census, drawing, objects
from .watching import Pose, Watch

KINDS = ("markers",)  # a molecule has one object for each, such as phisical_markers_NAME
_ON_ATOM = 1e-3  # Å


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
    """The balls, on the same atoms in another pose. Where atoms have come or gone, those that still sit on one."""
    start, end = before.placed(), after.placed()
    rows = _rows_at(start if len(start) == len(end) else end, balls[:, :3])
    return np.column_stack([end[rows[rows >= 0]], balls[rows >= 0, 3]])


def _rows_at(xyz: NDArray, points: NDArray) -> NDArray:
    """The row of `xyz` that lies at each point, or -1."""
    order = np.argsort(xyz[:, 0])
    firsts, lasts = np.searchsorted(xyz[order, 0], [points[:, 0] - _ON_ATOM, points[:, 0] + _ON_ATOM])
    rows = np.full(len(points), -1)
    for offset in range((lasts - firsts).max(initial=0)):
        candidates = order[np.minimum(firsts + offset, len(order) - 1)]
        rows = np.where(np.abs(xyz[candidates] - points).max(axis=1) <= _ON_ATOM, candidates, rows)
    return rows
