"""The HTML report, in a real browser."""

import io
import re
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

from phisical_core.cli import main
from phisical_core.plots import gallery
from phisical_core.reports import comparison_text, html_residues, save_comparison
from phisical_core.reports.formats import save_results
from phisical_core.result import compare, full_check
from phisical_core.wording import with_symbols

from support.browser import PHONE, Reader, chromium
from support.density import coefficients, crystal_of
from support.flips import flipped
from support.peptides import ALL_TWENTY, at, change, flawed, peptide, shifted, table, write
from support.places import entry, shipped_with_pymol
from support.predictions import write_prediction

HOSTILE = "</script><script>hijacked=1</script>"
CHAINS = [*"ABCDEFGHIJ", HOSTILE]
OUTLIER_AT = (70, -100)  # φ and ψ of ASN B 3, which has the plot to itself there


def report(path, *arguments, status=0):
    assert main(["check", *map(str, arguments), "-o", str(path), "-j", "1"]) == status
    return path


@pytest.fixture(scope="module")
def tab():
    with chromium() as browser:
        yield Reader(browser)


@pytest.fixture
def reader(tab):
    yield tab
    faults, tab.faults[:] = list(tab.faults), []
    assert not faults


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """Eleven chains of 21 residues, with B-factors of ten times the residue's number."""
    odd = peptide(ALL_TWENTY, {3: dict(zip(("phi", "psi"), OUTLIER_AT, strict=True))})
    chains = (
        change(shifted(odd if name == "B" else flawed(), (0, 0, 90 * n)), chain=name) for n, name in enumerate(CHAINS)
    )
    path = write(tmp_path_factory.mktemp("html") / "<b>&.cif", [atom for chain in chains for atom in chain])
    path.write_text(re.sub(r" 1 20 (\d+) ", r" 1 \g<1>0 \1 ", path.read_text()))
    return path


@pytest.fixture(scope="module")
def result(source):
    return full_check(source)


@pytest.fixture(scope="module")
def many(source):
    return report(source.with_name("many.html"), source)


def labels(result, wanted):
    return {str(result.label(row)) for row, record in enumerate(result.records()) if wanted(record)}


def test_users_text_stays_text_and_the_page_has_a_title(reader, many, source):
    page = reader.open(many)
    assert (page.title(), reader.texts("h1, h2")) == ("<b>&.cif – PhiSiCal", ["<b>&.cif", str(source)])
    assert f"LEU {HOSTILE} 11" in reader.choose(chain=HOSTILE)
    page.click(".line >> nth=1")
    page.click(".chosen .back")
    assert HOSTILE in page.inner_text(".tip:visible")
    assert not page.evaluate("window.hijacked")


def test_a_dot_is_named_and_leads_to_its_row_and_back(reader, many):
    page = reader.open(many)
    reader.choose(chain="A")  # which hides the residue
    spot = reader.spot(0, *(np.array(OUTLIER_AT) + 180) / 360)
    page.mouse.move(*spot)
    assert re.match(r"ASN B 3\n.*φ 70°, ψ −100°", page.inner_text(".tip:visible"), re.DOTALL)
    page.mouse.click(*spot)
    assert page.evaluate("document.activeElement.textContent") == "ASN B 3"
    assert 0 < page.locator(".chosen .line").bounding_box()["y"] < 900

    page.click(".chosen .back")
    assert page.inner_text(".tip:visible b") == "ASN B 3"
    # The other plot rings the same residue, the 24th of 231, and works likewise.
    ring, frame = (page.locator(f".charts {part}").nth(1).bounding_box() for part in (".ring", "svg"))
    assert (ring["x"] + ring["width"] / 2 - frame["x"]) / frame["width"] == pytest.approx(23 / 231, abs=0.02)
    reader.choose(chain="A")
    ring = page.locator(".charts .ring").nth(1).bounding_box()
    page.mouse.click(ring["x"] + ring["width"] / 2, ring["y"] + ring["height"] / 2)
    assert reader.texts(".chosen .opener") == ["ASN B 3"]


