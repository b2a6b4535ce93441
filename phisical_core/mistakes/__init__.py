"""Whether a peptide or a side chain is built wrongly: calibrated chances, which never alter the verdicts."""

from . import peptide, peptide_features
from .backbone import CARBONYLS, OWN, WINDOW, Backbone, backbone_of, cross, dot, unit
from .chances import NAMED_FROM, Chances, estimate_chances, weights_digest
from .naming import mistake_names, mistake_sentences
from .network import Layers, forward, sigmoid, softmax
from .peptide_advice import (
    FLAT_PEPTIDES,
    Directions,
    isomer_share,
    likely_oxygens,
    peptide_directions,
    peptide_names,
    peptide_sentences,
)
from .peptide_surroundings import BACKBONE_MOMENTS, OWN_MOMENTS, surroundings
from .phrases import in_ten
from .store import FOLDER_VARIABLE, Weights, load_weights, read_weights, save_weights, weights_path

__all__ = [
    "BACKBONE_MOMENTS",
    "CARBONYLS",
    "FLAT_PEPTIDES",
    "FOLDER_VARIABLE",
    "NAMED_FROM",
    "OWN",
    "OWN_MOMENTS",
    "WINDOW",
    "Backbone",
    "Chances",
    "Directions",
    "Layers",
    "Weights",
    "backbone_of",
    "cross",
    "dot",
    "estimate_chances",
    "forward",
    "in_ten",
    "isomer_share",
    "likely_oxygens",
    "load_weights",
    "mistake_names",
    "mistake_sentences",
    "peptide",
    "peptide_directions",
    "peptide_features",
    "peptide_names",
    "peptide_sentences",
    "read_weights",
    "save_weights",
    "sigmoid",
    "softmax",
    "surroundings",
    "unit",
    "weights_digest",
    "weights_path",
]
