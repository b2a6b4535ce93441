"""The side-chain network, for NumPy at run time and for jax in training.

Its first half does not see the side chain. From the environment of the probes it says which cell would fit, with the
same weights for each of the nine. Its second half sees the side chain as built, and says whether that is right or, if
not, which cell holds the truth.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from ...chemistry import AMINO_ACIDS
from ...geometry import library_of
from ...mistakes import Layers, forward, rectified
from .cells import CELLS, CHI_COUNT
from .environment import COUNTS
from .features import BACKBONE_FEATURES, ROLE, ROLES, SHAPE_FEATURES, Features
from .frames import DELTAS, GAMMAS, PROBES, RING_ENDS

_RESTYPES = len(AMINO_ACIDS)
_PROBE, _CONTEXT, _CELL, _ATOM, _SHAPE = 40, 112, 48, 32, 32  # the widths of the hidden layers
# The layers of each piece of the network.
SIDE_CHAIN_SIZES = {
    "probe": (COUNTS, _PROBE),
    "probe_of_kind": (_RESTYPES, len(PROBES) * _PROBE),
    "context": (len(PROBES) * _PROBE + BACKBONE_FEATURES + _RESTYPES, _CONTEXT),
    "chi1": (4 * _PROBE, _CELL),
    "chi1_in_context": (_CONTEXT, 3 * _CELL),
    "chi2": (3 * _PROBE, _CELL),
    "cell_of_kind": (_RESTYPES, CELLS * _CELL),
    "fit": (_CELL, 32, 1),
    "fit_in_context": (_CONTEXT + _RESTYPES, CELLS),
    "atom": (COUNTS + len(ROLES), _ATOM),
    "atom_of_kind": (_RESTYPES, _ATOM),
    "shape_by_kind": (SHAPE_FEATURES, _RESTYPES * _SHAPE),
    "truth": (_CONTEXT + 3 * _ATOM + _SHAPE + SHAPE_FEATURES + 2 * CELLS + _CELL + _RESTYPES, 144, 96, 1 + CELLS),
}

_NO_SUCH_CELL = np.where((CHI_COUNT[:_RESTYPES, None] < 2) & (np.arange(CELLS) % 3 > 0), -40, 0).astype(np.float32)
_EACH_RESTYPE, _EACH_CELL = np.eye(_RESTYPES, dtype=np.float32), np.eye(CELLS, dtype=np.float32)
_POOL_OF_DEPTH = np.eye(5, dtype=np.float32)[np.minimum(np.arange(8), 4), 2:]  # γ atoms, δ atoms and the rest
_MEAN_COUNT = np.float32(0.25)
_FIT_IN_TRUTH, _AS_BUILT = np.float32(0.6), np.float32(2)  # where training starts from: it need only learn the rest


def _with_other_wells(wells: NDArray) -> NDArray:
    """A branched side chain also has an atom in the next well, or in the one before: shape (..., 3) to (..., 3, 3)."""
    return np.stack([np.roll(wells, shift, axis=-1) for shift in range(3)], axis=-1)


# The probes that speak for each well of χ1, and for each cell.
_CHI1_PROBES = np.column_stack([_with_other_wells(np.r_[GAMMAS]), np.r_[RING_ENDS]])
_CHI2_PROBES = _with_other_wells(np.r_[DELTAS].reshape(3, 3))


def cell_scores(networks: Mapping[str, Layers], features: Features) -> tuple[NDArray, NDArray]:
    """Log-probabilities of each cell from the environment alone, (n, CELLS); and of the truth, (n, 1 + CELLS).

    Column 0 of the truth is "as built". The others are "wrong, and the truth is in this cell".
    """
    count, xp = len(features.restype), library_of(features.restype)

    def through(name: str, *inputs: NDArray) -> NDArray:
        joined = xp.concatenate(inputs, axis=-1) if len(inputs) > 1 else inputs[0]
        return forward(networks[name], joined.reshape(-1, joined.shape[-1])).reshape(*joined.shape[:-1], -1)

    def of_restype(name: str, inputs: NDArray, offsets: NDArray) -> NDArray:
        """One layer for all of a row's points (n, points, inputs), with a bias for each restype and point."""
        ((weights, bias),), ((table, common),) = networks[name], networks[f"{name}_of_kind"]
        width = inputs.shape[-1]
        outputs = (inputs.reshape(-1, width) @ weights[:width]).reshape(count, -1, len(bias))
        outputs += _lines((table + common).reshape(_RESTYPES, -1, len(bias)) + (bias + offsets), features.restype)
        return outputs

    restype, built = _lines(_EACH_RESTYPE, features.restype), _lines(_EACH_CELL, features.cell)
    # The mean count that is taken off the shells, and the atoms' roles, are folded into the biases.
    ((of_probes, _),), ((of_atoms, _),) = networks["probe"], networks["atom"]
    probes = rectified(of_restype("probe", features.shells[:, : len(PROBES)], -_MEAN_COUNT * of_probes.sum(axis=0)))
    context = rectified(through("context", probes.reshape(count, -1), features.backbone, restype))
    chi1 = through("chi1", probes.take(_CHI1_PROBES, axis=1).reshape(count, 3, -1))
    chi1 += through("chi1_in_context", context).reshape(chi1.shape)
    chi2 = through("chi2", probes.take(_CHI2_PROBES, axis=1).reshape(count, 3, 3, -1))
    chi2 += chi1[:, :, None]
    chi2 += _lines(xp.add(*networks["cell_of_kind"][0]), features.restype).reshape(chi2.shape)
    cells = rectified(chi2.reshape(count, CELLS, -1))
    fit = _log_softmax(
        through("fit", cells)[..., 0] + through("fit_in_context", context, restype) + restype @ _NO_SUCH_CELL
    )

    roles = of_atoms[COUNTS:][ROLE] - _MEAN_COUNT * of_atoms[:COUNTS].sum(axis=0)
    atoms = rectified(of_restype("atom", features.shells[:, len(PROBES) :], roles))
    # Sums over the γ atoms, the δ atoms and the rest know nothing of which twin has which name.
    pooled = _weighted_sums(_lines(_POOL_OF_DEPTH, features.depth).transpose(0, 2, 1), atoms).reshape(count, -1)
    shape = rectified(_layer_by_restype(features.shape, *networks["shape_by_kind"][0], features.restype))
    own_cell = _weighted_sums(built[:, None], cells)[:, 0]
    truth = through("truth", context, pooled, shape, features.shape, xp.exp(fit), built, own_cell, restype)
    own_fit = (fit * built) @ np.ones((CELLS, 1), np.float32)
    truth += xp.concatenate([_FIT_IN_TRUTH * own_fit + _AS_BUILT, _FIT_IN_TRUTH * fit], axis=1)
    return fit, _log_softmax(truth)


