"""`make bench`: the speed of every interface beside a peer or a floor, as a Markdown table for each input."""

import argparse
import compileall
import gzip
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from copies import write_copies
from timing import MARK, ROOT, is_small

from support.places import STRUCTURES, shipped_with_pymol

# Each is PART_speed.py. `scaling` is given the first structure alone, and `repair` the folders with a map.
OF_EACH_STRUCTURE = ("python", "command", "pymol", "chimerax", "mend")
PARTS = (*OF_EACH_STRUCTURE, "scaling", "repair")
ENTRIES = [STRUCTURES / name for name in ("1igy.pdb.gz", "4v5a.cif.gz")]
CRYSTALS = [STRUCTURES.parent / "crystals" / name for name in ("3io0", "5kzb")]


def run_part(part: str, path: Path) -> bool:
    """Print each row as it comes, and say whether the part came to its end."""
    python = ROOT / ".venv-chimerax" / "bin" / "python" if part == "chimerax" else sys.executable
    command = [python, Path(__file__).with_name(f"{part}_speed.py"), path]
    with tempfile.TemporaryFile("w+") as errors:
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as process:
            for line in process.stdout:
                if MARK in line:
                    print("|", " | ".join(json.loads(line.partition(MARK)[2])), "|", flush=True)
        if process.returncode:
            errors.seek(0)
            print(f"The part {part} failed on {path.name}:\n{errors.read()[-2000:]}", file=sys.stderr, flush=True)
    return not process.returncode


def table(path: Path, parts: list[str]) -> bool:
    """One part's failure does not cost the others their rows."""
    print(f"\n### {path.name}\n\n| Work | PhiSiCal | Peer or floor | Ratio |\n|---|---|---|---|", flush=True)
    start, ended = time.perf_counter(), [run_part(part, path) for part in parts]
    print(f"\nMeasured in {time.perf_counter() - start:.0f} s.", flush=True)
    return all(ended)


def structure_table(path: Path, parts: list[str]) -> bool:
    """Not every peer reads gzip, so all get the plain file."""
    with tempfile.TemporaryDirectory() as scratch:
        plain = Path(scratch, path.name.removesuffix(".gz"))
        plain.write_bytes(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes())
        if {"pymol", "chimerax"}.intersection(parts) and is_small(str(plain)):
            write_copies(str(plain))
        return table(plain, parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="*", type=Path, help="structures, and folders that hold model.* and map.mtz")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    args = parser.parse_args()
    # As pip does when it installs: a whole process should not be timed compiling.
    for package in ("phisical_core", "pymol_plugin"):
        compileall.compile_dir(ROOT / package, quiet=1)
    inputs = args.inputs or [*filter(Path.exists, (*CRYSTALS, shipped_with_pymol("1tii.pdb"), *ENTRIES))]
    ended = [table(each, ["repair"]) for each in inputs if each.is_dir() and "repair" in args.only]
    for place, path in enumerate(each for each in inputs if not each.is_dir()):
        wanted = OF_EACH_STRUCTURE if place else (*OF_EACH_STRUCTURE, "scaling")
        if parts := [part for part in wanted if part in args.only]:
            ended.append(structure_table(path, parts))
    sys.exit(not all(ended))


if __name__ == "__main__":
    main()
