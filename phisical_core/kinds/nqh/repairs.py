"""The flip: the atoms of a group's two sides exchange their places exactly, and each takes its hydrogens along."""

from dataclasses import replace
from functools import cache
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from ...chemistry import CHI_PATHS
from ...geometry import distances, dot
from ...mistakes import HydrogenBond, load_weights, sigmoid
from ...repair import CloserLook, Setting, Suggestion, held_harm, judge_move, refuse
from ...structure import (
    HYDROGEN,
    LINK_REACH,
    NITROGEN,
    TO_HYDROGEN_UNDER,
    Conformation,
    coexist,
    describe_link,
    find_links,
    move,
    moved_atoms,
    overlap,
    parents_of,
    surroundings,
)
from ...verdicts import SIDE_CHAIN_CHECKS, name_rotamers
from .advice import flip_finding, flipped_together, in_wrong_rotamer
from .bonds import hydrogen_bonds
from .chance import EVIDENCE, HELD, NAME, VERSION
from .contacts import contacts_of
from .groups import ENDS, HIS, Groups, group_atoms, groups_of, has_group

_GROUP_RADIUS = 2.3  # Å from the pivot to a ring's far atoms
# Among the columns of `Groups.atoms`. An amide's last two repeat its first two.
_BONDS = np.array([(1, 2), (2, 3), (2, 4), (3, 5), (4, 6), (5, 6)])


def flip_repairs(setting: Setting, row: int) -> CloserLook:
    """What is built, and the flip. No refinement could tell the two apart, so the chance is the screen's."""
    chances, conformation = setting.chances, setting.assessment.conformation
    if np.isnan(chance := float(chances[NAME][row])) or chances.findings[NAME][row, HELD]:
        _refuse(conformation, row)
    if in_wrong_rotamer(chances)[row]:
        refuse(conformation.topology, row, "its rotamer is probably wrong, so see to the side chain first")
    worth = load_weights(NAME, VERSION).arrays["calibration"][0]
    probability = float(sigmoid(worth * chances.findings[NAME][row, EVIDENCE]))
    built = groups_of(conformation, np.array([row]))
    present = replace(_describe(setting, built, conformation, 1 - chance, 1 - probability), harm="")

    @cache
    def repair(index: int) -> Suggestion:
        if not index:
            return present
        (rows,) = flipped_together(chances, [row])
        groups = groups_of(conformation, np.array(rows))
        after = move(conformation, exchanged(conformation, groups))[0]
        if after.topology is not conformation.topology:
            refuse(conformation.topology, row, "flipping it would change which atoms make up its conformers")
        flip = _describe(setting, groups, after, chance, probability)
        remedy = _remedy(present, flip, after, row)
        return replace(
            flip, name="flip", current=False, finding=flip_finding(conformation.topology, rows), remedy=remedy
        )

    return CloserLook(present, np.array([1 - chance, chance]), repair)


def exchanged(conformation: Conformation, groups: Groups) -> NDArray:
    """All the coordinates, with these groups turned over."""
    built, ends = conformation.xyz, groups.atoms[:, ENDS]
    xyz, others = built.copy(), ends[:, [1, 0, 3, 2]]
    xyz[ends] = built[others]
    for own, axes in zip(ends, groups.axes, strict=True):
        hydrogens, parents = _hydrogens(conformation, own)
        # Half a turn about the line between the two sides.
        bonds = built[hydrogens] - built[parents]
        xyz[hydrogens] = (xyz[parents] + 2 * dot(bonds, axes[0])[:, None] * axes[0] - bonds).round(3)
    return xyz


def _hydrogens(conformation: Conformation, ends: NDArray) -> tuple[NDArray, NDArray]:
    """Those on a group's ends, in any conformer that has these; and the atom of each.

    One whose name belongs to the opposite atom was left behind by an earlier flip, and is in its place already.
    """
    topology, xyz, name = conformation.topology, conformation.xyz, conformation.topology.atoms.name
    found = topology.atoms_in(topology.atom_site[ends[:1]])
    found = found[coexist(topology.atoms.altloc[found], topology.atoms.altloc[ends[:1]])]
    found, heavy = found[topology.element[found] == HYDROGEN], found[topology.element[found] > HYDROGEN]
    parents = np.append(heavy, -1)[parents_of(topology.atoms, xyz, topology.atom_site, found, heavy)]
    on_end = (parents[:, None] == ends) & (distances(xyz[found], xyz[parents]) < TO_HYDROGEN_UNDER)[:, None]
    found, nearest = (each[on_end.any(axis=1)] for each in (found, on_end.argmax(axis=1)))
    rides = [
        own.lstrip(b"123")[1:3] != opposite[1:3]
        for own, opposite in zip(name[found].tolist(), name[ends[nearest ^ 1]].tolist(), strict=True)
    ]
    return found[rides], ends[nearest[rides]]


