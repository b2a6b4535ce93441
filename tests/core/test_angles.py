import numpy as np
import pytest

import phisical_core as pc
from phisical_core.chemistry import METHYL_TWINS, PLANAR_TWINS, terms_of

from support.compare import assert_same_scores
from support.peptides import ALL_TWENTY, at, change, flawed, peptide, rows, shifted, table, without

BITS = ("bits", "bits_low", "bits_high", "sidechain_bits", "guanidinium_bits")


def bits(found):
    return pytest.approx([row[name] for row in found for name in BITS], abs=2e-3)


def swapped(atoms, residue):
    second = (PLANAR_TWINS | METHYL_TWINS)[residue]
    other = {second: second[:-1] + "1", second[:-1] + "1": second}
    return change(atoms, lambda atom: atom.residue == residue, name=lambda atom: other.get(atom.name, atom.name))


@pytest.mark.parametrize("seed", range(3))
def test_random_torsions_are_measured_back(seed):
    random, sequence = np.random.default_rng(seed), ALL_TWENTY.split()
    wanted = {
        number: {term: random.uniform(-179, 179) for term in terms_of(name)[: 3 if name == "PRO" else None]}
        for number, name in enumerate(sequence, 1)
    }
    for row in rows(peptide(ALL_TWENTY, wanted))[1:-1]:
        assert {term: row[term] for term in wanted[row["number"]]} == pytest.approx(wanted[row["number"]], abs=0.2)


def test_chain_ends_lack_their_angles_and_are_scored_on_the_rest():
    first, *_, last = rows(peptide())
    assert [first["omega"], first["phi"], first["peptide_bits"], last["psi"], last["prepro"]] == [None] * 5
    assert first["bits"] == pytest.approx(pc.load_model("ALA").compression(first, "psi|prepro"), abs=1e-3)
    assert first["note"] == "no residue bonded before"


def test_prepro_marks_the_residue_before_a_proline():
    assert [row["number"] for row in rows(flawed()) if row["prepro"]] == [15]


@pytest.mark.parametrize("residue", [*PLANAR_TWINS, *METHYL_TWINS])
def test_swapped_names_change_no_score(residue):
    # Out of plane, so that the two atoms' torsions do not differ by just 180°.
    twin = (PLANAR_TWINS | METHYL_TWINS)[residue]
    atoms = shifted(peptide(f"ALA {residue} ALA"), (0.1, 0.1, 0.1), at(2, twin))
    before, after = rows(atoms), rows(swapped(atoms, residue))
    assert [row[name] for row in after for name in BITS] == bits(before)
    assert abs(after[1][terms_of(residue)[-1]] - before[1][terms_of(residue)[-1]]) > 100
    assert ("methyls" in after[1]["note"], before[1]["note"]) == (residue in METHYL_TWINS, "")


def test_a_mirror_image_of_d_amino_acids_scores_the_same():
    atoms = peptide("ALA LEU VAL PRO ILE ARG ASP")
    names = {"ALA": "DAL", "LEU": "DLE", "VAL": "DVA", "PRO": "DPR", "ILE": "DIL", "ARG": "DAR", "ASP": "DAS"}
    # The convention that names the methyls does not mirror.
    mirror = swapped(swapped(atoms, "LEU"), "VAL")
    mirror = rows(change(mirror, residue=lambda a: names[a.residue], xyz=lambda a: (-a.xyz[0], *a.xyz[1:])))
    assert [row[name] for row in mirror for name in BITS] == bits(rows(atoms))
    assert (mirror[1]["phi"], mirror[1]["note"]) == (
        pytest.approx(105, abs=0.2),
        "DLE scored as the mirror image of LEU",
    )


@pytest.mark.parametrize(
    "spoil",
    [
        lambda atoms: shifted(atoms, (60, 0, 0), at(3, "CD", "NE", "CZ", "NH1", "NH2")),
        lambda atoms: change(atoms, at(3, "CB"), xyz=(np.nan, 0, 0)),
        lambda atoms: change(atoms, at(3, "CG"), xyz=(np.inf, 0, 0)),
        lambda atoms: change(atoms, at(3, "CG"), xyz=next(filter(at(3, "CB"), atoms)).xyz),
    ],
    ids=["periodic box", "NaN", "infinity", "coincident"],
)
def test_an_impossible_side_chain_is_unscored_and_hides_no_backbone_outlier(spoil):
    atoms = peptide(angles={3: {"phi": 120, "psi": -60}})
    found, whole = rows(spoil(atoms)), rows(atoms)
    assert (found[2]["category"], found[2]["check"], found[2]["sidechain_bits"]) == ("outlier", "backbone", None)
    assert found[2]["backbone_bits"] == pytest.approx(whole[2]["backbone_bits"], abs=1e-3)
    assert found[2]["note"].startswith("side chain not scored: impossible bond")
    assert_same_scores(found[:2] + found[3:], whole[:2] + whole[3:])


def test_a_residue_whose_backbone_is_torn_is_unscored():
    found = rows(shifted(peptide(), (60, 0, 0), lambda atom: atom.number > 3 or at(3, "C", "O")(atom)))
    assert [row["category"] == "unscored" for row in found] == [False, False, True, False, False]
    assert found[2]["note"].startswith("impossible bond")


def test_all_zero_coordinates_score_nothing():
    assert pc.check(table(change(flawed(), xyz=(0, 0, 0)))).summary()["scored"] == 0


def test_a_cut_side_chain_keeps_the_angles_that_it_has():
    row = rows(without(peptide(), at(3, "NE", "CZ", "NH1", "NH2")))[2]
    assert (row["chi3"], row["rotamer"], row["note"]) == (None, "", "missing NE CZ NH1 NH2")
    assert row["sidechain_bits"] == pytest.approx(pc.load_model("ARG").compression(row, "chi1,chi2|phi,psi"), abs=1e-3)
