"""Results as text, JSON, CSV and HTML."""

from .changes import changes_format, changes_text, save_changes, terminal_progress
from .formats import FORMATS, format_of, render, render_failure, save_results, write_report
from .problems import problems_table
from .rounds import COMPARISON_FORMATS, comparison_text, marks_table, marks_text, render_comparison, save_comparison
from .suggestions import PRESENT, gains, hydrogen_bond_lines, offer_text, suggestion_table, suggestions_text, why_not
from .tables import MOST_SUMMARIES, html_table, paper_table, shares_table, structures_table
from .text import WORST, briefs, describe, overview_cells, report_text, with_overview

__all__ = [
    "COMPARISON_FORMATS",
    "FORMATS",
    "MOST_SUMMARIES",
    "PRESENT",
    "WORST",
    "briefs",
    "changes_format",
    "changes_text",
    "comparison_text",
    "describe",
    "format_of",
    "gains",
    "html_table",
    "hydrogen_bond_lines",
    "marks_table",
    "marks_text",
    "offer_text",
    "overview_cells",
    "paper_table",
    "problems_table",
    "render",
    "render_comparison",
    "render_failure",
    "report_text",
    "save_changes",
    "save_comparison",
    "save_results",
    "shares_table",
    "structures_table",
    "suggestion_table",
    "suggestions_text",
    "terminal_progress",
    "why_not",
    "with_overview",
    "write_report",
]
