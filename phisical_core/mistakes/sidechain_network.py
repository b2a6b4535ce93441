"""The side-chain network, for NumPy at run time and for jax in training.

Its first half does not see the side chain. From the environment of the probes it says which cell would fit, with the
same weights for each of the nine. Its second half sees the side chain as built, and says whether that is right or, if
not, which cell holds the truth.
"""

from collections.abc import Mapping
from types import ModuleType

import numpy as np
from numpy.typing import NDArray

from ..chemistry import AMINO_ACIDS
from .environment import COUNTS
from .network import Layers, forward
from .rotamer_cells import CELLS, CHI_COUNT
from .sidechain_features import BACKBONE_FEATURES, ROLE, ROLES, SHAPE_FEATURES, WATCHED, Features
from .sidechain_frames import DELTAS, GAMMAS, PROBES, RING_ENDS

_KINDS = len(AMINO_ACIDS)
_PROBE, _CONTEXT, _CELL, _ATOM, _SHAPE = 40, 112, 48, 32, 32  # the widths of the hidden layers
# The layers of each piece of the network.
SIDE_CHAIN_SIZES = {
    "probe": (COUNTS, _PROBE),
    "probe_of_kind": (_KINDS, len(PROBES) * _PROBE),
    "context": (len(PROBES) * _PROBE + BACKBONE_FEATURES + _KINDS, _CONTEXT),
    "chi1": (4 * _PROBE, _CELL),
    "chi1_in_context": (_CONTEXT, 3 * _CELL),
    "chi2": (3 * _PROBE, _CELL),
    "cell_of_kind": (_KINDS, CELLS * _CELL),
    "fit": (_CELL, 32, 1),
    "fit_in_context": (_CONTEXT + _KINDS, CELLS),
    "atom": (COUNTS + len(ROLES), _ATOM),
    "atom_of_kind": (_KINDS, _ATOM),
    "shape_by_kind": (SHAPE_FEATURES, _KINDS * _SHAPE),
    "truth": (_CONTEXT + 3 * _ATOM + _SHAPE + SHAPE_FEATURES + 2 * CELLS + _CELL + _KINDS, 144, 96, 1 + CELLS),
}

_NO_SUCH_CELL = np.where((CHI_COUNT[:_KINDS, None] < 2) & (np.arange(CELLS) % 3 > 0), -40, 0).astype(np.float32)
_ROLE_CODES = np.eye(len(ROLES), dtype=np.float32)[ROLE]
_MEAN_COUNT = np.float32(0.25)
_FIT_IN_TRUTH, _AS_BUILT = np.float32(0.6), np.float32(2)  # where training starts from: it need only learn the rest


def _with_other_wells(wells: NDArray) -> NDArray:
    """A branched side chain also has an atom in the next well, or in the one before: shape (..., 3) to (..., 3, 3)."""
    return np.stack([np.roll(wells, shift, axis=-1) for shift in range(3)], axis=-1)


# The probes that speak for each well of χ1, and for each cell.
_CHI1_PROBES = np.column_stack([_with_other_wells(np.r_[GAMMAS]), np.r_[RING_ENDS]])
_CHI2_PROBES = _with_other_wells(np.r_[DELTAS].reshape(3, 3))


def cell_scores(networks: Mapping[str, Layers], features: Features, xp: ModuleType = np) -> tuple[NDArray, NDArray]:
    """Log-probabilities of each cell from the environment alone, (n, CELLS); and of the truth, (n, 1 + CELLS).

    Column 0 of the truth is "as built". The others are "wrong, and the truth is in this cell". `xp` is NumPy or jax's.
    """
    count = len(features.kind)

    def through(name: str, *inputs: NDArray) -> NDArray:
        joined = xp.concatenate(inputs, axis=-1) if len(inputs) > 1 else inputs[0]
        return forward(networks[name], joined.reshape(-1, joined.shape[-1])).reshape(*joined.shape[:-1], -1)

    def rectified(values: NDArray) -> NDArray:
        """It overwrites NumPy's arrays."""
        values *= values > 0
        return values

    kind = (features.kind[:, None] == xp.arange(_KINDS)).astype(np.float32)
    built = (features.cell[:, None] == xp.arange(CELLS)).astype(np.float32)
    impossible = kind @ _NO_SUCH_CELL

    probes = through("probe", features.shells[:, : len(PROBES)] - _MEAN_COUNT)
    probes += through("probe_of_kind", kind).reshape(probes.shape)
    probes = rectified(probes)
    context = rectified(through("context", probes.reshape(count, -1), features.backbone, kind))
    chi1 = through("chi1", probes.take(_CHI1_PROBES, axis=1).reshape(count, 3, -1))
    chi1 += through("chi1_in_context", context).reshape(chi1.shape)
    chi2 = through("chi2", probes.take(_CHI2_PROBES, axis=1).reshape(count, 3, 3, -1))
    chi2 += chi1[:, :, None]
    chi2 += through("cell_of_kind", kind).reshape(chi2.shape)
    cells = rectified(chi2.reshape(count, CELLS, -1))
    fit = _log_softmax(through("fit", cells)[..., 0] + through("fit_in_context", context, kind) + impossible, xp)

    roles = (kind @ _ROLE_CODES.reshape(_KINDS, -1)).reshape(count, WATCHED, -1)
    atoms = through("atom", features.shells[:, len(PROBES) :] - _MEAN_COUNT, roles)
    atoms = rectified(atoms + through("atom_of_kind", kind)[:, None])
    # Sums over the γ atoms, the δ atoms and the rest know nothing of which twin has which name.
    by_depth = (xp.minimum(features.depth, 4)[:, None] == xp.arange(2, 5)[:, None]).astype(np.float32)
    pooled = _weighted_sums(by_depth, atoms, xp).reshape(count, -1)
    shapes = through("shape_by_kind", features.shape).reshape(count, _KINDS, -1)
    shape = rectified(_weighted_sums(kind[:, None], shapes, xp)[:, 0])
    own_cell = _weighted_sums(built[:, None], cells, xp)[:, 0]
    truth = through("truth", context, pooled, shape, features.shape, xp.exp(fit), built, own_cell, kind)
    own_fit = (fit * built).sum(axis=1, keepdims=True)
    truth += xp.concatenate([_FIT_IN_TRUTH * own_fit + _AS_BUILT, _FIT_IN_TRUTH * fit], axis=1)
    return fit, _log_softmax(truth, xp)


def _weighted_sums(weights: NDArray, values: NDArray, xp: ModuleType) -> NDArray:
    """`weights @ values` for stacks of small matrices, which jax does faster as a sum of products."""
    return weights @ values if xp is np else (weights[..., None] * values[:, None]).sum(axis=2)


def _log_softmax(scores: NDArray, xp: ModuleType) -> NDArray:
    scores = scores - scores.max(axis=1, keepdims=True)
    return scores - xp.log(xp.exp(scores).sum(axis=1, keepdims=True))
