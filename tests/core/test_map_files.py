"""Maps as programs really write them. Each gives the map of its clean twin."""

import gemmi
import numpy as np
import pytest

import phisical_core as pc
from phisical_core.maps import read_difference_map
from phisical_core.result import full_check

from support.density import coefficients, crystal_of, grid_of
from support.mrc import patched, write_mrc
from support.peptides import peptide, table
from support.places import shared

ATOMS = peptide("ALA LEU PHE ASP SER LEU VAL LYS")
XYZ = np.array([atom.xyz for atom in ATOMS])
ANYWHERE = np.vstack([XYZ, np.random.default_rng(0).uniform(-60, 60, (200, 3))])
RECTANGULAR, MONOCLINIC = (31.0, 36.0, 42.0, 90.0, 90.0, 90.0), (31.0, 36.0, 42.0, 90.0, 104.0, 90.0)
SMALL = np.random.default_rng(4).integers(0, 120, (5, 6, 7))


def by_gemmi(grid, points=ANYWHERE):
    return pytest.approx([grid.interpolate_value(gemmi.Position(*point)) for point in points], abs=2e-3)


def fits(result):
    return np.array(list(result.columns(["backbone_fit", "sidechain_fit"]).values()), float)


def asymmetric_unit(path, structure, listed):
    """With the number of the standard setting, as Coot (which lists the operators) and cctbx write it."""
    grid, group = grid_of(structure, 2.5), structure.find_spacegroup()
    stop = np.ceil(np.array(gemmi.find_asu_brick(group).get_extent().maximum.tolist()) * grid.shape).astype(int) + 1
    values = grid.array[tuple(map(slice, stop))]
    write_mrc(path, values, structure.cell.parameters, grid.shape, axes=(2, 1, 3), group=group.number)
    records = "".join(each.triplet().replace(",", ", ").ljust(80) for each in group.operations()).encode() * listed
    return patched(path, 24, np.int32(len(records)).tobytes(), records), grid


@pytest.mark.parametrize("listed", [True, False])
@pytest.mark.parametrize(
    ("group", "cell"),
    [
        *((group, RECTANGULAR) for group in ("P 2 21 21", "P 21 2 21", "P 21 21 2", "P 21 2 2", "C 2 2 21")),
        *((group, MONOCLINIC) for group in ("I 1 2 1", "C 1 2 1", "A 1 2 1", "P 1 21 1")),
        ("R 3:R", (40.0, 40.0, 40.0, 80.0, 80.0, 80.0)),
    ],
)
def test_an_asymmetric_unit_in_any_setting_gives_the_whole_crystal(tmp_path, group, cell, listed):
    path, grid = asymmetric_unit(tmp_path / "a.map", crystal_of(ATOMS, cell, group), listed)
    assert pc.read_map(path).at(ANYWHERE) == by_gemmi(grid)


def test_the_wrong_setting_that_a_viewer_gives_yields_to_the_models_and_the_right_one_does_not(tmp_path):
    structure, mislabelled = (crystal_of(ATOMS, RECTANGULAR, each) for each in ("P 2 21 21", "P 21 21 2"))
    right = pc.read_map(asymmetric_unit(tmp_path / "a.map", structure, True)[0])
    wrong = right.in_crystal(full_check(mislabelled).assessment.topology.atoms.crystal)
    assert wrong.at(XYZ) != pytest.approx(right.at(XYZ), abs=0.1)
    expected = pytest.approx(fits(full_check(table(ATOMS), map=right)), abs=1e-3, nan_ok=True)
    assert fits(full_check(structure, map=wrong)) == expected
    assert fits(full_check(mislabelled, map=right)) == expected


