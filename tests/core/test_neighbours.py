import numpy as np
import pytest

from phisical_core.structure import close_pairs, grid_of


@pytest.mark.parametrize("counts", [(0, 9), (9, 0), (20, 40), (3, 4000), (300, 400)])
@pytest.mark.parametrize("groups", [1, 2])
def test_close_pairs_are_those_that_trying_all_finds(counts, groups):
    rng = np.random.default_rng(0)
    first, second = (rng.uniform(-12, 12, (count, 3)).astype(np.float32) for count in counts)
    first[:1, 0], second[:1, 1], second[1:2, 2] = np.nan, np.nan, np.inf
    mine, theirs = (rng.integers(groups, size=count) for count in counts)
    apart = np.linalg.norm(first[:, None].astype(float) - second, axis=2)
    expected = np.argwhere((apart < 6) & (mine[:, None] == theirs)).tolist()

    i, j, found = close_pairs(first, second, 6, *((mine, theirs) if groups > 1 else ()))
    assert sorted(np.column_stack([i, j]).tolist()) == expected
    assert bool(expected) == all(counts)
    assert (np.diff(i) >= 0).all()
    np.testing.assert_allclose(found, apart[i, j], rtol=1e-5)


@pytest.mark.parametrize("origin", [0, -9000])
@pytest.mark.parametrize("reach", [2.3, 8, 8.1, 19])
def test_a_grid_gives_each_centre_the_points_within_reach(origin, reach):
    rng = np.random.default_rng(1)
    centres, points = (rng.uniform(origin - 20, origin + 20, (count, 3)).astype(np.float32) for count in (80, 2000))
    grid = grid_of(points, 8)
    counts, places, offsets, _ = grid.near(centres, reach, 0)
    i, j = np.arange(len(centres)).repeat(counts), grid.given[places]
    expected = np.argwhere(np.linalg.norm(centres[:, None] - points, axis=2) < reach)
    assert sorted(np.column_stack([i, j]).tolist()) == expected.tolist()
    np.testing.assert_array_equal(offsets.T, points[j] - centres[i])
