"""R-free after identical refinement: of a model as built, after `mend`, and after Coot's repair of the same residues.

Usage: r_free.py [--cut 4.0] [--coot] [--keep FOLDER] FOLDER...

Each folder holds `model.*`, its `map.mtz` with FWT and PHWT, made without the free reflections, and `data.mtz` with FP,
SIGFP and FREE (0 is free). `--cut` drops the reflections beyond a resolution, from the map too. `--keep` keeps the
refinements, so that a model that has not changed is not refined again. It needs `make .venv-peers/bin/.ready`.
"""

import argparse
import hashlib
import json
import os
import subprocess
import tempfile
from pathlib import Path

import gemmi
import numpy as np
from timing import ROOT

import phisical_core as pc

PEERS = ROOT / ".venv-peers"
REFINE = (
    "-s xray --ncycle 5 --weight 5 --no_weight_adjust --hydrogen no --newligand_continue --labin FP,SIGFP,FREE --free 0"
)


def cut(path: Path, resolution: float, folder: Path) -> Path:
    mtz = gemmi.read_mtz_file(str(path))
    mtz.set_data(mtz.array[mtz.make_d_array() >= resolution])
    mtz.write_to_file(str(folder / path.name))
    return folder / path.name


def r_free(model: Path, data: Path) -> float:
    """In percent, after five cycles of Servalcat."""
    prefix = model.with_name(hashlib.sha256(model.read_bytes()).hexdigest()[:12])
    if not (statistics := Path(f"{prefix}_stats.json")).exists() or len(json.loads(statistics.read_text())) < 6:
        library = next(PEERS.resolve().rglob("mon_lib_list.cif")).parents[1]
        command = [PEERS / "bin/servalcat", "refine_xtal_norefmac", "--model", model, "--hklin", data, "-o", prefix]
        environment = os.environ | {"CLIBD_MON": f"{library}/"}
        subprocess.run([*command, *REFINE.split()], cwd=model.parent, env=environment, check=True, capture_output=True)
    return 100 * json.loads(statistics.read_text())[-1]["data"]["summary"]["Rfree"]


def by_coot(model: Path, density: Path, residues: list[tuple]) -> Path:
    """Auto-fit of each side chain, and then refinement of it with its two neighbours."""
    if not (fitted := model.with_name("coot.pdb")).exists():
        model.with_name("residues.json").write_text(json.dumps(residues))
        script = [PEERS / "bin/python", Path(__file__).with_name("coot_repairs.py").resolve()]
        subprocess.run([*script, model, density, fitted], cwd=model.parent, check=True, capture_output=True)
    return fitted


def measure(entry: Path, resolution: float, coot: bool, folder: Path) -> dict[str, float]:
    folder.mkdir(parents=True, exist_ok=True)
    data, density = (cut(entry / name, resolution, folder) for name in ("data.mtz", "map.mtz"))
    result, models = pc.check(next(entry.glob("model.*")), map=density), {}
    result.save(models.setdefault("as built", folder / "built.pdb"))
    pc.mend(result).save(models.setdefault("mended", folder / "mended.pdb"))
    if coot:
        named = map(result.label, np.flatnonzero(result.chances.sidechain >= 0.5))
        models["Coot"] = by_coot(models["as built"], density, [(each.chain, each.number, each.icode) for each in named])
    return {name: r_free(model, data) for name, model in models.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--cut", type=float, default=0.0, help="Å")
    parser.add_argument("--coot", action="store_true")
    parser.add_argument("--keep", type=Path)
    args, table = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        for entry in (each.resolve() for each in args.folders if (each / "data.mtz").exists()):
            folder = Path(args.keep or scratch).resolve() / f"{entry.name}-{args.cut:g}"
            table.append(measure(entry, args.cut, args.coot, folder))
            print(f"{entry.name:6}", "  ".join(f"{name} {value:.1f}" for name, value in table[-1].items()), flush=True)
    for name in list(table[0])[1:]:
        changes = np.array([each[name] - each["as built"] for each in table])
        error = changes.std(ddof=1) / np.sqrt(len(changes)) if len(changes) > 1 else np.nan
        print(
            f"{name}: {changes.mean():+.2f} +/- {error:.2f} points; higher in {(changes > 0).sum()} of {len(changes)}"
        )