def test_a_printed_name_points_at_its_own_dot_and_touches_no_other(reader, many):
    page = reader.open(many)
    page.locator(".charts").evaluate("charts => charts.scrollIntoView()")
    names = page.eval_on_selector_all(
        ".charts .name",
        """names => names.map((name) => {
            const svg = name.ownerSVGElement, box = name.lastChild.getBBox(), covered = [];
            for (let x = box.x; x <= box.x + box.width; x++) for (let y = box.y; y <= box.y + box.height; y++)
                covered.push([...svg.querySelectorAll(".dots")].some((dots) => dots.isPointInFill({ x, y })));
            const { x, y } = new DOMPoint(name.firstChild.getPointAtLength(0).x, name.firstChild.getPointAtLength(0).y)
                .matrixTransform(svg.getScreenCTM());
            return [name.textContent, covered.includes(true), x, y];
        })""",
    )
    assert len(names) >= 3
    for name, covers_a_dot, x, y in names:
        page.mouse.move(x, y)
        assert (page.inner_text(".tip:visible b"), covers_a_dot) == (name, False)


def test_the_filters_and_the_search_find_just_what_is_asked_for(reader, many, result):
    reader.open(many)
    for filters, wanted in [
        ({"find": "A"}, lambda row: row["chain"] == "A"),
        ({"find": "B:3"}, lambda row: (row["chain"], row["number"]) == ("B", 3)),
        ({"find": "b3"}, lambda row: (row["chain"], row["number"]) == ("B", 3)),
        ({"find": "Leu 11"}, lambda row: row["number"] == 11),
        ({"find": "C 10-12"}, lambda row: row["chain"] == "C" and 10 <= row["number"] <= 12),
        ({"find": "model 1 chain D"}, lambda row: row["chain"] == "D"),
        ({"find": "cis"}, lambda row: row["isomer"] == "cis"),
        ({"chain": "E", "show": "favored"}, lambda row: (row["chain"], row["category"]) == ("E", "favored")),
        ({"show": "borderline"}, lambda row: row["borderline"]),
        ({"check": "peptide"}, lambda row: (row["peptide_bits"] or 0) < 0),
        ({"check": "sidechain", "show": "outlier"}, lambda row: (row["sidechain_bits"] or 0) < -4),
        ({"from": 25, "to": 45}, lambda row: row["number"] in (3, 4)),
    ]:
        assert set(reader.choose(**filters)) == labels(result, wanted) != set(), filters
    assert reader.choose(find="Z") == reader.choose(find="model 2") == []


def test_sorting_and_the_keyboard(reader, many):
    page = reader.open(many)
    page.click("th >> text=bits")
    bits = [float(text.replace("−", "-")) for text in reader.column("bits")]
    assert (len(bits), bits) == (100, sorted(bits))
    page.click("th >> text=residue")
    for first_new in ("PRO E 17", "GLY J 12"):
        page.focus("text=Show more")
        page.keyboard.press("Enter")
        assert page.evaluate("document.activeElement.textContent")[3:] == first_new[3:]
    assert (len(reader.texts(".opener")), page.is_visible("text=Show more")) == (231, False)
    page.keyboard.press("Enter")
    assert reader.texts("tbody:has(.details) .opener")[-1].endswith(" J 12")


def test_each_residue_is_drawn_at_its_angles_with_or_without_plots_of_its_own(reader, source, tmp_path, monkeypatch):
    for own_plots, title in ((gallery.OWN_PLOTS, "backbone: −"), (0, "φ/ψ of any Asn")):
        monkeypatch.setattr(gallery, "OWN_PLOTS", own_plots)
        page = reader.open(report(tmp_path / f"{own_plots}.html", source))
        reader.choose(find="B:3")
        if not page.locator(".details").count():
            page.click(".line")
        figure = page.locator(".details figure", has_text=title)
        dot, frame = (figure.locator(part).bounding_box() for part in ("circle", "svg"))
        across = (dot["x"] + dot["width"] / 2 - frame["x"]) / frame["width"]
        down = (dot["y"] + dot["height"] / 2 - frame["y"]) / frame["height"]
        assert (360 * across - 180, 180 - 360 * down) == pytest.approx(OUTLIER_AT, abs=1.5)
        assert sum(path.bounding_box()["width"] > 20 for path in figure.locator("path").all()) >= 2


