"""Residues whose labels do not say which atoms belong together. They are rare, so this goes atom by atom.

Atoms with the same chain and number may be one residue that segments have split, conformers that have lost their
labels, or several residues. Each CA starts a *body*, the other atoms join one, and bodies that are conformers merge.
"""

import math
import string
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .arrays import code_points, run_starts
from .atoms import Atoms
from .slotting import Slotting
from .templates import CA, NO_SLOT, C, N

PEPTIDE_BOND_UNDER = 2.0  # Å
# Between CA atoms, in Å: no two residues can be as near as the first, and a loop's conformers are within the second.
_OVERLAPPING_WITHIN, _CONFORMERS_WITHIN = 2.5, 8.0
_TWO_BONDS_APART = (2.0, 3.0)  # Å
_RESIDUE_RADIUS = 9.0  # Å from CA to the furthest hydrogen
_LETTERS = [ord(letter) for letter in string.ascii_uppercase + string.ascii_lowercase]


class _Atom(NamedTuple):
    member: int
    name: bytes
    slot: int
    label: int
    template: int
    segment: str
    xyz: list[float]
    partial: bool  # its occupancy is between 0 and 1
    in_copies: bool  # most of its molecule is there more than once


@dataclass
class _Body:
    head: _Atom  # its first CA, if it has one
    atoms: list[_Atom]
    conformers: int = 1


def untangle(
    atoms: Atoms, slotting: Slotting, members: NDArray, position: NDArray, in_copies: NDArray
) -> tuple[NDArray, NDArray, NDArray]:
    """Sort `members` into residues. `position` is equal where their model, chain, number and insertion code are.

    Returns, for each: the member that stands for its residue; how many residues before that one have the same labels,
    segment included; and its alternate location as a code point.
    """
    order = np.argsort(position, kind="stable")
    bounds = [*np.flatnonzero(run_starts(position[order])).tolist(), len(order)]
    member = members[order]
    atom = slotting.atom[member]
    entry, occupancy, label = atoms.residue[atom], atoms.occupancy[atom], code_points(atoms.altloc)
    columns = (
        *(member, atoms.name[atom], slotting.slot[member], label[atom], slotting.template_of[entry]),
        *(atoms.residues.segment[entry], atoms.xyz[atom], (occupancy > 0) & (occupancy < 1), in_copies[member]),
    )
    # Labels that the structure has go first, so that a conformer without one links to its neighbours' namesake.
    letters = list(dict.fromkeys([*np.unique(label[label > 0]).tolist(), *_LETTERS]))
    found = np.zeros((3, len(slotting.atom)), np.int64)
    for start, stop in pairwise(bounds):
        group = list(map(_Atom, *(column[start:stop].tolist() for column in columns)))
        copies: Counter[str] = Counter()
        for body in _merged(_bodies(group)):
            own = [each.member for each in body.atoms]
            found[0, own], found[1, own] = body.head.member, copies[body.head.segment]
            found[2, own] = _labels(body.atoms, letters)
            copies[body.head.segment] += 1
    return found[0, members], found[1, members], found[2, members]


def _pieces(group: list[_Atom]) -> Iterator[list[_Atom]]:
    """Runs of atoms with the same labels, each cut where its first atom comes again."""

    def run_key(numbered: tuple[int, _Atom]) -> tuple:
        place, atom = numbered
        return atom.member - place, atom.template, atom.segment  # the first is constant while no other atom intervenes

    for _, run in groupby(enumerate(group), run_key):
        piece: list[_Atom] = []
        for _, atom in run:
            if piece and (atom.name, atom.label) == (piece[0].name, piece[0].label):
                yield piece
                piece = []
            piece.append(atom)
        yield piece


def _bodies(group: list[_Atom]) -> list[_Body]:
    bodies, strays = [], []
    for piece in _pieces(group):
        alphas = [atom for atom in piece if atom.slot == CA]
        if alphas and len({atom.label for atom in alphas}) == len(alphas):
            # gemmi gathers the atoms that have the same labels, however far apart.
            far = [atom for atom in piece if atom.slot != CA and _is_beyond(alphas[0], atom)]
            bodies.append(_Body(alphas[0], [atom for atom in piece if atom not in far] if far else piece))
            strays += far
        else:
            bodies += [_Body(alpha, [alpha]) for alpha in alphas]
            strays += [atom for atom in piece if atom.slot != CA]
    return sorted([*bodies, *_place_strays(strays, bodies)], key=lambda body: body.head.member)


