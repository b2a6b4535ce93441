"""Scores to verdicts: categories, the rows of a result, and its summary."""

from .assessment import Assessment, assess, check_view, explain, reassess
from .checks import CHECKS, SIDE_CHAIN_CHECKS, Criteria, make_criteria
from .explain import is_cis_or_twisted, isomers
from .judging import SHARES, Verdicts, expected_shares, judge
from .notes import missing_atoms, notes, reason_unscored, unoccupied
from .rotamers import BIN_CENTRES, name_rotamers, name_table, rotamer_names, rotatable_terms, staggered_terms
from .subjects import (
    ALLOWED,
    CATEGORIES,
    FAVORED,
    FAVORED_FROM,
    OUTLIER,
    OUTLIER_BELOW,
    UNSCORED,
    View,
    categorise,
    shown_bits,
)

__all__ = [
    "ALLOWED",
    "BIN_CENTRES",
    "CATEGORIES",
    "CHECKS",
    "FAVORED",
    "FAVORED_FROM",
    "OUTLIER",
    "OUTLIER_BELOW",
    "SHARES",
    "SIDE_CHAIN_CHECKS",
    "UNSCORED",
    "Assessment",
    "Criteria",
    "Verdicts",
    "View",
    "assess",
    "categorise",
    "check_view",
    "expected_shares",
    "explain",
    "is_cis_or_twisted",
    "isomers",
    "judge",
    "make_criteria",
    "missing_atoms",
    "name_rotamers",
    "name_table",
    "notes",
    "reason_unscored",
    "reassess",
    "rotamer_names",
    "rotatable_terms",
    "shown_bits",
    "staggered_terms",
    "unoccupied",
]
