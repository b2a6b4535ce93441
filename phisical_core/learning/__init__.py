"""What the training of all kinds of mistake shares. It needs the extra `learn`; scoring never imports it."""

from .corpus import Corpus, Example, family_folds, opened
from .labels import read_labels
from .prior import Witnesses, learn_prior, offset_loss
from .training import initial_layers, learn, minibatches, train, with_standardising

__all__ = [
    "Corpus",
    "Example",
    "Witnesses",
    "family_folds",
    "initial_layers",
    "learn",
    "learn_prior",
    "minibatches",
    "offset_loss",
    "opened",
    "read_labels",
    "train",
    "with_standardising",
]
