"""Where the C=O of each wrong peptide belongs, kept from one edit to the next."""

import numpy as np
from numpy.typing import NDArray

from ..mistakes import Chances, likely_oxygens
from ..structure import Topology


class Oxygens:
    """Only the peptides that have moved, or that the network now sees otherwise, are worked out again."""

    def __init__(self) -> None:
        self._topology: Topology | None = None

    def of(self, chances: Chances, rows: NDArray) -> NDArray:
        """The places of C and O before each of these rows, shape (rows, 2, 3)."""
        topology, xyz = chances.conformation.topology, chances.conformation.xyz
        atoms = np.hstack([topology.heavy[each, :4] for each in (topology.previous[rows], rows)])
        backbones = xyz.take(atoms, axis=0).reshape(-1, 3 * atoms.shape[1])
        causes = np.hstack([backbones, chances.findings["peptide"][rows]]).view(np.uint32)
        if topology is not self._topology:
            self._topology, self._known = topology, np.zeros(len(topology), bool)
            self._causes = np.zeros((len(topology), causes.shape[1]), np.uint32)
            self._places = np.zeros((len(topology), 2, 3), np.float32)
        stale = (self._causes.take(rows, axis=0) != causes).any(axis=1) | ~self._known[rows]
        if len(new := rows[stale]):
            self._places[new], self._causes[new], self._known[new] = likely_oxygens(chances, new), causes[stale], True
        return self._places.take(rows, axis=0)
