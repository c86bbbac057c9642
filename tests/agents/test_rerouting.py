import pytest

from roadcast import run
from tests import roads


def drive(folder, cause, **settings):
    notice = {"cause": cause, "place": {"edge": "main", "from_m": 150, "to_m": 250}}
    scenario = roads.scenario(
        roads.fork(folder, roads.car()),
        duration=120,
        fleet__automated=1,
        decisions__rerouting__compliance=1,
        roadside__units=[{"x": 100, "y": 10}],
        apps=[{"use": "roadcast.experiments.notices:RoadsideNotice", "settings": notice}],
        **settings,
    )
    result = run(scenario)
    return result, result.table("trajectories").y.max() > 150


def test_a_vehicle_that_drives_around_road_works_need_not_hand_over(tmp_path):
    result, detoured = drive(tmp_path, "road_works")
    assert detoured
    assert result.table("trajectories").level.iloc[-30:].min() >= 3


def test_a_detour_that_costs_too_much_is_left_and_the_driver_takes_over_in_time(tmp_path):
    result, detoured = drive(tmp_path, "road_works", decisions__rerouting__worth_s={"road_works": 5})
    assert not detoured
    assert set(result.table("trajectories").query("550 < x < 650").level) == {2}


@pytest.mark.parametrize(("cause", "settings"), [("hard_braking", {}), ("road_works", {"radio__enabled": False})])
def test_nothing_changes_for_a_brake_light_or_without_a_radio(tmp_path, cause, settings):
    result, detoured = drive(tmp_path, cause, **settings)
    assert not detoured
    assert result.metrics["takeover_requests"] == 0