def test_the_page_fits_a_phone(reader, many):
    page = reader.open(many, PHONE)
    assert page.locator(".details figure").count()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE[0]
    assert page.locator(".why td").first.bounding_box()["width"] > 0.8 * PHONE[0]


def test_printing_has_every_row_and_names_the_plots(reader, many, result, tmp_path):
    if not shutil.which("pdftotext"):
        pytest.skip("needs pdftotext")
    page = reader.open(many)
    (opened,) = reader.texts("tbody:has(.details) .opener")
    reader.choose(to=1000)  # all 231
    page.pdf(path=tmp_path / "printed.pdf")
    printed = subprocess.check_output(["pdftotext", "-layout", tmp_path / "printed.pdf", "-"], encoding="utf-8")
    assert all(f"{label} " in printed for label in labels(result, lambda row: row["chain"] != HOSTILE))
    assert "A cis peptide before a residue that is not proline" in printed  # on one line
    sheets = printed.split("\f")
    (with_plots,) = (sheet for sheet in sheets if "of any" in sheet and "bits" in sheet)
    assert with_plots.count(opened) >= 3
    assert "verdict" in sheets[2]
    assert len(reader.texts(".opener")) == 100


def test_a_batch_has_contents_and_tells_of_the_files_that_failed(reader, tmp_path):
    (tmp_path / "a-broken.pdb").write_text("not a structure")
    for name in "bcde":
        write(tmp_path / f"{name}.pdb", flawed() if name == "d" else peptide(ALL_TWENTY))
    path = report(tmp_path / "batch.html", *sorted(tmp_path.glob("*.pdb")), status=2)
    page = reader.open(path)
    assert reader.texts("nav h3") == ["4 structures checked, 1 file not"]
    assert re.match(r"a-broken.pdb\s*Not checked: no atoms found", page.inner_text("nav tbody tr"))
    page.click("nav th >> text=outlier")
    assert reader.texts("nav a")[::4] == ["d.pdb", "a-broken.pdb"]
    page.click("nav >> text=e.pdb")
    assert abs(page.locator("h2").last.bounding_box()["y"]) < 60
    page.locator("section").last.locator(".line", has_text="LEU").click()
    assert page.locator("section").last.locator(".details figure").count() >= 2
    names = re.findall(r'<template id="(.*?)"', path.read_text("utf-8"))
    assert len(names) == len(set(names))


def test_named_mistakes_come_first_and_reviewed_ones_give_way(reader, tmp_path):
    result = full_check(shipped_with_pymol("1tii.pdb"))
    rows = [result.find("D", number) for number in (26, 61)]
    result = result.moved(flipped(result, rows))
    assert set(rows) <= set(result.mistakes)
    save_results(
        [result.mark(rows[1], "<i>in density</i>").mark(rows[0], "in Coot", later=True)], tmp_path / "report.html"
    )

    page = reader.open(tmp_path / "report.html")
    turned, reviewed = map(str, result.labels(np.array(rows)))
    named = [str(label) for label in result.labels(result.mistakes)]
    assert reader.texts(".card >> nth=0 >> b") == [str(len(named))]
    shown = reader.texts(".opener")[: len(named) - 1]
    assert sorted(shown) == sorted(set(named) - {reviewed})
    listed = [str(label) for label in result.labels(result.worklist[result.named[result.worklist]])]
    assert [label for label in shown if label in listed] == [label for label in listed if label != reviewed]
    for alike in result.alike(result.mistakes):  # copies stand together
        places = [shown.index(str(label)) for label in result.labels(alike) if str(label) in shown]
        assert not places or np.ptp(places) == len(places) - 1
    assert reviewed not in reader.texts(".named button")
    page.click(f".named >> text={turned}")
    assert result.mistake_sentences(rows)[0].split("(")[0] in page.inner_text(".chosen .why")
    assert page.inner_text(".chosen .tag.mistake") == result.records(rows)[0]["mistake"]
    assert page.locator(".halos").first.get_attribute("d").count("M") >= 2
    assert set(reader.choose(show="mistake")) == set(named)
    assert reader.choose(show="later") == [turned]
    assert "Comment: in Coot" in page.inner_text(".why")
    assert reader.choose(show="reviewed") == [reviewed]
    assert "Comment: <i>in density</i>" in page.inner_text(".why")

    page.click("text=For a paper")
    page.click("text=Copy")
    z = f"{result.summary()['backbone_z']:.1f}".replace("-", "−")
    assert f"Backbone Z-score\t{z} ±" in page.evaluate("getSelection().toString()")


