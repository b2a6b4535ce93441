"""Named mistakes: seeing them, going to them, and mending them."""

import numpy as np
import pytest

from phisical_core import palette
from phisical_core.result import full_check

from support.flips import flipped, peptide_atoms
from support.places import shipped_with_pymol
from support.pymol_looks import balls, each, in_use, inspected, numbers, painted, turn
from support.pymol_window import run_until

MARKERS = "phisical_markers_toxin"
LOOKS = "(color, reps, list(s))"


@pytest.fixture
def toxin(cmd, tmp_path):
    """One chain of 1TII, and its result. PyMOL's atoms are in the order of the result's."""
    cmd.load(str(shipped_with_pymol("1tii.pdb")), "toxin")
    cmd.remove("not (chain D and polymer)")
    cmd.save(str(tmp_path / "toxin.pdb"))
    cmd.delete("toxin")
    cmd.load(str(tmp_path / "toxin.pdb"))
    return full_check(tmp_path / "toxin.pdb")


def flip(cmd, toxin, number):
    cmd.load_coords(flipped(toxin, [toxin.find("D", number)]).tolist(), "toxin")


def halos():
    found = balls(MARKERS)
    return found[found[:, 4] < 1, :3]


def nearest(points, point):
    return np.linalg.norm(points[:, :3] - point, axis=1).min(initial=np.inf)


@pytest.mark.parametrize("number", [27, 66, 85])
def test_a_flipped_peptide_is_named_marked_mended_and_undone(cmd, toxin, capsys, number):
    _, carbon, oxygen, *_ = peptide_atoms(toxin, toxin.find("D", number))
    flip(cmd, toxin, number)
    spoilt = cmd.get_coords()
    cmd.phisical_color()
    said = capsys.readouterr().out
    assert said.index("named mistake") < said.index("probably flipped") < said.index("outlier")
    assert number in numbers("phisical_mistake")
    assert nearest(halos(), spoilt[carbon]) < 1
    assert nearest(balls(MARKERS), toxin.xyz[oxygen]) < 0.8
    cmd.phisical_next()
    assert inspected() == number
    cmd.phisical_suggest(f"resi {number}", apply=1, part="peptide")
    assert np.linalg.norm(cmd.get_coords()[oxygen] - toxin.xyz[oxygen]) < 0.8
    assert number not in numbers("phisical_mistake")
    assert nearest(halos(), spoilt[carbon]) > 2
    cmd.phisical_undo()
    assert np.array_equal(cmd.get_coords(), spoilt)
    assert number in numbers("phisical_mistake")


def test_side_chains_built_backwards_are_named_mended_and_undone(cmd, toxin):
    cmd.hide()
    cmd.phisical_color()
    sound = [row for row in toxin.records() if row["residue"] in ("THR", "VAL") and row["sidechain_chance"] < 0.05]
    mended = []
    for row in sound[:6]:
        path = f"N CA CB {'OG1' if row['residue'] == 'THR' else 'CG1'}"
        turn(row["number"], path, row["chi1"] + 180)
        spoilt = cmd.get_coords()
        cmd.phisical_inspect(f"resi {row['number']}", png="")
        assert row["number"] in numbers("phisical_mistake")
        cmd.phisical_suggest(apply=1)
        chi1 = cmd.get_dihedral(*(f"resi {row['number']} and name {name}" for name in path.split()))
        mended.append(abs((chi1 - row["chi1"] + 180) % 360 - 180) < 30)
        cmd.phisical_undo()
        assert np.array_equal(cmd.get_coords(), spoilt)
        turn(row["number"], path, row["chi1"])
    assert sum(mended) >= 5


