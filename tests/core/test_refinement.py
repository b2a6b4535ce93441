"""The minimiser: its slopes against finite differences, and what it restores."""

from dataclasses import replace

import numpy as np
import pytest

import phisical_core as pc
from phisical_core.geometry import dihedral, dihedral_and_slopes
from phisical_core.mixtures import blurred, torsion_restraint
from phisical_core.refinement import Minimiser, envelope, heavy_atoms_in, region_of, restraints_of
from phisical_core.result import full_check

from support.peptides import ALL_TWENTY, Atom, at, middle, peptide, table, xyz_of

FIRST = np.array([0])


def minimiser_of(atoms, rows, start=lambda xyz: xyz, crystal=None):
    conformation = full_check(replace(table(atoms), crystal=crystal)).assessment.conformation
    free = heavy_atoms_in(conformation, np.array(rows))
    region = region_of(conformation, rows[0], free, conformation.xyz[free])
    starts = start(conformation.xyz[None, free]).astype(np.float32)
    density = envelope(conformation.xyz[free], region.atoms.element[: len(free)])
    return Minimiser(restraints_of(region, starts), pc.load_models(), density), starts


def test_a_dihedrals_slopes_are_its_finite_differences():
    points, nudge = np.random.default_rng(0).normal(0, 2, (2, 4, 3, 50))
    angles, slopes = dihedral_and_slopes(points)
    assert np.degrees(angles) == pytest.approx(dihedral(points.transpose(2, 0, 1)), abs=1e-3)
    change = (dihedral_and_slopes(points + 1e-7 * nudge)[0] - angles) / 1e-7
    assert change == pytest.approx((slopes * nudge).sum(axis=(0, 1)), rel=0.02, abs=0.01)


@pytest.mark.parametrize("name", ["GLY", "ASP", "ARG"])
def test_the_torsions_restraint_is_the_mixtures_own_density_and_gradient(name):
    model = pc.load_model(name)
    drawn, angles = model.sample(20, seed=1), np.full((8, 1, 20), np.nan, np.float32)
    angles[: len(model.terms), 0] = [drawn[term] + 5 for term in model.terms]
    given = dict(zip(model.terms, angles[:, 0], strict=False))
    nats, slope, stiffness = torsion_restraint([model], angles, np.array([np.nan]))
    assert -nats[0] / np.log(2) == pytest.approx(model.compression(given), abs=0.01)
    for index, bits_per_degree in enumerate(model.gradient(given).values()):
        assert -np.radians(slope[index, 0]) / np.log(2) == pytest.approx(bits_per_degree, abs=2e-3)
        assert (stiffness[index] >= np.abs(slope[index]) * 360 / model.periods[index] - 0.01).all()


@pytest.mark.parametrize("seed", range(4))
def test_the_gradient_is_that_of_the_energy(seed):
    random, atoms = np.random.default_rng(seed), peptide(ALL_TWENTY)
    row = int(random.integers(1, 18))
    atoms.append(Atom("C1", "LIG", 99, tuple(xyz_of(atoms, row + 1, "O")[0] + 1.4)))
    minimiser, starts = minimiser_of(atoms, [row, row + 1])
    xyz, direction = starts + random.normal(0, 0.06, starts.shape), random.normal(size=starts.shape)
    energy, gradient, _ = minimiser._evaluate(xyz.astype(np.float32), FIRST, True)
    up, down = (sum(minimiser.energy((xyz + by * direction).astype(np.float32), FIRST))[0] for by in (2e-3, -2e-3))
    assert min(energy.geometry, energy.contacts, energy.tethers) > 0
    assert (up - down) / 4e-3 == pytest.approx(gradient[0] @ direction.ravel(), rel=0.02, abs=2)


@pytest.mark.parametrize("row", range(1, 20))
def test_a_shaken_residue_gets_its_bonds_planes_and_chirality_back(row):
    atoms, random = peptide(ALL_TWENTY), np.random.default_rng(row)
    minimiser, starts = minimiser_of(atoms, [row], lambda xyz: xyz + random.normal(0, 0.15, xyz.shape))
    (xyz,) = minimiser.minimise(starts, FIRST)
    energy = minimiser.energy(xyz[None], FIRST)
    sound, region = table(atoms), minimiser.restraints.region
    before = np.linalg.norm(sound.xyz[region.moving, None] - sound.xyz[region.moving], axis=2)
    after = np.linalg.norm(xyz[:, None] - xyz, axis=2)
    if atoms[region.moving[0]].residue == "PRO":  # its ring was not built closed
        before[0, -1] = before[-1, 0] = 1.475
    assert after[before < 1.85] == pytest.approx(before[before < 1.85], abs=0.06)
    assert energy.geometry < minimiser.energy(starts, FIRST).geometry / 20
    moved = sound.xyz.copy()
    moved[region.moving] = xyz
    (record,) = pc.check(sound).moved(moved).records([row])
    assert (record["inverted"], record["category"]) == ("", "favored")


