"""What a close-up draws: sticks by element, symmetry mates, clashes, hydrogen bonds, the ghost and the labels.

The sticks are sleeves over the viewer's own, which bear the verdict's colour and take the clicks.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import palette
from ..geometry import distances
from ..kinds import hydrogen_bonds_of, kind_named
from ..result import FullResult
from ..structure import HYDROGEN
from ..verdicts import CATEGORIES
from .focus import Focus
from .labels import Label, Wanted, placed_labels
from .markup import Shapes, balls, joined, sticks

if TYPE_CHECKING:
    from ..repair import Suggestion

_SLEEVE = 0.015  # Å thicker than the stick within
_LONE = 2.7  # how much thicker than a stick a water or an ion is
_MARGIN = 1.0  # Å
_DASHES = 5  # to a contact
_SAME_PLACE_WITHIN = 0.05  # Å
_GIVES_WAY_FROM = 0.5  # Å: the bonds of a neighbour that a repair moves so far are shown too
_MOST_NEIGHBOURS_NAMED, _NAMED_WITHIN = 5, 4.5  # beside those in contact; Å


class Ghost(NamedTuple):
    suggestion: "Suggestion"
    color: str = palette.GHOST_COLOR


class _Contact(NamedTuple):
    """A clash, or else a hydrogen bond or a bond to a metal."""

    places: tuple[int, int]  # in the vicinity
    is_clash: bool


class Scene:
    def __init__(self, result: FullResult, row: int, part: str, focus: Focus, ghost: Ghost | None) -> None:
        self._result, self._row, self._ghost = result, row, ghost
        self._vicinity, atoms = focus.vicinity, focus.vicinity.atoms
        self.atoms = atoms.atom  # of the structure; a mate's are their originals
        self._thick = np.isin(atoms.atom, focus.atoms) & ~atoms.mate
        # Along a stretch, hydrogen bonds would hide all else.
        own = () if len(focus.along) else result.layout.part_atoms(row, kind_named(part).main_chain)
        is_own, xyz = np.isin(atoms.atom, own) & ~atoms.mate, result.layout.xyz
        watched = is_own.copy()
        self._after, self._ghosts = atoms.xyz, []
        if ghost:
            xyz = xyz.copy()
            xyz[ghost.suggestion.atoms] = ghost.suggestion.xyz
            self._after = self._vicinity.placed(xyz[atoms.atom])
            watched |= (distances(self._after, atoms.xyz) > _GIVES_WAY_FROM) & ~atoms.mate & ~atoms.water
            self._ghosts = self._contacts(xyz, self._after, watched, watched)
        self._built = self._contacts(result.layout.xyz, atoms.xyz, watched, watched | self._thick)
        # The view takes in the ghost, and whatever the part itself touches.
        partners = np.vstack(
            [
                _ends(placed, [each for each in contacts if is_own[list(each.places)].any()]).reshape(-1, 3)
                for placed, contacts in ((atoms.xyz, self._built), (self._after, self._ghosts))
            ]
        )
        in_view = max(focus.radius, reach(partners, focus), reach(ghost.suggestion.sticks, focus) if ghost else 0)
        self.focus = focus._replace(in_view=focus.in_view or in_view, partners=partners)
        self._labels = self._place_labels()

    def holds_for(self, result: FullResult) -> bool:
        """Whether a later result with the same rows would be drawn alike."""
        earlier, row = self._result, self._row
        unmoved = np.array_equal(result.layout.xyz[self.atoms], earlier.layout.xyz[self.atoms])
        return unmoved and _verdict(result, row) == _verdict(earlier, row)

    def drawn(self, seen: NDArray) -> tuple[Shapes, list[Label]]:
        """With `atoms` where they are `seen` now, or NaN. What was worked out for their old places is left out."""
        atoms = self._vicinity.atoms
        xyz = self._vicinity.placed(seen)
        # The original of a mate's atom need not be on show. Once the whole model has moved, the mates are elsewhere.
        has_left = np.mean(
            ~(distances(xyz, atoms.xyz) < _SAME_PLACE_WITHIN)[self._thick | ~atoms.mate] if len(xyz) else 1
        )
        xyz[atoms.mate] = np.nan if has_left > 0.5 else np.where(np.isnan(xyz), atoms.xyz, xyz)[atoms.mate]
        stayed, there = distances(xyz, atoms.xyz) < _SAME_PLACE_WITHIN, np.isfinite(xyz).all(axis=1)

        carbon = np.where(atoms.mate, palette.MATE_COLOR, palette.NEIGHBOUR_COLOR)
        colors = _by_element(atoms.element, np.where(self._thick, palette.FOCUS_COLOR, carbon))
        thin = np.where(self.focus.is_in_front, palette.HAIR_RADIUS, palette.NEIGHBOUR_RADIUS)
        radii = np.where(self._thick, palette.FOCUS_RADIUS, thin) + _SLEEVE
        radii[np.bincount(self._vicinity.bonds.ravel(), minlength=len(xyz)) == 0] *= _LONE
        bonds = self._vicinity.bonds[there[self._vicinity.bonds].all(axis=1)]
        starts = bonds.T.ravel()  # of each half of a bond
        halves = np.stack([xyz[starts], np.tile(xyz[bonds].mean(axis=1), (2, 1))], axis=1)
        joints = np.flatnonzero(there)[np.lexsort(colors[there].T)]
        model = Shapes(
            *(np.column_stack([xyz, radii])[joints].astype(np.float32), colors[joints], atoms.atom[joints]),
            *(halves.astype(np.float32), np.tile(radii[bonds].min(axis=1), 2).astype(np.float32), colors[starts]),
        )
        contacts = [each for each in self._built if stayed[list(each.places)].all()]
        labels = [
            Label(
                text + (suffix if stayed[self._thick].all() else ""),
                tuple((point + xyz[at[0]] - atoms.xyz[at[0]]).tolist()),
            )
            for (text, suffix, at), point in self._labels
            if (there if len(at) == 1 else stayed)[list(at)].all()
        ]
        return joined(model, _dashes(xyz, contacts, palette.DASH_COLOR, 0.0)), labels

    def ghost(self) -> Shapes:
        """Its sticks and its contacts.

        Where atoms only exchange their places, it would lie hidden within what is built. There it is the thicker of
        the two, and shows the element that would come to each place.
        """
        if not self._ghost:
            return Shapes()
        (suggestion, color), layout = self._ghost, self._result.layout
        heavy = layout.elements(suggestion.atoms) != HYDROGEN
        atoms, xyz = suggestion.atoms[heavy], suggestion.xyz[heavy]
        elements, joints = layout.elements(atoms), suggestion.sticks.reshape(-1, 3)
        takes_place = distances(xyz[:, None], layout.xyz[atoms]) < _SAME_PLACE_WITHIN
        exchanges = len(atoms) > 0 and (takes_place & (elements[:, None] != elements)).any(axis=1).all()
        radius = palette.EXCHANGE_RADIUS if exchanges else palette.GHOST_RADIUS
        parts = [sticks(suggestion.sticks, radius, color), balls(joints, radius, color, np.zeros(len(joints)))]
        drawn = distances(xyz[:, None], joints).min(axis=1, initial=np.inf) < _SAME_PLACE_WITHIN
        for element, own_color in palette.ELEMENT_COLORS.items():
            chosen = drawn & (elements == element)
            parts.append(balls(xyz[chosen], 1.3 * radius, own_color, atoms[chosen]))
        # In the gaps of those as built, so that a bond which both make shows both colours.
        return joined(*parts, _dashes(self._after, self._ghosts, color, 0.5))

    def _contacts(self, whole: NDArray, xyz: NDArray, bonding: NDArray, clashing: NDArray) -> list[_Contact]:
        """With the structure at `whole`, and so the vicinity at `xyz`: those of the atoms in the two masks."""
        # Each atom's worst alone: all those of a ring that lies in its neighbour would hide both.
        clashes = self._vicinity.clashes(xyz, clashing)
        worst = dict(clashes[np.argsort(-distances(xyz[clashes[:, 0]], xyz[clashes[:, 1]]))].tolist())
        pairs = dict.fromkeys(worst.items(), True)
        conformation = replace(self._result.chances.conformation, xyz=whole)
        for bond in hydrogen_bonds_of(conformation, self._row, self.atoms[bonding]):
            apart = distances(xyz[:, None], np.array(bond.ends))
            one, other = apart.argmin(axis=0).tolist()
            if apart.min(axis=0).max() < _SAME_PLACE_WITHIN and (other, one) not in pairs:
                pairs.setdefault((one, other), False)
        return [_Contact(*each) for each in pairs.items()]

    def _place_labels(self) -> list[tuple[tuple[str, str, tuple[int, ...]], NDArray]]:
        """Each text, what follows it until the residue moves, and the atoms that it goes with; and its place."""
        vicinity, atoms, layout = self._vicinity, self._vicinity.atoms, self._result.layout
        residue, contacts = vicinity.residue, [*self._built, *self._ghosts]
        in_hand = np.isin(atoms.atom, layout.atoms_of(self._row)) & ~atoms.mate
        touched = np.isin(np.arange(len(residue)), [each.places for each in contacts])
        part = np.vstack([atoms.xyz[in_hand], self._after[in_hand]])
        apart = distances(atoms.xyz[:, None], part).min(axis=1, initial=np.inf)
        nearest = np.argsort(apart)
        near = residue[nearest[(apart[nearest] < _NAMED_WITHIN) & ~atoms.water[nearest]]]
        named = dict.fromkeys(np.concatenate([residue[in_hand], residue[self._thick], residue[touched]]).tolist())
        named |= dict.fromkeys(residue[nearest[(atoms.mate & ~atoms.water)[nearest]][:1]].tolist())
        others = [each for each in dict.fromkeys(near.tolist()) if each not in named][:_MOST_NEIGHBOURS_NAMED]
        wanted, about = [], []
        for each in (*named, *others):
            places = np.flatnonzero(residue == each)
            suffix = f": {_verdict(self._result, self._row)}" * bool(in_hand[places].any())
            text = vicinity.name(places[0]) + " (sym)" * bool(atoms.mate[places[0]])
            wanted.append(Wanted(text + suffix, atoms.xyz[places], touched[places] | self._thick[places]))
            about.append((text, suffix, places[:, None]))
        # A bond that the ghost keeps is no news, and of the clashes between two residues the worst says enough.
        for xyz, own, rivals in ((atoms.xyz, self._built, self._ghosts), (self._after, self._ghosts, self._built)):
            ends, told = _ends(xyz, own), set()
            lengths = distances(ends[:, 0], ends[:, 1])
            for index in lengths.argsort().tolist():
                pair, is_clash = own[index]
                news = frozenset(residue[list(pair)].tolist()) if is_clash else pair
                if news not in told and (own[index] not in rivals or (is_clash and own is self._built)):
                    told.add(news)
                    wanted.append(Wanted(text := f"{lengths[index]:.1f}", ends[[index]].mean(axis=1), np.ones(1, bool)))
                    about.append((text, "", np.array([pair])))
        ghost = self._ghost.suggestion.sticks if self._ghost else np.empty((0, 2, 3))
        is_thick = self._thick[vicinity.bonds].all(axis=1)
        dashes = _ends(atoms.xyz, self._built), _ends(self._after, self._ghosts)
        kept_clear = np.vstack([ghost, atoms.xyz[vicinity.bonds[is_thick]], *dashes])
        found = placed_labels(wanted, self.focus, kept_clear, atoms.xyz[vicinity.bonds[~is_thick]])
        return [
            ((text, suffix, tuple(places[spot[0]].tolist())), spot[1])
            for (text, suffix, places), spot in zip(about, found, strict=True)
            if spot
        ]


def reach(points: NDArray, focus: Focus) -> float:
    """The radius of a view that has room for them."""
    return float(distances(points, focus.centre).max(initial=0)) + _MARGIN


def _ends(xyz: NDArray, contacts: Sequence[_Contact]) -> NDArray:
    return xyz[np.array([each.places for each in contacts], np.intp).reshape(-1, 2)]


def _dashes(xyz: NDArray, contacts: Sequence[_Contact], color: str, phase: float) -> Shapes:
    along = (np.arange(_DASHES)[:, None] + phase + np.array([0.15, 0.45])) / _DASHES
    parts = []
    for is_clash, look in ((False, (palette.DASH_RADIUS, color)), (True, (palette.CLASH_RADIUS, palette.CLASH_COLOR))):
        ends = _ends(xyz, [each for each in contacts if each.is_clash == is_clash])
        dashes = ends[:, None, :1] + along[..., None] * np.diff(ends, axis=1)[:, None]
        parts.append(sticks(dashes.reshape(-1, 2, 3), *look))
    return joined(*parts)


def _by_element(elements: NDArray, otherwise: NDArray) -> NDArray:
    """RGBA, shape (atoms, 4)."""
    names = [palette.ELEMENT_COLORS.get(*each) for each in zip(elements.tolist(), otherwise.tolist(), strict=True)]
    table = {name: palette.rgba(name) for name in set(names)}
    return np.array([table[name] for name in names], np.uint8).reshape(-1, 4)


def _verdict(result: FullResult, row: int) -> str:
    """Beside a named mistake, "favored" would say that all is well."""
    category = CATEGORIES[result.category[row]]
    return "suspect" if category == "favored" and result.chances.named[row] else category
