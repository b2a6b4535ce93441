"""Simulated mistakes: sound chains with some peptides turned over, and then refined as if against a poor map.

Refinement hides a flip: it moves the CAs until the bond angles are right again. Each peptide is a rigid plane here,
so the unknowns of a residue are its CA and the turn of the peptide before it.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from ....mistakes import Backbone, cross, dot, unit

_CHUNK, _STEPS = 8192, 25
_COORDINATE_ERRORS = 0.1, 0.35  # Å, the range
_FLIP_SPREAD = 0.65  # radians about a half turn
# Sigmas of the restraints: CA and CB to the map (Å), CA to CA (Å), and the cosine of N-CA-C.
_CA_SIGMA, _CB_SIGMA, _SPAN_SIGMA, _ANGLE_SIGMA = 0.3, 0.45, 0.06, 0.05
_COS_N_CA_C = -0.36


def with_flips(sound: Backbone, flipped: NDArray, rng: np.random.Generator) -> Backbone:
    """The backbone after the peptides in a mask are turned over. Only its CAs and directions are renewed."""
    nitrogen, alpha, carbon, _ = sound.atoms
    count, before = alpha.shape[1], alpha[:, sound.previous]
    along = unit(alpha - before)
    axes = along, sound.carbonyl, cross(along, sound.carbonyl)
    error = rng.uniform(*_COORDINATE_ERRORS, count // 200 + 1).repeat(200)[:count]
    turn = np.where(flipped, np.pi, 0) + rng.normal(size=count) * np.where(flipped, _FLIP_SPREAD, 0.8 * error)
    to_nitrogen, to_carbon = unit(nitrogen - alpha), unit(carbon - alpha)
    # Restraints join neighbours in the arrays; the rare bond between any others goes without.
    linked = np.isfinite(sound.carbonyl[0]) & (sound.previous == np.arange(count) - 1)
    columns = (
        alpha + error * rng.normal(size=alpha.shape),
        axes[1] * np.cos(turn) + axes[2] * np.sin(turn),
        np.stack([dot(to_carbon[:, sound.previous], axis) for axis in axes]),
        np.stack([dot(to_nitrogen, axis) for axis in axes]),
        dot(alpha - before, along),
        linked,
        _beta(alpha, to_nitrogen, to_carbon) + error * rng.normal(size=alpha.shape),
        sound.chirality > 0,
        np.where(flipped, 0.5, 0.3),
    )
    padded = [
        np.pad(np.nan_to_num(column).astype(np.float32), [(0, 0)] * (column.ndim - 1) + [(0, -count % _CHUNK)])
        for column in columns
    ]
    parts = [_refine(*(column[..., start : start + _CHUNK] for column in padded)) for start in range(0, count, _CHUNK)]
    new_alpha, carbonyl = (np.hstack(each)[:, :count] for each in zip(*parts, strict=True))
    atoms = sound.atoms.copy()
    atoms[1] = np.where(np.isnan(alpha), alpha, new_alpha)
    carbonyl = np.where(linked & (np.arange(count) % _CHUNK > 0), carbonyl, sound.carbonyl)
    return sound._replace(atoms=atoms, carbonyl=carbonyl, middles=(atoms[1] + atoms[1][:, sound.previous]) / 2)


@jax.jit
def _refine(*data: Any) -> tuple[Any, Any]:
    """Gradient descent with momentum. Returns the CAs and the directions of the C=O."""

    def step(_: int, state: tuple[Any, Any]) -> tuple[Any, Any]:
        shifts, speed = state
        speed = 0.8 * speed - (0.0011 * jax.grad(_strain)(shifts, *data)).clip(-0.05, 0.05)
        return shifts + speed, speed

    still = jnp.zeros((4, _CHUNK))
    alpha, _, (_, carbonyl, _) = _place(jax.lax.fori_loop(0, _STEPS, step, (still, still))[0], *data[:2])
    return alpha, carbonyl


def _place(shifts: Any, alpha: Any, carbonyl: Any) -> tuple[Any, Any, Any]:
    alpha = alpha + shifts[:3]
    bond = alpha - jnp.roll(alpha, 1, axis=1)
    along = _unit(bond)
    across = _unit(carbonyl - along * dot(along, carbonyl))
    across = _unit(across + shifts[3] * cross(along, across))
    return alpha, bond, (along, across, cross(along, across))


def _strain(shifts: Any, *data: Any) -> Any:
    start, carbonyl, carbon_local, nitrogen_local, span, linked, beta, has_beta, turn_sigma = data
    alpha, bond, axes = _place(shifts, start, carbonyl)
    linked = linked.at[0].set(0)
    to_carbon: Any = jnp.roll(dot(axes, carbon_local), -1, axis=1)
    to_nitrogen = dot(axes, nitrogen_local)
    between = linked * jnp.roll(linked, -1)
    beta_off = _beta(alpha, to_nitrogen, to_carbon) - beta
    return (
        dot(shifts, shifts) / _CA_SIGMA**2
        + (shifts[3] / (turn_sigma + 1e-3)) ** 2
        + linked * ((dot(bond, axes[0]) - span) / _SPAN_SIGMA) ** 2
        + between * ((dot(to_carbon, to_nitrogen) - _COS_N_CA_C) / _ANGLE_SIGMA) ** 2
        + between * has_beta * dot(beta_off, beta_off) / _CB_SIGMA**2
    ).sum()


def _beta(alpha: Any, to_nitrogen: Any, to_carbon: Any) -> Any:
    """Where an L residue's CB lies, from the unit vectors of its CA's other bonds."""
    return alpha + 1.30 * cross(to_nitrogen, to_carbon) - 0.83 * (to_nitrogen + to_carbon)


def _unit(vectors: Any) -> Any:
    """Softer about zero than `unit`, for the padding's gradient to stay finite."""
    return unit(vectors, softness=1e-4)
