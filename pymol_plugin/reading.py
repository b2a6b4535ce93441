"""PyMOL objects' atoms, as `Atoms`."""

import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pymol import cmd

from phisical_core.structure import Atoms, Crystal, Residues, as_names

# `iterate` costs by each name in its expression. So the labels that atoms share are numbered as they come, and what is
# known beforehand is written in.
_READ = "add((name, alt, protons, q, b, rank, index, number[{model}, {state}, segi, chain, resi, resn]))"
_FIELDS, _LABELS = 8, 6


class Reading(NamedTuple):
    atoms: Atoms  # in the order of the file, which tells apart residues that share their labels
    pymol_index: NDArray  # each atom's index in its object, from 1
    order: NDArray  # each atom's place in PyMOL's own order

    @classmethod
    def empty(cls) -> "Reading":
        return cls(Atoms.from_columns([], [], [], []), np.empty(0, np.intp), np.empty(0, np.intp))

    def carried_to(self, name: str, state: int) -> "Reading":
        """The same atoms with the same labels, where they now are in a state of an object."""
        residues = replace(self.atoms.residues, model=np.full_like(self.atoms.residues.model, state))
        xyz, crystal = cmd.get_coords(f"%{name}", state)[self.order], read_crystal(name, state)
        return self._replace(atoms=replace(self.atoms, xyz=xyz, residues=residues, crystal=crystal))


def read_atoms(only: str | None, states: Sequence[int]) -> dict[str, Reading]:
    """By name: the states of `only` one object, each as a model; or with None, one state of all objects."""
    fields: list = []
    labels: dict[tuple, int] = defaultdict(itertools.count().__next__)
    selection, model = (f"%{only}", repr(only)) if only else ("all", "model")
    for state in states:
        expression = _READ.format(model=model, state=state)
        cmd.iterate_state(state, selection, expression, space={"add": fields.extend, "number": labels})
    if not fields:
        return {}
    xyz = np.concatenate([each for state in states if (each := cmd.get_coords(selection, state)) is not None])
    residue = np.array(fields[_FIELDS - 1 :: _FIELDS], np.intp)
    # An object's atoms come together, and so do the numbers of its residues.
    flat = list(itertools.chain.from_iterable(labels))
    highest, readings, first = np.maximum.accumulate(residue), {}, 0
    for name, count in Counter(flat[::_LABELS]).items():
        start, end = np.searchsorted(highest, [first, first + count])
        readings[name] = _reading(
            _columns(fields, _FIELDS, start, end)[:-1],
            xyz[start:end],
            residue[start:end] - first,
            _residues(*_columns(flat, _LABELS, first, first + count)[1:]),
            read_crystal(name, states[0]),
        )
        first += count
    return readings


def _columns(flat: list, width: int, start: int, end: int) -> list[list]:
    """Of some rows of a table that is one flat list: so many tuples would keep the garbage collector busy."""
    return [flat[width * start + column : width * end : width] for column in range(width)]


def read_crystal(name: str, state: int) -> Crystal | None:
    """None too for an object that has been moved out of its cell's frame, as by `align`."""
    *cell, space_group = cmd.get_symmetry(name, state) or [""]
    if not space_group or not np.allclose(cmd.get_object_matrix(name, state), np.eye(4).ravel(), atol=1e-4):
        return None
    return _crystal(tuple(cell), space_group)


@functools.lru_cache(maxsize=64)
def _crystal(cell: tuple[float, ...], space_group: str) -> Crystal | None:
    from pymol import xray

    if xray.sg_canonicalize(space_group) not in xray.sym_dict:
        return None
    return Crystal.of(cell, xray.sg_sym_to_mat_list(space_group))


def _residues(model: list, segment: list, chain: list, resi: list, resn: list) -> Residues:
    icode = ["" if text[-1:].isdigit() else text[-1:] for text in resi]
    number = [int(text.removesuffix(code)) for text, code in zip(resi, icode, strict=True)]
    return Residues(
        np.array(model, int), np.array(segment, str), np.array(chain, str), np.array(number, int),
        np.array(icode, str), as_names(resn),
    )  # fmt: skip


def _reading(
    columns: list[list], xyz: NDArray, residue: NDArray, residues: Residues, crystal: Crystal | None
) -> Reading:
    name, altloc, protons, occupancy, b_factor, rank, index = columns
    order = np.lexsort((np.array(rank, np.intp), residues.model[residue]))
    atoms = Atoms(
        as_names(name)[order],
        np.array(altloc, "U1")[order],
        xyz[order],
        residue[order],
        residues,
        np.array(protons, np.int16).clip(0).astype(np.uint8)[order],
        np.array(occupancy, np.float32)[order],
        np.array(b_factor, np.float32)[order],
        crystal,
    )
    return Reading(atoms, np.array(index, np.intp)[order], order)
