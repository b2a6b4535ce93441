"""A Python script for Coot that opens a go-to list of the problems."""

from textwrap import fill

from ..result import Result
from ..wording import printable
from .problems import problem_lines

# Coot 0.9 runs Python 2, and has its dialogs as globals. In Coot 1 they are in a module. `interesting_things_gui` will
# not do: in 0.9 it is 250 pixels wide and holds the script up until it is closed, and in GTK 4 it fails. The lists go
# by position, so they need no molecule number, and Coot cannot lose an insertion code.
OPENING = '''# PhiSiCal's problems, as a go-to list for Coot 0.9 or 1.x.
# Open the model, then run this file: Calculate > Run Script, or `coot model.pdb --script THIS_FILE`.


def phisical_list(title, places):
    """Each place is [label, x, y, z]."""
    import coot

    show = globals().get("dialog_box_of_buttons")
    if show is None:
        from coot_gui import dialog_box_of_buttons as show

    def go_to(x, y, z):
        return lambda *button: coot.set_rotation_centre(x, y, z)

    show(title, [720, 480], [[label, go_to(x, y, z)] for label, x, y, z in places], " Close ")

'''
_WIDTH = 100  # of a button's lines


def coot_list(result: Result) -> str:
    """One structure's part of the script. Users' text is only ever inside a literal."""
    rows, lines = problem_lines(result)
    layout = result.layout
    title = f"PhiSiCal: {len(rows)} to look at in {result.source}"
    places = [
        f"    [{_literal(fill(printable(line), _WIDTH))}, {x:.3f}, {y:.3f}, {z:.3f}],\n"
        for line, (x, y, z) in zip(lines, layout.xyz[layout.anchors(rows)].tolist(), strict=True)
    ]
    return f"\nphisical_list({_literal(printable(title))}, [\n{''.join(places)}])\n"


def _literal(text: str) -> str:
    """In ASCII, so that Python 2 and 3 read the same."""
    return repr(text.encode("ascii", "backslashreplace").decode())
