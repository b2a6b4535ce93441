"""`make bench`: the speed of every interface beside a peer or a floor, as a Markdown table for each structure."""

import argparse
import compileall
import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from copies import write_copies
from timing import MARK, ROOT

from support.places import STRUCTURES, shipped_with_pymol

PYTHONS = {
    "python": sys.executable,
    "command": sys.executable,
    "pymol": sys.executable,
    "chimerax": ROOT / ".venv-chimerax" / "bin" / "python",
}


def measure(path: Path, parts: list[str]) -> None:
    print(f"\n### {path.name}\n\n| Work | PhiSiCal | Peer or floor | Ratio |\n|---|---|---|---|")
    for part in parts:
        script = Path(__file__).with_name(f"{part}_speed.py")
        done = subprocess.run([PYTHONS[part], script, path], capture_output=True, text=True)
        for line in done.stdout.splitlines():
            if line.startswith(MARK):
                print("|", " | ".join(json.loads(line.removeprefix(MARK))), "|", flush=True)
        if done.returncode:
            sys.exit(f"{script.name} failed:\n{done.stderr[-2000:]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("structures", nargs="*", type=Path, help="default: 1tii, and 1igy and 4v5a if they are there")
    parser.add_argument("--only", nargs="+", choices=PYTHONS, default=list(PYTHONS))
    args = parser.parse_args()
    # As pip does when it installs: a whole process should not be timed compiling.
    for package in ("phisical_core", "pymol_plugin"):
        compileall.compile_dir(ROOT / package, quiet=1)
    entries = [path for name in ("1igy.pdb.gz", "4v5a.cif.gz") if (path := STRUCTURES / name).exists()]
    for path in args.structures or [shipped_with_pymol("1tii.pdb"), *entries]:
        # Not every peer reads gzip, so all get the plain file.
        with tempfile.TemporaryDirectory() as scratch:
            plain = Path(scratch, path.name.removesuffix(".gz"))
            plain.write_bytes(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes())
            write_copies(str(plain))
            measure(plain, args.only)


if __name__ == "__main__":
    main()
