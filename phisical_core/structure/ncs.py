"""Non-crystallographic symmetry as a file's header states it, for the viewers, which have no gemmi to read it.

Each function returns what `Atoms.ncs` holds: the operators that are not marked as given, shape (n, 4, 4), in Å.
"""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import takewhile

from numpy.typing import NDArray

from .crystal import as_operators

# A row of a matrix with its translation: in a SCALE or MTRIX record, and as mmCIF's items.
MATRIX_COLUMNS = ((10, 20), (20, 30), (30, 40), (45, 55))
MATRIX_ITEMS = ("matrix[{}][1]", "matrix[{}][2]", "matrix[{}][3]", "vector[{}]")

_TABLE = "_struct_ncs_oper."
_CIF_WORD = re.compile(r"""^;(?s:.*?)^;|'.*?'(?=\s|$)|".*?"(?=\s|$)|#.*|\S+""", re.MULTILINE)


def ncs_of_records(lines: Sequence[str]) -> NDArray:
    """From the MTRIX records of a PDB file."""
    triples = zip(*([line for line in lines if line.startswith(f"MTRIX{row}")] for row in "123"), strict=False)
    return _operators(
        [line[start:stop] for line in triple for start, stop in MATRIX_COLUMNS]
        for triple in triples
        if triple[2][59:60] != "1"
    )


def ncs_of_table(items: Sequence[str], values: Sequence[str]) -> NDArray:
    """From the names of the items of mmCIF's `_struct_ncs_oper`, and its values row by row."""
    names, starts = [*map(str.lower, items)], range(0, len(values), len(items))
    rows = (dict(zip(names, values[start : start + len(items)], strict=False)) for start in starts)
    return _operators(
        [row.get(item.format(number), "") for number in "123" for item in MATRIX_ITEMS]
        for row in rows
        if row.get("code", "").strip("'\"") != "given"
    )


def ncs_of_text(text: str) -> NDArray:
    """From a whole PDB or mmCIF file."""
    if (start := text.find(f"\n{_TABLE}")) < 0:
        return ncs_of_records(re.findall(r"\n(MTRIX.*)", f"\n{text}"))
    words = (match[0] for match in _CIF_WORD.finditer(text, start) if match[0][0] != "#")
    table = list(takewhile(lambda word: word.startswith(_TABLE) or not word.startswith(("_", "loop_", "data_")), words))
    # Items and values come in the same order in a loop as in a list of pairs.
    items = [word.removeprefix(_TABLE) for word in table if word.startswith(_TABLE)]
    return ncs_of_table(items, [word for word in table if not word.startswith(_TABLE)])


def _operators(texts: Iterable[list[str]]) -> NDArray:
    """One that has a gap, such as mmCIF's question mark, makes no copy."""
    numbers = []
    for each in texts:
        with suppress(ValueError):
            numbers.append([*map(float, each)])
    return as_operators(numbers)
