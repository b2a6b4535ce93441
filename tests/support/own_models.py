"""Models that plainly differ from the shipped ones."""

import json


def flatten(folder, residue):
    """Make a residue's model in a folder almost uniform, so that it finds nothing an outlier."""
    path = folder / f"{residue}.json"
    content = json.loads(path.read_text())
    count = len(content["terms"])
    content["components"] = [[1, 0.5, *[0] * count, *[0.01] * count]]
    path.write_text(json.dumps(content))
