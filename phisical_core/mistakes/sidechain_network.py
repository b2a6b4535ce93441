"""The side-chain network, for NumPy at run time and for jax in training.

Its first half does not see the side chain. From the environment of the probes it says which cell would fit. Its second
half sees the side chain as built, and says whether that is right or, if not, which cell holds the truth.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from ..chemistry import AMINO_ACIDS
from .environment import ramps_to_shells
from .network import Layers, forward, library_of, rectified
from .rotamer_cells import CELLS, CHI_COUNT
from .sidechain_features import ATOM_RADII, BACKBONE_FEATURES, PROBE_RADII, ROLE, SHAPE_FEATURES, WATCHED, Features
from .sidechain_frames import PROBES

_KINDS = len(AMINO_ACIDS)
_PROBE_SHELLS, _ATOM_SHELLS = ramps_to_shells(PROBE_RADII) / 2, ramps_to_shells(ATOM_RADII) / 2
_PROBE, _CONTEXT, _ATOM, _SHAPE, _TRUTH = 24, 128, 32, 24, 128  # the widths of the hidden layers
# The layers of each piece of the network. Those "of kind" are tables, with a line for each kind of residue.
SIDE_CHAIN_SIZES = {
    "probe": (len(_PROBE_SHELLS), _PROBE),
    "probe_of_kind": (_KINDS, len(PROBES) * _PROBE),
    "context": (len(PROBES) * _PROBE, _CONTEXT),
    "backbone": (BACKBONE_FEATURES, _CONTEXT),
    "context_of_kind": (_KINDS, _CONTEXT),
    "deeper_context": (_CONTEXT, _CONTEXT),
    "fit": (_CONTEXT, CELLS),
    "fit_of_kind": (_KINDS, CELLS),
    "atom": (len(_ATOM_SHELLS), _ATOM),
    "atom_of_kind": (_KINDS, WATCHED * _ATOM),
    "shape_of_kind": (_KINDS, (SHAPE_FEATURES + 1) * _SHAPE),
    "built": (_CONTEXT + 3 * _ATOM + _SHAPE + SHAPE_FEATURES + 2 * CELLS, _TRUTH),
    "built_of_kind": (_KINDS, _TRUTH),
    "truth": (_TRUTH, 64, 1 + CELLS),
}

_NO_SUCH_CELL = np.where((CHI_COUNT[:_KINDS, None] < 2) & (np.arange(CELLS) % 3 > 0), -40, 0).astype(np.float32)
# For each watched atom of each kind, the first with its role. Twins share weights, so their names do not matter.
_FIRST_TWIN = (ROLE[:, :, None] == ROLE[:, None]).argmax(axis=2) + WATCHED * np.arange(_KINDS)[:, None]
_POOL_OF_DEPTH = np.eye(5, dtype=np.float32)[np.minimum(np.arange(8), 4), 2:]  # γ atoms, δ atoms and the rest
_EACH_CELL = np.eye(CELLS, dtype=np.float32)
_MEAN_COUNT = np.float32(0.3)
_FIT_IN_TRUTH, _AS_BUILT = np.float32(0.6), np.float32(2)  # where training starts from: it need only learn the rest


def cell_scores(networks: Mapping[str, Layers], features: Features) -> tuple[NDArray, NDArray]:
    """Log-probabilities of each cell from the environment alone, (n, CELLS); and of the truth, (n, 1 + CELLS).

    Column 0 of the truth is "as built". The others are "wrong, and the truth is in this cell".
    """
    kind, count, xp = features.kind, len(features.kind), library_of(features.kind)

    def table(name: str) -> NDArray:
        return networks[f"{name}_of_kind"][0][0]

    def layer(name: str, inputs: NDArray, offsets: NDArray) -> NDArray:
        ((weights, bias),) = networks[name]
        outputs = inputs @ weights
        outputs += _lines(offsets + bias, kind)
        return outputs

    def about_points(name: str, ramps: NDArray, to_shells: NDArray, offsets: NDArray) -> NDArray:
        """One layer for all points. It sees their shells less the mean count: both steps are folded into it."""
        ((weights, bias),) = networks[name]
        outputs = (ramps.reshape(-1, len(weights)) @ (to_shells @ weights)).reshape(count, -1)
        offsets = offsets.reshape(-1, len(bias)) + (bias - _MEAN_COUNT * weights.sum(axis=0))
        outputs += _lines(offsets.reshape(_KINDS, -1), kind)
        return rectified(outputs)

    context = layer("context", about_points("probe", features.probes, _PROBE_SHELLS, table("probe")), table("context"))
    context += features.backbone @ networks["backbone"][0][0]
    context = rectified(forward(networks["deeper_context"], rectified(context)))
    fit = _log_softmax(layer("fit", context, table("fit") + _NO_SUCH_CELL))

    atoms = about_points("atom", features.atoms, _ATOM_SHELLS, table("atom").reshape(-1, _ATOM)[_FIRST_TWIN])
    pools = _lines(_POOL_OF_DEPTH, features.depth).transpose(0, 2, 1)
    pooled = _weighted_sums(pools, atoms.reshape(count, WATCHED, -1)).reshape(count, -1)
    shape = xp.concatenate([features.shape, xp.ones((count, 1), np.float32)], axis=1)
    shape = rectified(_product_by_kind(shape, table("shape"), kind))
    cell = _lines(_EACH_CELL, features.cell)
    built = xp.concatenate([context, pooled, shape, features.shape, xp.exp(fit), cell], axis=1)
    truth = forward(networks["truth"], rectified(layer("built", built, table("built"))))
    own_fit = (fit * cell) @ np.ones((CELLS, 1), np.float32)
    truth += xp.concatenate([_FIT_IN_TRUTH * own_fit + _AS_BUILT, _FIT_IN_TRUTH * fit], axis=1)
    return fit, _log_softmax(truth)


def _lines(table: NDArray, index: NDArray) -> NDArray:
    """`table[index]`. jax finds the gradient of a product faster than that of a look-up."""
    if isinstance(index, np.ndarray):
        return table.take(index, axis=0)
    return (index[..., None] == np.arange(len(table))).astype(np.float32) @ table


def _product_by_kind(inputs: NDArray, table: NDArray, kind: NDArray) -> NDArray:
    """Each line of `inputs` times its own kind's matrix, which is a line of the table."""
    matrices = table.reshape(_KINDS, inputs.shape[1], -1)
    if not isinstance(kind, np.ndarray) or len(kind) < 4 * _KINDS:
        return _weighted_sums(inputs[:, None], _lines(table, kind).reshape(-1, *matrices.shape[1:]))[:, 0]
    order, ends = kind.argsort(), np.bincount(kind, minlength=_KINDS).cumsum().tolist()
    inputs, outputs = inputs.take(order, axis=0), np.empty((len(kind), matrices.shape[2]), np.float32)
    runs = zip([0, *ends], ends, matrices, strict=False)
    outputs[order] = np.concatenate([inputs[start:end] @ matrix for start, end, matrix in runs])
    return outputs


def _weighted_sums(weights: NDArray, values: NDArray) -> NDArray:
    """`weights @ values` for stacks of small matrices, which jax does faster as a sum of products."""
    return weights @ values if isinstance(values, np.ndarray) else (weights[..., None] * values[:, None]).sum(axis=2)


def _log_softmax(scores: NDArray) -> NDArray:
    xp = library_of(scores)
    scores = scores.T.copy()  # NumPy reduces along a short last axis slowly
    scores -= scores.max(axis=0)
    return (scores - xp.log(xp.exp(scores).sum(axis=0))).T
