import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from roadcast.base.arrays import kernel
from roadcast.maps.grid import grid_of, in_cone


@kernel
def search(grid, x, y, heading, radius, half_angle):
    found = np.empty(len(grid.members) + 1, np.int64)
    return found[: in_cone(grid, x, y, np.cos(heading), np.sin(heading), radius, np.cos(half_angle), found)]


@given(st.integers(0, 999), st.integers(0, 300), st.sampled_from([30, 500, 1e5]), st.floats(0.05, np.pi))
def test_a_cone_holds_the_chosen_points_in_it_from_inside_or_outside_the_grid(seed, count, spread, half_angle):
    random = np.random.default_rng(seed)
    (x, y), chosen = random.uniform(-spread, spread, (2, count)), random.random(count) < 0.8
    at_x, at_y, heading, radius = (
        *random.uniform(-2, 2, 2) * spread,
        random.uniform(0, 7),
        random.uniform(0, 3) * spread,
    )
    ahead = np.cos(np.arctan2(y - at_y, x - at_x) - heading) >= np.cos(half_angle)
    expected = np.flatnonzero(chosen & ahead & (np.hypot(x - at_x, y - at_y) <= radius))
    assert sorted(search(grid_of(x, y, chosen), at_x, at_y, heading, radius, half_angle)) == expected.tolist()
