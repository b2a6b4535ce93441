"""Which groups to name, which to flip together, and how to say so."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...mistakes import NAMED_FROM, Chances, Marker, Mistake, in_ten, load_weights
from ...structure import Layout, Topology
from ..sidechain import KIND as SIDECHAIN
from .chance import NAME, VERSION, Field, field_of
from .groups import HIS, PIVOT, group_atoms

_COUPLED_FROM = 0.5  # in log-odds; a hydrogen bond between two groups makes about 2
_CERTAIN = 30.0  # log-odds


def find_flips(chances: Chances) -> list[NDArray]:
    """Which way round a group is means nothing while its whole side chain is in the wrong place."""
    return list(np.flatnonzero((chances[NAME] >= NAMED_FROM) & ~in_wrong_rotamer(chances))[:, None])


def in_wrong_rotamer(chances: Chances) -> NDArray:
    return chances[SIDECHAIN.name] >= NAMED_FROM


def flipped_together(chances: Chances, rows: Sequence[int]) -> list[list[int]]:
    """For each judged row: itself, then the groups bonded to it, and to those, that are turned over if it is."""
    field = field_of(chances.findings[NAME], load_weights(NAME, VERSION).arrays["calibration"])
    free = ~in_wrong_rotamer(chances)[field.rows]
    partners: dict[int, list[int]] = {}
    for one, other in field.pairs.T[np.abs(field.coupling) > _COUPLED_FROM].tolist():
        partners.setdefault(one, []).append(other)
        partners.setdefault(other, []).append(one)
    found = []
    for group in field.rows.searchsorted(rows).tolist():
        together = [group]
        turned = _turned_given(field, group) & free if group in partners else free
        for each in together:  # it grows meanwhile
            together += [other for other in partners.get(each, ()) if turned[other] and other not in together]
        found.append(field.rows[together].tolist())
    return found


def flip_names(chances: Chances, rows: NDArray) -> list[str]:
    return [f"flipped {_group(chances.conformation.topology, row)}" for row in rows.tolist()]


def flip_sentences(chances: Chances, mistakes: Sequence[Mistake]) -> list[str]:
    groups = flipped_together(chances, [mistake.rows[0] for mistake in mistakes])
    return [
        f"{flip_finding(chances.conformation.topology, rows)} ({in_ten(mistake.chance)})"
        for mistake, rows in zip(mistakes, groups, strict=True)
    ]


def flip_finding(topology: Topology, rows: list[int]) -> str:
    """Of the first of some groups that are flipped together."""
    own, *others = topology.labels(np.array(rows))
    together = f", together with {' and '.join(map(str, others))}" * bool(others)
    residue = f"{own.residue.capitalize()} {own.number}{own.icode}"
    return f"The {_group(topology, rows[0])} of {residue} is probably flipped{together}"


def flip_marker(chances: Chances, rows: NDArray) -> Marker:
    """A halo on the group, with a stalk: over a cartoon, it would float free of its residue."""
    layout = Layout(chances.conformation)
    halos = layout.xyz[group_atoms(chances.conformation.topology, rows)[:, PIVOT:]].mean(axis=1)
    return Marker(halos, stalks=np.stack([layout.xyz[layout.anchors(rows)], halos], axis=1))


def _group(topology: Topology, row: int) -> str:
    return "ring" if topology.restype[row] == HIS else "amide"


def _turned_given(field: Field, group: int) -> NDArray:
    """Whether each group is probably turned over, if one is."""
    log_odds = field.log_odds.copy()
    log_odds[group] = _CERTAIN
    return field._replace(log_odds=log_odds).marginals() > 0