def test_a_side_chain_that_meets_its_own_image_on_an_axis_backs_off():
    atoms = middle("LYS")
    tip = xyz_of(atoms, 2, "NZ")[0]
    outwards = tip - np.mean([atom.xyz for atom in atoms], axis=0)
    outwards = np.cross(outwards, (0, 1, 0)) + 0.5 * outwards * (1, 0, 1)
    origin = tip + 0.7 * outwards / np.linalg.norm(outwards)  # a twofold axis along y passes 0.7 Å from NZ
    atoms = [replace(atom, xyz=tuple(atom.xyz - origin)) for atom in atoms]
    crystal = pc.Crystal.of((60, 60, 60, 90, 100, 90), [np.eye(3, 4), np.diag([-1, 1, -1, 1])[:3]])
    minimiser, starts = minimiser_of(atoms, [1], crystal=crystal)
    (xyz,) = minimiser.minimise(starts, FIRST)
    assert np.linalg.norm(starts[0, :, None] - starts[0] * [-1, 1, -1], axis=2).min() < 1.5
    assert np.linalg.norm(xyz[:, None] - xyz * [-1, 1, -1], axis=2).min() > 2.1


def mirrored_beta(atoms, number):
    """With the CB on the other side of the plane of N, CA and C."""
    nitrogen, alpha, carbon, beta = xyz_of(atoms, number, "N", "CA", "C", "CB")
    normal = np.cross(nitrogen - alpha, carbon - alpha)
    return beta - 2 * normal * ((beta - alpha) @ normal) / (normal @ normal)


def test_a_sound_ca_keeps_its_chirality_from_a_start_that_has_all_but_lost_it():
    atoms = middle("ALA")
    beta = xyz_of(atoms, 2, "CB")[0]
    over = beta + 0.55 * (mirrored_beta(atoms, 2) - beta)
    minimiser, starts = minimiser_of(atoms, [1], lambda xyz: np.where(np.isclose(xyz, beta, atol=1e-3), over, xyz))
    (xyz,) = minimiser.minimise(starts, FIRST)
    assert np.linalg.norm(starts[0] - beta, axis=1).min() > 1
    assert np.linalg.norm(xyz - beta, axis=1).min() < 0.3


def test_a_bent_plane_is_a_strain_though_its_bonds_are_sound():
    atoms = middle("ASP")
    (minimiser, _), xyz = minimiser_of(atoms, [1]), table(atoms).xyz.copy()
    beta, carbon, first, second = [index for index, atom in enumerate(atoms) if at(2, "CB", "CG", "OD1", "OD2")(atom)]
    moving = minimiser.restraints.region.moving
    assert minimiser.worst_strain(xyz[moving], 0)[0] < 2
    normal = np.cross(xyz[first] - xyz[carbon], xyz[second] - xyz[carbon])
    xyz[[first, second]] += 0.25 * normal / np.linalg.norm(normal)
    sigmas, atom = minimiser.worst_strain(xyz[moving], 0)
    assert sigmas == pytest.approx(abs(dihedral(xyz[[carbon, beta, first, second]])) / 2, abs=0.01)
    assert (sigmas > 4, moving[atom]) == (True, carbon)


@pytest.mark.parametrize("term", ["psi", "chi2"])
def test_a_blurred_mixture_is_close_to_that_of_angles_with_errors(term):
    model, random = pc.load_model("ASP"), np.random.default_rng(0)
    period, count = model.periods[model.terms.index(term)], 100_000
    noisy = model.sample(count, seed=1)[term] + random.normal(0, 20, count)
    blurry, sharp = (each.sample(count, seed=2)[term] for each in (blurred(model, 20.0), model))
    wanted, *shares = (np.histogram(each % period, 18, (0, period))[0] / count for each in (noisy, blurry, sharp))
    close, far = (np.abs(each - wanted).sum() for each in shares)
    assert close < 0.1
    assert far > 3 * close
