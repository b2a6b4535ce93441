"""How well the chances find known mistakes, and whether they are calibrated: see docs/reference/validation.md.

The source is a folder, or a tar archive of one, with structures and the `labels.csv` that `phisical learn` takes.
A column `molprobity_KIND` (lower is worse) adds that peer, and a subfolder `sound` the share that is named in those.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import phisical_core as pc
from phisical_core.kinds import KINDS
from phisical_core.learning import opened
from phisical_core.mistakes import NAMED_FROM
from phisical_core.reading import find_structures

RESIDUE = ["chain", "number", "icode"]
FALSE_ALARMS, USUAL_FALSE_ALARMS = {"peptide": 0.005}, 0.01  # wrong peptides are twenty times rarer
BINS = (0.1, 0.3, 0.5, 0.8, 1.0)


class Figures(NamedTuple):
    """Shares are from 0 to 1."""

    named: float  # of the mistakes
    precision: float  # the share of the named that are mistakes
    expected: float  # the sum of the chances, over the number of mistakes that have one
    bins: pd.DataFrame  # for each of `BINS`: the count, the mean chance and the share that is wrong


def found(suspicion: np.ndarray, wrong: np.ndarray, false_alarms: float) -> float:
    """The share of the wrong that is flagged where this share of the right is. Ties count in part, and NaN is last."""
    suspicion = np.nan_to_num(suspicion, nan=-np.inf, neginf=-np.inf)
    right, allowed = np.sort(suspicion[~wrong])[::-1], false_alarms * np.count_nonzero(~wrong)
    limit = right[int(allowed)]
    of_ties = (allowed - np.count_nonzero(right > limit)) / np.count_nonzero(right == limit)
    return float(np.mean(suspicion[wrong] > limit) + of_ties * np.mean(suspicion[wrong] == limit))


def figures(chance: np.ndarray, wrong: np.ndarray) -> Figures:
    named, judged = chance >= NAMED_FROM, np.isfinite(chance)
    groups = pd.DataFrame({"chance": chance, "wrong": wrong}).groupby(pd.cut(chance, BINS), observed=True)
    bins = groups.agg(count=("chance", "size"), said=("chance", "mean"), seen=("wrong", "mean"))
    precision = wrong[named].mean() if named.any() else np.nan
    return Figures(named[wrong].mean(), precision, chance[judged].sum() / wrong[judged].sum(), bins)


def chances(path: str) -> pd.DataFrame:
    """Of each residue's first conformer in the first model, which is what a label speaks of."""
    columns = pc.check(path).columns([*RESIDUE, *(f"{kind.name}_chance" for kind in KINDS)])
    return pd.DataFrame(columns).drop_duplicates(RESIDUE).assign(structure=Path(path).name.split(".")[0])


def report(table: Path) -> Iterator[str]:
    labels = pd.read_csv(table, dtype=dict.fromkeys(("structure", "chain", "icode"), str))
    labels = labels.assign(icode=labels.get("icode", "")).fillna({"chain": "", "icode": ""})
    paths = [str(path) for path in find_structures([table.parent])]
    sound = [path for path in paths if Path(path).parent == table.parent / "sound"]
    wanted = set(labels.structure)
    scored = pd.concat(chances(path) for path in paths if path not in sound and Path(path).name.split(".")[0] in wanted)
    rows = labels[labels.structure.isin(scored.structure)].merge(scored, "left", ["structure", *RESIDUE])
    yield f"{rows.structure.nunique():,} of {len(wanted):,} labelled structures"
    for kind in (kind.name for kind in KINDS if kind.name in rows):
        known = rows[rows[kind].notna()]
        chance, wrong = known[f"{kind}_chance"].to_numpy(float), (known[kind] != "right").to_numpy()
        yield f"\n{kind}: {wrong.sum():,} wrong, {(~wrong).sum():,} right"
        if wrong.all() or not wrong.any():
            continue
        rate, measured = FALSE_ALARMS.get(kind, USUAL_FALSE_ALARMS), figures(chance, wrong)
        yield f"  found at {rate:.1%} false alarms: {found(chance, wrong, rate):.1%}"
        if f"molprobity_{kind}" in known:
            peer = -known[f"molprobity_{kind}"].to_numpy(float)
            both = np.isfinite(peer)
            ours, theirs = (found(each[both], wrong[both], rate) for each in (chance, peer))
            yield f"  of the {both.sum():,} that MolProbity scores: {ours:.1%}, and MolProbity {theirs:.1%}"
        yield f"  named: {measured.named:.1%} of the wrong; {measured.precision:.1%} of the named are wrong"
        yield f"  mistakes expected, over those seen: {measured.expected:.2f}"
        for span, count, said, seen in measured.bins.itertuples():
            yield f"  chance {span.left} to {span.right}: mean {said:.0%}, and {seen:.0%} of {count:,} are wrong"
    if sound:
        named = pd.concat(map(chances, sound))[[f"{kind.name}_chance" for kind in KINDS if kind.name in rows]]
        share = (named.astype(float) >= NAMED_FROM).any(axis=1).mean()
        yield f"\nresidues named for these kinds in {len(sound):,} sound structures: {share:.2%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    source = parser.parse_args().source
    with opened([source]) as (unpacked,):
        tables = sorted(unpacked.folder.rglob("labels.csv"))
        if len(tables) != 1:
            parser.error(f"{source} must hold one labels.csv, and has {len(tables)}")
        print(*report(tables[0]), sep="\n")


if __name__ == "__main__":
    main()
