import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadcast import run
from roadcast.agents.caution import GRAVITY, CautionSettings, safe_speed
from tests import roads


@given(st.floats(20, 1000), st.floats(0.1, 1), st.floats(8, 40))
def test_a_driver_can_stop_within_sight_and_never_speeds_up_for_bad_weather(visibility_m, grip, usual):
    speed = safe_speed(visibility_m, grip, usual, CautionSettings())
    assert speed + speed**2 / (2 * min(4.5, grip * GRAVITY)) <= visibility_m + 1e-9
    assert speed <= usual + 1e-9


def test_fair_weather_changes_nothing():
    assert safe_speed(np.inf, 1.0, 30.0, CautionSettings()) == pytest.approx(30)


@pytest.mark.parametrize(("event", "speed"), [({"kind": "fog", "visibility_m": 60}, 19.2), ({"kind": "ice"}, 20.7)])
def test_a_human_driver_without_a_radio_slows_down_and_speeds_up_again(tmp_path, event, speed):
    events = [{**event, "start": 5, "end": 25}]
    fleet = {"connected": 0, "automated": 0}
    result = run(roads.scenario(roads.straight(tmp_path, roads.car()), duration=40, fleet=fleet, events=events))
    speeds = result.table("trajectories").set_index("time_s").speed
    assert (speeds[4], speeds[20], speeds[39]) == pytest.approx((30, speed, 30), abs=0.1)
