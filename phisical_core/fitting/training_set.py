"""The residues that models are fitted to, wherever they came from."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from ..chemistry import terms_of
from ..geometry import wrap


@dataclass(frozen=True, eq=False)
class TrainingSet:
    source: str  # a file's or folder's own name, without its path
    sha256: str  # of the file, or of the list of the folder's files' digests
    restypes: NDArray  # (rows,)
    angles: NDArray  # (terms, rows) in degrees, NaN where unknown
    prepro: NDArray  # (rows,) 1, 0 or NaN
    chains: tuple[str, ...]  # each as its entry and its name
    left_out: Counter[str]  # the number of rows, by reason

    def digest(self) -> str:
        """The same for the same values, however the file spelled them."""
        digest = hashlib.sha256()
        for column in (self.restypes, self.angles, self.prepro):
            digest.update(np.nan_to_num(column, nan=999).astype("<f4").tobytes())
        return digest.hexdigest()


def histograms(residue: str, angles: NDArray) -> dict[str, NDArray]:
    """Counts for the plots, from -180°: each term in 1° bins, and each pair of terms in 2° bins.

    `angles` are (terms, rows) in degrees. The keys are like "phi" and "phi,psi".
    """
    terms = dict(zip(terms_of(residue), wrap(angles), strict=False))
    found = {term: np.histogram(values, 360, (-180, 180))[0].astype("<u4") for term, values in terms.items()}
    for first, second in combinations(terms, 2):
        counts = np.histogram2d(terms[first], terms[second], 180, [(-180, 180)] * 2)[0]
        found[f"{first},{second}"] = np.minimum(counts, np.iinfo("<u2").max).astype("<u2")
    return found