def test_an_ensemble_has_each_residue_once_with_its_share_of_the_models(reader, tmp_path):
    eclipsed = {"chi1": 0, "chi2": 120}
    frames = [{2: eclipsed, 4: eclipsed}, {4: eclipsed}, {4: eclipsed}, {}]
    models = (change(peptide("ALA LEU ALA LEU ALA", angles), model=n) for n, angles in enumerate(frames, 1))
    atoms = change([atom for model in models for atom in model], at(5), residue="UNK")  # which no model can score
    page = reader.open(report(tmp_path / "a.html", write(tmp_path / "a.pdb", atoms)))
    assert reader.texts(".opener")[:2] == ["LEU A 4", "LEU A 2"]
    assert reader.column("outlier in") == ["75%", "25%", "0%", "0%", ""]
    assert len(reader.choose(model="all")) == 20
    assert reader.choose(model=2, show="outlier") == reader.choose(find="model 3", show="outlier") == ["LEU A 4"]
    # A dot of any model leads to that model's row.
    page.locator(".charts svg").last.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    name = page.inner_text(".tip:visible b")
    page.keyboard.press("Enter")
    assert f"{page.inner_text('.chosen .opener')}, model {reader.column('model')[0]}" == name


def test_a_map_adds_the_fits(reader, tmp_path):
    coefficients(crystal_of(flawed())).write_to_file(str(tmp_path / "map.mtz"))
    source = write(tmp_path / "model.pdb", flawed())
    reader.open(report(tmp_path / "a.html", source, "--map", tmp_path / "map.mtz"))
    reader.choose(find="LEU 11")
    result = full_check(source, map=tmp_path / "map.mtz")
    (record,) = result.records([result.find("A", 11)])
    for heading, name in (("backbone fit", "backbone_fit"), ("side-chain fit", "sidechain_fit")):
        assert float(reader.column(heading)[0]) == pytest.approx(record[name], abs=0.0051)


def test_a_page_with_every_residue_left_out_says_so(reader, model_file, tmp_path):
    page = reader.open(report(tmp_path / "a.html", model_file, "--min-b", 999))
    assert "all 21 residues were left out" in page.inner_text("section")
    assert not reader.texts(".opener")


def test_failures_alone_leave_an_earlier_report(tmp_path):
    (tmp_path / "broken.pdb").write_text("not a structure")
    (tmp_path / "report.html").write_text("earlier")
    assert report(tmp_path / "report.html", tmp_path / "broken.pdb", status=2).read_text() == "earlier"


def test_d_residues_are_said_to_be_mirrored_and_a_query_has_room(reader, tmp_path):
    ordinary = peptide("ALA ALA ALA", {2: {"phi": -60, "psi": -45}})
    mirrored = change(ordinary, residue="DAL", xyz=lambda atom: (-atom.xyz[0], *atom.xyz[1:]))
    query = "omega,phi,psi,chi1,chi2,chi3,chi4|prepro"
    page = reader.open(report(tmp_path / "d.html", write(tmp_path / "d.pdb", mirrored), "--query", query))
    page.mouse.move(*reader.spot(0, 120 / 360, 135 / 360))
    assert "φ 60°, ψ 45° (D: drawn mirrored)" in page.inner_text(".tip:visible")
    assert "D-residues, mirrored" in page.inner_text(".charts")
    assert "query ω,φ,ψ,χ1,χ2,χ3,χ4|prepro alone" in page.inner_text("section")
    assert page.eval_on_selector_all(".charts figcaption", "all => all.map((c) => c.scrollWidth - c.clientWidth)") == [
        0,
        0,
    ]


