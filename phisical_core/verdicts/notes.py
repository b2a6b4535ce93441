"""What a row's note says: why it is unscored, what stood in for it, and what could not be measured."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ..chemistry import NO_RESTYPE, RESTYPES, TERMS
from ..structure import C_BEFORE, CA, N_AFTER, C, N, Topology
from .assessment import Assessment
from .explain import isomers
from .subjects import FAVORED

_CHI5 = TERMS.index("chi5")
_IMPOSSIBLE_BOND = "impossible bond (torn by a periodic box, coincident or NaN coordinates)"


def reason_unscored(assessment: Assessment, row: int) -> str:
    """One of a few fixed phrases, so that a summary can count them."""
    topology, torsions = assessment.topology, assessment.torsions
    filled = topology.slots[row] >= 0
    if filled[CA] and filled.sum() == 1:
        return "only CA is present"
    if topology.restype[row] == NO_RESTYPE:
        return "no model for this residue type"
    if torsions.broken[row]:
        return _IMPOSSIBLE_BOND
    if np.isfinite(torsions.scored[:, row]).any():
        return "none of the query's terms is present"
    return "no torsion can be measured" if filled[N : C + 1].all() else "backbone atoms are missing"


def missing_atoms(topology: Topology, row: int) -> list[str]:
    """The names of the residue's own atoms that a torsion needs and that it lacks."""
    slots = topology.slots[row].tolist()
    return [name for slot, name in topology.template(row).torsion_atoms.items() if slots[slot] < 0]


def unoccupied(topology: Topology, rows: NDArray) -> NDArray:
    """Which of these rows' heavy atoms have an occupancy of 0, shape (rows, 14). Not if all have: a simulation's do."""
    occupancy = topology.given.occupancy
    heavy = topology.heavy[rows]
    return (heavy >= 0) & (occupancy.take(heavy) == 0) & (occupancy.max() > 0)


def notes(assessment: Assessment, rows: NDArray) -> list[str]:
    """The note of each of these rows; most are empty."""
    remarks = defaultdict(list)
    for place, remark in _remarks(assessment, rows):
        remarks[place].append(remark)
    return ["; ".join(remarks[place]) if place in remarks else "" for place in range(len(rows))]


def _remarks(assessment: Assessment, rows: NDArray) -> Iterator[tuple[int, str]]:
    topology, torsions = assessment.topology, assessment.torsions
    unscored, index = assessment.verdicts.unscored[rows], topology.template_index[rows]
    templates = topology.sites.templates

    def where(mask: NDArray | np.bool_) -> Iterator[tuple[int, int]]:
        places = np.flatnonzero(mask)
        return zip(places.tolist(), rows[places].tolist(), strict=True)

    yield from ((place, reason_unscored(assessment, row)) for place, row in where(unscored))
    stand_in = np.array([bool(each.identity.note) for each in templates])[index]
    yield from ((place, topology.template(row).identity.note) for place, row in where(stand_in & ~unscored))
    arginine = (torsions.restype[rows] == RESTYPES["ARG"]) & np.isfinite(
        torsions.measured[_CHI5, rows] + torsions.scored[_CHI5, rows]
    )
    isomer, unexplained = isomers(torsions.measured[0, rows]), assessment.verdicts.category[rows] >= FAVORED
    for mask, remark in (
        (torsions.swapped[rows] & ~unscored, "methyls named against the convention, scored as if swapped"),
        (torsions.uses_twin[rows] & arginine, "NH1 and NH2 named against the convention, which changes no score"),
        (torsions.torn_side_chain[rows] & ~torsions.broken[rows], f"side chain not scored: {_IMPOSSIBLE_BOND}"),
        (topology.unlabelled[rows], "a conformer without a label in the file"),
        (unexplained & (isomer == "cis"), "cis peptide"),
        (unexplained & (isomer == "twisted"), "twisted peptide"),
    ):
        yield from ((place, remark) for place, _ in where(mask))

    filled = topology.slots[rows] >= 0
    more_than_ca = (filled.sum(axis=1) > 1) | ~filled[:, CA]
    needed = np.zeros((len(templates), filled.shape[1]), bool)
    for each, slots in zip(templates, needed, strict=True):
        slots[list(each.torsion_atoms)] = True
    for place, row in where(
        more_than_ca & (needed[index] & ~filled).any(axis=1) & (topology.restype[rows] != NO_RESTYPE)
    ):
        yield place, f"missing {' '.join(missing_atoms(topology, row))}"
    absent = unoccupied(topology, rows)
    for place, row in where(absent.any(axis=1)):
        names = topology.given.name[topology.heavy[row, absent[place]]].tolist()
        yield place, f"zero occupancy: {b' '.join(names).decode(errors='replace')}"

    breaks, on_side_chain = assessment.conformation.breaks, np.isin(rows, assessment.conformation.isopeptides)
    yield from ((place, "its N is bonded to a side chain") for place, _ in where(on_side_chain))
    filled[on_side_chain, C_BEFORE] = True
    for end, partner, side, at_break in ((N, C_BEFORE, "before", breaks.after), (C, N_AFTER, "after", breaks.before)):
        lengths = dict(zip(topology.residue[at_break].tolist(), breaks.length.tolist(), strict=True))
        for place, row in where(filled[:, end] & ~filled[:, partner]):
            length = lengths.get(topology.residue[row])
            yield place, f"no residue bonded {side}" + (f": a chain break, C-N {length:.2f} A" if length else "")
