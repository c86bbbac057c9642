import json

import pytest

from roadcast import Service, run
from tests.roads import car, scenario, straight


class StopAndGo(Service):
    def step(self, sim):
        if sim.clock.every(30):
            sim.arbiter.limit_speed((sim.fleet.automated).nonzero()[0], 2, sim.clock.now + 13, "lights")


def commute(tmp_path, duration=600, step=0.1, **settings):
    road = straight(tmp_path, car(), length=9000, speed=20, options=f'<step-length value="{step}"/>')
    settings = {"decisions__gearbox__share": 1, "decisions__gearbox__styles": ["economical"], **settings}
    settings |= {"fleet__automated": 1, "radio__enabled": False, "monitor__enabled": False}
    return scenario(road, duration=duration, decisions__gearbox__drivers_confirm=1, **settings)


def test_the_gear_limits_acceleration_unless_the_run_is_passive(tmp_path):
    road = straight(tmp_path, car(departSpeed=0), length=3000, speed=45)
    fastest = {}
    for passive in (False, True):
        result = run(scenario(road, duration=20, decisions__gearbox__share=1, fleet__automated=0, passive=passive))
        fastest[passive] = result.table("trajectories").query("speed > 30").speed.diff().max()
    assert fastest[True] == pytest.approx(2.6)
    assert fastest[False] < 2.0


def test_fuel_use_does_not_depend_on_the_step(tmp_path):
    fine, coarse = (run(commute(tmp_path, 100, step)).metrics["gearbox_fuel_l_per_100_km"] for step in (0.05, 1))
    assert 3 < fine < 6
    assert coarse == pytest.approx(fine, rel=0.05)


def test_the_model_is_saved_with_the_drivers_profile_and_pleases_on_the_next_trip(tmp_path):
    first = run(commute(tmp_path, 800), services=[StopAndGo()])
    assert first.table("gearbox_drivers").taken_over.all()
    again = run(commute(tmp_path, 300, decisions__autonomy__memory=str(first.folder)), services=[StopAndGo()])
    fixed = run(commute(tmp_path, 300, decisions__gearbox__learning=False), services=[StopAndGo()])
    assert again.metrics["gearbox_tips"] < 0.3 * fixed.metrics["gearbox_tips"]
    assert again.metrics["gearbox_own_shifts"] > fixed.metrics["gearbox_own_shifts"] == 0


def test_tips_lower_the_driving_pleasure_that_cloas_learns(tmp_path):
    def learnt(style):
        settings = commute(tmp_path, 900, 0.5, decisions__gearbox__styles=[style], decisions__gearbox__learning=False)
        result = run(settings, services=[StopAndGo()])
        assert result.metrics["trips_rated"] == 1
        return sum(map(sum, json.loads((result.folder / "autonomy.json").read_text())["mean"]))

    assert learnt("economical") < learnt("content")
