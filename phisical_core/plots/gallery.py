"""The plots of every residue of a report, at a cost that does not grow with the structure.

The worst residues get their own: slices of the very checks that failed them. All others are a dot, which the page
places, on plots of their amino acid.
"""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..chemistry import SYMBOLS, TERMS
from ..mixtures import PREPRO, ModelSet, Query
from ..result import FullResult
from ..verdicts import View
from ..wording import with_symbols
from .field import BOUNDARIES, LEVELS, Field, Window, shown_angles
from .svg import field_dot, field_frame, field_limits, field_lines
from .views import explaining_views

OWN_PLOTS = 500  # residues
_FULLY_CONTOURED = 100  # the others have only the outlier and favored lines
_LARGE = 5000  # rows: the rest of such a report already takes seconds, so only the fully contoured plots are drawn


@dataclass(frozen=True, eq=False)
class Gallery:
    result: FullResult
    # By name, the frames and drawings that plots refer to. Another structure has the same under the same name.
    shared: dict[str, str] = field(default_factory=dict)

    def own_plots(self, rows: NDArray) -> dict[int, list[dict[str, Any]]]:
        """By row, for the first of these: a plot of the deciding check, and of any other that is as bad."""
        most = OWN_PLOTS if len(self.result) < _LARGE else _FULLY_CONTOURED
        return {
            row: [self._own(Field(self.result, row, view), rank) for view in explaining_views(self.result, row)]
            for rank, row in enumerate(rows[:most].tolist())
        }

    def common_plots(self, rows: NDArray) -> tuple[list[list[dict[str, Any]]], NDArray, NDArray]:
        """Sets of plots; each row's set, or -1; and the degrees to draw it at, shape (`TERMS`, rows)."""
        sets: list[list[dict[str, Any]]] = []
        chosen, drawn = np.full(len(rows), -1), np.full((len(TERMS), len(rows)), np.nan)
        for places in self._alike(rows):
            angles = shown_angles(self.result, rows[places])
            drawn[:, places] = [angles[term] for term in TERMS]
            chosen[places] = len(sets)
            plots = []
            for terms in _term_groups(self.result.model(rows[places[0]]).terms):
                if len(known := np.flatnonzero(np.isfinite(sum(angles[term] for term in terms)))):
                    plots.append(self._common(int(rows[places[known[0]]]), terms))
            sets.append(plots)
        return sets, chosen, drawn

    def _alike(self, rows: NDArray) -> Iterator[NDArray]:
        """The places in `rows` of the scored ones, by amino acid and by whether a proline follows."""
        scored = np.flatnonzero(~self.result.unscored[rows])
        restypes = np.array([self.result.model(row).residue for row in rows[scored].tolist()], str)
        prepro = self.result.angles(rows[scored])[PREPRO] == 1
        for restype, before_proline in sorted(set(zip(restypes.tolist(), prepro.tolist(), strict=True))):
            yield scored[(restypes == restype) & (prepro == before_proline)]

    def _own(self, plot: Field, rank: int) -> dict[str, Any]:
        limits = field_limits(plot)
        lines = field_lines(plot, limits, LEVELS if rank < _FULLY_CONTOURED else BOUNDARIES)
        title, drawing = with_symbols(plot.title), lines + field_dot(plot, limits)
        return {"title": title, "terms": plot.view.terms, "frame": self._frame(plot, limits), "drawing": drawing}

    def _common(self, row: int, terms: tuple[str, ...]) -> dict[str, Any]:
        """A marginal is the same whichever row it is drawn for."""
        before_proline = "psi" in terms and self.result.angles(row)[PREPRO] == 1
        given = (PREPRO,) * ("psi" in terms)
        title = f"{'/'.join(SYMBOLS[term] for term in terms)} of any {self.result.model(row).residue.title()}"
        plot = Field(self.result, row, View(title + " before Pro" * int(before_proline), terms, Query(terms, given)))
        limits = field_limits(plot)
        lines = self._share(
            f"{plot.view.title} {limits}", lambda: f"<svg>{field_lines(plot, limits, BOUNDARIES)}</svg>"
        )
        frame = self._frame(plot, limits)
        return {"title": plot.view.title, "terms": terms, "frame": frame, "lines": lines, "limits": limits}

    def _frame(self, plot: Field, limits: Window) -> str:
        return self._share(f"{plot.model.residue} {plot.view.terms} {limits}", lambda: field_frame(plot, limits))

    def _share(self, description: str, draw: Callable[[], str]) -> str:
        models = self.result.criteria.models
        drawn = _drawn_for(models)
        if description not in drawn:
            drawn[description] = draw()
        name = f"plot-{zlib.crc32(f'{description} {models.folder!a}'.encode()):x}"
        self.shared[name] = drawn[description]
        return name


@lru_cache(maxsize=2)
def _drawn_for(models: ModelSet) -> dict[str, str]:
    """What has been drawn from these models, so that a batch draws it once."""
    return {}


def _term_groups(terms: tuple[str, ...]) -> list[tuple[str, ...]]:
    """φ/ψ, the first two χ, the last two of up to four, and ω."""
    chi = tuple(term for term in terms if term.startswith("chi"))[:4]
    return [group for group in (("phi", "psi"), chi[:2], chi[-2:] * (len(chi) > 2), ("omega",)) if group]
