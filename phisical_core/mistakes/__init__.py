"""Whether a peptide or a side chain is built wrongly: calibrated chances, which never alter the verdicts."""

from . import peptide, peptide_features, sidechain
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
from .rotamer_cells import CELLS, CHI_COUNT, RIGHT, UNCLEAR, WRONG, cell_of, compare
from .sidechain_advice import sidechain_names, sidechain_sentences, truth_chances
from .sidechain_features import Features, can_be_judged, features_of
from .sidechain_frames import DEPTH, local_atoms
from .sidechain_network import SIDE_CHAIN_SIZES, cell_scores
from .store import FOLDER_VARIABLE, Weights, load_weights, read_weights, save_weights, weights_path

__all__ = [
    "BACKBONE_MOMENTS",
    "CARBONYLS",
    "CELLS",
    "CHI_COUNT",
    "DEPTH",
    "FLAT_PEPTIDES",
    "FOLDER_VARIABLE",
    "NAMED_FROM",
    "OWN",
    "OWN_MOMENTS",
    "RIGHT",
    "SIDE_CHAIN_SIZES",
    "UNCLEAR",
    "WINDOW",
    "WRONG",
    "Backbone",
    "Chances",
    "Directions",
    "Features",
    "Layers",
    "Weights",
    "backbone_of",
    "can_be_judged",
    "cell_of",
    "cell_scores",
    "compare",
    "cross",
    "dot",
    "estimate_chances",
    "features_of",
    "forward",
    "in_ten",
    "isomer_share",
    "likely_oxygens",
    "load_weights",
    "local_atoms",
    "mistake_names",
    "mistake_sentences",
    "peptide",
    "peptide_directions",
    "peptide_features",
    "peptide_names",
    "peptide_sentences",
    "read_weights",
    "save_weights",
    "sidechain",
    "sidechain_names",
    "sidechain_sentences",
    "sigmoid",
    "softmax",
    "surroundings",
    "truth_chances",
    "unit",
    "weights_digest",
    "weights_path",
]
