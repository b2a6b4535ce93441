"""The data behind the HTML report's table of residues: a list for each field, which keeps a ribosome's page small."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..chemistry import SYMBOLS, TERMS
from ..errors import PhisicalError
from ..kinds import KINDS
from ..plots import Gallery
from ..result import FullResult
from ..verdicts import CATEGORIES, FAVORED, OUTLIER, categorise, shown_bits
from ..wording import bit_range, printable, remark, share_of_frames, with_symbols
from .problems import listed_rows

MOST_CURES = 25  # closer looks for a structure, of about 25 ms each

_NAMES = ("segment", "chain", "icode", "altloc", "residue", "comment")  # users' text
_AS_THEY_ARE = ("model", "number", "category", "borderline", "isomer", "rotamer", "mistake", "b_factor")
_MARKED = ("reviewed", "later")
_FITS = ("backbone_fit", "sidechain_fit")
_CHANCES = [f"{kind.name}_chance" for kind in KINDS]
_OF_KINDS = [name for kind in KINDS for name in kind.fields]
_FOR_WORDS = ("bits", "bits_low", "bits_high", "why", "note", "check")


def table_rows(result: FullResult) -> NDArray:
    """All reported rows: named mistakes first, then by rising bits.

    Reviewed ones come after the other problems, and a prediction's unconfident ones last. Copies that are built alike
    follow the one that is listed for them all.
    """
    rows, listed = result.most_urgent_first(result.rows), result.worklist
    place, leader = np.zeros(len(result.bits), int), np.arange(len(result.bits))
    place[rows] = np.arange(len(rows))
    for row, alike in zip(listed.tolist(), result.alike(listed), strict=True):
        leader[alike[result.named[alike] == result.named[row]]] = row
    rows = rows[np.lexsort((leader[rows] != rows, place[leader[rows]]))]
    problem = result.named[rows] | (result.category[rows] < FAVORED) | result.review.later[rows]
    return rows[np.lexsort((result.reviewed[rows] & problem, ~problem, result.unconfident[rows]))]


def look_closer(result: FullResult, leading: NDArray) -> dict[int, dict[str, Any]]:
    """By row, the records in which a list of repairs speaks: for the `leading` rows, then for the table's first."""
    listed, looks, rows = listed_rows(result), 0, []
    for row in dict.fromkeys([*leading.tolist(), *listed[result.named[listed]].tolist()]):
        if looks >= MOST_CURES:
            break
        for kind in (mistake.kind for mistake in result.chances.mistakes(np.array([row])) if mistake.kind.repairs):
            looks += 1
            with suppress(PhisicalError):  # what cannot be repaired keeps the screen's words
                result.answer(row, kind.name)
                rows.append(row)
    return {row: result.answered(row) for row in rows}


