"""A conformation with its verdicts: plain data, and the functions that make and explain it."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..chemistry import AMINO_ACIDS
from ..errors import PhisicalError
from ..structure import Conformation, Topology, Torsions, move
from .checks import Criteria
from .explain import blame, is_cis_or_twisted, isomers, peptide_finding
from .judging import Verdicts, score_subjects
from .subjects import FAVORED, Subjects, View


@dataclass(frozen=True, eq=False)
class Assessment:
    conformation: Conformation
    criteria: Criteria
    verdicts: Verdicts  # of every row

    @property
    def topology(self) -> Topology:
        return self.conformation.topology

    @property
    def xyz(self) -> NDArray:
        return self.conformation.xyz

    @property
    def torsions(self) -> Torsions:
        return self.conformation.torsions

    def subjects(self, rows: ArrayLike) -> Subjects:
        return _subjects(self.conformation, self.criteria, np.asarray(rows))


def assess(conformation: Conformation, criteria: Criteria) -> Assessment:
    subjects = _subjects(conformation, criteria, np.arange(len(conformation.topology)))
    return Assessment(conformation, criteria, Verdicts(score_subjects(criteria, subjects)))


def reassess(earlier: Assessment, xyz: ArrayLike) -> Assessment:
    """What `assess` gives for new coordinates of the same atoms. Only the rows within reach of a move are scored."""
    criteria = earlier.criteria
    conformation, changed = move(earlier.conformation, xyz)
    if changed is None:
        return assess(conformation, criteria)
    reach = max(check.reach for check in criteria.checks.values())
    rows = np.flatnonzero(conformation.topology.within_reach(changed, reach))
    scores = earlier.verdicts.scores.copy()
    scores[..., rows] = score_subjects(criteria, _subjects(conformation, criteria, rows))
    return Assessment(conformation, criteria, Verdicts(scores))


def explain(
    assessment: Assessment, rows: NDArray, told: NDArray | bool = False, mistaken: NDArray | bool = False
) -> list[str]:
    """The deciding check's sentence for each row that is an outlier or only allowed; the others get an empty string.

    A cis or twisted peptide is named first, whichever check decided: it is the likely cause of an unlikely phi.
    `told` masks the rows for which the caller has done that. Those that are `mistaken` are not told how far off a
    favored angle is: the nearest is seldom the right one.
    """
    sentences = [""] * len(rows)
    checks, restypes = list(assessment.criteria.checks.values()), assessment.torsions.restype[rows]
    places = np.flatnonzero(assessment.verdicts.category[rows] < FAVORED)
    groups = restypes[places].astype(int) * len(checks) + assessment.verdicts.deciding[rows[places]]
    groups = 2 * groups + np.broadcast_to(mistaken, len(rows))[places]
    for group in set(groups.tolist()):
        alike, check = places[groups == group], checks[group // 2 % len(checks)]
        subjects = replace(assessment.subjects(rows[alike]), remedies=not group % 2)
        for place, sentence in zip(alike.tolist(), check.sentences(subjects), strict=True):
            sentences[place] = sentence

    omega = assessment.torsions.measured[0, rows]
    isomer = isomers(omega)
    for place in places[(is_cis_or_twisted(omega) & np.logical_not(told))[places]].tolist():
        if not _blames_omega(assessment, rows[place]):
            sentences[place] = (
                f"{peptide_finding(isomer[place], AMINO_ACIDS[restypes[place]], omega[place])}. {sentences[place]}"
            )
    return sentences


def check_view(assessment: Assessment, row: int, name: str) -> View:
    """The plot of a check that has scored the row."""
    if not (plot := assessment.criteria.checks[name].plot):
        raise PhisicalError(f"the {name} check has no plot")
    return plot(assessment.subjects([row]))


def _blames_omega(assessment: Assessment, row: int) -> bool:
    query = list(assessment.criteria.checks.values())[assessment.verdicts.deciding[row]].query
    if query is None or "omega" not in query.scored or len(query.scored) == 1:
        return query is not None and query.scored == ("omega",)
    bits = blame(query, assessment.subjects([row]))
    return bool(np.nanargmin([each[0] for each in bits.values()]) == 0)


def _subjects(conformation: Conformation, criteria: Criteria, rows: NDArray) -> Subjects:
    torsions, prepro = conformation.torsions, conformation.topology.prepro
    angles = torsions.scored.take(rows, axis=1)
    return Subjects(criteria.models, criteria.step, torsions.restype[rows], angles, prepro[rows], conformation, rows)
