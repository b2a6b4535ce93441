"""Side chains to learn from, as the network sees them, with what is known of each."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....chemistry import RESTYPES
from ....learning import Example
from ....structure import Conformation, close_pairs
from ..cells import RIGHT, UNCLEAR, WRONG, cell_of, compare
from ..features import Features, can_be_judged, features_of
from .decoys import SideChains, degraded

_STEPS_PER_COUNT = 50  # the shells are kept as bytes, which takes a quarter of the memory
_COPIES = 2  # degraded ones, of each sound structure
_SELDOM_WRONG = [RESTYPES[name] for name in ("HIS", "PHE", "TRP", "TYR")]


class Cases(NamedTuple):
    """Arrays run over side chains. The first are the fields of `Features`, with the shells as bytes."""

    restype: NDArray
    cell: NDArray
    shells: NDArray
    depth: NDArray
    backbone: NDArray
    shape: NDArray
    bonds: NDArray
    verdict: NDArray  # RIGHT, WRONG or UNCLEAR
    truth: NDArray  # the true cell

    def features(self) -> Features:
        """For the arrays of NumPy and of jax alike."""
        return Features(*self[:-2])._replace(shells=self.shells.astype(np.float32) / _STEPS_PER_COUNT)

    def take(self, chosen: NDArray | slice) -> "Cases":
        return Cases(*(column[chosen] for column in self))

    def labelled(self) -> "Cases":
        return self.take(self.verdict != UNCLEAR)


def joined(many: Sequence[Cases]) -> Cases:
    return Cases(*map(np.concatenate, zip(*many, strict=True)))


def simulated_cases(pool: SideChains, seed: int, example: Example) -> list[Cases]:
    """From degraded copies of a sound structure."""
    sound, topology = example.conformation, example.conformation.topology
    rng = np.random.default_rng([seed, zlib.crc32(example.name.encode())])
    rows = np.flatnonzero(np.bincount(topology.residue)[topology.residue] == 1)
    rows = rows[can_be_judged(sound, rows)]
    worth, cases = _worth(sound, rows), []
    for _ in range(_COPIES if len(rows) else 0):
        copy = degraded(sound, pool, rng)
        kept = rows[(rng.random(len(rows)) < worth) & can_be_judged(copy, rows)]
        truth = sound.torsions.scored[3:5, kept].T
        cases += _cases(copy, kept, compare(topology.restype[kept], copy.torsions.scored[3:5, kept].T, truth), truth)
    return cases


def real_cases(example: Example) -> tuple[str, list[Cases]]:
    """The family, and every side chain that can be judged: those with no label still tell how good the model is."""
    conformation, labels = example.conformation, example.labels
    rows = np.arange(len(conformation.topology))
    rows = rows[can_be_judged(conformation, rows)]
    truth, verdict = conformation.torsions.scored[3:5, rows].T, np.full(len(rows), RIGHT)
    if labels is not None:
        word, true_chi = labels["sidechain"][rows], np.column_stack([labels["true_chi1"], labels["true_chi2"]])[rows]
        told = np.isfinite(true_chi[:, 0])
        truth = np.where(told[:, None], true_chi, truth)
        verdict = np.select([word == "right", (word == "wrong") & told], [RIGHT, WRONG], UNCLEAR)
    return example.family, _cases(conformation, rows, verdict, truth)


def _cases(conformation: Conformation, rows: NDArray, verdict: NDArray, truth: NDArray) -> list[Cases]:
    cases = []
    for block, features in features_of(conformation, rows):
        shells = (features.shells * _STEPS_PER_COUNT + 0.5).clip(max=255).astype(np.uint8)
        cases.append(Cases(*features._replace(shells=shells), verdict[block], cell_of(features.restype, truth[block])))
    return cases


def _worth(conformation: Conformation, rows: NDArray) -> NDArray:
    """The share of such side chains to keep. An exposed one teaches less, as little decides its rotamer."""
    topology = conformation.topology
    betas = conformation.xyz[topology.heavy[rows, 4]]
    neighbours = np.bincount(close_pairs(betas, betas, 10.0)[0], minlength=len(rows))
    return ((neighbours - 7) / 10).clip(0.25, 1) * np.where(np.isin(topology.restype[rows], _SELDOM_WRONG), 0.6, 1)
