"""The Python API. Usage: python_speed.py FILE"""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import gemmi
import numpy as np
from timing import ROOT, against_floor, against_peer, duration, median, row

import phisical_core as pc
from phisical_core.chemistry import TERMS
from phisical_core.mixtures.query import parse_query
from phisical_core.mixtures.scoring import score_residues
from phisical_core.reports.formats import render
from phisical_core.structure.angles import measure

ROWS = 100_000


def peer(name: str, path: str) -> float:
    command = [ROOT / ".venv-peers" / "bin" / "python", Path(__file__).with_name("peers.py"), name, path]
    return float(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()[-1])


def exp_floor(elements: float) -> float:
    """Seconds for `np.exp` over this many float32 numbers, in one array."""
    values = np.random.default_rng(0).uniform(-60, 5, round(elements)).astype(np.float32)
    return median(lambda: np.exp(values))


def main(path: str) -> None:
    structure = gemmi.read_structure(str(path))
    result = pc.check(structure)
    topology, models = result.topology, result.criteria.models
    for name, work in (("coot", "Coot, three analyses"), ("molprobity", "ramalyze + omegalyze")):
        against_peer("`pc.check`, parsed structure", median(lambda: pc.check(structure)), work, peer(name, path))

    moved, queries = result.xyz + np.float32(0.01), list(result.criteria.checks.values())

    def bits_only() -> None:
        torsions = measure(topology, moved)
        score_residues(models, torsions.kind, torsions.scored, topology.prepro, queries)

    components = np.array([len(model.weights) for model in models.models])
    size = components[topology.kind].sum()
    for work, action, densities in (("bits", bits_only, 5), ("with sensitivity", lambda: result.moved(moved), 11)):
        each, floor = median(action) / len(result), exp_floor(size * densities) / len(result)
        against_floor(f"Re-score, per residue: {work}", each, f"`np.exp`, {densities} densities", floor)

    drawn = np.random.default_rng(0).choice(result.rows[~result.unscored], ROWS)
    table = {"residue": np.array(topology.label_columns(drawn)[-1], object), **result.angles(drawn)}
    floor = exp_floor(components[topology.kind[drawn]].sum())
    for query in ("joint", "backbone", "sidechain"):
        each = median(lambda query=query: pc.score(table, query)) / (1 + bool(parse_query(query).given))
        against_floor(f"`pc.score`, {ROWS:,} rows of {query}, per density", each, "`np.exp`", floor)

    model, angles = pc.load_model("LEU"), dict(zip(TERMS, (178.0, -64.0, -41.0, -66.0, 172.0), strict=False))
    for query in ("phi,psi", "sidechain"):
        row(f"One residue, {query}", duration(median(lambda query=query: model.compression(angles, query))))

    arginines = [index for index in result.problems if result.label(index).residue == "ARG"] or result.problems
    row("Suggestions for one residue", duration(median(lambda: result.suggest(arginines[0]))))
    row("HTML report", duration(median(lambda: render(replace(result), "html"), budget=0)))


if __name__ == "__main__":
    main(sys.argv[1])
