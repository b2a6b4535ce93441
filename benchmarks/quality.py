"""How well the models describe sound residues that they were not fitted to.

The table has the columns of a training table. If it has a column `group`, only the rows where that is `clean` count.
"""

import argparse

import pandas as pd

import phisical_core as pc
from phisical_core.verdicts.subjects import FAVORED_FROM, OUTLIER_BELOW

# Percent of sound residues whose phi,psi has under 0 bits, in Fig. 1B of the Checkup paper.
PAPER_PERCENT = {"GLY": 9.1, "VAL": 2.8, "ILE": 2.8, "PRO": 1.4}


def read_sound(path: str) -> pd.DataFrame:
    table = pd.read_csv(path, low_memory=False)
    return table[table.group == "clean"] if "group" in table else table


def figures(table: pd.DataFrame, models: str | None = None) -> dict[str, float]:
    """Each figure by its name, for the shipped models or those of a folder."""

    def bits(query: str) -> pd.Series:
        return pd.Series(pc.score(table, query, models), table.index)

    backbone = bits("phi,psi")
    not_favored = 100 * (backbone < FAVORED_FROM).groupby(table.residue).mean()
    before_proline = (table.prepro == 1) & ~table.residue.isin(["GLY", "PRO"])
    return {
        "mean joint compression, bits": bits("joint").mean(),
        "gain before proline, bits": (bits("phi,psi|prepro") - backbone)[before_proline].mean(),
        **{f"{name} phi,psi not favored, %": not_favored[name] for name in PAPER_PERCENT},
        **{
            f"{check} outliers, %": 100 * (bits(check).dropna() < OUTLIER_BELOW).mean()
            for check in ("backbone", "sidechain")
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    parser.add_argument("--models", metavar="FOLDER", help="in place of the shipped ones")
    args = parser.parse_args()
    for name, value in figures(read_sound(args.table), args.models).items():
        print(f"{name:<32}{value:8.2f}")


if __name__ == "__main__":
    main()
