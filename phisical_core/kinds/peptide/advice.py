"""What to tell a builder about a peptide: what is wrong with it, and where its C=O belongs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...chemistry import RESTYPES
from ...mistakes import Chances, Marker, Mistake, backbone_of, in_ten, load_weights, sigmoid
from ...structure import C_BEFORE, Conformation, Layout, N, run_starts
from ...verdicts import FAVORED, FAVORED_FROM, Assessment, is_cis_or_twisted, isomers
from .chance import CIS_UNDER, FLIP, ISOMER, NAME, VERSION, can_be_judged, predict
from .features import BIN_ANGLES, BINS, windows_of
from .surroundings import surroundings

# A flat peptide's C, O and N, and a proline's CD: Å along the line from the CAs' middle, and across it towards O.
FLAT_PEPTIDES = np.array(
    [
        [[-0.47, 0.53], [-0.26, 1.74], [0.50, -0.38], [0.36, -1.85]],  # trans
        [[-0.66, 1.27], [-1.22, 2.37], [0.67, 1.19], [1.50, 2.41]],  # cis
    ]
)
ANOTHER_DIRECTION_FROM = 60.0  # degrees
MAIN_CHAIN_CHECKS = ("peptide", "backbone")


class Directions(NamedTuple):
    """Where the C=O of n peptides is likely to point, judged by all but the peptide itself. NaN if it cannot be judged.

    Angles are in degrees, right-handed about the line from CA to CA, from the side on which the trace comes in.
    """

    angles: NDArray  # (BINS,) the middles of the bins, from 0 to 345
    trans: NDArray  # (n, BINS) probabilities; with those of cis, they sum to 1
    cis: NDArray
    present: NDArray  # (n,) the angle as built, from 0 to 360
    is_cis: NDArray  # (n,) as built
    frame: NDArray  # (n, 3, 3): unit vectors along the line, and towards the angles 0 and 90

    def likeliest(self, cis: NDArray, allowed: NDArray | bool = True) -> NDArray:
        """The angle (n,) of the highest peak of each peptide's isomer, among the `allowed` bins (n, BINS)."""
        probabilities = np.where(cis[:, None], self.cis, self.trans) * allowed
        radians = np.radians(self.angles)
        nearby = np.exp(8 * (np.cos(radians - radians[:, None]) - 1))
        around_peak = probabilities * nearby[(probabilities @ nearby).argmax(axis=1)]
        return np.degrees(np.angle(around_peak @ np.exp(1j * radians))) % 360

    def away_from(self, angle: NDArray) -> NDArray:
        """The bins (n, BINS) that count as another direction than these angles (n,)."""
        return np.cos(np.radians(self.angles - angle[:, None])) < np.cos(np.radians(ANOTHER_DIRECTION_FROM))


def peptide_directions(conformation: Conformation, rows: NDArray) -> Directions:
    """The likely directions of the C=O before each of these rows."""
    backbone = backbone_of(conformation)
    windows = windows_of(backbone, rows, surroundings(conformation, backbone, rows))
    joint, present, frame = predict(windows, load_weights(NAME, VERSION))
    # Back from the mirror image: all three axes would reverse, so the last is kept, and the angles change sign.
    mirrored = windows.chirality < 0
    joint[mirrored] = joint[mirrored][..., -np.arange(BINS)]
    frame[:2] *= windows.chirality
    unjudged = ~can_be_judged(conformation, backbone, rows)
    joint[unjudged] = present[unjudged] = np.nan
    is_cis = np.abs(conformation.torsions.measured[0, rows]) < CIS_UNDER
    angles, present = np.degrees(BIN_ANGLES).round(), np.degrees(present * windows.chirality) % 360
    return Directions(angles, joint[:, 0], joint[:, 1], present, is_cis, frame.transpose(2, 0, 1))


def isomer_share(chances: Chances, rows: NDArray) -> NDArray:
    """If these peptides are wrong, the chance that it is by cis and trans exchanged, and not by a flip."""
    findings = chances.findings[NAME][rows]
    return sigmoid(findings[:, ISOMER] - findings[:, FLIP])


def likely_oxygens(chances: Chances, rows: NDArray) -> NDArray:
    """Where the C and O before each of these rows belong if its peptide is wrong: shape (n, 2, 3), in Å."""
    # Kept, as working out a ribosome's at every edit would double its time.
    return chances.kept(NAME, rows, 6, lambda new: _carbonyls(chances, new).reshape(-1, 6)).reshape(-1, 2, 3)


