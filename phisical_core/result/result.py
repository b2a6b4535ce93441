"""The result that every interface reads from."""

import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from textwrap import shorten
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..chemistry import TERMS
from ..errors import NoProteinError, PhisicalError
from ..files import PathLike
from ..kinds import DEFAULT_KIND, KINDS, Directions, kind_named, likely_oxygens, peptide_directions
from ..maps import Map, MapFit, Match
from ..mistakes import Chances
from ..mixtures import PREPRO, Model
from ..repair import Repairs, Suggestion, refuse
from ..rounds import Marks, Review, Shares, shares_over_frames, to_marks
from ..structure import Label, Layout, ResidueKey, read_only
from ..verdicts import FAVORED, OUTLIER, Assessment, Criteria, View, check_view
from .fields import FIELDS, columns, share_records
from .findings import Findings
from .summary import summarise
from .worklist import order_work

if TYPE_CHECKING:
    from ..writing import Saved


class Score(NamedTuple):
    """Bits of compression, and their range under the perturbation."""

    bits: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Result:
    """The verdicts on one structure. A *row* is one conformer of one residue; `rows` are those to report."""

    source: str
    findings: Findings
    rows: NDArray
    origin: Any = field(default=None, kw_only=True)  # the file or `gemmi.Structure` that `save` starts from

    def __len__(self) -> int:
        return len(self.rows)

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
        return columns(self.findings, self.rows if rows is None else self._as_rows(rows), names)

    def summary(self) -> dict[str, Any]:
        """Counts, shares in percent and Z-scores over all models, and for each model under "models".

        >>> result.summary()["percent"]["outlier"]
        """
        return summarise(self.findings, self.findings.worst_of_residues(self.rows))

    def label(self, row: int) -> Label:
        """A row's model, segment, chain, number, insertion code, conformer and residue name.

        >>> print(result.label(10))
        LEU A 11
        """
        return self.assessment.topology.label(self._as_row(row))

    @property
    def xyz(self) -> NDArray:
        """The coordinates that were scored: (atoms, 3) in Å, in the source's order. To edit them, make a copy.

        >>> xyz = result.xyz.copy()
        """
        return read_only(self.assessment.xyz)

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
        topology = self.assessment.topology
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
        return int(self.findings.worst_first(np.array(rows))[0])

    @cached_property
    def problems(self) -> NDArray:
        """The reported rows that are outliers or only allowed, worst first.

        >>> result.records(result.problems[:10])
        """
        unlikely = self.findings.assessment.verdicts.category[self.rows] < FAVORED
        return read_only(self.findings.worst_first(self.rows[unlikely]))

    @cached_property
    def mistakes(self) -> NDArray:
        """The reported rows with a named mistake, likeliest first. A stretch has its first row alone.

        >>> result.mistake_sentences(result.mistakes)
        """
        named = self.chances.one_row_each(self.rows[self.chances.named[self.rows]])
        return read_only(self.findings.most_urgent_first(named))

    @cached_property
    def worklist(self) -> NDArray:
        """One reported row for each problem: named mistakes, likeliest first, then the rest that are not favored.

        Neighbours that share a cause count once, and reviewed rows are left out.

        >>> result.label(result.worklist[0])
        """
        return read_only(order_work(self.findings.causes, self.rows, self.review.reviewed))

    # Mistakes and repairs.

    @property
    def chances(self) -> Chances:
        """For each kind of mistake, an array over the rows: its chance from 0 to 1, or NaN if it cannot be judged.

        They are worked out when first asked for.

        >>> result.chances.peptide[result.find("A", 13)]
        """
        return self.findings.chances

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
        return peptide_directions(self.assessment.conformation, self._as_rows(rows))

    def likely_oxygens(self, rows: ArrayLike) -> NDArray:
        """Where the C and O before each of the `rows` belong, if its peptide is wrong: shape (rows, 2, 3), in Å.

        >>> carbon, oxygen = result.likely_oxygens([row])[0]
        """
        return likely_oxygens(self.chances, self._as_rows(rows))

    def suggest(self, row: int, part: str = DEFAULT_KIND.name) -> list[Suggestion]:
        """Better conformations for a row, best first. Raises `PhisicalError`, with the reason, if there is none.

        `part` is the kind of mistake to repair: "sidechain", or the "peptide" before the row.

        >>> result.suggest(result.find("A", 13), part="peptide")[0].name
        'flip'
        """
        return self.repairs(row, part).suggestions

    def repairs(self, row: int, part: str = DEFAULT_KIND.name) -> Repairs:
        """The list that `suggest` gives, as `suggestions`, beside the `present` conformation in the same terms.

        >>> present, suggestions = result.repairs(result.find("A", 11))
        """
        kind, topology = kind_named(part), self.assessment.topology
        for mistake in self.chances.mistakes(np.array([self._as_row(row)])):
            if not mistake.kind.repairs and mistake.kind.precedence > kind.precedence:
                refuse(topology, row, f"the {mistake.kind.noun} here has to be rebuilt first")
        if not kind.repairs:
            refuse(topology, row, f"the {kind.noun} here has to be rebuilt")
        present, suggestions = kind.repairs(self.assessment, self.chances, row, self.findings.fit)
        present, *suggestions = (
            replace(each, made_for=self.assessment.conformation) for each in (present, *suggestions)
        )
        return Repairs(present, suggestions)

    def apply(self, suggestion: Suggestion) -> "Result":
        """The result after one of the repairs from `suggest`. This result, and its source, stay as they are.

        Raises `PhisicalError` if it was made for another structure, or if its residues have moved since.

        >>> mended = result.apply(result.suggest(result.find("A", 253))[0])
        """
        if not isinstance(suggestion, Suggestion):
            raise PhisicalError(f"expected one of the suggestions from `suggest`, not a {type(suggestion).__name__}")
        return self.moved(suggestion.applied_to(self.assessment.conformation))

    def save(self, path: PathLike, overwrite: bool = False) -> "Saved":
        """Write the source file with only what has changed: the moved atoms, and the records that go with them.

        `path` ends in .pdb or .cif, with or without .gz. It may be the source itself only with `overwrite`.
        Returns what was written. If the source has changed or gone, it is saved as it was read, with a warning.

        >>> print(mended.save("mended.pdb"))
        saved mended.pdb: model.pdb with 4 atoms moved
        """
        from ..writing import save_moved  # most runs save no model, and start sooner

        saved = save_moved(path, replace(self.assessment.topology.given, xyz=self.xyz), self.origin, overwrite)
        for note in saved.notes:
            warnings.warn(note, stacklevel=2)
        return saved

    # Ensembles and trajectories.

    @property
    def shares(self) -> Shares | None:
        """For each row, the share of an ensemble's models in which its residue is a problem. None for one model.

        >>> result.shares.outlier[row]
        """
        return self.findings.shares

    def over_frames(self, frames: Iterable[ArrayLike], mistakes: bool = True) -> Shares:
        """For each row, the share of a trajectory's frames in which its residue is a problem. Memory stays flat.

        Each of the `frames` is (atoms, 3) in Å, for the atoms of this result. Without `mistakes` only outliers are
        counted, which is several times faster.

        >>> shares = result.over_frames(frame.positions for frame in universe.trajectory)
        """
        return shares_over_frames(self.assessment, self.findings.places, frames, mistakes)

    def by_share(self, shares: Shares) -> NDArray:
        """The worst row of each residue that is a problem in any frame, most often first; not those reviewed.

        `shares` come from `shares` or `over_frames`. A stretch has its first row alone.

        >>> result.records(result.by_share(result.shares))
        """
        verdicts = self.assessment.verdicts
        rows = self.rows[(shares.flagged[self.rows] > 0) & ~self.review.reviewed[self.rows]]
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
        """The residues that were looked at and found real: to save, or to give to the next round.

        >>> result.marks.save("marks.json")
        """
        return self.findings.marking.marks

    @property
    def review(self) -> Review:
        """What the marks say here: which rows are `reviewed`, which have `lapsed` and why, and which marks are `lost`.

        >>> result.review.reviewed[row]
        """
        return self.findings.review

    def with_marks(self, marks: Marks | PathLike | None) -> "Result":
        """This result with other `marks`, or those of a file, or None, in place of its own. Nothing is scored again.

        >>> later = pc.check("round2.pdb").with_marks(result.marks)
        """
        return replace(self, findings=self.findings.with_marks(to_marks(marks)))

    def mark(self, rows: ArrayLike, comment: str | None = None) -> "Result":
        """This result with the residue of a row, or of each of the `rows`, marked as it is now: looked at, and real.

        >>> marked = result.mark(result.find("A", 11), "clear density")
        """
        return self.with_marks(self.findings.marking.added(self.assessment.conformation, self._as_rows(rows), comment))

    def unmark(self, rows: ArrayLike | None = None) -> "Result":
        """This result without the marks of some `rows`; by default, without those that have lapsed or were not found.

        >>> marked.unmark(result.find("A", 11))
        """
        marking, conformation = self.findings.marking, self.assessment.conformation
        return self.with_marks(
            marking.pruned(conformation) if rows is None else marking.removed(conformation, self._as_rows(rows))
        )

    # Other results.

    def with_b_factor(self, least: float | None = None, most: float | None = None) -> "Result":
        """This result, reporting only the residues whose mean B-factor (Å²) or pLDDT is from `least` to `most`.

        >>> confident = result.with_b_factor(least=70)
        """
        if least is None and most is None:
            return self
        rows = self.findings.worst_of_residues(self.rows)
        values = self.findings.b_factor[rows]
        within = (values >= (-np.inf if least is None else least)) & (values <= (np.inf if most is None else most))
        residue = self.assessment.topology.residue
        return replace(self, rows=self.rows[np.isin(residue[self.rows], residue[rows[within]])])

    def moved(self, xyz: ArrayLike) -> "Result":
        """What `check` gives for new coordinates of the same atoms: (atoms, 3) in Å. Only what moved is scored again.

        >>> xyz = result.xyz.copy()
        >>> xyz[17] += 0.1
        >>> result.moved(xyz).summary()
        """
        findings, topology = self.findings.moved(xyz), self.assessment.topology
        if (now := findings.assessment.topology) is topology:
            return replace(self, findings=findings)
        if not len(now):
            raise NoProteinError(f"{self.source}: no amino-acid residues to score")
        if len(self) == len(topology):
            return replace(self, findings=findings, rows=np.arange(len(now)))
        reported = np.zeros(len(self.xyz), bool)
        reported[topology.anchors(self.rows)] = True
        return replace(self, findings=findings, rows=findings.rows_with(reported))

    def with_map(self, map: Map | Match | PathLike | None) -> "Result":
        """This result in another `map`, or that of a file, or None. No fit is worked out until it is asked for.

        Raises `PhisicalError` for a map that does not show this model, such as a difference map.

        >>> result.with_map("model.mtz").columns(["sidechain_fit"])
        """
        topology, xyz = self.assessment.topology, self.assessment.xyz
        if map is None:
            return replace(self, findings=self.findings.in_map(None))
        accepted = (map if isinstance(map, Match) else self.findings.match(map)).accepted()
        return replace(self, findings=self.findings.in_map(MapFit(accepted, topology, xyz)))

    @property
    def map(self) -> Map | None:
        """The map that the fits come from, or None.

        >>> result.map.name
        """
        return self.findings.fit.map if self.findings.fit else None

    def _as_rows(self, rows: ArrayLike) -> NDArray:
        count = len(self.assessment.topology)
        with suppress(ValueError):  # from lists of different lengths
            found = np.ravel(rows)
            if not len(found) or (found.dtype.kind in "iu" and found.min() >= 0 and found.max() < count):
                return found.astype(np.intp)
        raise PhisicalError(f"expected rows from 0 to {count - 1}, as `find` gives them, not {shorten(repr(rows), 80)}")

    def _as_row(self, row: int) -> int:
        if len(found := self._as_rows(row)) != 1:
            raise PhisicalError(f"expected one row, not {len(found)}")
        return int(found[0])

    # For viewers and reports. Arrays run over all rows, reported or not.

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

    def restricted(self, atom_mask: NDArray) -> "Result":
        """This result, reporting only the residues that have an atom in the mask."""
        return replace(self, rows=self.findings.rows_with(atom_mask))

    def judged_by(self, criteria: Criteria) -> "Result":
        """These atoms under another query, step or set of models. The chances and the map's fit are kept."""
        return self if criteria == self.criteria else replace(self, findings=self.findings.judged_by(criteria))

    def match_map(self, map: Map | PathLike) -> Match:
        """Whether a map shows this model, how much of it, and at what level to contour it."""
        return self.findings.match(map)

    @property
    def fits(self) -> MapFit | None:
        """`.backbone`, `.sidechain` and `.peptide`: each row's fit, 0 in empty space and 1 in full density."""
        return self.findings.fit

    def has_rows_of(self, other: "Result") -> bool:
        """Whether a row's index means the same in both: one came from the other, and no bond has formed or broken."""
        return self.assessment.topology is other.assessment.topology

    def changed_since(self, earlier: "Result") -> NDArray:
        """For a result with the same rows: a mask of those with another score, or chance or fit to two decimals."""
        return self.findings.differs_from(earlier.findings)

    @property
    def assessment(self) -> Assessment:
        return self.findings.assessment

    @property
    def criteria(self) -> Criteria:
        return self.assessment.criteria
