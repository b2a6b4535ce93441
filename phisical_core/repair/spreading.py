"""One repair for all the copies that are built alike, with no harm in any.

An exact copy gets the same move, carried by its local superposition, so a symmetry is kept. One that is only alike has
that conformation refined in its own surroundings, and passes the result on to its own exact copies.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from ..errors import PhisicalError
from ..geometry import distances, superpose
from ..refinement import row_of_atoms
from ..structure import HYDROGEN, Conformation, are_linked, coexist, is_metal, neighbours_of, overlap, row_keys
from .copies import Pool
from .harm import LINK_WITHIN, held_harm
from .suggestion import CloserLook, CopyMove, Suggestion
from .trial import Setting

_EXACT_WITHIN = 0.02  # Å: about a bond's sigma, and many times the rounding of a file
_CONTACT, _TO_METAL_UNDER, _LINKED_UNDER = 3.1, 2.8, 2.5  # Å: the longest clash, bond to a metal and disulfide
_DEEPER_FROM = 0.01 + _EXACT_WITHIN  # Å: as for the copy that was looked at, and what carrying may add

Look = Callable[[Setting, int], CloserLook]


def look_in_copies(look_at: Look, setting: Setting, pool: Pool) -> CloserLook:
    """One closer look at the pool's first row, in the mean density of all. Each repair can be spread to the others."""
    if len(pool.rows) == 1:
        return look_at(setting._replace(pool=pool), int(pool.rows[0]))
    look = look_at(setting._replace(pool=pool, fit=setting.fit and pool.fit(setting.fit)), int(pool.rows[0]))

    @cache
    def repair(index: int) -> Suggestion:
        own = look.repair(index)
        return replace(own, spread=cache(partial(_spread, look_at, setting, pool, own)))

    return look._replace(repair=repair)


def _spread(look_at: Look, setting: Setting, pool: Pool, own: Suggestion) -> Suggestion:
    conformation = setting.assessment.conformation
    model = int(pool.rows[0]), own.applied_to(conformation)

    @cache
    def refined(place: int) -> Suggestion | str:
        row = int(pool.rows[place])
        try:
            look = look_at(setting._replace(pool=pool.seen_from(place)._replace(model=model)), row)
            if own.current or len(look.chances) > 1:
                return look.repair(int(not own.current))
        except PhisicalError:
            pass
        return "would not hold"

    def assemble(not_carried: set[int]) -> tuple[dict[int, CopyMove], dict[int, str]]:
        moves, harms, waiting = {}, {}, np.ones(len(pool.rows), bool)
        for place in range(len(pool.rows)):
            if not waiting[place]:
                continue
            waiting[place], source = False, refined(place) if place else own
            if harm := source if isinstance(source, str) else source.harm:
                harms[place] = harm
            if not isinstance(source, str):
                moves[place] = CopyMove(int(pool.rows[place]), source.atoms, source.xyz)
                others = np.setdiff1d(np.flatnonzero(waiting), list(not_carried))
                for other, move in _carried(conformation, pool.seen_from(place), moves[place], others - place).items():
                    moves[other + place], waiting[other + place] = move, False
        return _reconciled(moves), harms

    moves, harms = assemble(set())
    if not harms and (together := _harm_together(setting, moves)):  # such as to a water that only one copy has
        moves, harms = assemble(set(together))
        harms = harms or _harm_together(setting, moves)
    first, harm = moves.pop(0), ""
    if harms:
        label = conformation.topology.label(pool.rows[place := min(harms)])
        harm = harms[place] + f" in the copy {label}" * bool(place)
    return replace(
        own, atoms=first.atoms, xyz=first.xyz, harm=harm, copies=tuple(moves[each] for each in sorted(moves))
    )


def _carried(conformation: Conformation, pool: Pool, move: CopyMove, places: NDArray) -> dict[int, CopyMove]:
    """The move of the pool's first row, for those of the rows at some `places` that are exact copies of it."""
    topology, xyz = conformation.topology, conformation.xyz
    own, theirs = topology.heavy[pool.rows[0], :3], topology.heavy[pool.rows[places], :3]
    strays = distances(pool.motions.apply(xyz[own])[places], xyz[theirs])
    if not len(places := places[(strays < _EXACT_WITHIN).all(axis=1)]):
        return {}
    rows = row_of_atoms(topology, move.atoms)
    holding = topology.slots[np.append(rows[rows >= 0], move.row)]
    atoms = np.append(move.atoms, np.setdiff1d(holding, np.append(move.atoms, -1)))
    found = pool.counterparts(conformation, atoms, places)
    whole = (found >= 0).all(axis=1)
    places, found, before = places[whole], found[whole], xyz[atoms].astype(float)
    motions = superpose(before, xyz[found].astype(float))
    exact = (distances(motions.apply(before), xyz[found]) < _EXACT_WITHIN).all(axis=1)
    after = motions.apply(move.xyz).round(3).astype(np.float32)
    taker, giver = np.nonzero((move.xyz[:, None] == xyz[move.atoms]).all(axis=2))
    after[:, taker] = xyz[found[:, giver]]  # atoms that exchange their places do so exactly
    return {
        place: CopyMove(int(pool.rows[place]), np.sort(moved), there[moved.argsort()])
        for place, moved, there in zip(
            places[exact].tolist(), found[exact, : len(move.atoms)], after[exact], strict=True
        )
    }


