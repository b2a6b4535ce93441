"""From a training set to a folder of 20 models: first all the searches, then each amino acid's tails."""

import hashlib
import math
import time
import zlib
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from .. import __version__
from ..chemistry import AMINO_ACIDS, KINDS, periods_of, terms_of
from ..errors import PhisicalError
from ..mixtures.compression import BITS_PER_NAT
from ..mixtures.model import Model, wrap
from ..mixtures.store import ModelSet
from ..verdicts.categories import judge, make_criteria, shares
from ..workers import in_parallel
from .em import evaluate
from .folder import Folder
from .message import count_parameters, null_length
from .mixture import Mixture, Observations, observe
from .pools import BACKBONE_TERMS, POOLS, backbone_prior, certainty, pools_of
from .search import search
from .tails import refit_tails
from .training_set import TrainingSet, histograms

MIN_ROWS = 5
# An amino acid with fewer residues has no tails to speak of, and keeps the mixture of its search.
TAILS_FROM_ROWS = 2000
_POOL_COMPONENTS = 128
_REPORT_EVERY = 20.0  # seconds

Report = Callable[[str], None]


@dataclass(frozen=True)
class Settings:
    seed: int
    components_per_term: int  # the limit of an amino acid's search; 0 for none
    tails: bool


@dataclass(frozen=True, eq=False)
class _Task:
    """An amino acid or a pool, with its rows: all that a worker process needs."""

    name: str
    angles: NDArray
    prepro: NDArray
    b_max: NDArray
    periods: tuple[float, ...]

    def observations(self, by_certainty: bool = False) -> Observations:
        return observe(self.angles, self.prepro, self.periods, certainty(self.b_max) if by_certainty else 1)


@dataclass(frozen=True)
class _Run:
    folder: Folder
    settings: Settings
    provenance: dict
    report: Report

    def random(self, purpose: str) -> np.random.Generator:
        """A stream of its own for each task, so that neither their order nor an interruption changes the result."""
        return np.random.default_rng([self.settings.seed, zlib.crc32(purpose.encode())])

    def refits_tails(self, task: _Task) -> bool:
        return self.settings.tails and len(task.prepro) >= TAILS_FROM_ROWS


def train(data: TrainingSet, path: Path, settings: Settings, jobs: int, force: bool, report: Report) -> list[Model]:
    """Fit whichever of the 20 models `path` lacks, and return them all. `report` must be picklable."""
    tasks = [_task(data, name) for name in AMINO_ACIDS]
    _check_sizes(tasks, report)
    folder = Folder(path, hashlib.sha256(f"{data.digest()} {settings} {__version__}".encode()).hexdigest()[:16])
    folder.prepare(force)
    provenance = {"program": f"phisical {__version__}", "source": data.source, "sha256": data.sha256}
    run = _Run(folder, settings, {**provenance, **asdict(settings), "run": folder.run}, report)

    tasks = [task for task in tasks if not folder.finished(task.name)]
    needed = {pool for task in tasks if run.refits_tails(task) for pool in pools_of(task.name)}
    pools = [_task(data, pool) for pool in POOLS if pool in needed]
    searches = [task for task in pools + tasks if not folder.search(task.name)]
    if len(searches) < len(pools) + len(AMINO_ACIDS):
        report(f"resuming: {len(AMINO_ACIDS) - len(tasks)} of the {len(AMINO_ACIDS)} models are already written")
    folder.save_chains(data.chains)
    for stage, work, waiting in (("searches", _search, searches), ("models", _finish, tasks)):
        if waiting:
            report(f"{len(waiting)} {stage} to go")
        largest_first = sorted(waiting, key=lambda task: -task.angles.size)
        for _ in in_parallel(partial(_on_one_core, work, run), largest_first, jobs):
            pass
    models = [model for name in AMINO_ACIDS if (model := folder.finished(name))]
    if len(models) < len(AMINO_ACIDS):
        raise PhisicalError(f"{path}: something else changed the models during this run")
    folder.tidy()
    return models


