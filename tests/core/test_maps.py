import gzip
import re
from dataclasses import replace
from itertools import permutations
from types import SimpleNamespace

import gemmi
import numpy as np
import pytest

import phisical_core as pc
from phisical_core.geometry import rotate, wrap
from phisical_core.maps import match, read_difference_map
from phisical_core.result import full_check

from support.density import OBLIQUE, as_map, coefficients, crystal_of, grid_of, map_of
from support.flips import flipped, peptide_atoms
from support.mrc import patched, write_mrc
from support.peptides import ALL_TWENTY, at, peptide, rows, shifted, table, without
from support.places import shared

ATOMS = peptide(ALL_TWENTY)
STRUCTURE = crystal_of(ATOMS)
XYZ = np.array([atom.xyz for atom in ATOMS])
ANYWHERE = np.random.default_rng(0).uniform(-120, 120, (300, 3))
LEU, PHE = 10, 13  # rows


@pytest.fixture(scope="module")
def grid():
    return grid_of(STRUCTURE)


@pytest.fixture(scope="module")
def whole(grid):
    return as_map(grid)


def by_gemmi(grid, points):
    return np.array([grid.interpolate_value(gemmi.Position(*point)) for point in points])


def fits(result):
    return np.array(list(result.columns(["backbone_fit", "sidechain_fit"]).values()), float)


def cut_out(whole, low, high):
    """A rectangular map with 0.7 Å steps, as from a microscope: its values and its origin."""
    counts = np.ceil((high - low) / 0.7).astype(int)
    return whole.at(low + 0.7 * np.moveaxis(np.indices(counts), 0, -1)), low


def without_symmetry(values, origin):
    return pc.Map(values, np.column_stack([0.7 * np.eye(3), origin]))


