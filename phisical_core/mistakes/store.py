"""What was learnt about mistakes, on disk: one NumPy archive for each part, with no pickle."""

import io
import json
import os
import re
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import PhisicalError
from ..files import replacing
from ..mixtures import SHIPPED
from .network import Layers

FORMAT = "phisical-mistakes"
# Names a folder that `phisical learn` wrote. It reaches every interface, the viewers and worker processes included.
FOLDER_VARIABLE = "PHISICAL_MISTAKES"
_PLAIN_HEADER = re.compile(rb"\{'descr': '(<f[24])', 'fortran_order': False, 'shape': \(([\d, ]*)\), \} *\n")


@dataclass(frozen=True, eq=False)
class Weights:
    """All that one part learnt. `version` rises whenever the meaning of the part's features or arrays changes."""

    part: str
    version: int
    networks: Mapping[str, Layers] = field(repr=False)
    arrays: Mapping[str, NDArray] = field(default_factory=dict, repr=False)
    provenance: Mapping[str, Any] = field(default_factory=dict, repr=False)

    @cached_property
    def checksum(self) -> int:
        layers = (array for network in self.networks.values() for layer in network for array in layer)
        return zlib.crc32(b"".join(array.tobytes() for array in (*layers, *self.arrays.values())))


def weights_path(folder: Path, part: str) -> Path:
    return folder / f"mistakes-{part}.npz"


def load_weights(part: str, version: int) -> Weights:
    """The weights of a part: those in the folder that `PHISICAL_MISTAKES` names, or else the shipped ones."""
    return _load(os.environ.get(FOLDER_VARIABLE, ""), part, version)


@cache
def _load(chosen: str, part: str, version: int) -> Weights:
    if chosen:
        folder = Path(chosen).expanduser()
        if not any(folder.glob(weights_path(folder, "*").name)):
            raise PhisicalError(f"{FOLDER_VARIABLE} is {chosen}, which is no folder that `phisical learn` wrote")
        if weights_path(folder, part).exists():
            return read_weights(weights_path(folder, part), part, version)
    return read_weights(weights_path(SHIPPED, part), part, version)


def save_weights(weights: Weights, folder: Path) -> Path:
    """Write a part whole or not at all. The networks' matrices are kept at half precision."""
    header = {
        "format": FORMAT,
        "part": weights.part,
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
    path = weights_path(folder, weights.part)
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, **content)
    return path


def read_weights(path: Path, part: str, version: int) -> Weights:
    """Read one file, which must hold this version of this part."""
    try:
        with zipfile.ZipFile(path) as archive:
            content = {name.removesuffix(".npy"): _array_in(archive.read(name)) for name in archive.namelist()}
        header = json.loads(content["header"].tobytes())
        if (header["format"], header["part"]) != (FORMAT, part):
            raise ValueError(f"it holds {header['format']} for {header['part']}")
        if header["version"] == version:
            networks = {name: _layers(content, name, depth) for name, depth in header["networks"].items()}
            arrays = {name: content[name] for name in header["arrays"]}
            return Weights(part, version, networks, arrays, header["provenance"])
    except OSError as error:
        raise PhisicalError(f"{path}: cannot read the weights: {error.strerror}") from None
    except KeyError as error:
        raise PhisicalError(f"{path}: damaged weights: {error} is missing") from None
    except (TypeError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise PhisicalError(f"{path}: damaged weights: {error}") from None
    raise PhisicalError(
        f"{path}: weights of version {header['version']}, but this PhiSiCal reads {version}: run `phisical learn` again"
    )


def _array_in(npy: bytes) -> NDArray:
    """NumPy's reader takes longer over a small array's header than over its numbers, so the usual one is read here."""
    if not (header := _PLAIN_HEADER.match(npy, 10)):
        return np.lib.format.read_array(io.BytesIO(npy), allow_pickle=False)
    shape = [int(length) for length in header[2].replace(b",", b" ").split()]
    return np.frombuffer(npy, header[1].decode(), offset=header.end()).reshape(shape)


def _layers(content: Mapping[str, NDArray], name: str, depth: int) -> Layers:
    layers: list[tuple[NDArray, NDArray]] = []
    for index in range(depth):
        matrix, bias = (content[f"{name}.{index}.{kind}"].astype(np.float32) for kind in ("weights", "bias"))
        if matrix.ndim != 2 or bias.shape != matrix.shape[1:] or (layers and len(matrix) != len(layers[-1][1])):
            raise ValueError(f"the layers of {name} do not fit together")
        if not (np.isfinite(matrix).all() and np.isfinite(bias).all()):
            raise ValueError(f"{name} holds numbers that are not finite")
        layers.append((matrix, bias))
    return tuple(layers)
