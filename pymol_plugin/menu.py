"""Our part of the Plugin menu. Each item types a command, so that it shows in the log."""

import functools
from typing import Any

from pymol import cmd, gui, plugins

from .arguments import as_command

_MARKS = "Marks (*.json);;All files (*)"
_COMMANDS = {
    "Colour": "color",
    "Colour by the chance of a mistake": "color mode=mistakes",
    "Colour over all states": "color mode=ensemble",
    "Inspect": "inspect",
    "Next problem": "next",
    "Previous problem": "previous",
    "Mark as real": "mark",
    "Mark to fix later": "mark later=1",
    "Mend the model": "mend",
    "Undo the last repair or mend": "undo",
    "Mesh on": "mesh on",
    "Mesh off": "mesh off",
}
# The command, its argument that takes the file, whether that is written, and the kinds of file.
_WITH_A_FILE = {
    "Use a map file...": ("map", "which", False, "Maps (*.mtz *.ccp4 *.map *.mrc *.cif *.gz);;All files (*)"),
    "Compare with an earlier round...": ("compare", "before", False, "Models (*.pdb *.ent *.cif *.gz);;All files (*)"),
    "Save the model...": ("save", "path", True, "Models (*.pdb *.cif *.gz)"),
    "Load marks...": ("marks", "load", False, _MARKS),
    "Save marks...": ("marks", "save", True, _MARKS),
    "Save a report...": ("report", "path", True, "Reports (*.html *.txt *.csv *.json)"),
}


def add_menu() -> None:
    items = {
        **{label: functools.partial(_type, command) for label, command in _COMMANDS.items()},
        **{label: functools.partial(_ask_for_file, label, *row) for label, row in _WITH_A_FILE.items()},
        "Clear": functools.partial(_type, "clear"),
    }
    for label, action in items.items():
        plugins.addmenuitemqt(f"PhiSiCal|{label}", action)


def _type(command: str, *_: Any) -> None:
    cmd.do(f"phisical_{command}")


def _ask_for_file(title: str, command: str, argument: str, written: bool, kinds: str, *_: Any) -> None:
    from pymol.Qt import QtWidgets

    ask = QtWidgets.QFileDialog.getSaveFileName if written else QtWidgets.QFileDialog.getOpenFileName
    if path := ask(gui.get_qtwindow(), title.rstrip("."), "", kinds)[0]:
        cmd.do(as_command(command, {argument: path}))
