"""What the peptide networks are given: ten residues, in a frame on the line between the middle two CAs."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...chemistry import AMINO_ACIDS, RESTYPES
from ...mistakes import BEFORE, CARBONYLS, OWN, Backbone, cross, dot, square_to, unit
from .surroundings import BACKBONE_MOMENTS

BINS = 24  # directions of the C=O about that line
BIN_ANGLES = np.arange(BINS, dtype=np.float32) * np.float32(2 * np.pi / BINS)
SURROUNDINGS = 4 * BACKBONE_MOMENTS.stop  # the last features `as_built`, which the screen does without

_TRANS_SPAN = np.float32(3.8)  # Å between two CAs
_GROUPS = ("GLY", "PRO", "ASN ASP", "ILE THR VAL", "SER")
# Columns by residue type, with a last one of zeros for no residue.
_TYPE = np.eye(len(AMINO_ACIDS), len(AMINO_ACIDS) + 1, dtype=np.float32)
_GROUP = np.array([[name in group for name in (*AMINO_ACIDS, "-")] for group in _GROUPS], np.float32)


class Windows(NamedTuple):
    """The stretches of chain around n peptides. One of D residues is held as its mirror image."""

    alpha: NDArray  # (3, WINDOW, n): the CAs, NaN where there is none
    carbonyl: NDArray  # (3, n): the peptide's own direction
    others: NDArray  # (3, 6, n): those of three peptides on either side
    restype: NDArray  # (WINDOW, n)
    chirality: NDArray  # (n,): -1 where mirrored
    around: NDArray | None  # (4, 16, n): `surroundings`


def windows_of(backbone: Backbone, rows: NDArray, around: NDArray | None = None) -> Windows:
    window = backbone.windows(rows)
    chiralities = backbone.chirality.take(window)
    chirality = np.where(chiralities.sum(axis=0) < 0, np.float32(-1), np.float32(1))
    # The networks know one chirality. A residue of the other, or an unknown one, may do whatever glycine does.
    restype = backbone.restype.take(window)
    restype[(window >= 0) & (chiralities != chirality) & ((restype != RESTYPES["PRO"]) | (chiralities == 0))] = (
        RESTYPES["GLY"]
    )
    alpha, carbonyl = (
        backbone.atoms[1].take(window, axis=1) * chirality,
        backbone.carbonyl.take(window, axis=1) * chirality,
    )
    if around is not None:
        around = np.concatenate([around[:1], around[1:] * chirality])
    return Windows(alpha, carbonyl[:, OWN], carbonyl[:, CARBONYLS], restype, chirality, around)


def features(windows: Windows, as_built: bool) -> tuple[NDArray, NDArray]:
    """Features (n, columns), and their frames (3 axes, 3, n): along the peptide, then towards angles 0 and 90.

    If `as_built`, angle 0 is the present C=O, and side chains are left out. Otherwise the CA trace sets it, and nothing
    tells where the C=O is.
    """
    bonds = _trace_as_if_trans(windows.alpha)
    along, zero = bonds[:, BEFORE], windows.carbonyl
    if not as_built:
        for neighbour in (bonds[:, OWN], -bonds[:, BEFORE - 1]):
            zero = np.where(np.isnan(neighbour), zero, neighbour)
    zero = square_to(zero, along)
    frame = np.array([along, zero, cross(along, zero)])

    normals = unit(cross(bonds[:, :-1], bonds[:, 1:]))
    three_on = bonds[:, :-2] + bonds[:, 1:-1] + bonds[:, 2:]
    columns = [
        1.5 * _local(frame, np.concatenate([bonds, normals[:, 2:6], windows.others], axis=1)),
        dot(normals[:, :-1], normals[:, 1:]),
        dot(cross(normals[:, :-1], normals[:, 1:]), bonds[:, 1:-1]),
        3 * dot(bonds[:, :-1], bonds[:, 1:]) - 0.8,
        2 * np.sqrt(dot(three_on, three_on)) - 4,
        np.isnan(windows.alpha[0]),
        _TYPE.take(windows.restype[[BEFORE, OWN]], axis=1).reshape(2 * len(_TYPE), -1),
        _GROUP.take(windows.restype[[BEFORE - 2, BEFORE - 1, OWN + 1, OWN + 2]], axis=1).reshape(4 * len(_GROUP), -1),
    ]
    if windows.around is not None:
        around = windows.around[:, BACKBONE_MOMENTS] if as_built else windows.around
        columns += [around[0] / 2, _local(frame, around[1:])]
    table = np.concatenate(columns, dtype=np.float32)
    np.copyto(table, 0, where=np.isnan(table))
    return table.T, frame


def _local(frame: NDArray, vectors: NDArray) -> NDArray:
    """Vectors (3, m, n) in their frames, shape (3m, n)."""
    return np.einsum("akn,kvn->avn", frame, vectors).reshape(3 * vectors.shape[1], -1)


def angle_in(frame: NDArray, direction: NDArray) -> NDArray:
    """The angle of each direction (3, n) about its frame's first axis, in radians."""
    return np.arctan2(dot(direction, frame[2]), dot(direction, frame[1]))


def _trace_as_if_trans(alpha: NDArray) -> NDArray:
    """Unit vectors from each CA to the next, with the middle two set as far apart as in a trans peptide.

    Their distance would only tell which isomer was built, not which is right.
    """
    bonds = alpha[:, 1:] - alpha[:, :-1]
    lacking = (_TRANS_SPAN * unit(bonds[:, BEFORE]) - bonds[:, BEFORE]) / 2
    bonds[:, [BEFORE - 1, OWN]] -= lacking[:, None]
    return unit(bonds)
