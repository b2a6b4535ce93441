"""All that is known of one conformation. What is costly is worked out when it is first asked for."""

from copy import copy
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..maps import MapFit
from ..mistakes import Chances, estimate_chances
from ..rounds import Marking, Marks, Places, Review, places_of
from ..verdicts import Assessment, reassess


@dataclass(frozen=True, eq=False)
class Findings:
    assessment: Assessment
    fit: MapFit | None = None  # in the map, if there is one
    marking: Marking = field(default_factory=Marking, kw_only=True)
    # The last chances that were asked for before the atoms moved here: only what has moved since is examined again.
    earlier_chances: Chances | None = field(default=None, kw_only=True)

    def moved(self, xyz: ArrayLike) -> "Findings":
        assessment = reassess(self.assessment, xyz)
        fit = self.fit and self.fit.moved(assessment.topology, assessment.xyz)
        chances = vars(self).get("chances", self.earlier_chances)
        return Findings(assessment, fit, marking=self.marking, earlier_chances=chances)

    def with_marks(self, marks: Marks) -> "Findings":
        """All that has been worked out is kept, but for what depends on the marks."""
        other = copy(self)
        vars(other).update(marking=Marking(marks))
        vars(other).pop("review", None)
        return other

    @cached_property
    def chances(self) -> Chances:
        return estimate_chances(self.assessment.conformation, self.earlier_chances)

    @cached_property
    def review(self) -> Review:
        return self.marking.review(self.assessment.conformation)

    @cached_property
    def places(self) -> Places:
        return places_of(self.assessment.topology)

    @cached_property
    def b_factor(self) -> NDArray:
        """The mean over each row's heavy atoms."""
        topology = self.assessment.topology
        values = np.where(topology.heavy >= 0, topology.given.b_factor.take(topology.heavy), np.nan)
        known = np.isfinite(values)
        with np.errstate(invalid="ignore"):
            return (values.sum(axis=1, where=known, dtype=float) / known.sum(axis=1)).round(2)

    @cached_property
    def worst_rows(self) -> NDArray:
        """The worst conformer of each residue."""
        topology = self.assessment.topology
        if len(topology.first_rows) == len(topology):
            return topology.first_rows
        return np.lexsort((self.assessment.verdicts.bits, topology.residue))[topology.first_rows]
