"""A small prediction: a helix whose pLDDT falls off at its start. Leu 3, in that tail, and Leu 11 are eclipsed."""

from .peptides import pdb_text, peptide
from .rounds import ECLIPSED

PLDDT = [31, 42, 55, 68, 84, 91, 93.5, 95, 96, 97.5, 97, 98, 96.5, 97.2, 95.5, 96.2, 94, 94.5, 92, 93, 90, 89, 88, 86]


def write_prediction(path, b_factors=PLDDT, scale=1, to_tips=0):
    """With no header. `to_tips` is added for the atoms beyond CB."""
    sequence = " ".join("LEU" if number in (3, 11) else "ALA" for number in range(1, len(PLDDT) + 1))
    atoms = peptide(sequence, {3: ECLIPSED, 11: ECLIPSED, 24: {"phi": -63}})
    values = (scale * (b_factors[atom.number - 1] + to_tips * (atom.name[:2] in ("CG", "CD"))) for atom in atoms)
    lines = zip(pdb_text(atoms).splitlines(), values, strict=False)
    path.write_text("".join(f"{line[:60]}{value:6.2f}{line[66:]}\n" for line, value in lines))
    return path
