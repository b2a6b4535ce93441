"""The hydrogen bonds of a group, or of any atoms, for the user to see. They go by the geometry of the heavy atoms."""

import numpy as np
from numpy.typing import NDArray

from ...geometry import cross, distances, dot, unit
from ...mistakes import HydrogenBond
from ...structure import NITROGEN, OXYGEN, SULFUR, Conformation
from .chance import COORDINATED_UNDER, HYDROGEN_BOND_UNDER
from .contacts import ACCEPTS, DONATES, TURNS, AtomType, Contacts, contacts_near, rows_of, typed
from .groups import ENDS, groups_of

_SHORTEST = 2.3  # Å; nearer is a clash
# The cosine of the widest angle from a partner to a hydrogen or a ring's lone pair, seen from the N. At 3 Å, 47° is
# about 115° at the hydrogen. Any other atom has to face its partner, give or take a little.
_AIMED_FROM, _FACING_FROM = np.cos(np.radians(47)), np.cos(np.radians(95))
_ONE_WAY = (AtomType.MAIN_N, AtomType.ARG_NE, AtomType.TRP_N, AtomType.RING_N, AtomType.HIS_NEAR, AtomType.HIS_FAR)


def hydrogen_bonds(conformation: Conformation, row: int) -> tuple[HydrogenBond, ...]:
    """Those of the end group of an Asn, Gln or His."""
    return hydrogen_bonds_of(conformation, row, np.unique(groups_of(conformation, np.array([row])).atoms[:, ENDS]))


def hydrogen_bonds_of(conformation: Conformation, row: int, atoms: NDArray) -> tuple[HydrogenBond, ...]:
    """Of heavy atoms in or near a row, with their bonds to metals; atom by atom, the shortest first.

    Either N of a His may give or take.
    """
    topology, xyz, name = conformation.topology, conformation.xyz, conformation.topology.atoms.name
    rows = rows_of(topology, atoms)
    contacts = contacts_near(conformation, np.where(rows < 0, row, rows), atoms, xyz[atoms])
    own = atoms[contacts.site]
    apart, roles = distances(xyz[own], contacts.xyz), _roles(conformation, own, contacts)
    bonded, found = np.flatnonzero(roles != ""), []
    for each in bonded[np.lexsort((apart[bonded], own[bonded]))].tolist():
        mine, other = own[each], int(contacts.atom[each])
        lone = contacts.atom_type[each] in (AtomType.WATER, AtomType.METAL, AtomType.HALIDE)
        partner = f"{name[other].decode(errors='replace')} of " * (not lone) + topology.residue_name(
            other, contacts.mate[each]
        )
        ends, length = (tuple(xyz[mine].tolist()), tuple(contacts.xyz[each].tolist())), round(float(apart[each]), 2)
        found.append(HydrogenBond(name[mine].decode(errors="replace"), str(roles[each]), partner, length, ends, other))
    return tuple(found)


def _roles(conformation: Conformation, own: NDArray, contacts: Contacts) -> NDArray:
    """For each contact of an atom of our `own`, the `role` of its bond, or an empty string."""
    offset, element = contacts.xyz - conformation.xyz[own], conformation.topology.element
    apart, towards = np.sqrt(dot(offset, offset)), unit(offset)
    donates, accepts, faces = _polarity(*typed(conformation, own), element[own], towards)
    gives, takes, is_faced = _polarity(contacts.atom_type, contacts.bonds, element[contacts.atom], -towards)
    possible = faces & is_faced & (apart > _SHORTEST) & (apart < HYDROGEN_BOND_UNDER) & ~contacts.rival
    given, taken = possible & donates & takes, possible & accepts & gives
    bound = (accepts | (element[own] == SULFUR)) & (contacts.atom_type == AtomType.METAL) & (apart < COORDINATED_UNDER)
    return np.select([bound, given & taken, given, taken], ["on", "with", "to", "from"], "")


def _polarity(atom_type: NDArray, bonds: NDArray, element: NDArray, towards: NDArray) -> tuple[NDArray, ...]:
    """Whether each atom gives a hydrogen, whether it takes one, and whether it can in that direction."""
    amide, nitrogen = atom_type == AtomType.AMIDE_END, TURNS[atom_type] & (element == NITROGEN)
    gives, takes = DONATES[atom_type] | nitrogen, ACCEPTS[atom_type] | np.where(amide, element == OXYGEN, nitrogen)
    forked = (atom_type == AtomType.ARG_NH) | amide & nitrogen
    return gives, takes, _aims(towards, bonds[:, 0], bonds[:, 1], np.isin(atom_type, _ONE_WAY), forked)


def _aims(towards: NDArray, outwards: NDArray, normal: NDArray, one_way: NDArray, forked: NDArray) -> NDArray:
    """An atom that is `forked` has two hydrogens in its plane, each 60° from straight out."""
    ahead = dot(towards, outwards)
    best = np.where(forked, ahead / 2 + 0.75**0.5 * np.abs(dot(towards, cross(outwards, normal))), ahead)
    return best > np.where(one_way | forked, _AIMED_FROM, _FACING_FROM)
