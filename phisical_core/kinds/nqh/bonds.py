"""The hydrogen bonds of a group as it is built, for the user to see. They go by the geometry of the heavy atoms."""

import numpy as np
from numpy.typing import NDArray

from ...geometry import cross, distances, dot, unit
from ...mistakes import HydrogenBond
from ...structure import NITROGEN, OXYGEN, Conformation
from .chance import COORDINATED_UNDER, HYDROGEN_BOND_UNDER
from .contacts import ACCEPTS, DONATES, TURNS, AtomType, Contacts, contacts_of
from .groups import POLARITY, Sites, groups_of

_SHORTEST = 2.3  # Å; nearer is a clash
# The cosine of the widest angle from a partner to a hydrogen or a ring's lone pair, seen from the N. At 3 Å, 47° is
# about 115° at the hydrogen. Any other atom has to face its partner, give or take a little.
_AIMED_FROM, _FACING_FROM = np.cos(np.radians(47)), np.cos(np.radians(95))
_ONE_WAY = (AtomType.MAIN_N, AtomType.ARG_NE, AtomType.TRP_N, AtomType.RING_N, AtomType.HIS_NEAR, AtomType.HIS_FAR)


def hydrogen_bonds(conformation: Conformation, row: int) -> tuple[HydrogenBond, ...]:
    """With its bonds to metals; atom by atom, the shortest first. Either N of a His may give or take."""
    topology, groups = conformation.topology, groups_of(conformation, np.array([row]))
    sites = groups.sites()
    contacts = contacts_of(conformation, groups, sites)
    own, xyz, name = sites.atom[contacts.site], conformation.xyz, topology.atoms.name
    apart, roles = distances(xyz[own], contacts.xyz), _roles(conformation, sites, contacts)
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


def _roles(conformation: Conformation, sites: Sites, contacts: Contacts) -> NDArray:
    """For each contact, the `role` of its bond, or an empty string."""
    site, axes, atom_type = sites.site[contacts.site], sites.axes[contacts.site], contacts.atom_type
    offset = contacts.xyz - conformation.xyz[sites.atom[contacts.site]]
    apart, towards = np.sqrt(dot(offset, offset)), unit(offset)
    ring, accepts = site >= 2, POLARITY[site] > 0
    donates = accepts == ring

    element, amide = conformation.topology.element[contacts.atom], atom_type == AtomType.AMIDE_END
    nitrogen = TURNS[atom_type] & (element == NITROGEN)
    gives, takes = DONATES[atom_type] | nitrogen, ACCEPTS[atom_type] | np.where(amide, element == OXYGEN, nitrogen)
    forked = (atom_type == AtomType.ARG_NH) | amide & nitrogen
    aimed = _aims(towards, axes[:, 0], axes[:, 2], ring, donates & ~ring)
    aimed &= _aims(-towards, contacts.bonds[:, 0], contacts.bonds[:, 1], np.isin(atom_type, _ONE_WAY), forked)
    possible = aimed & (apart > _SHORTEST) & (apart < HYDROGEN_BOND_UNDER) & ~contacts.rival
    given, taken = possible & donates & takes, possible & accepts & gives
    bound = accepts & (atom_type == AtomType.METAL) & (apart < COORDINATED_UNDER)
    return np.select([bound, given & taken, given, taken], ["on", "with", "to", "from"], "")


def _aims(towards: NDArray, outwards: NDArray, normal: NDArray, one_way: NDArray, forked: NDArray) -> NDArray:
    """An atom that is `forked` has two hydrogens in its plane, each 60° from straight out."""
    ahead = dot(towards, outwards)
    best = np.where(forked, ahead / 2 + 0.75**0.5 * np.abs(dot(towards, cross(outwards, normal))), ahead)
    return best > np.where(one_way | forked, _AIMED_FROM, _FACING_FROM)
