"""Side chains spoilt one at a time, to see whether the repairs find them again."""

import numpy as np

from phisical_core import PhisicalError
from phisical_core.structure import side_chain


def likeliest(result, row):
    """What is built, or the first suggestion; None if the side chain gets no list."""
    try:
        repairs = result.repairs(row)
    except PhisicalError:
        return None
    return max([repairs.present, *repairs.suggestions[:1]], key=lambda each: each.chance)


def recovered(result, every=1):
    """For side chains that the screen can judge: whether, once scrambled, the likeliest has chi1 within 40°."""
    random, hits = np.random.default_rng(0), []
    rows = result.residue_rows[np.isfinite(result.chances.sidechain[result.residue_rows])]
    for row in (row for row in rows[::every] if result.label(row).residue != "CYS"):
        chain, xyz = side_chain(result.assessment, row), result.xyz.copy()
        xyz[chain.atoms] = chain.turn(random.uniform(-180, 180, (1, len(chain.axes))))[0]
        best = likeliest(result.moved(xyz), row)
        error = best.chi[0] - result.assessment.torsions.scored[3, row] if best else 180
        hits.append(abs((error + 180) % 360 - 180) <= 40)
    return np.array(hits)
