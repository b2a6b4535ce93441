"""Crystallographic and cryo-EM maps: looking them up, matching them to a model, and the model's fit in them."""

from .fit import IN_DENSITY_FROM, NO_DENSITY_BELOW, PEAK_HEIGHTS, MapFit, density_sentences
from .grid import Borrowed
from .local import LocalDensity, local_density
from .map import Box, Map, read_difference_map, read_map
from .matching import Match, choose, match

__all__ = [
    "IN_DENSITY_FROM",
    "NO_DENSITY_BELOW",
    "PEAK_HEIGHTS",
    "Borrowed",
    "Box",
    "LocalDensity",
    "Map",
    "MapFit",
    "Match",
    "choose",
    "density_sentences",
    "local_density",
    "match",
    "read_difference_map",
    "read_map",
]
