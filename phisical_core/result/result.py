"""The result that every interface reads from."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..chemistry import TERMS
from ..errors import NoProteinError, PhisicalError
from ..files import PathLike
from ..kinds import DEFAULT_KIND, KINDS, Directions, kind_named, likely_oxygens, peptide_directions
from ..maps import Map, MapFit, Match, match, read_map
from ..mistakes import Chances
from ..mixtures import PREPRO, Model
from ..repair import Repairs, Suggestion, refuse
from ..rounds import Marks, Review, Shares, shares_over_frames, to_marks
from ..structure import Label, Layout, ResidueKey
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
        """One dict per residue and alternate conformer, in the order of the file; or those of the given rows.

        With `names`, only those fields are worked out.
        """
        table = self.columns(names, rows)
        return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]

    def columns(self, names: Iterable[str], rows: ArrayLike | None = None) -> dict[str, list]:
        """Some of the fields of `records`, each as a list. Only those are worked out."""
        return columns(self.findings, self.rows if rows is None else np.asarray(rows, np.intp), names)

    def summary(self) -> dict[str, Any]:
        """Counts, shares and scores over all models, with the same for each model under "models"."""
        return summarise(self.findings, self.residue_rows)

    def suggest(self, row: int, part: str = DEFAULT_KIND.name) -> list[Suggestion]:
        """Better conformations for a row's "sidechain", or for the "peptide" before it, best first."""
        return self.repairs(row, part).suggestions

    def repairs(self, row: int, part: str = DEFAULT_KIND.name) -> Repairs:
        """The `suggestions`, with the `present` conformation in the same terms."""
        kind, topology = kind_named(part), self.assessment.topology
        for mistake in self.chances.mistakes(self._as_rows(row)):
            if not mistake.kind.repairs and mistake.kind.precedence > kind.precedence:
                refuse(topology, row, f"the {mistake.kind.noun} here has to be rebuilt first")
        if not kind.repairs:
            refuse(topology, row, f"a {kind.noun} has to be rebuilt")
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
        """The row of a residue. None matches anything; of several conformers or models, the worst is taken."""
        wanted = model, segment, chain, number, icode, altloc
        topology = self.assessment.topology
        numbered = np.flatnonzero(topology.given.residues.number[topology.entry] == number)
        labels = dict(zip(numbered.tolist(), self.labels(numbered), strict=True))
        rows = [
            row for row, label in labels.items() if all(a in (None, b) for a, b in zip(wanted, label, strict=False))
        ]
        name = f"{chain + ' ' if chain else ''}{number}{icode}"
        if not rows:
            raise PhisicalError(f"{self.source}: no amino-acid residue {name}")
        if len(places := {labels[row].key: str(labels[row]) for row in rows}) > 1:
            raise PhisicalError(f"{self.source}: {name} could be any of {', '.join(places.values())}")
        return int(self.worst_first(np.array(rows))[0])

    def worst_first(self, rows: NDArray) -> NDArray:
        """These rows by rising bits, the unscored ones last."""
        return rows[np.argsort(self.bits[rows], kind="stable")]

    @cached_property
    def problems(self) -> NDArray:
        """The reported rows that are outliers or only allowed, worst first."""
        return self.worst_first(self.rows[self.category[self.rows] < FAVORED])

    @cached_property
    def mistakes(self) -> NDArray:
        """The reported rows with a named mistake, likeliest first. A stretch has its first row alone."""
        return self.most_urgent_first(self.chances.one_row_each(self.rows[self.named[self.rows]]))

    @cached_property
    def worklist(self) -> NDArray:
        """One reported row for each problem: named mistakes, likeliest first, then the rest that are not favored.

        Neighbours that share a cause count once, and reviewed rows are left out.
        """
        return order_work(self.findings.causes, self.rows, self.reviewed)

    def most_urgent_first(self, rows: NDArray) -> NDArray:
        """These rows with the named mistakes first, and then by rising bits."""
        return rows[np.argsort(self.urgency[rows], kind="stable")]

    @cached_property
    def residue_rows(self) -> NDArray:
        """The worst conformer of each reported residue: what a summary counts."""
        reported = np.zeros(len(self.findings.worst_rows), bool)
        reported[self.assessment.topology.residue[self.rows]] = True
        return self.findings.worst_rows[reported]

    # Arrays over all rows, reported or not.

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
        """Whether a mistake is named in the row's peptide or side chain."""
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
    def chances(self) -> Chances:
        """`.peptide` and `.sidechain`: that the part is built wrongly, from 0 to 1. Worked out when first asked for."""
        return self.findings.chances

    @property
    def has_chances(self) -> bool:
        """Whether `chances` costs little by now."""
        return self.findings.has_chances

    def check_bits(self, name: str) -> NDArray:
        """Those of one of `criteria.checks`."""
        return self.assessment.verdicts.scores[0, list(self.criteria.checks).index(name)]

    # One row, or a few.

    def label(self, row: int) -> Label:
        return self.assessment.topology.label(row)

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

    def mistake_sentences(self, rows: ArrayLike) -> list[str]:
        """What a builder would say of each row's named mistakes, or an empty string."""
        return self.chances.sentences(np.asarray(rows, np.intp))

    def peptide_directions(self, rows: ArrayLike) -> Directions:
        """The likely directions of the C=O before each of these rows, with the present one."""
        return peptide_directions(self.assessment.conformation, np.asarray(rows, np.intp))

    def likely_oxygens(self, rows: ArrayLike) -> NDArray:
        """Where the C and O before each row belong, if its peptide is wrong: shape (rows, 2, 3), in Å."""
        return likely_oxygens(self.chances, np.asarray(rows, np.intp))

    # Ensembles and trajectories.

    @property
    def shares(self) -> Shares | None:
        """Over the models of an ensemble: in how many each residue is a problem. None for a single model."""
        return self.findings.shares

    def over_frames(self, frames: Iterable[ArrayLike], mistakes: bool = True) -> Shares:
        """The same over a trajectory, in flat memory. Each frame is (atoms, 3) in Å, for the atoms of this result.

        Without `mistakes` only outliers are counted, which is several times faster.
        """
        return shares_over_frames(self.assessment, self.findings.places, frames, mistakes)

    def by_share(self, shares: Shares) -> NDArray:
        """The worst row of each residue that is a problem in any frame, most often first; not those reviewed."""
        rows = self.rows[(shares.flagged[self.rows] > 0) & ~self.reviewed[self.rows]]
        problem = (self.category[rows] == OUTLIER) | (self.named[rows] if shares.named[rows].any() else False)
        rows = rows[np.lexsort((self.bits[rows], ~problem, -shares.flagged[rows]))]
        return rows[np.sort(np.unique(shares.residue[rows], return_index=True)[1])]

    def share_records(self, shares: Shares) -> list[dict[str, Any]]:
        """One dict for each reported residue: its labels, `outlier_share`, `named_share` and `flagged_share`."""
        return share_records(
            self.findings, self.rows[np.unique(shares.residue[self.rows], return_index=True)[1]], shares
        )

    # Marks.

    @property
    def marks(self) -> Marks:
        """To save, or to give to the next round."""
        return self.findings.marking.marks

    @property
    def review(self) -> Review:
        """What the marks say here: which hold, which have lapsed and why, and which were not found."""
        return self.findings.review

    def with_marks(self, marks: Marks | PathLike | None) -> "Result":
        """The same result with these marks in place of its own. Nothing is scored again."""
        return replace(self, findings=self.findings.with_marks(to_marks(marks)))

    def mark(self, rows: ArrayLike, comment: str | None = None) -> "Result":
        """The same result, with the residue of a row (or of each) marked as it is now: looked at, and real."""
        return self.with_marks(self.findings.marking.added(self.assessment.conformation, self._as_rows(rows), comment))

    def unmark(self, rows: ArrayLike | None = None) -> "Result":
        """The same result without the marks of these rows; or without those that have lapsed or were not found."""
        marking, conformation = self.findings.marking, self.assessment.conformation
        return self.with_marks(
            marking.pruned(conformation) if rows is None else marking.removed(conformation, self._as_rows(rows))
        )

    def _as_rows(self, rows: ArrayLike) -> NDArray:
        found = np.ravel(rows)
        if len(found) and not (found.dtype.kind in "iu" and found.min() >= 0 and found.max() < len(self.bits)):
            raise PhisicalError(f"expected rows from 0 to {len(self.bits) - 1}, as `find` gives them, not {rows!r}")
        return found.astype(np.intp)

    # Other results.

    def with_b_factor(self, least: float | None = None, most: float | None = None) -> "Result":
        """The same result, reporting only the residues whose mean B-factor or pLDDT lies within these limits."""
        if least is None and most is None:
            return self
        rows = self.residue_rows
        values = self.b_factor[rows]
        within = (values >= (-np.inf if least is None else least)) & (values <= (np.inf if most is None else most))
        residue = self.assessment.topology.residue
        return replace(self, rows=self.rows[np.isin(residue[self.rows], residue[rows[within]])])

    def restricted(self, atom_mask: NDArray) -> "Result":
        """The same result, reporting only the residues that have an atom in the mask."""
        topology = self.assessment.topology
        atom, residue, _ = topology.members
        chosen = np.zeros(len(topology.first_rows), bool)
        chosen[residue[atom_mask[atom]]] = True
        return replace(self, rows=np.flatnonzero(chosen[topology.residue]))

    def moved(self, xyz: ArrayLike) -> "Result":
        """What `check` gives for new coordinates (atoms, 3) of the same atoms. Only what moved is scored again."""
        moved = replace(self, findings=self.findings.moved(xyz))
        if moved.has_rows_of(self):
            return moved
        if not len(moved.bits):
            raise NoProteinError(f"{self.source}: no amino-acid residues to score")
        if len(self) == len(self.bits):
            return replace(moved, rows=np.arange(len(moved.bits)))
        reported = np.zeros(len(self.assessment.xyz), bool)
        reported[self.assessment.topology.anchors(self.rows)] = True
        return moved.restricted(reported)

    def judged_by(self, criteria: Criteria) -> "Result":
        """The same atoms under another query, step or set of models. The chances and the map's fit are kept."""
        return self if criteria == self.criteria else replace(self, findings=self.findings.judged_by(criteria))

    def with_map(self, map: Map | Match | PathLike | None) -> "Result":
        """The same result in another map, or in none. No score is worked out again, and no fit until it is asked for.

        Raises `PhisicalError` for a map that does not show this model, such as a difference map.
        """
        topology, xyz = self.assessment.topology, self.assessment.xyz
        if map is None:
            return replace(self, findings=self.findings.in_map(None))
        accepted = (map if isinstance(map, Match) else self.match_map(map)).accepted()
        return replace(self, findings=self.findings.in_map(MapFit(accepted, topology, xyz)))

    def match_map(self, map: Map | PathLike) -> Match:
        """Whether a map shows this model, how much of it, and at what level to contour it."""
        return match(map if isinstance(map, Map) else read_map(map), self.assessment.topology, self.assessment.xyz)

    @property
    def map(self) -> Map | None:
        return self.findings.fit.map if self.findings.fit else None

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

    # The plain data, which is for the layers below this one.

    @property
    def assessment(self) -> Assessment:
        return self.findings.assessment

    @property
    def criteria(self) -> Criteria:
        return self.assessment.criteria

    @property
    def xyz(self) -> NDArray:
        """The coordinates that were scored, shape (atoms, 3), in the source's order."""
        return self.assessment.xyz
