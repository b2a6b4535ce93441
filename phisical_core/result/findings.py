"""All that is known of one conformation. What is costly is worked out when it is first asked for."""

from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..files import PathLike
from ..kinds import KINDS
from ..maps import Map, MapFit, Match, match, read_map
from ..mistakes import Chances, estimate_chances
from ..repair import Repairs
from ..rounds import Evidence, Marking, Marks, Places, Review, Shares, gather_evidence, places_of, shares_over_models
from ..structure import read_only
from ..verdicts import Assessment, Criteria, assess, reassess
from .prediction import CONFIDENT_FROM, as_plddt, is_fraction, looks_predicted, mean_b_factors
from .worklist import Causes, find_causes


@dataclass(frozen=True, eq=False)
class Findings:
    assessment: Assessment
    fit: MapFit | None = None  # in the map, if there is one
    marking: Marking = field(default_factory=Marking, kw_only=True)
    # The last chances that were asked for before the atoms moved here: only what has moved since is examined again.
    earlier_chances: Chances | None = field(default=None, kw_only=True)
    # Where it was scored together with others: the whole, and its own rows in that.
    part_of: "tuple[Findings, slice] | None" = field(default=None, kw_only=True)
    prior_of: Chances | None = field(default=None, kw_only=True)  # whose prior it keeps, in place of its own
    said_predicted: bool | None = field(default=None, kw_only=True)  # the user's word on whether B is pLDDT

    def with_prior_kept(self) -> "Findings":
        """From here on, mending one mistake makes no other seem less likely."""
        return replace(self, earlier_chances=self.chances, prior_of=self.chances)

    def moved(self, xyz: ArrayLike) -> "Findings":
        assessment = reassess(self.assessment, xyz)
        fit = self.fit and self.fit.moved(assessment.topology, assessment.xyz)
        return self._with(assessment=assessment, fit=fit, part_of=None)

    def in_map(self, fit: MapFit | None) -> "Findings":
        return self._with(fit=fit)

    def judged_by(self, criteria: Criteria) -> "Findings":
        return self._with(assessment=assess(self.assessment.conformation, criteria))

    def with_prediction(self, predicted: bool | None) -> "Findings":
        return self._with(said_predicted=predicted)

    def _with(self, **changes: Any) -> "Findings":
        """The chances, which are costly, depend on the coordinates alone."""
        return replace(self, earlier_chances=vars(self).get("chances", self.earlier_chances), **changes)

    def with_marks(self, marks: Marks) -> "Findings":
        """All that has been worked out is kept, but for what depends on the marks."""
        other = copy(self)
        vars(other).update(marking=Marking(marks))
        for name in ("review", "answers"):
            vars(other).pop(name, None)
        return other

    @property
    def has_chances(self) -> bool:
        """Whether they are worked out, but for what has moved since."""
        return "chances" in vars(self) or bool(self.earlier_chances or (self.part_of and self.part_of[0].has_chances))

    @cached_property
    def chances(self) -> Chances:
        chances, unnamed = self._estimate(), self.unconfident if self.predicted else None
        return chances if chances.unnamed is unnamed else replace(chances, unnamed=unnamed)

    def _estimate(self) -> Chances:
        if self.part_of:
            whole, rows = self.part_of
            return whole.chances.of_models(rows, self.assessment.conformation)
        return estimate_chances(self.assessment.conformation, KINDS, self.earlier_chances, self.prior_of)

    @cached_property
    def answers(self) -> dict[tuple[str, int], Repairs]:
        """The lists of repairs that have been worked out, by kind and row."""
        return {}

    @property
    def named(self) -> NDArray:
        return self.chances.named

    @cached_property
    def evidence(self) -> Evidence:
        return gather_evidence(self.assessment)

    @cached_property
    def shares(self) -> Shares | None:
        model = self.assessment.topology.model
        if model.min() == model.max():
            return None
        return _read_only(shares_over_models(self.assessment, self.places, self.named))

    @cached_property
    def review(self) -> Review:
        return _read_only(self.marking.review(self.assessment.conformation))

    def differs_from(self, other: "Findings") -> NDArray:
        """A mask over the rows. Every edit shifts every chance a little, through the prior: that is not counted."""
        mine, theirs = (each._signature.view(np.int32) for each in (self, other))
        return np.logical_or.reduce(mine != theirs)

    @cached_property
    def _signature(self) -> NDArray:
        scores = self.assessment.verdicts.scores
        fits = (self.fit.backbone, self.fit.sidechain) if self.fit else np.full((2, scores.shape[-1]), np.nan)
        rough = np.floor(100 * np.array([*self.chances.values, *fits, self.unconfident]))
        return np.nan_to_num(np.vstack([*scores, rough], dtype=np.float32), nan=np.inf)

    @cached_property
    def causes(self) -> Causes:
        return find_causes(self.assessment, self.chances, self.unconfident)

    @cached_property
    def places(self) -> Places:
        return places_of(self.assessment.topology)

    @property
    def predicted(self) -> bool:
        """Whether the B column is taken for pLDDT."""
        return looks_predicted(self.assessment.topology) if self.said_predicted is None else self.said_predicted

    @cached_property
    def unconfident(self) -> NDArray:
        """A mask of the rows of a prediction that have a low pLDDT."""
        return self.b_factor < CONFIDENT_FROM if self.predicted else np.zeros(len(self.assessment.topology), bool)

    @cached_property
    def b_factor(self) -> NDArray:
        """The mean over each row's heavy atoms; of a prediction, from 0 to 100."""
        means = mean_b_factors(self.assessment.topology)
        return (as_plddt(means) if self.predicted else means).round(2)

    def b_factor_within(self, least: float, most: float) -> NDArray:
        """A mask over the rows. For a column that runs from 0 to 1, each limit may be on that scale or in percent."""
        values = self.b_factor
        if is_fraction(means := mean_b_factors(self.assessment.topology)):
            values = as_plddt(means).round(2)
            least, most = (round(100 * limit, 6) if limit <= 1 else limit for limit in (least, most))
        return (values >= least) & (values <= most)

    @cached_property
    def worst_rows(self) -> NDArray:
        """The worst conformer of each residue."""
        return self.assessment.topology.least_conformers(self.assessment.verdicts.bits)

    def worst_of_residues(self, rows: NDArray) -> NDArray:
        """The worst conformer of each residue that has one of these rows."""
        chosen = np.zeros(len(self.worst_rows), bool)
        chosen[self.assessment.topology.residue[rows]] = True
        return self.worst_rows[chosen]

    def rows_with(self, atom_mask: NDArray) -> NDArray:
        """Those of the residues that have an atom in the mask."""
        topology = self.assessment.topology
        atom, residue, _ = topology.members
        chosen = np.zeros(len(topology.first_rows), bool)
        chosen[residue[atom_mask[atom]]] = True
        return np.flatnonzero(chosen[topology.residue])

    def worst_first(self, rows: NDArray) -> NDArray:
        """These rows by rising bits, the unscored ones last."""
        return rows[np.argsort(self.assessment.verdicts.bits[rows], kind="stable")]

    def most_urgent_first(self, rows: NDArray) -> NDArray:
        """These rows with the named mistakes first, and then by rising bits."""
        return rows[np.argsort(self.causes.urgency[rows], kind="stable")]

    def match(self, map: Map | PathLike) -> Match:
        return match(map if isinstance(map, Map) else read_map(map), self.assessment.topology, self.assessment.xyz)


def _read_only(values: Any) -> Any:
    """A named tuple that is kept, and so must not be changed by a user who is handed it."""
    return values._make(read_only(each) if isinstance(each, np.ndarray) else each for each in values)
