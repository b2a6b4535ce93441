"""A kind of mistake, the chances of all kinds in one conformation, and the mistakes that those name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ..maps import MapFit
from ..structure import Conformation, moved_atoms, read_only
from ..verdicts import Assessment
from .weights import Weights, load_weights

NAMED_FROM = 0.5  # a mistake is named from this chance on
# Where more than this share of the atoms moved, finding what they disturbed costs more than it saves.
_AFRESH_FROM = 0.1

Owner = TypeVar("Owner")
Value = TypeVar("Value")


class Mistake(NamedTuple):
    """One thing that is probably built wrongly."""

    kind: "Kind"
    rows: tuple[int, ...]  # rising; several for a stretch
    chance: float  # from 0 to 1: the highest of its rows'
    name: str  # such as "flipped peptide"


class Marker(NamedTuple):
    """How a viewer shows the mistakes of one kind in n rows. Coordinates are in Å."""

    halos: NDArray  # (n, 3)
    stalks: NDArray = np.empty((0, 2, 3))  # sticks that tie the halos to the chain; left out in a close-up
    cures: NDArray = np.empty((0, 2, 3))  # none, or for each row a bond where it belongs, with a ball on its end


class HydrogenBond(NamedTuple):
    """One that a part of a residue makes, or its bond to a metal. `str` gives it in words."""

    atom: str  # its own, by name
    role: str  # it gives the hydrogen "to" its partner, takes it "from" that, or either ("with"); or is "on" a metal
    partner: str  # such as "OG of SER A 12"
    length: float  # Å between the two heavy atoms
    ends: tuple[tuple[float, ...], ...]  # where those are, its own first
    partner_atom: int  # index into the structure; for a symmetry mate, that of the original

    def __str__(self) -> str:
        return f"{self.atom} {self.role} {self.partner} ({self.length:.1f} A)"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Kind:
    """All that the rest of the program knows of a kind of mistake. Each package in `kinds/` makes one."""

    name: str  # in `NAME_chance`, `NAME_mistakes`, the file of its weights and the option `part`
    noun: str  # what a summary counts, such as "side chain"
    subject: str  # as seen from a row, after "a wrong": "peptide before it"

    # Its chances. `examine` is costly and local, so it follows edits; `weigh` is cheap and sees the whole structure.
    # (conformation, weights, rows) to findings (len(rows), columns), which must not depend on the other rows asked for
    examine: Callable[[Conformation, Weights, NDArray], NDArray]
    # (conformation, earlier xyz, indices of the atoms that moved) to the rows whose findings may have changed
    disturbed: Callable[[Conformation, NDArray, NDArray], NDArray]
    # (conformation, weights, the findings of all rows) to chances (rows,), NaN where it cannot be judged
    weigh: Callable[[Conformation, Weights, NDArray], NDArray]
    has_prior: bool = True  # whether `weigh` goes by how common mistakes are in the whole model
    informed_by: tuple["Kind", ...] = ()  # kinds whose findings `weigh` is given too, in columns after its own
    # The rows of each mistake to name, none of them twice. By default each row from `NAMED_FROM` on is one.
    find: Callable[["Chances"], Sequence[NDArray]] | None = None

    # The short names of the mistakes that begin at some rows; and mistakes' sentences, in ASCII with no full stop.
    names: Callable[["Chances", NDArray], list[str]]
    sentences: Callable[["Chances", Sequence[Mistake]], list[str]]
    marker: Callable[["Chances", NDArray], Marker]  # of every row of some mistakes
    # Where no list of repairs can show it: lines of fixed width that set what is built beside what is likely.
    comparison: Callable[["Chances", Mistake], list[str]] | None = None
    second_opinion: Callable[["Chances", Mistake, MapFit], str] | None = None  # and a map's, as one more sentence
    # Row fields beside its chance, by name: their type, and the plain values of some rows.
    fields: Mapping[str, tuple[type, Callable[["Chances", NDArray], list]]] = field(default_factory=dict)

    # A higher one comes first in Next whatever the chances, and has to be mended before a lower one in its rows.
    precedence: int = 0
    main_chain: bool = False  # whether a close-up is of that, or of the side chain
    flat_group: bool = False  # whether it faces the group that the marker is on, and so its hydrogen bonds
    checks: tuple[str, ...] = ()  # whose failure points to it, where nothing is named
    # For each row, the one whose mistake of this kind accounts for its problem; else itself.
    causes: Callable[[Assessment, "Chances"], NDArray] | None = None
    # (a `repair.Setting`, a row) to a `repair.CloserLook`; None if only rebuilding mends it
    repairs: Callable[[Any, int], Any] | None = None

    version: int | None = None  # of its weights; None if it has learnt nothing
    # The module with `learn(corpus, seed, effort) -> Weights`, by name: it needs jax, and no viewer has it.
    trainer: str | None = None
    # Its columns in the table of labels: the words that each may hold, or none for numbers.
    labels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Kind {self.name!r}>"

    @property
    def weights(self) -> Weights:
        return Weights(self.name, 0, {}) if self.version is None else load_weights(self.name, self.version)

    def to_weigh(self, findings: Mapping[str, NDArray]) -> NDArray:
        """What `weigh` is given, of the findings of all kinds."""
        own = findings[self.name]
        return np.hstack([own, *(findings[other.name] for other in self.informed_by)]) if self.informed_by else own


@dataclass(frozen=True, eq=False)
class Chances:
    """For each kind of mistake, the chance of one in each row: from 0 to 1, or NaN where it cannot be judged.

    `chances["peptide"]` and `chances.peptide` are the same array, of shape (rows,).
    """

    kinds: tuple[Kind, ...]
    values: NDArray  # (kinds, rows)
    conformation: Conformation = field(repr=False)
    findings: Mapping[str, NDArray] = field(repr=False)  # by the kind's name: what `examine` gave for every row
    _kept: dict[str, NDArray] = field(default_factory=dict, repr=False)  # by the kind's name: see `kept`
    unnamed: NDArray | None = field(default=None, repr=False, kw_only=True)  # a mask of rows in which nothing is named

    def __getitem__(self, name: str) -> NDArray:
        return self.values[self._index(name)]

    def __getattr__(self, name: str) -> NDArray:
        if name not in vars(self).get("findings", ()):
            raise AttributeError(f"no kind of mistake is called {name!r}")
        return self[name]

    @cached_property
    def highest(self) -> NDArray:
        """The highest of each row's chances."""
        return read_only(np.fmax.reduce(self.values))

    @cached_property
    def first_rows(self) -> NDArray:
        """Shape (kinds, rows): the first row of the named mistake that holds each row, or -1."""
        first = np.where(self.values >= NAMED_FROM, np.arange(self.values.shape[1]), -1)
        for index, found in self._found.items():
            first[index] = -1
            for start, rows in found.items():
                first[index, rows] = start
        if self.unnamed is not None:
            for starts in first:
                starts[np.isin(starts, starts[self.unnamed])] = -1
        return first

    @cached_property
    def named(self) -> NDArray:
        """Whether each row is in a named mistake."""
        return read_only(self.first_rows.max(axis=0) >= 0)

    def named_as(self, name: str) -> NDArray:
        """Whether each row is in a named mistake of one kind."""
        return self.first_rows[self._index(name)] >= 0

    @cached_property
    def priority(self) -> NDArray:
        """Shape (kinds, rows): higher for the mistake to see to first, by precedence and then chance; else -inf."""
        chance = self.values.astype(float)
        for index, found in self._found.items():
            for rows in found.values():
                chance[index, rows] = np.nanmax(chance[index, rows])
        precedence = np.array([kind.precedence for kind in self.kinds])
        return np.where(self.first_rows >= 0, 2 * precedence[:, None] + chance, -np.inf)

    def rows_of(self, kind: Kind, rows: NDArray) -> NDArray:
        """Every row of the named mistakes of one kind that hold any of these rows, rising."""
        first = self.first_rows[self._index(kind.name)]
        wanted = np.zeros(len(first) + 1, bool)
        wanted[first[rows]] = True
        return np.flatnonzero(wanted[first] & (first >= 0))

    def one_row_each(self, rows: NDArray) -> NDArray:
        """Of these rows, which must rise, the first that each named mistake holds."""
        chosen = np.zeros(len(rows), bool)
        for first in self.first_rows[:, rows]:
            starts, places = np.unique(first, return_index=True)
            chosen[places[starts >= 0]] = True
        return rows[chosen]

    def mistakes(self, rows: NDArray, only: Callable[[Kind], object] = bool) -> list[Mistake]:
        """The named mistakes that hold any of these rows, each once, the one to see to first coming first.

        Naming takes time, so `only` can leave kinds out.
        """
        found = []
        for index, kind in enumerate(self.kinds):
            first = self.first_rows[index, rows]
            if only(kind) and len(starts := np.flatnonzero(np.bincount(first[first >= 0]))):
                stretches, values = self._found.get(index), self.values[index]
                for start, name in zip(starts.tolist(), kind.names(self, starts), strict=True):
                    held = tuple(stretches[start].tolist()) if stretches else (start,)
                    chance = np.nanmax(values[stretches[start]]) if stretches else values[start]
                    found.append(Mistake(kind, held, float(chance), name))
        return sorted(found, key=lambda mistake: (-mistake.kind.precedence, -mistake.chance))

    def names(self, rows: NDArray) -> list[str]:
        """What is named in each row, such as "flipped peptide", or an empty string."""
        return _by_row(rows, {mistake: mistake.name for mistake in self.mistakes(rows)}, "; ")

    def sentences(self, rows: NDArray) -> list[str]:
        """What a builder would say of each row's mistakes, with their chances, or an empty string."""
        said = dict.fromkeys(self.mistakes(rows), "")
        for kind in self.kinds:
            if own := [mistake for mistake in said if mistake.kind is kind]:
                said.update(zip(own, kind.sentences(self, own), strict=True))
        return _by_row(rows, said, ". ")

    def kept(self, name: str, rows: NDArray, columns: int, work: Callable[[NDArray], NDArray]) -> NDArray:
        """`work(rows)`, of shape (rows, columns): the one costly thing that a kind needs for few rows.

        A row is worked out when first asked for, and again only after a move that has `disturbed` it.
        """
        if name not in self._kept:
            self._kept[name] = np.full((self.values.shape[1], columns), np.nan, np.float32)
        kept = self._kept[name]
        if len(unknown := rows[np.isnan(kept[rows, 0])]):
            kept[unknown] = work(unknown)
        return kept[rows]

    def of_models(self, rows: slice, conformation: Conformation) -> "Chances":
        """Those of some whole models, which make up another conformation."""
        findings = {name: found[rows] for name, found in self.findings.items()}
        return Chances(self.kinds, self.values[:, rows], conformation, findings)

    @cached_property
    def _found(self) -> dict[int, dict[int, NDArray]]:
        """For each kind that finds its own mistakes: the rows of each, by the first."""
        return {
            index: {int(rows.min()): np.sort(rows) for rows in kind.find(self)}
            for index, kind in enumerate(self.kinds)
            if kind.find
        }

    def _index(self, name: str) -> int:
        return {kind.name: index for index, kind in enumerate(self.kinds)}[name]


