"""What was learnt about a kind of mistake: small networks, and their file, which is a NumPy archive with no pickle.

The forward pass is written once, and serves NumPy at run time and jax in training.
"""

import json
import os
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import PhisicalError
from ..files import replacing
from ..mixtures import SHIPPED

# Each layer is (weights of shape (inputs, outputs), bias of shape (outputs,)).
Layers = Sequence[tuple[NDArray, NDArray]]

FORMAT = "phisical-mistakes"
# Names a folder that `phisical learn` wrote. It reaches every interface, the viewers and worker processes included.
FOLDER_VARIABLE = "PHISICAL_MISTAKES"
_ZEROS = np.zeros(1 << 18, np.float32)  # never written to, so it takes no memory


@dataclass(frozen=True, eq=False)
class Weights:
    """All that one kind learnt. `version` rises whenever the meaning of the kind's features or arrays changes."""

    kind: str
    version: int
    networks: Mapping[str, Layers] = field(repr=False)
    arrays: Mapping[str, NDArray] = field(default_factory=dict, repr=False)
    provenance: Mapping[str, Any] = field(default_factory=dict, repr=False)

    @cached_property
    def checksum(self) -> int:
        layers = (array for network in self.networks.values() for layer in network for array in layer)
        return zlib.crc32(b"".join(array.tobytes() for array in (*layers, *self.arrays.values())))


def rectified(values: NDArray) -> NDArray:
    """max(values, 0), which overwrites an array of NumPy's."""
    if not isinstance(values, np.ndarray):
        return values * (values > 0)
    # NumPy compares with an array four times faster than with a scalar.
    zeros = _ZEROS[: values.size].reshape(values.shape) if values.size <= len(_ZEROS) else np.float32(0)
    return np.maximum(values, zeros, out=values)


def forward(layers: Layers, features: NDArray) -> NDArray:
    """Outputs (..., outputs) for features (..., inputs), with a rectifier between layers.

    It uses only operators and methods that the arrays of NumPy and jax share.
    """
    for depth, (weights, bias) in enumerate(layers):
        features = (rectified(features) if depth else features) @ weights
        features += bias
    return features


def sigmoid(log_odds: NDArray) -> NDArray:
    """Log-odds (natural) to chances. NaN stays NaN, and nothing overflows."""
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds)


def softmax(scores: NDArray) -> NDArray:
    """Scores to probabilities that sum to 1 along the last axis."""
    raised = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return raised / raised.sum(axis=-1, keepdims=True)


def weights_path(folder: Path, kind: str) -> Path:
    return folder / f"mistakes-{kind}.npz"


def load_weights(kind: str, version: int) -> Weights:
    """The weights of a kind: those in the folder that `PHISICAL_MISTAKES` names, or else the shipped ones."""
    return _load(os.environ.get(FOLDER_VARIABLE, ""), kind, version)


@cache
def _load(chosen: str, kind: str, version: int) -> Weights:
    if chosen:
        folder = Path(chosen).expanduser()
        if not any(folder.glob(weights_path(folder, "*").name)):
            raise PhisicalError(f"{FOLDER_VARIABLE} is {chosen}, which is no folder that `phisical learn` wrote")
        if weights_path(folder, kind).exists():
            return read_weights(weights_path(folder, kind), kind, version)
    return read_weights(weights_path(SHIPPED, kind), kind, version)


def save_weights(weights: Weights, folder: Path) -> Path:
    """Write a kind's file whole or not at all. The networks' matrices are kept at half precision."""
    header = {
        "format": FORMAT,
        "part": weights.kind,
        "version": weights.version,
        "networks": {name: len(layers) for name, layers in weights.networks.items()},
        "arrays": list(weights.arrays),
        "provenance": weights.provenance,
    }
    content: dict[str, Any] = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8), **weights.arrays}
    for name, layers in weights.networks.items():
        for depth, (matrix, bias) in enumerate(layers):
            content[f"{name}.{depth}.weights"] = np.asarray(matrix, np.float16)
            content[f"{name}.{depth}.bias"] = np.asarray(bias, np.float32)
    path = weights_path(folder, weights.kind)
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, **content)
    return path


def read_weights(path: Path, kind: str, version: int) -> Weights:
    """Read one file, which must hold this version of this kind, or one that can be brought up to it."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            content = {name: np.asarray(array) for name, array in archive.items()}
        header = json.loads(content["header"].tobytes())
        if (header["format"], header["part"]) != (FORMAT, kind):
            raise ValueError(f"it holds {header['format']} for {header['part']}")
        outdated = (header["version"], version) == (1, 2) and kind in ("peptide", "sidechain")
        if header["version"] == version or outdated:
            networks = {name: _layers(content, name, depth) for name, depth in header["networks"].items()}
            arrays = {name: content[name] for name in header["arrays"]}
            weights = Weights(kind, version, networks, arrays, header["provenance"])
            return _with_shipped_prior(weights) if outdated else weights
    except OSError as error:
        raise PhisicalError(f"{path}: cannot read the weights: {error.strerror}") from None
    except KeyError as error:
        raise PhisicalError(f"{path}: damaged weights: {error} is missing") from None
    except (TypeError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise PhisicalError(f"{path}: damaged weights: {error}") from None
    raise PhisicalError(
        f"{path}: weights of version {header['version']}, but this PhiSiCal reads {version}: run `phisical learn` again"
    )


def _with_shipped_prior(first: Weights) -> Weights:
    """Version 1 counted a model's suspects for its prior. All else that it learnt still holds at the usual rate."""
    shipped, networks = _load("", first.kind, first.version), dict(first.networks)
    if "prior" in networks:  # the side chains', whose bias is its value at that rate
        *hidden, (matrix, bias) = networks["correction"]
        networks["correction"] = (*hidden, (matrix, bias + networks["prior"][0][1]))
    networks["prior"] = shipped.networks["prior"]
    return replace(first, networks=networks, arrays={**shipped.arrays, **first.arrays})


def _layers(content: Mapping[str, NDArray], name: str, depth: int) -> Layers:
    layers: list[tuple[NDArray, NDArray]] = []
    for index in range(depth):
        matrix, bias = (content[f"{name}.{index}.{role}"].astype(np.float32) for role in ("weights", "bias"))
        if matrix.ndim != 2 or bias.shape != matrix.shape[1:] or (layers and len(matrix) != len(layers[-1][1])):
            raise ValueError(f"the layers of {name} do not fit together")
        if not (np.isfinite(matrix).all() and np.isfinite(bias).all()):
            raise ValueError(f"{name} holds numbers that are not finite")
        layers.append((matrix, bias))
    return tuple(layers)
