"""What every HTML page shares: one file, in one style, that asks nothing of the network."""

import json
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

from .. import __version__
from ..palette import CATEGORY_COLORS, MARKER_COLOR, MISTAKE_COLOR
from ..wording import printable

_ASSETS = Path(__file__).parent / "assets"
_COLORS = {**CATEGORY_COLORS, "borderline": MARKER_COLOR, "mistake": MISTAKE_COLOR}
_FIT_A_PHONE = 4  # columns of numbers


def text(words: object) -> str:
    """Anything, a user's text above all, as HTML that shows just that."""
    return escape(printable(str(words)))


def opening(title: str, styles: Iterable[str] = ()) -> str:
    """The page up to its heading. `title` is plain text, and `styles` names files in assets/ to follow page.css."""
    colors = "".join(f".{name}{{--color:{color}}}" for name, color in _COLORS.items())
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">\n'
        f"<title>{text(title)} – PhiSiCal</title>\n<style>{_read(['page.css', *styles])}{colors}</style>\n"
        f"<header><p>PhiSiCal report</p><h1>{text(title)}</h1></header>\n<main>\n"
    )


def closing(scripts: Iterable[str] = ()) -> str:
    """The rest of the page. `scripts` names files in assets/, which run in that order and share one scope."""
    return f"</main>\n<footer>PhiSiCal {__version__}</footer>\n<script>{_read(scripts)}</script></html>\n"


def table(rows: Sequence[Sequence[object]], alignment: str) -> str:
    """A table of plain text under its first row, with "<" or ">" in `alignment` for each column.

    On a narrow screen, the rows of a wide one wrap, and each cell bears its heading.
    """
    wide = len(alignment) > _FIT_A_PHONE or (len(alignment) > 2 and ">" not in alignment)
    classes = [
        " class=number" * (side == ">") + f' data-label="{text(title)}"' * wide
        for side, title in zip(alignment, rows[0], strict=True)
    ]
    heading, *body = (
        "<tr>" + "".join(f"<{tag}{kind}>{text(cell)}</{tag}>" for kind, cell in zip(classes, row, strict=True))
        for tag, row in zip(["th", *["td"] * len(rows)], rows, strict=False)
    )
    return f"<div class=scrolls><table{' class=wraps' * wide}><thead>{heading}<tbody>{''.join(body)}</table></div>"


def glossary(terms: Mapping[str, str]) -> str:
    """Plain text: each term, with its meaning."""
    entries = (
        f'<dt class="{f"dot {term}" * (term in _COLORS)}">{text(term)}</dt><dd>{text(meaning)}</dd>'
        for term, meaning in terms.items()
    )
    return f"<aside id=glossary><h3>What the words mean</h3><dl>{''.join(entries)}</dl></aside>\n"


def card(kind: str, figure: str, name: str, remark: str = "") -> str:
    """One headline figure, for a `<div class=cards>`. `kind` is the class that colours it; the rest is plain text."""
    return f'<div class="card {kind}"><b>{text(figure)}</b><span>{text(name)}</span><small>{text(remark)}</small></div>'


def data_script(data: Any) -> str:
    """Data for the page's scripts. With no "<" in it, no name can end the element."""
    dumped = json.dumps(data, ensure_ascii=False, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    return f'<script type="application/json">{dumped}</script>'


def _read(names: Iterable[str]) -> str:
    return "".join((_ASSETS / name).read_text("utf-8") for name in names)