def _lines(table: NDArray, index: NDArray) -> NDArray:
    """`table[index]`. jax finds the gradient of a product faster than that of a look-up."""
    if isinstance(index, np.ndarray):
        return table.take(index, axis=0)
    return library_of(index).tensordot((index[..., None] == np.arange(len(table))).astype(np.float32), table, axes=1)


def _layer_by_restype(inputs: NDArray, weights: NDArray, bias: NDArray, restype: NDArray) -> NDArray:
    """Each line's own restype's share of a layer's outputs."""
    matrices = weights.reshape(len(weights), _RESTYPES, -1).transpose(1, 0, 2)
    return _weighted_sums(inputs[:, None], _lines(matrices.copy(), restype))[:, 0] + _lines(
        bias.reshape(_RESTYPES, -1), restype
    )


def _weighted_sums(weights: NDArray, values: NDArray) -> NDArray:
    """`weights @ values` for stacks of small matrices, which jax does faster as a sum of products."""
    return weights @ values if isinstance(values, np.ndarray) else (weights[..., None] * values[:, None]).sum(axis=2)


def _log_softmax(scores: NDArray) -> NDArray:
    xp = library_of(scores)
    scores = scores.T.copy()  # NumPy reduces along a short last axis slowly
    scores -= scores.max(axis=0)
    return (scores - xp.log(xp.exp(scores).sum(axis=0))).T
