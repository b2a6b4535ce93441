"""Models on disk: a folder with one JSON file per amino acid."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..chemistry import AMINO_ACIDS, periods_of, terms_of
from ..errors import PhisicalError
from ..files import PathLike, replacing
from .model import Model

FORMAT = "phisical-model"
# Version 1 also has a key "expected", which is ignored.
VERSION = 2

# The models lie inside the package once it is built, and beside it in a checkout.
_PACKAGE = Path(__file__).resolve().parents[1]
SHIPPED = _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parent / "models"


@dataclass(frozen=True, eq=False)
class ModelSet:
    """The 20 models of a folder. A residue's type is the index of its model."""

    folder: Path
    models: tuple[Model, ...] = field(repr=False)

    def __getitem__(self, residue: str) -> Model:
        return self.models[AMINO_ACIDS.index(residue)]

    @property
    def shipped(self) -> bool:
        return self.folder == SHIPPED

    @cached_property
    def digest(self) -> str:
        """Eight hexadecimal digits that tell one fit from another."""
        tables = (table for model in self.models for table in (model.means, model.kappas, model.prepro))
        return f"{zlib.crc32(b''.join(np.asarray(table, '<f8').tobytes() for table in tables)):08x}"

    @cached_property
    def scales(self) -> NDArray:
        """`Model.scales` of each residue type, shape (terms, residue types)."""
        return np.hstack([model.scales for model in self.models])


def load_models(models: "PathLike | ModelSet | None" = None) -> ModelSet:
    """The shipped models, or those of a folder that `phisical train` wrote.

    >>> result = check("model.pdb", models=load_models("my-models"))
    """
    if isinstance(models, ModelSet):
        return models
    return _shipped() if models is None else _read_folder(Path(models).expanduser())


def load_model(residue: str, models: "PathLike | ModelSet | None" = None) -> Model:
    """The mixture of one amino acid, by its three-letter name.

    `models` is a folder that `phisical train` wrote, to use in place of the shipped ones.

    >>> leucine = load_model("LEU")
    """
    name = str(residue).strip().upper()
    if name not in AMINO_ACIDS:
        raise PhisicalError(f"no model for {residue!r}: there is one for each of {', '.join(AMINO_ACIDS)}")
    if models is None or isinstance(models, ModelSet):
        return load_models(models)[name]
    return _read_model(Path(models).expanduser(), name)


def model_path(folder: Path, residue: str) -> Path:
    return folder / f"{residue}.json"


def save_model(model: Model, folder: Path) -> None:
    """Write a model whole or not at all, one component to a line."""
    header = {
        "format": FORMAT,
        "version": VERSION,
        "residue": model.residue,
        "terms": model.terms,
        "periods": model.periods,
        "provenance": model.provenance,
        "columns": ["weight", "prepro", *(f"{name}_{term}" for name in ("mean", "kappa") for term in model.terms)],
    }
    table = np.column_stack([model.weights, model.prepro, model.means, model.kappas])
    fields = [f" {json.dumps(key)}: {json.dumps(value)}" for key, value in header.items()]
    rows = ",\n".join("  [" + ", ".join(f"{value:.6g}" for value in row) + "]" for row in table)
    with replacing(model_path(folder, model.residue)) as scratch:
        scratch.write_text("{\n" + ",\n".join([*fields, f' "components": [\n{rows}\n ]']) + "\n}\n", "utf-8")


@cache
def _shipped() -> ModelSet:
    return _read_folder(SHIPPED)


def _read_folder(folder: Path) -> ModelSet:
    return ModelSet(folder.resolve(), tuple(_read_model(folder, residue) for residue in AMINO_ACIDS))


def _read_model(folder: Path, residue: str) -> Model:
    path = model_path(folder, residue)
    try:
        content = json.loads(path.read_bytes())
        if content["format"] != FORMAT:
            raise ValueError(f"its format is {content['format']!r}")
        if content["version"] <= VERSION:
            return _validated(content, residue)
    except OSError as error:
        raise PhisicalError(f"{path}: cannot read the model: {error.strerror}") from None
    except KeyError as error:
        raise PhisicalError(f"{path}: damaged model file: it has no {error}") from None
    except (TypeError, ValueError) as error:
        raise PhisicalError(f"{path}: damaged model file: {error}") from None
    raise PhisicalError(f"{path}: model format {content['version']} is newer than this PhiSiCal reads: upgrade it")


def _validated(content: Mapping, residue: str) -> Model:
    terms, periods = terms_of(residue), periods_of(residue)
    if (content["residue"], tuple(content["terms"]), tuple(content["periods"])) != (residue, terms, periods):
        raise ValueError(f"its residue, terms or periods are not those of {residue}")
    table = np.array(content["components"], float)
    if table.ndim != 2 or table.shape[1] != 2 + 2 * len(terms) or not np.isfinite(table).all():
        raise ValueError(f"each component must be {2 + 2 * len(terms)} numbers")
    weights, prepro = table[:, 0], table[:, 1]
    means, kappas = np.hsplit(table[:, 2:], 2)
    if weights.min() <= 0 or abs(weights.sum() - 1) > 1e-4:
        raise ValueError("the weights must be positive and sum to 1")
    if prepro.min() <= 0 or prepro.max() >= 1 or kappas.min() < 0 or kappas.max() > 1e4:
        raise ValueError("prepro must lie between 0 and 1, and kappa from 0 to 10,000")
    return Model(residue, terms, periods, weights / weights.sum(), means, kappas, prepro, content["provenance"])
