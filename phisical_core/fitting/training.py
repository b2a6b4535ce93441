"""From a training set to a folder of 20 models."""

import hashlib
import inspect
import math
import time
import zlib
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from .. import __version__
from ..chemistry import AMINO_ACIDS, RESTYPES, periods_of, terms_of
from ..errors import PhisicalError
from ..geometry import wrap
from ..mixtures import BITS_PER_NAT, Kernel, Model
from ..workers import in_parallel
from .folder import Folder
from .message import count_parameters, null_length
from .mixture import Mixture, observe
from .search import search
from .table import TrainingSet

MIN_ROWS = 5
# With fewer residues, too few lie near the outlier line to say where it is.
RELIABLE_FROM_ROWS = 2000
_REPORT_EVERY = 20.0  # seconds
# These only choose the rows, which have a digest of their own.
_READERS = ("soundness.py", "structures.py", "table.py")

Report = Callable[[str], None]


@dataclass(frozen=True)
class Settings:
    """All that the user chooses, and that changes the models."""

    seed: int
    components_per_term: int  # the limit of an amino acid's search; 0 for none


@dataclass(frozen=True, eq=False)
class _Task:
    """An amino acid with its rows."""

    residue: str
    angles: NDArray  # (terms, rows) in degrees
    prepro: NDArray  # (rows,)


def train(data: TrainingSet, path: Path, settings: Settings, jobs: int, force: bool, report: Report) -> list[Model]:
    """Fit whichever of the 20 models the folder `path` lacks, in `jobs` processes, and return them all.

    Work from other data, settings or code is refused. With `force`, all 20 are fitted anew, whatever is there.
    `report` takes each line of progress, and must be picklable.
    """
    tasks = [_task(data, residue) for residue in AMINO_ACIDS]
    _check_sizes(tasks, report)
    run = hashlib.sha256(f"{data.digest()} {settings} {_code_digest()}".encode()).hexdigest()[:16]
    folder = Folder(path, run)
    missing = folder.prepare(force)
    if len(missing) < len(AMINO_ACIDS):
        report(f"resuming: {len(AMINO_ACIDS) - len(missing)} of the {len(AMINO_ACIDS)} models are already fitted")
    provenance = {"program": f"phisical {__version__}", "source": data.source, "sha256": data.sha256}
    fit = partial(_fit, folder, settings, {**provenance, **asdict(settings), "run": run}, report)
    largest_first = sorted((task for task in tasks if task.residue in missing), key=lambda task: -task.angles.size)
    for _ in in_parallel(fit, largest_first, jobs):
        pass
    return folder.publish(data.chains)


def to_model(mixture: Mixture, residue: str) -> Model:
    """In degrees, with the heaviest component first."""
    weights, prepro, turns, kappas = mixture.take(np.argsort(-mixture.weights, kind="stable"))
    periods = periods_of(residue)
    return Model(residue, terms_of(residue), periods, weights, wrap(turns / (2 * np.pi), 1) * periods, kappas, prepro)


def _code_digest() -> str:
    """Of the source that turns rows into models. The version alone would miss every change between releases."""
    paths = [path for path in sorted(Path(__file__).parent.glob("*.py")) if path.name not in _READERS]
    sources = [path.read_text("utf-8") for path in (*paths, Path(inspect.getfile(Kernel)))]
    return hashlib.sha256("".join([__version__, *sources]).encode()).hexdigest()


def _task(data: TrainingSet, residue: str) -> _Task:
    rows = np.flatnonzero(data.restypes == RESTYPES[residue])
    return _Task(residue, data.angles[: len(terms_of(residue)), rows], data.prepro[rows])


def _check_sizes(tasks: list[_Task], report: Report) -> None:
    sizes = {task.residue: int(np.isfinite(task.angles).all(axis=0).sum()) for task in tasks}
    if short := [f"{residue} has {size}" for residue, size in sizes.items() if size < MIN_ROWS]:
        raise PhisicalError(f"each amino acid needs {MIN_ROWS} residues with all their angles: {', '.join(short)}")
    if small := [task.residue for task in tasks if len(task.prepro) < RELIABLE_FROM_ROWS]:
        report(f"warning: under {RELIABLE_FROM_ROWS:,} residues, too few for reliable verdicts: {' '.join(small)}")


def _fit(folder: Folder, settings: Settings, provenance: dict[str, str | int], report: Report, task: _Task) -> None:
    """Search for one amino acid's mixture, and save it."""
    observations, rows = observe(task.angles, task.prepro, periods_of(task.residue)), len(task.prepro)
    # A stream for each amino acid, so that neither their order nor an interruption changes the result.
    random = np.random.default_rng([settings.seed, zlib.crc32(f"search {task.residue}".encode())])
    reported = time.monotonic()
    # BLAS threads would only fight the other processes, and change the order of sums.
    with threadpool_limits(1):
        for fit in search(observations, random, settings.components_per_term * len(task.angles) or math.inf):
            state = f"{len(fit.mixture)} components, {fit.message_length.total * BITS_PER_NAT / rows:.3f} bits each"
            if time.monotonic() > reported + _REPORT_EVERY:
                report(f"{task.residue}: searching, at {state}")
                reported = time.monotonic()
    first, second = fit.message_length
    nats = {"first_part": first, "second_part": second, "null": null_length(observations)}
    outcome = {
        "rows": rows,
        "parameters": count_parameters(*fit.mixture.means.shape),
        "message_bits": {name: round(length * BITS_PER_NAT) for name, length in nats.items()},
    }
    model = replace(to_model(fit.mixture, task.residue), provenance={**provenance, **outcome})
    folder.save(model, histograms(task.residue, task.angles))
    report(f"{task.residue}: search of {rows:,} residues ended at {state}")


def histograms(residue: str, angles: NDArray) -> dict[str, NDArray]:
    """Counts for the plots, from -180°: each term in 1° bins, and each pair of terms in 2° bins.

    `angles` are (terms, rows) in degrees. The keys are like "phi" and "phi,psi".
    """
    terms = dict(zip(terms_of(residue), wrap(angles), strict=False))
    found = {term: np.histogram(values, 360, (-180, 180))[0].astype("<u4") for term, values in terms.items()}
    for first, second in combinations(terms, 2):
        counts = np.histogram2d(terms[first], terms[second], 180, [(-180, 180)] * 2)[0]
        found[f"{first},{second}"] = np.minimum(counts, np.iinfo("<u2").max).astype("<u2")
    return found
