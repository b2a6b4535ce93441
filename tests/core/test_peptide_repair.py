from dataclasses import replace

import gemmi
import numpy as np
import pytest

import phisical_core as pc
from phisical_core.reading import read_atoms
from phisical_core.result import full_check

from support.flips import afresh, flipped, peptide_atoms, spread_rows, toxin
from support.peptides import at, peptide, shifted, table, with_conformers
from support.places import entry, shared


def applied(result, suggestion):
    xyz = result.xyz.copy()
    xyz[suggestion.atoms] = suggestion.xyz
    return xyz


def measured(xyz, *atoms):
    """A distance, an angle or a torsion, by gemmi."""
    points = [gemmi.Position(*xyz[atom].tolist()) for atom in atoms]
    if len(points) == 2:
        return points[0].dist(points[1])
    return np.degrees((gemmi.calculate_angle if len(points) == 3 else gemmi.calculate_dihedral)(*points))


def assert_sound(result, xyz, row, cis=False):
    first, carbon, oxygen, nitrogen, second = peptide_atoms(result, row)
    bonds = [(first, carbon), (carbon, oxygen), (carbon, nitrogen), (nitrogen, second)]
    assert [measured(xyz, *bond) for bond in bonds] == pytest.approx([1.525, 1.231, 1.33, 1.46], abs=0.05)
    angles = [(first, carbon, oxygen), (first, carbon, nitrogen), (carbon, nitrogen, second)]
    assert [measured(xyz, *angle) for angle in angles] == pytest.approx(
        [120.5, 119, 127] if cis else [120.5, 116.6, 121.5], abs=8
    )
    assert abs(measured(xyz, first, carbon, nitrogen, second)) == pytest.approx(0 if cis else 180, abs=20)
    for n, ca, c, _, cb in result.assessment.topology.heavy[[row - 1, row], :5]:
        assert measured(xyz, n, ca, c) == pytest.approx(111.5, abs=8)
        if cb >= 0:
            assert measured(xyz, ca, n, c, cb) == pytest.approx(34, abs=10)


@pytest.fixture(scope="module")
def atoms():
    return toxin()


@pytest.fixture(scope="module")
def sound(atoms):
    return full_check(atoms)


def test_the_first_suggestion_mends_a_flip_with_sound_geometry(atoms, sound):
    rows = spread_rows(sound, 41)
    spoilt = afresh(atoms, flipped(sound, rows))
    rows, mended = rows[spoilt.chances.peptide[rows] >= 0.5], []
    for row in rows:
        repairs = spoilt.repairs(row, "peptide")
        present, (best, *rest) = repairs.present, repairs.suggestions
        xyz, oxygen = applied(spoilt, best), peptide_atoms(sound, row)[2]
        assert_sound(sound, xyz, row, cis=abs(best.omega) < 90)
        assert (present.current, len(present.atoms), best.current, best.part) == (True, 0, False, "peptide")
        assert sum(each.chance for each in (present, best, *rest)) == pytest.approx(1)
        assert np.linalg.norm(best.sticks - xyz[oxygen], axis=2).min() < 1e-3
        back = np.linalg.norm(xyz - sound.xyz, axis=1)[best.atoms].max() < 1.2
        mended.append(
            back and repairs.offered is best and best.name == "flip" and spoilt.moved(xyz).chances.peptide[row] < 0.1
        )
    assert len(mended) >= 13
    assert np.mean(mended) >= 0.85


def test_a_right_peptide_is_best_kept(sound):
    repairs = sound.repairs(100, part="peptide")
    assert (repairs.present.name, repairs.offered, repairs.stretch) == ("trans", None, ())
    assert repairs.wrong < 0.05
    assert {each.name for each in repairs.suggestions} <= {"flip", "turn", "make cis"}


def test_without_a_map_a_flip_does_not_slide_back_to_what_is_built(sound):
    lists = [sound.suggest(row, "peptide") for row in spread_rows(sound, 17)]
    turns = [[abs(each.turn) for each in listed if each.name in ("flip", "turn")] for listed in lists]
    assert sum(max(each, default=0) >= 90 for each in turns) >= len(turns) - 1


def test_a_false_cis_peptide_is_made_trans(atoms, sound):
    mended = []
    for row in spread_rows(sound, 71):
        if sound.records([row])[0]["isomer"] == "cis":
            continue
        cis = next(each for each in sound.suggest(row, "peptide") if each.name == "make cis")
        spoilt = afresh(atoms, applied(sound, cis))
        if spoilt.chances.peptide[row] >= 0.5 and (best := spoilt.repairs(row, "peptide").offered):
            assert_sound(sound, xyz := applied(spoilt, best), row)
            oxygen = peptide_atoms(sound, row)[2]
            mended.append(best.name == "make trans" and np.linalg.norm(xyz[oxygen] - sound.xyz[oxygen]) < 1.0)
    assert sum(mended) >= 5


