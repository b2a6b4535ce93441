"""Made-up oligomers: copies of one peptide about an axis."""

import numpy as np

from .peptides import change, peptide, xyz_of

SEQUENCE = "ALA ALA SER ALA LEU ALA THR ALA ALA"
ECLIPSED = {5: {"chi1": 5, "chi2": 135}}


def subunit(angles=ECLIPSED):
    return peptide(SEQUENCE, angles | {9: {"phi": -65}})


def ring(subunits, gap=14.0):
    """Chains A, B, ... about an axis along the strand, `gap` Å beyond the tip of a sound Leu 5."""
    sound = subunit({})
    first, alpha, last = (xyz_of(sound, number, "CA")[0] for number in (3, 5, 7))
    along, tip = (last - first) / np.linalg.norm(last - first), np.mean(xyz_of(sound, 5, "CD1", "CD2"), axis=0)
    out = tip - alpha - along * ((tip - alpha) @ along)
    centre, atoms = tip + gap * out / np.linalg.norm(out), []
    for index, each in enumerate(subunits):
        angle = 2 * np.pi * index / len(subunits)

        def turned(atom, cos=np.cos(angle), sin=np.sin(angle)):  # noqa: B008
            arm = np.subtract(atom.xyz, centre)
            return tuple((centre + arm * cos + np.cross(along, arm) * sin + along * (along @ arm) * (1 - cos)).round(3))

        atoms += change(each, xyz=turned, chain=chr(ord("A") + index))
    return atoms
