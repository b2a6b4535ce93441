"""Sound structures made to look like poor ones: every residue is shaken, and some side chains are built wrongly.

A builder's mistake is not a random rotamer. It is one that fills nearly the space of the true side chain, and that
refinement has then pulled further into that space, backbone and all. Torsion restraints hold it at a favored rotamer
meanwhile, so the backbone gives way the more. Residues are (n, 14, 3), in their own frames.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....chemistry import AMINO_ACIDS, RESTYPES
from ....geometry import unit
from ....structure import Conformation, measure
from ..cells import CHI_COUNT, WRONG, cell_of, compare
from ..frames import DEPTH, local_atoms
from .regularising import regularised

_POOL, _TRIED = 1500, 10  # side chains to choose from: of each residue type, and for each mistake
_UNREFINED = 0.12  # the share of mistakes that are any rotamer at all, as after an edit by hand
_RESTRAINED = 0.5  # the share of copies that are refined with torsion restraints
# Without those and with them: the range of the stiffness of chi, and the scale of its noise in right side chains.
_REFINEMENT = ((3, 100), 1.0), ((60, 600), 0.6)
_CHAIN_STIFFNESS = 2, 25
_CHI_NOISE = 8, 12, 18, 22  # degrees
_TETHER, _SOFTNESS = (0.3, 0.9), (0.12, 0.35)  # ranges, for `regularised`
_AXES = (1, 4, 5, 6, 7)  # CA, CB and on along the chi path
_RINGS = [RESTYPES[name] for name in ("PHE", "TRP", "TYR")]  # seldom wrong


class SideChains(NamedTuple):
    restype: NDArray
    atoms: NDArray  # (..., 14, 3), 0 where the restype has no such atom
    chi: NDArray  # (..., 4) degrees


class Pools(NamedTuple):
    """Real side chains to build mistakes from, shape (restypes, _POOL, ...)."""

    free: SideChains  # many are rare, or turned out of their wells
    restrained: SideChains  # at the angles that they were seen at


def whole_residues(conformation: Conformation) -> tuple[NDArray, SideChains]:
    """The rows of L-amino acids that have all their atoms and one conformer, and their side chains."""
    topology, torsions = conformation.topology, conformation.torsions
    plain = (torsions.restype >= 0) & (topology.chirality > 0) & ~torsions.torn_side_chain
    rows = np.flatnonzero(plain & (np.bincount(topology.residue)[topology.residue] == 1))
    atoms, restype = local_atoms(conformation, rows)[0], topology.restype[rows]
    whole = (np.isfinite(atoms[..., 0]) == (DEPTH[restype] >= 0)).all(axis=1)
    return rows[whole], SideChains(restype[whole], np.nan_to_num(atoms[whole]), torsions.scored[3:7, rows[whole]].T)


def pools_of(seen: SideChains, rng: np.random.Generator) -> Pools:
    free, restrained = _drawn(seen, 3.0, 0.6, rng), _drawn(seen, 30.0, 0.4, rng)
    turns = rng.normal(size=free.chi.shape) * rng.choice([3, 12, 40], (len(free.chi), 1), p=[0.6, 0.27, 0.13])
    free = SideChains(free.restype, _turned(free.atoms, free.restype, np.radians(turns)), free.chi + turns)
    return Pools(
        *(SideChains(*(each.reshape(-1, _POOL, *each.shape[1:]) for each in pool)) for pool in (free, restrained))
    )


def _drawn(seen: SideChains, offset: float, power: float, rng: np.random.Generator) -> SideChains:
    """`_POOL` of each residue type. The higher `power` and the lower `offset`, the more of the rare rotamers."""
    chosen = np.zeros((len(AMINO_ACIDS), _POOL), np.intp)
    for restype in np.unique(seen.restype):
        own = np.flatnonzero(seen.restype == restype)
        cell = cell_of(seen.restype[own], seen.chi[own])
        weight = (np.bincount(cell)[cell] + offset) ** -power
        chosen[restype] = rng.choice(own, _POOL, p=weight / weight.sum())
    return SideChains(*(column[chosen.ravel()] for column in seen))


def degraded(
    conformation: Conformation,
    pools: Pools,
    rng: np.random.Generator,
    restrained: bool | None = None,
    rough: bool = True,
) -> Conformation:
    """A copy at a random level of noise, with more mistakes the higher that is. By default some are `restrained`.

    A `rough` one keeps its clashes and its bad geometry between residues. Any other is `regularised`.
    """
    rows, true = whole_residues(conformation)
    restype, count, poorness = true.restype, len(rows), rng.random()
    restrained = rng.random() < _RESTRAINED if restrained is None else restrained
    pool, (stiffness_range, chi_noise) = pools[restrained], _REFINEMENT[restrained]
    noise = (1.5 * poorness * rng.lognormal(0, 0.3, (count, 1))).astype(np.float32)
    ideal = _turned(true.atoms, restype, chi_noise * noise * rng.normal(size=(count, 4)) * np.radians(_CHI_NOISE))
    atoms = _moved(ideal, noise * rng.normal(0, 0.085, (count, 3)), noise * rng.normal(0, 0.18, (count, 3)))

    rate = (0.1 + 0.4 * poorness * rng.uniform(0.5, 1.5)) * np.where(np.isin(restype, _RINGS), 0.5, 1)
    wrong = np.flatnonzero(
        (rng.random(count) < rate) & (CHI_COUNT[restype] > 0) & (pool.restype[restype, 0] == restype)
    )
    refined = rng.random(len(wrong)) > _UNREFINED
    built = _other_rotamers(SideChains(*(column[wrong] for column in true)), pool, refined, rng)
    pulled, edited = wrong[refined], wrong[~refined]
    stiffness = np.exp(rng.uniform(*np.log([stiffness_range, _CHAIN_STIFFNESS]).T))
    atoms[pulled], ideal[pulled] = _refined(built[refined], atoms[pulled], restype[pulled], *stiffness)
    atoms += 0.03 * noise.clip(max=1)[..., None] * rng.standard_normal(atoms.shape, np.float32)

    xyz = _placed(conformation, rows, atoms)
    if not rough:
        rebuilt = np.zeros(len(xyz) + 1, bool)
        rebuilt[conformation.topology.heavy[rows[pulled], 5:]] = True
        tether, softness = np.exp(rng.uniform(*np.log([_TETHER, _SOFTNESS]).T))
        xyz = regularised(conformation, _placed(conformation, rows, ideal), xyz, rebuilt, tether, softness)
    shaken = Conformation(conformation.topology, xyz, conformation.torsions)
    by_hand = np.concatenate([local_atoms(shaken, rows[edited])[0][:, :4], built[~refined, 4:]], axis=1)
    xyz = _placed(shaken, rows[edited], by_hand)
    return Conformation(conformation.topology, xyz, measure(conformation.topology, xyz))


def _placed(conformation: Conformation, rows: NDArray, atoms: NDArray) -> NDArray:
    """All coordinates, with these in the frames of these rows."""
    topology, xyz = conformation.topology, conformation.xyz.copy()
    _, origin, axes = local_atoms(conformation, rows)
    exists = DEPTH[topology.restype[rows]] >= 0
    xyz[topology.heavy[rows][exists]] = (origin[:, None] + atoms @ axes)[exists]
    return xyz


def _other_rotamers(true: SideChains, pool: SideChains, alike: NDArray, rng: np.random.Generator) -> NDArray:
    """Another side chain on each backbone; where `alike`, for preference one that fills the true one's space."""
    restype, count = true.restype[:, None], len(true.restype)
    tried = rng.integers(_POOL, size=(count, _TRIED))
    atoms, outer = pool.atoms[restype, tried], DEPTH[restype, 5:] > 0
    squares = _squared_distances(atoms[:, :, 5:], true.atoms[:, None, 5:])
    squares = np.where(outer[..., None] & outer[:, :, None], squares, 99)
    gaps = (np.sqrt(squares.min(axis=2)) + np.sqrt(squares.min(axis=3))) / 2
    merit = -4 * alike[:, None] * (gaps * outer).sum(axis=2) / outer.sum(axis=2) + rng.gumbel(size=tried.shape)
    # A long side chain is often right as far as χ2, and wrong only beyond.
    must_differ = (CHI_COUNT[restype] < 3) | (rng.random((count, 1)) < 0.6)
    merit -= 50 * (must_differ & (compare(restype, pool.chi[restype, tried], true.chi[:, None]) != WRONG))
    return np.concatenate([true.atoms[:, :4], atoms[np.arange(count), merit.argmax(axis=1), 4:]], axis=1)