def residue_data(
    result: FullResult, rows: NDArray, gallery: Gallery, answered: dict[int, dict[str, Any]]
) -> dict[str, Any]:
    """What assets/residues.js reads. `answered` is from `look_closer`."""
    fields = result.columns(
        (*_NAMES, *_AS_THEY_ARE, *_MARKED, *_FITS, *_CHANCES, *_OF_KINDS, *_FOR_WORDS, *TERMS), rows
    )
    closer = [answered.get(row) for row in rows.tolist()]
    for place, record in enumerate(closer):
        if record:
            fields["why"][place] = record["why"]
            fields["mistake"][place] = record["mistake"] or fields["mistake"][place]  # which is then struck out
            for name in _CHANCES:
                fields[name][place] = record[name]
    sets, chosen, drawn = gallery.common_plots(rows)
    own = gallery.own_plots(rows[(result.category[rows] == OUTLIER) | result.named[rows] & ~result.unscored[rows]])
    compared = {row: "\n".join(map(printable, result.comparison(row))) for row in _first_of_stretches(result)}
    spans = zip(fields["bits_low"], fields["bits_high"], strict=True)
    remarks = (remark({"why": why, "note": note}) for why, note in zip(fields["why"], fields["note"], strict=True))
    columns = {
        **{name: _each(printable, fields[name]) for name in _NAMES},
        **{name: fields[name] for name in (*_AS_THEY_ARE, *_MARKED, *_FITS, *_OF_KINDS)},
        **{name: _percents(fields[name]) for name in _CHANCES},
        **_shares(result, rows),
        "cleared": [bool(record and record["cleared"] and not record["mistake"]) for record in closer],
        "unanswered": (_repairable(result)[rows] & ~np.isin(rows, list(answered))).tolist(),
        "unconfident": result.unconfident[rows].tolist(),
        "no density": result.lacks_density[rows].tolist(),
        "check": _each(with_symbols, fields["check"]),
        "place": rows.tolist(),
        "label": [printable(str(label)) for label in result.labels(rows)],
        "counted": np.isin(rows, result.residue_rows).tolist(),
        "mirrored": result.is_mirrored(rows).tolist(),
        "bits": _shown(fields["bits"]),
        "range": ["" if low is None else bit_range(low, high) for low, high in spans],
        "why": _each(lambda words: printable(with_symbols(words)), list(remarks)),
        "copies": _each(printable, result.copy_sentences(rows)),
        "comparison": [compared.get(row, "") for row in rows.tolist()],
        "plots": [own.get(row, 0) for row in rows.tolist()],
        "plotSet": (chosen + 1).tolist(),
    }
    checks = {with_symbols(name): result.check_bits(name)[rows] for name in result.criteria.checks}
    return {
        "columns": {name: _compact(values) for name, values in columns.items()},
        "categories": CATEGORIES,
        "kinds": [{"name": kind.name, "subject": kind.subject, "fields": list(kind.fields)} for kind in KINDS],
        "checks": {
            name: {"bits": _shown(bits.tolist()), "category": categorise(bits).tolist()}
            for name, bits in checks.items()
        },
        "terms": {
            term: {"symbol": SYMBOLS[term], "measured": _whole(np.array(fields[term], float)), "drawn": _whole(angles)}
            for term, angles in zip(TERMS, drawn, strict=True)
        },
        "plotSets": [[], *sets],
    }


def _first_of_stretches(result: FullResult) -> list[int]:
    """The first reported row of each mistake that has a comparison to show."""
    held = result.chances.first_rows[[bool(kind.comparison) for kind in KINDS]].max(axis=0, initial=-1) >= 0
    return result.mistakes[held[result.mistakes]].tolist()


def _repairable(result: FullResult) -> NDArray:
    return result.chances.first_rows[[bool(kind.repairs) for kind in KINDS]].max(axis=0) >= 0


def _shares(result: FullResult, rows: NDArray) -> dict[str, list]:
    """Of an ensemble: which rows are one residue, and in what share of the models that is a problem."""
    if not (shares := result.shares):
        return {}
    listed, rank = listed_rows(result), np.zeros(len(result.bits), int)
    rank[listed] = np.arange(len(listed), 0, -1)
    return {
        "listed": rank[rows].tolist(),  # of the row that the text gives for each residue, the first the highest
        "identity": shares.residue[rows].tolist(),
        "outlierShare": _worded(shares.outlier[rows]),
        "namedShare": _worded(shares.named[rows]),
    }


def _worded(shares: NDArray) -> list[str]:
    """A residue that no model has scored has no share."""
    return ["" if share != share else share_of_frames(share) for share in shares.tolist()]


def _percents(chances: list[float | None]) -> list[int | None]:
    """Rounded down: 50 is always named, and nothing is certain."""
    return [None if chance is None else min(int(100 * chance), 99) for chance in chances]


def _each(convert: Callable[[Any], str], values: list) -> list[str]:
    """Most values recur, so each is converted once."""
    converted = {value: convert(value) for value in set(values)}
    return [converted[value] for value in values]


def _shown(bits: list[float | None]) -> list[str]:
    return ["" if value is None or value != value else shown_bits(value) for value in bits]


def _whole(degrees: NDArray) -> list[int | None]:
    return [None if value != value else round(value) for value in degrees.tolist()]


def _compact(values: list) -> list:
    return list(map(int, values)) if values and isinstance(values[0], bool) else values
