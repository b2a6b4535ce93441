"""As much of a structure as it takes to know its residues again: the sequence, the CA trace and the labels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..chemistry import LETTERS
from ..geometry import distances
from ..structure import Conformation, Topology, code_points, number_by_appearance, number_runs, row_keys

UNKNOWN = "X"
_LETTERS = np.frombuffer(f"{LETTERS}{UNKNOWN}".encode(), np.uint8)  # by residue type
_NEIGHBOURS_UNDER = 4.5  # Å from CA to CA


class Places(NamedTuple):
    """A *place* is a residue with all its conformers, in all the models of an ensemble."""

    of_row: NDArray  # (rows,) the place of each row
    first_row: NDArray  # (places,)


class Outline(NamedTuple):
    """Arrays run over the places. A *piece* is an unbroken run of them."""

    sequence: str
    chain: NDArray  # text
    number: NDArray
    ca: NDArray  # (places, 3) in Å; another atom stands in for a missing CA, and NaN for an unknown one
    bounds: NDArray  # (pieces + 1,) where each piece starts, and the last one ends
    all_copies: bool = True  # false for part of a structure, whose pieces may have had further copies


def places_of(topology: Topology) -> Places:
    """Models share a place by their labels. Residues of one model that have the same labels stay apart."""
    rows = topology.first_rows
    model = topology.model[rows]
    if model.min() == model.max():
        return Places(topology.residue, rows)
    residues, entry = topology.given.residues, topology.entry[rows]
    chain = number_runs(residues.segment[entry], residues.chain[entry])
    label = row_keys(chain, residues.number[entry], code_points(residues.icode[entry]))
    first, place = number_by_appearance(row_keys(label, occurrences(row_keys(model, label))))
    return Places(place[topology.residue], rows[first])


def occurrences(keys: NDArray) -> NDArray:
    """How many times each key has come before."""
    order = np.argsort(keys, kind="stable")
    count = np.empty(len(keys), np.intp)
    count[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return count


def outline_of(conformation: Conformation, places: Places) -> Outline:
    return outline_at(conformation.topology, conformation.xyz, places)


def outline_at(topology: Topology, xyz: NDArray, places: Places) -> Outline:
    rows = places.first_row
    atom, entry = topology.anchors(rows), topology.entry[rows]
    ca = xyz[atom].astype(float)
    ca[(atom < 0) | ~np.isfinite(ca).all(axis=1)] = np.nan
    # By the CAs and not by the bonds, so that a model of CAs alone has pieces too.
    joined = (distances(ca[:-1], ca[1:]) < _NEIGHBOURS_UNDER) & (np.diff(topology.molecule[rows]) == 0)
    bounds = np.concatenate([[0], np.flatnonzero(~joined) + 1, [len(rows)]])
    residues = topology.given.residues
    sequence = _LETTERS[topology.restype[rows]].tobytes().decode()
    return Outline(sequence, residues.chain[entry], residues.number[entry], ca, bounds)
