"""Where Next goes: worst first, within the table's filter, and from the start in another model."""

import pytest

from support.peptides import change, peptide, shifted, write


def leucines(bad):
    """Eclipsed side chains at these residues, the first one worst."""
    angles = {number: {"chi1": -120, "chi2": 120 + 9 * place} for place, number in enumerate(bad)}
    return peptide(" ".join(["LEU"] * 12), angles)


def opened(cx, folder, atoms, options=""):
    """The structure's problems, named mistakes first, as chain and number."""
    (structure,) = cx(f'open "{write(folder / "a.pdb", atoms)}" {options}')
    return problems(cx, f"#{structure.id_string}")


def problems(cx, spec):
    (result,) = cx(f"phisical color {spec}")
    return [(record["chain"], record["number"]) for record in result.records(result.worklist)]


def step(cx, times=1):
    visited = []
    for _ in range(times):
        cx("phisical next")
        _, result, row = cx.viewer.inspector.current
        visited.append((result.label(row).chain, result.label(row).number))
    return visited


@pytest.mark.parametrize("old", ["hide #1 models", "close #1"])
def test_a_new_model_starts_from_its_worst(cx, tmp_path, old):
    opened(cx, tmp_path, leucines([2, 4, 6, 8]))
    step(cx, 3)
    expected = opened(cx, tmp_path, leucines([3, 5, 7, 9]))
    cx(old)
    assert step(cx, 4) == expected[:4]


def test_a_model_that_joins_is_not_skipped(cx, tmp_path):
    opened(cx, tmp_path, leucines([2, 4, 6, 8]))
    step(cx, 3)
    worst = opened(cx, tmp_path, leucines([3, 5, 7, 9]))[0]
    assert worst in step(cx, 2)


@pytest.mark.parametrize("live", ["on", "off"])
def test_so_does_another_frame(cx, tmp_path, live):
    opened(cx, tmp_path, leucines([2, 4, 6, 8]) + change(leucines([3, 5, 7, 9]), model=2), "coordsets true")
    cx(f"coordset #1 1; phisical live {live}")
    step(cx, 3)
    cx("coordset #1 2")
    assert step(cx, 4) == problems(cx, "#1")[:4]


@pytest.mark.parametrize("edit", ["phisical suggest apply 1", "delete :1", "phisical color mode compression"])
def test_the_place_is_kept_through(cx, tmp_path, edit):
    expected = opened(cx, tmp_path, leucines([3, 5, 7, 9, 11]))
    step(cx, 2)
    cx(edit)
    assert step(cx, 2) == expected[2:4]


def choose(box, text):
    box.setCurrentText(text)
    box.activated.emit(box.currentIndex())


def test_next_keeps_to_the_tables_filter(cx, tmp_path, open_panel):
    from chimerax.core.errors import UserError

    other = change(shifted(leucines([3, 5, 7]), (0, 40, 0)), chain="B")
    expected = opened(cx, tmp_path, leucines([2, 4, 6]) + other)
    panel = open_panel()
    panel.parts.reveal("Residues")
    table = panel.residues
    step(cx, 4)
    choose(table.filters.chain, "chain B")
    assert step(cx, 4) == ([each for each in expected if each[0] == "B"] * 2)[:4]
    choose(table.filters.name, "favored")
    listed = [table.model.index(line, 0).data() for line in range(table.model.rowCount())]
    assert [f"LEU {chain} {number}" for chain, number in step(cx, len(listed))] == listed
    choose(table.filters.name, "unscored")
    with pytest.raises(UserError, match=r"filter \(unscored in chain B\)"):
        step(cx)
    panel.detach()
    assert step(cx) == expected[:1]
