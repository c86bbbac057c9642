"""The three methods inside the simulation, against real SUMO."""

import numpy as np
import pytest

from roadcast import run
from roadcast.agents.behaviour import Cost
from roadcast.base.errors import InputError
from roadcast.experiments.simulation import Simulation
from roadcast.maps.places import Place
from tests.roads import car, scenario, straight, write_map

QUIET = {"radio__model": "simple", "monitor__enabled": False, "fleet__connected": 1, "fleet__automated": 1}


def test_a_lane_camera_makes_a_vehicle_leave_automation_in_glare(tmp_path):
    road, glare = straight(tmp_path, car(), lanes=2), [{"kind": "glare", "start": 8}]
    blind, seeing = (run(scenario(road, duration=22, events=glare, lane_camera__share=s, **QUIET)) for s in (0, 1))
    frames = seeing.table("lane_tracking")
    assert frames.query("time_s < 8").confidence.min() > 0.6
    assert frames.query("time_s > 10").confidence.mean() < 0.45
    assert (frames.offset_m - frames.true_offset_m).abs().mean() < 0.1
    assert seeing.metrics["impaired_automated_km"] < 0.6 * blind.metrics["impaired_automated_km"]
    assert "lane_tracking" not in blind.tables


def cut_in(folder, enabled, changes=True):
    """The ego's hardest braking, and how many gaps were opened, when a slower car moves over in front of it."""
    types = '<vType id="rude" sigma="0" speedDev="0" maxSpeed="24" lcMaxSpeedLatStanding="0.6" maxSpeedLat="0.6"/>'
    road = straight(folder, types + car("other", type="rude", departPos=75) + car(lane=1), lanes=2)
    more = {"sumo__args": ["--lateral-resolution", "0.2"], "decisions__cut_in__enabled": enabled}
    with Simulation(scenario(road, duration=13, **more, **QUIET)) as model:
        vehicle, speeds = model.sumo.api.vehicle, []
        while model.running:
            model.step()
            if model.clock.tick == 3:
                for name in ("ego", "other"):
                    vehicle.setLaneChangeMode(name, 0)
                vehicle.setSpeed("other", 24)
            if model.clock.tick == 40 and changes:
                vehicle.changeSublane("other", 3.2)
            if model.clock.tick > 3:
                speeds.append(vehicle.getSpeed("ego"))
        return -np.diff(speeds).min() * 10, model.metrics().get("cut_in_gaps_opened")


def test_a_predicted_cut_in_is_met_with_gentler_braking(tmp_path):
    (surprised, _), (prepared, gaps) = (cut_in(tmp_path, enabled) for enabled in (False, True))
    assert gaps == 1
    assert prepared < surprised


def test_no_gap_is_opened_for_a_vehicle_that_keeps_its_lane(tmp_path):
    assert cut_in(tmp_path, True, changes=False)[1] == 0


def test_cut_in_prediction_refuses_lane_changes_that_take_no_time(tmp_path):
    with pytest.raises(InputError, match="lateral-resolution"):
        run(scenario(straight(tmp_path, car()), decisions__cut_in__enabled=True, **QUIET))


@pytest.mark.parametrize(("weights", "way"), [(None, "fast"), ({"length_km": 1}, "short")])
def test_a_detour_follows_the_learnt_cost(tmp_path, weights, way):
    nodes = {"a": (0, 0), "b": (400, 0), "c": (600, 900), "s": (600, -60), "d": (800, 0), "e": (1200, 0)}
    ends = {"in": "ab", "main": "bd", "fast": "bc", "fast2": "cd", "short": "bs", "short2": "sd", "out": "de"}
    edges = {name: (a, b, 1, 1 if "short" in name else 30) for name, (a, b) in ends.items()}
    road, more = write_map(tmp_path, nodes, edges, '<route id="road" edges="in main out"/>' + car()), {}
    if weights:
        Cost(weights=weights).save(tmp_path / "cost.json")
        more = {"decisions__route_cost": str(tmp_path / "cost.json")}
    with Simulation(scenario(road, duration=2, **more, **QUIET)) as model:
        model.step()
        model.step()
        area = Place(edge="main", from_m=150, to_m=250).area(model.network)
        model.sim.arbiter.avoid(model.fleet.ids.index("ego"), area, 100, "test")
        model.step()
        assert way in model.sumo.api.vehicle.getRoute("ego")
