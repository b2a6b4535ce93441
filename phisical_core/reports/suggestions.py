"""The list of suggestions, as every interface shows it: the present conformation first, then the numbered others."""

from ..kinds import PEPTIDE
from ..repair import Repairs, Suggestion
from ..verdicts import shown_bits
from ..wording import chance_text, fit_text, percent
from .tables import text_table

PRESENT = "now"  # in place of a number


def suggestion_table(repairs: Repairs) -> list[tuple[str, ...]]:
    """The header, a line for the present conformation, and one for each suggestion. A map adds the `fit` column."""
    present, suggestions = repairs
    what = ("peptide", "turn omega") if present.part == PEPTIDE.name else ("rotamer", "chi")
    lines = [("#", *what, "chance", "probability", "bits", "clashes", "fit"), (PRESENT, present.name, *_cells(present))]
    for number, each in enumerate(suggestions, 1):
        lines.append(
            (str(number), each.name + " (nearest)" * (each.current and each.part != PEPTIDE.name), *_cells(each))
        )
    return lines if any(each.fit is not None for each in (present, *suggestions)) else [line[:-1] for line in lines]


def suggestions_text(repairs: Repairs) -> str:
    table = suggestion_table(repairs)
    return "\n".join(text_table(table, "><<".ljust(len(table[0]), ">")))


def _cells(suggestion: Suggestion) -> tuple[str, ...]:
    angles = (suggestion.turn, suggestion.omega) if suggestion.part == PEPTIDE.name else suggestion.chi
    return (
        " ".join(str(round(angle)) for angle in angles if angle is not None),
        chance_text(suggestion.chance),
        percent(100 * suggestion.probability),
        shown_bits(suggestion.bits),
        str(suggestion.clashes),
        "-" if suggestion.fit is None else fit_text(suggestion.fit),
    )
