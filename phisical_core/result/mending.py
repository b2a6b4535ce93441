"""`mend`: every repair that is clearly likelier than what is built and does no harm, in turn, until none is left."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import PhisicalError
from ..files import PathLike
from ..geometry import distances
from ..kinds import KINDS
from ..maps import NO_DENSITY_BELOW, Map
from ..mistakes import NAMED_FROM, Kind
from ..repair import CloserLook, Suggestion
from ..rounds import Marks
from ..structure import Label, close_pairs
from ..verdicts import OUTLIER_BELOW
from .advice import likelier_cure, look_closer, needs_rebuilding, relapse, setting_of, stretch_around, verdict
from .checking import check
from .copies import one_copy_each, with_copies
from .findings import Findings
from .full import FullResult
from .result import Result

if TYPE_CHECKING:
    from ..writing import Saved

MARGIN = 1.5  # times the chance of what is built. `tools/fit_repairs.py` prints what each margin mends and spoils.
_SUSPECT_FROM, _SUSPECT_IN_MAP_FROM = 0.3, 0.1  # of the screen's chance: below, no closer look reaches the margin
_MOST_REPAIRS = 2  # of one part
# Å. A repair is worked out beside others only if they move nothing this near its CA, or the atoms that it moves.
_APART, _ATOMS_APART = 12.0, 6.0
_NOTICED_FROM, _NOTICED_WITHIN = 0.5, 8.0  # Å: a move that gets the suspects near it another look

MADE, DECLINED = "made", "declined"
_FIGURES = ("name", "chance", "bits", "clashes", "fit")
CHANGE_FIELDS = (
    *Label._fields,
    "part",
    "change",
    *(f"before_{name}" for name in _FIGURES),
    *_FIGURES,
    "residues_moved",
    "largest_shift",
    "why",
    "copies",
)

# Called with how many suspects have been looked at, and how many there are so far.
Progress = Callable[[int, int], None]


class Change(NamedTuple):
    """A repair that was made or declined."""

    row: int
    kind: Kind
    made: bool
    why: str
    before: Suggestion | None = None  # what was built; None if it cannot be repaired at all
    after: Suggestion | None = None  # the likeliest cure, if it is likelier than that
    old_xyz: NDArray | None = None  # where the atoms that it moved were
    copies: tuple[int, ...] = ()  # the rows of the other copies that it was made or declined in


class _Cure(NamedTuple):
    kind: Kind
    rows: NDArray  # the one that was looked at, and its copies
    look: CloserLook
    cure: Suggestion


@dataclass(frozen=True, eq=False)
class Mended:
    """A mended model, and the list to review."""

    result: Result
    steps: tuple[Change, ...]  # the repairs in the order in which they were made, and then those declined

    def __repr__(self) -> str:
        made = sum(step.made for step in self.steps)
        return f"<Mended {self.result.source!r}: {made} made, {len(self.steps) - made} declined>"

    @property
    def changes(self) -> list[dict[str, Any]]:
        """One dict for each repair that was made, in that order, and then for each that was declined.

        >>> [each["why"] for each in mended.changes if each["change"] == "declined"]
        """
        return [_record(self.result, step) for step in self.steps]

    def save(self, path: PathLike, overwrite: bool = False) -> "Saved":
        """Write the source file with only what has changed, as `Result.save` does.

        >>> mended.save("mended.pdb")
        """
        return self.result.save(path, overwrite)


def mend(
    source: Any,
    map: Map | PathLike | None = None,
    marks: Marks | PathLike | None = None,
    progress: Progress | None = None,
    predicted: bool | None = None,
    copies: bool = True,
) -> Mended:
    """Make every repair that is likelier than what is built by a clear margin, and does no harm.

    `source` is anything that `check` takes, or a `Result`, of which only the reported rows are mended. With a `map`
    the repairs are refined and weighed in it. Residues with `marks` are left alone. `progress` is called with how
    many suspects have been looked at, and how many there are so far. The source is not changed.
    The unconfident residues of a prediction are left alone too: `predicted` is as for `check`.
    Copies of a chain that are built alike get one repair, in their mean density, unless `copies` is False.

    >>> mended = pc.mend("model.pdb", map="refined.mtz")
    >>> mended.save("mended.pdb")
    """
    result = source if isinstance(source, Result) else check(source)
    result = result if map is None else result.with_map(map)
    result = result if marks is None else result.with_marks(marks)
    result = result if predicted is None else result.with_prediction(predicted)
    full = FullResult.of(result)
    mender = _Mender(full.findings.with_prior_kept(), full.rows, progress, copies)
    while suspects := mender.suspects():
        mender.work_through(suspects)
    mended = result.moved(mender.findings.assessment.xyz) if mender.made else result
    return Mended(mended, (*mender.made, *mender.declined()))


class _Mender:
    """Repairs that lie far apart are worked out on the same coordinates and made together, so the time is linear."""

    def __init__(self, findings: Findings, rows: NDArray, progress: Progress | None, copies: bool) -> None:
        self.findings, self._rows, self._progress, self._copies = findings, rows, progress, copies
        self._wanted = np.isin(np.arange(len(findings.assessment.topology)), rows) & ~setting_of(findings).held
        self._seen = np.zeros((len(KINDS), len(self._wanted)), bool)
        self.made: list[Change] = []
        self._declined: dict[tuple[Kind, int], Change] = {}
        self._repairs = np.zeros(self._seen.shape, int)
        self._done = self._total = 0

    def suspects(self) -> list[tuple[Kind, int]]:
        """Those that have had no look since something moved near them: the main chain's first, the likeliest first."""
        findings, found = self.findings, []
        checks, bits = list(findings.assessment.criteria.checks), findings.assessment.verdicts.scores[0]
        for index, kind in enumerate(KINDS):
            if not kind.repairs:
                continue
            chance = findings.chances[kind.name]
            suspect = chance >= (_SUSPECT_IN_MAP_FROM if findings.fit else _SUSPECT_FROM)
            outlier = (bits[np.isin(checks, kind.checks)] < OUTLIER_BELOW).any(axis=0)
            suspect |= outlier if findings.fit else outlier & np.isnan(chance)
            if findings.fit and kind.checks:
                suspect |= (findings.fit.peptide if kind.main_chain else findings.fit.sidechain) < NO_DENSITY_BELOW
            rows = np.flatnonzero(suspect & self._wanted & ~self._seen[index] & (self._repairs[index] < _MOST_REPAIRS))
            for row in (one_copy_each(findings, rows) if self._copies else rows).tolist():
                found.append((not kind.main_chain, index, -np.nan_to_num(chance[row]), row))
        return [(KINDS[index], row) for _, index, _, row in sorted(found)]

    def work_through(self, suspects: list[tuple[Kind, int]]) -> None:
        self._total += len(suspects)
        while suspects:
            suspects = self._wave(suspects)

    def declined(self) -> Iterator[Change]:
        """What is still named or probably wrong, in the order of the file. A stretch comes once."""
        told: set[int] = set()
        for (kind, row), change in sorted(self._declined.items(), key=lambda each: each[0][1]):
            wrong = change.before is not None and change.before.chance <= 1 - NAMED_FROM
            if not (wrong or self.findings.chances.named_as(kind.name)[row]) or (kind.main_chain and row in told):
                continue
            stuck = kind.main_chain and wrong and not (change.after and not change.after.harm)
            if stuck and len(stretch := stretch_around(self.findings, row)) > 1:
                told.update(with_copies(self.findings, np.array(stretch)).tolist() if change.copies else stretch)
                change = change._replace(why=f"{change.why}. {needs_rebuilding(self.findings, stretch)}")
            yield change
        named = self.findings.chances.mistakes(self._rows[~self.findings.review.reviewed[self._rows]])
        left = {(each.kind, each.rows[0]): each for each in named if not each.kind.repairs}
        for kind, row in list(left):
            if mistake := left.pop((kind, row), None):
                why = f"{kind.sentences(self.findings.chances, [mistake])[0]}: it has to be rebuilt"
                copies = tuple(each for each in self._together(row)[1:].tolist() if left.pop((kind, each), None))
                yield Change(row, kind, False, why, copies=copies)

    def _together(self, row: int) -> NDArray:
        """The row, and the copies that are mended with it."""
        rows = with_copies(self.findings, np.array([row])) if self._copies else np.array([row])
        return rows[self._wanted[rows] | (rows == row)]

    def _wave(self, suspects: list[tuple[Kind, int]]) -> list[tuple[Kind, int]]:
        """Make the repairs that do not meet, and return the suspects that have to wait for those."""
        topology, xyz = self.findings.assessment.topology, self.findings.assessment.xyz
        alphas = xyz[topology.anchors(np.array([row for _, row in suspects]))]
        waits, wave, moving = np.zeros(len(suspects), bool), [], np.empty((0, 3), np.float32)
        for place, (kind, row) in enumerate(suspects):
            if waits[place]:
                continue
            if found := self._look_at(kind, row):
                atoms, there = found.cure.moves
                places = np.vstack([there, xyz[atoms]])
                if len(close_pairs(places, moving, _ATOMS_APART)[0]):
                    waits[place] = True
                    continue
                wave.append(found)
                moving = np.vstack([moving, places])
                waits[place + 1 + close_pairs(alphas[place + 1 :], places, _APART)[0]] = True
            self._done += 1
            if self._progress:
                self._progress(self._done, self._total)
        self._make(wave)
        return [each for each, waiting in zip(suspects, waits.tolist(), strict=True) if waiting]

    def _look_at(self, kind: Kind, row: int) -> _Cure | None:
        """With its cure, if that is to be made."""
        rows = self._together(row)
        self._seen[KINDS.index(kind), rows] = True
        for each in rows.tolist():
            self._declined.pop((kind, each), None)
        try:
            look = look_closer(self.findings, kind, rows)
        except PhisicalError as refusal:
            why = str(refusal).partition(": ")[2].capitalize()
            self._declined[kind, row] = Change(row, kind, False, why, copies=tuple(rows[1:].tolist()))
            return None
        cure = likelier_cure(look)
        if cure and not cure.harm and likelier_cure(look, MARGIN):
            return _Cure(kind, rows, look, cure)
        self._decline(kind, rows, look, cure)
        return None

    def _decline(self, kind: Kind, rows: NDArray, look: CloserLook, cure: Suggestion | None) -> None:
        why = verdict(kind, look, cure, named=True) + ", but not by a clear margin" * bool(cure and not cure.harm)
        row, *copies = rows.tolist()
        both = _light(look.present), cure and _light(cure)
        self._declined[kind, row] = Change(row, kind, False, why, *both, copies=tuple(copies))

    def _make(self, wave: list[_Cure]) -> None:
        before = self.findings
        while wave:
            xyz = before.assessment.xyz.copy()
            for *_, cure in wave:
                atoms, there = cure.moves
                xyz[atoms] = there
            after = before.moved(xyz)
            harms = [relapse(before, after, kind, rows) for kind, rows, *_ in wave]
            if after.assessment.topology is not before.assessment.topology and len(wave) > 1:
                for each in wave:  # to find which one it was
                    self._make([each])
                return
            for (kind, rows, look, cure), harm in zip(wave, harms, strict=True):
                if harm:
                    self._decline(kind, rows, look, replace(cure, harm=harm))
            if not any(harms):
                self._keep(wave, after)
                return
            wave = [each for each, harm in zip(wave, harms, strict=True) if not harm]

    def _keep(self, wave: list[_Cure], after: Findings) -> None:
        topology, old, new = after.assessment.topology, self.findings.assessment.xyz, after.assessment.xyz
        atoms = np.concatenate([cure.moves[0] for *_, cure in wave])
        atoms = atoms[distances(old[atoms], new[atoms]) >= _NOTICED_FROM]
        alphas = new[topology.anchors(np.arange(len(topology)))]
        self._seen[:, close_pairs(np.vstack([old[atoms], new[atoms]]), alphas, _NOTICED_WITHIN)[1]] = False
        for kind, rows, look, cure in wave:
            self._seen[KINDS.index(kind), rows] = True
            self._repairs[KINDS.index(kind), rows] += 1
            why, (row, *copies) = verdict(kind, look, cure, named=True), rows.tolist()
            self.made.append(
                Change(row, kind, True, why, _light(look.present), _light(cure), old[cure.atoms], tuple(copies))
            )
        self.findings = after


def _light(suggestion: Suggestion) -> Suggestion:
    """Without the coordinates of the whole model that it was made for."""
    return replace(suggestion, made_for=None)


def _record(result: Result, change: Change) -> dict[str, Any]:
    record = dict.fromkeys(CHANGE_FIELDS) | result.label(change.row)._asdict()
    record["copies"] = "; ".join(map(str, FullResult.of(result).labels(np.array(change.copies, int))))
    record |= {"part": change.kind.name, "change": MADE if change.made else DECLINED, "why": f"{change.why}."}
    for prefix, each in (("before_", change.before), ("", change.after)):
        for name in _FIGURES if each else ():
            value = getattr(each, name)
            record[prefix + name] = (
                (None if np.isnan(value) else round(value, 3)) if isinstance(value, float) else value
            )
    if change.after and change.old_xyz is not None:
        record["residues_moved"] = len(change.after.rows)
        record["largest_shift"] = round(float(distances(change.old_xyz, change.after.xyz).max()), 2)
    return record
