"""Side chains spoilt one at a time, to see whether the suggestions find them again."""

import numpy as np

from phisical_core import PhisicalError
from phisical_core.structure import side_chain


def recovered(result, seed=0):
    """For each side chain that gets suggestions: whether, once scrambled, its first has chi1 within 40°."""
    random, hits = np.random.default_rng(seed), []
    for row in result.residue_rows:
        try:
            result.suggest(row)
        except PhisicalError:
            continue
        if result.label(row).residue == "PRO":
            continue
        chain, xyz = side_chain(result.assessment, row), result.xyz.copy()
        xyz[chain.atoms] = chain.turn(random.uniform(-180, 180, (1, len(chain.axes))))[0]
        try:
            error = result.moved(xyz).suggest(row)[0].chi[0] - result.assessment.torsions.scored[3, row]
        except PhisicalError:
            error = 180
        hits.append(abs((error + 180) % 360 - 180) <= 40)
    return np.array(hits)
