"""Ensembles and trajectories: each residue once, with the share of frames in which it is a problem."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..kinds import KINDS
from ..mistakes import estimate_chances
from ..structure import Conformation, Topology, move
from ..verdicts import OUTLIER, Assessment, Criteria, judge
from .outline import Places

_BATCH = 16384  # rows that are scored together: on one small frame, the cost is in the number of NumPy calls


class Shares(NamedTuple):
    """Arrays over the rows, from 0 to 1, of the frames in which the row's residue could be scored; else NaN."""

    outlier: NDArray
    named: NDArray  # as a mistake
    flagged: NDArray  # as either
    frames: int
    residue: NDArray  # equal for the rows of one residue, in all its conformers and models


def shares_over_models(assessment: Assessment, places: Places, named: NDArray) -> Shares:
    """Of the models of one structure. `named` is a mask over the rows."""
    verdicts = assessment.verdicts
    flags = np.array([~verdicts.unscored, verdicts.category == OUTLIER, named])
    counts = _count(flags, assessment.topology, places.of_row, len(places.first_row))
    return _shares(counts, len(np.unique(assessment.topology.model)), places)


def shares_over_frames(assessment: Assessment, places: Places, frames: Iterable[ArrayLike], mistakes: bool) -> Shares:
    """Of other coordinates for the same atoms. Only one batch of frames is held at a time."""
    atom, residue, _ = assessment.topology.members
    # A bond that forms or breaks may add or take a row, so a frame's rows find their place by their atoms. A spare
    # last place takes those that have none.
    place_of_atom = np.full(len(assessment.xyz), len(places.first_row))
    place_of_atom[atom] = places.of_row[assessment.topology.first_rows[residue]]
    counts, total = np.zeros((4, len(places.first_row) + 1), int), 0
    for batch in _batches(assessment.conformation, frames):
        for frame, flags in zip(batch, _flags(assessment.criteria, batch), strict=True):
            topology = frame.topology
            if not len(topology):
                continue
            if mistakes:
                flags[2] = estimate_chances(frame, KINDS).named
            counts += _count(flags, topology, place_of_atom[topology.anchors(np.arange(len(topology)))], len(counts.T))
        total += len(batch)
    return _shares(counts, total, places)


def _batches(reference: Conformation, frames: Iterable[ArrayLike]) -> Iterator[list[Conformation]]:
    batch = []
    for xyz in frames:
        batch.append(move(reference, xyz)[0])
        if len(batch) * len(reference.topology) >= _BATCH:
            yield batch
            batch = []
    if batch:
        yield batch


def _flags(criteria: Criteria, batch: list[Conformation]) -> list[NDArray]:
    """For each frame, shape (3, rows): scored, an outlier, and room for whether it is named."""
    torsions = [frame.torsions for frame in batch]
    restypes = np.concatenate([each.restype for each in torsions])
    angles, prepro = np.hstack([each.scored for each in torsions]), np.hstack([each.topology.prepro for each in batch])
    verdicts = judge(replace(criteria, step=0.0), restypes, angles, prepro)
    flags = np.array([~verdicts.unscored, verdicts.category == OUTLIER, np.zeros(len(restypes), bool)])
    if "chirality" in criteria.checks:  # which mere angles cannot show
        flags[:2] |= np.hstack([each.inverted_ca | each.inverted_cb for each in torsions]) & (restypes >= 0)
    return np.hsplit(flags, np.cumsum([len(each.restype) for each in torsions[:-1]], dtype=int))


def _count(flags: NDArray, topology: Topology, place: NDArray, places: int) -> NDArray:
    """Shape (4, places): scored, outlier, named, either. A residue counts once, if any of its conformers does."""
    scored, outlier, named = np.logical_or.reduceat(flags, topology.first_rows, axis=1)
    place = place[topology.first_rows]
    return np.array(
        [np.bincount(place[m], minlength=places) for m in (scored | named, outlier, named, outlier | named)]
    )


def _shares(counts: NDArray, frames: int, places: Places) -> Shares:
    with np.errstate(invalid="ignore"):
        outlier, named, flagged = (counts[1:] / counts[0])[:, places.of_row]
    return Shares(outlier, named, flagged, frames, places.of_row)