def test_a_prolines_ring_stays_whole(sound):
    rows = [row for row, record in enumerate(sound.records()) if record["residue"] == "PRO" and record["omega"]]
    others = [(row, each) for row in rows[:5] for each in sound.suggest(row, part="peptide")]
    assert {"make cis", "make trans"} <= {each.name for _, each in others}
    for row, each in others:
        xyz, ring = applied(sound, each), sound.assessment.topology.heavy[row, [0, 1, 4, 5, 6]]
        assert abs(each.omega) < 45 or abs(each.omega) > 135
        bonds = [measured(xyz, ring[index - 1], ring[index]) for index in range(5)]
        assert bonds == pytest.approx([1.47, 1.46, 1.53, 1.50, 1.51], abs=0.05)


def test_hydrogens_follow_even_if_they_were_left_behind():
    atoms = read_atoms(entry("3c7f.pdb"))
    sound = full_check(atoms)
    hydrogen, moved = sound.assessment.topology.element == 1, []
    for row in spread_rows(sound, 83):
        spoilt = afresh(atoms, flipped(sound, [row]))
        pose = next(each for each in spoilt.suggest(row, "peptide") if each.name == "flip")
        xyz = applied(spoilt, pose)
        for atom in pose.atoms[hydrogen[pose.atoms]]:
            # Its distances to the heavy atoms one and two bonds away are what they were in the deposited model.
            near = np.flatnonzero(~hydrogen & (np.linalg.norm(sound.xyz - sound.xyz[atom], axis=1) < 2.15))
            near = near[np.abs(atoms.residue[near] - atoms.residue[atom]) <= 1]
            expected = [measured(sound.xyz, atom, each) for each in near]
            assert [measured(xyz, atom, each) for each in near] == pytest.approx(expected, abs=0.2)
            moved.append(atoms.name[atom])
    assert {b"H", b"HA", b"2HB"} <= set(moved)


def test_one_conformers_peptide_is_mended_without_touching_the_other():
    right = peptide("ALA " * 9)
    xyz = flipped(full_check(table(right)), [4]).astype(float)
    wrong = [replace(atom, xyz=tuple(point.round(3))) for atom, point in zip(right, xyz, strict=True)]
    merged = with_conformers(right, shifted(wrong, (0.05, 0, 0), lambda atom: atom.number in (4, 5)))
    result = full_check(table(merged))
    best = result.suggest(result.find("A", 5, altloc="B"), part="peptide")[0]
    assert best.name == "flip"
    assert {merged[atom].altloc for atom in best.atoms} == {"B"}


def test_a_shared_peptide_carries_both_side_chains():
    merged = with_conformers(*(peptide("ALA ALA SER SER ALA ALA", {4: {"chi1": chi}}) for chi in (-60, 60)))
    result = full_check(table(merged))
    flip = next(each for each in result.suggest(result.find("A", 4, altloc="A"), "peptide") if not each.current)
    beta, *oxygens = (index for index, atom in enumerate(merged) if at(4, "CB", "OG")(atom))
    expected = [measured(result.xyz, beta, each) for each in oxygens]
    assert set(oxygens) <= set(flip.atoms)
    assert [measured(applied(result, flip), beta, each) for each in oxygens] == pytest.approx(expected, abs=0.05)


def test_refusals_give_the_reason():
    atoms = peptide("ALA " * 6)
    result = full_check(table(with_conformers(atoms, shifted(atoms, (0.3, 0, 0), at(3, "O", "C")))))
    with pytest.raises(pc.PhisicalError, match="no amino acid is bonded before it"):
        result.suggest(0, part="peptide")
    with pytest.raises(pc.PhisicalError, match="shares atoms with another conformer"):
        result.suggest(result.find("A", 4), part="peptide")
    with pytest.raises(pc.PhisicalError, match="one of sidechain, peptide, nqh, not 'loop'"):
        result.suggest(2, part="loop")


def test_a_glycan_stays_on_when_the_peptide_before_its_asparagine_is_made_trans():
    result = full_check(shared("cases/glycan_cis.pdb.gz"))
    row, atoms = result.find("A", 173), result.assessment.topology.atoms
    (nitrogen,) = (atom for atom in result.layout.atoms_of(row) if atoms.name[atom] == b"ND2")
    carbon = min(np.flatnonzero(atoms.name == b"C1"), key=lambda atom: measured(result.xyz, atom, nitrogen))
    lengths = [measured(applied(result, each), nitrogen, carbon) for each in result.suggest(row, "peptide")]
    assert lengths == pytest.approx([1.44] * len(lengths), abs=0.04)
    assert lengths
