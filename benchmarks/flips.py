"""How many flipped Asn, Gln and His are found and mended, beside Reduce.

    python benchmarks/flips.py FOLDER [--mend]

The folder holds crystal structures and their `labels.csv`: the table that `phisical learn` takes, with each group's
`set` (high or low resolution) and Reduce's `reduce_flips` and `reduce_score`, also with `_mates` and `_dry`.
"""

import argparse
import tempfile
from pathlib import Path

import gemmi
import numpy as np
import pandas as pd

import phisical_core as pc

KEY = ["chain", "number", "icode"]
FALSE_ALARMS = 0.01
SIDES = {"ASN": ("OD1", "ND2"), "GLN": ("OE1", "NE2"), "HIS": ("ND1", "CD2")}


def measured(path: Path, labels: pd.DataFrame, mend: bool) -> pd.DataFrame:
    wet, dry = (gemmi.read_structure(str(path)) for _ in range(2))
    dry.remove_waters()
    for name, structure in (("chance", wet), ("chance_dry", dry)):
        found = pd.DataFrame(pc.check(structure).columns([*KEY, "nqh_chance"])).drop_duplicates(KEY)
        found[name] = found.nqh_chance.astype(float).fillna(0)
        labels = labels.merge(found[[*KEY, name]], on=KEY, how="left")
    if mend:
        with tempfile.TemporaryDirectory() as folder:
            pc.mend(path).save(saved := Path(folder, "mended.pdb"))
            before, after = across(wet), across(gemmi.read_structure(str(saved)))
        labels["mended"] = [before[key] @ after[key] < 0 for key in labels[KEY].itertuples(index=False, name=None)]
    return labels


def across(structure: gemmi.Structure) -> dict[tuple[str, int, str], np.ndarray]:
    """For each group, the vector from one of its sides to the other."""
    return {
        (chain.name, residue.seqid.num, residue.seqid.icode.strip()): np.subtract(*(x.pos.tolist() for x in ends))
        for chain in structure[0]
        for residue in chain
        if residue.name in SIDES and all(ends := [residue.find_atom(name, "*") for name in SIDES[residue.name]])
    }


def found(table: pd.DataFrame, score: pd.Series) -> float:
    """The share of the turned groups that outscore all but `FALSE_ALARMS` of the right ones."""
    right = score[table.turned == 0].fillna(-99).sort_values(ascending=False)
    weight = table.weight[right.index]
    return (score[table.turned == 1] > right[weight.cumsum() > FALSE_ALARMS * weight.sum()].iloc[0]).mean()


def report(table: pd.DataFrame) -> None:
    for name, own in table.groupby("set"):
        turned = own.turned == 1
        print(f"{name} resolution: {turned.sum()} turned, {own.weight[~turned].sum()} right by weight")
        methods = {f"PhiSiCal{end}": (own[f"chance{end}"], own[f"chance{end}"] >= 0.5) for end in ("", "_dry")}
        for end in ("", "_mates", "_dry"):
            if own[f"reduce_flips{end}"].notna().all():
                methods[f"Reduce{end}"] = own[f"reduce_score{end}"], own[f"reduce_flips{end}"] == 1
        for method, (score, flips) in methods.items():
            print(f"  {method:13} found {found(own, score):.1%}, {errors(own, flips)}")
        if "mended" in own:
            print(f"  in the saved file: {errors(own, own.mended)}")
        for bounds, alike in own.groupby(pd.cut(own.chance, [-1, 0.1, 0.5, 0.9, 1]), observed=True):
            said, true = (np.average(alike[column], weights=alike.weight) for column in ("chance", "turned"))
            print(f"  chance up to {bounds.right}: {alike.weight.sum()} groups, said {said:.1%}, turned {true:.1%}")


def errors(table: pd.DataFrame, flips: pd.Series) -> str:
    missed, false = (table.weight[(table.turned == turned) & (flips != turned)].sum() for turned in (1, 0))
    return f"{missed} missed, {false} false alarms"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--mend", action="store_true", help="also mend each structure, and read the saved file")
    args = parser.parse_args()
    labels = pd.read_csv(args.folder / "labels.csv", dtype=dict.fromkeys(("structure", "chain", "icode"), str))
    structures = labels.fillna({"chain": "", "icode": ""}).groupby("structure")
    parts = [measured(args.folder / f"{name}.pdb", own, args.mend) for name, own in structures]
    report(pd.concat(parts, ignore_index=True))
