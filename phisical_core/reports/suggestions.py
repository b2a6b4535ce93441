"""The list of suggestions, as every interface shows it: the present conformation first, then the numbered others."""

from ..mistakes import NAMED_FROM
from ..repair import Repairs, Suggestion
from ..verdicts import shown_bits
from ..wording import chance_text, counted, fit_text, percent, printable
from .tables import text_table

PRESENT = "now"  # in place of a number


def suggestion_table(repairs: Repairs) -> list[tuple[str, ...]]:
    """The header, a line for the present conformation, and one for each suggestion. A map adds the `fit` column."""
    present, suggestions = repairs.present, repairs.suggestions
    what = ("rotamer", "chi") if present.chi else (present.part, "turn omega")
    lines = [("#", *what, "chance", "probability", "bits", "clashes", "fit"), (PRESENT, present.name, *_cells(present))]
    lines += [(str(number), each.name, *_cells(each)) for number, each in enumerate(suggestions, 1)]
    return lines if any(each.fit is not None for each in (present, *suggestions)) else [line[:-1] for line in lines]


def suggestions_text(repairs: Repairs, marked: bool = False) -> str:
    """The table, with the harm beside each line that would do any; and then what to apply, or why nothing."""
    table = suggestion_table(repairs)
    lines = [(*line, note) for line, note in zip(table, ["", *suggestion_notes(repairs)], strict=True)]
    lines_text = text_table(lines, "><<".ljust(len(table[0]), ">") + "<")
    return "\n".join([*lines_text, *hydrogen_bond_lines(repairs), offer_text(repairs, marked)])


def suggestion_notes(repairs: Repairs) -> list[str]:
    """For each line of the table but its header."""
    tidying = gains(repairs.present, repairs.tidied) if repairs.tidied else ""
    return [*map(printable, [tidying, *map(_note, repairs.suggestions)])]


def _note(suggestion: Suggestion) -> str:
    return "; ".join(filter(None, (suggestion.as_in and f"as in {suggestion.as_in}", suggestion.harm)))


def offer_text(repairs: Repairs, marked: bool = False) -> str:
    """What to apply, by its number; or why nothing is offered."""
    if marked:
        return "Nothing is offered: it is marked as real"
    if offered := repairs.offered:
        number = PRESENT if offered is repairs.tidied else repairs.suggestions.index(offered) + 1
        return f"Apply {number}: {gains(repairs.present, offered)}"
    reason = why_not(repairs.present, next(iter(repairs.suggestions), None))
    # The answer may go on to say what to do instead.
    return printable(". ".join([f"Nothing is offered: {reason}", *repairs.sentence.split(". ")[1:]]))


def why_not(present: Suggestion, first: Suggestion | None, verb: str = "is") -> str:
    """Why the likeliest alternative is not applied."""
    if first and first.chance > present.chance:
        return f'"{first.name}" ' + (first.harm or f"{verb} likelier, but not by a clear margin")
    if present.chance <= 1 - NAMED_FROM:
        return f"no one alternative {verb} likelier than what is built"
    return f"what is built {verb} the likeliest"


def hydrogen_bond_lines(repairs: Repairs) -> list[str]:
    """One for each conformation whose hydrogen bonds are known."""
    return [
        f"H-bonds {f'after {number}' if number else PRESENT}: {'; '.join(map(str, bonds)) or 'none'}"
        for number, each in enumerate((repairs.present, *repairs.suggestions))
        if (bonds := each.hydrogen_bonds) is not None
    ]


def gains(present: Suggestion, other: Suggestion, past: bool = False) -> str:
    """What applying it changes, such as "mt, -6.1 -> 4.0 bits, fit 0.31 -> 0.85; 2 other residues give way"."""
    changes = [f"{shown_bits(present.bits)} -> {shown_bits(other.bits)} bits"]
    if present.fit is not None and other.fit is not None:
        changes.append(f"fit {fit_text(present.fit)} -> {fit_text(other.fit)}")
    if present.hydrogen_bonds is not None and other.hydrogen_bonds is not None:
        changes.append(f"H-bonds {len(present.hydrogen_bonds)} -> {len(other.hydrogen_bonds)}")
    if other.clashes != present.clashes:
        changes.append(f"clashes {present.clashes} -> {other.clashes}")
    text, others = ", ".join(["tidy" if other.current else other.name, *changes]), others_moved(other)
    text += f", in {1 + len(other.copies):,} copies" * bool(other.copies)
    verb = "gave" if past else "gives" if others == 1 else "give"
    return text + f"; {counted(others, 'other residue')} {verb} way" * bool(others)


def others_moved(suggestion: Suggestion) -> int:
    return max(len(suggestion.rows) - 1, 0)


def _cells(suggestion: Suggestion) -> tuple[str, ...]:
    angles = suggestion.chi or (suggestion.turn, suggestion.omega)
    return (
        " ".join(str(round(angle)) for angle in angles if angle is not None),
        chance_text(suggestion.chance),
        percent(100 * suggestion.probability),
        shown_bits(suggestion.bits),
        str(suggestion.clashes),
        "-" if suggestion.fit is None else fit_text(suggestion.fit),
    )
