"""The chance that a side chain is built wrongly, on a real structure (1TII, which PyMOL ships)."""

import numpy as np
import pytest

from phisical_core.chemistry import AMINO_ACIDS, RESTYPES
from phisical_core.geometry import distances, unit, wrap
from phisical_core.kinds import KINDS
from phisical_core.kinds.sidechain import chance as sidechain
from phisical_core.kinds.sidechain.advice import sidechain_names, sidechain_sentences
from phisical_core.kinds.sidechain.chance import is_held
from phisical_core.kinds.sidechain.features import features_of
from phisical_core.mistakes import estimate_chances, load_weights
from phisical_core.result import full_check
from phisical_core.structure import Atoms, conformation_of, move, side_chain

from support.places import entry, shipped_with_pymol

_D_NAMES = "DAL DAR DSG DAS DCY DGN DGL GLY DHI DIL DLE DLY MED DPN DPR DSN DTH DTR DTY DVA"
_TWINS = {
    **{"ASP": ["OD"], "GLU": ["OE"], "ARG": ["NH"], "LEU": ["CD"], "VAL": ["CG"]},
    **{"PHE": ["CD", "CE"], "TYR": ["CD", "CE"]},
}


@pytest.fixture(scope="module")
def result():
    return full_check(shipped_with_pymol("1tii.pdb"))


@pytest.fixture(scope="module")
def chances(result):
    return estimate_chances(result.assessment.conformation, KINDS)


def table_of(conformation):
    """The atoms as columns, to be changed."""
    atoms = conformation.topology.atoms
    residues = {name: getattr(atoms.residues, name)[atoms.residue] for name in ("number", "chain", "model")}
    texts = {"name": atoms.name.astype("U4"), "residue": atoms.residues.name[atoms.residue].astype("U4")}
    return {**residues, **texts, "xyz": conformation.xyz.copy(), "altloc": atoms.altloc.copy()}


def chances_of(table):
    return estimate_chances(conformation_of(Atoms.from_columns(**table)), KINDS).sidechain


def with_atoms(table, residue, names, xyz, number=900):
    extra = {"name": names, "xyz": xyz, "residue": residue, "number": number, "chain": "Z", "model": 1, "altloc": ""}
    shape = {key: (len(names), *column.shape[1:]) for key, column in table.items()}
    return {key: np.concatenate([table[key], np.broadcast_to(extra[key], shape[key])]) for key in table}


def buried(conformation, *names):
    topology = conformation.topology
    alphas = conformation.xyz[topology.heavy[:, 1]]
    neighbours = (distances(alphas[:, None], alphas) < 10).sum(axis=1)
    return np.flatnonzero(np.isin(topology.restype, [RESTYPES[name] for name in names]) & (neighbours >= 18))


def turned(conformation, rows, degrees):
    xyz = conformation.xyz.copy()
    for row in rows:
        chain = side_chain(conformation, row)
        xyz[chain.atoms] = chain.turn(np.array([degrees[: len(chain.chi)]], float))[0]
    return xyz


def test_every_side_chain_with_rotamers_has_a_chance_and_few_are_named(chances):
    names = np.array(AMINO_ACIDS)[chances.conformation.topology.restype]
    assert np.array_equal(np.isnan(chances.sidechain), np.isin(names, ("ALA", "GLY", "PRO")))
    assert np.nanmin(chances.sidechain) >= 0
    assert np.mean(chances.sidechain >= 0.5) < 0.05


def test_the_shells_are_those_of_a_plain_sum_over_atoms(result):
    conformation = result.assessment.conformation
    topology, xyz = conformation.topology, conformation.xyz.astype(float)
    row = result.find("D", 10)  # Cys, whose SG has one other sulfur near it
    ((_, features),) = features_of(conformation, np.array([row]))
    own = topology.heavy[row, 5]
    others = np.setdiff1d(np.flatnonzero(topology.element == 16), own)
    squares = ((xyz[others] - xyz[own]) ** 2).sum(axis=1)
    radii = np.array([2.1, 2.7, 3.2, 3.7, 4.3, 5.1, 6.2]) ** 2
    expected = [np.interp(squares, radii[at - 1 : at + 1], [1, 0]).sum() for at in range(1, 7)]
    counts = (features.shells[0, 16, 9::10] + 0.5) ** 2 - 0.25
    assert expected[0] > 0.9
    assert counts[1:4].cumsum() == pytest.approx(expected[:3], abs=1e-3)


def test_a_row_has_the_same_findings_whichever_others_are_asked_for(chances):
    weights, rows = load_weights("sidechain", sidechain.VERSION), np.arange(700, 0, -37)
    found = sidechain.examine(chances.conformation, weights, rows)
    np.testing.assert_allclose(found, chances.findings["sidechain"][rows], atol=1e-3)


