import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadcast.sensing.point_clouds import Tracks, centres, clusters, follow


def test_cars_in_neighbouring_lanes_are_separate_clusters():
    rear = np.column_stack([np.full(10, 20.0), np.linspace(-0.9, 0.9, 10)])
    beside = np.array([0, 3.5])
    assert clusters(np.concatenate([rear, rear + beside])).tolist() == [0] * 10 + [1] * 10


def test_a_box_is_continued_behind_the_face_that_is_seen():
    low, high = np.array([[20, -0.9], [-20, -0.9], [20, -2.3]]), np.array([[20, 0.9], [-20, 0.9], [20, 2.3]])
    assert centres(low, high, np.array([[4.6, 1.8]] * 3)) == pytest.approx(np.array([[22.3, 0], [-22.3, 0], [20.9, 0]]))


@given(st.floats(2, 35), st.floats(0.1, 6.2), st.booleans())
def test_tracks_keep_their_numbers_and_find_their_velocity_across_a_gap(speed, heading, labelled):
    velocity, tracks = speed * np.array([np.cos(heading), np.sin(heading)]), Tracks.none()
    for step in (0, 1, 2, 3, 4, 5):
        xy = np.array([velocity * step / 10, [100.0, 100.0]])[: 0 if step == 3 else 2]
        numbers = np.array([7, 8]) + (0 if labelled else 10 * step)
        tracks = follow(tracks, xy, numbers[: len(xy)], labelled, step / 10, 0.0)
    assert tracks.number.tolist() == [7, 8]
    assert tracks.velocity == pytest.approx(np.array([velocity, [0, 0]]), abs=1e-6)
    assert tracks.heading == pytest.approx([heading, 0])
