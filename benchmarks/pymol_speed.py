"""PyMOL, in its real window. Its own redrawing is left out: nothing is shown. Usage: pymol_speed.py FILE"""

import itertools
import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

from copies import MANY, copies
from timing import against_floor, duration, is_small, median, once, row  # isort: split

from support import pymol_window


def load_plugin() -> None:
    import phisical_pymol

    phisical_pymol.__init_plugin__()


def first_command(cmd: Any, view: Any) -> None:
    """A larger structure is painted in its colours before the chances are worked out for the markers."""
    from pymol.Qt import QtCore

    painted, drawing = [], []

    class Paints(QtCore.QObject):
        def eventFilter(self, watched: Any, event: Any) -> bool:
            if event.type() != QtCore.QEvent.Type.Paint:
                return False
            painted.append(time.perf_counter())
            watched.event(event)
            drawing.append(time.perf_counter() - painted[-1])
            return True

    view.installEventFilter(paints := Paints())
    start = time.perf_counter()
    cmd.phisical_color()
    end = time.perf_counter()
    view.removeEventFilter(paints)
    row("PyMOL: the first `phisical_color`, to colours", duration(min([*painted, end]) - start))
    row("PyMOL: the first `phisical_color`, to markers", duration(end - start - sum(drawing)))


def many_objects(cmd: Any, path: str) -> None:
    def load(paths: list[str]) -> None:
        cmd.reinitialize()
        for each in paths:
            cmd.load(each, zoom=0)
        cmd.hide()

    seconds = [median(cmd.phisical_color, partial(load, paths), budget=0) for paths in copies(path)]
    against_floor(f"PyMOL: {MANY} objects", seconds[1], "one with as many atoms", seconds[0])


def main(path: str) -> None:
    window = pymol_window.start()
    from pymol import cmd

    row("PyMOL: loading the plugin", duration(once(load_plugin)))
    cmd.load(path, "subject")
    cmd.hide()
    pymol_window.run_for(0.5)
    first_command(cmd, window.pymolwidget)

    def floor() -> None:
        fields: list = []
        cmd.iterate_state(1, "subject", "add((segi, chain, resi, resn, name, alt))", space={"add": fields.append})
        cmd.alter("subject", "color = color")

    against_floor("`phisical_color`", median(cmd.phisical_color), "`iterate_state` + `alter`", median(floor))
    cmd.phisical_color()
    live(cmd)
    save(cmd, path)
    if is_small(path):
        mend(cmd)
        many_objects(cmd, path)


def mend(cmd: Any) -> None:
    import phisical_core as pc
    from phisical_pymol.commands import viewer

    least = once(lambda: pc.mend(viewer().workspace.tracked[0].result))
    against_floor("`phisical_mend`", once(cmd.phisical_mend), "`pc.mend`", least)


def save(cmd: Any, path: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        output = f"{scratch}/saved{Path(path).suffix}"
        ours = median(lambda: cmd.phisical_save(output, "subject", path))
        against_floor("`phisical_save`", ours, "PyMOL's `save`", median(lambda: cmd.save(output, "subject")))


def live(cmd: Any) -> None:
    import numpy as np  # only now, as the first command is timed with all that it imports

    from phisical_core.structure import side_chain
    from phisical_pymol.commands import viewer
    from phisical_pymol.live import Poller

    workspace, inspector = viewer().workspace, viewer().inspector
    (tracked,) = workspace.tracked
    result = tracked.result
    arginine = next(i for i in result.rows if result.label(i).residue == "ARG" and result.bits[i] > 0)
    moving = side_chain(result.assessment.conformation, arginine)
    poses = itertools.cycle(moving.turn(np.outer([60, 0], np.eye(1, 5))))  # χ1 eclipsed, and back

    def edit() -> None:
        tracked.molecule.move(moving.atoms, next(poses))

    least = median(lambda: cmd.get_coords("subject"))
    poller = Poller(workspace)
    poller._timer.stop()  # each frame is called for below
    against_floor("PyMOL live: an edit to new colours", median(poller.refresh, edit), "`get_coords`", least)
    centre = moving.xyz[0]
    box = " and ".join(f"{axis} > {at - 40} and {axis} < {at + 40}" for axis, at in zip("xyz", centre, strict=True))
    cmd.map_new("density", "gaussian", 1.0, box, 0, resolution=3.5)
    workspace.refresh()
    assert tracked.result.map

    def with_fit() -> None:
        poller.refresh()
        tracked.result.columns(["sidechain_fit"], [arginine])

    against_floor("PyMOL live: an edit, with its fit in a map", median(with_fit, edit), "`get_coords`", least)
    cmd.delete("density")

    def busy_share() -> float:
        pymol_window.run_for(1)
        start = time.thread_time()
        pymol_window.run_for(2)
        return (time.thread_time() - start) / 2

    without = busy_share()
    cmd.phisical_live()
    row(
        "PyMOL live and idle, share of a core",
        f"{100 * (busy_share() - without):.1f}%",
        f"PyMOL itself: {100 * without:.1f}%",
    )
    cmd.phisical_live("off")

    cmd.phisical_inspect()
    pymol_window.run_for(1)
    panel = viewer().dock.panel
    atoms = itertools.cycle(
        tracked.molecule._reading.pymol_index[result.assessment.topology.anchors(result.problems[:40])]
    )

    def paint() -> None:
        panel.plots.area.canvas._draw_idle()
        panel.repaint()

    def click() -> None:
        inspector.inspect(viewer().targets(f"subject`{next(atoms)}"))
        paint()

    row("Click to drawn panel", duration(median(click, budget=1.5)))
    inspector.go(tracked, arginine)
    paint()
    row("A drag with the panel open", f"{1 / median(lambda: (poller.refresh(), panel.repaint()), edit):.0f} frames/s")
    table, everything = panel.residues, inspector.filter
    panel.parts.reveal("Residues")
    row(
        "The panel's table",
        duration(
            median(
                lambda: (table.show_result(tracked, 0, everything), table.repaint()),
                lambda: table.show_result(None, None, everything),
            )
        ),
    )

    def choose(choice: str) -> None:
        panel.plots.chooser.setCurrentIndex(panel.plots.chooser.findData(choice))
        panel.plots.chooser.activated.emit(0)
        paint()

    row("All 28 Arg pair plots", duration(median(lambda: choose("all"), lambda: choose("why"))))
    choose("why")

    def step() -> None:
        cmd.phisical_next()
        panel.suggestions.show_place(inspector.current)  # which the panel leaves to its next turn
        paint()

    row("Next, to the ghost and the drawn panel", duration(median(step, budget=2)))


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    finally:
        sys.stderr = sys.__stderr__  # or a traceback would go to PyMOL's window
    os._exit(0)  # PyMOL's window does not expect to outlive its event loop
