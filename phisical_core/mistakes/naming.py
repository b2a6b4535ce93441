"""The mistakes that are likely enough to be named, in words."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray

from .chances import NAMED_FROM, Chances
from .peptide_advice import peptide_names, peptide_sentences
from .sidechain_advice import sidechain_names, sidechain_sentences

Words = Callable[[Chances, NDArray], list[str]]
# By part: the short names of some rows' mistakes, and their sentences.
_NAMES: dict[str, Words] = {"peptide": peptide_names, "sidechain": sidechain_names}
_SENTENCES: dict[str, Words] = {"peptide": peptide_sentences, "sidechain": sidechain_sentences}


def mistake_names(chances: Chances, rows: NDArray) -> list[str]:
    """What is named in each row, such as "flipped peptide", or an empty string. Of two, the likelier comes first."""
    return _joined(chances, rows, _NAMES.items(), "; ")


def mistake_sentences(chances: Chances, rows: NDArray) -> list[str]:
    """The same as a builder would say it, with the chance. ASCII, with no final full stop."""
    return _joined(chances, rows, _SENTENCES.items(), ". ")


def _joined(chances: Chances, rows: NDArray, parts: Iterable[tuple[str, Words]], separator: str) -> list[str]:
    found: list[tuple[float, int, str]] = []
    for part, words in parts:
        chance = getattr(chances, part)[rows]
        if len(named := np.flatnonzero(chance >= NAMED_FROM)):
            found += zip((-chance[named]).tolist(), named.tolist(), words(chances, rows[named]), strict=True)
    texts = [""] * len(rows)
    for _, place, text in sorted(found):
        texts[place] += separator * bool(texts[place]) + text
    return texts
