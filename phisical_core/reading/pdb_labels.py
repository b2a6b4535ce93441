"""A residue's name, chain and number in a PDB file's own columns, which programs overrun in several ways."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..aliases import IDENTITIES, WATERS
from ..structure import as_names
from .columns import BLANK, as_bytes, as_numbers, as_words, changes

KNOWN_NAMES = frozenset((*IDENTITIES, *WATERS, "A", "C", "G", "U", "DA", "DC", "DG", "DT"))
_KNOWN, _AMINO_ACIDS = (np.sort(as_names(list(names)).view(np.uint64)) for names in (KNOWN_NAMES, IDENTITIES))
# More residues than this in a row do not end in the same fourth letter by chance.
_CHANCE_RUN = 3


@dataclass(frozen=True, eq=False)
class Labels:
    """One value for each run of lines that belong to one residue."""

    name: NDArray
    chain: NDArray
    number: NDArray  # NaN where the columns do not hold these labels
    icode: NDArray
    takes_altloc: NDArray  # the name starts in the column of the alternate location
    ambiguous: NDArray  # column 21 could belong to the name or to the chain


def read_labels(field: NDArray) -> Labels:
    """`field` holds the first 30 columns of each run's first line."""
    number, icode = _numbers(field[22:30])
    short, long, early = as_words(field[17:20]), as_words(field[17:21]), as_words(field[16:20])
    # An amino acid one column off shows that the line's other labels are not in their columns either.
    number[(field[17] == BLANK) & _among(long, _AMINO_ACIDS)] = np.nan
    number[(field[16] != BLANK) & (field[19] == BLANK) & _among(early, _AMINO_ACIDS)] = np.nan
    in_chain, ambiguous = _two_letter_chains(field[20:22], short, long, number)
    # PDB2PQR starts four-letter names a column early.
    takes_altloc = (field[16] != BLANK) & _among(early, _KNOWN) & ~_among(short, _KNOWN)
    name = np.where(takes_altloc, early, np.where(in_chain, short, long))
    chain = np.where(in_chain, as_words(field[20:22]), as_words(field[21:22]))
    return Labels(name, chain, number, icode, takes_altloc, ambiguous)


def _among(names: NDArray, known: NDArray) -> NDArray:
    """`np.isin`, but quick: names are compared as integers, and `known` is sorted already."""
    codes = names.view(np.uint64)
    return known.take(known.searchsorted(codes), mode="clip") == codes


def _numbers(field: NDArray) -> tuple[NDArray, NDArray]:
    """Residue numbers and insertion codes from columns 23 to 30. Numbers of five digits and more run on."""
    number, pointed = as_numbers(field)
    number[pointed] = np.nan
    icode = np.zeros(len(number), "S1")
    odd = np.isnan(number)
    texts, inverse = np.unique(as_bytes(field[:, odd]), return_inverse=True)
    if len(texts):
        values, codes = zip(*(residue_number(text.decode()) for text in texts), strict=True)
        number[odd], icode[odd] = np.array(values)[inverse], np.array(codes, "S1")[inverse]
    return number, icode


def residue_number(text: str) -> tuple[float, str]:
    """The number, or NaN, and the insertion code in the eight columns from a residue's number on."""
    if match := re.fullmatch(r"([ \d-]{3}\d|\d[ \d]{3})(\D).*|(\d{5})([A-Za-z]) *", text):
        digits = (match[1] or match[3]).strip()
        if re.fullmatch(r"-?\d+", digits) and not re.search(r"\d", text[5:]):
            return int(digits), (match[2] or match[4]).strip()
    digits, icode = text[:4], text[4].strip()
    if not text[5:].isspace():
        return np.nan, ""
    if re.fullmatch(r"[A-Z][A-Z\d]{3}|[a-z][a-z\d]{3}", digits):  # hybrid-36: A000 follows 9999, and a000 ZZZZ
        return int(digits, 36) - int("A000", 36) + 10_000 + 26 * 36**3 * digits.islower(), icode
    if re.fullmatch(r"\d[a-f\d]{3}", digits):  # VMD goes on in hexadecimal
        return int(digits, 16), icode
    return (0 if digits in ("    ", "****") else np.nan), ""


def _two_letter_chains(pairs: NDArray, short: NDArray, long: NDArray, number: NDArray) -> tuple[NDArray, NDArray]:
    """Where column 21 starts a chain's name ("HIS" in "AB") and does not end a residue's ("HISA" in "B").

    A chain's letter is on all its residues, and so makes names that do not exist, such as "ALAA". A name's letter comes
    and goes within a chain. Returns that mask, and one of the residues for which nothing in the file decides.
    """
    filled = (pairs[0] != BLANK) & ~np.isnan(number)
    if not filled.any():
        return filled, filled
    pair = pairs[0].astype(np.intp) * 256 + pairs[1]

    def anywhere(mask: NDArray) -> NDArray:
        """Whether it holds for some residue that has the same two letters."""
        return np.isin(pair, pair[mask & filled])

    stretch = changes(pairs).cumsum()
    residues_in_stretch = np.bincount(stretch, np.append(True, np.diff(number) != 0) | changes(pairs))[stretch]
    comes_or_goes = (pairs[0, 1:] != pairs[0, :-1]) & (pairs[1, 1:] == pairs[1, :-1]) & (np.diff(number) == 1)
    within = anywhere(np.append(comes_or_goes, False) | np.append(False, comes_or_goes))
    known_short, known_long = _among(short, _KNOWN), _among(long, _KNOWN)
    lasting = anywhere(residues_in_stretch > _CHANCE_RUN)
    is_chain = anywhere(known_short & ~known_long & (lasting | ~within))
    is_name = ~is_chain & (within | (pairs[1] == BLANK) | anywhere(known_long & ~_among(short, _AMINO_ACIDS)))
    undecided = filled & ~is_chain & ~is_name
    if is_chain.any():
        return is_chain | undecided, np.zeros_like(filled)
    return is_chain, undecided & known_short & known_long & ~(is_name & filled).any()
