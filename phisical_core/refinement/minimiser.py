"""Restrained least squares by damped Gauss-Newton steps, on several starts at once. Energies are in nats."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..chemistry import TERMS
from ..geometry import dihedral, dihedral_and_slopes, distances, dot, wrap
from ..mixtures import Model, ModelSet, blurred, torsion_restraint
from .density import LocalDensity
from .restraints import LEEWAY, Restraints

# In 1/Å², step by step. It rises, so that soft motions die down and the last steps only mend the bonds.
DAMPING: tuple[int, ...] = (2, 2, 2, 2, 2, 4, 4, 8, 16, 48, 150, 500)
_LONGEST_STEP, _CONVERGED_UNDER = 0.6, 0.03  # Å
# The torsions of a row that would be an outlier lie where the mixture is flat: their weight, and its blur in degrees.
_URGED, _BLUR = 30.0, 20.0
_CLASH_WALL = np.float32(0.03**-2)  # 1/Å²
_WALL = np.float32(np.radians(4.0) ** -2)  # the stiffness of a torsion beyond its leeway
# Å of overlap from which the force grows no more, so that a start that lies inside a neighbour is not torn apart.
_SOFT_FROM = np.float32(0.6)


class Energy(NamedTuple):
    """Of each of n poses."""

    geometry: NDArray  # bonds, angles, planes, chiral centres and links
    torsions: NDArray  # the mixtures' negative log-density
    contacts: NDArray
    tethers: NDArray
    density: NDArray


class _ScoredRows(NamedTuple):
    """The rows whose torsions the mixtures hold."""

    models: list[Model]
    prepro: NDArray
    place: NDArray  # of each torsion's row among them
    sign: NDArray  # of each torsion: -1 in a D-amino acid
    weights: NDArray  # (rows, 1)


@dataclass(frozen=True, eq=False)
class Minimiser:
    restraints: Restraints
    models: ModelSet
    density: LocalDensity  # of the first of the free atoms

    def minimise(self, xyz: NDArray, which: NDArray, damping: tuple[int, ...] = DAMPING) -> NDArray:
        """From poses (n, free, 3) of the starts with the indices `which`, to those that are reached."""
        xyz, going = xyz.astype(np.float32), np.arange(len(xyz))
        for each in damping:
            _, gradient, hessian = self._evaluate(xyz[going], which[going], True)
            hessian.reshape(len(going), -1)[:, :: hessian.shape[1] + 1] += each
            step = np.linalg.solve(hessian, -gradient[..., None]).reshape(len(going), -1, 3)
            longest = np.sqrt(dot(step, step).max(axis=1))
            xyz[going] += step * (_LONGEST_STEP / np.maximum(longest, _LONGEST_STEP))[:, None, None]
            if not len(going := going[longest > _CONVERGED_UNDER]):
                break
        return xyz

    def energy(self, xyz: NDArray, which: NDArray) -> Energy:
        return self._evaluate(xyz, which, False)[0]

    def worst_strain(self, xyz: NDArray, start: int) -> tuple[float, int]:
        """For one pose (free, 3): the most sigmas by which a bond, angle, plane or chiral centre is off, and where."""
        lengths, turns = self.restraints.distances, self.restraints.dihedrals
        (whole,) = self.restraints.region.completed(xyz[None])
        stretches = (distances(*whole[lengths.atoms]) - lengths.target[start]) / lengths.sigma
        bends = wrap(np.radians(dihedral(whole[turns.atoms.T])) - turns.target[start], 2 * np.pi) / turns.sigma
        deviations = np.abs(np.append(stretches, bends))
        return float(deviations.max()), int(np.append(lengths.atoms[0], turns.atoms[0])[deviations.argmax()])

    def _evaluate(self, free: NDArray, which: NDArray, derivatives: bool) -> tuple[Energy, NDArray, NDArray]:
        """The energy; its gradient (n, 3·free); and the Gauss-Newton estimate of its Hessian."""
        held, (count, atoms, _) = self.restraints, free.shape
        xyz = held.region.completed(free)
        axes_first = xyz.transpose(2, 0, 1)

        bonds = np.subtract(*axes_first.take(held.distances.atoms, axis=2).transpose(2, 0, 1, 3))
        lengths = np.sqrt(dot(bonds, bonds, axis=0) + np.float32(1e-9))
        stretches = (lengths - held.distances.target[which]) / held.distances.sigma
        angles, slopes = dihedral_and_slopes(axes_first.take(self._quads, axis=2).transpose(2, 0, 1, 3))
        split = len(held.dihedrals.sigma)
        bends = wrap(angles[:, :split] - held.dihedrals.target[which], np.float32(2 * np.pi)) / held.dihedrals.sigma
        torsions, pull, stiffness = self._torsions(angles[:, split:], which)
        contacts, gradient, blocks = self._contacts(xyz)

        strays, tethers = free - held.starts[which], held.tethers[which]
        in_density, curvature = slice(len(self.density.weights)), tethers.copy()
        density, slope, firmness = self.density.restraint(free[:, in_density])
        gradient[:, in_density] += slope
        curvature[:, in_density] += firmness
        geometry = ((stretches**2).sum(axis=1) + (bends**2).sum(axis=1)) / 2
        energy = Energy(geometry, torsions, contacts, (tethers * dot(strays, strays)).sum(axis=1) / 2, density)
        if not derivatives:
            return energy, gradient, blocks

        roots = np.sqrt(stiffness)
        weights = np.hstack([np.broadcast_to(1 / held.dihedrals.sigma, bends.shape), roots])
        directions = bonds / (lengths * held.distances.sigma)
        entries = np.array([directions, -directions]), slopes * weights
        jacobian = np.zeros((count, len(lengths[0]) + len(angles[0]), 3 * atoms + 1), np.float32)
        for columns, values in zip(self._entries, entries, strict=True):
            jacobian.reshape(count, -1)[:, columns] = values.transpose(2, 0, 1, 3).reshape(count, -1)
        jacobian[..., -1] = np.hstack([stretches, bends, pull / roots])
        normal = jacobian.transpose(0, 2, 1) @ jacobian
        hessian = normal[:, :-1, :-1].astype(float)
        blocks += curvature[..., None, None] * np.eye(3)
        hessian.reshape(count, atoms, 3, atoms, 3)[:, np.arange(atoms), :, np.arange(atoms)] += blocks.swapaxes(0, 1)
        return energy, normal[:, -1, :-1] + (gradient + tethers[..., None] * strays).reshape(count, -1), hessian

    def _torsions(self, angles: NDArray, which: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        """For torsions (n, m) in radians: the energy (n,), and its slope and stiffness along each."""
        held, (models, prepro, place, sign, weights) = self.restraints.torsions, self._scored_rows
        table = np.full((len(TERMS), len(models), len(angles)), np.nan, np.float32)
        table[held.term, place] = np.degrees(angles * sign).T
        nats, slope, stiffness = (each * weights for each in torsion_restraint(models, table, prepro))
        slope, stiffness = slope[held.term, place].T * sign, stiffness[held.term, place].T + 1
        turned = wrap(angles - held.start[which], np.float32(2 * np.pi))
        beyond = (turned - turned.clip(-np.radians(LEEWAY), np.radians(LEEWAY))) * held.kept[which]
        energy = nats.sum(axis=0) + _WALL * (beyond**2).sum(axis=1) / 2
        return energy, slope + _WALL * beyond, stiffness + _WALL * (beyond != 0)

    def _contacts(self, xyz: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        """The repulsion (n,), with each free atom's own gradient (n, free, 3) and Hessian (n, free, 3, 3)."""
        held, free, count = self.restraints, self.restraints.region.free, len(xyz)
        near = xyz - xyz[0, 0]
        half_squares = dot(near, near) / 2
        closeness = near[:, :free] @ near.transpose(0, 2, 1) - half_squares[:, None] - half_squares[:, :free, None]
        pose, own, other = np.unravel_index(np.flatnonzero(closeness > self._touching_from), closeness.shape)
        offsets = xyz[pose, own] - xyz[pose, other]
        apart = np.sqrt(dot(offsets, offsets) + np.float32(1e-6))
        depth, directions = np.maximum(held.contact[own, other] - apart, np.float32(1e-6)), offsets / apart[:, None]
        felt = np.minimum(depth, _SOFT_FROM)
        force = held.stiffness[other] * felt
        energy, firmness = force * (depth - felt / 2), force / depth
        if held.walls is not None:
            beyond = np.maximum(held.walls[own, other] - apart, 0)
            force, energy = force + _CLASH_WALL * beyond, energy + _CLASH_WALL * beyond**2 / 2
            firmness = firmness + _CLASH_WALL * (beyond > 0)
        outer = (directions[:, :, None] * directions[:, None]).reshape(-1, 9)
        values = np.hstack([-force[:, None] * directions, (firmness / self._shares[other])[:, None] * outer])
        places = ((pose * free + own) * 12)[:, None] + np.arange(12)
        sums = np.bincount(places.ravel(), values.ravel(), count * free * 12).reshape(count, free, 12).astype(float)
        return (
            np.bincount(pose, energy * self._shares[other], count),
            sums[..., :3],
            sums[..., 3:].reshape(count, free, 3, 3),
        )

    @cached_property
    def _touching_from(self) -> NDArray:
        """In minus half the squared distance."""
        contact = self.restraints.contact
        return np.where(contact > 0, -(contact**2) / 2, np.float32("inf"))

    @cached_property
    def _shares(self) -> NDArray:
        """A contact with a free atom, or with its symmetry mate, is met from both ends."""
        region = self.restraints.region
        shares = np.ones(len(region.built), np.float32)
        shares[: region.free] = shares[region.images] = 0.5
        return shares

    @cached_property
    def _scored_rows(self) -> _ScoredRows:
        held, topology = self.restraints, self.restraints.region.topology
        rows, place = np.unique(held.region.rows[held.torsions.row], return_inverse=True)
        urged, models = np.isin(rows, held.urged), [self.models.models[each] for each in topology.restype[rows]]
        models = [blurred(model, _BLUR) if each else model for model, each in zip(models, urged, strict=True)]
        weights = np.where(urged, np.float32(_URGED), np.float32(1))[:, None]
        return _ScoredRows(models, topology.prepro[rows], place, topology.chirality[rows[place]], weights)

    @cached_property
    def _quads(self) -> NDArray:
        return np.hstack([self.restraints.dihedrals.atoms, self.restraints.torsions.atoms])

    @cached_property
    def _entries(self) -> list[NDArray]:
        """Where each slope of the distances, and of the dihedrals, goes in the flat Jacobian of one pose.

        Those of fixed atoms go to a last column, which the residuals then overwrite.
        """
        free, first, found = self.restraints.region.free, 0, []
        for atoms in (self.restraints.distances.atoms, self._quads):
            columns = np.where(atoms[:, None] < free, 3 * atoms[:, None] + np.arange(3)[:, None], 3 * free)
            found.append(((first + np.arange(atoms.shape[1])) * (3 * free + 1) + columns).ravel())
            first += atoms.shape[1]
        return found
