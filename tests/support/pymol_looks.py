"""What a PyMOL user would see."""

import json

import numpy as np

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


def in_use():
    """The result that the one tracked object is shown by."""
    from phisical_pymol.commands import viewer

    (tracked,) = viewer().workspace.tracked
    return tracked.result


def inspected():
    """The number of the residue that the user has gone to."""
    from phisical_pymol.commands import viewer

    _, result, row = viewer().inspector.current
    return result.label(row).number


def balls(name):
    """Those of a drawn object, as rows of x, y, z, radius and opacity."""
    from pymol import cgo, cmd

    if name not in cmd.get_names():
        return np.empty((0, 5))
    (entry,) = (each for each in cmd.get_session(name, partial=1, binary=0)["names"] if each and each[0] == name)
    values, found, opacity = iter(next(filter(any, entry[5][2]))[0][1]), [], 1
    sizes = {cgo.PICK_COLOR: 2, cgo.SAUSAGE: 13, cgo.ALPHA: 1, cgo.COLOR: 3, cgo.SPHERE: 4, cgo.STOP: 0}
    for kind in values:
        record = [next(values) for _ in range(sizes[kind])]
        opacity = record[0] if kind == cgo.ALPHA else opacity
        found += [[*record, opacity]] * (kind == cgo.SPHERE)
    return np.reshape(found, (-1, 5))


def on_their_atoms(name="model_1"):
    """Whether each marker is beside a borderline or named residue, and each borderline CA has one beside it."""
    from pymol import cmd

    centres = balls(f"phisical_markers_{name}")[:, :3]
    marked = cmd.get_coords(f"{name} and (phisical_borderline or phisical_mistake)")
    borderline = cmd.get_coords(f"{name} and phisical_borderline and name CA")
    return all(
        (np.linalg.norm(these[:, None] - those, axis=2).min(axis=1, initial=9) < 1.5).all()
        for these, those in ((centres, marked), (borderline, centres))
    )


def reported(folder, **options):
    from pymol import cmd

    cmd.phisical_report(filename=folder / "rows.json", **options)
    return [row for one in json.loads((folder / "rows.json").read_text())["structures"] for row in one["residues"]]


def turn(number, path, degrees):
    from pymol import cmd

    cmd.set_dihedral(*(f"resi {number} and name {name}" for name in path.split()), degrees)
    cmd.unpick()
