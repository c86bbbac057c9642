import numpy as np
import pytest

from roadcast.agents.driver import Drivers, DriverSettings
from tests.agents.rig import Rig

ONE_TASK = {"any": {"share_at_3": 1, "share_at_4": 1, "attention": 0.5}}


def asked_at_five_seconds(vehicles=1, top_level=4, level=2, until=1000, **settings):
    rig = Rig([Drivers(DriverSettings(**settings))], vehicles, top_level)
    rig.run(4.9)
    rig.arbiter.limit_level(rig.rows, level, until, "test")
    rig.run(0.1)
    return rig


def test_take_over_times_at_level_3_have_the_published_mean_and_spread():
    rig = asked_at_five_seconds(1500, top_level=3)
    rig.run(0.1)
    times = rig.fleet["_response_s"][rig.rows]
    assert times.mean() == pytest.approx(2.72, rel=0.06)
    assert times.std() == pytest.approx(1.45, rel=0.15)


def test_a_sleeping_driver_takes_longer_than_one_who_looks_out():
    rig = asked_at_five_seconds(400)
    rig.run(40)
    median = rig.table("takeovers").groupby("task").response_s.median()
    assert median["sleeping"] > 1.5 * median["using a device"] > 1.5 * median["looking out"]


def test_the_level_falls_only_when_the_driver_has_responded_and_awareness_then_recovers():
    rig = asked_at_five_seconds(response_median_s=3, response_sigma=0, tasks=ONE_TASK)
    fleet = rig.fleet
    rig.run(3)
    assert (fleet.level[0], fleet.attentive[0]) == (4, False)
    rig.run(0.1)
    assert (fleet.level[0], fleet.attentive[0], fleet["reaction_s"][0], fleet["least_headway"][0]) == (2, True, 2, 2)
    rig.run(3.1)
    assert (fleet["reaction_s"][0], fleet["least_headway"][0]) == (1.25, 0)
    assert rig.services[0].metrics()["minimum_risk_manoeuvres"] == 0


def test_a_late_driver_gets_a_minimum_risk_manoeuvre_until_they_take_over():
    rig = asked_at_five_seconds(response_median_s=8, response_sigma=0, lead_time_s=3, tasks=ONE_TASK)
    rig.run(10)
    caps = rig.table("commands").query("command == 'speed'")
    assert caps[["time_s", "reason"]].to_numpy().tolist() == [[8, "minimum-risk manoeuvre"], [13, "released"]]
    assert rig.table("takeovers")[["time_s", "minimum_risk_s", "end_s"]].to_numpy().tolist() == [[5, 8, 13]]


def test_a_request_ends_when_its_reason_does():
    rig = asked_at_five_seconds(until=7, response_median_s=8, response_sigma=0, lead_time_s=1, tasks=ONE_TASK)
    rig.run(10)
    assert rig.table("takeovers").outcome.tolist() == ["withdrawn"]
    assert (rig.fleet.level[0], rig.fleet["speed_cap"][0]) == (4, np.inf)


def test_a_request_that_outlasts_the_trip_is_still_recorded():
    rig = asked_at_five_seconds(response_median_s=8, response_sigma=0)
    rig.run(1)
    rig.leave()
    assert rig.table("takeovers").outcome.tolist() == ["left"]


def test_going_from_level_4_to_3_needs_no_take_over():
    rig = asked_at_five_seconds(level=3)
    rig.run(0.1)
    assert rig.fleet.level[0] == 3
    assert rig.services[0].metrics()["takeover_requests"] == 0
