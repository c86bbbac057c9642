from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageColor

from roadcast.viz import journal
from roadcast.viz.looks import COLOURS

# Machado, Oliveira and Fernandes (2009), at full severity, for linear RGB.
SIGHT = {
    "normal": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def as_seen(name, sight):
    """In CIELAB."""
    linear = (np.array(ImageColor.getrgb(COLOURS[name])) / 255) ** 2.2
    x, y, z = np.cbrt(TO_XYZ @ np.clip(SIGHT[sight] @ linear, 0, 1) / TO_XYZ.sum(axis=1))
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("sight", SIGHT)
@pytest.mark.parametrize(
    "same_shape",
    [("manual", "level2", "level3", "level4", "road"), ("normal", "tolerating", "alert"), ("warning", "takeover")],
)
def test_colour_blind_people_can_tell_apart_what_has_the_same_shape(same_shape, sight):
    for one, other in combinations(same_shape, 2):
        assert np.linalg.norm(as_seen(one, sight) - as_seen(other, sight)) > 20, (one, other)


@given(st.lists(st.integers(0, 40), max_size=30))
def test_a_log_keeps_the_newest_rows_in_order_and_its_memory_bounded(sizes):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(journal, "_MOST_ROWS", 100)
        log, total = journal.Journal().open("t", {"time_s": float, "name": str}), 0
        for size in sizes:
            log.add(name="a", time_s=np.arange(total, total + size))
            total += size
    kept = log.rows(name="a")["time_s"].tolist()
    assert min(total, 50) <= len(kept) <= 240
    assert kept == list(range(total - len(kept), total))
