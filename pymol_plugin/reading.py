"""A PyMOL object's atoms, as `Atoms`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pymol import cmd

from phisical_core.structure import Atoms, Residues, as_names


class Reading(NamedTuple):
    atoms: Atoms  # in the order of the file, which tells apart residues that share their labels
    pymol_index: NDArray  # each atom's index in its object, from 1
    order: NDArray  # each atom's place in PyMOL's own order


def read_atoms(name: str, states: Sequence[int]) -> Reading:
    """Each state becomes a model."""
    atoms: list = []
    labels: dict[tuple, int] = {}
    # `iterate` costs by the expression, so the labels that atoms share are numbered as they come.
    expression = "add((name, alt, protons, q, b, rank, index, number((state, segi, chain, resv, resi, resn), size())))"
    space = {"add": atoms.extend, "number": labels.setdefault, "size": labels.__len__}
    for state in states:
        cmd.iterate_state(state, f"%{name}", expression, space=space)
    found = [each for state in states if (each := cmd.get_coords(f"%{name}", state)) is not None]
    xyz = np.concatenate(found) if found else np.empty((0, 3), np.float32)

    rank, index, residue = (np.array(atoms[field::8], np.intp) for field in (5, 6, 7))
    model, segment, chain, number, resi, resn = zip(*labels, strict=True) if labels else [()] * 6
    icode = ["" if text[-1:].isdigit() else text[-1:] for text in resi]
    residues = Residues(
        np.array(model, int), np.array(segment, str), np.array(chain, str), np.array(number, int),
        np.array(icode, str), as_names(resn),
    )  # fmt: skip
    order = np.lexsort((rank, residues.model[residue]))
    names, altlocs = as_names(atoms[0::8]), np.array(atoms[1::8], "U1")
    element, occupancy, b_factor = (np.array(atoms[field::8], np.float32)[order] for field in (2, 3, 4))
    table = Atoms(
        names[order],
        altlocs[order],
        xyz[order],
        residue[order],
        residues,
        element.clip(0).astype(np.uint8),
        occupancy,
        b_factor,
    )
    return Reading(table, index[order], order)
