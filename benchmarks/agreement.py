"""How often our backbone verdict is that of MolProbity's `ramalyze`, on structures or on a table of angles."""

import argparse
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pandas as pd

import phisical_core as pc
from phisical_core.reading import find_structures
from phisical_core.verdicts.subjects import CATEGORIES, UNSCORED, categorise

# cctbx crashes in a process that has loaded gemmi.
RAMALYZE = """
import json, sys
import iotbx.pdb
from mmtbx.validation.ramalyze import ramalyze

hierarchy = iotbx.pdb.input(file_name=sys.argv[1]).construct_hierarchy()
for model in hierarchy.models()[1:]:
    hierarchy.remove_model(model)
print(json.dumps([
    [each.chain_id.strip(), each.resseq_as_int(), each.icode.strip(), each.altloc.strip(), each.ramalyze_type().lower()]
    for each in ramalyze(hierarchy).results
]))
"""
# The same verdicts from angles alone. `ramalyze` keeps one contour map for each of six classes of residue.
RAMALYZE_ANGLES = """
import json, sys
from mmtbx.rotamer.ramachandran_eval import RamachandranEval
from mmtbx.validation import ramalyze as r

maps, names = RamachandranEval(), {r.RAMALYZE_OUTLIER: "outlier", r.RAMALYZE_ALLOWED: "allowed"}
for residue, prepro, omega, phi, psi in json.load(sys.stdin):
    kind = r.RAMA_PREPRO if prepro == 1 else r.RAMA_ILE_VAL if residue in ("ILE", "VAL") else r.RAMA_GENERAL
    kind = {"GLY": r.RAMA_GLYCINE, "PRO": r.RAMA_CISPRO if abs(omega) < 90 else r.RAMA_TRANSPRO}.get(residue, kind)
    print(names.get(r.ramalyze.evalScore(kind, maps.evaluate(r.res_types[kind], [phi, psi])), "favored"))
"""
VERDICTS = CATEGORIES[:UNSCORED]


def ramalyze(python: str, path: str) -> dict[tuple, str]:
    done = subprocess.run([python, "-c", RAMALYZE, path], capture_output=True, text=True)
    if done.returncode:
        print(f"{Path(path).name}: ramalyze failed: {done.stderr.strip().splitlines()[-1:]}", file=sys.stderr)
        return {}
    return {tuple(place): verdict for *place, verdict in json.loads(done.stdout.splitlines()[-1])}


def compare(path: str, theirs: dict[tuple, str], query: str, models: str | None) -> Counter[tuple[str, str]]:
    """Counts of (our verdict, theirs) in the first model, where both score a residue that its labels identify."""
    rows = [row for row in pc.check(path, query, models=models).records() if row["model"] == 1]
    places = [(row["chain"], row["number"], row["icode"], row["altloc"]) for row in rows]
    copies = Counter(places)
    return Counter(
        (row["category"], theirs[place])
        for row, place in zip(rows, places, strict=True)
        if place in theirs and copies[place] == 1 and row["category"] in VERDICTS
    )


def compare_table(path: str, python: str, query: str, models: str | None) -> Counter[tuple[str, str]]:
    """The same counts for the sound residues of a table like that of `quality.py`."""
    table = pd.read_csv(path, low_memory=False).query("group == 'clean'")
    rows = table[["residue", "prepro", "omega", "phi", "psi"]].to_json(orient="values")
    theirs = subprocess.check_output([python, "-c", RAMALYZE_ANGLES], input=rows, text=True).split()
    ours = [CATEGORIES[index] for index in categorise(pc.score(table, query, models))]
    return Counter(zip(ours, theirs, strict=True))


def agreement(counts: Counter[tuple[str, str]]) -> str:
    same = sum(counts[verdict, verdict] for verdict in VERDICTS)
    return f"{100 * same / counts.total():5.1f}% of {counts.total():6,}" if counts else "nothing in common"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", metavar="PATH", help="structure files, folders of them, or a .csv table")
    parser.add_argument("--python", default=sys.executable, help="an interpreter that has cctbx-base")
    parser.add_argument("--query", default="backbone")
    parser.add_argument("--models", metavar="FOLDER", help="in place of the shipped ones")
    args = parser.parse_args()
    found = {}
    for path in find_structures(args.paths):
        if ".csv" in Path(path).suffixes:
            found[path] = compare_table(path, args.python, args.query, args.models)
        else:
            found[path] = compare(path, ramalyze(args.python, path), args.query, args.models)
        print(f"{Path(path).name:<24}{agreement(found[path])}", flush=True)
    total = sum(found.values(), Counter())
    if len(found) > 1:
        largest = max(found.values(), key=Counter.total)
        print(f"{'all':<24}{agreement(total)}\n{'all but the largest':<24}{agreement(total - largest)}")
    print(f"\n{'ours / ramalyze':<16}" + "".join(f"{theirs:>10}" for theirs in VERDICTS))
    for ours in VERDICTS:
        print(f"{ours:<16}" + "".join(f"{total[ours, theirs]:10,}" for theirs in VERDICTS))


if __name__ == "__main__":
    main()
