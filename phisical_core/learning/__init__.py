"""Training of the networks that find mistakes. It needs the extra `learn`; scoring never imports it."""

from .corpus import Corpus
from .parts import TRAINERS, learn

__all__ = ["TRAINERS", "Corpus", "learn"]
