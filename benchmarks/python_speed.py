"""The Python API. Usage: python_speed.py FILE"""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import gemmi
import numpy as np
from timing import against_floor, against_peer, duration, is_large, median, peer, row

import phisical_core as pc
from phisical_core.chemistry import TERMS
from phisical_core.kinds import KINDS
from phisical_core.mistakes import estimate_chances
from phisical_core.mixtures.query import parse_query
from phisical_core.mixtures.scoring import score_residues
from phisical_core.reports.formats import render
from phisical_core.result import FullResult, full_check
from phisical_core.structure.angles import measure

ROWS = 100_000


def exp_floor(elements: float) -> float:
    """Seconds for `np.exp` over this many float32 numbers, in one array."""
    values = np.random.default_rng(0).uniform(-60, 5, round(elements)).astype(np.float32)
    return median(lambda: np.exp(values))


def own_map(structure: gemmi.Structure, path: Path, **sampling: object) -> Callable[[], object]:
    """Write the model's own 2.5 Å map. Returns the transform that makes it from its coefficients."""
    calculator = gemmi.DensityCalculatorX()
    calculator.d_min, calculator.blur = 2.5, 20  # an atom without a B-factor would be infinitely sharp
    calculator.set_grid_cell_and_spacegroup(structure)
    calculator.put_model_density_on_grid(structure[0])
    coefficients = gemmi.transform_map_to_f_phi(calculator.grid, half_l=True).prepare_asu_data(dmin=2.5)
    transform, ccp4 = partial(coefficients.transform_f_phi_to_map, **sampling), gemmi.Ccp4Map()
    ccp4.grid = transform()
    ccp4.update_ccp4_header()
    ccp4.write_ccp4_map(str(path))
    return transform


def map_fit(structure: gemmi.Structure, result: FullResult) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        transform = own_map(structure, path := Path(scratch, "model.ccp4"), sample_rate=3)
        density = pc.read_map(path)
    ours = median(lambda: result.with_map(density).columns(["backbone_fit", "sidechain_fit"]))
    against_peer("Map fit of every residue", ours, "gemmi's transform", median(transform))


def main(path: str) -> None:
    structure = gemmi.read_structure(str(path))
    result = full_check(structure)
    topology, models = result.assessment.topology, result.criteria.models
    ours = {
        "`pc.check`, bits and sensitivity": median(lambda: full_check(structure)),
        "With peptide and side-chain chances": median(
            lambda: estimate_chances(full_check(structure).assessment.conformation, KINDS[:2]).named
        ),
        "With all four kinds of mistake": median(lambda: full_check(structure).mistakes),
    }
    for name, work in (("coot", "Coot, three analyses"), ("molprobity", "ramalyze + omegalyze")):
        theirs = peer(name, path)
        for own, seconds in ours.items():
            against_peer(own, seconds, work, theirs)

    moved = result.xyz + np.float32(0.01)
    queries = [check.query for check in result.criteria.checks.values() if check.query]

    def bits_only() -> None:
        torsions = measure(topology, moved)
        score_residues(models, torsions.restype, torsions.scored, topology.prepro, queries)

    components = np.array([len(model.weights) for model in models.models])
    size = components[topology.restype].sum()
    for work, action, densities in (("bits", bits_only, 5), ("with sensitivity", lambda: result.moved(moved), 11)):
        each, floor = median(action) / len(result), exp_floor(size * densities) / len(result)
        against_floor(f"Re-score, per residue: {work}", each, f"`np.exp`, {densities} densities", floor)

    drawn = np.random.default_rng(0).choice(result.rows[~result.unscored], ROWS)
    table = {"residue": np.array(topology.label_columns(drawn)[-1], object), **result.angles(drawn)}
    floor = exp_floor(components[topology.restype[drawn]].sum())
    for query in ("joint", "sidechain"):
        each = median(lambda query=query: pc.score(table, query)) / (1 + bool(parse_query(query).given))
        against_floor(f"`pc.score`, {ROWS:,} rows of {query}, per density", each, "`np.exp`", floor)

    model, angles = pc.load_model("LEU"), dict(zip(TERMS, (178.0, -64.0, -41.0, -66.0, 172.0), strict=False))
    row("One query on one residue", duration(median(lambda: model.compression(angles, "sidechain"))))
    row("HTML report", duration(median(lambda: render(full_check(structure), "html"), budget=0)))
    if structure.cell.is_crystal() and not is_large(path):
        map_fit(structure, result)


if __name__ == "__main__":
    main(sys.argv[1])
