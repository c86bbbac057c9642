"""Wishes, and what the world imposes, really happen in SUMO."""

import numpy as np
import pytest

from roadcast import App, Area, Service, run
from tests.roads import car, flow, fork, scenario, straight

SLOW = '<vType id="slow" maxSpeed="15" sigma="0"/>' + car("ahead", type="slow")


def drive(road, wish, at=5.0, duration=60, **settings):
    """Lets `ego` state a wish once, and returns the run and its trajectory."""

    class Wishing(App):
        def on_step(self, vehicle):
            if vehicle.id == "ego" and vehicle.now == at:
                wish(vehicle)

    settings = {"fleet__automated": 0, "record__trajectory_period_s": 0.1, **settings}
    result = run(scenario(road, duration=duration, **settings), apps=[Wishing])
    return result, result.table("trajectories").query("vehicle == 'ego'").set_index("time_s")


def test_a_speed_cap_is_reached_gently_and_ends_when_it_expires(tmp_path):
    result, ego = drive(straight(tmp_path, car()), lambda v: v.limit_speed(10, until=30, reason="careful"), duration=90)
    assert ego.speed.diff().min() == pytest.approx(-0.2)
    assert ego.speed[20.0] == ego.speed[30.0] == pytest.approx(10)
    assert ego.speed[45.0] == pytest.approx(30)
    assert list(result.table("commands").reason) == ["careful", "released"]


def test_the_time_that_a_cap_costs_counts_as_delay(tmp_path):
    road = straight(tmp_path, car())
    free = drive(road, lambda v: None, duration=120)[0].table("trips").iloc[0]
    for wish in (lambda v: v.limit_speed(10, until=30), lambda v: v.emergency_stop(30), lambda v: v.pull_over(40)):
        capped = drive(road, wish, duration=120)[0].table("trips").iloc[0]
        assert capped.delay_s == pytest.approx(capped.duration_s - free.duration_s, abs=0.5)
        assert capped.delay_s > 10


def test_an_emergency_stop_brakes_as_hard_as_possible_and_is_not_teleported(tmp_path):
    road = straight(tmp_path, car(), options='<time-to-teleport value="10"/>')
    result, ego = drive(road, lambda v: v.emergency_stop(until=40))
    assert ego.speed.diff().min() == pytest.approx(-0.9)
    assert ego.x[39.0] == ego.x[10.0]
    assert ego.speed[59.0] == pytest.approx(30)
    assert result.metrics["teleports"] == 0


def test_a_vehicle_that_pulls_over_leaves_the_lane_free_and_returns(tmp_path):
    road = straight(tmp_path, car() + car("behind", depart=15))
    result, ego = drive(road, lambda v: v.pull_over(until=50), duration=120)
    assert ego.loc[30:49].empty
    trips = result.table("trips").set_index("vehicle")
    assert trips.arrival_s["behind"] < trips.arrival_s["ego"]


def test_a_pull_over_that_is_called_off_in_time_never_happens(tmp_path):
    _, ego = drive(straight(tmp_path, car()), lambda v: v.pull_over(until=6), duration=40)
    assert ego.speed.min() > 25


def test_a_wished_headway_opens_without_hard_braking(tmp_path):
    road = straight(tmp_path, SLOW + car(depart=3))
    result, ego = drive(road, lambda v: v.keep_headway(3, until=100), at=20.0, duration=90)
    gap = result.table("trajectories").query("vehicle == 'ahead'").set_index("time_s").x - ego.x
    assert gap[19.0] < 30 < 45 < gap[85.0]
    assert ego.loc[20:].speed.diff().min() > -0.2


def test_levels_change_the_gap_that_a_vehicle_keeps(tmp_path):
    styles = {"fleet__automated": 1, "fleet__level4": 1, "fleet__level2_style": {"headway_s": 2.5, "imperfection": 0}}
    road = straight(tmp_path, SLOW + car(depart=3))
    result, ego = drive(road, lambda v: v.limit_level(2, until=100), at=30.0, duration=95, **styles)
    gap = result.table("trajectories").query("vehicle == 'ahead'").set_index("time_s").x - ego.x - 7.5
    assert (ego.level[29.0], ego.level[90.0]) == (4, 2)
    assert gap[29.0] / 15 == pytest.approx(1.0, abs=0.1)
    assert gap[90.0] / 15 == pytest.approx(2.5, abs=0.2)


