"""Tabulate what sound structures score, for `backbone_z` and `sidechain_z`. Run it after changing the shipped models.

Usage: zscores.py FOLDER, of sound structures. Two in three make the table, and the others show how well it holds.
"""

import json
import sys

import numpy as np
from scipy.optimize import lsq_linear

from phisical_core import load_models
from phisical_core.chemistry import AMINO_ACIDS
from phisical_core.reading import find_structures
from phisical_core.result import full_check
from phisical_core.rounds.zscores import SPANS, TABLE, Z_CHECKS, Sample, gather_evidence, sample_of, z_score

# Structures differ by how they were refined, however large they are. Single chains are too small to show how much,
# so their variance is not let fall below this, in bits squared.
LEAST_VARIANCE = 0.01
GROUPS = {
    "all": lambda sample: True,
    "under 100 residues": lambda sample: sample.size < 100,
    "100 to 300": lambda sample: 100 <= sample.size <= 300,
    "over 300": lambda sample: sample.size > 300,
    "under 10% helix": lambda sample: sample.helix < 0.1,
    "10 to 50% helix": lambda sample: 0.1 <= sample.helix <= 0.5,
    "over 50% helix": lambda sample: sample.helix > 0.5,
}


def samples_of(path: str) -> dict[str, Sample | None]:
    result = full_check(path)
    evidence = gather_evidence(result.assessment)
    return {part: sample_of(evidence, part, result.assessment.topology.first_rows) for part in Z_CHECKS}


def calibrate(samples: list[Sample]) -> dict[str, list]:
    """The mean bits by type and fold; then the mean and variance of what is left, by reweighted least squares."""
    total, count = np.zeros((2, len(AMINO_ACIDS), len(SPANS) + 1))
    for sample in samples:
        np.add.at(total, (sample.restype, sample.fold), sample.bits)
        np.add.at(count, (sample.restype, sample.fold), 1)
    bits = (total / np.maximum(count, 1)).round(3)
    excess = np.array([(sample.bits - bits[sample.restype, sample.fold]).mean() for sample in samples])
    for_mean = np.array([sample.mean_terms for sample in samples])
    for_variance = np.array([sample.variance_terms for sample in samples])
    weight = np.ones(len(samples))
    for _ in range(10):
        mean = np.linalg.lstsq(for_mean * np.sqrt(weight)[:, None], excess * np.sqrt(weight), rcond=None)[0]
        squares = (excess - for_mean @ mean) ** 2
        variance = lsq_linear(for_variance * weight[:, None], squares * weight, ([LEAST_VARIANCE, 0, 0], np.inf)).x
        weight = 1 / (for_variance @ variance)
    return {"mean": mean.round(4).tolist(), "variance": variance.round(4).tolist(), "bits": bits.tolist()}


if __name__ == "__main__":
    structures = [samples_of(path) for path in find_structures(sys.argv[1:])]
    fitted, held_out = [each for index, each in enumerate(structures) if index % 3], structures[::3]
    table = {"models": load_models().digest, "structures": len(fitted)}
    for part in Z_CHECKS:
        table[part] = calibrate([each[part] for each in fitted if each[part]])
        for name, belongs in GROUPS.items():
            z = [z_score(each[part], table[part]).z for each in held_out if each[part] and belongs(each[part])]
            print(f"{part:10} {name:20} {len(z):5} held out: mean {np.mean(z):+.2f}, spread {np.std(z):.2f}")
    TABLE.write_text(json.dumps(table).replace("], ", "],\n ").replace("}, ", "},\n ") + "\n", "utf-8")
