import numpy as np
import pytest

from phisical_core import PhisicalError
from phisical_core.kinds import KINDS
from phisical_core.learning import read_labels

TABLE = """structure,chain,number,icode,family,peptide,sidechain,true_chi1,true_chi2
one,A,-4,,f,flipped,wrong,-65.5,
one,NA,5,B,f,,right,170,60
two,a,7,,,isomer,,,
"""
FORMS = {
    "plain": TABLE,
    "semicolons and decimal commas": TABLE.replace(",", ";").replace(".", ","),
    "tabs": TABLE.replace(",", "\t"),
    "capitals": TABLE.replace("structure,chain", "Structure,CHAIN").replace("flipped,wrong", "Flipped,WRONG"),
    "words for names": TABLE.replace("true_chi1", "True Chi1"),
    "blank rows and a title": "\ufeffLabels, by structure and chain\r\n\r\n"
    + TABLE.replace("\n", "\r\n,,,,,,,,\r\n\r\n"),
    "a data frame's": TABLE.replace("two,a,7,,,isomer,,,", "two,a,7.0,NA,NA,isomer,NA,NA,NA"),
}


def read(tmp_path, text):
    (tmp_path / "labels.csv").write_bytes(text.encode())
    return read_labels(tmp_path / "labels.csv", KINDS)


@pytest.mark.parametrize("form", FORMS)
def test_labels_read_alike_however_they_were_saved(tmp_path, form):
    one, two = read(tmp_path, FORMS[form]).values()
    assert (one.family, one.lines) == ("f", {("A", -4, ""): 0, ("NA", 5, "B"): 1})
    assert (two.family, two.lines) == ("two", {("a", 7, ""): 0})
    assert one.labels["peptide"].tolist() == ["flipped", "", ""]
    assert one.labels["sidechain"].tolist() == ["wrong", "right", ""]
    np.testing.assert_array_equal(one.labels["true_chi1"], [-65.5, 170, np.nan])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("isomer", "cis", "line 4: peptide must be right, flipped, isomer or empty, not 'cis'"),
        (",7,", ",1.000,", "line 4: number must be a whole number"),
        ("170", "trans", "line 3: true_chi1 must be"),
        ("number", "resi", "line 1: the header has no column number"),
    ],
)
def test_a_bad_label_is_named_by_its_line(tmp_path, old, new, message):
    with pytest.raises(PhisicalError, match=f"labels.csv: {message}"):
        read(tmp_path, TABLE.replace(old, new))