MAIN = Area.circle(600, 0, 30)


def test_a_vehicle_drives_around_an_area_that_it_avoids(tmp_path):
    result, ego = drive(fork(tmp_path, car()), lambda v: v.avoid(MAIN, until=100), duration=120)
    assert ego.y.max() > 150
    (reroute,) = result.table("reroutes").itertuples()
    assert reroute.outcome == "rerouted"
    assert reroute.extra_s == pytest.approx(165 / 14, abs=2)
    assert result.metrics["reroutes"] == result.metrics["vehicles_arrived"] == 1


@pytest.mark.parametrize("at", [27.0, 28.3], ids=["just before", "on"])
def test_the_route_is_kept_at_a_junction_where_it_is_too_late_to_turn(tmp_path, at):
    result, ego = drive(fork(tmp_path, car()), lambda v: v.avoid(MAIN, until=100), at=at, duration=120)
    assert ego.y.max() < 5
    assert list(result.table("reroutes").outcome) == ["no_detour"]
    assert result.metrics["vehicles_arrived"] == 1


def test_a_bus_keeps_its_stop_in_an_area_that_it_avoids(tmp_path):
    road = fork(tmp_path, car(inner='<stop lane="main_0" endPos="300" duration="10"/>'))
    _, ego = drive(road, lambda v: v.avoid(MAIN, until=100), duration=120)
    assert ego.y.max() < 5
    assert (ego.speed < 0.1).sum() >= 100


def test_a_vehicle_knows_how_far_ahead_an_area_is(tmp_path):
    seen = {}

    class Measuring(App):
        def on_step(self, vehicle):
            seen[vehicle.x + 2.5] = vehicle.distance_to(MAIN), vehicle.route_enters(Area.circle(600, 200, 30))

    run(scenario(fork(tmp_path, car()), duration=60, fleet__automated=0), apps=[Measuring])
    for front, (distance, enters_the_other) in seen.items():
        assert not enters_the_other
        if 410 < front < 625:
            assert distance == pytest.approx(max(570 - front, 0), abs=25)
        elif front > 635:
            assert distance == np.inf


def test_a_command_to_a_vehicle_that_has_arrived_is_a_counted_no_op(tmp_path):
    class Late(Service):
        def on_leave(self, sim, rows):
            sim.arbiter.limit_speed(rows, 1, until=1000, reason="late")

    result = run(
        scenario(straight(tmp_path, car() + car("next", depart=15), length=300), duration=40), services=[Late()]
    )
    assert result.metrics["late_commands"] == 2
    assert result.table("trips").duration_s.max() < 11


def test_nobody_brakes_harder_than_ice_allows(tmp_path):
    events = [{"kind": "ice", "grip": 0.2, "end": 40}]
    road = straight(tmp_path, car())
    _, ego = drive(road, lambda v: v.emergency_stop(until=30), events=events, decisions__caution__enabled=False)
    assert ego.speed.diff().min() == pytest.approx(-0.2 * 9.81 * 0.1)
    assert ego.loc[:40].speed.diff().max() == pytest.approx(0.2 * 9.81 * 0.1)
    assert ego.loc[41:].speed.diff().max() == pytest.approx(0.26)


def test_road_works_slow_traffic_and_close_a_lane(tmp_path):
    works = {"kind": "road_works", "speed_limit": 15, "place": {"edge": "road", "from_m": 600, "to_m": 1100}}
    result = run(scenario(straight(tmp_path, flow(4), lanes=2), duration=120, events=[works], fleet__automated=0))
    cars = result.table("trajectories").query("kind == 0")
    assert cars.query("900 < x < 1090").speed.max() <= 15.001
    assert cars.query("590 < x < 610").y.min() > -3
    assert result.metrics["vehicles_arrived"] > 5


def test_an_incident_and_its_queue_last_as_long_as_the_scenario_says(tmp_path):
    road = straight(tmp_path, flow(5), options='<time-to-teleport value="10"/>', length=600)
    lorry = {"kind": "stopped_vehicle", "end": 80, "place": {"edge": "road", "from_m": 400}}
    result = run(scenario(road, duration=120, events=[lorry]))
    assert result.metrics["teleports"] == 0
    assert 80 < result.table("trips").arrival_s.min() < 100
    assert list(result.table("obstacles").time_s) == [0.1, 80]
