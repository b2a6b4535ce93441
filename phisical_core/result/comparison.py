"""Two rounds of one model: which problems are fixed, new or remain. A problem is an outlier or a named mistake."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import PhisicalError
from ..files import PathLike
from ..geometry import distances
from ..kinds import KINDS
from ..mixtures import DEFAULT_STEP, ModelSet, Query
from ..rounds import Marks, match_residues, outline_of
from ..structure import CARBON, Label, neighbours_of
from ..verdicts import OUTLIER
from .checking import full_check
from .full import FullResult
from .result import Result
from .summary import figures

CHANGES = ("new", "remains", "fixed")
# A problem whose residue, or whose angles, the later model no longer has is not fixed.
REMOVED = "removed"
_BESIDE = 5.0  # Å from an atom of a residue
# In Å, summed over the atoms that near: several times what rounding the coordinates to 0.01 Å makes.
_CHANGED_FROM = 0.2
_STATE = ("category", "bits", "check", "mistake", "why")
COMPARISON_FIELDS = (
    *Label._fields,
    "change",
    *_STATE,
    "reviewed",
    "comment",
    *(f"before_{name}" for name in (*Label._fields, *_STATE)),
    "note",
    "later",
)


class _Side(NamedTuple):
    """One of the two models. Arrays run over its residues, and have a last entry for "none", which is index -1."""

    row: NDArray  # the one that stands for the residue: a problem if it has one, and if possible one not reviewed
    outlier: NDArray
    named: NDArray
    reported: NDArray

    @property
    def problem(self) -> NDArray:
        return self.outlier | self.named


class _Pairs(NamedTuple):
    """Each residue of either model once, by its index into each side."""

    before: NDArray
    after: NDArray
    removed: NDArray


@dataclass(frozen=True, eq=False)
class Comparison:
    """`before` and `after` are the two results. Of an ensemble, a residue is a problem if it is one in any model."""

    before: FullResult
    after: FullResult

    def __repr__(self) -> str:
        return f"<Comparison of {self.before.source!r} with {self.after.source!r}>"

    def records(self, changes: Iterable[str] = CHANGES, most: int | None = None) -> list[dict[str, Any]]:
        """A dict under `COMPARISON_FIELDS` for each residue with one of these changes, or for the worst `most` of each.

        `REMOVED` may be among them. A residue that the later model lacks has its earlier labels.

        >>> comparison.records(["new"], most=10)
        """
        return [record for change in changes for record in self._records(change, most)]

    def summary(self) -> dict[str, Any]:
        """The counts, each whole-model figure before and after, and the residues that only one model has.

        >>> comparison.summary()["figures"]["outlier"]["change"]
        """
        before, after = self._sides
        pairs = self._pairs
        of_kind = {"outliers": (before.outlier, after.outlier), "mistakes": (before.named, after.named)}
        first, second = figures(self.before.summary()), figures(self.after.summary())
        only_before, only_after = pairs.before[pairs.after < 0], pairs.after[pairs.before < 0]
        return {
            "before": self.before.source,
            "after": self.after.source,
            **_counts(self._changes),
            **{name: _counts(self._classify(*flags)) for name, flags in of_kind.items()},
            "matched": int(np.count_nonzero((pairs.before >= 0) & (pairs.after >= 0))),
            "unmatched": {
                "before": _names(self.before, before.row[only_before]),
                "after": _names(self.after, after.row[only_after]),
            },
            "figures": {name: _change(first[name], second[name]) for name in first},
        }

    @cached_property
    def new_rows(self) -> NDArray:
        """The rows of `after` that are new problems, one for each residue and worst first; not those reviewed."""
        rows = self.rows("new")
        return rows[~self.after.reviewed[rows]]

    @cached_property
    def newly_named_rows(self) -> NDArray:
        """The rows of `after` with a kind of mistake that they had not, even if another problem `remains`."""
        found = np.zeros(len(self.after.bits), bool)
        partner = np.full(len(self._sides[1].row), -1)
        partner[self._pairs.after] = self._pairs.before
        partner_of_row = partner[self.after.findings.places.of_row]
        for kind in KINDS:
            before, after = (each.chances.named_as(kind.name) for each in (self.before, self.after))
            found |= after & ~_residues_with(self.before, before)[partner_of_row]
        asked = np.isin(self._pairs.after, self.after.findings.places.of_row[found])
        found &= ~np.isin(self.after.findings.places.of_row, self._pairs.after[self._untouched(asked)])
        return self.after.rows[found[self.after.rows] & ~self.after.reviewed[self.after.rows]]

    def rows(self, change: str) -> NDArray:
        """The rows of `after` for one of `CHANGES`, in the order of `records`.

        >>> comparison.after.records(comparison.rows("new"))
        """
        return self._sides[1].row[self._pairs.after[self._ranked(change)]]

    @cached_property
    def _sides(self) -> tuple[_Side, _Side]:
        return _side(self.before), _side(self.after)

    @cached_property
    def _pairs(self) -> _Pairs:
        outlines = [
            outline_of(each.assessment.conformation, each.findings.places) for each in (self.before, self.after)
        ]
        partner = match_residues(outlines[0], outlines[1])
        added = np.setdiff1d(np.arange(len(outlines[1].sequence)), partner)
        first, second = np.append(np.arange(len(partner)), np.full(len(added), -1)), np.append(partner, added)
        before, after = self._sides
        shown = np.where(second >= 0, after.reported[second], before.reported[first])
        first, second = first[shown], second[shown]
        removed, asked = second < 0, before.problem[first] & (second >= 0)
        removed[asked] = self._lost_its_angles(before.row[first[asked]], after.row[second[asked]])
        return _Pairs(first, second, removed)

    def _lost_its_angles(self, then: NDArray, now: NDArray) -> NDArray:
        """Whether a part that was at fault has fewer angles, as a side chain has that was cut back."""
        first, second = self.before.assessment, self.after.assessment
        lost = np.isfinite(first.torsions.scored[:, then]) & np.isnan(second.torsions.scored[:, now])
        same_type = first.topology.restype[then] == second.topology.restype[now]
        return np.where(
            self.before.findings.causes.main_chain[then], lost[:3].any(axis=0), lost[3:].any(axis=0) & same_type
        )

    @cached_property
    def _changes(self) -> dict[str, NDArray]:
        return self._classify(*(side.problem for side in self._sides))

    def _classify(self, before: NDArray, after: NDArray) -> dict[str, NDArray]:
        """A mask over the pairs for each change, from a mask over the residues of each side."""
        pairs = self._pairs
        was, now = before[pairs.before], after[pairs.after]
        # A chance near the limit can cross it with its chain's prior. That neither mends nor makes a mistake.
        untouched = self._untouched(was != now)
        was, now = was | untouched, now | untouched
        gone = was & ~now
        return {"new": now & ~was, "remains": was & now, "fixed": gone & ~pairs.removed, REMOVED: gone & pairs.removed}

    def _untouched(self, asked: NDArray) -> NDArray:
        """Of a mask over the pairs, those in and beside which no atom has moved, come or gone."""
        pairs = self._pairs
        untouched = asked & (pairs.before >= 0) & (pairs.after >= 0)
        if untouched.any():
            then, now = _crowding(self.before, pairs.before[untouched]), _crowding(self.after, pairs.after[untouched])
            untouched[untouched] = np.abs(now - then).max(axis=1) < _CHANGED_FROM
        return untouched

    def _ranked(self, change: str) -> NDArray:
        """Indices into the pairs: named mistakes first, then by bits, in the model that has the problem."""
        chosen, side = np.flatnonzero(self._changes[change]), int(change in ("new", "remains"))
        result, rows = (self.before, self.after)[side], self._sides[side].row[self._pairs[side][chosen]]
        return chosen[np.argsort(result.urgency[rows], kind="stable")]

    def _records(self, change: str, most: int | None) -> list[dict[str, Any]]:
        chosen, (before, after) = self._ranked(change)[:most], self._sides
        thens = _states(self.before, before.row[self._pairs.before[chosen]])
        nows = _states(self.after, after.row[self._pairs.after[chosen]])
        return [_record(change, then, now) for then, now in zip(thens, nows, strict=True)]


def compare(
    before: Any,
    after: Any,
    query: str | Query | None = None,
    step: float = DEFAULT_STEP,
    models: PathLike | ModelSet | None = None,
    marks: Marks | PathLike | None = None,
) -> Comparison:
    """Compare two rounds of a model. Each is a `Result`, which is taken as it is, or anything that `check` takes.

    Residues are matched by sequence and geometry, so the format, frame, chain names and numbering may all differ.

    Args:
        before, after: the earlier and the later model.
        query, step, models: as for `check`, with `step` in degrees. They apply to a model that is not yet a `Result`.
        marks: `Marks` or their file, for both. Without, a later model that has none gets those of the earlier one.

    Example:
        >>> comparison = pc.compare("model.pdb", "next.pdb")
        >>> [row["number"] for row in comparison.records(["new"])]
    """
    first, second = (
        FullResult.of(each) if isinstance(each, Result) else full_check(each, query, step, models)
        for each in (before, after)
    )
    one, other = first.criteria, second.criteria
    if (one.query, one.models.digest) != (other.query, other.models.digest):
        raise PhisicalError(f"{first.source} and {second.source} were judged by different queries or models")
    if marks is not None:
        first = first.with_marks(marks)
    if marks is not None or second.marks == Marks():
        second = second.with_marks(first.marks)
    return Comparison(first, second)


def _side(result: FullResult) -> _Side:
    place, count = result.findings.places.of_row, len(result.findings.places.first_row) + 1
    outlier, named = result.category == OUTLIER, result.named
    order = np.lexsort((result.urgency, result.reviewed, ~(outlier | named), place))
    row = np.append(order[np.searchsorted(place[order], np.arange(count - 1))], -1)
    return _Side(row, *(_residues_with(result, rows) for rows in (outlier, named, result.rows)))


def _crowding(result: FullResult, residues: NDArray) -> NDArray:
    """For each heavy atom of some residues, (residues, 14): how far others reach in to `_BESIDE`, in all conformers.

    It needs no common frame, and no matching of ligands. An atom counts by its element, which tells an O from an N.
    """
    topology, xyz, places = result.assessment.topology, result.assessment.xyz, result.findings.places
    rows = np.flatnonzero(np.isin(places.of_row, residues))
    row, slot = np.nonzero(topology.heavy[rows] >= 0)
    points = xyz[topology.heavy[rows[row], slot]]
    near = neighbours_of(topology, xyz, points, _BESIDE, topology.contact_group[rows[row]])
    depth = (_BESIDE - distances(points[near.centre], near.xyz)) * topology.element[near.atom] / CARBON
    crowding = np.zeros((len(places.first_row), topology.heavy.shape[1]))
    np.add.at(crowding, (places.of_row[rows[row]], slot), np.bincount(near.centre, depth, len(points)))
    return crowding[residues]


def _residues_with(result: FullResult, rows: NDArray) -> NDArray:
    """A mask as in `_Side`, of the residues that have any of these rows."""
    places = result.findings.places
    return np.bincount(places.of_row[rows], minlength=len(places.first_row) + 1) > 0


def _states(result: FullResult, rows: NDArray) -> list[dict[str, Any] | None]:
    """None for row -1."""
    names = (*Label._fields, *_STATE, "reviewed", "later", "comment")
    values = zip(*result.columns(names, rows[rows >= 0]).values(), strict=True)
    lapsed = result.review.lapsed
    return [
        dict(zip(names, next(values), strict=True), lapsed=lapsed.get(row)) if row >= 0 else None
        for row in rows.tolist()
    ]


def _record(change: str, then: dict[str, Any] | None, now: dict[str, Any] | None) -> dict[str, Any]:
    record: dict[str, Any] = dict.fromkeys(COMPARISON_FIELDS, "") | {
        "change": change,
        "reviewed": False,
        "later": False,
    }
    record |= dict.fromkeys(("bits", "before_bits", "before_model", "before_number"))
    notes = []
    if then:
        record |= {f"before_{name}": then[name] for name in (*Label._fields, *_STATE)}
        record |= {name: then[name] for name in Label._fields}
    if now:
        record |= {name: value for name, value in now.items() if name in record}
        notes += [f"mark lapsed: {now['lapsed']}"] * bool(now["lapsed"])
    if not (then and now):
        notes.append(f"not in the {'later' if then else 'earlier'} model")
    elif change == REMOVED:
        notes.append("the angles at fault can no longer be measured")
    elif then["residue"] != now["residue"]:
        notes.append(f"was {then['residue']}")
    elif not all(state["mistake"] or state["category"] == "outlier" for state in (then, now)) and change == "remains":
        notes.append("near the limit, and nothing changed in or beside it")
    return record | {"note": "; ".join(notes)}


def _counts(masks: dict[str, NDArray]) -> dict[str, int]:
    return {change: int(mask.sum()) for change, mask in masks.items()}


def _names(result: FullResult, rows: NDArray) -> list[str]:
    return [str(label._replace(altloc="")) for label in result.labels(rows)]


def _change(before: float | None, after: float | None) -> dict[str, float | None]:
    change = None if before is None or after is None else round(after - before, 2)
    return {"before": before, "after": after, "change": change}
