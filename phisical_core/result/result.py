"""The result as a user sees it. Only what the manual shows is public here: the rest is in `FullResult`."""

import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from textwrap import shorten
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import NoProteinError, PhisicalError
from ..files import PathLike
from ..kinds import DEFAULT_KIND, Directions, kind_named, likely_oxygens, peptide_directions
from ..maps import Map, MapFit, Match
from ..mistakes import Chances
from ..repair import Repairs, Suggestion
from ..rounds import Marks, Review, Shares, shares_over_frames, to_marks
from ..structure import Label, read_only
from ..verdicts import FAVORED, OUTLIER
from .advice import repairs_of
from .copies import copy_sentences, one_copy_each, with_copies
from .fields import FIELDS, columns
from .findings import Findings
from .prediction import could_be_plddt
from .summary import summarise
from .worklist import order_work

if TYPE_CHECKING:
    from typing_extensions import Self

    from ..writing import Saved


@dataclass(frozen=True, eq=False)
class Result:
    """The verdicts on one structure, which never change. A *row* is one conformer of one residue."""

    source: str
    _findings: Findings
    _rows: NDArray  # those to report
    _origin: Any = field(default=None, kw_only=True)  # the file or `gemmi.Structure` that `save` starts from

    def __len__(self) -> int:
        return len(self._rows)

    def __repr__(self) -> str:
        return f"<Result of {self.source!r}: {len(self)} rows>"

    # What it says.

    def records(self, rows: ArrayLike | None = None, names: Iterable[str] = FIELDS) -> list[dict[str, Any]]:
        """One dict of fields for each row: by default every reported row, in the order of the file.

        `rows` are indices, as `find` or `worklist` gives them. With `names`, only those fields are worked out.
        Angles are in degrees, and what is unknown is None.

        >>> result.records(result.worklist, ["chain", "number", "why"])
        """
        table = self.columns(names, rows)
        return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]

    def columns(self, names: Iterable[str], rows: ArrayLike | None = None) -> dict[str, list]:
        """The fields of `records` with these `names`, each as a list over the `rows`. Only those are worked out.

        >>> result.columns(["phi", "psi"])["phi"]
        """
        return columns(self._findings, self._rows if rows is None else self._as_rows(rows), names)

    def summary(self) -> dict[str, Any]:
        """Counts, shares in percent and Z-scores over all models, and for each model under "models".

        >>> result.summary()["percent"]["outlier"]
        """
        return summarise(self._findings, self._findings.worst_of_residues(self._rows))

    def label(self, row: int) -> Label:
        """A row's model, segment, chain, number, insertion code, conformer and residue name.

        >>> print(result.label(10))
        LEU A 11
        """
        return self._findings.assessment.topology.label(self._as_row(row))

    @property
    def xyz(self) -> NDArray:
        """The coordinates that were scored: (atoms, 3) in Å, in the source's order. To edit them, make a copy.

        >>> xyz = result.xyz.copy()
        """
        return read_only(self._findings.assessment.xyz)

    # Which rows.

    def find(
        self,
        chain: str | None,
        number: int,
        icode: str = "",
        altloc: str | None = None,
        segment: str | None = None,
        model: int | None = None,
    ) -> int:
        """The row of a residue, by its labels in the source. None matches anything.

        Of several conformers or models, the worst is taken. Raises `PhisicalError` unless just one residue matches.

        >>> row = result.find("H", 82, icode="A")
        """
        wanted = model, segment, chain, number, icode, altloc
        topology = self._findings.assessment.topology
        numbered = np.flatnonzero(topology.given.residues.number[topology.entry] == number)
        labels = dict(zip(numbered.tolist(), topology.labels(numbered), strict=True))
        rows = [
            row for row, label in labels.items() if all(a in (None, b) for a, b in zip(wanted, label, strict=False))
        ]
        name = f"{chain + ' ' if chain else ''}{number}{icode}"
        if not rows:
            raise PhisicalError(f"{self.source}: no amino-acid residue {name}")
        if len(places := {labels[row].key: str(labels[row]) for row in rows}) > 1:
            raise PhisicalError(f"{self.source}: {name} could be any of {', '.join(places.values())}")
        return int(self._findings.worst_first(np.array(rows))[0])

    @cached_property
    def problems(self) -> NDArray:
        """The reported rows that are outliers or only allowed, worst first.

        >>> result.records(result.problems[:10])
        """
        unlikely = self._findings.assessment.verdicts.category[self._rows] < FAVORED
        return read_only(self._findings.worst_first(self._rows[unlikely]))

    @cached_property
    def mistakes(self) -> NDArray:
        """The reported rows with a named mistake, likeliest first. A stretch has its first row alone.

        >>> result.mistake_sentences(result.mistakes)
        """
        named = self.chances.one_row_each(self._rows[self.chances.named[self._rows]])
        return read_only(self._findings.most_urgent_first(named))

    @cached_property
    def worklist(self) -> NDArray:
        """One reported row for each problem: named mistakes, likeliest first, then the rest that are not favored.

        Neighbours that share a cause count once, and so do `copies`. Reviewed and unconfident rows are left out,
        and those that are marked for later are always in.

        >>> result.label(result.worklist[0])
        """
        return read_only(one_copy_each(self._findings, self._problem_rows))

    @cached_property
    def _problem_rows(self) -> NDArray:
        return order_work(self._findings.causes, self._rows, self.review, self._findings.assessment.topology.residue)

    def copies(self, row: int) -> NDArray:
        """The rows of the other copies of its chain that are built alike at this `row`, and marked alike.

        >>> [str(result.label(each)) for each in result.copies(result.worklist[0])]
        ['THR B 285', 'THR C 285', 'THR D 285']
        """
        return with_copies(self._findings, np.array([self._as_row(row)]))[1:]

    def copy_sentences(self, rows: ArrayLike) -> list[str]:
        """For each of the `rows`, if it is a suspect: which copies are built alike, and how others differ; or "".

        >>> result.copy_sentences(result.worklist[:1])
        ['Built alike in chains A, B and C. Copies differ: the rotamer is m in chain D.']
        """
        return copy_sentences(self._findings, self._as_rows(rows))

    # Mistakes and repairs.

    @property
    def chances(self) -> Chances:
        """For each kind of mistake, an array over the rows: its chance from 0 to 1, or NaN if it cannot be judged.

        They are worked out when first asked for.

        >>> result.chances.peptide[result.find("A", 13)]
        """
        return self._findings.chances

    def mistake_sentences(self, rows: ArrayLike) -> list[str]:
        """For each of the `rows`, what a builder would say of its named mistakes, or an empty string.

        >>> result.mistake_sentences([result.find("A", 13)])
        ['The peptide between Lys 12 and Met 13 is probably flipped (9 in 10)']
        """
        return self.chances.sentences(self._as_rows(rows))

    def peptide_directions(self, rows: ArrayLike) -> Directions:
        """The likely directions of the C=O before each of the `rows`, with the present one, in degrees.

        >>> directions = result.peptide_directions([row])
        >>> directions.angles[directions.trans[0].argmax()], directions.present[0]
        """
        return peptide_directions(self._findings.assessment.conformation, self._as_rows(rows))

    def likely_oxygens(self, rows: ArrayLike) -> NDArray:
        """Where the C and O before each of the `rows` belong, if its peptide is wrong: shape (rows, 2, 3), in Å.

        >>> carbon, oxygen = result.likely_oxygens([row])[0]
        """
        return likely_oxygens(self.chances, self._as_rows(rows))

    def suggest(self, row: int, part: str = DEFAULT_KIND.name, copies: bool = True) -> list[Suggestion]:
        """Other conformations for a row, refined, the likeliest first. Raises `PhisicalError` if it cannot be repaired.

        `part` is the kind of mistake to repair: "sidechain", or the "peptide" before the row. Each suggestion is for
        all the row's `copies` too, unless that is False.

        >>> result.suggest(result.find("A", 13), part="peptide")[0].name
        'flip'
        """
        return self.repairs(row, part, copies).suggestions

    def repairs(self, row: int, part: str = DEFAULT_KIND.name, copies: bool = True) -> Repairs:
        """The closer look at a `part` of a row: what is built beside the `suggestions`, and what to do about it.

        Its `offered` is the repair to apply, or None, and its `sentence` says why. `copies` is as for `suggest`.

        >>> repairs = result.repairs(result.find("A", 11))
        >>> mended = result.apply(repairs.offered) if repairs.offered else result
        """
        return repairs_of(self._findings, kind_named(part), self._as_row(row), copies)

    def apply(self, suggestion: Suggestion) -> "Self":
        """The result after one of the repairs from `suggest`. This result, and its source, stay as they are.

        Raises `PhisicalError` if it was made for another structure, or if its residues have moved since, or others
        into its way.

        >>> mended = result.apply(result.suggest(result.find("A", 253))[0])
        """
        if not isinstance(suggestion, Suggestion):
            raise PhisicalError(f"expected one of the suggestions from `suggest`, not a {type(suggestion).__name__}")
        return self.moved(suggestion.applied_to(self._findings.assessment.conformation))

    def save(self, path: PathLike, overwrite: bool = False) -> "Saved":
        """Write the source file with only what has changed: the moved atoms, and the records that go with them.

        `path` ends in .pdb or .cif, with or without .gz. It may be the source itself only with `overwrite`.
        Returns what was written. If the source has changed or gone, it is saved as it was read, with a warning.

        >>> print(mended.save("mended.pdb"))
        saved mended.pdb: model.pdb with 4 atoms moved
        """
        from ..writing import save_moved  # most runs save no model, and start sooner

        saved = save_moved(
            path, replace(self._findings.assessment.topology.given, xyz=self.xyz), self._origin, overwrite
        )
        for note in saved.notes:
            warnings.warn(note, stacklevel=2)
        return saved

    # Ensembles and trajectories.

    @property
    def shares(self) -> Shares | None:
        """For each row, the share of an ensemble's models in which its residue is a problem. None for one model.

        >>> result.shares.outlier[row]
        """
        return self._findings.shares

    def over_frames(self, frames: Iterable[ArrayLike], mistakes: bool = True) -> Shares:
        """For each row, the share of a trajectory's frames in which its residue is a problem. Memory stays flat.

        Each of the `frames` is (atoms, 3) in Å, for the atoms of this result. Without `mistakes` only outliers are
        counted, which is several times faster.

        >>> shares = result.over_frames(frame.positions for frame in universe.trajectory)
        """
        findings = self._findings
        shares = shares_over_frames(findings.assessment, findings.places, frames, mistakes)
        return shares._replace(
            named=shares.named * ~findings.unconfident,
            flagged=np.where(findings.unconfident, shares.outlier, shares.flagged),
        )

    def by_share(self, shares: Shares) -> NDArray:
        """The worst row of each residue that is a problem in any frame, most often first; not those reviewed.

        `shares` come from `shares` or `over_frames`. A stretch has its first row alone.

        >>> result.records(result.by_share(result.shares))
        """
        verdicts = self._findings.assessment.verdicts
        flagged = (shares.flagged > 0) & ~self.review.reviewed & ~self._findings.unconfident
        rows = self._rows[(flagged | self.review.later)[self._rows]]
        named = self.chances.named[rows] if shares.named[rows].any() else np.zeros(len(rows), bool)
        order = np.lexsort(
            (verdicts.bits[rows], ~(named | (verdicts.category[rows] == OUTLIER)), -shares.flagged[rows])
        )
        order = order[np.sort(np.unique(shares.residue[rows[order]], return_index=True)[1])]
        rows, named = rows[order], named[order]
        return rows[~named | np.isin(rows, self.mistakes)] if named.any() else rows

    # Marks.

    @property
    def marks(self) -> Marks:
        """The residues that were found real, or are to be fixed later: to save, or to give to the next round.

        >>> result.marks.save("marks.json")
        """
        return self._findings.marking.marks

    @property
    def review(self) -> Review:
        """What the marks say here: which rows are `reviewed`, are for `later` or have `lapsed`; which are `lost`.

        >>> result.review.reviewed[row]
        """
        return self._findings.review

    def with_marks(self, marks: Marks | PathLike | None) -> "Self":
        """This result with other `marks`, or those of a file, or None, in place of its own. Nothing is scored again.

        >>> later = pc.check("round2.pdb").with_marks(result.marks)
        """
        return replace(self, _findings=self._findings.with_marks(to_marks(marks)))

    def mark(self, rows: ArrayLike, comment: str | None = None, copies: bool = True, later: bool = False) -> "Self":
        """This result with the residue of a row, or of each of the `rows`, marked as it is now: looked at, and real.

        With `later`, as wrong and to be fixed elsewhere: it stays a problem, but `mend` leaves it alone. Their `copies`
        are marked too, unless that is False.

        >>> marked = result.mark(result.find("A", 11), "clear density")
        """
        marking, conformation = self._findings.marking, self._findings.assessment.conformation
        return self.with_marks(marking.added(conformation, self._as_rows(rows, copies), comment, bool(later)))

    def unmark(self, rows: ArrayLike | None = None, copies: bool = True) -> "Self":
        """This result without the marks of some `rows`; by default, without those that have lapsed or were not found.

        Their `copies` lose theirs too, unless that is False.

        >>> marked.unmark(result.find("A", 11))
        """
        marking, conformation = self._findings.marking, self._findings.assessment.conformation
        return self.with_marks(
            marking.pruned(conformation) if rows is None else marking.removed(conformation, self._as_rows(rows, copies))
        )

    # Other results.

    def with_b_factor(self, least: float | None = None, most: float | None = None) -> "Self":
        """This result, reporting only the residues whose mean B-factor (Å²) or pLDDT is from `least` to `most`.

        >>> confident = result.with_b_factor(least=70)
        """
        if least is None and most is None:
            return self
        rows = self._findings.worst_of_residues(self._rows)
        within = self._findings.b_factor_within(-np.inf if least is None else least, np.inf if most is None else most)
        residue = self._findings.assessment.topology.residue
        return replace(self, _rows=self._rows[np.isin(residue[self._rows], residue[rows[within[rows]]])])

    @property
    def predicted(self) -> bool:
        """Whether the B column is taken for pLDDT. If so, residues under 70 are not named, listed or mended.

        >>> result.predicted
        False
        """
        return self._findings.predicted

    def with_prediction(self, predicted: bool | None) -> "Self":
        """This result with the B column taken for pLDDT (True), for B-factors (False), or for what it seems (None).

        >>> everything = result.with_prediction(False)
        """
        if predicted not in (True, False, None):
            raise PhisicalError(f"`predicted` must be True, False or None, not {predicted!r}")
        if predicted and not could_be_plddt(self._findings.assessment.topology):
            raise PhisicalError(f"{self.source}: its B column cannot be pLDDT, which runs from 0 to 1 or to 100")
        if predicted == self._findings.said_predicted:
            return self
        return replace(self, _findings=self._findings.with_prediction(None if predicted is None else bool(predicted)))

    def moved(self, xyz: ArrayLike) -> "Self":
        """What `check` gives for new coordinates of the same atoms: (atoms, 3) in Å. Only what moved is scored again.

        >>> xyz = result.xyz.copy()
        >>> xyz[17] += 0.1
        >>> result.moved(xyz).summary()
        """
        findings, topology = self._findings.moved(xyz), self._findings.assessment.topology
        if (now := findings.assessment.topology) is topology:
            return replace(self, _findings=findings)
        if not len(now):
            raise NoProteinError(f"{self.source}: no amino-acid residues to score")
        if len(self) == len(topology):
            return replace(self, _findings=findings, _rows=np.arange(len(now)))
        reported = np.zeros(len(self.xyz), bool)
        reported[topology.anchors(self._rows)] = True
        return replace(self, _findings=findings, _rows=findings.rows_with(reported))

    def match_map(self, map: Map | PathLike) -> Match:
        """Whether a map shows this model, how much of it, and at what level to contour it.

        >>> result.match_map("model.mtz").belongs
        """
        return self._findings.match(map)

    def with_map(self, map: Map | Match | PathLike | None) -> "Self":
        """This result in another `map`, or that of a file, or None. No fit is worked out until it is asked for.

        Raises `PhisicalError` for a map that does not show this model, such as a difference map.

        >>> result.with_map("model.mtz").columns(["sidechain_fit"])
        """
        topology, xyz = self._findings.assessment.topology, self._findings.assessment.xyz
        if map is None:
            return replace(self, _findings=self._findings.in_map(None))
        accepted = (map if isinstance(map, Match) else self._findings.match(map)).accepted()
        return replace(self, _findings=self._findings.in_map(MapFit(accepted, topology, xyz)))

    @property
    def map(self) -> Map | None:
        """The map that the fits come from, or None.

        >>> result.map.name
        """
        return self._findings.fit.map if self._findings.fit else None

    def _as_rows(self, rows: ArrayLike, copies: bool = False) -> NDArray:
        count = len(self._findings.assessment.topology)
        with suppress(ValueError):  # from lists of different lengths
            found = np.ravel(rows)
            if not len(found) or (found.dtype.kind in "iu" and found.min() >= 0 and found.max() < count):
                return with_copies(self._findings, found.astype(np.intp)) if copies else found.astype(np.intp)
        raise PhisicalError(f"expected rows from 0 to {count - 1}, as `find` gives them, not {shorten(repr(rows), 80)}")

    def _as_row(self, row: int) -> int:
        if len(found := self._as_rows(row)) != 1:
            raise PhisicalError(f"expected one row, not {len(found)}")
        return int(found[0])