def test_the_table_counts_conformers_as_the_summary_does_and_the_words_are_defined(reader, tmp_path):
    first, second = (peptide("ALA LEU ALA", {2: {"chi1": chi1, "chi2": 120}}) for chi1 in (0, 5))
    atoms = [*(atom for atom in first if not at(2)(atom) or atom.name in ("N", "CA", "C", "O", "CB"))]
    for letter, conformer in zip("AB", (first, second), strict=True):
        atoms[-5:-5] = change([*filter(at(2, "CG", "CD1", "CD2"), conformer)], altloc=letter)
    page = reader.open(report(tmp_path / "two.html", write(tmp_path / "two.pdb", atoms)))
    assert sorted(reader.choose(show="outlier")) == ["LEU A 2 alt A", "LEU A 2 alt B"]
    assert page.inner_text(".card.outlier span") == "1 outlier"
    assert page.inner_text(".count").startswith("1 residue, and 1 row of conformers")
    assert {"borderline", "range", "conformers", "check"} <= set(reader.texts("#glossary dt"))
    assert "Verdict:" not in page.inner_text("main")


def test_the_most_urgent_get_the_cure_and_chance_of_their_list(reader, source, tmp_path, monkeypatch):
    monkeypatch.setattr(html_residues, "MOST_CURES", 2)
    page, result = reader.open(report(tmp_path / "a.html", source)), full_check(source)
    first, last = result.worklist[result.named[result.worklist]][[0, -1]]
    mistake = result.chances.mistakes(np.array([first]))[0]
    repairs = result.repairs(first, mistake.kind.name)
    said = with_symbols(repairs.sentence).replace(" -", " −")
    assert said in page.inner_text(".named li")
    assert said in page.inner_text(".why")
    chance = f"chance of a wrong {mistake.kind.subject} {min(int(100 * repairs.wrong), 99)}%"
    assert chance in page.inner_text(".details")
    assert "phisical mend MODEL" in page.inner_text(".named")
    label = result.label(last)
    page.click(f'.opener >> text="{label}"')
    assert page.inner_text(".chosen code") == f"phisical suggest MODEL {label.chain}:{label.number}"


def test_tags_and_verdicts_are_found_and_the_overview_follows(reader, many, result):
    page = reader.open(many)
    outliers = labels(result, lambda row: row["category"] == "outlier")
    assert set(reader.choose(find="outlier")) == outliers
    dots = page.locator(".charts svg").last.locator(".dots")
    drawn = {each.get_attribute("class"): each.get_attribute("d").count("M") for each in dots.all()}
    assert (drawn["dots outlier"], drawn["dots favored"]) == (len(outliers), 0)
    assert drawn["dots passed"] == len(result) - len(outliers)
    for tag in set(reader.choose() and reader.texts(".tag.mistake")):
        tagged = reader.choose() and reader.texts(f'.line:has(.tag.mistake:text-is("{tag}")) .opener')
        assert set(tagged) <= set(reader.choose(find=tag))


def test_a_jump_shows_the_name_and_back_and_forward_keep_to_the_filters(reader, many):
    page = reader.open(many, (390, 500))
    shown, name = reader.choose(chain="B"), page.inner_text(".named button")
    page.click(".named button")
    heading, line = (page.locator(part).bounding_box() for part in (".residues thead", ".chosen .line"))
    assert heading["y"] + heading["height"] - 1 <= line["y"] < 400
    assert all(words in page.inner_text(".chosen") for words in ("range", "B or pLDDT", "check"))
    page.go_back()
    assert (page.input_value("[name=chain]"), reader.texts(".opener")) == ("B", shown)
    page.go_forward()
    assert (page.input_value("[name=chain]"), reader.texts(".chosen .opener")) == ("all", [name])
    reader.choose(chain="B")
    page.goto("about:blank")
    page.go_back()
    assert (page.input_value("[name=chain]"), reader.texts(".opener")) == ("B", shown)