def to_model(mixture: Mixture, residue: str) -> Model:
    """In degrees, with the heaviest component first."""
    weights, prepro, turns, kappas = mixture.take(np.argsort(-mixture.weights, kind="stable"))
    periods = periods_of(residue)
    return Model(residue, terms_of(residue), periods, weights, wrap(turns / (2 * np.pi), 1) * periods, kappas, prepro)


def _task(data: TrainingSet, name: str) -> _Task:
    rows = data.rows_of(POOLS.get(name, [name]))
    periods = (360.0,) * BACKBONE_TERMS if name in POOLS else periods_of(name)
    return _Task(name, data.angles[: len(periods), rows], data.prepro[rows], data.b_max[rows], periods)


def _check_sizes(tasks: list[_Task], report: Report) -> None:
    sizes = {task.name: int(np.isfinite(task.angles).all(axis=0).sum()) for task in tasks}
    if short := [f"{name} has {size}" for name, size in sizes.items() if size < MIN_ROWS]:
        raise PhisicalError(f"each amino acid needs {MIN_ROWS} residues with all their angles: {', '.join(short)}")
    if small := [task.name for task in tasks if len(task.prepro) < TAILS_FROM_ROWS]:
        report(f"warning: under {TAILS_FROM_ROWS:,} residues, too few for reliable verdicts: {' '.join(small)}")


def _on_one_core(work: Callable[[_Run, _Task], None], run: _Run, task: _Task) -> None:
    """BLAS threads would only fight the other processes, and change the order of sums."""
    with threadpool_limits(1):
        work(run, task)


def _search(run: _Run, task: _Task) -> None:
    limit = _POOL_COMPONENTS if task.name in POOLS else run.settings.components_per_term * len(task.periods) or math.inf
    label = f"{task.name} pool" if task.name in POOLS else task.name
    reported = time.monotonic()
    for fit in search(task.observations(by_certainty=task.name in POOLS), run.random(f"search {task.name}"), limit):
        state = f"{len(fit.mixture)} components, {fit.message.total * BITS_PER_NAT / len(task.prepro):.3f} bits each"
        if time.monotonic() > reported + _REPORT_EVERY:
            run.report(f"{label}: searching, at {state}")
            reported = time.monotonic()
    run.folder.save_search(task.name, fit.mixture)
    run.report(f"{label}: search of {len(task.prepro):,} residues ended at {state}")


def _finish(run: _Run, task: _Task) -> None:
    def searched(name: str) -> Mixture:
        if not (mixture := run.folder.search(name)):
            raise PhisicalError(f"{run.folder.path}: something else removed this run's unfinished work")
        return mixture

    observations, rows = task.observations(), len(task.prepro)
    fit = found = evaluate(searched(task.name), observations)
    if run.refits_tails(task):
        prior = backbone_prior(task.name, searched, task.observations(by_certainty=True))
        fit = evaluate(refit_tails(found.mixture, prior, observations, run.random(f"tails {task.name}")), observations)
    model = to_model(fit.mixture, task.name)

    criteria = make_criteria(models=ModelSet(run.folder.path, (model,) * len(AMINO_ACIDS)))
    angles = np.full((len(model.scales), rows), np.nan)
    angles[model.columns] = task.angles
    expected = shares(judge(criteria, np.full(rows, KINDS[task.name]), angles, task.prepro))
    nats = {
        "first_part": fit.message.first,
        "second_part": fit.message.second,
        "null": null_length(observations),
        "search_total": found.message.total,
    }
    provenance = {
        **run.provenance,
        "rows": rows,
        "tails": run.refits_tails(task),
        "parameters": count_parameters(*fit.mixture.means.shape),
        "search_components": len(found.mixture),
        "message_bits": {name: round(length * BITS_PER_NAT) for name, length in nats.items()},
    }
    model = replace(model, expected={name: round(share, 6) for name, share in expected.items()}, provenance=provenance)
    run.folder.save(model, histograms(task.name, task.angles))
    run.report(f"{task.name}: written, with {len(fit.mixture)} components")
