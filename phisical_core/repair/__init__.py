"""What the repairs of all kinds share: refining candidates, weighing them, and finding the harm that one would do.

Nothing here moves an atom.
"""

from .harm import held_harm, judge_move
from .outcome import closer_look, put_back
from .suggestion import CloserLook, Repairs, Suggestion, refuse
from .trial import WEIGHTS, Candidates, Evidence, Setting, Trial, refine_candidates

__all__ = [
    "WEIGHTS",
    "Candidates",
    "CloserLook",
    "Evidence",
    "Repairs",
    "Setting",
    "Suggestion",
    "Trial",
    "closer_look",
    "held_harm",
    "judge_move",
    "put_back",
    "refine_candidates",
    "refuse",
]