def _refined(
    atoms: NDArray, target: NDArray, restype: NDArray, chi_stiffness: float, chain_stiffness: float
) -> tuple[NDArray, NDArray]:
    """Pulled onto the target's atoms, whatever their names, by Gauss-Newton steps in the chi and as a rigid body.

    The second has those chi on the backbone that it began with.
    """
    start = atoms
    side = DEPTH[restype, 4:] > 0
    restraint = np.array([chi_stiffness] * 4 + [3 * chain_stiffness] * 3 + [chain_stiffness] * 3, np.float32)
    held, total = np.tile(np.array([1, 1, 1, 0], np.float32), (len(atoms), 1)), np.zeros((len(atoms), 10), np.float32)
    for _ in range(4):
        # Each atom is softly matched to the target's, and no two may claim the same one.
        match = np.exp(_squared_distances(atoms[:, 4:], target[:, 4:]) / -1.3) + 1e-6
        match *= side[..., None] & side[:, None]
        for axis in (1, 2, 1, 2):
            match /= match.sum(axis=axis, keepdims=True) + 0.03
        weight = np.hstack([held, match.sum(axis=2)])[..., None]
        pull = np.hstack([held[..., None] * target[:, :4], match @ target[:, 4:]]) - weight * atoms
        slopes, weight = _motions(atoms, restype), weight.repeat(3, axis=2).reshape(-1, 1, 42)
        curvature = (slopes * weight) @ slopes.transpose(0, 2, 1) + np.diag(restraint)
        step = np.linalg.solve(curvature, slopes @ pull.reshape(-1, 42, 1) - (restraint * total)[..., None])
        step = step[..., 0]
        total += step
        atoms = _moved(_turned(atoms, restype, step[:, :4]), step[:, 4:7], step[:, 7:])
    return atoms, _turned(start, restype, total[:, :4])


