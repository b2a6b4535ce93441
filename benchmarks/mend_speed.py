"""`phisical mend` with no map, as a whole process. Usage: mend_speed.py FILE"""

import json
import sys
import tempfile
from pathlib import Path

from command_speed import PHISICAL
from memory import with_peak_memory
from timing import duration, row


def main(path: Path, scratch: Path) -> None:
    changes = scratch / "changes.json"
    seconds, memory = with_peak_memory(PHISICAL, "mend", path, "-o", scratch / path.name, "--changes", changes)
    made = [each for each in json.loads(changes.read_text())["changes"] if each["change"] == "made"]
    residues = len(made) + sum(each["copies"].count(";") + 1 for each in made if each["copies"])
    row("`phisical mend`, whole process", f"{duration(seconds)}, {memory:.0f} MB", "", f"{residues:,} residues mended")
    row("The same, for each residue that it mends", duration(seconds / max(residues, 1)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(temporary))
