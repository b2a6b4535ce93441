"""The conformations that a side chain could be given, before anything around it is looked at."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....chemistry import CHI_TERMS
from ....verdicts import FAVORED, categorise, name_rotamers, rotatable_terms
from .modes import Mode, side_chain_modes
from .proline import FLAPS, moved_by_pucker, pucker
from .site import Site

_RAREST = 1e-3


class Candidates(NamedTuple):
    """Arrays run over n conformations."""

    chi: NDArray  # (n, chi) in degrees, as they are scored
    poses: NDArray  # (n, atoms, 3)
    in_place: NDArray  # it is an arginine as it was built, with only its guanidinium flattened

    def take(self, which: NDArray) -> "Candidates":
        return Candidates(*(column[which] for column in self))


def site_modes(site: Site) -> list[Mode]:
    """The rotamers, given the residue's phi and psi and any chi that must stay."""
    subject = site.assessment.subjects([site.row])
    held = [term for term, free in zip(CHI_TERMS, site.free, strict=False) if not free]
    return side_chain_modes(subject.model, {term: subject.by_term[term][0] for term in ("phi", "psi", *held)})


def candidates(site: Site, modes: list[Mode]) -> Candidates:
    """The peak of each rotamer that is not too rare, with a flat guanidinium; or a proline's ring at every pucker."""
    chain = site.chain
    if chain.amino_acid == "PRO":
        poses, chi = pucker(chain, np.concatenate([FLAPS, -FLAPS]))
        return Candidates(chi, poses, np.zeros(len(chi), bool))
    peaks = [mode.chi for mode in modes if mode.probability >= _RAREST]
    in_place = [False] * len(peaks)
    if chain.amino_acid == "ARG":
        *others, guanidinium = categorise(site.bits(chain.chi[None])[:, 0])
        if guanidinium < min(*others, FAVORED):
            peaks, in_place = [*peaks, chain.chi[:4]], [*in_place, True]
        peaks = [np.append(peak, 0.0) for peak in peaks]
    return Candidates(np.array(peaks), chain.build(np.array(peaks)), np.array(in_place))


def names_of(site: Site, chi: NDArray) -> NDArray:
    """The rotamers of conformations (n, chi)."""
    amino_acid = site.chain.amino_acid
    return name_rotamers(amino_acid, chi.T[: len(rotatable_terms(amino_acid))])


def moving_atoms(site: Site, in_place: bool) -> NDArray:
    """A mask of the atoms that a candidate moves."""
    if site.chain.amino_acid == "PRO":
        return moved_by_pucker(site.chain)
    return site.chain.turned_by[-1] if in_place else site.chain.turned_by[site.free].any(axis=0)
