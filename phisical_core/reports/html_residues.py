"""The data behind the HTML report's table of residues: a list for each field, which keeps a ribosome's page small."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..chemistry import SYMBOLS, TERMS
from ..plots.gallery import Gallery
from ..result import Result
from ..verdicts import CATEGORIES, OUTLIER, categorise, shown_bits
from ..wording import bit_range, printable, remark, with_symbols

_NAMES = ("segment", "chain", "icode", "altloc", "residue", "comment")  # users' text
_AS_THEY_ARE = ("model", "number", "category", "borderline", "check", "rotamer", "reviewed", "b_factor")
_FITS = ("backbone_fit", "sidechain_fit")
_FOR_WORDS = ("bits", "bits_low", "bits_high", "why", "note")


def listed_rows(result: Result) -> NDArray:
    """All reported rows, in the order in which to look at them."""
    return result.worst_first(result.rows)


def residue_data(result: Result, rows: NDArray, gallery: Gallery) -> dict[str, Any]:
    """What assets/residues.js reads."""
    fields = result.columns((*_NAMES, *_AS_THEY_ARE, *_FITS, *_FOR_WORDS, *TERMS), rows)
    sets, chosen, drawn = gallery.common_plots(rows)
    own = gallery.own_plots(rows[result.category[rows] == OUTLIER])
    spans = zip(fields["bits_low"], fields["bits_high"], strict=True)
    remarks = (remark({"why": why, "note": note}) for why, note in zip(fields["why"], fields["note"], strict=True))
    columns = {
        **{name: _each(printable, fields[name]) for name in _NAMES},
        **{name: fields[name] for name in (*_AS_THEY_ARE, *_FITS)},
        "place": rows.tolist(),
        "label": [printable(str(label)) for label in result.labels(rows)],
        "counted": np.isin(rows, result.residue_rows).tolist(),
        "mirrored": result.is_mirrored(rows).tolist(),
        "bits": _shown(fields["bits"]),
        "range": ["" if low is None else bit_range(low, high) for low, high in spans],
        "why": _each(lambda words: printable(with_symbols(words)), list(remarks)),
        "plots": [own.get(row, 0) for row in rows.tolist()],
        "plotSet": (chosen + 1).tolist(),
    }
    checks = {name: result.check_bits(name)[rows] for name in result.criteria.checks}
    return {
        "columns": {name: _compact(values) for name, values in columns.items()},
        "categories": CATEGORIES,
        "checks": {
            name: {"bits": _shown(_listed(bits)), "category": categorise(bits).tolist()}
            for name, bits in checks.items()
        },
        "terms": {
            term: {"symbol": SYMBOLS[term], "measured": _whole(np.array(fields[term], float)), "drawn": _whole(angles)}
            for term, angles in zip(TERMS, drawn, strict=True)
        },
        "plotSets": [[], *sets],
    }


def _each(convert: Any, values: list[str]) -> list[str]:
    """Most values recur, so each is converted once."""
    converted = {value: convert(value) for value in set(values)}
    return [converted[value] for value in values]


def _shown(bits: list[float | None]) -> list[str]:
    return ["" if value is None else shown_bits(value) for value in bits]


def _listed(values: NDArray) -> list:
    return [None if value != value else value for value in values.tolist()]


def _whole(degrees: NDArray) -> list[int | None]:
    return [None if value != value else round(value) for value in degrees.tolist()]


def _compact(values: list) -> list:
    return list(map(int, values)) if values and isinstance(values[0], bool) else values
