import numpy as np
import pytest

from roadcast.agents.autonomy import AutonomySettings
from roadcast.agents.autonomy.service import Autonomy
from roadcast.agents.driver import Drivers, DriverSettings
from roadcast.v2x.messages import Cause
from tests.agents.rig import Rig


def fleet_of(vehicles=1, folder=None, rig=None, **settings):
    services = [Drivers(DriverSettings()), Autonomy(AutonomySettings(**settings), folder)]
    return Rig(services, vehicles, **{"step_ms": 500, **(rig or {})})


@pytest.mark.parametrize("speed", [8.0, 13.9, 30.0])
@pytest.mark.parametrize("top_level", [3, 4])
def test_nearly_everyone_drives_automated_in_fair_weather(speed, top_level):
    rig = fleet_of(200, rig={"speed": speed, "top_level": top_level})
    rig.run(30)
    assert (rig.fleet.level[rig.rows] == top_level).mean() > 0.95
    assert rig.table("takeovers").empty


@pytest.mark.parametrize("danger", [0.05, 1.0])
def test_vehicles_hand_over_before_a_region_of_degraded_sensors_and_resume_after_it(danger):
    rig = fleet_of(100, weight_spread=0.2)
    rig.run(5)
    rig.warn(Cause.SENSORS_DEGRADED, 3000, 4000, danger)
    rig.run(30)
    assert (rig.fleet.level[rig.rows] == 4).all()
    rig.run(65)
    while rig.fleet.x[0] < 4000:
        assert (rig.fleet.level[rig.rows] == 2).all()
        rig.run(1)
    rig.run(13)
    assert (rig.fleet.level[rig.rows] == 4).all()
    assert set(rig.table("takeovers").reason) == {"warning: sensors_degraded"}
    assert len(rig.table("level_changes").query("reason == 'all clear'")) == 100
    assert len(rig.table("takeovers")) == 100


def test_a_warning_about_this_very_place_is_answered_at_once_and_the_all_clear_lifts_it():
    rig = fleet_of(rig={"step_ms": 100})
    rig.run(5.3)
    rig.warn(Cause.SENSORS_DEGRADED, 0, 1e5)
    rig.run(20)
    rig.known.clear()
    rig.run(12)
    assert rig.table("takeovers").time_s.tolist() == [5.4]
    changes = rig.table("level_changes")
    assert changes.reason.tolist() == ["start", "warning: sensors_degraded", "all clear"]
    assert changes.sentence[1] == "Please take over. Level 2: there is a warning of sensors degraded here."
    assert changes.score_2[1] > changes.score_4[1]


@pytest.mark.parametrize("cause", [Cause.SLOW_TRAFFIC, Cause.HARD_BRAKING, Cause.STOPPED_VEHICLE])
def test_a_jam_or_a_brake_light_takes_nobody_out_of_automation(cause):
    rig = fleet_of(50)
    rig.run(5)
    rig.warn(cause, 300, 1000, danger=1.0)
    rig.run(30)
    assert rig.table("takeovers").empty


def test_a_more_dangerous_warning_is_answered_earlier():
    def handed_over_at(danger):
        rig = fleet_of(weight_spread=0)
        rig.warn(Cause.OBJECT_ON_ROAD, 3000, 3050, danger)
        rig.run(100)
        changes = rig.table("level_changes")
        return changes.time_s[changes.to_level == 2].min()

    assert handed_over_at(1.0) < handed_over_at(0.7) < 100
    assert np.isnan(handed_over_at(0.2))


@pytest.mark.parametrize(
    ("column", "threshold"), [("visibility_m", 150.0), ("grip", 0.35), ("grip", 0.7), ("sensor_health", 0.7)]
)
@pytest.mark.parametrize("offset", [0.9, 1.0, 1.1, 1.2])
def test_no_level_oscillates_while_a_noisy_reading_sits_at_a_threshold(column, threshold, offset):
    rig, noise = (
        fleet_of(20, rig={"step_ms": 1000, "top_level": 3 if threshold == 0.7 else 4}),
        np.random.default_rng(1),
    )
    for _ in range(150):
        rig.fleet[column][rig.rows] = threshold * offset * noise.lognormal(0, 0.05, 20)
        rig.run(1)
    levels = rig.table("level_changes").dropna(subset="from_level")
    assert levels.groupby("vehicle").size().le(2).all()