def estimate_chances(
    conformation: Conformation, kinds: tuple[Kind, ...], earlier: Chances | None = None, prior_of: Chances | None = None
) -> Chances:
    """The chances of every row. Given `earlier` ones of the same topology, only what has moved is examined again.

    With `prior_of`, other chances of that topology, mistakes are taken to be as common as they were there.
    """
    if earlier and earlier.conformation is conformation:
        return earlier
    moved = None if earlier is None else _few_moved(conformation, earlier.conformation)
    findings, kept = {}, {}
    for kind in kinds:
        if earlier is None or moved is None:
            found = kind.examine(conformation, kind.weights, np.arange(len(conformation.topology)))
        else:
            found = earlier.findings[kind.name].copy()
            rows = kind.disturbed(conformation, earlier.conformation.xyz, moved) if len(moved) else moved
            if len(rows):
                found[rows] = kind.examine(conformation, kind.weights, rows)
            if kind.name in earlier._kept:
                kept[kind.name] = earlier._kept[kind.name].copy()
                kept[kind.name][rows] = np.nan
        findings[kind.name] = found
    if prior_of and earlier and prior_of.conformation.topology is conformation.topology:
        values = earlier.values.copy()
        for index, kind in enumerate(kinds):
            now, then = kind.to_weigh(findings), kind.to_weigh(earlier.findings)
            if not kind.has_prior:
                values[index] = kind.weigh(conformation, kind.weights, now)
                continue
            changed = ((now != then) & ~(np.isnan(now) & np.isnan(then))).any(axis=1)
            mixed = np.where(changed[:, None], now, kind.to_weigh(prior_of.findings))
            values[index, changed] = kind.weigh(prior_of.conformation, kind.weights, mixed)[changed]
    else:
        values = np.array(
            [kind.weigh(conformation, kind.weights, kind.to_weigh(findings)) for kind in kinds], np.float32
        )
    return Chances(kinds, read_only(values), conformation, findings, kept)


