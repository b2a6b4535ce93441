"""A ring of three peptides, of which a file has one, with the other two as non-crystallographic operators."""

import numpy as np

from .peptides import change, cif_text, pdb_text, peptide

# About a three-fold axis that misses the origin, so that the translations matter.
_TURN = np.array([[0.0, 0, 1, 5], [1, 0, 0, 1], [0, 1, 0, -6], [0, 0, 0, 1]])
RING = np.array([np.eye(4), _TURN, _TURN @ _TURN])


def moved_by(atoms, operator, **fields):
    return change(atoms, xyz=lambda atom: tuple((operator[:3] @ (*atom.xyz, 1)).round(3)), **fields)


def subunit():
    return peptide("ALA LEU ARG ASP SER")


def with_ncs(atoms, suffix, operators=RING, given=(0,)):
    """The text of a file. `given` are the places of the operators that it marks as such."""
    if suffix == ".pdb":
        records = (
            f"MTRIX{row} {index + 1:3}{x:10.6f}{y:10.6f}{z:10.6f}     {shift:10.5f}    {'1' * (index in given):21}\n"
            for index, operator in enumerate(operators)
            for row, (x, y, z, shift) in enumerate(operator[:3], 1)
        )
        return "".join(records) + pdb_text(atoms)
    items = ["id", "code", *(f"matrix[{i}][{j}]" for i in "123" for j in "123"), *(f"vector[{i}]" for i in "123")]
    lines = [
        " ".join(map(str, [index + 1, "given" if index in given else "generate", *each[:3, :3].flat, *each[:3, 3]]))
        for index, each in enumerate(operators)
    ]
    return cif_text(atoms) + "\n".join(["loop_", *(f"_struct_ncs_oper.{item}" for item in items), *lines, ""])


def ring_distances(atoms, copies=(0, 1, 2)):
    """From the CA of residue 2 to each atom of these copies, rising."""
    xyz = np.array([each.xyz for index in copies for each in moved_by(atoms, RING[index])])
    (centre,) = (each.xyz for each in atoms if (each.number, each.name) == (2, "CA"))
    return np.sort(np.linalg.norm(xyz - centre, axis=1))


def distances_around(atoms, row=1, reach=50):
    """From a row's CA to each atom that the product finds around it, rising."""
    from phisical_core.structure import build_topology, surroundings

    topology = build_topology(atoms)
    around = surroundings(topology, atoms.xyz, row, reach)
    return np.sort(np.linalg.norm(around.xyz - atoms.xyz[topology.heavy[row, 1]], axis=1))
