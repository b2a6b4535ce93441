"""A side chain in its place: whether it can be rebuilt, and what any conformation of it would score there."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ....chemistry import CHI_PATHS
from ....geometry import distances
from ....repair import refuse
from ....structure import METAL, SideChain, Surroundings, describe_link, find_links, side_chain, surroundings
from ....verdicts import CHECKS, SIDE_CHAIN_CHECKS, Assessment, missing_atoms, reason_unscored, rotatable_terms
from .proline import can_close, moved_by_pucker

_CHECKS = [each for name in SIDE_CHAIN_CHECKS for each in CHECKS if each.name == name]
_CONTACT = 3.5  # Å: further apart, two atoms feel no strain


@dataclass(frozen=True, eq=False)
class Site:
    """Methods take n conformations, as `chi` (n, chi) in degrees or as `poses` (n, atoms, 3)."""

    assessment: Assessment
    row: int
    chain: SideChain
    free: NDArray  # which chi may change
    around: Surroundings  # all but the side chain's `outer` atoms

    def bits(self, chi: NDArray, guanidinium: bool = True) -> NDArray:
        """Shape (checks, n): under each of `SIDE_CHAIN_CHECKS` that applies, with NaN where one has nothing to say."""
        now = self.assessment.subjects(np.full(len(chi), self.row))
        now.angles[3 : 3 + chi.shape[1]] = chi.T
        checks = [each for each in _CHECKS if each.name != "guanidinium" or (guanidinium and chi.shape[1] == 5)]
        # A query goes straight to the mixture, which spares working out its sensitivity.
        return np.array(
            [
                each.score(now)[0] if callable(each.score) else now.model.compression(now.by_term, each.score)
                for each in checks
            ]
        )

    def clashes(self, poses: NDArray) -> tuple[NDArray, NDArray]:
        """The number of clashes, and the strain in Å²."""
        # A proline's CD stays, and is two bonds from the residue before.
        atoms = self.outer & (self.chain.depth < 3) if self.chain.amino_acid == "PRO" else self.outer
        return self._obstacles.clashes(poses[:, atoms], self.chain.element[atoms])

    @cached_property
    def outer(self) -> NDArray:
        """A mask of the heavy atoms beyond CB."""
        return self.chain.heavy & (self.chain.depth > 1)

    @cached_property
    def centre(self) -> NDArray:
        return self.chain.xyz[self.chain.names.index("CB")]

    @cached_property
    def reach(self) -> float:
        """How far from `centre` an atom can get, in Å."""
        return 1.3 * float(self.chain.depth[self.outer].max()) - 0.6

    @cached_property
    def _obstacles(self) -> Surroundings:
        """A water can make way, and so is none."""
        near = distances(self.around.xyz, self.centre) < self.reach + _CONTACT
        return self.around[near & ~self.around.own & ~self.around.water]


def find_site(assessment: Assessment, row: int) -> Site:
    """Raises `PhisicalError`, with the reason, for a side chain that cannot be rebuilt rightly."""
    topology = assessment.topology
    if reason := _obstacle(assessment, row):
        refuse(topology, row, reason)
    chain, around = side_chain(assessment.conformation, row), surroundings(topology, assessment.xyz, row)
    for link in find_links(topology, chain.atoms[chain.depth > 1], around):
        if link.kind != METAL:
            refuse(topology, row, f"turning it would break {describe_link(topology, link, around)}")
    free, inverted = _free_chi(assessment, row, chain), assessment.torsions.inverted_cb[row]
    if not free[: 1 if inverted else len(rotatable_terms(chain.amino_acid))].any():
        refuse(topology, row, "its side chain is shared with another conformer")
    if chain.amino_acid == "PRO" and not can_close(chain):
        refuse(topology, row, "its N, CA and CB are too distorted for a sound ring: regularise it first")
    # On a symmetry axis it can meet its own image, which would move with it.
    stays = ~np.isin(around.atom, chain.atoms[chain.heavy & (chain.depth > 1)])
    return Site(assessment, row, chain.with_branch_mirrored() if inverted else chain, free, around[stays])


def _obstacle(assessment: Assessment, row: int) -> str:
    torsions, identity = assessment.torsions, assessment.topology.template(row).identity
    if torsions.restype[row] < 0:
        return reason_unscored(assessment, row)
    if not identity.side_chain:
        return "there is no model of its side chain"
    if not (count := len(CHI_PATHS[identity.parent])):
        return "it has no side-chain torsion"
    if missing := [name for name in missing_atoms(assessment.topology, row) if name not in ("C", "O")]:
        return f"it lacks {' '.join(missing)}: build the whole side chain first"
    if torsions.inverted_ca[row]:
        return "its CA is inverted, which no torsion can mend"
    if torsions.torn_side_chain[row] or not np.isfinite(assessment.xyz[assessment.topology.atoms_of(row)]).all():
        return "one of its bonds is torn, or an atom has no position"
    return "its atoms lie in a line" if np.isnan(torsions.scored[3 : 3 + count, row]).any() else ""


def _free_chi(assessment: Assessment, row: int, chain: SideChain) -> NDArray:
    """Which chi move no atom that another conformer of this residue also uses."""
    topology = assessment.topology
    own = topology.atoms.altloc[chain.atoms] != ""
    alone = np.count_nonzero(topology.residue == topology.residue[row]) == 1
    # Where the conformers differ only in the backbone or in a neighbour, there is one side chain.
    if alone or not own[chain.heavy & (chain.depth > 0)].any():
        return np.ones(len(chain.chi), bool)
    if chain.amino_acid == "PRO":
        return np.full(len(chain.chi), own[moved_by_pucker(chain)].all())
    return ~(chain.turned_by & ~own).any(axis=1)
