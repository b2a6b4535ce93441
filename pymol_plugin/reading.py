"""PyMOL objects' atoms, as `Atoms`."""

import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pymol import cmd

from phisical_core.structure import Atoms, Crystal, Residues, as_names

from .ncs import ncs_of

# `iterate` costs by each name in its expression. So the labels that atoms share are numbered as they come.
_READ = "add((name, alt, protons, q, b, rank, index, number[model, state, segi, chain, resi, resn]))"
_FIELDS, _LABELS = 8, 6


class Reading(NamedTuple):
    atoms: Atoms  # in the order of the file, which tells apart residues that share their labels
    pymol_index: NDArray  # each atom's index in its object, from 1
    order: NDArray  # each atom's place in PyMOL's own order

    @classmethod
    def empty(cls) -> "Reading":
        return cls(Atoms.from_columns([], [], [], []), np.empty(0, np.intp), np.empty(0, np.intp))

    def carried_to(self, name: str, state: int) -> "Reading":
        """Its atoms and labels, where they now are in a state of an object."""
        residues = replace(self.atoms.residues, model=np.full_like(self.atoms.residues.model, state))
        atoms = replace(self.atoms, xyz=cmd.get_coords(f"%{name}", state)[self.order], residues=residues)
        return self._replace(atoms=atoms).with_symmetry(name, state)

    def with_symmetry(self, name: str, state: int) -> "Reading":
        """It goes with an object that has been moved as a whole, as by `align`."""
        crystal, frame = stated_crystal(name, state), object_matrix(name, state)
        if crystal and not np.allclose(frame, np.eye(4), atol=1e-5):
            crystal = replace(crystal, frame=frame)
        ncs = ncs_of(self.atoms.xyz, frame, crystal.cell if crystal else None)
        return self._replace(atoms=replace(self.atoms, crystal=crystal, ncs=ncs))


def read_atoms(only: str | None, states: Sequence[int]) -> dict[str, Reading]:
    """By name: the states of `only` one object, each as a model; or with None, one state of all objects."""
    fields: list = []
    labels: dict[tuple, int] = defaultdict(itertools.count().__next__)
    selection = f"%{only}" if only else "all"
    for state in states:
        cmd.iterate_state(state, selection, _READ, space={"add": fields.extend, "number": labels})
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
        ).with_symmetry(name, states[0])
        first += count
    return readings


def read_frames(name: str, reading: Reading) -> Iterator[NDArray]:
    """The coordinates of a reading's atoms in each state of its object; NaN where a state lacks one."""
    everywhere = not cmd.count_discrete(f"%{name}") and cmd.count_atoms(f"%{name}") == len(reading.order)
    for state in range(1, cmd.count_states(f"%{name}") + 1):
        if (xyz := cmd.get_coords(f"%{name}", state)) is None:
            continue
        if everywhere and len(xyz) == len(reading.order):
            yield xyz[reading.order]
            continue
        other = read_atoms(name, [state])[name].atoms
        places = dict(zip(_atom_labels(other), itertools.count()))
        padded = np.vstack([other.xyz, np.full(3, np.nan, np.float32)])
        yield padded[[places.get(label, -1) for label in _atom_labels(reading.atoms)]]


def _atom_labels(atoms: Atoms) -> Iterator[tuple]:
    residues = atoms.residues
    shared = (each[atoms.residue] for each in (residues.segment, residues.chain, residues.number, residues.icode))
    return zip(*(column.tolist() for column in (*shared, atoms.name, atoms.altloc)), strict=True)


def _columns(flat: list, width: int, start: int, end: int) -> list[list]:
    """Of some rows of a table that is one flat list: so many tuples would keep the garbage collector busy."""
    return [flat[width * start + column : width * end : width] for column in range(width)]


def stated_crystal(name: str, state: int) -> Crystal | None:
    *cell, space_group = cmd.get_symmetry(name, state) or [""]
    return _crystal(tuple(cell), space_group) if space_group else None


def object_matrix(name: str, state: int, incl_ttt: int = 1) -> NDArray:
    """All that has been done to an object as a whole, shape (4, 4)."""
    return np.reshape(cmd.get_object_matrix(name, state, incl_ttt) or np.eye(4), (4, 4))


def drawing_matrix(name: str, state: int) -> NDArray:
    """What takes its stored coordinates to the scene's. As a rule, `align` has already changed those themselves."""
    if cmd.get_setting_int("matrix_mode", name) > 0:
        return object_matrix(name, state)
    return object_matrix(name, state) @ np.linalg.inv(object_matrix(name, state, incl_ttt=0))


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


def _reading(columns: list[list], xyz: NDArray, residue: NDArray, residues: Residues) -> Reading:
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
    )
    return Reading(atoms, np.array(index, np.intp)[order], order)
