import pytest

from roadcast import run
from tests import roads
from tests.cosim.carla.rig import with_carla

pytestmark = pytest.mark.carla

LANE_M = 3.2
SHIFT_M = 0.4


def track(standin, folder, **camera):
    """The stand-in paints its lines right of the map's, so only its frames show the car off the middle."""
    standin.switch(markings=[SHIFT_M + LANE_M * border for border in range(3)])
    rig = {"vehicles": "ego", "camera": {"width": 320, "height": 180, "fov_deg": 70} | camera}
    settings = {"carla__sensors": [rig], "fleet__automated": 1, "lane_camera__share": 1, "lane_camera__period_s": 0.1}
    road = roads.straight(folder, roads.car(), lanes=2)
    return run(with_carla(standin, road, duration=1.5, **settings)).table("lane_tracking")


@pytest.mark.parametrize(
    "camera", [{}, {"pitch_deg": -8, "left_m": 0.5, "up_m": 1.3}], ids=["level", "tilted and aside"]
)
def test_the_lane_is_tracked_in_carlas_frames_and_in_no_others(standin, tmp_path, camera):
    frames = track(standin, tmp_path, **camera)
    assert len(frames) > 8 and frames.confidence.min() > 0.8
    assert (frames.offset_m - frames.true_offset_m).to_numpy()[3:] == pytest.approx(SHIFT_M, abs=0.1)
    assert frames.lane.iloc[-1] == frames.true_lane.iloc[-1]


def test_a_camera_that_looks_back_is_no_lane_camera(standin, tmp_path):
    frames = track(standin, tmp_path, yaw_deg=180, width=64, height=64)
    assert len(frames) > 8 and (frames.offset_m - frames.true_offset_m).abs().mean() < 0.12
