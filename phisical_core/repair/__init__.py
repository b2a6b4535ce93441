"""What the repairs of all kinds share: refining candidates, weighing them, and finding the harm that one would do.

Nothing here moves an atom.
"""

from .copies import Pool, pool_of
from .harm import held_harm, judge_move
from .outcome import closer_look, put_back
from .spreading import look_in_copies
from .suggestion import CloserLook, CopyMove, Repairs, Suggestion, refuse
from .trial import WEIGHTS, Candidates, Evidence, Setting, Trial, refine_candidates

__all__ = [
    "WEIGHTS",
    "Candidates",
    "CloserLook",
    "CopyMove",
    "Evidence",
    "Pool",
    "Repairs",
    "Setting",
    "Suggestion",
    "Trial",
    "closer_look",
    "held_harm",
    "judge_move",
    "look_in_copies",
    "pool_of",
    "put_back",
    "refine_candidates",
    "refuse",
]
