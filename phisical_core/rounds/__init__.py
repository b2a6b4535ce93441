"""What outlasts one round of building: which residue is which, and the marks that a builder has left."""

from .marks import Mark, Marks, to_marks
from .matching import match_residues
from .outline import Places, outline_of, places_of
from .review import Marking, Review

__all__ = ["Mark", "Marking", "Marks", "Places", "Review", "match_residues", "outline_of", "places_of", "to_marks"]
