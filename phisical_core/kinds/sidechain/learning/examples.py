"""Side chains to learn from, as the network sees them, with what is known of each."""

import zlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....chemistry import RESTYPES
from ....learning import Example
from ....structure import Conformation, close_pairs
from ..cells import RIGHT, UNCLEAR, WRONG, cell_of, compare
from ..chance import is_held
from ..features import Features, can_be_judged, features_of
from .decoys import Pools, degraded

_STEPS_PER_COUNT = 50  # the shells are kept as bytes, which takes a quarter of the memory
_COPIES = 2  # degraded ones, of each sound structure
_BLUR, _NOISES = {"shells": 0.3, "backbone": 0.2, "shape": 0.1}, 4096  # deviations; that of the shells is relative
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


class Structure(NamedTuple):
    """Every side chain of a real one that can be judged: those with no label still tell how good their chain is."""

    name: str
    family: str
    source: str
    weight: float
    cases: Cases
    chain: NDArray


def joined(many: Sequence[Cases]) -> Cases:
    return Cases(*map(np.concatenate, zip(*many, strict=True)))


def blurring(batch: Callable[[], Cases], strength: float, rng: np.random.Generator) -> Callable[[], Cases]:
    """The batches with noise on their features. Without it, the network learns the few real mistakes by heart."""
    # Drawing fresh noise would take a third as long as the step of training itself.
    noise = {
        name: np.float32(strength * spread) * rng.standard_normal((_NOISES, *getattr(batch(), name).shape[1:]), "f4")
        for name, spread in _BLUR.items()
    }

    def blurred() -> Cases:
        cases = batch()
        start = rng.integers(_NOISES - len(cases.cell))
        shells, backbone, shape = (each[start : start + len(cases.cell)] for each in noise.values())
        return cases._replace(
            shells=cases.shells * (1 + shells), backbone=cases.backbone + backbone, shape=cases.shape + shape
        )

    return blurred


def simulated_cases(pools: Pools, seed: int, rough: bool, example: Example) -> list[Cases]:
    """From degraded copies of a sound structure."""
    sound, topology = example.conformation, example.conformation.topology
    rng = np.random.default_rng([seed, rough, zlib.crc32(example.name.encode())])
    rows = np.flatnonzero(np.bincount(topology.residue)[topology.residue] == 1)
    rows = rows[can_be_judged(sound, rows)]
    worth, cases = _worth(sound, rows), []
    for _ in range(_COPIES if len(rows) else 0):
        copy = degraded(sound, pools, rng, rough=rough)
        kept = rows[(rng.random(len(rows)) < worth) & can_be_judged(copy, rows)]
        truth = sound.torsions.scored[3:5, kept].T
        verdict = compare(topology.restype[kept], copy.torsions.scored[3:5, kept].T, truth)
        cases += [block for _, block in _cases(copy, kept, verdict, truth)]
    return cases


def real_cases(example: Example) -> Structure | None:
    conformation, labels = example.conformation, example.labels
    rows = np.arange(len(conformation.topology))
    rows = rows[can_be_judged(conformation, rows)]
    truth, verdict = conformation.torsions.scored[3:5, rows].T, np.full(len(rows), RIGHT)
    if labels is None:
        verdict[is_held(conformation, rows)] = UNCLEAR  # never named, whatever the network says
    else:
        word, true_chi = labels["sidechain"][rows], np.column_stack([labels["true_chi1"], labels["true_chi2"]])[rows]
        told = np.isfinite(true_chi[:, 0])
        truth = np.where(told[:, None], true_chi, truth)
        verdict = np.select([word == "right", (word == "wrong") & told], [RIGHT, WRONG], UNCLEAR)
    if not (blocks := _cases(conformation, rows, verdict, truth)):
        return None
    placed, cases = zip(*blocks, strict=True)
    chain = conformation.topology.molecule[np.concatenate(placed)]
    return Structure(example.name, example.family, example.source, example.weight, joined(cases), chain)


def _cases(conformation: Conformation, rows: NDArray, verdict: NDArray, truth: NDArray) -> list[tuple[NDArray, Cases]]:
    """Block by block, with their rows."""
    cases = []
    for block, features in features_of(conformation, rows):
        shells = (features.shells * _STEPS_PER_COUNT + 0.5).clip(max=255).astype(np.uint8)
        true_cell = cell_of(features.restype, truth[block])
        cases.append((rows[block], Cases(*features._replace(shells=shells), verdict[block], true_cell)))
    return cases


def _worth(conformation: Conformation, rows: NDArray) -> NDArray:
    """The share of such side chains to keep. An exposed one teaches less, as little decides its rotamer."""
    topology = conformation.topology
    betas = conformation.xyz[topology.heavy[rows, 4]]
    neighbours = np.bincount(close_pairs(betas, betas, 10.0)[0], minlength=len(rows))
    return ((neighbours - 7) / 10).clip(0.25, 1) * np.where(np.isin(topology.restype[rows], _SELDOM_WRONG), 0.6, 1)