def test_dark_mode_leaves_the_plots_on_white(reader, many):
    page = reader.open(many)
    session = page.context.new_cdp_session(page)
    session.send("Emulation.setAutoDarkModeOverride", {"enabled": True})
    picture = Image.open(io.BytesIO(page.locator(".charts svg").last.screenshot()))
    session.send("Emulation.setAutoDarkModeOverride", {})
    assert np.median(picture.convert("L")) == 255


def test_several_structures_are_named_everywhere_and_fit_any_window(reader, tmp_path):
    sources = write(tmp_path / 'o"ne.pdb', flawed()), write_prediction(tmp_path / "two.pdb")
    page = reader.open(report(tmp_path / "a.html", *sources))
    assert (
        reader.texts(".whose") == reader.texts(".paper tbody tr:first-child td:last-child") == ['o"ne.pdb', "two.pdb"]
    )
    two = page.locator("section").last
    assert "4 residues under pLDDT 70" in two.locator(".caution").inner_text()
    assert (
        two.locator(".line:has(.unconfident) .opener").all_inner_texts()
        == two.locator(".opener").all_inner_texts()[-4:]
    )
    if shutil.which("pdftotext"):
        page.pdf(path=tmp_path / "a.pdf")
        printed = subprocess.check_output(["pdftotext", "-layout", tmp_path / "a.pdf", "-"], encoding="utf-8")
        assert printed.count("Backbone Z-score") == 2
        assert {sheet.split()[0] for sheet in printed.split("\f")[1:-2]} == {'o"ne.pdb', "two.pdb"}
    for width in (390, 768, 1024):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.eval_on_selector_all("html, .scrolls", "all => all.every((e) => e.scrollWidth <= e.clientWidth)")


def test_an_ensembles_summary_counts_its_own_mistake_and_the_table_has_the_texts_models(reader, tmp_path):
    result = full_check(entry("1l2y.pdb"))
    save_results([result], tmp_path / "a.html")
    reader.open(tmp_path / "a.html")
    listed = [(str(label), str(label.model)) for label in result.labels(result.by_share(result.shares))]
    assert list(zip(reader.texts(".opener"), reader.column("model"), strict=True))[: len(listed)] == listed
    records = result.records()
    assert reader.texts(".card >> nth=0 >> b") == [str(len({row["number"] for row in records if row["mistake"]}))]
    for line in reader.texts(".named li:not(.quiet)"):
        number, name, count, model = re.match(r"\w+ A (\d+) (.*?) in (\d+) of 38 .*?Model (\d+):", line).groups()
        alike = [
            row["model"] for row in records if row["number"] == int(number) and name.lower() in row["mistake"].lower()
        ]
        assert (len(alike), int(model) in alike) == (int(count), True)


def test_a_comparison_leads_with_its_verdict_and_keeps_a_lapsed_comment(reader, tmp_path):
    wrong, right = (full_check(table(peptide("ALA LEU ALA", angles))) for angles in ({2: {"chi1": 0, "chi2": 0}}, {}))
    save_comparison(compare(wrong.mark(1, "seen it"), right), tmp_path / "a.html")
    page = reader.open(tmp_path / "a.html", PHONE)
    assert page.inner_text("main p") == "Better: the residues with a problem fell from 1 to 0."
    assert re.match(r"No longer a problem\. Was: .*mark lapsed.*seen it", reader.texts(".changes td")[-1])
    assert {"fixed", "bits", "outlier", "Z"} <= set(reader.texts("dt"))
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE[0]
    assert "\nWorse: the residues with a problem rose from 0 to 1\n" in comparison_text(compare(right, wrong))
