"""The list of suggestions, as every interface shows it: the present conformation first, then the numbered others."""

from ..kinds import PEPTIDE
from ..repair import Repairs, Suggestion
from ..verdicts import shown_bits
from ..wording import chance_text, fit_text, percent
from .tables import text_table

PRESENT = "now"  # in place of a number


def suggestion_table(repairs: Repairs) -> list[tuple[str, ...]]:
    """The header, a line for the present conformation, and one for each suggestion. A map adds the `fit` column."""
    present, suggestions = repairs.present, repairs.suggestions
    what = ("peptide", "turn omega") if present.part == PEPTIDE.name else ("rotamer", "chi")
    lines = [("#", *what, "chance", "probability", "bits", "clashes", "fit"), (PRESENT, present.name, *_cells(present))]
    lines += [(str(number), each.name, *_cells(each)) for number, each in enumerate(suggestions, 1)]
    return lines if any(each.fit is not None for each in (present, *suggestions)) else [line[:-1] for line in lines]


def suggestions_text(repairs: Repairs) -> str:
    table = suggestion_table(repairs)
    return "\n".join([*text_table(table, "><<".ljust(len(table[0]), ">")), *hydrogen_bond_lines(repairs)])


def hydrogen_bond_lines(repairs: Repairs) -> list[str]:
    """One for each conformation whose hydrogen bonds are known."""
    return [
        f"Hydrogen bonds {f'after {number}' if number else PRESENT}: {'; '.join(map(str, bonds)) or 'none'}"
        for number, each in enumerate((repairs.present, *repairs.suggestions))
        if (bonds := each.hydrogen_bonds) is not None
    ]


def gains(present: Suggestion, other: Suggestion) -> str:
    """What applying it would change, such as "mt, -6.1 → 4.0 bits, fit 0.31 → 0.85"."""
    changes = [f"{shown_bits(present.bits)} → {shown_bits(other.bits)} bits"]
    if present.fit is not None and other.fit is not None:
        changes.append(f"fit {fit_text(present.fit)} → {fit_text(other.fit)}")
    if present.hydrogen_bonds is not None and other.hydrogen_bonds is not None:
        changes.append(f"H-bonds {len(present.hydrogen_bonds)} → {len(other.hydrogen_bonds)}")
    if other.clashes != present.clashes:
        changes.append(f"clashes {present.clashes} → {other.clashes}")
    return ", ".join(["tidy" if other.current else other.name, *changes])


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