def test_live_follows_chances_also_where_only_a_neighbour_has_moved(window, cmd, toxin):
    def looks():
        return [tuple(round(255 * part) for part in cmd.get_color_tuple(color)) for color in each("name CA", "color")]

    def expected():
        chances = toxin.moved(cmd.get_coords()).chances.highest
        return [tuple(shade) for shade in palette.SHADES[palette.shades(chances, "mistakes")].tolist()]

    cmd.phisical_color(mode="mistakes")
    cmd.phisical_live()
    before = looks()
    flip(cmd, toxin, 66)
    assert run_until(lambda: 66 in numbers("phisical_mistake"))
    changed = {
        number for number, then, now in zip(each("name CA", "resv"), before, looks(), strict=True) if then != now
    }
    assert looks() == expected()
    assert changed - {65, 66}
    cmd.load_coords(toxin.xyz.tolist(), "toxin")
    assert run_until(lambda: looks() == before)


def test_going_to_a_peptide_shows_it_face_on_and_clear_gives_all_back(cmd, toxin, tmp_path):
    flip(cmd, toxin, 66)
    cmd.show("sticks", "resi 60-70 and sidechain")
    cmd.show("ribbon")
    cmd.set("cartoon_side_chain_helper")
    cmd.orient()
    cmd.clip("slab", 77)
    before, settings = each("all", LOOKS), cmd.get_object_settings("toxin") or []
    cmd.phisical_color()
    cmd.phisical_next()
    assert numbers("rep sticks and name N") == [65, 66, 67]
    assert not cmd.count_atoms("(byres (all within 3.9 of resi 65-67)) and (rep cartoon or rep ribbon)")
    assert not cmd.count_atoms("(all within 3.9 of resi 65-67) and not rep lines")
    view = np.array(cmd.get_view())
    plane = cmd.get_coords()[peptide_atoms(toxin, toxin.find("D", 66))]
    seen = (plane - view[12:15]) @ view[:9].reshape(3, 3)
    assert np.abs(seen[:, 2]).max() < 0.6
    assert np.abs(seen[:, :2]).max() < 2.5
    drawn = np.vstack([cmd.get_coords("rep sticks and resi 65-67"), balls("phisical_ghost")[:, :3]])
    assert -view[11] - view[15] == pytest.approx(((drawn - view[12:15]) @ view[2:9:3]).max() + 1, abs=0.5)
    assert max(nearest(balls("phisical_closeup_toxin"), point) for point in plane) < 0.01

    cmd.phisical_next()
    cmd.save(str(tmp_path / "a.pse"))
    cmd.load(str(tmp_path / "a.pse"))
    cmd.turn("y", 40)
    cmd.phisical_clear()
    assert (each("all", LOOKS), cmd.get_object_settings("toxin") or []) == (before, settings)
    assert cmd.get_view()[16] - cmd.get_view()[15] == pytest.approx(77, abs=0.01)
    assert cmd.get_names("all") == ["toxin"]


def test_clipping_that_the_user_has_set_since_is_theirs(cmd, model):
    cmd.phisical_next()
    cmd.clip("slab", 20)
    view = cmd.get_view()
    cmd.phisical_clear()
    assert cmd.get_view() == view


def test_in_a_large_model_selections_wait_for_the_end_of_a_drag_but_not_past_a_command(window, cmd):
    from phisical_pymol.molecule import PymolMolecule

    cmd.load(str(shipped_with_pymol("1tii.pdb")))
    cmd.hide()
    cmd.phisical_live()
    sound, residue = cmd.get_coords(), "(chain D and resi 66)"
    turn("66 and chain D", "N CA CB CG", 0)
    assert run_until(lambda: painted(residue) == {"outlier"})
    assert run_until(lambda: numbers(f"phisical_outlier and {residue}"))
    assert in_use().bits == pytest.approx(full_check(PymolMolecule("1tii").atoms).bits, abs=1e-3, nan_ok=True)
    cmd.load_coords(sound.tolist(), "all")
    assert run_until(lambda: painted(residue) != {"outlier"})
    cmd.phisical_mesh()
    assert not numbers(f"phisical_outlier and {residue}")
