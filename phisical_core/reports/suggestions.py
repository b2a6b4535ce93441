"""The list of suggestions, as every interface shows it: the present conformation first, then the numbered others."""

from typing import TYPE_CHECKING

from ..chemistry import PEPTIDE
from ..verdicts import shown_bits
from ..wording import chance_text, fit_text, percent
from .tables import text_table

if TYPE_CHECKING:
    from ..repair import Repairs, Suggestion

PRESENT = "now"  # in place of a number


def suggestion_table(repairs: "Repairs") -> list[tuple[str, ...]]:
    """The header, a line for the present conformation, and one for each suggestion. A map adds the `fit` column."""
    present, suggestions = repairs
    what = ("peptide", "turn omega") if present.part == PEPTIDE else ("rotamer", "chi")
    lines = [("#", *what, "chance", "probability", "bits", "clashes", "fit"), (PRESENT, present.name, *_cells(present))]
    for number, each in enumerate(suggestions, 1):
        lines.append((str(number), each.name + " (nearest)" * (each.current and each.part != PEPTIDE), *_cells(each)))
    return lines if any(each.fit is not None for each in (present, *suggestions)) else [line[:-1] for line in lines]


def suggestions_text(repairs: "Repairs") -> str:
    table = suggestion_table(repairs)
    return "\n".join(text_table(table, "><<".ljust(len(table[0]), ">")))


def _cells(suggestion: "Suggestion") -> tuple[str, ...]:
    angles = (suggestion.turn, suggestion.omega) if suggestion.part == PEPTIDE else suggestion.chi
    return (
        " ".join(str(round(angle)) for angle in angles if angle is not None),
        chance_text(suggestion.chance),
        percent(100 * suggestion.probability),
        shown_bits(suggestion.bits),
        str(suggestion.clashes),
        "-" if suggestion.fit is None else fit_text(suggestion.fit),
    )