@pytest.mark.parametrize("extra", [0, 1])
def test_a_rectangular_p1_crystal_repeats_and_a_box_cut_from_it_does_not(tmp_path, extra):
    structure = crystal_of(ATOMS, RECTANGULAR, "P 1")
    coefficients(structure).write_to_file(str(tmp_path / "a.mtz"))
    grid = grid_of(structure)
    path = write_mrc(tmp_path / "a.map", np.pad(grid.array, (0, extra), "wrap"), RECTANGULAR, grid.shape)
    assert np.isnan(pc.read_map(path).at(XYZ)).any()
    expected = fits(full_check(structure, map=tmp_path / "a.mtz"))
    assert fits(full_check(structure, map=path)) == pytest.approx(expected, abs=1e-3, nan_ok=True)

    steps = np.divide(RECTANGULAR[:3], grid.shape)
    start = np.floor((XYZ[: len(XYZ) // 2].min(axis=0) - 3) / steps).astype(int)
    size = np.ceil((XYZ[: len(XYZ) // 2].max(axis=0) + 1) / steps).astype(int) - start
    part = np.roll(grid.array, -start, (0, 1, 2))[tuple(map(slice, size))]
    found = fits(full_check(structure, map=write_mrc(path, part, (*steps * size, 90, 90, 90), size, start=start)))
    assert np.isfinite(found[0, :3]).all()
    assert np.isnan(found[0, -2:]).all()


@pytest.mark.parametrize(
    ("word", "data", "kind", "offset"),
    [
        (25, np.array([1, 1016178642], "<i4"), "<f4", 0),  # a checksum in the place of the skew
        (53, np.zeros(2, "<i4"), "<f4", 0),  # no MAP
        (53, np.zeros(2, ">i4"), ">i2", 0),
        (8, np.zeros(2, "<i4"), "<f4", 0),  # no sampling
        (20, np.array([0, 255], "<f4"), "<u1", 130),  # the stated range
        (20, np.array([-60, 60], "<f4"), "<i1", -60),
    ],
)
def test_old_and_careless_headers(tmp_path, word, data, kind, offset):
    cell, options = (10, 12, 14, 90, 90, 90), {"start": (1, 2, 3), "axes": (2, 3, 1), "kind": kind}
    path = write_mrc(tmp_path / "a.mrc", SMALL + offset, cell, SMALL.shape, **options)
    assert pc.read_map(patched(path, word, data.tobytes())).at([[4, 8, 12], [6, 6, 6]]) == pytest.approx(
        np.array([SMALL[1, 2, 3], SMALL[2, 1, 0]]) + offset
    )


@pytest.fixture(scope="module")
def structure():
    return crystal_of(ATOMS, MONOCLINIC, "I 1 2 1")


@pytest.fixture(scope="module")
def grid(structure):
    return grid_of(structure, 3)


def saved(mtz, folder):
    mtz.write_to_file(str(folder / "a.mtz"))
    return folder / "a.mtz"


@pytest.mark.parametrize("suffix", ["_1", "_no_fill_2"])
def test_numbered_labels(tmp_path, structure, grid, suffix):
    mtz = coefficients(structure, 3, (f"FOFCWT{suffix}", f"PHFOFCWT{suffix}"))
    mtz.copy_column(-1, mtz.columns[3], [f"PHFOFCWT{suffix}"])
    mtz.columns[5].label, mtz.columns[6].label = f"2FOFCWT{suffix}", f"PH2FOFCWT{suffix}"
    mtz.array[:, 3] /= 10
    assert pc.read_map(path := saved(mtz, tmp_path)).at(ANYWHERE) == by_gemmi(grid)
    assert 10 * read_difference_map(path).at(ANYWHERE) == by_gemmi(grid)


def test_the_only_amplitude_and_phase_are_used_with_their_figure_of_merit(tmp_path, structure, grid):
    mtz = coefficients(structure, 3, ("FP", "PHIB"))
    assert pc.read_map(saved(mtz, tmp_path)).at(ANYWHERE) == by_gemmi(grid)
    mtz.add_column("FOM", "W").array[:] = 0.5
    assert 2 * pc.read_map(saved(mtz, tmp_path)).at(ANYWHERE) == by_gemmi(grid)
    mtz.add_column("F2", "F")
    with pytest.raises(pc.PhisicalError, match="among FP PHIB FOM F2"):
        pc.read_map(saved(mtz, tmp_path))


def test_the_cell_is_that_of_the_columns_data_set(tmp_path, structure, grid):
    mtz = coefficients(structure, 3)
    mtz.cell = mtz.datasets[0].cell = gemmi.UnitCell(33, 35, 44, 90, 101, 90)
    mtz.add_dataset("refined").cell = structure.cell
    mtz.columns[3].dataset_id = mtz.columns[4].dataset_id = 1
    assert pc.read_map(saved(mtz, tmp_path)).at(ANYWHERE) == by_gemmi(grid)


def test_a_setting_with_operators_and_no_name(tmp_path):
    """P 21 21 21 with its origin an eighth of `a` away."""
    mtz = coefficients(crystal_of(ATOMS, RECTANGULAR, "P 21 21 21"), 3)
    grid = mtz.transform_f_phi_to_map("FWT", "PHWT", sample_rate=12)
    mtz.array[:, 4] += 360 * mtz.array[:, 0] / 8
    content, change = saved(mtz, tmp_path).read_bytes(), gemmi.Op("x+1/8,y,z")
    at = content.rindex(b"SYMINF")
    records = ["SYMINF   4  4 P     0 'No.19' PG222"]
    records += [f"SYMM {(change * each * change.inverse()).triplet().upper()}" for each in mtz.spacegroup.operations()]
    (path := tmp_path / "a.mtz").write_bytes(
        content[:at] + "".join(r.ljust(80) for r in records).encode() + content[at + 400 :]
    )
    assert gemmi.read_mtz_file(str(path)).spacegroup is None
    expected = [grid.interpolate_value(gemmi.Position(*point)) for point in ANYWHERE]
    assert np.corrcoef(pc.read_map(path).at(ANYWHERE + np.array([31 / 8, 0, 0])), expected)[0, 1] > 0.99


CELL = "".join(
    f"_cell.{name} {value}\n"
    for name, value in zip(
        ["length_a", "length_b", "length_c", "angle_alpha", "angle_beta", "angle_gamma"], MONOCLINIC, strict=True
    )
)
NAME = "_symmetry.space_group_name_H-M 'I 1 2 1'\n"
OPERATORS = "loop_\n_space_group_symop.operation_xyz\nx,y,z -x,y,-z x+1/2,y+1/2,z+1/2 '-x+1/2, y+1/2, -z+1/2'\n"


def loop(*labels):
    return "loop_\n" + "".join(f"_refln.{each}\n" for each in ("index_h", "index_k", "index_l", *labels))


@pytest.mark.parametrize(
    "start",
    [
        "# a licence\n\n" * 500 + f"data_a\n{CELL}{NAME}{loop('pdbx_FWT', 'pdbx_PHWT')}",
        f"data_a\n{CELL}_space_group.name_H-M_alt 'I 1 2 1'\n_space_group.IT_number 5\n{loop('pdbx_FWT', 'pdbx_PHWT')}",
        f"data_a\n{CELL}_space_group.name_Hall 'I 2y'\n{loop('pdbx_FWT', 'pdbx_PHWT')}",
        f"data_a\n{CELL}_space_group.name_H-M_alt ?\n{OPERATORS}{loop('pdbx_FWT', 'pdbx_PHWT')}",
        f"data_a\n{CELL}{NAME}{loop('F_meas_au')}1 1 0 5\ndata_b\n{loop('F_meas_au', 'phase_meas')}",
    ],
    ids=["comments", "name", "Hall", "operators", "later block"],
)
def test_mmcif_coefficients(tmp_path, structure, grid, start):
    rows = "".join("{:.0f} {:.0f} {:.0f} {:.4f} {:.3f}\n".format(*row) for row in coefficients(structure, 3).array)
    (path := tmp_path / "a.cif").write_text(start + rows)
    assert pc.read_map(path).at(ANYWHERE) == by_gemmi(grid)


def test_mmcif_offers_the_labels_of_the_block_with_phases_and_names_a_missing_space_group(tmp_path):
    phased = f"data_b\n{loop('F_meas_au', 'F_calc', 'phase_calc')}1 1 0 5 5 90\n"
    (path := tmp_path / "a.cif").write_text(f"data_a\n{CELL}{loop('F_meas_au')}1 1 0 5\n{phased}")
    with pytest.raises(pc.PhisicalError, match="among F_meas_au F_calc phase_calc"):
        pc.read_map(path)
    with pytest.raises(pc.PhisicalError, match="no space group"):
        pc.read_map(path, "F_meas_au,phase_calc")


@pytest.mark.parametrize("name", ["word25", "no_map_word", "unsigned_bytes", "no_sampling", "nan_outside"])
def test_real_cryo_em_maps_with_odd_headers(name):
    clean = full_check(shared("maps/3j6b/model.pdb.gz"), map=shared("maps/3j6b/map.mrc"))
    found = fits(clean.with_map(shared(f"cases/maps/{name}.mrc.gz")))
    assert np.isfinite(found[0]).sum() == 195
    assert np.nanmax(np.abs(found - fits(clean))) < (0.02 if name != "nan_outside" else 0.1)


@pytest.mark.parametrize(
    ("model", "name", "tolerance"),
    [
        ("cases/maps/p22121.pdb.gz", "p22121_coot.map.gz", 0.02),
        ("cases/maps/cell_p1.pdb.gz", "cell_p1.ccp4", 0.05),
        ("cases/maps/cell_p1.pdb.gz", "phases_in_block_2.cif", 0.05),
        ("cases/maps/cell_p1.pdb.gz", "f_phi.mtz", 0.1),
    ],
)
def test_real_crystals_in_odd_files(model, name, tolerance):
    """All are 6NEY, at several resolutions."""
    clean = fits(full_check(shared("cases/maps/p22121.pdb.gz"), map=shared("cases/maps/p22121.mtz")))[0]
    found = fits(full_check(shared(model), map=shared(f"cases/maps/{name}")))[0]
    assert len(found) == 125
    assert np.abs(found - clean).mean() < tolerance


def test_real_maps_that_are_read_and_do_not_fit():
    result = full_check(shared("maps/3j6b/model.pdb.gz"), map=shared("cases/maps/half_voxel.mrc.gz"))
    assert "is 1.2 A out of register" in result.summary()["map"]["message"]
    with pytest.raises(pc.PhisicalError, match="does not belong"):
        full_check(next(shared("maps/5c11").glob("model.*")), map=shared("cases/maps/primitive.mtz"))