def _place_strays(strays: list[_Atom], bodies: list[_Body]) -> list[_Body]:
    """Add each atom to the body that it belongs to. Returns new bodies, without a CA, of those that belong to none."""
    starts = [body.head.member for body in bodies]
    namesakes = Counter(atom.name for atom in strays)
    seen: Counter[bytes] = Counter()
    headless: dict[tuple, _Body] = {}
    for atom in strays:
        nth = seen[atom.name]
        seen[atom.name] += 1
        # Where bodies overlap, the nearest is often the wrong one. If each has one such atom, they come in turn.
        in_turn = namesakes[atom.name] == len(bodies)
        if in_turn and _may_host(bodies[nth], atom) and not _is_beyond(bodies[nth].head, atom):
            bodies[nth].atoms.append(atom)
            continue
        # Of hundreds of copies, only a few can be its own: the first, those beside it in the file, or the nth.
        after = bisect(starts, atom.member)
        likely = {index for index in (0, 1, after - 1, after, nth) if 0 <= index < len(bodies)}
        hosts = [bodies[index] for index in sorted(likely) if _may_host(bodies[index], atom)]
        if hosts:
            min(hosts, key=lambda body: min(math.dist(own.xyz, atom.xyz) for own in body.atoms)).atoms.append(atom)
        else:
            key = atom.segment, None if atom.label else atom.template, nth if atom.in_copies else 0
            headless.setdefault(key, _Body(atom, [])).atoms.append(atom)
    return list(headless.values())


def _may_host(body: _Body, atom: _Atom) -> bool:
    head = body.head
    if head.segment == atom.segment:
        return head.template == atom.template or bool(atom.label)
    # Across segments there is more to show: that the residue is whole only with this atom.
    taken = atom.slot != NO_SLOT and any(
        (other.slot, other.label, other.segment) == (atom.slot, atom.label, head.segment) for other in body.atoms
    )
    return head.template == atom.template and not _is_beyond(head, atom) and not taken


def _is_beyond(alpha: _Atom, atom: _Atom) -> bool:
    return math.dist(alpha.xyz, atom.xyz) > _RESIDUE_RADIUS


def _merged(bodies: list[_Body]) -> list[_Body]:
    residues: list[_Body] = []
    is_stretch = any(_are_bonded(first, second) for first, second in pairwise(bodies))
    for body in bodies:
        host = next((each for each in reversed(residues[-3:]) if _are_conformers(each, body, is_stretch)), None)
        if host:
            host.atoms += body.atoms
            host.conformers += 1
        else:
            residues.append(body)
    for residue in residues:
        residue.atoms.sort()
    return residues


def _are_conformers(first: _Body, second: _Body, is_stretch: bool) -> bool:
    """`is_stretch` says that their number runs on along a chain, as where insertion codes were lost."""
    one, other = first.head, second.head
    apart = math.dist(one.xyz, other.xyz)
    if one.label or other.label:
        taken = {atom.label for atom in first.atoms if atom.slot == one.slot}
        return other.label not in taken and (one.segment == other.segment or apart < _OVERLAPPING_WITHIN)
    if one.segment != other.segment or first.conformers == len(_LETTERS):
        return False
    if one.partial and other.partial:
        return apart < (_OVERLAPPING_WITHIN if is_stretch else _CONFORMERS_WITHIN)
    return apart < _OVERLAPPING_WITHIN and not one.in_copies


def _are_bonded(first: _Body, second: _Body) -> bool:
    """By a peptide bond. One conformer's C may also lie near another's N, but hardly at a bond's angles."""
    alphas = first.head.xyz, second.head.xyz
    if math.dist(*alphas) < _OVERLAPPING_WITHIN:
        return False
    least, most = _TWO_BONDS_APART
    carbons, nitrogens = (
        [atom.xyz for atom in body.atoms if atom.slot == end and least < math.dist(atom.xyz, other_alpha) < most]
        for body, end, other_alpha in ((first, C, alphas[1]), (second, N, alphas[0]))
    )
    return any(1 < math.dist(carbon, nitrogen) < PEPTIDE_BOND_UNDER for carbon in carbons for nitrogen in nitrogens)


def _labels(residue: list[_Atom], letters: list[int]) -> list[int]:
    """Each atom's alternate location. Those of one name that lack a label of their own get one each, in order."""
    labels = [atom.label for atom in residue]
    unlabelled_types = list(dict.fromkeys(atom.template for atom in residue if not atom.label))
    namesakes = defaultdict(list)
    for index, atom in enumerate(residue):
        namesakes[atom.name if atom.slot == NO_SLOT else atom.slot].append(index)
        if len(unlabelled_types) > 1 and not atom.label:
            labels[index] = letters[unlabelled_types.index(atom.template)]
    most = max((len(indices) for key, indices in namesakes.items() if isinstance(key, int)), default=1)
    for indices in namesakes.values():
        if 1 < len(indices) <= most:  # beyond that, they are hydrogens that are all called H
            free = iter([letter for letter in letters if letter not in {labels[index] for index in indices}])
            given: set[int] = set()
            for index in indices:
                if not labels[index] or labels[index] in given:
                    labels[index] = next(free, letters[-1])
                given.add(labels[index])
    return labels