def weights_digest(kinds: Sequence[Kind]) -> str:
    """Eight hexadecimal digits that tell one training of the networks from another."""
    return f"{sum(kind.weights.checksum for kind in kinds) % 2**32:08x}"


def in_ten(chance: float) -> str:
    """A chance as a builder would say it: "9 in 10". It never claims certainty, either way."""
    return "under 1 in 10" if chance < 0.05 else f"{min(int(10 * chance + 0.5), 9)} in 10"


def remembered(work: Callable[[Owner], Value]) -> Callable[[Owner], Value]:
    """Like `functools.cache`, but it keeps no argument alive. The value must not refer to the argument."""
    known: WeakKeyDictionary[Owner, Value] = WeakKeyDictionary()

    @wraps(work)
    def recall(owner: Owner) -> Value:
        if owner not in known:
            known[owner] = work(owner)
        return known[owner]

    return recall


def _few_moved(now: Conformation, before: Conformation) -> NDArray | None:
    """The indices of the atoms that moved, or None if all had better be done afresh."""
    if now.topology is not before.topology:
        return None
    moved = np.flatnonzero(moved_atoms(before.xyz, now.xyz))
    return moved if len(moved) <= _AFRESH_FROM * len(now.xyz) else None


def _by_row(rows: NDArray, texts: Mapping[Mistake, str], separator: str) -> list[str]:
    said: dict[int, list[str]] = {}
    for mistake, text in texts.items():
        for row in mistake.rows:
            said.setdefault(row, []).append(text)
    return [separator.join(said.get(row, ())) for row in rows.tolist()]
