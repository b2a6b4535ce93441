"""How well stretches that are out of register are found: the figures of docs/reference/validation.md.

LABELLED is a folder or tar archive as `phisical learn` takes it, with a `stretches.csv` (structure, chain, first, last,
shift, copy, doubt) and a `chains.csv` (structure, has_shift). `--sound` counts what is named in folders of structures
that are taken to be right. `--maps` has a folder for each model, with `model.*` and `map.*`.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from phisical_core.kinds import register
from phisical_core.kinds.register.advice import Stretch
from phisical_core.kinds.register.density import DECISIVE, density_log_odds
from phisical_core.kinds.register.learning.calibration import end_to_end, fitted, labelled_of
from phisical_core.kinds.register.shifts import SHIFTS, Settings, end_weights, offers, shift_chances, sustained
from phisical_core.kinds.register.trace import BLOCK, line_of
from phisical_core.learning import Corpus, family_folds, opened
from phisical_core.mistakes import NAMED_FROM
from phisical_core.reading import find_structures
from phisical_core.result import full_check

FALSE_ALARMS = 1e-4  # for each residue that is known to be in register
DECOYS, FOLDS = 10, 3


def alarms(chance: np.ndarray, threshold: float = NAMED_FROM) -> int:
    return np.count_nonzero(np.diff((sustained(chance) >= threshold).astype(int)) > 0)


def solved(part, settings: Settings, rng: np.random.Generator | None = None) -> np.ndarray:
    """The chances of each shift; with `rng`, of a shuffled sequence's."""
    suits, wrong, restype, filled, _, _ = end_to_end([part])
    places, sequence = np.arange(len(filled)), restype.copy()
    if rng:
        sequence[filled] = rng.permutation(restype[filled])
    offered, ends = offers(suits, restype, sequence, places), end_weights(filled, wrong, settings)
    return shift_chances(offered, suits[places, restype], filled, ends, settings)[BLOCK:-BLOCK]


def real_stretches(path: Path, cross_validate: bool) -> None:
    weights, rng = register.KIND.weights, np.random.default_rng(0)
    with opened([path]) as (source,):
        examples = Corpus(source, [source], [register.KIND]).labelled(lambda example: example)
        stretches, chains = (pd.read_csv(next(source.folder.rglob(f"{name}.csv"))) for name in ("stretches", "chains"))
    stretches, clean = stretches[~stretches["copy"] & stretches.doubt.isna()], set(chains.structure[~chains.has_shift])
    parts, folds = [labelled_of(each, weights) for each in examples], family_folds([e.family for e in examples], FOLDS)
    runs = {"as shipped": [Settings(*weights.arrays["settings"].tolist())] * FOLDS}
    if cross_validate:
        others = ([part for part, own in zip(parts, folds, strict=True) if own != fold] for fold in range(FOLDS))
        runs["fitted to other families"] = [fitted(each, rng) for each in others]
    for title, settings in runs.items():
        found, in_register, residues, named, decoys = [], [], 0, 0, 0.0
        for example, part, fold in zip(examples, parts, folds, strict=True):
            chances = solved(part, settings[fold])
            chance = chances.sum(axis=1)
            named += alarms(chance)
            decoys += np.mean([alarms(solved(part, settings[fold], rng).sum(axis=1)) for _ in range(DECOYS)])
            if example.name in clean:
                in_register.append(chance * (part.shift == 0))
                residues += np.count_nonzero(part.shift == 0)
            chain, number = (np.array(each)[part.row] for each in example.conformation.topology.label_columns()[2:4])
            for each in stretches[stretches.structure == example.name].itertuples():
                inside = part.filled & (chain == each.chain) & (number >= each.first) & (number <= each.last)
                held = sustained(chance * inside)
                found.append((held.max(), SHIFTS[chances[held.argmax()].argmax()] == each.shift, each.length >= 10))
        chance, right, long = np.array(found).T
        negatives = np.concatenate(in_register)
        hit = np.array([each > 0 and alarms(negatives, each) <= FALSE_ALARMS * residues for each in chance])
        low, high = binomtest(int(hit.sum()), len(hit)).proportion_ci()
        print(f"{title}: {hit.sum()} of {len(hit)} found ({low:.0%} to {high:.0%}), {right[hit].sum():.0f} rightly;")
        print(f"  from a chance of {chance[hit].min(initial=1):.2f};")
        print(f"  {long[hit].sum():.0f} of the {long.sum():.0f} with ten or more residues;")
        print(f"  {np.sum(chance >= NAMED_FROM)} named, and {alarms(negatives)} falsely in {residues:,} residues;")
        print(f"  in whole chains {named} named, and {decoys:.1f} with a decoy sequence")


def sound_structures(folder: Path) -> None:
    residues = named = 0
    for path in find_structures([folder]):
        result = full_check(path)
        residues += len(result.residue_rows)
        for mistake in result.chances.mistakes(np.flatnonzero(result.chances.named_as("register"))):
            if mistake.kind is register.KIND:
                named += 1
                print(
                    f"  {path}, {result.label(mistake.rows[0])}: {mistake.kind.sentences(result.chances, [mistake])[0]}"
                )
    print(f"{folder}: {named} named in {residues:,} residues")


def second_opinions(folder: Path, length: int = 8, count: int = 40) -> None:
    """Asks each map about shifts of stretches that are right as built."""
    rng = np.random.default_rng(0)
    for entry in sorted(each for each in folder.iterdir() if each.is_dir()):
        result = full_check(next(entry.glob("model.*")), map=next(entry.glob("map.*")))
        known = line_of(result.assessment.topology).restype >= 0
        starts = np.flatnonzero(np.convolve(known, np.ones(length), "valid") == length)
        asked = (
            Stretch(rng.choice(starts) + np.arange(length), rng.choice([-3, -2, -1, 1, 2, 3])) for _ in range(count)
        )
        odds = np.array([density_log_odds(result.chances, each, result.fits) for each in asked])
        right, wrong, mute = np.sum(odds <= -DECISIVE), np.sum(odds >= DECISIVE), np.isnan(odds).sum()
        print(f"{entry.name}: of {count}, {right} right, {wrong} wrong, {mute} not judged")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labelled", nargs="?", type=Path)
    parser.add_argument("--cross-validate", action="store_true", help="also fit the settings without each family")
    parser.add_argument("--sound", type=Path, action="append", default=[])
    parser.add_argument("--maps", type=Path)
    args = parser.parse_args()
    if args.labelled:
        real_stretches(args.labelled, args.cross_validate)
    for each in args.sound:
        sound_structures(each)
    if args.maps:
        second_opinions(args.maps)
