"""ChimeraX, without its window. Usage, in ChimeraX's Python: chimerax_speed.py FILE"""

import itertools
import sys
import tempfile
from pathlib import Path

from copies import MANY, copies
from timing import against_floor, duration, is_small, median, once, row  # isort: split

from support import headless_chimerax


def main(path: str, home: str) -> None:
    session, _ = headless_chimerax.start(home)
    from chimerax.atomic import check_for_changes
    from chimerax.core.commands import run

    def command(text: str) -> object:
        return run(session, text, log=False)

    loaded = [name for name in sys.modules if "phisical" in name]
    row("ChimeraX: the bundle, unused", f"{len(loaded)} modules loaded")
    (structure,) = command(f'open "{path}" autoStyle false logInfo false')  # type: ignore[misc]
    command("key red:0 blue:1; key delete; color :1 red")  # ChimeraX's own first uses
    row("ChimeraX: the first `phisical color`", duration(once(lambda: command("phisical color"))))
    theirs = median(lambda: command("color byattribute phisical_bits"))
    against_floor("`phisical color`", median(lambda: command("phisical color")), "`color byattribute`", theirs)

    residue = next(each for each in structure.residues if each.name == "ARG" and each.phisical_category == "favored")
    angles = itertools.cycle([0, residue.chi1])

    def edit() -> None:
        residue.chi1 = next(angles)

    def frame() -> None:
        session.triggers.activate_trigger("new frame", None)
        check_for_changes(session)

    def live(title: str) -> float:
        """The cost of a frame in which nothing has changed."""
        command("phisical live on")
        with_live, idle = median(frame, edit), median(frame)
        command("phisical live off")
        least = median(lambda: structure.atoms.coords)
        against_floor(title, with_live - median(frame, edit), "`atoms.coords`", least)
        return max(idle - median(frame), 0)

    live("ChimeraX live: an edit to new colours")
    command("molmap #1 3.5; volume #2 hide")
    idle = live("ChimeraX live: an edit, with its fit in a map")
    row("ChimeraX live and idle, share of a core", f"{100 * 60 * idle:.1f}%")

    command("close #2")  # the map, so that it mends as PyMOL does
    output = f"{home}/saved{Path(path).suffix}"
    ours, theirs = (median(lambda own=own: command(f'{own}save "{output}" #1')) for own in ("phisical ", ""))
    against_floor("`phisical save`", ours, "ChimeraX's `save`", theirs)
    if not is_small(path):
        return

    row("`phisical mend` in ChimeraX", duration(once(lambda: command("phisical mend #1"))))
    seconds = []
    for paths in copies(path):
        opening = "close; open " + " ".join(f'"{each}"' for each in paths) + " autoStyle false logInfo false"
        seconds.append(median(lambda: command("phisical color"), lambda opening=opening: command(opening), budget=0))
    against_floor(f"ChimeraX: {MANY} structures", seconds[1], "one with as many atoms", seconds[0])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], scratch)
