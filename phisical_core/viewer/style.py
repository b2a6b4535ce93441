"""How a structure is judged and coloured. It is kept with the structure, so that a reopened session carries on."""

import json
from dataclasses import dataclass

from numpy.typing import NDArray

from ..mixtures.store import ModelSet
from ..palette import parse_mode
from ..result import Result
from ..verdicts.categories import Criteria, make_criteria

NOTE_VERSION = 1


@dataclass(frozen=True)
class Style:
    criteria: Criteria
    mode: str | None = None  # None leaves it uncoloured
    # The residues covered, by `positions`, which outlast a mutation or a reload. None covers all.
    scope: frozenset[tuple] | None = None

    def to_note(self) -> str | None:
        if self.mode is None:
            return None
        query, scope = self.criteria.query, None if self.scope is None else sorted(self.scope)
        fields = {"mode": self.mode, "query": query and str(query), "step": self.criteria.step, "scope": scope}
        return json.dumps({"version": NOTE_VERSION, **fields})


def style_from_note(note: str | None, models: ModelSet | None) -> Style | None:
    """None if there is no note, or if a newer release wrote it."""
    fields = json.loads(note or "{}")
    if fields.get("version") != NOTE_VERSION:
        return None
    scope = None if fields["scope"] is None else frozenset(map(tuple, fields["scope"]))
    return Style(make_criteria(fields["query"], fields["step"], models), parse_mode(fields["mode"]), scope)


def positions(result: Result, rows: NDArray) -> list[tuple]:
    """Each row's segment, chain, number and insertion code."""
    return list(zip(*result.topology.label_columns(rows)[1:5], strict=True))