def test_a_disulfide_holds_both_its_cysteines_and_a_sulfur_too_near_holds_neither(chances):
    conformation = chances.conformation
    rows = np.flatnonzero(conformation.topology.restype == RESTYPES["CYS"])
    assert is_held(conformation, rows).all()
    sulfurs, xyz = conformation.topology.heavy[rows, 5], conformation.xyz.copy()
    pair = np.flatnonzero(distances(xyz[sulfurs], xyz[sulfurs[0]]) < 2.5)
    xyz[sulfurs[0]] += 0.4 * (xyz[sulfurs[pair[1]]] - xyz[sulfurs[0]])
    assert not is_held(move(conformation, xyz)[0], rows[pair]).any()

    # A bond's length apart they are bonded, however badly: here CB-SG-SG is 65 degrees.
    beta, sulfur = conformation.xyz[conformation.topology.heavy[rows[0], 4:6]]
    xyz, inward = conformation.xyz.copy(), unit(beta - sulfur)
    across = unit(np.cross(inward, np.cross(xyz[sulfurs[pair[1]]] - sulfur, inward)))
    xyz[sulfurs[pair[1]]] = sulfur + 2.03 * (np.cos(np.radians(65)) * inward + np.sin(np.radians(65)) * across)
    assert is_held(move(conformation, xyz)[0], rows[pair]).all()


@pytest.mark.parametrize(("name", "degrees"), [("THR", [180]), ("VAL", [180]), ("ILE", [180, 0]), ("LEU", [35, -140])])
def test_side_chains_built_backwards_are_named_and_mended(result, chances, name, degrees):
    conformation = result.assessment.conformation
    rows = buried(conformation, name)
    rows = rows[chances.sidechain[rows] < 0.1][:12]
    if name == "LEU":
        rows = rows[conformation.torsions.scored[3, rows] < 0]
    spoilt = result.moved(turned(conformation, rows, degrees))
    found = estimate_chances(spoilt.assessment.conformation, KINDS)
    named = rows[found.sidechain[rows] >= 0.5]
    assert len(named) >= 0.9 * len(rows) >= 4
    assert sidechain_names(found, named).count("backwards side chain") >= 0.8 * len(named)

    for row in named[:2]:
        best = spoilt.suggest(row)[0]
        assert abs(wrap(best.chi[0] - conformation.torsions.scored[3, row])) < 40


def test_the_sentence_is_the_builders(result):
    conformation = result.assessment.conformation
    row = next(row for row in buried(conformation, "THR") if 40 < conformation.torsions.scored[3, row] < 80)
    found = estimate_chances(move(conformation, turned(conformation, [row], [180]))[0], KINDS)
    assert sentences(found, np.array([row])) == ["Thr is probably built backwards (9 in 10)"]


def test_a_common_rotamer_in_the_wrong_place_is_named(chances):
    conformation = chances.conformation
    rows = buried(conformation, "PHE", "TYR", "TRP")
    rows = rows[conformation.torsions.scored[3, rows] < 0][::2]
    rows = rows[conformation.torsions.scored[3, rows] > -100]
    found = estimate_chances(move(conformation, turned(conformation, rows, [-115, 0]))[0], KINDS)
    assert np.mean(found.sidechain[rows] >= 0.5) >= 0.8
    assert set(sidechain_names(found, rows)) == {"wrong rotamer"}


def test_rigid_motion_changes_nothing(chances):
    table = table_of(chances.conformation)
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]
    table["xyz"] = table["xyz"] @ (rotation * np.linalg.det(rotation)) + [-310, 42, 777]
    np.testing.assert_allclose(chances_of(table), chances.sidechain, atol=1e-3)


def test_the_names_of_equivalent_atoms_change_nothing(chances):
    table = table_of(chances.conformation)
    names = table["name"].copy()
    for residue, stems in _TWINS.items():
        for stem in stems:
            for old, new in ("12", "21"):
                table["name"][(table["residue"] == residue) & (names == stem + old)] = stem + new
    assert np.count_nonzero(names != table["name"]) > 500
    np.testing.assert_allclose(chances_of(table), chances.sidechain, atol=1e-4)


def test_a_mirror_image_of_d_amino_acids_has_the_same_chances(chances):
    table = table_of(chances.conformation)
    codes = _D_NAMES.split()
    mirrored = dict(zip(AMINO_ACIDS, codes, strict=True))
    table["residue"] = np.array([mirrored.get(name, name) for name in table["residue"]])
    table["xyz"] *= [1, 1, -1]
    np.testing.assert_allclose(chances_of(table), chances.sidechain, atol=1e-4)


