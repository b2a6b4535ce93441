"""Better conformations for a side chain. Nothing here moves an atom: a suggestion only carries coordinates."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ..chemistry import TERMS
from ..errors import PhisicalError
from ..structure import wrap
from ..verdicts import OUTLIER_BELOW, Assessment, missing_atoms, reason_unscored, rotamer_names, rotatable_terms
from .modes import side_chain_modes
from .sidechain import SideChain, side_chain
from .surroundings import contacts, covalent_link, surroundings

CAUTION = "An outlier can be real, and only the map can tell. Look at the density before you apply a suggestion."

MOST = 10
_RAREST = 1e-3
# Bits of probability that one unit of √strain (Å) outweighs. The root keeps a large ring from paying many times over
# for one bump that a small adjustment would relieve.
_BITS_PER_STRAIN = 9.0


@dataclass(frozen=True, eq=False)
class Suggestion:
    """A mode of the side chain's density, given the residue's own phi and psi."""

    name: str
    chi: tuple[float, ...]  # degrees
    probability: float  # of the rotamer that it is the peak of
    bits: float  # what the `sidechain` check would give
    clashes: int
    current: bool  # whether the side chain is in this rotamer now
    atoms: NDArray = field(repr=False)  # the indices of the atoms that would move
    xyz: NDArray = field(repr=False)  # where they would go
    sticks: NDArray = field(repr=False)  # (bonds, 2, 3): the heavy-atom bonds, for a preview


def suggest(result: Assessment, row: int) -> list[Suggestion]:
    """The best conformations of a row's side chain, ranked on probability and clashes together."""
    _refuse(result, row, _obstacle(result, row))
    chain, around = side_chain(result, row), surroundings(result, row)
    if link := covalent_link(chain, around):
        _refuse(result, row, f"turning it would break {link}")
    free = _free_chi(result, row, chain)
    if not free.any():
        _refuse(result, row, "its side chain is shared with another conformer")

    model, angles = result.subjects([row]).model, {k: v[0] for k, v in result.subjects([row]).by_term.items()}
    terms = rotatable_terms(chain.amino_acid)
    given = {term: angles[term] for term in ("phi", "psi", *np.array(terms)[~free].tolist())}
    modes = [mode for mode in side_chain_modes(model, given) if mode.probability >= _RAREST]
    chi = np.array([mode.chi for mode in modes])
    bits = model.compression({**angles, **dict(zip(terms, chi.T, strict=True))}, "sidechain")

    sign = int(result.topology.hand[row])
    periods = np.array([model.periods[TERMS.index(term)] for term in terms])
    poses = chain.turn(sign * wrap(chi - [angles[term] for term in terms], periods))
    clashes, strain = contacts(chain, poses, around)
    merit = np.log2([mode.probability for mode in modes]) - _BITS_PER_STRAIN * np.sqrt(strain)
    ranked = [index for index in np.argsort(-merit) if bits[index] >= OUTLIER_BELOW][:MOST]
    if not ranked:
        _refuse(result, row, "every conformation that can be built is an outlier")

    moving, bonds = chain.turned_by[free].any(axis=0), chain.bonds()
    (current,) = rotamer_names(result.torsions.kind[[row]], result.torsions.scored[:, [row]])
    return [
        Suggestion(
            name=modes[index].name,
            chi=tuple((sign * chi[index]).round(1).tolist()),
            probability=modes[index].probability,
            bits=float(bits[index]),
            clashes=int(clashes[index]),
            current=modes[index].name == current,
            atoms=chain.atoms[moving],
            xyz=poses[index, moving],
            sticks=poses[index][bonds],
        )
        for index in ranked
    ]


def _obstacle(result: Assessment, row: int) -> str:
    identity = result.topology.template(row).identity
    if result.torsions.kind[row] < 0:
        return reason_unscored(result, row)
    if not identity.side_chain:
        return "there is no model of its side chain"
    if identity.parent == "PRO":
        return "a proline ring cannot be changed by torsions alone, as its bond angles must change too"
    if not (terms := rotatable_terms(identity.parent)):
        return "it has no side-chain torsion"
    if missing := [name for name in missing_atoms(result.topology, row) if name != "C"]:
        return f"it lacks {' '.join(missing)}: build the whole side chain first"
    angles = {k: v[0] for k, v in result.subjects([row]).by_term.items()}
    return "its atoms lie in a line" if np.isnan([angles[term] for term in terms]).any() else ""


def _free_chi(result: Assessment, row: int, chain: SideChain) -> NDArray:
    """Which chi turn no atom that another conformer of this residue also uses."""
    own = result.topology.atoms.altloc[chain.atoms] != ""
    alone = np.count_nonzero(result.topology.residue == result.topology.residue[row]) == 1
    # Where the conformers differ only in the backbone or in a neighbour, there is one side chain.
    if alone or not own[chain.heavy & (chain.depth > 0)].any():
        return np.ones(len(chain.axes), bool)
    return ~(chain.turned_by & ~own).any(axis=1)


def _refuse(result: Assessment, row: int, reason: str) -> None:
    if reason:
        raise PhisicalError(f"no suggestions for {result.topology.label(row)}: {reason}")
