"""One amino acid's mixture, and everything that can be asked of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..chemistry import TERMS
from ..errors import PhisicalError
from ..geometry import wrap
from ..structure import read_only
from .compression import Points, compression, gradient, make_points, sensitivity
from .query import PREPRO, VARIABLES, Query, parse_query
from .vonmises import Kernel, features, log_components, make_kernel

# Term (or "prepro") to a number or an array. Arrays broadcast; NaN, None and absent terms are marginalised.
Angles = Mapping[str, Any]

DEFAULT_STEP = 2.5
_CERTAIN_WITHIN = 1e-12
_NUMBERS = (float, int, np.number)
_EVERYTHING = Query(TERMS, (PREPRO,))


@dataclass(frozen=True, eq=False)
class Model:
    """A mixture of products of von Mises factors, with one yes/no factor for `prepro`. Angles are in degrees.

    A factor is exp(κ·cos((x − mean)·360°/period)), normalised.
    """

    residue: str
    terms: tuple[str, ...]
    periods: tuple[float, ...]
    weights: NDArray = field(repr=False)  # (components,), summing to 1
    means: NDArray = field(repr=False)  # (components, terms)
    kappas: NDArray = field(repr=False)  # (components, terms)
    prepro: NDArray = field(repr=False)  # (components,): the probability that the next residue is a proline
    provenance: Mapping[str, Any] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        for name in ("weights", "means", "kappas", "prepro"):  # a loaded model is shared by every result
            object.__setattr__(self, name, read_only(getattr(self, name)))

    @cached_property
    def columns(self) -> NDArray:
        """The place of each term in `TERMS`."""
        return np.array([TERMS.index(term) for term in self.terms])

    @cached_property
    def scales(self) -> NDArray:
        """Turn per degree for each of `TERMS`, shape (8, 1). NaN makes the terms that this model lacks unknown."""
        scales = np.full((len(TERMS), 1), np.nan, np.float32)
        scales[self.columns, 0] = 2 * np.pi / np.array(self.periods)
        return scales

    @cached_property
    def kernel(self) -> Kernel:
        turns = self.means * 2 * np.pi / np.array(self.periods)
        return make_kernel(self.weights, self.prepro, self.columns, turns, self.kappas)

    def compression(self, angles: Angles, query: str | Query = "joint") -> Any:
        """log2(density / uniform density) of the query's scored terms, in bits; NaN where none of them is known.

        `angles` maps terms to degrees: numbers, or arrays that broadcast to the shape of the result.

        >>> leucine.compression({"phi": -60, "psi": -45, "chi1": [-65, 180]}, "chi|phi,psi")
        """
        query = parse_query(query)
        points, shape = self._points(angles, query)
        return compression(points, bool(query.given)).reshape(shape)[()]

    def gradient(self, angles: Angles, query: str | Query = "joint") -> dict[str, Any]:
        """The slope of the compression along each scored term, in bits per degree.

        `angles` and `query` are as for `compression`.

        >>> leucine.gradient({"phi": -60, "psi": -45}, "phi,psi")["psi"]
        """
        query = parse_query(query)
        points, shape = self._points(angles, query)
        slopes = np.where(points.present, gradient(points), np.float64("nan"))
        return {term: slopes[TERMS.index(term)].reshape(shape)[()] for term in query.scored if term in self.terms}

    def sensitivity(self, angles: Angles, query: str | Query = "joint", step: float = DEFAULT_STEP) -> tuple[Any, ...]:
        """The compression, and its lowest and highest value with `step` degrees either way along the gradient.

        All three are in bits. `angles` and `query` are as for `compression`.

        >>> bits, low, high = leucine.sensitivity({"chi1": -65, "chi2": 175}, "chi")
        """
        points, shape = self._points(angles, parse_query(query))
        return tuple(sensitivity(points, step).reshape(3, *shape))

    def log_components(self, angles: Angles) -> NDArray:
        """log(weight · density / uniform density) of each component over the known terms, shape (components, ...)."""
        points, shape = self._points(angles, _EVERYTHING)
        logs = log_components(self.kernel, features(points.turns, points.present[None], points.prepro))
        return logs[0].astype(float).reshape(-1, *shape)

    def responsibilities(self, angles: Angles) -> NDArray:
        """The probability of each component given the known terms, shape (components, ...)."""
        logs = self.log_components(angles)
        odds = np.exp(logs - logs.max(axis=0))
        return odds / odds.sum(axis=0)

    def marginal(self, terms: str | Query) -> "Model":
        """The mixture over these terms alone, such as `"phi,psi"`.

        >>> leucine.marginal("chi1,chi2").means
        """
        query = parse_query(terms)
        keep = [index for index, term in enumerate(self.terms) if term in query.scored]
        if query.given or not keep:
            raise PhisicalError(f"a marginal of {self.residue} takes some of {', '.join(self.terms)}, not {terms!r}")
        return replace(
            self,
            terms=tuple(self.terms[index] for index in keep),
            periods=tuple(self.periods[index] for index in keep),
            means=self.means[:, keep],
            kappas=self.kappas[:, keep],
        )

    def conditional(self, given: Angles | None = None, **more: float) -> "Model":
        """The mixture over the other terms, given one value in degrees for each of these, as a mapping or by name.

        >>> helical = leucine.conditional(phi=-60, psi=-45)
        """
        given = {**(given or {}), **more}
        for name, value in given.items():
            if name not in (*self.terms, PREPRO):
                raise PhisicalError(f"{self.residue} has no term {name!r}: it has {', '.join(self.terms)} and prepro")
            if np.ndim(value):
                raise PhisicalError(f"give one value for {name}, not an array")
        if not (others := tuple(term for term in self.terms if term not in given)):
            raise PhisicalError(f"every term of {self.residue} is given: none is left")
        model = replace(self.marginal(Query(others)), weights=np.maximum(self.responsibilities(given), 1e-300))
        if given.get(PREPRO) in (0, 1):
            # The weights hold what it tells. Its factor becomes the same in all components, so it tells nothing more.
            model = replace(model, prepro=np.full(len(self.weights), abs(given[PREPRO] - _CERTAIN_WITHIN)))
        return model

    def sample(self, count: int, seed: int | None = None, given: Angles | None = None) -> dict[str, NDArray]:
        """Draw conformations from the joint, or from a conditional. The result has `count` values of every term.

        All are in degrees, and so are the terms that are `given`. A `seed` makes the draw repeatable.

        >>> leucine.sample(3, seed=1, given={"phi": -60, "psi": -45})["chi1"]
        """
        if count < 0:
            raise PhisicalError(f"cannot draw {count} samples")
        model = self.conditional(given) if given else self
        random = np.random.default_rng(seed)
        drawn = random.choice(len(model.weights), count, p=model.weights / model.weights.sum())
        periods = np.array(model.periods)
        angles = model.means[drawn] + random.vonmises(0.0, model.kappas[drawn]) * periods / (2 * np.pi)
        # Either of two equivalent atoms may bear the name that defines a 180° term.
        angles += periods * random.integers(2, size=angles.shape)
        table = dict(zip(model.terms, wrap(angles).T, strict=True))
        table[PREPRO] = (random.random(count) < model.prepro[drawn]).astype(int)
        table.update({name: np.full(count, value) for name, value in (given or {}).items()})
        return {name: table[name] for name in (*self.terms, PREPRO)}

    def divergence(self, other: "Model", query: str | Query = "joint", samples: int = 100_000, seed: int = 0) -> float:
        """The Kullback-Leibler divergence of `other` from this model, in bits, estimated from samples of this one.

        It is over the terms of `query`. `samples` is how many are drawn, and `seed` sets which.

        >>> leucine.divergence(load_model("MET"), "phi,psi")
        """
        query = parse_query(query)
        for term in query.scored + query.given:
            if (term in self.terms) != (term in other.terms):
                raise PhisicalError(f"only one of {self.residue} and {other.residue} has {term}: name shared terms")
        drawn = self.sample(samples, seed)
        return float(np.mean(self.compression(drawn, query) - other.compression(drawn, query)))

    def _points(self, angles: Angles, query: Query) -> tuple[Points, tuple[int, ...]]:
        table, shape = stack_angles(angles, query)
        groups = [(self.kernel, 0, table.shape[1])]
        span = query.span
        return make_points(groups, table[:span], self.scales[:span], query.roles[:, :span], table[-1]), shape


def stack_angles(angles: Angles, query: Query) -> tuple[NDArray, tuple[int, ...]]:
    """The query's values as one array of shape (`VARIABLES`, n), NaN elsewhere, and the shape that n flattens."""
    named = query.scored + query.given
    values: Any = [angles[name] if name in named and name in angles else np.nan for name in VARIABLES]
    try:
        if all(isinstance(value, _NUMBERS) for value in values):
            table = np.array(values, np.float32)
        else:
            values = [np.asarray(value, np.float32) for value in values]
            table = np.empty((len(values), *np.broadcast(*values).shape), np.float32)
            for line, value in enumerate(values):
                table[line] = value
    except (TypeError, ValueError) as error:
        raise PhisicalError(f"{', '.join(named)} must be numbers, or arrays of one length: {error}") from None
    return table.reshape(len(VARIABLES), -1), table.shape[1:]
