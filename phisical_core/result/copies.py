"""What a problem has to do with the copies of its chain: those that share it, and those that are built otherwise."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from ..chemistry import TERMS
from ..geometry import wrap
from ..repair import Pool, pool_of
from ..rounds import families_of, group_alike
from ..structure import Topology
from ..verdicts import isomers, rotamer_names
from .findings import Findings

_MOST_NAMED = 6  # chains in a sentence
_ROTAMERS_APART, _FLIPPED_FROM = 40.0, 60.0  # degrees: in any χ; and in both the ψ before a peptide and the φ after
_OMEGA, _PHI, _PSI, _CHI1 = map(TERMS.index, ("omega", "phi", "psi", "chi1"))


def first_alike(findings: Findings, rows: NDArray) -> NDArray:
    """For the copies of these rows, in an array over all: the first that is built alike, and marked alike."""
    topology = findings.assessment.topology
    if (families_of(topology)[rows] < 0).all():
        return np.arange(len(topology))
    states = findings.review.reviewed + 2 * findings.unconfident + 4 * findings.review.later
    return group_alike(findings.assessment.conformation, rows, findings.chances.values, states)


def with_copies(findings: Findings, rows: NDArray) -> NDArray:
    """These rows, and then the others that are built like any of them."""
    first = first_alike(findings, rows)
    return np.append(rows, np.setdiff1d(np.flatnonzero(np.isin(first, first[rows])), rows))


def all_alike(findings: Findings, rows: NDArray) -> list[NDArray]:
    """For each row, all that are built alike, itself included."""
    first = first_alike(findings, rows)
    order = np.argsort(first, kind="stable")
    starts, ends = (first[order].searchsorted(first[rows], side) for side in ("left", "right"))
    return [order[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


def one_copy_each(findings: Findings, rows: NDArray) -> NDArray:
    """These rows in their order, with one for those that are built alike: the first in the file of the worst."""
    first = first_alike(findings, rows)[rows]
    if (first == rows).all():
        return rows
    order = np.lexsort((rows, findings.assessment.verdicts.category[rows], ~findings.named[rows]))
    return rows[np.sort(order[np.unique(first[order], return_index=True)[1]])]


def pool_for(findings: Findings, rows: NDArray) -> Pool | None:
    """For rows that are repaired together, as seen from the first. None if its chain has no copy."""
    family = families_of(findings.assessment.topology)
    if family[rows[0]] < 0:
        return None
    first = first_alike(findings, rows[:1])
    (ways,) = _other_ways(findings, rows[:1], first)
    return pool_of(findings.assessment.conformation, rows, family, tuple(ways))


def copy_sentences(findings: Findings, rows: NDArray) -> list[str]:
    """For each row that is a problem or has a list of repairs: which copies are built alike, and how others differ."""
    topology, family = findings.assessment.topology, families_of(findings.assessment.topology)
    if (family[rows] < 0).all():
        return [""] * len(rows)
    suspect = findings.causes.problem[rows] | np.isin(rows, [row for _, row in findings.answers])
    suspects = rows[suspect & (family[rows] >= 0)]
    first, members = first_alike(findings, suspects), defaultdict(list)
    for row in np.flatnonzero(np.isin(family, family[suspects])).tolist():
        members[first[row]].append(row)
    leaders, said = np.unique(first[suspects]), {}
    for leader, ways in zip(leaders.tolist(), _other_ways(findings, leaders, first), strict=True):
        same, differing = members[leader], defaultdict[str, list[int]](list)
        for other in ways:
            differing[_difference(findings, leader, other)] += members[other]
        parts = [f"{how} in {copy_names(topology, sorted(each), leader)}" for how, each in differing.items() if how]
        said[leader] = f"Built alike in {copy_names(topology, same, leader)}. " if len(same) > 1 else ""
        said[leader] = (said[leader] + f"Copies differ: {'; '.join(parts)}." * bool(parts)).strip()
    return [said.get(leader, "") for leader in np.where(suspect, first[rows], -1).tolist()]


def copy_names(topology: Topology, rows: list[int], beside: int) -> str:
    """Such as "chains A, B and C". A residue's number is added where it is not that of the row `beside`."""
    own, *labels = topology.labels(np.array([beside, *rows[:_MOST_NAMED]]))
    names = []
    for label in labels:
        words = str(label._replace(residue="", altloc="")).rsplit(" ", 1)
        names.append(words[0] if label.key[2:] == own.key[2:] else " ".join(words))
    names += [f"{len(rows) - len(names):,} more"] * (len(rows) > len(names))
    return f"chains {', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else f"chain {names[0]}"


def _other_ways(findings: Findings, rows: NDArray, first: NDArray) -> list[list[int]]:
    """For each row, the first of each other set of its copies: the largest sets, of which few can be told or tried."""
    topology, family = findings.assessment.topology, families_of(findings.assessment.topology)
    leaders, counts = np.unique(first[np.isin(family, family[rows]) & (family >= 0)], return_counts=True)
    by_family = defaultdict(list)
    for leader in leaders[np.argsort(-counts, kind="stable")].tolist():
        by_family[family[leader]].append(leader)
    return [
        [
            each
            for each in by_family[family[row]][:_MOST_NAMED]
            if each != first[row] and topology.site[each] != topology.site[row]
        ]
        for row in rows.tolist()
    ]


def _difference(findings: Findings, row: int, other: int) -> str:
    """How another row is built, if it has another peptide or rotamer."""
    torsions, both = findings.assessment.torsions, np.array([row, other])
    angles, previous, said = torsions.scored[:, both], findings.assessment.topology.previous[both], []
    apart = np.abs(wrap(angles[:, 1] - angles[:, 0]))
    if (previous >= 0).all():
        mine, theirs = isomers(angles[_OMEGA])
        if mine != theirs and apart[_OMEGA] > _FLIPPED_FROM:
            said.append(f"the peptide before it is {theirs}")
        elif min(apart[_PHI], abs(wrap(np.subtract(*torsions.scored[_PSI, previous])))) > _FLIPPED_FROM:
            said.append("the peptide before it points the other way")
    mine, theirs = rotamer_names(torsions.restype[both], angles)
    if mine and theirs and mine != theirs and (apart[_CHI1:] > _ROTAMERS_APART).any():
        said.append(f"the rotamer is {theirs}")
    return " and ".join(said)
