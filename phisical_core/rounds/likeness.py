"""The copies of a chain within one model: which residue is a copy of which, and which of those are built alike."""

import numpy as np
from numpy.typing import NDArray

from ..chemistry import AMINO_ACIDS, TERMS, periods_of
from ..geometry import wrap
from ..mistakes import remembered
from ..structure import Conformation, Topology, code_points, row_keys, run_starts
from .alignment import common_stretches
from .outline import Outline, Places, occurrences, outline_at

_LEAST_OVERLAP, _LEAST_IDENTITY = 0.5, 0.9  # of the shorter piece; and within that overlap
# Degrees, by term and then for the ψ before: half of what makes two conformations distinct in a list of repairs.
_ALIKE_WITHIN = np.array([10.0, *[20.0] * len(TERMS)])
_CHANCE_WITHIN = 0.3  # beyond it, the surroundings make it another problem
_MOST_WAYS = 8  # in which the copies of a residue are built; any others stand alone, which keeps the time linear
# By residue type, and last for none.
_PERIODS = np.array([(*periods_of(name), *[360] * 9)[: len(_ALIKE_WITHIN)] for name in (*AMINO_ACIDS, "GLY")])


@remembered
def families_of(topology: Topology) -> NDArray:
    """For each row, a number that it shares with that residue in every copy of its chain; -1 if it has no copy.

    Copies are molecules that are there at once: not the models of an ensemble, nor any that lie on each other.
    """
    rows = topology.first_rows
    molecule, group = topology.molecule[rows], topology.contact_group[rows]
    if np.count_nonzero(run_starts(molecule)) == np.count_nonzero(run_starts(group)):
        return np.full(len(topology), -1)
    position = _positions(outline_at(topology, topology.given.xyz, Places(topology.residue, rows)))
    key = row_keys(group, position, topology.restype[rows], topology.chirality[rows])
    key = row_keys(key, occurrences(row_keys(key, molecule)))  # a repeat within a chain is no copy
    _, family, counts = np.unique(key, return_inverse=True, return_counts=True)
    return np.where((counts[family] > 1) & (topology.restype[rows] >= 0), family, -1)[topology.residue]


def _positions(outline: Outline) -> NDArray:
    """For each place, the first that the sequence matches it with."""
    stretches, position = common_stretches(outline, outline), np.arange(len(outline.sequence))
    letters = np.frombuffer(outline.sequence.encode(), np.uint8)
    joined, pairs = set(), [np.empty((2, 0), int)]
    for stretch in sorted(stretches, key=lambda each: -each.identity):
        one, other = (starts[0] + np.arange(stretch.length) for starts in (stretch.before, stretch.after))
        pieces = frozenset(outline.bounds.searchsorted([one[0], other[0]], side="right").tolist())
        alike = stretch.identity >= _LEAST_OVERLAP and np.mean(letters[one] == letters[other]) >= _LEAST_IDENTITY
        if alike and pieces not in joined:  # a repetitive sequence fits at many shifts
            joined.add(pieces)
            others = stretch.after if len(pieces) == 1 else stretch.after[:1]
            pairs.append(np.array([np.tile(one, len(others)), (others[:, None] + np.arange(len(one))).ravel()]))
    one, other = np.hstack(pairs)
    while (position[one] != position[other]).any():
        np.minimum.at(position, np.append(one, other), position[np.append(other, one)])
    return position


def group_alike(conformation: Conformation, rows: NDArray, chances: NDArray, states: NDArray) -> NDArray:
    """For each row of the topology, the first of its copies that is built like it; or itself.

    Only the copies of `rows` are looked at. Their `chances` (kinds, rows) must agree too, and their `states` be equal.
    """
    topology, torsions, family = conformation.topology, conformation.torsions, families_of(conformation.topology)
    first = np.arange(len(topology))
    left = np.flatnonzero(np.isin(family, family[rows]) & (family >= 0))
    psi = np.append(torsions.scored[TERMS.index("psi")], np.nan)[topology.previous[left]]
    values = np.vstack([torsions.scored[:, left], psi, chances[:, left]]).T
    periods = np.hstack([_PERIODS[topology.restype[left]], np.full((len(left), len(chances)), 360)])
    within = np.append(_ALIKE_WITHIN, [_CHANCE_WITHIN] * len(chances))
    flags = (each[left] for each in (torsions.broken, torsions.swapped, torsions.inverted_ca, torsions.inverted_cb))
    key = row_keys(family[left], states[left], code_points(topology.altloc[left]), *flags, *np.isnan(values).T)
    for _ in range(_MOST_WAYS):
        if not len(left):
            break
        _, leaders, inverse = np.unique(key, return_index=True, return_inverse=True)
        unlike = (np.abs(wrap(values - values[leaders[inverse]], periods)) > within).any(axis=1)
        first[left[~unlike]] = left[leaders[inverse[~unlike]]]
        left, key, values, periods = (each[unlike] for each in (left, key, values, periods))
    return first
