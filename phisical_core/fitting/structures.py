"""A training set from the sound residues of structure files."""

import hashlib
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ..errors import PhisicalError
from ..reading import find_structures, read_atoms
from ..structure import build_topology, measure
from ..workers import KILLED, in_parallel
from .soundness import find_faults
from .table import TrainingSet, file_digest


def read_structures(source: Path, jobs: int, report: Callable[[str], None]) -> TrainingSet:
    """Pool the files in and below a folder. One that cannot be used is reported, and left out."""
    paths = find_structures([source], report)
    parts = []
    for done, outcome in enumerate(in_parallel(_try_file, paths, jobs, lambda path: f"{path}: {KILLED}"), 1):
        if isinstance(outcome, str):
            report(f"left out {outcome}")
        else:
            parts.append(outcome)
        if done % 200 == 0:
            report(f"read {done:,} of {len(paths):,} files")
    if not parts:
        raise PhisicalError(f"{source}: no structure to train on")
    return TrainingSet(
        source.resolve().name,
        hashlib.sha256("".join(f"{part.sha256}\n" for part in parts).encode()).hexdigest(),
        np.concatenate([part.restypes for part in parts]),
        np.hstack([part.angles for part in parts]),
        np.concatenate([part.prepro for part in parts]),
        tuple(sorted(chain for part in parts for chain in part.chains)),
        sum((part.left_out for part in parts), Counter()),
    )


def read_file(path: Path) -> TrainingSet:
    """The sound residues of one structure file."""
    atoms = read_atoms(path)
    if not (topology := build_topology(atoms)):
        raise PhisicalError(f"{path}: no amino-acid residues")
    torsions = measure(topology, atoms.xyz)
    sound = np.ones(len(topology.first_rows), bool)
    left_out: Counter[str] = Counter()
    for reason, failing in find_faults(topology, torsions).items():
        left_out[reason] = int(np.count_nonzero(sound & failing))
        sound &= ~failing
    rows = topology.first_rows[sound]
    chains = np.unique(atoms.residues.chain[topology.entry[rows]])
    return TrainingSet(
        path.name,
        file_digest(path),
        topology.restype[rows],
        torsions.measured[:, rows],
        topology.prepro[rows],
        tuple(f"{path.name} {chain}".strip() for chain in chains),
        +left_out,
    )


def _try_file(path: str) -> TrainingSet | str:
    try:
        return read_file(Path(path))
    except PhisicalError as error:
        return str(error)
