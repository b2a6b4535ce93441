"""Angles to scores: the von Mises mixtures, their files, and the queries that they answer."""

from .compression import BITS_PER_NAT
from .curves import read_curves
from .model import DEFAULT_STEP, Angles, Model
from .query import PREPRO, Query, parse_query
from .scoring import blurred, landscape, score, score_residues, torsion_restraint
from .store import SHIPPED, ModelSet, load_model, load_models, model_path, save_model
from .vonmises import (
    FeatureParts,
    Kernel,
    component_densities,
    features,
    make_kernel,
    mixture_densities,
    split_features,
)

__all__ = [
    "BITS_PER_NAT",
    "DEFAULT_STEP",
    "PREPRO",
    "SHIPPED",
    "Angles",
    "FeatureParts",
    "Kernel",
    "Model",
    "ModelSet",
    "Query",
    "blurred",
    "component_densities",
    "features",
    "landscape",
    "load_model",
    "load_models",
    "make_kernel",
    "mixture_densities",
    "model_path",
    "parse_query",
    "read_curves",
    "save_model",
    "score",
    "score_residues",
    "split_features",
    "torsion_restraint",
]