def _describe(setting: Setting, groups: Groups, after: Conformation, chance: float, probability: float) -> Suggestion:
    """The first of these groups, as it is `after` any flip of them all."""
    before, topology, row = setting.assessment.conformation, after.topology, int(groups.rows[0])
    atoms = np.flatnonzero(moved_atoms(before.xyz, after.xyz))
    checks = tuple((row, name) for name in SIDE_CHAIN_CHECKS)
    bits, _, unlikely = judge_move(setting, np.sort(groups.rows), atoms, after.xyz[atoms], checks)
    clashes, clashing = _clashes(before, after, groups)
    amino_acid = topology.template(row).identity.parent
    chi = after.torsions.scored[3 : 3 + len(CHI_PATHS[amino_acid]), row]
    fit = setting.fit.sidechain[row] if setting.fit else np.nan  # the same places are filled either way
    sticks = [
        after.xyz[own[_BONDS[: None if ring else 3]]] for own, ring in zip(groups.atoms, groups.is_ring, strict=True)
    ]
    return Suggestion(
        name=str(name_rotamers(amino_acid, chi[:, None])[0]),
        part=NAME,
        chi=tuple((topology.chirality[row] * chi.astype(float).round(1) + 0.0).tolist()),
        probability=probability,
        chance=chance,
        bits=bits,
        clashes=clashes,
        fit=None if np.isnan(fit) else float(fit),
        current=True,
        harm=held_harm(setting, row, groups.rows) or clashing or unlikely,
        rows=tuple(sorted(groups.rows.tolist())) if len(atoms) else (),
        hydrogen_bonds=hydrogen_bonds(after, row),
        atoms=atoms,
        xyz=after.xyz[atoms],
        sticks=np.concatenate(sticks),
        made_for=before,
    )


def _clashes(before: Conformation, after: Conformation, groups: Groups) -> tuple[int, str]:
    """How many the first group has after a flip; and the worst that any has which is new or deeper at its place."""
    topology, sites = before.topology, groups.sites()
    contacts = contacts_of(before, groups, sites)
    own, there = sites.atom[contacts.site], ~contacts.own & ~contacts.rival
    element = topology.element.copy()
    if after is not before:
        element[groups.atoms[:, ENDS]] = topology.element[groups.atoms[:, ENDS][:, [1, 0, 3, 2]]]
    apart = distances(before.xyz[own], contacts.xyz)
    was, now = (overlap(apart, each[own], each[contacts.atom]) * there for each in (topology.element, element))
    count = int(np.count_nonzero((now > 0) & (sites.group[contacts.site] == 0)))
    if not (made := (now > 0) & (now > was)).any():
        return count, ""
    worst = np.where(made, now, 0).argmax()
    return count, f"would clash with {topology.residue_name(contacts.atom[worst], contacts.mate[worst])}"


def _remedy(present: Suggestion, flip: Suggestion, after: Conformation, row: int) -> str:
    before, now = ([bond for bond in each.hydrogen_bonds or () if bond.role != "on"] for each in (present, flip))
    metals = "".join(f" and binds {bond.partner}" for bond in flip.hydrogen_bonds or () if bond.role == "on")
    gain = f"makes {len(now)} hydrogen bond{'s' * (len(now) != 1)} in place of {len(before)}"
    gain = f"a flip {gain if len(now) > len(before) else 'suits its contacts and torsions better'}{metals}"
    return gain + _protons(after, row, flip.hydrogen_bonds or ())


def _protons(after: Conformation, row: int, bonds: tuple[HydrogenBond, ...]) -> str:
    """A His keeps each proton on its N, as no repair renames an atom. This says where its new bonds want them."""
    topology = after.topology
    ends = group_atoms(topology, np.array([row]))[0, ENDS]
    if topology.restype[row] != HIS or not len(parents := _hydrogens(after, ends)[1]):
        return ""
    changes = []
    for atom in ends[topology.element[ends] == NITROGEN].tolist():
        name = topology.atoms.name[atom].decode(errors="replace")
        roles = {bond.role for bond in bonds if bond.atom == name}
        if atom in parents and roles & {"on", "from"} and "to" not in roles:
            changes.append(f"no proton on {name}")
        elif atom not in parents and "to" in roles and not roles & {"on", "from"}:
            changes.append(f"a proton on {name}")
    return f" (it then needs {' and '.join(changes)})" * bool(changes)


def _refuse(conformation: Conformation, row: int) -> NoReturn:
    """Say why a row has no chance, or is held."""
    topology, xyz, rows = conformation.topology, conformation.xyz, np.array([row])
    if not has_group(topology.restype[row]) or not topology.template(row).identity.side_chain:
        refuse(topology, row, "only Asn, Gln and His can be flipped")
    absent = (name for slot, name in topology.template(row).atom_names.items() if topology.slots[row, slot] < 0)
    if missing := [name for name in absent if name not in ("C", "O")]:
        refuse(topology, row, f"it lacks {' '.join(missing)}: build the whole side chain first")
    if not len((groups := groups_of(conformation, rows)).rows):
        refuse(topology, row, "its end is out of shape, or partly shared with another conformer")
    around = surroundings(topology, xyz, row, LINK_REACH + _GROUP_RADIUS, groups.origin[0])
    for link in find_links(topology, groups.atoms[0, ENDS], around):
        refuse(topology, row, f"flipping it would break {describe_link(topology, link, around)}")
    refuse(topology, row, "it is bonded to another residue or lies on one, or it is built both ways round")
