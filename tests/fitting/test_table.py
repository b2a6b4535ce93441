import gzip

import numpy as np
import pytest

import phisical_core as pc
from phisical_core.chemistry import AMINO_ACIDS, TERMS
from phisical_core.cli import main
from phisical_core.fitting.table import read_table
from phisical_core.fitting.training import histograms

from support import peptides

HEADER = "entry,chain,residue,prepro,omega,phi,psi,chi1,chi2,chi3,chi4,chi5\n"
TABLE = HEADER + "1abc,A,SER,1,179.5,-79.9,149.3,-57.6,,,,\n1abc,B,GLY,0,,80.0,-10.5,,,,,\n"
SAVED_AS = {
    "plain": TABLE,
    "bom and crlf": "\ufeff" + TABLE.replace("\n", "\r\n"),
    "semicolons and decimal commas": TABLE.replace(",", ";").replace(".", ","),
    "tabs": TABLE.replace(",", "\t"),
    "titles and blank rows": "Residue angles, 2024\n\n" + TABLE.replace("\n", "\n,,,\n"),
    "a title that names the angles": "Angles of each residue: omega, phi and psi\n" + TABLE,
    "header case and spaces": TABLE.replace(HEADER, HEADER.title().replace(",", " , ")),
    "true and false": TABLE.replace("SER,1", "ser,TRUE").replace("GLY,0", "Gly,False"),
    "quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in TABLE.splitlines()),
    "repeated header": TABLE + HEADER,
}


def read(tmp_path, content, name="angles.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(tmp_path / name)


@pytest.mark.parametrize("form", [*SAVED_AS, "gzip"])
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, form):
    data = read(tmp_path, SAVED_AS[form]) if form in SAVED_AS else read(tmp_path, gzip.compress(TABLE.encode()), "a.gz")
    assert [AMINO_ACIDS[restype] for restype in data.restypes] == ["SER", "GLY"]
    np.testing.assert_allclose(data.angles[:4].T, [[179.5, -79.9, 149.3, -57.6], [np.nan, 80, -10.5, np.nan]], 1e-6)
    assert (data.prepro.tolist(), data.chains, data.left_out) == ([1, 0], ("1abc A", "1abc B"), {})


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (TABLE.replace("-79.9", "minus"), "line 2: phi .* 'minus'"),
        (TABLE.replace("80.0", "800"), "line 3: phi .* '800'"),
        (TABLE.replace("GLY,0", "GLY,2"), "line 3: prepro .* '2'"),
        (TABLE.replace("-79.9", "-79,9"), "line 2 has 13 cells"),
        (TABLE[:-8], "line 3 has 7 cells"),
        (TABLE.replace("1abc,B", '"1abc,B'), "line 3: unexpected end"),
        (TABLE.replace("psi", "y"), "line 1: .* no column psi"),
        (TABLE.replace("chain", "phi"), "line 1: .* two columns named phi"),
        (HEADER + "1abc,A,GLY,0,3.14,1.4,-0.2,,,,,\n" * 200, "not radians"),
        (TABLE.encode("utf-16"), "UTF-8"),
        (TABLE.replace("prepro", "next"), "line 1: .* no column prepro"),
        ("", "no line names the columns"),
    ],
    ids=range(12),
)
def test_a_flaw_is_named(tmp_path, content, words):
    with pytest.raises(pc.PhisicalError, match=f"angles.csv: .*{words}"):
        read(tmp_path, content)


def test_unreadable_files_are_named(tmp_path):
    with pytest.raises(pc.PhisicalError, match="truncated"):
        read(tmp_path, gzip.compress(TABLE.encode())[:-12], "angles.csv.gz")
    with pytest.raises(pc.PhisicalError, match=r"absent\.csv: cannot read"):
        read_table(tmp_path / "absent.csv")


def test_the_report_of_check_is_a_training_table(tmp_path):
    sequence = "ALA SER MET VAL PRO LEU GLY"
    atoms = peptides.with_conformers(peptides.peptide(sequence), peptides.peptide(sequence, {2: {"chi1": 60}}))
    atoms = peptides.change(atoms, peptides.at(3), residue="MSE")
    atoms = peptides.change(atoms, peptides.at(6, "CD1", "CD2"), name=lambda atom: f"CD{3 - int(atom.name[2])}")
    main(["check", str(peptides.write(tmp_path / "model.pdb", atoms)), "-o", str(tmp_path / "report.csv")])
    data = read_table(tmp_path / "report.csv")
    assert [AMINO_ACIDS[restype] for restype in data.restypes] == ["ALA", "VAL", "PRO", "GLY"]
    assert sorted(data.left_out.values()) == [1, 1, 2]
    np.testing.assert_array_equal(data.prepro, [0, 1, 0, np.nan])
    assert data.angles[TERMS.index("chi1"), 1] == pytest.approx(177, abs=0.2)
    assert data.chains == ("model.pdb A",)


def test_a_mistyped_name_is_shown_with_its_line(tmp_path):
    data = read(tmp_path, TABLE.replace("GLY", "GLY."))
    assert data.left_out == {"not one of the 20 amino acids (first on line 3: 'GLY.')": 1}


@pytest.mark.parametrize(
    ("columns", "cells", "kept"),
    [
        ("swapped_methyls", ["1", "0", "0"], [2, 3]),
        ("category,note,swapped_methyls", ["favored,,True", "favored,any words,False", "favored,,False"], [2, 3]),
        ("check", ["backbone", "chirality", "chirality"], [1]),
        ("note", ["my own", "my own", ""], [1, 2, 3]),
        # A report of release 1.0.0.
        (
            "category,note",
            ['favored,"methyls named against the convention, scored as if swapped"', "favored,", "favored,missing OG"],
            [2, 3],
        ),
    ],
)
def test_rows_whose_angles_would_mislead_are_left_out(tmp_path, columns, cells, kept):
    rows = [f"1abc,A,{name},0,180,-60,-40,{chi},,,,," for chi, name in enumerate(["VAL", "VAL", "SER"], 1)]
    data = read(tmp_path, "\n".join([f"{HEADER.strip()},{columns}", *map(str.__add__, rows, cells)]))
    assert data.angles[TERMS.index("chi1")].tolist() == kept
    assert data.left_out.total() == 3 - len(kept)


def test_histograms_bin_from_minus_180_with_the_first_term_on_the_first_axis():
    found = histograms("ALA", np.array([[180.0, np.nan], [-179.5, 300.5], [10.5, 3.0]]))
    assert np.flatnonzero(found["omega"]).tolist() == [359]
    assert np.argwhere(found["phi,psi"]).tolist() == [[0, 95], [60, 91]]
    assert (found["phi"].dtype, found["phi,psi"].dtype, found["omega,psi"].sum()) == (np.uint32, np.uint16, 1)
