"""The harm that a move would do, each sort in words that follow "it"; or an empty string."""

import numpy as np
from numpy.typing import NDArray

from ..geometry import distances, squared_distances
from ..refinement import (
    Minimiser,
    Region,
)
from ..structure import measure, overlap
from ..verdicts import FAVORED, FAVORED_FROM, OUTLIER, OUTLIER_BELOW, categorise, judge, make_criteria, shown_bits
from .trial import Candidates, Setting

_SOUND_WITHIN = 4.0  # sigmas, beyond which validation reports list a restraint
LINK_WITHIN = 0.15  # Å
_Checks = tuple[tuple[int, str], ...]


def judge_move(
    setting: Setting, rows: NDArray, atoms: NDArray, xyz: NDArray, checks: _Checks, limits: _Checks = ()
) -> tuple[float, tuple[int, ...], str]:
    """The bits of a move under the default checks; the outliers that it makes or leaves; and the worst, in words.

    It can make one in any of `rows`, and leave one in its own part. `checks` and `limits` are as in `Candidates`.
    """
    conformation, topology = setting.assessment.conformation, setting.assessment.topology
    moved = conformation.xyz.copy()
    moved[atoms] = xyz
    measured = measure(topology, moved, rows)
    angles = np.hstack([conformation.torsions.scored[:, rows], measured.scored])
    criteria, twice = make_criteria(models=setting.assessment.criteria.models), np.tile(rows, 2)
    scores = judge(criteria, conformation.torsions.restype[twice], angles, topology.prepro[twice]).scores[0]
    before, after = np.split(scores, 2, axis=1)

    own, limited = np.zeros((2, *after.shape), bool)
    for mask, listed in ((own, checks), (limited, limits)):
        for row, name in listed:
            mask[list(criteria.checks).index(name), rows == row] = True
    lowered = categorise(after) < np.minimum(categorise(before), FAVORED)
    counted = np.where(own | lowered | limited & (after < FAVORED_FROM), np.nan_to_num(after, nan=np.inf), np.inf)
    check, place = np.unravel_index(counted.argmin(), counted.shape)
    bits = float(counted[check, place])
    if len(inverted := rows[measured.inverted_ca & ~conformation.torsions.inverted_ca[rows]]):
        return bits, (), f"would invert the CA of {topology.label(inverted[0])}"
    if bits >= OUTLIER_BELOW:
        return (bits if bits < np.inf else np.nan), (), ""
    verb = "leave" if categorise(before[check, place]) == OUTLIER else "make"
    outliers = tuple(rows[(counted < OUTLIER_BELOW).any(axis=0)].tolist())
    return bits, outliers, f"would {verb} {topology.label(rows[place])} an outlier ({shown_bits(bits)} bits)"


def clash_harm(candidates: Candidates, region: Region, whole: NDArray) -> tuple[int, str]:
    """How many its own atoms have, with any new ones between others; and the worst that is new, or no better."""
    element, free = region.atoms.element, region.free
    before, after = (
        overlap(np.sqrt(squared_distances(xyz[:free], xyz)), element[:free, None], element) * region.touching
        for xyz in (region.built, whole)
    )
    once = np.arange(len(whole)) > np.arange(free)[:, None]
    own = np.isin(np.arange(len(whole)), region.index(candidates.own))
    made = (after > 0) & (after > before + 0.01) & once
    count = np.count_nonzero(made | (after > 0) & (own | own[:free, None]) & once)
    if not made.any():
        return int(count), ""
    pair = np.unravel_index(np.where(made, after, 0).argmax(), made.shape)
    mine, other = pair if own[pair[0]] or not own[pair[1]] else pair[::-1]
    first, second = _name(region, int(mine)), _name(region, int(other))
    return int(
        count
    ), f"would {'' if own[mine] else f'make {first} '}clash with {'itself' if first == second else second}"


def link_harm(region: Region, whole: NDArray) -> str:
    for own, partner, _ in region.links.tolist():
        if abs(distances(*whole[[own, partner]]) - distances(*region.built[[own, partner]])) > LINK_WITHIN:
            return f"would tear the bond to {_name(region, partner)}"
    return ""


def strain_harm(minimiser: Minimiser, start: int, xyz: NDArray) -> str:
    worst, atom = minimiser.worst_strain(xyz, start)
    return f"would strain the bonds of {_name(minimiser.restraints.region, atom)}" if worst > _SOUND_WITHIN else ""


def held_harm(setting: Setting, row: int, rows: NDArray) -> str:
    """The repair of one row moves other `rows` too, and one of those may be marked."""
    topology = setting.assessment.topology
    held = rows[setting.held[rows] & (topology.site[rows] != topology.site[row])]
    return f"would move {topology.label(held[0])}, which is to be left alone" if len(held) else ""


def _name(region: Region, atom: int) -> str:
    return region.topology.residue_name(region.atoms.atom[atom], region.atoms.mate[atom])
