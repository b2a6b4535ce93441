"""A prediction's unconfident residues."""

from support.predictions import write_prediction


def tour(cx, only):
    seen = set()
    for _ in range(6):
        cx(f"phisical next only {only}")
        _, result, row = cx.viewer.inspector.current
        seen.add(result.label(row).number)
    return seen


def test_the_tail_is_passed_over_until_the_user_says_otherwise(cx, tmp_path):
    cx(f'open "{write_prediction(tmp_path / "a.pdb", scale=0.01)}"')
    cx("phisical color")
    assert cx.painted(":3") == {"outlier"}
    assert (tour(cx, "unconfident"), tour(cx, "all")) == ({1, 2, 3, 4}, {11})
    cx("phisical predicted no")
    assert tour(cx, "all") == {3, 11}
    cx("phisical predicted auto #1")
    assert tour(cx, "all") == {11}
