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
from phisical_core.result import FullResult, full_check
from phisical_core.structure import side_chain

from support.places import ROOT
from support.scrambling import likeliest

EVERY = 6
SPACING = 0.6  # Å
HALF_TURN_CHI2 = ("ASP", "ASN", "PHE", "TYR", "HIS")


def scrambled(deposited: FullResult, offset: int, most: int) -> tuple[np.ndarray, list[int]]:
    """New coordinates, and the rows that were scrambled."""
    random, xyz, rows = np.random.default_rng(offset), deposited.xyz.copy(), []
    whole = [row for row, each in enumerate(deposited.records()) if each["chi1"] is not None and not each["altloc"]]
    for row in whole[offset::EVERY][:most]:
        if deposited.label(row).residue != "PRO" and likeliest(deposited, row):
            chain = side_chain(deposited.assessment.conformation, row)
            xyz[chain.atoms] = chain.turn(
                random.uniform(-180, 180, (1, len(chain.chi))) * (np.arange(len(chain.chi)) < 4)
            )[0]
            rows.append(row)
    return xyz, rows


def is_recovered(deposited: FullResult, row: int, chi: np.ndarray) -> bool:
    periods = np.array([360, 180 if deposited.label(row).residue in HALF_TURN_CHI2 else 360])
    errors = (chi[:2] - deposited.assessment.torsions.scored[3:5, row][: len(chi)] + periods[: len(chi)] / 2) % periods[
        : len(chi)
    ]
    return not (np.abs(errors - periods[: len(chi)] / 2) > 40).any()


def by_phisical(deposited: FullResult, spoiled: FullResult, rows: list[int]) -> list[tuple[bool, float]]:
    outcomes = []
    for row in rows:
        start = time.process_time()
        best = likeliest(spoiled, row)
        seconds = time.process_time() - start
        outcomes.append((bool(best) and is_recovered(deposited, row, np.array(best.chi)), seconds))
    return outcomes


def map_for_coot(result: FullResult, model: gemmi.Structure, folder: str) -> tuple[list[str], np.ndarray]:
    """The arguments that open it, and its origin.

    Coot reads coefficients itself. Any other map it gets as a box around the model, moved to the origin, so that no
    oddity of a header counts against it.
    """
    path = Path(result.map.name).resolve()
    if path.suffix == ".mtz":
        is_refmac = "FWT" in gemmi.read_mtz_file(str(path)).column_labels()
        return [str(path), *(("FWT", "PHWT") if is_refmac else ("2FOFCWT", "PH2FOFCWT"))], np.zeros(3)
    origin, size = result.xyz.min(axis=0) - 8, np.ptp(result.xyz, axis=0) + 16
    smooth = result.map.around(origin + size / 2, size.max() / 2 * (1 + 0.5 * bool(result.map.crystal)), 0.7)
    points = origin + SPACING * np.moveaxis(np.indices((size / SPACING).astype(int)), 0, -1)
    values = np.nan_to_num(np.array([smooth.at(slab) for slab in points]) - result.map.background) / result.map.rms
    model.cell, model.spacegroup_hm = gemmi.UnitCell(*SPACING * np.array(values.shape), 90, 90, 90), "P 1"
    ccp4 = gemmi.Ccp4Map()
    ccp4.grid = gemmi.FloatGrid(values, model.cell, gemmi.SpaceGroup(1))
    ccp4.update_ccp4_header()
    ccp4.write_ccp4_map(f"{folder}/map.ccp4")
    return ["map.ccp4"], origin


def by_coot(structure: gemmi.Structure, deposited: FullResult, spoiled: FullResult, rows: list[int]) -> list[tuple]:
    model = structure.clone()
    residues = [(label.chain, label.number, label.icode) for label in spoiled.labels(np.array(rows))]
    with tempfile.TemporaryDirectory() as folder:
        arguments, origin = map_for_coot(spoiled, model, folder)
        for each, xyz in zip(model[0].all(), spoiled.xyz - origin, strict=True):
            each.atom.pos = gemmi.Position(*xyz)
        model.write_minimal_pdb(f"{folder}/spoiled.pdb")
        Path(folder, "residues.json").write_text(json.dumps(residues))
        command = [ROOT / ".venv-peers/bin/python", Path(__file__).with_name("coot_rotamers.py").resolve()]
        subprocess.run([*command, *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        seconds, fitted = json.loads(Path(folder, "seconds.json").read_text()), full_check(f"{folder}/fitted.pdb")
    chi = [fitted.assessment.torsions.scored[3:5, fitted.find(*residue)] for residue in residues]
    return [(is_recovered(deposited, *pair), each) for *pair, each in zip(rows, chi, seconds, strict=True)]


def measure(folder: Path, most: int, coot: bool) -> dict[str, list[tuple]]:
    structure = gemmi.read_structure(str(next(folder.glob("model.*"))))
    structure.remove_hydrogens()
    deposited, found = full_check(structure), {}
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
