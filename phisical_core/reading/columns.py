"""Fixed-width text as NumPy arrays. A *field* has shape (width, lines): one row of bytes for each of its columns."""

import numpy as np
from numpy.typing import NDArray

from ..structure import NAME

BLANK, POINT = b" ."
WIDTH = 80
# Lines turned at a time: so many stay in the cache, which makes the transpose several times faster.
_BLOCK = 2048


def as_columns(data: NDArray, starts: NDArray, ends: NDArray, width: int = WIDTH) -> NDArray:
    """The lines `data[start:end]` as a field, cut or padded with blanks. `data` goes on for `width` after the last."""
    windows = np.lib.stride_tricks.sliding_window_view(data, width)
    field = np.empty((width, len(starts)), np.uint8)
    for first in range(0, len(starts), _BLOCK):
        field[:, first : first + _BLOCK] = windows[starts[first : first + _BLOCK]].T
    lengths = ends - starts
    for column in range(lengths.min(initial=width), width):
        field[column, lengths <= column] = BLANK
    return field


def is_digit(field: NDArray) -> NDArray:
    return (field >= ord("0")) & (field <= ord("9"))


def changes(field: NDArray) -> NDArray:
    """True for the first line, and for each that differs from the one before."""
    return np.append(True, (field[:, 1:] != field[:, :-1]).any(0))


def as_bytes(field: NDArray) -> NDArray:
    """One string for each line, blanks included."""
    return np.ascontiguousarray(field.T).view(f"S{len(field)}").ravel()


def as_words(field: NDArray) -> NDArray:
    """One `NAME` for each line, without the blanks around it. The field is at most eight wide."""
    letters = np.zeros((field.shape[1], 8), np.uint8)
    trailing, leading = np.ones((2, field.shape[1]), bool)
    indent = np.zeros(field.shape[1], np.uint8)
    for column in range(len(field)):
        trailing &= field[-1 - column] == BLANK
        letters[:, len(field) - 1 - column] = field[-1 - column] * ~trailing
        leading &= field[column] == BLANK
        indent += leading
    # As a little-endian integer, a string loses its first letters by a shift.
    return (letters.view("<u8").ravel() >> (8 * indent).astype("<u8")).astype("<u8", copy=False).view(NAME)


def as_numbers(field: NDArray) -> tuple[NDArray, NDArray]:
    """Each line's decimal number, or NaN where it has anything else, and whether it has a decimal point."""
    digits = np.zeros(field.shape[1], np.int32)
    decimals = np.zeros(field.shape[1], np.uint8)
    begun, ended, pointed, negative, counted, bad = np.zeros((6, field.shape[1]), bool)
    for column in field:
        digit, blank, point, minus = is_digit(column), column == BLANK, column == POINT, column == ord("-")
        sign = minus | (column == ord("+"))
        bad |= ~(blank | digit | (point & ~pointed) | (sign & ~begun)) | (ended & ~blank)
        digits *= digit * np.uint8(9) + np.uint8(1)
        digits += (column - np.uint8(ord("0"))) * digit
        decimals += digit & pointed
        ended |= begun & blank
        begun |= ~blank
        pointed |= point
        negative |= minus
        counted |= digit
    values = np.where(negative, -digits, digits) / (10.0 ** np.arange(len(field)))[decimals]
    values[bad | ~counted] = np.nan
    return values, pointed