def _motions(atoms: NDArray, restype: NDArray) -> NDArray:
    """How the coordinates change with four chi, three turns about CA and three shifts: shape (n, 10, 42)."""
    each_way = np.broadcast_to(np.eye(3, dtype=np.float32), (len(atoms), 3, 3))
    axes = np.hstack([unit(np.diff(atoms[:, _AXES], axis=1)), each_way])
    arms = atoms[:, None] - atoms[:, [*_AXES[1:], 1, 1, 1], None]
    turns = arms @ _cross_matrices(axes)
    turns[:, :4] *= _turned_by(restype)[..., None]
    return np.hstack([turns.reshape(-1, 7, 42), np.tile(each_way, 14)])


def _turned_by(restype: NDArray) -> NDArray:
    """Which atoms each chi moves, shape (n, 4, 14)."""
    chi = np.arange(4)[:, None]
    return (DEPTH[restype, None] > chi + 1) & (CHI_COUNT[restype, None, None] > chi)


def _turned(atoms: NDArray, restype: NDArray, radians: NDArray) -> NDArray:
    """With these (n, 4) added to the chi. From the last chi inwards, so that no axis moves before its turn."""
    pivots, moves = atoms[:, _AXES[1:], None], _turned_by(restype)[..., None]
    rotations = _rotations(unit(np.diff(atoms[:, _AXES], axis=1)) * radians[..., None].astype(np.float32))
    for chi in (3, 2, 1, 0):
        atoms = np.where(moves[:, chi], (atoms - pivots[:, chi]) @ rotations[:, chi] + pivots[:, chi], atoms)
    return atoms


def _moved(atoms: NDArray, turn: NDArray, shift: NDArray) -> NDArray:
    """Turned about CA by rotation vectors (n, 3), and shifted."""
    pivot = atoms[:, 1, None]
    return (atoms - pivot) @ _rotations(turn.astype(np.float32)) + pivot + shift[:, None].astype(np.float32)


def _rotations(vectors: NDArray) -> NDArray:
    """Rodrigues' formula, for row vectors."""
    angle, across = np.linalg.norm(vectors, axis=-1)[..., None, None], _cross_matrices(unit(vectors))
    return np.eye(3, dtype=np.float32) + np.sin(angle) * across + (1 - np.cos(angle)) * across @ across


_CROSS = np.cross(np.eye(3)[:, None], np.eye(3)).reshape(3, 9).astype(np.float32)


def _cross_matrices(axes: NDArray) -> NDArray:
    """A row vector times one of these is the cross product of the axis with it."""
    return (axes @ _CROSS).reshape(*axes.shape, 3)


def _squared_distances(first: NDArray, second: NDArray) -> NDArray:
    lengths = [np.einsum("...k,...k->...", each, each) for each in (first, second)]
    return np.abs(lengths[0][..., None] + lengths[1][..., None, :] - 2 * first @ second.swapaxes(-1, -2))