def test_a_vehicle_that_sets_off_in_fog_never_engages():
    rig = fleet_of()
    rig.fleet["visibility_m"][:] = 60
    rig.run(2)
    assert rig.fleet.level[0] == 2
    assert rig.table("takeovers").empty
    assert rig.table("level_changes").reason.tolist() == ["domain: poor visibility"]


def test_failed_sensors_leave_the_driver_without_assistance():
    rig = fleet_of()
    rig.run(5)
    rig.fleet["sensor_health"][:] = 0.1
    rig.run(30)
    assert rig.fleet.level[0] == 0
    assert rig.table("takeovers").reason.tolist() == ["domain: sensor fault"]


def test_profiles_knowledge_and_cases_carry_over_to_the_next_run(tmp_path):
    first = fleet_of(30, tmp_path)
    untaught = first.services[1].cloas.knowledge.probabilities.copy()
    first.run(5)
    weights = first.fleet["preference_weights"][first.rows].copy()
    first.leave()
    first.services[1].finish(first)
    learnt = first.services[1].cloas.knowledge.probabilities
    assert first.services[1].metrics()["trips_rated"] == 30
    assert not np.array_equal(learnt, untaught)

    second = fleet_of(30, memory=tmp_path, rig={"seed": 2})
    second.run(1)
    assert np.array_equal(second.services[1].cloas.knowledge.probabilities, learnt)
    assert np.array_equal(second.fleet["preference_weights"][second.rows], weights)
    assert second.table("level_changes").reused.all()
    assert not first.table("level_changes").reused.any()


def test_a_profile_file_names_some_drivers_and_is_a_pool_for_the_rest(tmp_path):
    path = tmp_path / "profiles.csv"
    path.write_text("Vehicle;DPL;VEI;DPR\ncar0;0;0,75;0\n;0,1;0,1;0,55\n")
    rig = fleet_of(3, profiles=path)
    rig.run(2)
    assert rig.fleet.level[rig.rows].tolist() == [2, 4, 4]


def test_a_slow_driver_has_until_the_warned_area_but_only_the_lead_time_in_fog():
    def manoeuvre_after_s(trouble):
        slow = DriverSettings(response_median_s=200, response_sigma=0)
        rig = Rig([Drivers(slow), Autonomy(AutonomySettings(weight_spread=0))], step_ms=500)
        rig.run(5)
        trouble(rig)
        rig.run(45)
        rig.services[0].finish(rig)
        (takeover,) = rig.table("takeovers").itertuples()
        return takeover.minimum_risk_s - takeover.time_s

    assert manoeuvre_after_s(lambda rig: rig.warn(Cause.ROAD_WORKS, 150 + 600, 1000)) == pytest.approx(20, abs=1)
    assert manoeuvre_after_s(lambda rig: rig.fleet["visibility_m"].fill(50)) == 10


def test_slowing_down_on_the_approach_does_not_lift_a_warning():
    rig = fleet_of(weight_spread=0)
    rig.run(5)
    rig.warn(Cause.SENSORS_DEGRADED, 700, 1000)
    rig.run(1)
    rig.fleet.speed[:], rig.network.speed_limit[:] = 0, 14
    rig.run(60)
    assert rig.table("level_changes").to_level.tolist() == [4, 2]


def test_a_new_route_that_leads_into_a_warned_area_is_noticed_in_time():
    rig = fleet_of(weight_spread=0)
    along_the_road, rig.navigator.distance_to = rig.navigator.distance_to, lambda rows, area: np.full(len(rows), np.inf)
    rig.warn(Cause.SENSORS_DEGRADED, 750, 1000)
    rig.run(10)
    assert rig.fleet["chosen_level"][0] == 4
    rig.navigator.distance_to = along_the_road
    rig.run(8)
    assert rig.fleet["chosen_level"][0] == 2


def test_the_memory_has_the_weights_with_which_drivers_drove_after_they_have_left(tmp_path):
    service = Autonomy(AutonomySettings(), tmp_path)
    rig = Rig([service], vehicles=3)
    rig.run(1)
    driven = dict(zip(rig.fleet.names(rig.rows), rig.fleet["preference_weights"][rig.rows].tolist(), strict=True))
    rig.leave()
    service.finish(rig)
    saved = Autonomy(AutonomySettings(memory=tmp_path)).cloas.profiles.named
    assert {name: weights.tolist() for name, weights in saved.items()} == driven