def _joined(moves: dict[int, CopyMove]) -> tuple[NDArray, NDArray, NDArray]:
    """Every atom that moves, where to, and the place of the copy that moves it."""
    atoms, xyz = (np.concatenate([move[column] for move in moves.values()]) for column in (1, 2))
    return atoms, xyz, np.repeat(list(moves), [len(move.atoms) for move in moves.values()])


def _reconciled(moves: dict[int, CopyMove]) -> dict[int, CopyMove]:
    """An atom that several copies move, such as a water on their axis, goes to the mean of their places."""
    atoms, xyz, _ = _joined(moves)
    distinct, inverse, counts = np.unique(atoms, return_inverse=True, return_counts=True)
    if len(distinct) == len(atoms):
        return moves
    sums = np.column_stack([np.bincount(inverse, axis) for axis in xyz.T])
    mean = (sums / counts[:, None]).round(3).astype(np.float32)
    return {place: move._replace(xyz=mean[distinct.searchsorted(move.atoms)]) for place, move in moves.items()}


def _harm_together(setting: Setting, moves: dict[int, CopyMove]) -> dict[int, str]:
    """By a copy's place: what its move does to other residues once all have been made."""
    topology, before = setting.assessment.topology, setting.assessment.xyz
    atoms, xyz, owner = _joined(moves)
    after, harms = before.copy(), {}
    after[atoms] = xyz

    rows = row_of_atoms(topology, atoms)
    for place in np.unique(owner[(rows >= 0) & setting.held[rows]]).tolist():
        if harm := held_harm(setting, moves[place].row, rows[(owner == place) & (rows >= 0)]):
            harms[place] = harm
    # The mean of two places keeps no bond.
    distinct, counts = np.unique(atoms[rows >= 0], return_counts=True)
    for index in np.flatnonzero(np.isin(atoms, distinct[counts > 1])).tolist():
        harms[int(owner[index])] = f"would move {topology.residue_name(atoms[index])} in two ways"

    heavy = topology.element[atoms] > HYDROGEN
    atoms, owner = np.tile(atoms[heavy], 2), np.tile(owner[heavy], 2)
    centres = np.where(np.arange(len(atoms))[:, None] < len(atoms) // 2, before[atoms], after[atoms])
    near = neighbours_of(topology, after, centres, _CONTACT, topology.atom_contact_group[atoms])
    mine, other, mate, operator = atoms[near.centre], near.atom, near.copy > 0, near.operators[near.copy, :3]
    then = distances(before[mine], np.einsum("nij,nj->ni", operator[..., :3], before[other]) + operator[..., 3])
    now, elements = distances(after[mine], near.xyz), (topology.element[mine], topology.element[other])
    site, label = topology.atom_site, topology.atoms.altloc
    meet = coexist(label[mine], label[other]) & (mate | (site[mine] != site[other]))
    torn = meet & is_metal(elements[1]) & (then < _TO_METAL_UNDER) & (np.abs(now - then) > LINK_WITHIN + _EXACT_WITHIN)
    clash = meet & (overlap(now, *elements) > _EXACT_WITHIN) & (now < then - _DEEPER_FROM)
    # What bonded residues do to each other has been judged in the refinement, which knows their angles.
    rows, sites = row_of_atoms(topology, mine), np.append(topology.site, -1)
    for beside in (topology.previous, topology.following):
        clash &= mate | (rows < 0) | (sites[beside[rows]] != site[other])
    asked = np.unique(rows[clash & (rows >= 0)])
    bond = meet & (then < _LINKED_UNDER) & np.isin(rows, asked[are_linked(topology, before, asked, slice(None))])
    pair = row_keys(site[mine], site[other], near.copy)
    clash &= ~np.isin(pair, pair[bond])
    for index in np.flatnonzero(clash | torn).tolist():
        verb = "tear the bond to" if torn[index] else "clash with"
        harms[int(owner[near.centre[index]])] = f"would {verb} {topology.residue_name(other[index], mate[index])}"
    return harms
