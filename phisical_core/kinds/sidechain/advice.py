"""Which conformation a doubtful side chain should have, in numbers and in a builder's words."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ...chemistry import AMINO_ACIDS, CHI_TERMS, periods_of
from ...geometry import wrap
from ...mistakes import Chances, Marker, Mistake, in_ten, load_weights, sigmoid
from ...mixtures import load_models
from ...structure import Conformation, Layout
from ...verdicts import name_rotamers, rotamer_names
from .cells import CELLS, CHI_COUNT, RIGHT, WRONG, cell_centre, cell_of, compare
from .chance import CORRECTED, NAME, TRUE_CELL, VERSION, examine

BACKWARDS, WRONG_ROTAMER = "backwards side chain", "wrong rotamer"

# A forked side chain fits its density nearly as well after half a turn of the fork. In degrees from the truth:
_HALF_TURN_FROM = 140.0  # χ1 of Thr, Val and Ile
_LEUCINE_CHI1_WITHIN, _LEUCINE_CHI2_FROM = 100.0, 90.0
# Where χ1 and χ2 are right, the chi beyond are likelier to be right too, each by these odds.
_OUTER_ODDS, _OUTER_WITHIN = 8.0, 45.0


def truth_chances(
    conformation: Conformation, row: int, chi: NDArray, prior: NDArray | None = None, chance: float | None = None
) -> NDArray:
    """The chance that each of n conformations of one side chain is the true one, given what was built.

    `chi` is (n, number of chi) in degrees, as scored. The network tells only χ1 and χ2 apart: conformations that
    share those also share their chance, in proportion to `prior` (n,), by default their density in the mixture.
    `chance` is that of a mistake, if it is known from the whole structure; else a usual rate of mistakes is assumed.
    The result has shape (n,). It sums to 1 at most, and is NaN if the side chain cannot be judged.
    """
    (findings,) = examine(conformation, load_weights(NAME, VERSION), np.array([row]))
    if np.isnan(findings[CORRECTED]):
        return np.full(len(chi), np.nan)
    wrong = sigmoid(findings[CORRECTED]) if chance is None else chance
    restype, angles = conformation.topology.restype[row], conformation.torsions.scored[:, row]
    if prior is None:
        given = {"phi": angles[1], "psi": angles[2], **dict(zip(CHI_TERMS, chi.T, strict=False))}
        prior = np.exp2(load_models().models[restype].compression(given, "chi|phi,psi"))
    prior = np.maximum(prior, 1e-30, dtype=float)

    count = min(chi.shape[1], CHI_COUNT[restype])
    built, periods = angles[3 : 3 + count], np.array(periods_of(AMINO_ACIDS[restype])[3 : 3 + count])
    agreeing = (np.abs(wrap(chi[:, :count] - built, periods)) < _OUTER_WITHIN)[:, 2:].sum(axis=1)
    as_built = prior * _OUTER_ODDS**agreeing * (compare(restype, chi, built) != WRONG)
    cell = cell_of(restype, chi)
    others = findings[TRUE_CELL][cell] * prior / np.bincount(cell, prior)[cell]
    return wrong * others + (1 - wrong) * as_built / (as_built.sum() or 1)


def sidechain_names(chances: Chances, rows: NDArray) -> list[str]:
    """The short name of the mistake that each of these side chains would be."""
    return np.where(_diagnosis(chances, rows)[2], BACKWARDS, WRONG_ROTAMER).tolist()


def sidechain_sentences(chances: Chances, mistakes: Sequence[Mistake]) -> list[str]:
    """A builder's sentence for each of these side chains, in ASCII."""
    rows, sentences = np.array([mistake.rows[0] for mistake in mistakes]), []
    torsions = chances.conformation.torsions
    built = rotamer_names(torsions.restype[rows], np.nan_to_num(torsions.scored[:, rows]))
    columns = (column.tolist() for column in (*_diagnosis(chances, rows), chances[NAME][rows]))
    for restype, cell, backwards, chance, name in zip(*columns, built, strict=True):
        better = _name_of_cure(restype, cell, name)
        if backwards:
            advice = f"{AMINO_ACIDS[restype].capitalize()} is probably built backwards: {better} fits the same space"
        else:
            advice = f"Probably the wrong rotamer: {better} suits its surroundings better"
        sentences.append(f"{advice} ({in_ten(chance)})")
    return sentences


def sidechain_marker(chances: Chances, rows: NDArray) -> Marker:
    """A halo on the side chain, with a stalk: over a cartoon, it would float free of its residue."""
    layout = Layout(chances.conformation)
    halos = layout.side_chain_centres(rows)
    return Marker(halos, stalks=np.stack([layout.xyz[layout.anchors(rows)], halos], axis=1))


def _diagnosis(chances: Chances, rows: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Of judged rows: the restype, the likeliest true cell, and whether what was built is that turned backwards."""
    restype, chi = chances.conformation.topology.restype[rows], chances.conformation.torsions.scored[3:5, rows].T
    # The truth may lie at the far side of the cell that it is built in, but its middle would be no cure.
    same = (
        np.array([compare(restype, chi, cell_centre(restype, np.full(len(rows), each))) for each in range(CELLS)])
        == RIGHT
    )
    cell = np.where(same.T, -1, chances.findings[NAME][rows, TRUE_CELL]).argmax(axis=1)
    first, second = np.abs(wrap(chi - cell_centre(restype, cell))).T
    name = np.array(AMINO_ACIDS)[restype]
    forked = np.isin(name, ("ILE", "THR", "VAL")) & (first >= _HALF_TURN_FROM)
    leucine = (name == "LEU") & (first <= _LEUCINE_CHI1_WITHIN) & (second >= _LEUCINE_CHI2_FROM)
    return restype, cell, forked | leucine


@cache
def _name_of_cure(restype: int, cell: int, built: str) -> str:
    """The rotamers of a cell; or its angles, where those names cover the `built` rotamer too."""
    amino_acid, count = AMINO_ACIDS[restype], CHI_COUNT[restype]
    chi = cell_centre(np.array([restype]), np.array([cell]))[:, :count]
    if count > 2:
        letters = "ptm"[cell // 3] + "ptm"[cell % 3]
        words, covers = f"one of the {letters} family", built.startswith(letters)
    else:
        either_way = np.vstack([chi, chi + np.array([0, 180])]) if amino_acid in ("ASN", "HIS") else chi
        names = dict.fromkeys(name_rotamers(amino_acid, either_way.T).tolist())
        words, covers = " or ".join(names), built in names
    angles = wrap(chi[0], np.array(periods_of(amino_acid)[3 : 3 + chi.shape[1]]))
    return " with ".join(f"chi{n} near {angle:.0f} deg" for n, angle in enumerate(angles, 1)) if covers else words
