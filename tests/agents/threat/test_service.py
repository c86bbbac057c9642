"""Each action really happens in SUMO, for faults that really happen there."""

import pyagrum as gum
import pytest

from roadcast import run
from roadcast.base.errors import InputError
from tests import roads

QUIET = {"fleet__automated": 1, "monitor__enabled": False, "radio__model": "simple", "step": 0.2}
AT_TEN = {"vehicles": ["ego"], "start": 10, "within_s": 0}


def drive(folder, event, **settings):
    road = roads.straight(folder, roads.car(), lanes=2, length=2000, speed=20)
    events = [{**AT_TEN, **event}]
    return run(roads.scenario(road, duration=160, faults__help_after_s=20, events=events, **QUIET, **settings))


@pytest.mark.parametrize("method", ["diagram", "rules"])
def test_weak_brakes_make_it_pull_over_wait_for_help_and_drive_on(tmp_path, method):
    result = drive(tmp_path, {"kind": "brake_fault", "weak_s": 1e6}, decisions__threat__method=method)
    actions = result.table("actions")
    assert actions.action.tolist() == ["pull_over", "continue"]
    assert "the brakes are weak" in actions.sentence[0]
    assert ("Rule 3 fired" in actions.sentence[0]) == (method == "rules")
    assert result.table("trajectories").time_s.diff().max() > 20  # off the road
    assert result.table("faults").change.tolist() == ["weak", "helped"]
    assert result.table("trips").outcome.tolist() == ["arrived"]


def test_failed_steering_ends_off_the_road_unless_an_emergency_stop_comes_first(tmp_path):
    fault = {"kind": "steering_fault", "weak_s": 0, "fails": 1}
    unaided, aided = (drive(tmp_path / m, fault, decisions__threat__method=m) for m in ("none", "diagram"))
    assert unaided.table("collisions").type.tolist() == ["run_off_road"]
    assert unaided.table("trips").outcome.tolist() == ["collided"]
    assert "emergency_stop" in aided.table("actions").action.tolist()
    assert aided.table("trajectories").speed.diff().min() == pytest.approx(-9)
    assert aided.table("trips").outcome.tolist() == ["arrived"]


def test_a_vehicle_low_on_energy_drives_as_far_as_is_safe_and_is_not_stranded(tmp_path):
    loss = {"kind": "energy_loss", "range_left_m": 1500}
    unaided, aided = (drive(tmp_path / m, loss, decisions__threat__method=m) for m in ("none", "diagram"))
    assert unaided.table("faults").change.tolist() == ["low", "stranded", "helped"]
    assert (unaided.table("trajectories").speed == 0).sum() >= 19
    assert aided.table("faults").change.tolist() == ["low", "helped"]
    assert aided.table("actions").time_s[0] > unaided.table("faults").time_s[1] - 20


def test_little_energy_that_reaches_the_destination_stops_nobody(tmp_path):
    result = drive(tmp_path, {"kind": "energy_loss", "range_left_m": 800, "start": 96})
    assert result.table("faults").change.tolist() == ["low"]
    assert result.table("actions").empty


@pytest.mark.parametrize("faulty", [True, False])
def test_only_a_vehicle_with_poor_sensors_takes_a_costly_detour_around_a_warned_area(tmp_path, faulty):
    notice = {"cause": "object_on_road", "place": {"edge": "main", "from_m": 150, "to_m": 250}}
    scenario = roads.scenario(
        roads.fork(tmp_path, roads.car()),
        duration=70,
        events=[{"kind": "sensor_fault", "strength": 0.5}] * faulty,
        decisions__rerouting__enabled=False,
        roadside__units=[{"x": 100, "y": 10}],
        apps=[{"use": "roadcast.experiments.notices:RoadsideNotice", "settings": notice}],
        **QUIET,
    )
    result = run(scenario)
    assert (result.table("trajectories").y.max() > 150) == faulty
    assert result.metrics["threat_reroutes"] == faulty


def test_a_sound_fleet_never_stops_even_in_fog_and_on_ice(tmp_path):
    road = roads.straight(tmp_path, roads.flow(2), lanes=2, speed=20)
    events = [{"kind": "fog", "start": 40}, {"kind": "ice", "start": 60}]
    result = run(roads.scenario(road, duration=150, events=events, **QUIET))
    assert result.metrics["vehicles_departed"] > 50
    assert result.table("actions").empty


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_users_own_diagram_drives_the_fleet_and_one_that_does_not_fit_is_refused(tmp_path):
    mine = gum.fastID("grip{good|low}->$worth<-*action{pull_over|continue}")
    mine.cpt("grip").fillWith([0.5, 0.5])
    for grip, utilities in (("good", [-1, 0]), ("low", [0, -1])):
        for action, utility in zip(("pull_over", "continue"), utilities, strict=True):
            mine.utility("worth")[{"grip": grip, "action": action}] = utility
    gum.saveID(mine, str(tmp_path / "mine.bifxml"))
    gum.saveID(gum.fastID("grip{yes|no}->$worth<-*action{continue|stop}"), str(tmp_path / "other.bifxml"))
    road, events = roads.straight(tmp_path, roads.car()), [{"kind": "ice", "start": 5}]

    def with_diagram(name):
        return run(
            roads.scenario(road, duration=10, events=events, decisions__threat__diagram=str(tmp_path / name), **QUIET)
        )

    assert with_diagram("mine.bifxml").table("actions").action.tolist() == ["pull_over"]
    with pytest.raises(InputError, match="the states of grip must be low, good"):
        with_diagram("other.bifxml")