def test_waters_and_other_models_change_nothing(chances):
    table = table_of(chances.conformation)
    water = table["residue"] == "HOH"
    assert water.any()
    first = {key: column[~water] for key, column in table.items()}
    noise = np.random.default_rng(1).normal(0, 0.1, first["xyz"].shape)
    second = {**first, "model": first["model"] + 1, "xyz": first["xyz"] + noise}
    both = chances_of({key: np.concatenate([first[key], second[key]]) for key in first}).reshape(2, -1)
    np.testing.assert_allclose(both[0], chances.sidechain, atol=1e-4)
    assert np.nanmean(both[1]) > np.nanmean(both[0])


def test_each_conformer_is_judged_without_the_other(chances):
    conformation, table = chances.conformation, table_of(chances.conformation)
    row = buried(conformation, "THR")[0]
    atoms = conformation.topology.heavy[row, 5:7]
    order = np.insert(np.arange(len(conformation.xyz)), atoms.max() + 1, atoms)
    table = {key: column[order] for key, column in table.items()}
    table["altloc"][atoms], table["altloc"][atoms.max() + 1 : atoms.max() + 3] = "A", "B"
    table["xyz"][atoms.max() + 1 : atoms.max() + 3] = turned(conformation, [row], [180])[atoms]
    both = estimate_chances(conformation_of(Atoms.from_columns(**table)), KINDS)
    alone = estimate_chances(move(conformation, turned(conformation, [row], [180]))[0], KINDS)
    # The findings come before the chain's rate of mistakes, to which the other conformer adds.
    expected = [each.findings["sidechain"][row] for each in (chances, alone)]
    np.testing.assert_allclose(both.findings["sidechain"][row : row + 2], expected, atol=1e-3)
    first, second = both.sidechain[row : row + 2]
    assert first == pytest.approx(chances.sidechain[row], abs=0.05)
    assert second == pytest.approx(alone.sidechain[row], abs=0.05)
    assert abs(second - first) > 0.2


def test_missing_and_wild_atoms_give_no_chance_and_spoil_no_other(chances):
    conformation, table = chances.conformation, table_of(chances.conformation)
    rows = buried(conformation, "LEU")[:3]
    cut, lost, far = conformation.topology.heavy[rows]
    table["xyz"][lost[5]], table["xyz"][far[2]] = np.nan, 1e30
    found = chances_of({key: np.delete(column, cut[6:8], axis=0) for key, column in table.items()})
    assert set(np.flatnonzero(np.isnan(found) != np.isnan(chances.sidechain))) == set(rows)


def test_an_edit_gives_what_a_fresh_look_gives(chances):
    rng, now = np.random.default_rng(2), chances
    for row in rng.choice(np.flatnonzero(np.isfinite(chances.sidechain)), 4):
        xyz = turned(now.conformation, [row], rng.uniform(-180, 180, 5).tolist())
        xyz[now.conformation.topology.heavy[row - 20, :4]] += 0.2
        conformation = move(now.conformation, xyz)[0]
        assert conformation.topology is chances.conformation.topology
        before, now = now, estimate_chances(conformation, KINDS, now)
        np.testing.assert_allclose(
            now.findings["sidechain"], estimate_chances(conformation, KINDS).findings["sidechain"], atol=1e-3
        )
        assert np.count_nonzero(np.abs(now.findings["sidechain"] - before.findings["sidechain"])[:, 0] > 0.01) > 3


def test_disulfides_are_left_in_peace(chances):
    rows = np.flatnonzero(chances.conformation.topology.restype == RESTYPES["CYS"])
    assert len(rows) == 12
    assert chances.sidechain[rows].max() < 0.2


@pytest.mark.parametrize(
    ("residue", "atom", "length", "held"),
    [("ZN", "ZN", 2.1, True), ("MAN", "C1", 1.43, True), ("GOL", "C1", 1.43, False)],
)
def test_a_metal_or_a_link_holds_a_side_chain_and_a_clash_does_not(chances, residue, atom, length, held):
    conformation, table = chances.conformation, table_of(chances.conformation)
    rows = np.flatnonzero(conformation.topology.restype == RESTYPES["THR"])
    row = rows[
        (distances(conformation.xyz[conformation.topology.heavy[rows, 4], None], conformation.xyz) < 6)
        .sum(axis=1)
        .argmin()
    ]
    table["xyz"] = turned(conformation, [row], [180])
    beta, oxygen = table["xyz"][conformation.topology.heavy[row, 4:6]]
    partner = oxygen + length * (oxygen - beta) / np.linalg.norm(oxygen - beta)
    assert chances_of(table)[row] > 0.3
    assert (chances_of(with_atoms(table, residue, [atom], [partner]))[row] < 0.1) == held


@pytest.mark.parametrize("name", ["1a8o.pdb", "3c7f.pdb", "3h8g.pdb"])
def test_good_structures_with_metals_and_modified_residues_get_few_names(name):
    found = estimate_chances(full_check(entry(name)).assessment.conformation, KINDS).sidechain
    assert np.mean(found >= 0.5) < 0.05


def sentences(chances, rows):
    return sidechain_sentences(chances, chances.mistakes(rows))
