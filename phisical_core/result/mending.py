"""`mend`: every repair that is clearly likelier than what is built and does no harm, in turn, until none is left."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import PhisicalError
from ..files import PathLike
from ..geometry import distances
from ..kinds import KINDS
from ..maps import NO_DENSITY_BELOW, Map
from ..mistakes import NAMED_FROM, Kind
from ..repair import Suggestion
from ..rounds import Marks
from ..structure import Label, close_pairs, with_images
from ..verdicts import OUTLIER_BELOW
from ..workers import are_forked, in_parallel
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
# Å. A repair is worked out beside others only if they move nothing this near its CA, or the atoms that it moves,
# in the model or in a symmetry mate.
_APART, _ATOMS_APART = 12.0, 6.0
_NOTICED_FROM, _NOTICED_WITHIN = 0.5, 8.0  # Å: a move that gets the suspects near it another look
# Suspects in a wave that repay the start of one more process. With more than eight, the rest of the work is the limit.
_FOR_EACH_FORKED, _FOR_EACH_SPAWNED, _MOST_JOBS = 40, 200, 8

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


class _Look(NamedTuple):
    """What a closer look has found, as plain data that a worker process can hand back."""

    place: int  # among the suspects of its wave
    rows: NDArray  # the one that was looked at, and its copies
    why: str
    present: Suggestion | None = None
    cure: Suggestion | None = None
    is_clear: bool = False  # the cure is to be made


class _Cure(NamedTuple):
    kind: Kind
    rows: NDArray
    present: Suggestion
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
    jobs: int = 1,
) -> Mended:
    """Make every repair that is likelier than what is built by a clear margin, and does no harm.

    `source` is anything that `check` takes, or a `Result`, of which only the reported rows are mended. With a `map`
    the repairs are refined and weighed in it. Residues with `marks` are left alone. `progress` is called with how
    many suspects have been looked at, and how many there are so far. The source is not changed.
    The unconfident residues of a prediction are left alone too: `predicted` is as for `check`.
    Copies of a chain that are built alike get one repair, in their mean density, unless `copies` is False.
    The suspects are looked at on up to `jobs` processes, which leaves the outcome as it is but for rounding.

    >>> mended = pc.mend("model.pdb", map="refined.mtz")
    >>> mended.save("mended.pdb")
    """
    if jobs < 1:
        raise PhisicalError(f"jobs must be at least 1, not {jobs}")
    result = source if isinstance(source, Result) else check(source)
    result = result if map is None else result.with_map(map)
    result = result if marks is None else result.with_marks(marks)
    result = result if predicted is None else result.with_prediction(predicted)
    full = FullResult.of(result)
    mender = _Mender(full.findings.with_prior_kept(), full.rows, progress, copies, min(jobs, _MOST_JOBS))
    while suspects := mender.suspects():
        mender.work_through(suspects)
    mended = result.moved(mender.findings.assessment.xyz) if mender.made else result
    return Mended(mended, (*mender.made, *mender.declined()))


class _Mender:
    """Repairs that lie far apart are worked out on the same coordinates and made together, so the time is linear."""

    def __init__(self, findings: Findings, rows: NDArray, progress: Progress | None, copies: bool, jobs: int) -> None:
        self.findings, self._rows, self._progress, self._copies, self._jobs = findings, rows, progress, copies, jobs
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
        rows = self._rows[~self.findings.review.marked[self._rows]]
        named = self.findings.chances.mistakes(rows, lambda kind: not kind.repairs)
        left = {(each.kind, each.rows[0]): each for each in named}
        for kind, row in list(left):
            if mistake := left.pop((kind, row), None):
                why = f"{kind.sentences(self.findings.chances, [mistake])[0]}: it has to be rebuilt"
                others = _together(self.findings, self._wanted, self._copies, row)[1:]
                copies = tuple(each for each in others.tolist() if left.pop((kind, each), None))
                yield Change(row, kind, False, why, copies=copies)

    def _wave(self, suspects: list[tuple[Kind, int]]) -> list[tuple[Kind, int]]:
        """Make the repairs that do not meet, and return the suspects that have to wait for those."""
        topology, xyz = self.findings.assessment.topology, self.findings.assessment.xyz
        rows = np.array([row for _, row in suspects])
        alphas, groups = xyz[topology.anchors(rows)], topology.contact_group[rows]
        waits, wave, moving, moving_in = np.zeros(len(suspects), bool), [], alphas[:0], groups[:0]
        with closing(self._looks(suspects, waits)) as looks:
            for look in looks:
                if waits[place := look.place]:  # since a worker was handed it
                    continue
                if found := self._noted(suspects[place][0], look):
                    places, within = self._stirred(*found.cure.moves)
                    if len(close_pairs(places, moving, _ATOMS_APART, within, moving_in)[0]):
                        waits[place] = True
                        continue
                    wave.append(found)
                    moving, moving_in, later = np.vstack([moving, places]), np.append(moving_in, within), place + 1
                    waits[later + close_pairs(places, alphas[later:], _APART, within, groups[later:])[1]] = True
                self._done += 1
                if self._progress:
                    self._progress(self._done, self._total)
        if wave:
            self._make(wave)
        return [each for each, waiting in zip(suspects, waits.tolist(), strict=True) if waiting]

    def _stirred(self, atoms: NDArray, there: NDArray) -> tuple[NDArray, NDArray]:
        """The places that a move empties and fills, in the model and in its mates; and the contact group of each."""
        topology, xyz = self.findings.assessment.topology, self.findings.assessment.xyz
        groups = np.tile(topology.atom_contact_group[atoms], 2)
        return with_images(topology, xyz, np.vstack([xyz[atoms], there]), _APART, groups)

    def _looks(self, suspects: list[tuple[Kind, int]], waits: NDArray) -> Generator[_Look, None, None]:
        """In their order, at those that need not wait by the time that their turn comes."""
        look_at, jobs = partial(_look_at, self.findings, self._wanted, self._copies), self._jobs
        if jobs > 1:
            jobs = min(jobs, len(suspects) // (_FOR_EACH_FORKED if are_forked() else _FOR_EACH_SPAWNED))
        due = ((place, KINDS.index(kind), row) for place, (kind, row) in enumerate(suspects) if not waits[place])
        yield look_at(next(due))  # what it works out for all looks is then there in every worker
        yield from in_parallel(look_at, due, jobs, ahead=2)

    def _noted(self, kind: Kind, look: _Look) -> _Cure | None:
        """Its cure, if that is to be made."""
        self._seen[KINDS.index(kind), look.rows] = True
        for row in look.rows.tolist():
            self._declined.pop((kind, row), None)
        if look.is_clear and look.present and look.cure:
            return _Cure(kind, look.rows, look.present, look.cure)
        self._decline(kind, look.rows, look.why, look.present, look.cure)
        return None

    def _decline(
        self, kind: Kind, rows: NDArray, why: str, present: Suggestion | None, cure: Suggestion | None
    ) -> None:
        row, *copies = rows.tolist()
        self._declined[kind, row] = Change(row, kind, False, why, present, cure, copies=tuple(copies))

    def _make(self, wave: list[_Cure]) -> None:
        """Those that would not hold are left out. The others lie too far from them to be tried again."""
        before = self.findings
        after = before.moved(self._cured(wave))
        if after.assessment.topology is not before.assessment.topology and len(wave) > 1:
            for each in wave:  # to find which one it was
                self._make([each])
            return
        holding = []
        for each in wave:
            if harm := relapse(before, after, each.kind, each.rows):
                harmful = replace(each.cure, harm=harm)
                why = verdict(each.kind, each.present, harmful, named=True)
                self._decline(each.kind, each.rows, why, each.present, harmful)
            else:
                holding.append(each)
        if holding:
            self._keep(holding, after if len(holding) == len(wave) else after.moved(self._cured(holding)))

    def _cured(self, wave: list[_Cure]) -> NDArray:
        xyz = self.findings.assessment.xyz.copy()
        for atoms, there in (each.cure.moves for each in wave):
            xyz[atoms] = there
        return xyz

    def _keep(self, wave: list[_Cure], after: Findings) -> None:
        topology, old, new = after.assessment.topology, self.findings.assessment.xyz, after.assessment.xyz
        atoms = np.concatenate([cure.moves[0] for *_, cure in wave])
        atoms = atoms[distances(old[atoms], new[atoms]) >= _NOTICED_FROM]
        places, within = self._stirred(atoms, new[atoms])
        alphas = new[topology.anchors(np.arange(len(topology)))]
        self._seen[:, close_pairs(places, alphas, _NOTICED_WITHIN, within, topology.contact_group)[1]] = False
        for kind, rows, present, cure in wave:
            self._seen[KINDS.index(kind), rows] = True
            self._repairs[KINDS.index(kind), rows] += 1
            why, (row, *copies) = verdict(kind, present, cure, named=True), rows.tolist()
            self.made.append(Change(row, kind, True, why, present, cure, old[cure.atoms], tuple(copies)))
        self.findings = after


def _together(findings: Findings, wanted: NDArray, copies: bool, row: int) -> NDArray:
    """The row, and the copies that are mended with it."""
    rows = with_copies(findings, np.array([row])) if copies else np.array([row])
    return rows[wanted[rows] | (rows == row)]


def _look_at(findings: Findings, wanted: NDArray, copies: bool, suspect: tuple[int, int, int]) -> _Look:
    place, index, row = suspect
    kind, rows = KINDS[index], _together(findings, wanted, copies, row)
    try:
        look = look_closer(findings, kind, rows)
    except PhisicalError as refusal:
        return _Look(place, rows, str(refusal).partition(": ")[2].capitalize())
    cure = likelier_cure(look)
    cure = cure.whole if cure and not cure.harm else cure  # one that does harm here need not be tried in its copies
    harmless = bool(cure and not cure.harm)
    is_clear = harmless and bool(likelier_cure(look, MARGIN))
    why = verdict(kind, look.present, cure, named=True) + ", but not by a clear margin" * (harmless and not is_clear)
    return _Look(place, rows, why, _light(look.present), cure and _light(cure), is_clear)


def _light(suggestion: Suggestion) -> Suggestion:
    """Without the whole model that it was made for."""
    return replace(suggestion, made_for=None, spread=None)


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
