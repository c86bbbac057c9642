from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadcast.base.errors import InputError
from roadcast.maps.lanes import Carriageway
from roadcast.sensing.lanes import Camera, LaneTracker
from roadcast.sensing.lanes.render import Conditions, Viewpoint, render
from roadcast.sensing.lanes.ridges import find_ridges

CAMERA = Camera(pitch_deg=2)
LENS = CAMERA.lens(640, 360)
WIDTH_M = 3.5


def picture(left_m, yaw=0.0, curvature=0.0, along_m=20.0, pitch_deg=2, **conditions):
    """Three lanes; `left_m` is from the right edge."""
    along = np.arange(0.0, 400)
    line = np.cumsum([np.cos(curvature * along), np.sin(curvature * along)], axis=1).T
    road = Carriageway(line, along, WIDTH_M * np.arange(4))
    x, y, heading = road.pose(along_m, left_m)
    return render(road, LENS, Viewpoint(x, y, heading + yaw, np.radians(pitch_deg), along_m), Conditions(**conditions))


def settle(frame, camera=CAMERA, lanes=3):
    tracker = LaneTracker(camera)
    return [tracker.update(frame, lanes=lanes) for _ in range(6)][-1]


@given(st.integers(0, 2), st.floats(-1, 1), st.floats(-0.04, 0.04), st.floats(-0.003, 0.003))
def test_the_whole_state_is_found_with_its_signs(lane, offset_m, yaw, curvature):
    found = settle(picture((lane + 0.5) * WIDTH_M + offset_m, yaw, curvature))
    assert found.lane == lane
    assert (found.offset_m, found.width_m) == pytest.approx((offset_m, WIDTH_M), abs=0.15)
    assert found.heading == pytest.approx(yaw, abs=0.015)
    assert found.curvature == pytest.approx(curvature, abs=0.001)


@pytest.mark.parametrize("pitch_deg", [-4, 7])
def test_the_horizon_is_found_without_calibration(pitch_deg):
    found = settle(picture(5.6, pitch_deg=pitch_deg, shadows=0.5), Camera(), lanes=None)
    assert np.degrees(found.pitch) == pytest.approx(pitch_deg, abs=0.3)
    assert found.offset_m == pytest.approx(0.35, abs=0.1)
    assert found.lane is None


def test_a_lane_change_moves_the_index_and_wraps_the_offset():
    tracker, path = LaneTracker(CAMERA), np.linspace(1.75, 5.25, 60)
    frames = (picture(left_m, 0.047, along_m=20 + 1.25 * i, shadows=0.6, wear=0.4) for i, left_m in enumerate(path))
    found = [tracker.update(frame, 0.05, 25, lanes=3) for frame in frames]
    assert [(each.lane + 0.5) * WIDTH_M + each.offset_m for each in found[3:]] == pytest.approx(path[3:], abs=0.2)
    assert (found[3].lane, found[-1].lane) == (0, 1)


def test_confidence_falls_with_glare_and_the_lane_is_found_again_after_it():
    confidence = [settle(picture(5.25, glare=glare)).confidence for glare in (0, 0.8, 1)]
    assert confidence[0] > 0.9 > 0.6 > confidence[1] > confidence[2]
    tracker = LaneTracker(CAMERA)
    for frame in [picture(5.25)] * 3 + [picture(5.25, glare=1)] * 30 + [picture(6.3)] * 20:
        found = tracker.update(frame, 0.1, 20)
    assert (found.offset_m, found.confidence) == pytest.approx((1.05, 1), abs=0.1)


@pytest.mark.parametrize("spread", [0, 40])
def test_a_picture_without_a_road_gets_little_confidence(spread):
    frame = np.random.default_rng(0).normal(120, spread, (360, 640)).clip(0, 255).astype(np.uint8)
    assert settle(frame).confidence < 0.5


def test_a_ridge_must_be_as_wide_as_paint_at_its_distance():
    frame = np.full((360, 640, 3), 80, np.uint8)
    frame[:, 400:412] = 220  # paint near by, but a metre wide at 45 m
    ridges = find_ridges(frame, LENS, np.radians(2), 45, 40)
    points = np.diff(ridges.first)
    assert not points[:8].any()
    assert points[-8:].all()


def test_a_carla_image_gives_the_same_as_its_array():
    frame = picture(5.0).copy()
    frame[:, :, 2] //= 2
    blue_first = np.dstack([frame[:, :, ::-1], np.full(frame.shape[:2], 255, np.uint8)])
    assert settle(SimpleNamespace(raw_data=blue_first.tobytes(), width=640, height=360)) == settle(frame)


@pytest.mark.parametrize("frame", [np.zeros((100, 100, 3)), np.zeros((8, 8, 3), np.uint8), None])
def test_what_is_no_picture_is_refused(frame):
    with pytest.raises(InputError, match="frame"):
        LaneTracker().update(frame)
