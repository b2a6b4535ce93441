"""What a PyMOL user would see."""

import json

from phisical_core.palette import CATEGORY_COLORS, rgb

CATEGORY_OF = {rgb(color): name for name, color in CATEGORY_COLORS.items()}


def each(selection, expression):
    from pymol import cmd

    found = []
    cmd.iterate(selection, f"found.append({expression})", space={"found": found})
    return found


def painted(selection):
    """The categories that these atoms' colours stand for; None for any other colour."""
    from pymol import cmd

    looks = (cmd.get_color_tuple(color) for color in set(each(selection, "color")))
    return {CATEGORY_OF.get(tuple(round(255 * part) for part in look)) for look in looks}


def numbers(selection):
    return sorted(set(each(selection, "resv")))


def reported(folder, **options):
    from pymol import cmd

    cmd.phisical_report(filename=folder / "rows.json", **options)
    return [row for one in json.loads((folder / "rows.json").read_text())["structures"] for row in one["residues"]]


def turn(number, path, degrees):
    from pymol import cmd

    cmd.set_dihedral(*(f"resi {number} and name {name}" for name in path.split()), degrees)
    cmd.unpick()