@pytest.mark.parametrize("axes", list(permutations((1, 2, 3))))
def test_interpolation_in_an_oblique_cell_is_gemmis_in_any_order_of_axes(tmp_path, grid, axes):
    # Half the cell, from a negative start: the screw axis must supply the rest.
    start = (-7, -11, 5)
    values = np.roll(grid.array, np.negative(start), (0, 1, 2))[:, : grid.nv // 2 + 1]
    path = write_mrc(tmp_path / "a.map", values, OBLIQUE[0], grid.shape, start=start, axes=axes, group=4)
    points = np.vstack([XYZ, ANYWHERE])
    assert pc.read_map(path).at(points) == pytest.approx(by_gemmi(grid, points), abs=2e-4)


def test_an_array_is_used_where_it_lies_whatever_its_strides_and_type():
    values = np.random.default_rng(1).integers(-99, 99, (12, 10, 16), np.int8)
    view = values[::-1, :, ::2].transpose(2, 0, 1)
    found = pc.Map(view, np.eye(4))
    assert np.shares_memory(found.grid.values, values)
    assert found.at([2.5, 3, 4]) == (int(view[2, 3, 4]) + int(view[3, 3, 4])) / 2
    assert np.isnan(found.at([[-0.1, 3, 4], [7.1, 3, 4], [np.nan, 3, 4], [np.inf, 3, 4]])).all()


@pytest.mark.parametrize("how", ["origin", "start", "both", "zero stamp", "gzipped"])
def test_a_cryo_em_map_is_placed_by_its_origin_or_its_start(tmp_path, whole, how):
    start = np.floor((XYZ.min(axis=0) - 6) / 0.7).astype(int)
    values, origin = cut_out(whole, 0.7 * start, XYZ.max(axis=0) + 6)
    path = write_mrc(
        tmp_path / "a.mrc",
        values,
        (*0.7 * np.array(values.shape), 90, 90, 90),
        values.shape,
        axes=(3, 2, 1),
        start=start * (how in ("start", "both")),
        origin=origin * (how != "start"),
        stamp=how != "zero stamp",
    )
    if how == "gzipped":
        path.write_bytes(gzip.compress(path.read_bytes(), 1))
    found = pc.read_map(path)
    assert found.at(origin + 0.7 * np.array([9, 11, 13])) == pytest.approx(values[9, 11, 13], abs=1e-4)
    assert np.isnan(found.at(origin - 1))
    assert np.nanmin(fits(full_check(table(ATOMS), map=path))) > 0.45


SMALL = np.random.default_rng(4).integers(0, 120, (5, 6, 7))


def small_map(folder, values=SMALL, cell=(10, 12, 14, 90, 90, 90), **options):
    return write_mrc(folder / "small.mrc", values, cell, values.shape, start=(1, 2, 3), **options)


def assert_is_small_map(path, values=SMALL):
    found = pc.read_map(path)
    assert np.array_equal(found.grid.values, values)
    assert found.placement[:3] == pytest.approx(np.column_stack([2 * np.eye(3), (2, 4, 6)]))


@pytest.mark.parametrize("kind", [ends + kind for ends in "<>" for kind in ("i1", "i2", "f4", "u2", "f2")])
def test_every_mode_is_read_in_either_byte_order(tmp_path, kind):
    values = SMALL if "u" in kind else SMALL - 60
    assert_is_small_map(small_map(tmp_path, values, kind=kind), values)


@pytest.mark.parametrize(("flags", "kind", "offset"), [(0, "<u1", 100), (1, "<i1", -60)])
def test_imod_says_whether_its_bytes_are_signed(tmp_path, flags, kind, offset):
    path = small_map(tmp_path, SMALL + offset, kind=kind)
    assert_is_small_map(patched(path, 39, b"IMOD" + bytes([flags])), SMALL + offset)


@pytest.mark.parametrize("origin", [(np.nan, 0, 0), (3, 1e30, 0), (0, 0, 1e-40)])
def test_an_origin_that_was_never_set_gives_way_to_the_start(tmp_path, origin):
    assert_is_small_map(small_map(tmp_path, origin=origin))


def test_odd_headers_are_read(tmp_path):
    assert_is_small_map(small_map(tmp_path, cell=(10, 12, 14, 0, 0, 0)))
    assert_is_small_map(patched(small_map(tmp_path), 53, b"MAP\0"))
    assert_is_small_map(patched(small_map(tmp_path), 24, bytes([81]), extended=b" " * 81))
    assert_is_small_map(patched(small_map(tmp_path), 25, bytes([1])))  # a skew flag, but no skew


def test_a_skewed_map_is_placed_as_gemmi_says(tmp_path):
    skew = np.array([0.6, 0.8, 0, -0.8, 0.6, 0, 0, 0, 1, 5, -7, 9], "<f4")
    path = patched(small_map(tmp_path), 25, bytes([1, 0, 0, 0]) + skew.tobytes())
    stated, corner = gemmi.read_ccp4_map(str(path)).get_skew_transformation(), pc.read_map(path).placement[:3, 3]
    assert np.array(stated.mat) @ (corner - stated.vec.tolist()) == pytest.approx((2, 4, 6))


def test_an_mtz_may_have_a_number_of_its_own_for_what_is_missing(tmp_path):
    found = []
    for missing in (np.nan, -999):
        mtz = coefficients(STRUCTURE, 4)
        mtz.array[::20, 3:] = mtz.valm = missing
        mtz.write_to_file(str(path := tmp_path / "a.mtz"))
        path.write_bytes(gzip.compress(path.read_bytes(), 1))
        found.append(pc.read_map(path).at(XYZ))
    assert found[1] == pytest.approx(found[0])


@pytest.mark.parametrize(
    ("labels", "named"),
    [
        (("FWT", "PHWT"), None),
        (("2FOFCWT", "PH2FOFCWT"), None),
        (("2FOFCWT", "PHI2FOFCWT"), None),
        (("F1", "P1"), "F1, P1"),
    ],
)
def test_coefficients_give_gemmis_map(tmp_path, grid, labels, named):
    coefficients(STRUCTURE, labels=labels).write_to_file(str(tmp_path / "a.mtz"))
    assert pc.read_map(tmp_path / "a.mtz", named).at(XYZ) == pytest.approx(by_gemmi(grid, XYZ), abs=1e-3)
    assert read_difference_map(tmp_path / "a.mtz") is None


def test_an_mmcif_gives_its_map_its_difference_map_and_a_weighted_one(tmp_path, grid):
    columns = "index_h index_k index_l pdbx_FWT pdbx_PHWT pdbx_DELFWT pdbx_DELPHWT fom"
    cell = zip(
        ["length_a", "length_b", "length_c", "angle_alpha", "angle_beta", "angle_gamma"], OBLIQUE[0], strict=True
    )
    lines = ["data_sf", *(f"_cell.{name} {value}" for name, value in cell)]
    lines += [f"_symmetry.space_group_name_H-M '{OBLIQUE[1]}'", "loop_", *(f"_refln.{c}" for c in columns.split())]
    for h, k, ell, f, phi in coefficients(STRUCTURE).array.tolist():
        lines.append(f"{h:.0f} {k:.0f} {ell:.0f} {f:.3f} {phi:.2f} {f / 10:.4f} {phi + 180:.2f} 0.5")
    path = tmp_path / "a-sf.cif.gz"
    path.write_bytes(gzip.compress("\n".join(lines).encode(), 1))
    expected = by_gemmi(grid, XYZ)
    assert pc.read_map(path).at(XYZ) == pytest.approx(expected, abs=1e-2)
    assert read_difference_map(path).at(XYZ) == pytest.approx(-expected / 10, abs=1e-2)
    assert pc.read_map(path, "pdbx_FWT,pdbx_PHWT,fom").at(XYZ) == pytest.approx(expected / 2, abs=1e-2)


def test_what_is_no_map_gets_one_plain_line(tmp_path):
    unphased = coefficients(STRUCTURE, 4, ("FC", "PHIC"))
    unphased.write_to_file(str(tmp_path / "odd.mtz"))
    unphased.remove_column(4)
    unphased.write_to_file(str(tmp_path / "data.mtz"))
    STRUCTURE.make_mmcif_document().write_file(str(tmp_path / "model.cif"))
    good = write_mrc(tmp_path / "good.mrc", np.ones((8, 8, 8)), (8, 8, 8, 90, 90, 90), (8, 8, 8)).read_bytes()
    write_mrc(tmp_path / "nowhere.mrc", np.ones((8, 8, 8)), (0, 0, 0, 90, 90, 90), (8, 8, 8))
    (tmp_path / "short.mrc").write_bytes(good[:1500])
    (tmp_path / "short.mrc.gz").write_bytes(gzip.compress(good)[:40])
    (tmp_path / "huge.mrc").write_bytes(np.full(3, 2000, "<i4").tobytes() + good[12:])
    (tmp_path / "empty.mtz").touch()
    for name, labels, words in (
        ("data.mtz", None, "no phases"),
        ("odd.mtz", None, "name an amplitude and a phase among FC PHIC"),
        ("odd.mtz", "F,PHI", "no columns F,PHI"),
        ("odd.mtz", "PHIC,FC", "PHIC is a phase"),
        ("odd.mtz", "FP", "AMPLITUDE,PHASE"),
        ("good.mrc", "F,PHI", "no columns"),
        ("model.cif", None, "not a map"),
        ("empty.mtz", None, "not a map"),
        ("nowhere.mrc", None, "no cell"),
        ("short.mrc", None, "truncated"),
        ("short.mrc.gz", None, "truncated"),
        ("huge.mrc", None, "limit of 1024"),
        ("absent.mrc", None, "No such file"),
    ):
        with pytest.raises(pc.PhisicalError, match=f"{name}: [^\n]*{words}[^\n]*$"):
            pc.read_map(tmp_path / name, labels)


def test_a_map_follows_a_model_that_was_moved(whole):
    rotation = np.linalg.qr(np.random.default_rng(2).normal(size=(3, 3)))[0]
    rotation *= np.linalg.det(rotation)
    result = full_check(table(ATOMS), map=whole)
    moved = result.with_map(None).moved(XYZ @ rotation.T + 17)
    assert np.isnan(fits(moved)).all()
    followed = moved.with_map(whole.placed(np.column_stack([rotation, [17] * 3])))
    assert fits(followed) == pytest.approx(fits(result), abs=2e-3, nan_ok=True)
    with pytest.raises(pc.PhisicalError, match="does not belong to this model"):
        moved.with_map(whole)


def test_one_cell_of_a_viewers_map_is_repeated_by_the_models_crystal(whole):
    bare = pc.Map(whole.grid.values, whole.placement)
    assert np.isnan(bare.at(XYZ)).any()
    assert fits(full_check(STRUCTURE, map=bare)) == pytest.approx(fits(full_check(STRUCTURE, map=whole)), nan_ok=True)


def test_maps_are_told_apart_by_their_values(grid, whole):
    wrong = peptide(ALL_TWENTY, {LEU + 1: {"chi1": 180}, PHE + 1: {"chi1": 180}})
    noise = np.random.default_rng(3).normal(0, 0.02, grid.shape)
    difference = as_map(grid, grid.array - grid_of(crystal_of(wrong)).array + noise)
    foreign, blurred = map_of(shifted(ATOMS, (3, -4, 2))), map_of(ATOMS, 4.0)
    result = pc.check(table(ATOMS))
    matches = [result.match_map(each) for each in (foreign, difference, whole, blurred)]
    showing, differences = [each for each in matches if each.belongs], [each for each in matches if each.is_difference]
    assert [each.map for each in showing] == [whole, blurred]
    assert [each.map for each in differences] == [difference]
    assert differences[0].level == pytest.approx(3 * difference.grid.values.std(), rel=0.05)
    assert np.mean(whole.at(XYZ) > showing[0].level) > 0.99 > 0.05 > np.mean(whole.at(ANYWHERE) > showing[0].level)
    with pytest.raises(pc.PhisicalError, match="is a difference map"):
        result.with_map(difference)
    with pytest.raises(pc.PhisicalError, match="lies outside it"):
        result.with_map(without_symmetry(grid.array, (500, 0, 0)))


@pytest.mark.parametrize("masked", [False, True])
def test_beyond_the_edge_or_the_mask_there_is_no_fit(whole, masked):
    half = np.array([atom.xyz for atom in ATOMS if atom.number <= 8])
    values, origin = cut_out(whole, half.min(axis=0) - 4, half.max(axis=0) + 4)
    part = without_symmetry(np.pad(values, 70 * masked), origin - 0.7 * 70 * masked)
    result = full_check(table(ATOMS), map=part)
    assert fits(result)[0, :8].min() > 0.6
    assert np.isnan(fits(result)[:, 16:]).all()
    assert "covers about" in match(part, result.assessment.topology, result.xyz).message
    assert "covers about" in result.summary()["map"]["message"]
    assert [each.fit for each in result.suggest(17)][:1] == [None]


@pytest.mark.parametrize("filling", [0, 0.3, np.nan])
def test_a_small_mask_takes_the_fits_of_its_own_residues_only(whole, filling):
    values, origin = cut_out(whole, XYZ.min(axis=0) - 5, XYZ.max(axis=0) + 5)
    expected = fits(full_check(table(ATOMS), map=without_symmetry(values.copy(), origin)))
    nodes = origin + 0.7 * np.moveaxis(np.indices(values.shape), 0, -1)
    hidden = np.array([atom.xyz for atom in ATOMS if atom.number >= 13 and atom.name == "CA"])
    values[(np.linalg.norm(nodes[..., None, :] - hidden[1:], axis=-1) < 6).any(axis=-1)] = filling
    result = full_check(table(ATOMS), map=without_symmetry(values, origin))
    assert fits(result)[:, :8] == pytest.approx(expected[:, :8], abs=0.01, nan_ok=True)
    assert np.isnan(fits(result)[:, 13:]).all()
    assert not any("density" in row["why"] for row in result.records()[13:])


def test_a_local_box_is_found_on_a_model_of_any_size(whole):
    """The box holds 8 residues of 6,300, of which a sample of 400 would have none."""
    start = table(ATOMS)
    topology = full_check(start).assessment.topology
    heavy = np.vstack([np.where(topology.heavy >= 0, topology.heavy + len(XYZ) * copy, -1) for copy in range(300)])
    large = SimpleNamespace(heavy=heavy, atoms=start)
    xyz = np.vstack([start.xyz + 200 * (copy - 7) for copy in range(300)])
    inside = np.array([atom.xyz for atom in ATOMS if 3 <= atom.number <= 8])
    found = match(without_symmetry(*cut_out(whole, inside.min(axis=0) - 2, inside.max(axis=0) + 2)), large, xyz)
    assert found.belongs
    assert 6 <= found.coverage * len(heavy) <= 10
    assert "covers under 1% of the model" in found.message


@pytest.mark.parametrize("seed", range(4))
def test_a_map_out_of_register_is_told_with_its_shift(whole, seed):
    result, direction = full_check(table(ATOMS)), np.random.default_rng(seed).normal(size=3)
    for length in (0, 0.2, 0.7, 1.2):
        vector = length * direction / np.linalg.norm(direction)
        found = result.match_map(whole.placed(np.column_stack([np.eye(3), vector])))
        if length < 0.3:
            assert found.message == ""
        else:
            told = re.search(r"is (\S+) A out of register: move it by \((\S+), (\S+), (\S+)\) A", found.message)
            assert list(map(float, told.groups())) == pytest.approx([length, *-vector], abs=0.2)


@pytest.mark.parametrize("resolution", [6.5, 7, 8])
def test_a_coarse_map_is_no_difference_map(resolution):
    """Without its lowest orders, which bulk solvent weakens, its troughs are as deep as its peaks are high."""
    structure = crystal_of(ATOMS, (24, 26, 28, 90, 90, 90), "P 21 21 21")
    mtz = coefficients(structure, resolution)
    mtz.array[mtz.make_d_array() > 13, 3] = 0
    found = full_check(structure).match_map(as_map(mtz.transform_f_phi_to_map("FWT", "PHWT", sample_rate=4)))
    assert not found.is_difference
    assert "is too coarse" in found.message


@pytest.mark.parametrize("resolution", [1.6, 3.0])
def test_the_scale_is_the_same_at_any_resolution_strength_or_offset(resolution):
    grid = grid_of(STRUCTURE, resolution)
    wrong = table(peptide(ALL_TWENTY, {PHE + 1: {"chi1": 180}}))
    found = fits(full_check(wrong, map=as_map(grid)))
    assert abs(found[1, PHE]) < 0.15
    assert 0.7 < np.nanmedian(found[1]) < 1.2
    assert 0.7 < np.median(found[0]) < 1.1
    assert np.isnan(found[1, [0, 7]]).all()  # Ala and Gly
    assert fits(full_check(wrong, map=as_map(grid, 0.01 * grid.array + 5))) == pytest.approx(
        found, abs=2e-3, nan_ok=True
    )


def test_a_weak_part_of_a_model_fits_as_well_as_a_strong_one(whole):
    weak = crystal_of(ATOMS)
    for residue in list(weak[0][0])[10:]:
        for atom in residue:
            atom.occ = 0.5
    faded, full = (fits(full_check(table(ATOMS), map=each)) for each in (as_map(grid_of(weak)), whole))
    assert faded[:, 14:] == pytest.approx(full[:, 14:], abs=0.06, nan_ok=True)


def test_the_fits_follow_an_edit(whole):
    result = full_check(table(ATOMS), map=whole)
    before = fits(result)
    for change in ({LEU + 1: {"chi1": 180}}, {20: {"psi": -40}}):
        edited = table(peptide(ALL_TWENTY, change))
        result = result.moved(edited.xyz)
        assert np.array_equal(fits(result), fits(full_check(edited, map=whole)), equal_nan=True)
        assert not np.array_equal(fits(result), before, equal_nan=True)


def test_the_fits_follow_many_small_edits_whether_or_not_each_is_looked_at(whole):
    random, start = np.random.default_rng(0), table(ATOMS)
    result, xyz = full_check(start, map=whole), start.xyz.copy()
    for _ in range(30):
        xyz[random.integers(len(xyz), size=2)] += random.normal(0, 0.1, 3)
        result = result.moved(xyz)
        if names := [name for name in ("backbone_fit", "sidechain_fit") if random.random() < 0.6]:
            assert result.columns(names) == full_check(replace(start, xyz=xyz), map=whole).columns(names)


def test_the_sentence_says_whether_there_is_density():
    strained = peptide(ALL_TWENTY, {PHE + 1: {"chi1": -120}})
    assert ". It sits in density" in rows(strained, map=map_of(strained))[PHE]["why"]
    assert rows(strained, map=map_of(peptide(ALL_TWENTY, {PHE + 1: {"chi1": 60}})))[PHE]["why"].endswith(
        "There is no density for this side chain."
    )
    assert "density" not in rows(strained)[PHE]["why"]


def test_a_side_chain_of_which_only_the_end_lacks_density_is_told_so():
    stub = without(ATOMS, lambda atom: atom.name in ("CE", "NZ") and atom.residue == "LYS")
    (row,) = (row for row in rows(ATOMS, map=map_of(stub, 1.6)) if "no density" in row["why"])
    assert (row["residue"], row["why"].split(". ")[-1]) == ("LYS", "There is no density for part of this side chain.")


def test_a_peptides_fit_and_words_are_those_of_its_own_carbonyl():
    atoms = peptide("ALA " * 9, {5: {"omega": 0}})
    result = full_check(table(atoms))
    for number, words in ((4, "no density for part of this peptide's C=O"), (5, "The peptide's C=O sits in density")):
        in_map = result.with_map(
            map_of(without(atoms, lambda atom, n=number: (atom.number, atom.name) == (n, "O")), 1.5)
        )
        assert words in in_map.records([4])[0]["why"]
        fit = in_map.fits.peptide[4]
        assert fit == pytest.approx(in_map.repairs(4, "peptide").present.fit, abs=2e-3)
        assert fit < 0.15 if number == 4 else fit > 0.7


@pytest.mark.parametrize("entry", ["7cec", "3j6b", "3wap"])
def test_the_words_agree_with_the_mesh_in_real_maps(entry):
    folder = shared(f"maps/{entry}")
    result = full_check(next(folder.glob("model.*")), map=next(folder.glob("map.*")))
    heavy, fit, told = result.assessment.topology.heavy, result.fits, []
    for row, why in enumerate(result.columns(["why"])["why"]):
        if (none := "no density for this side chain" in why) or "It sits in density" in why:
            xyz = result.xyz[heavy[row, 5:][heavy[row, 5:] >= 0]]
            values, origin, spacing = result.map.box(xyz.mean(axis=0), 4)
            drawn = pc.Map(values, np.column_stack([spacing * np.eye(3), origin]))
            on_the_mesh = np.isclose(drawn.at(xyz), fit.contour(row), rtol=0.02)
            assert (((drawn.at(xyz) < fit.contour(row)) == none) | on_the_mesh).all(), (row, why)
            told.append(none)
    assert set(told) == {False, True}


def test_a_box_for_a_mesh_has_the_maps_values_in_the_models_frame(grid, whole):
    centre = XYZ[40] + grid.unit_cell.orthogonalize(gemmi.Fractional(2, -1, 1)).tolist()
    values, origin, spacing = whole.box(centre, 4)
    nodes = np.indices(values.shape).reshape(3, -1).T[::7]
    exact = [grid.tricubic_interpolation(gemmi.Position(*point)) for point in origin + spacing * nodes]
    assert origin + spacing * (np.array(values.shape) - 1) / 2 == pytest.approx(centre)
    assert np.corrcoef(values[tuple(nodes.T)], exact)[0, 1] > 0.995
    assert values.max() == pytest.approx(max(exact), rel=0.25)


@pytest.mark.parametrize(
    ("residue", "truth"),
    [
        ("PHE", {"chi1": -166, "chi2": 84}),
        ("SER", {"chi1": 70}),
        ("LEU", {"chi1": -170, "chi2": 68}),
        ("LYS", {"chi1": -170, "chi2": 170, "chi3": 70, "chi4": 175}),
        ("ARG", {"chi1": -175, "chi2": 170, "chi3": -70, "chi4": -85}),
    ],
)
def test_the_first_suggestion_is_refined_into_the_density(residue, truth):
    sequence = f"ALA ALA {residue} ALA ALA"
    result = full_check(table(peptide(sequence)), map=map_of(peptide(sequence, {3: truth})))
    present, (first, *others) = result.repairs(2).present, result.suggest(2)
    periods = np.array([360, 180] if residue == "PHE" else 360)
    assert np.abs(wrap(np.subtract(first.chi[: len(truth)], list(truth.values())), periods)).max() < 12
    assert (result.repairs(2).offered, result.with_map(None).repairs(2).offered) == (first, None)
    assert first.fit > max(0.6, present.fit)
    assert first.chance > present.chance
    for each in (first, *others):
        xyz = result.xyz.copy()
        xyz[each.atoms] = each.xyz
        (record,) = result.moved(xyz).records([2])
        assert record["sidechain_fit"] == pytest.approx(each.fit, abs=0.03)
        assert record["category"] == "favored" or each is not first


@pytest.mark.parametrize(("truth", "name"), [((-25, 38), "Cg_exo"), ((28, -35), "Cg_endo")])
def test_the_map_picks_a_prolines_pucker(truth, name):
    built, real = (peptide("ALA ALA PRO ALA ALA", {3: {"chi1": a, "chi2": b}}) for a, b in ((2, -2), truth))
    assert full_check(table(built), map=map_of(real, 1.6)).suggest(2)[0].name == name


@pytest.mark.parametrize("residue", ["LYS", "PHE", "SER"])
def test_where_there_is_no_density_the_ranking_is_as_without_a_map(residue):
    atoms = peptide(f"ALA ALA {residue} ALA ALA", {3: {"chi1": 0}})
    stub = without(atoms, lambda atom: at(3)(atom) and atom.name not in ("N", "CA", "C", "O", "CB"))
    blind, in_map = (full_check(table(atoms), map=each).suggest(2) for each in (None, map_of(stub)))
    assert {each.name: each.chance for each in in_map}[blind[0].name] == pytest.approx(blind[0].chance, abs=0.15)
    assert in_map[0].chance == pytest.approx(blind[0].chance, abs=0.15)
    assert max(each.fit for each in in_map) < 0.2


@pytest.mark.parametrize(("residue", "angles"), [("TRP", {"chi1": -105}), ("PHE", {"chi1": 120, "chi2": 0})])
def test_an_outlier_in_good_density_is_not_taken_out_of_it(residue, angles):
    atoms = peptide(f"ALA ALA {residue} ALA ALA", {3: angles})
    result = full_check(table(atoms), map=map_of(atoms, 1.6))
    repairs = result.repairs(2)
    assert result.records()[2]["category"] != "favored"
    assert repairs.offered is None or repairs.offered.fit > 0.4
    assert all(each.harm for each in repairs.suggestions if each.fit < 0.15)
    assert min(each.fit for each in repairs.suggestions) < 0.15


def test_a_peptide_is_turned_into_its_density():
    real = peptide("ALA " * 9, {number: {"phi": -63, "psi": -42} for number in range(1, 10)})
    truth = full_check(table(real))
    result = truth.moved(flipped(truth, [4])).with_map(map_of(real))
    present, first = result.repairs(4, "peptide").present, result.repairs(4, "peptide").offered
    oxygen = peptide_atoms(truth, 4)[2]
    assert first.name == "flip"
    assert present.fit < 0.25 < 0.6 < first.fit
    assert first.xyz[first.atoms == oxygen][0] == pytest.approx(truth.xyz[oxygen], abs=0.2)


def test_a_cure_is_refined_to_where_the_map_and_not_the_trace_has_it():
    real = full_check(table(peptide("ALA " * 9)))
    first, *turned, second = peptide_atoms(real, 4)
    xyz = real.xyz.copy()
    xyz[turned] = rotate(xyz[None, turned], xyz[None, first], xyz[None, second], np.array([24.0]))[0]
    tilted = map_of([replace(atom, xyz=tuple(point)) for atom, point in zip(peptide("ALA " * 9), xyz, strict=True)])
    wrong = real.moved(flipped(real, [4]))
    blind, refined = (wrong.with_map(each).suggest(4, "peptide")[0] for each in (None, tilted))
    misses = [np.linalg.norm(each.xyz[each.atoms == turned[1]] - xyz[turned[1]]) for each in (refined, blind)]
    assert misses[0] < min(0.45, 0.8 * misses[1])
    assert refined.bits >= 0
