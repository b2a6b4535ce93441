import csv
import io
import json

import numpy as np
import pytest

from phisical_core.palette import CATEGORY_COLORS, MARKER_COLOR, SHADES, rgb, shades
from phisical_core.reports.formats import save_results
from phisical_core.reports.text import report_text
from phisical_core.result import full_check
from phisical_core.wording import odds

from support.peptides import change, flawed, table

RESULT = full_check(table(flawed()))


def test_the_text_opens_with_the_summary_and_lists_mistakes_first():
    text = report_text(RESULT)
    assert text.isascii()
    assert text.startswith("atoms: 21 of 21 residues scored")
    assert "not MolProbity's" in text
    assert RESULT.bits[20] < RESULT.bits[13]
    assert text.index("LEU A 11  wrong rotamer") < text.index("PHE A 14  wrong rotamer") < text.index("ALA A 21")
    assert "Conformation by PhiSiCal" in text


def test_json_and_csv_hold_the_records(tmp_path):
    for name in ("rows.json", "rows.csv"):
        save_results([RESULT, RESULT], tmp_path / name)
    structures = json.loads((tmp_path / "rows.json").read_text())["structures"]
    assert structures == [{"source": "atoms", "summary": RESULT.summary(), "residues": RESULT.records()}] * 2
    lines = list(csv.DictReader(io.StringIO((tmp_path / "rows.csv").read_text())))
    assert [float(line["bits"]) for line in lines] == [row["bits"] for row in RESULT.records()] * 2
    assert (lines[0]["omega"], lines[14]["prepro"], lines[0]["source"]) == ("", "1", "atoms")


def test_users_text_stays_text(tmp_path):
    result = full_check(table(change(flawed(), chain='=SUM(1,"2")', segment="\x1b[2J\n")))
    save_results([result], tmp_path / "rows.csv")
    with (tmp_path / "rows.csv").open(newline="") as file:
        assert {line["chain"] for line in csv.DictReader(file)} == {'\'=SUM(1,"2")'}
    assert "\x1b" not in report_text(result)


@pytest.mark.parametrize(
    ("bits", "words"), [(-11.53, "1 in 3,000"), (-4, "1 in 16"), (2.5, "5.7 to 1"), (-900, "trillion")]
)
def test_odds_in_words(bits, words):
    assert words in odds(bits)


# Machado, Oliveira and Fernandes (2009), on linear RGB.
VISION = {
    "typical": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


@pytest.mark.parametrize("vision", VISION)
def test_colours_stay_apart_from_each_other_and_from_the_background(vision):
    colors = np.array([rgb(color) for color in (*CATEGORY_COLORS.values(), MARKER_COLOR, "#000000", "#ffffff")])
    seen = 255 * np.clip((colors / 255) ** 2.2 @ np.transpose(VISION[vision]), 0, 1) ** (1 / 2.2)
    assert np.linalg.norm(seen[:, None] - seen, axis=2)[np.triu_indices(len(seen), 1)].min() > 55


def test_the_scale_passes_through_the_outlier_colour_and_ends_level():
    found = SHADES[shades(np.array([-4, -8, -99, np.nan]), "compression")].tolist()
    assert [tuple(found[0]), tuple(found[3])] == [rgb(CATEGORY_COLORS["outlier"]), rgb(CATEGORY_COLORS["unscored"])]
    assert found[1] == found[2] != found[0]