def _carbonyls(chances: Chances, rows: NDArray) -> NDArray:
    conformation, exchanged = chances.conformation, isomer_share(chances, rows) > 0.5
    topology, directions = conformation.topology, peptide_directions(conformation, rows)
    cis = directions.is_cis ^ exchanged
    angle = np.radians(directions.likeliest(cis, directions.away_from(directions.present) | exchanged[:, None]))
    along, zero, ninety = directions.frame.swapaxes(0, 1)
    plane = np.stack([along, np.cos(angle)[:, None] * zero + np.sin(angle)[:, None] * ninety], axis=1)
    middle = conformation.xyz[topology.heavy[[topology.previous[rows], rows], 1]].mean(axis=0)
    return (middle[:, None] + FLAT_PEPTIDES[cis.astype(int), :2] @ plane).astype(np.float32)


def peptide_names(chances: Chances, rows: NDArray) -> list[str]:
    """The short name of the mistake that each of these peptides would be. Cis and twisted ones are always called so."""
    shape = isomers(chances.conformation.torsions.measured[0, rows])
    shape[(shape == "trans") & (isomer_share(chances, rows) <= 0.5)] = "flipped"
    return [f"{each} peptide" for each in shape.tolist()]


def peptide_sentences(chances: Chances, mistakes: Sequence[Mistake]) -> list[str]:
    """A builder's sentence for each of these peptides, in ASCII."""
    rows = np.array([mistake.rows[0] for mistake in mistakes])
    is_cis = np.abs(chances.conformation.torsions.measured[0, rows]) < CIS_UNDER
    truths = np.where(isomer_share(chances, rows) > 0.5, np.where(is_cis, "trans", "cis"), "flipped")
    return [
        f"{peptide_fault(chances.conformation, row, truth)} ({in_ten(chance)})"
        for (_, (row,), chance, _), truth in zip(mistakes, truths.tolist(), strict=True)
    ]


def peptide_fault(conformation: Conformation, row: int, truth: str) -> str:
    """That the peptide before a row is probably what `truth` says, such as "flipped" or "trans"."""
    topology, omega = conformation.topology, conformation.torsions.measured[0, row]
    labels, (isomer,) = topology.labels(np.array([topology.previous[row], row])), isomers(np.array([omega]))
    between = "between " + " and ".join(f"{each.residue.capitalize()} {each.number}{each.icode}" for each in labels)
    if isomer == "twisted":
        return f"The peptide {between} is twisted (omega {omega:.0f} deg), and is probably {truth}"
    if isomer == "cis" and topology.restype[row] != RESTYPES["PRO"]:
        return f"A cis peptide before a residue that is not proline: the one {between} is probably {truth}"
    return f"The {'' if isomer == 'trans' and truth != 'cis' else isomer + ' '}peptide {between} is probably {truth}"


def peptide_marker(chances: Chances, rows: NDArray) -> Marker:
    """A halo on the bond, and the C=O where it belongs."""
    return Marker(Layout(chances.conformation).peptide_centres(rows), cures=likely_oxygens(chances, rows))


def peptide_causes(assessment: Assessment, chances: Chances) -> NDArray:
    """For each row, the one whose peptide accounts for its problem; else itself."""
    topology, checks = assessment.topology, np.array(list(assessment.criteria.checks))
    unlikely, failed = assessment.verdicts.category < FAVORED, assessment.verdicts.scores[0] < FAVORED_FROM
    named, cause = chances.named_as(NAME), np.arange(len(topology))

    # A wrong peptide spoils psi of the residue before it, as well as phi of its own.
    wrong = named | unlikely & is_cis_or_twisted(assessment.torsions.measured[0])
    only_backbone = unlikely & ~chances.named & ~wrong & ~failed[checks != "backbone"].any(axis=0)
    explained = only_backbone & np.append(wrong, False)[topology.following]
    cause[explained] = topology.following[explained]

    # Conformers that differ only in their side chains have one peptide.
    alone = named & ((chances.first_rows >= 0).sum(axis=0) == 1)
    rows = np.flatnonzero(alone & ~failed[~np.isin(checks, MAIN_CHAIN_CHECKS)].any(axis=0))
    first = run_starts(topology.slots[rows, C_BEFORE], topology.slots[rows, N])
    cause[rows] = rows[first][first.cumsum() - 1]
    return cause
