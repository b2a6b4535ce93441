"""Shapes on or beside atoms. They are objects of their own, so we make them move, hide and go with their molecule."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from pymol import cmd

from phisical_core.geometry import superpose
from phisical_core.structure import close_pairs
from phisical_core.viewer import Shapes

from . import census, drawing, objects
from .watching import Pose, Watch

KINDS = MARKERS, CLOSE_UP = "markers", "closeup"  # a molecule has one object for each, such as phisical_markers_NAME
_REACH = 3.0  # Å from a shape to the atom that it goes with
_UNMOVED = 1e-3  # Å
_SAMPLED = 2000  # atoms


@dataclass
class _Marked:
    watch: Watch
    shapes: Shapes
    state: int
    pose: Pose  # of the molecule when the shapes were placed
    shown: bool  # whether the molecule was, at the last look


_marked: dict[tuple[str, str], _Marked] = {}  # by kind and molecule


def show(watch: Watch, kind: str, shapes: Shapes) -> None:
    """Put shapes on a watched object. They are seen only in its state."""
    name, state = watch.name, watch.state
    earlier = _marked.get((kind, name))
    shown = earlier.shown if earlier else name in census.now().shown
    _marked[kind, name] = marked = _Marked(watch, shapes, state, Pose.of(name, state), shown)
    same = earlier and earlier.state == state and earlier.shapes.equals(shapes)
    if not (same and objects.find(_role(kind, name))):
        _draw(kind, name, marked)


def remove(name: str) -> None:
    for kind in KINDS:
        _marked.pop((kind, name), None)
        objects.remove(_role(kind, name))


def remove_kind(kind: str, but: str | None = None) -> None:
    """From every molecule but one, also where a session has brought them along."""
    for key in [key for key in _marked if key[0] == kind and key[1] != but]:
        del _marked[key]
    for role in objects.roles():
        if role.startswith(_role(kind, "")) and role != _role(kind, but or ""):
            objects.remove(role)


def forget() -> None:
    _marked.clear()


def follow() -> None:
    """Bring all shapes into step with their molecules. Nothing is scored."""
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
            marked.shapes, marked.pose = _carried(marked.shapes, marked.pose, pose), pose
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
    if marked.shapes.empty:
        objects.remove(role)
        return
    hidden = not drawing.is_enabled(earlier) if (earlier := objects.find(role)) else not marked.shown
    ours = drawing.show_shapes(role, marked.shapes, marked.state)
    if cmd.count_states(f"%{name}") > 1:
        cmd.set("static_singletons", 0, ours)
    if hidden:
        cmd.disable(ours)


def _carried(shapes: Shapes, before: Pose, after: Pose) -> Shapes:
    """The shapes in another pose, without those that have lost their atom."""
    count = len(shapes.balls)
    points = _carried_points(
        np.vstack([shapes.balls[:, :3], shapes.sticks.reshape(-1, 3)]), before.placed(), after.placed()
    )
    balls, sticks = np.column_stack([points[:count], shapes.balls[:, 3]]), points[count:].reshape(-1, 2, 3)
    has_ball, has_stick = np.isfinite(balls).all(axis=1), np.isfinite(sticks).all(axis=(1, 2))
    return Shapes(
        *(each[has_ball] for each in (balls, shapes.ball_colors, shapes.ball_atoms)),
        *(each[has_stick] for each in (sticks, shapes.stick_radii, shapes.stick_colors)),
    )


def _carried_points(points: NDArray, start: NDArray, end: NDArray) -> NDArray:
    """Each goes with its nearest atom. If atoms have come or gone, it stays if its own has, and is NaN if not."""
    if len(start) != len(end):
        rows = _nearest(start, points, _REACH)
        return np.where(((rows >= 0) & (_nearest(end, start[rows], _UNMOVED) >= 0))[:, None], points, np.nan)
    moved = np.flatnonzero(np.abs(end - start) > _UNMOVED) // 3
    low, high = start[moved].min(axis=0, initial=np.inf), start[moved].max(axis=0, initial=-np.inf)
    near = np.flatnonzero(((points > low - _REACH) & (points < high + _REACH)).all(axis=1))
    rows, carried = _nearest(start, points[near], _REACH), points.copy()
    offsets = (points[near] - start[rows]) @ _turn(start, end)
    carried[near] = np.where(rows[:, None] >= 0, end[rows] + offsets, points[near])
    return carried


def _turn(start: NDArray, end: NDArray) -> NDArray:
    """How the molecule as a whole has turned, by Kabsch's fit to a sample of its atoms."""
    start, end = (each[:: 1 + len(each) // _SAMPLED] for each in (start, end))
    finite = np.isfinite(start + end).all(axis=1)
    return superpose(start[finite], end[finite]).rotation


def _nearest(xyz: NDArray, points: NDArray, reach: float) -> NDArray:
    """The row of `xyz` that is nearest to each point, or -1 if none is within reach."""
    point, atom, apart = close_pairs(points, xyz, max(reach, 1.0))  # its cells are as wide as this
    rows, order = np.full(len(points), -1), np.argsort(-apart)[np.count_nonzero(apart > reach) :]
    rows[point[order]] = atom[order]  # the nearest is written last
    return rows
