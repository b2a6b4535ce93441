"""Tabulate the shares expected of sound residues. Run it after changing a check or the shipped models."""

import json

from phisical_core import load_models
from phisical_core.chemistry import AMINO_ACIDS
from phisical_core.mixtures import DEFAULT_STEP
from phisical_core.verdicts.judging import TABLE, sampled_shares

SAMPLES = 50_000

if __name__ == "__main__":
    shares = (
        sampled_shares(load_models(), None, DEFAULT_STEP, restype, SAMPLES) for restype in range(len(AMINO_ACIDS))
    )
    lines = (f' "{name}": {json.dumps(each.tolist())}' for name, each in zip(AMINO_ACIDS, shares, strict=True))
    TABLE.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
