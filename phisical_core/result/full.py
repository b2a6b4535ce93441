"""A result with all that viewers and reports need of it, which users need not see."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..chemistry import TERMS
from ..errors import PhisicalError
from ..geometry import superpose
from ..kinds import KINDS, kind_named
from ..maps import MapFit, Support
from ..mistakes import NAMED_FROM
from ..mixtures import PREPRO, Model
from ..repair import put_back
from ..rounds import Shares
from ..structure import Label, Layout, ResidueKey
from ..verdicts import OUTLIER, Assessment, Criteria, View, check_view
from .advice import repairs_of, setting_of
from .copies import all_alike, copy_names, one_copy_each
from .fields import answered_record, share_records
from .findings import Findings
from .result import Result


class Score(NamedTuple):
    """Bits of compression, and their range under the perturbation."""

    bits: float
    low: float
    high: float


class FullResult(Result):
    """Its arrays run over all rows, reported or not. Every method of `Result` that gives a result gives a full one."""

    @classmethod
    def of(cls, result: Result) -> "FullResult":
        """Nothing is copied, or worked out again."""
        return cls(result.source, result._findings, result._rows, _origin=result._origin)

    @property
    def findings(self) -> Findings:
        return self._findings

    @property
    def rows(self) -> NDArray:
        """Those to report."""
        return self._rows

    def is_problem(self, row: int) -> bool:
        """Whether the row is named as a mistake or is not favored, and has not been reviewed."""
        return bool(self.findings.causes.problem[row] and not self.review.reviewed[row])

    @property
    def problem_rows(self) -> NDArray:
        """The `worklist` with each copy of a problem by itself."""
        return self._problem_rows

    @property
    def serious_rows(self) -> NDArray:
        """Those of the `problem_rows` whose problem has a named mistake or an outlier in it."""
        causes, rows = self.findings.causes, self.rows
        serious = rows[((self.named | (self.category == OUTLIER)) & causes.problem & ~self.reviewed)[rows]]
        return self.problem_rows[np.isin(causes.lead[self.problem_rows], causes.lead[serious])]

    def one_copy_each(self, rows: NDArray) -> NDArray:
        """These rows in their order, with one for those that are built alike."""
        return one_copy_each(self.findings, rows)

    def alike(self, rows: NDArray) -> list[NDArray]:
        """For each row, all that are built alike, itself included, in the order of the file."""
        return all_alike(self.findings, rows)

    def label_with_copies(self, row: int, copies: Sequence[int] | None = None) -> str:
        """Such as "THR A 285 (also chains B and C)": with these `copies`, or those that are built alike."""
        rows = self.copies(row).tolist() if copies is None else list(copies)
        return str(self.label(row)) + (f" (also {copy_names(self.assessment.topology, rows, row)})" if rows else "")

    def most_urgent_first(self, rows: NDArray) -> NDArray:
        """These rows with the named mistakes first, and then by rising bits."""
        return self.findings.most_urgent_first(rows)

    @cached_property
    def residue_rows(self) -> NDArray:
        """The worst conformer of each reported residue: what a summary counts."""
        return self.findings.worst_of_residues(self.rows)

    @property
    def bits(self) -> NDArray:
        return self.assessment.verdicts.bits

    @property
    def category(self) -> NDArray:
        """Indices into `CATEGORIES`."""
        return self.assessment.verdicts.category

    @property
    def borderline(self) -> NDArray:
        """0 where the category is stable, 1 where the range spans the favored line, 2 if the outlier line."""
        return self.assessment.verdicts.borderline

    @property
    def deciding(self) -> NDArray:
        """Indices into `criteria.checks`."""
        return self.assessment.verdicts.deciding

    @property
    def urgency(self) -> NDArray:
        """What `most_urgent_first` sorts by."""
        return self.findings.causes.urgency

    @property
    def unscored(self) -> NDArray:
        return self.assessment.verdicts.unscored

    @property
    def named(self) -> NDArray:
        """Whether the row is in a named mistake."""
        return self.findings.named

    @property
    def reviewed(self) -> NDArray:
        """Whether a mark holds: the row was looked at and found real, and has not changed since."""
        return self.review.reviewed

    @property
    def b_factor(self) -> NDArray:
        """The mean over the heavy atoms: Å², or a predicted model's pLDDT. NaN where the source has none."""
        return self.findings.b_factor

    def b_factor_within(self, least: float, most: float) -> NDArray:
        """A mask over the rows. A pLDDT that runs from 0 to 1 takes limits on either scale."""
        return self.findings.b_factor_within(least, most)

    @property
    def unconfident(self) -> NDArray:
        """Whether the row is of a prediction, and has a low pLDDT."""
        return self.findings.unconfident

    @cached_property
    def lacks_density(self) -> NDArray:
        """Whether the map has no density for the row's main chain or side chain, or for a part of either."""
        rows, lacking = np.arange(len(self.bits)), (Support.NONE, Support.PART_MISSING)
        if not (fits := self.fits):
            return np.zeros(len(rows), bool)
        return np.isin(fits.support("backbone", rows), lacking) | np.isin(fits.support("sidechain", rows), lacking)

    @property
    def has_chances(self) -> bool:
        """Whether `chances` costs little by now."""
        return self.findings.has_chances

    def check_bits(self, name: str) -> NDArray:
        """Those of one of `criteria.checks`."""
        return self.assessment.verdicts.scores[0, list(self.criteria.checks).index(name)]

    def labels(self, rows: NDArray) -> list[Label]:
        return self.assessment.topology.labels(rows)

    def keys(self, rows: NDArray) -> list[ResidueKey]:
        return self.assessment.topology.keys(rows)

    def model(self, row: int) -> Model:
        """The mixture that scores a row."""
        if (restype := self.assessment.topology.restype[row]) < 0:
            raise PhisicalError(f"{self.label(row)}: no model for this residue type")
        return self.criteria.models.models[restype]

    def angles(self, rows: Any) -> dict[str, Any]:
        """The degrees that a row (or an array of rows) is scored on, by term, with `prepro`. NaN where unknown."""
        torsions = self.assessment.torsions
        scored = np.where(torsions.broken[rows], np.float32("nan"), torsions.scored[:, rows])
        return {**dict(zip(TERMS, scored, strict=True)), PREPRO: self.assessment.topology.prepro[rows]}

    def part_at_fault(self, row: int) -> str:
        """The name of the kind of mistake to see to first."""
        return KINDS[self.findings.causes.at_fault[row]].name

    def part_to_mend(self, row: int) -> str:
        """The part at fault; or, if its list of repairs clears it, another that is named and is not cleared."""
        at_fault, named = self.part_at_fault(row), self.chances.mistakes(np.array([row]))
        if len(named) > 1:
            for part in dict.fromkeys([at_fault, *(mistake.kind.name for mistake in named)]):
                with suppress(PhisicalError):
                    self.repairs(row, part)
                if self.chance_of(part, row) >= NAMED_FROM or part not in self.parts_answered(row):
                    return part
        return at_fault

    def answer(self, row: int, part: str) -> None:
        """Take the closer look, as far as `answered` needs it. Raises `PhisicalError` as `repairs` does."""
        repairs_of(self.findings, kind_named(part), row, brief=True)

    def parts_answered(self, row: int) -> list[str]:
        """Those whose list of repairs has been worked out."""
        return [kind.name for kind in KINDS if (kind.name, row) in self.findings.answers]

    def chance_of(self, part: str, row: int) -> float:
        """That the part is wrong: by its list of repairs if that has been worked out, and else by the screen."""
        repairs = self.findings.answers.get((part, row))
        return repairs.wrong if repairs else float(self.chances[part][row])

    def answered(self, row: int) -> dict[str, Any]:
        """The row's record, in which each list of repairs that has been worked out speaks in place of the screen."""
        return answered_record(self.findings, row)

    def comparison(self, row: int) -> list[str]:
        """Lines of fixed width: what is built beside what is likely, for the row's mistakes that need rebuilding."""
        mistakes = self.chances.mistakes(np.array([row]), lambda kind: kind.comparison)
        return [line for each in mistakes if each.kind.comparison for line in each.kind.comparison(self.chances, each)]

    def second_opinion(self, row: int) -> str:
        """What the map says of those mistakes, or an empty string."""
        if not (fit := self.fits):
            return ""
        mistakes = self.chances.mistakes(np.array([row]), lambda kind: kind.second_opinion)
        return " ".join(f"{ask(self.chances, each, fit)}." for each in mistakes if (ask := each.kind.second_opinion))

    def put_back(self, row: int, part: str, former: NDArray, repaired: NDArray) -> tuple[NDArray, NDArray]:
        """The atoms to move, and where to, to take back a repair of a row's part from under later ones.

        `former` and `repaired` are all the coordinates, (atoms, 3), from just before and just after it. A side chain
        follows what later repairs have done to its main chain. A peptide takes its two CAs along, and the rest of both
        residues in its present shape. Raises `PhisicalError` if a CA would be inverted, or the chain broken.
        """
        topology, goal = self.assessment.topology, np.array(former, np.float32)
        heavy, before = topology.heavy, topology.previous[row]

        def frame(row: int) -> NDArray:
            atoms = heavy[row, [0, 1, 2, 4]]  # N, CA, C and CB
            return atoms[atoms >= 0]

        if kind_named(part).main_chain:
            atoms, peptide = heavy[[before, row]].ravel(), np.append(heavy[before, 1:4], heavy[row, :2])
            for each in (before, row):
                carried = np.setdiff1d(heavy[each], np.append(peptide, -1))
                goal[carried] = superpose(self.xyz[frame(each)], former[frame(each)]).apply(self.xyz[carried])
        else:
            atoms = np.append(heavy[row, 1], heavy[row, 4:])
            goal[atoms] = superpose(repaired[frame(row)], self.xyz[frame(row)]).apply(former[atoms])
        atoms = atoms[atoms >= 0]
        moved, xyz = put_back(setting_of(self.findings), row, atoms, goal[atoms])
        after = self.xyz.copy()
        after[moved] = xyz
        now, then = self.assessment, self.findings.moved(after).assessment
        if then.topology is not topology or (then.torsions.inverted_ca & ~now.torsions.inverted_ca).any():
            raise PhisicalError("the later repairs beside it have changed too much, and must be undone first")
        return moved, xyz

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.assessment.conformation)

    def is_mirrored(self, rows: Any) -> Any:
        """Whether a row (or each of an array) is a D-amino acid, whose `angles` are those of its mirror image."""
        return self.assessment.topology.chirality[rows] < 0

    def scores(self, row: int) -> dict[str, Score]:
        """By name, of each check that has scored the row."""
        each = zip(self.criteria.checks, self.assessment.verdicts.scores[:, :, row].T.tolist(), strict=True)
        return {name: Score(*score) for name, score in each if np.isfinite(score[0])}

    def view(self, row: int, check: str) -> View:
        """What to plot for one of those checks."""
        return check_view(self.assessment, row, check)

    def share_records(self, shares: Shares) -> list[dict[str, Any]]:
        """One dict for each reported residue: its labels, `outlier_share`, `named_share` and `flagged_share`."""
        return share_records(
            self.findings, self.rows[np.unique(shares.residue[self.rows], return_index=True)[1]], shares
        )

    def reporting(self, rows: NDArray) -> "FullResult":
        """This result, reporting these rows."""
        return replace(self, _rows=rows)

    def restricted(self, atom_mask: NDArray) -> "FullResult":
        """This result, reporting only the residues that have an atom in the mask."""
        return self.reporting(self.findings.rows_with(atom_mask))

    def judged_by(self, criteria: Criteria) -> "FullResult":
        """These atoms under another query, step or set of models. The chances and the map's fit are kept."""
        return self if criteria == self.criteria else replace(self, _findings=self.findings.judged_by(criteria))

    @property
    def fits(self) -> MapFit | None:
        """`.backbone`, `.sidechain` and `.peptide`: each row's fit, 0 in empty space and 1 in full density."""
        return self.findings.fit

    def has_rows_of(self, other: "FullResult") -> bool:
        """Whether a row's index means the same in both: one came from the other, and no bond has formed or broken."""
        return self.assessment.topology is other.assessment.topology

    def changed_since(self, earlier: "FullResult") -> NDArray:
        """For a result with the same rows: a mask of those with another score, or chance or fit to two decimals."""
        return self.findings.differs_from(earlier.findings)

    @property
    def assessment(self) -> Assessment:
        return self.findings.assessment

    @property
    def criteria(self) -> Criteria:
        return self.assessment.criteria
