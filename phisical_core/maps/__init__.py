"""Crystallographic and cryo-EM maps: looking them up, matching them to a model, and the model's fit in them."""

from .fit import FITTED_GROUPS, IN_DENSITY_FROM, NO_DENSITY_BELOW, PEAK_HEIGHTS, MapFit, Support, density_sentences
from .grid import Borrowed
from .map import Box, Map, read_difference_map, read_map
from .matching import DIFFERENCE_SIGMAS, Match, match

__all__ = [
    "DIFFERENCE_SIGMAS",
    "FITTED_GROUPS",
    "IN_DENSITY_FROM",
    "NO_DENSITY_BELOW",
    "PEAK_HEIGHTS",
    "Borrowed",
    "Box",
    "Map",
    "MapFit",
    "Match",
    "Support",
    "density_sentences",
    "match",
    "read_difference_map",
    "read_map",
]
