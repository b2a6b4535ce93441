"""What spans rounds of building, and frames: which residue is which, a builder's marks, and whole-model scores."""

from .frames import Shares, shares_over_frames, shares_over_models
from .likeness import families_of, group_alike
from .marks import Mark, Marks, joined_texts, stored_marks, to_marks
from .matching import match_residues
from .outline import Places, outline_of, places_of
from .review import Marking, Review
from .zscores import Z_CHECKS, Evidence, gather_evidence, z_scores

__all__ = [
    "Z_CHECKS",
    "Evidence",
    "Mark",
    "Marking",
    "Marks",
    "Places",
    "Review",
    "Shares",
    "families_of",
    "gather_evidence",
    "group_alike",
    "joined_texts",
    "match_residues",
    "outline_of",
    "places_of",
    "shares_over_frames",
    "shares_over_models",
    "stored_marks",
    "to_marks",
    "z_scores",
]
