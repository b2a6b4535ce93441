"""All that is known of one conformation. What is costly is worked out when it is first asked for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..maps import MapFit
from ..verdicts import Assessment, reassess


@dataclass(frozen=True, eq=False)
class Findings:
    assessment: Assessment
    fit: MapFit | None = None  # in the map, if there is one

    def moved(self, xyz: ArrayLike) -> "Findings":
        assessment = reassess(self.assessment, xyz)
        return Findings(assessment, self.fit and self.fit.moved(assessment.topology, assessment.xyz))

    @cached_property
    def worst_rows(self) -> NDArray:
        """The worst conformer of each residue."""
        topology = self.assessment.topology
        if len(topology.first_rows) == len(topology):
            return topology.first_rows
        return np.lexsort((self.assessment.verdicts.bits, topology.residue))[topology.first_rows]
