"""What to tell a builder about a stretch that is out of register: where it is, by how much, and what belongs there."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...chemistry import LETTERS
from ...mistakes import NAMED_FROM, Chances, Marker, Mistake, in_ten, load_weights, remembered
from ...structure import Label, run_starts
from .. import peptide
from .chance import NAME, VERSION, threading_of
from .shifts import SHORTEST_STRETCH
from .trace import line_of, trace_of

_SHIFT_FROM = 0.05  # the chance under which no shift is worth telling
_STEADY = 4  # residues with one shift on either side of a change, which then parts two stretches
_LETTERS_IN_LINE = 25  # as many as fit the narrowest panel


class Stretch(NamedTuple):
    places: NDArray  # consecutive
    shift: int


class _Register(NamedTuple):
    stretches: list[Stretch]
    number: NDArray  # over the places: the index of the stretch that holds each, or -1
    shift: NDArray  # over the places: that stretch's, or else the likeliest


def stretch_at(chances: Chances, row: int) -> Stretch:
    """The named one that holds a row."""
    register = _register_of(chances)
    return register.stretches[register.number[line_of(chances.conformation.topology).place[row]]]


def find_stretches(chances: Chances) -> list[NDArray]:
    if not (chances[NAME] >= NAMED_FROM).any():
        return []
    register = _register_of(chances)
    number = register.number[line_of(chances.conformation.topology).place]
    return [np.flatnonzero(number == index) for index in range(len(register.stretches))]


def register_shifts(chances: Chances, rows: NDArray) -> list[int | None]:
    told = chances[NAME][rows] >= _SHIFT_FROM
    if not told.any():
        return [None] * len(rows)
    shift = _register_of(chances).shift[line_of(chances.conformation.topology).place[rows]]
    return [each if is_told else None for each, is_told in zip(shift.tolist(), told.tolist(), strict=True)]


def register_names(chances: Chances, rows: NDArray) -> list[str]:
    return ["out of register"] * len(rows)


def register_sentences(chances: Chances, mistakes: Sequence[Mistake]) -> list[str]:
    """Each gives as its example the place that the shift would suit most, over what is built there."""
    topology, suits = chances.conformation.topology, chances.findings[NAME]
    line, sentences = line_of(topology), []
    for mistake in mistakes:
        places, shift = stretch_at(chances, mistake.rows[0])
        first, last = map(_number, topology.labels(line.row[places[[0, -1]]]))
        text = f"Residues {first} to {last} are probably out of register by {abs(shift)}"
        rows, built, likely = line.row[places], line.restype[places], line.restype[places + shift]
        gain = np.where(likely >= 0, np.nan_to_num(suits[rows, likely] - suits[rows, built]), 0)
        if gain.max() > 0:
            here, there = topology.labels(line.row[places[gain.argmax()] + np.array([0, shift])])
            text += f": the place of {_name(here)} suits {_name(there)}"
        sentences.append(f"{text} ({in_ten(mistake.chance)})")
    return sentences


def register_sequences(chances: Chances, mistake: Mistake) -> list[str]:
    """The built sequence over the likely one. A residue that the model lacks is a question mark."""
    topology = chances.conformation.topology
    line, (places, shift), table = line_of(topology), stretch_at(chances, mistake.rows[0]), []
    for start in range(0, len(places), _LETTERS_IN_LINE):
        for title, step in (("built", 0), ("likely", shift)):
            part = places[start : start + _LETTERS_IN_LINE] + step
            first, last = ("" if row < 0 else _number(topology.label(row)) for row in line.row[part[[0, -1]]].tolist())
            table.append((title, first, "".join(f"{LETTERS}?"[restype] for restype in line.restype[part]), last))
    width = max(len(first) for _, first, _, _ in table)
    return [f"{title:<6} {first:>{width}} {letters} {last}".rstrip() for title, first, letters, last in table]


def register_marker(chances: Chances, rows: NDArray) -> Marker:
    """A halo on each CA, strung along the chain."""
    conformation = chances.conformation
    places, alpha = line_of(conformation.topology).place[rows], trace_of(conformation).alpha.T
    joined = np.intersect1d(places, places - 1)
    return Marker(alpha[places], np.stack([alpha[joined], alpha[joined + 1]], axis=1))


@remembered
def _register_of(chances: Chances) -> _Register:
    topology = chances.conformation.topology
    findings = np.hstack([chances.findings[NAME], chances.findings[peptide.NAME]])
    shift = threading_of(topology, load_weights(NAME, VERSION), findings).shift.astype(int)
    chance = np.append(chances[NAME], np.nan)[line_of(topology).row]
    named, stretches, number = np.flatnonzero(chance >= NAMED_FROM), list[Stretch](), np.full(len(shift), -1)
    for run in np.split(named, np.flatnonzero(np.diff(named) > 1) + 1):
        changes = np.flatnonzero(run_starts(shift[run]))
        steady = np.diff(changes, append=len(run)) >= _STEADY
        for places in np.split(run, changes[1:][steady[:-1] & steady[1:]]):
            if len(places) >= SHORTEST_STRETCH:
                shifts, index = np.unique(shift[places], return_inverse=True)
                shift[places], number[places] = shifts[np.bincount(index, chance[places]).argmax()], len(stretches)
                stretches.append(Stretch(places, int(shift[places[0]])))
    return _Register(stretches, number, shift)


def _number(label: Label) -> str:
    return f"{label.number}{label.icode}"


def _name(label: Label) -> str:
    return f"{label.residue.capitalize()} {_number(label)}"
