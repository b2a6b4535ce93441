"""Train each part, and write it with its provenance."""

from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from .. import __version__
from ..errors import PhisicalError
from ..mistakes import save_weights
from .corpus import Corpus

# Each part's module has `learn(corpus, seed, effort) -> Weights`. They are imported late, because they need jax.
TRAINERS = {"peptide": ".peptide", "sidechain": ".sidechain"}


def learn(corpus: Corpus, folder: Path, parts: Sequence[str], seed: int = 0, effort: float = 1.0) -> list[Path]:
    """Write the weights of these parts into a folder. `effort` scales the number of training steps."""
    if not (find_spec("jax") and find_spec("optax")):
        raise PhisicalError("learning needs jax and optax: in a clone, pip install '.[learn]'")
    shared = {"phisical": __version__, "seed": seed, "effort": effort, "data": corpus.provenance}
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise PhisicalError(f"cannot write {folder}: {error.strerror}") from None
    written = []
    for part in parts:
        weights = import_module(TRAINERS[part], __package__).learn(corpus, seed, effort)
        written.append(save_weights(replace(weights, provenance={**shared, **weights.provenance}), folder))
    return written
