"""How often a side chain that was scrambled out of its density is put back, and how fast, beside Coot.

Usage: map_recovery.py [--coot] [--most N] FOLDER...

Each folder holds `model.*` and `map.*`. Every sixth side chain gets random torsions, all at once. It is recovered if
its chi1 and chi2 come back to within 40°. `--coot` needs `make .venv-peers/bin/.ready`.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import gemmi
import numpy as np
import timing  # noqa: F401  (puts the tests' support on the path)

import phisical_core as pc
from phisical_core.repair.sidechain import side_chain

from support.places import ROOT

EVERY = 6
HALF_TURN_CHI2 = ("ASP", "ASN", "PHE", "TYR", "HIS")


def scrambled(deposited: pc.Result, offset: int, most: int) -> tuple[np.ndarray, list[int]]:
    """New coordinates, and the rows that were scrambled."""
    random, xyz, rows = np.random.default_rng(offset), deposited.xyz.copy(), []
    whole = [row for row, each in enumerate(deposited.records()) if each["chi1"] is not None and not each["altloc"]]
    for row in whole[offset::EVERY][:most]:
        if deposited.label(row).residue != "PRO" and first_suggestion(deposited, row):
            chain = side_chain(deposited.assessment.conformation, row)
            xyz[chain.atoms] = chain.turn(
                random.uniform(-180, 180, (1, len(chain.chi))) * (np.arange(len(chain.chi)) < 4)
            )[0]
            rows.append(row)
    return xyz, rows


def first_suggestion(result: pc.Result, row: int):
    try:
        return result.suggest(row)[0]
    except pc.PhisicalError:
        return None


def is_recovered(deposited: pc.Result, row: int, chi: np.ndarray) -> bool:
    periods = np.array([360, 180 if deposited.label(row).residue in HALF_TURN_CHI2 else 360])
    errors = (chi[:2] - deposited.torsions.scored[3:5, row][: len(chi)] + periods[: len(chi)] / 2) % periods[: len(chi)]
    return not (np.abs(errors - periods[: len(chi)] / 2) > 40).any()


def by_phisical(deposited: pc.Result, spoiled: pc.Result, rows: list[int]) -> list[tuple[bool, float]]:
    outcomes = []
    for row in rows:
        start = time.process_time()
        best = first_suggestion(spoiled, row)
        seconds = time.process_time() - start
        outcomes.append((bool(best) and is_recovered(deposited, row, np.array(best.chi)), seconds))
    return outcomes


def by_coot(structure: gemmi.Structure, deposited: pc.Result, spoiled: pc.Result, rows: list[int]) -> list[tuple]:
    """Coot gets the same values, as a box around the model moved to the origin: it cannot misplace that."""
    low, spacing = spoiled.xyz.min(axis=0) - 8, 0.5
    middle, radius = (spoiled.xyz.max(axis=0) + 8 + low) / 2, float(np.ptp(spoiled.xyz, axis=0).max() / 2 + 8)
    box = spoiled.map.box(middle, radius, spacing)
    values = (box.values - spoiled.map.background) / spoiled.map.rms
    ccp4 = gemmi.Ccp4Map()
    ccp4.grid = gemmi.FloatGrid(
        values, gemmi.UnitCell(*spacing * np.array(values.shape), 90, 90, 90), gemmi.SpaceGroup(1)
    )
    ccp4.update_ccp4_header()
    model = structure.clone()
    model.cell, model.spacegroup_hm = ccp4.grid.unit_cell, "P 1"
    for each, xyz in zip(model[0].all(), spoiled.xyz - box.origin, strict=True):
        each.atom.pos = gemmi.Position(*xyz)
    residues = [(label.chain, label.number, label.icode) for label in spoiled.labels(np.array(rows))]
    with tempfile.TemporaryDirectory() as folder:
        ccp4.write_ccp4_map(f"{folder}/map.ccp4")
        model.write_minimal_pdb(f"{folder}/spoiled.pdb")
        Path(folder, "residues.json").write_text(json.dumps(residues))
        command = [ROOT / ".venv-peers/bin/python", Path(__file__).with_name("coot_rotamers.py").resolve()]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        seconds, fitted = json.loads(Path(folder, "seconds.json").read_text()), pc.check(f"{folder}/fitted.pdb")
    chi = [fitted.torsions.scored[3:5, fitted.find(*residue)] for residue in residues]
    return [(is_recovered(deposited, *pair), each) for *pair, each in zip(rows, chi, seconds, strict=True)]


def measure(folder: Path, most: int, coot: bool) -> dict[str, list[tuple]]:
    structure = gemmi.read_structure(str(next(folder.glob("model.*"))))
    structure.remove_hydrogens()
    deposited, found = pc.check(structure), {}
    density = pc.read_map(next(folder.glob("map.*")))
    for offset in (1, 4):
        xyz, rows = scrambled(deposited, offset, most)
        blind = deposited.moved(xyz)
        spoiled = blind.with_map(density)
        found.setdefault("no map", []).extend(by_phisical(deposited, blind, rows))
        found.setdefault("PhiSiCal", []).extend(by_phisical(deposited, spoiled, rows))
        if coot:
            found.setdefault("Coot", []).extend(by_coot(structure, deposited, spoiled, rows))
    return found


def line(name: str, found: dict[str, list[tuple]]) -> str:
    cells = []
    for program, outcomes in found.items():
        hits, milliseconds = np.transpose(outcomes) * [[1], [1e3]]
        cells.append(f"{program} {hits.mean():6.1%}, {milliseconds.mean():5.1f} ms (most {milliseconds.max():4.0f})")
    return f"{name:6} {len(hits):5,} side chains: {'; '.join(cells)}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--coot", action="store_true")
    parser.add_argument("--most", type=int, default=40, help="side chains in each of the two rounds")
    args, everything = parser.parse_args(), {}
    for folder in args.folders:
        found = measure(folder, args.most, args.coot)
        print(line(folder.name, found), flush=True)
        everything = {program: everything.get(program, []) + outcomes for program, outcomes in found.items()}
    print(line("all", everything))
