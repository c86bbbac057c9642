import pytest

from roadcast import run
from tests import roads


@pytest.mark.parametrize(("settings", "speed"), [({}, 16.7), ({"radio__enabled": False}, 30)])
def test_a_vehicle_passes_a_stopped_one_slowly_only_if_it_was_warned(tmp_path, settings, speed):
    road = roads.straight(tmp_path, roads.car(lane=1), lanes=2)
    lorry = {"kind": "stopped_vehicle", "connected": True, "place": {"edge": "road", "from_m": 1000}}
    quiet = {"monitor__enabled": False, "fleet__automated": 0}
    track = run(roads.scenario(road, duration=45, events=[lorry], **quiet, **settings)).table("trajectories")
    passing = track.query("vehicle == 'ego' and 940 < x < 990")
    assert passing["speed"].max() == pytest.approx(speed, abs=0.2)
