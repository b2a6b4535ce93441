"""How a structure is judged and coloured. It is kept with the structure, so that a reopened session carries on."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..errors import PhisicalError
from ..mixtures import ModelSet, load_models
from ..palette import parse_mode
from ..result import FullResult
from ..structure import ResidueKey
from ..verdicts import Criteria, make_criteria

NOTE_VERSION = 2  # version 1 does not name the models


class NamedModels(NamedTuple):
    """How a note names a set of models. The shipped ones have neither folder nor digest."""

    folder: str = ""
    digest: str = ""

    def load(self) -> ModelSet:
        """Raises `PhisicalError` unless the folder still holds the same models."""
        models = load_models(self.folder or None)
        if name_models(models).digest != self.digest:
            raise PhisicalError("they have changed since")
        return models


@lru_cache(maxsize=8)
def name_models(models: ModelSet) -> NamedModels:
    if models is load_models():
        return NamedModels()
    digest = hashlib.sha256()
    for model in models.models:
        # Single precision leaves out the last bits, in which two machines may differ.
        digest.update(np.column_stack([model.weights, model.prepro, model.means, model.kappas]).astype("<f4").tobytes())
    return NamedModels(str(models.folder), digest.hexdigest())


@dataclass(frozen=True)
class Style:
    criteria: Criteria
    mode: str | None = None  # None leaves it uncoloured
    # The residues covered, by keys that outlast a mutation or a reload. None covers all.
    scope: frozenset[ResidueKey] | None = None
    predicted: bool | None = None  # the user's word on whether the B column is pLDDT

    def heeded_in(self, result: FullResult) -> FullResult:
        """The result with that word, unless the column has since been filled with what cannot be pLDDT."""
        with suppress(PhisicalError):
            return result.with_prediction(self.predicted)
        return result

    def to_note(self) -> str | None:
        if self.mode is None:
            return None
        query, scope = self.criteria.query, None if self.scope is None else sorted(self.scope)
        fields = {"mode": self.mode, "query": query, "step": self.criteria.step, "scope": scope}
        fields |= {} if self.predicted is None else {"predicted": self.predicted}
        return json.dumps({"version": NOTE_VERSION, **fields, "models": name_models(self.criteria.models)})


def style_from_note(note: str | None, find_models: Callable[[NamedModels | None], ModelSet | None]) -> Style | None:
    """None if there is no note, or if a newer release wrote it. `find_models` is given those that the note names."""
    fields = json.loads(note or "{}")
    if fields.get("version") not in (1, NOTE_VERSION):
        return None
    models = find_models(NamedModels(*fields["models"]) if "models" in fields else None)
    scope = None if fields["scope"] is None else frozenset(map(ResidueKey._make, fields["scope"]))
    criteria = make_criteria(fields["query"], fields["step"], models)
    return Style(criteria, parse_mode(fields["mode"]), scope, fields.get("predicted"))
