"""The metrics of safety, traffic and emissions, and users' own."""

from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadcast import App, run
from roadcast.experiments.conflicts import closing_in
from roadcast.maps.grid import grid_of
from roadcast.maps.sumo_tools import run_tool
from tests import roads

PLAIN = {"passive": True, "radio__enabled": False, "monitor__enabled": False, "fleet__automated": 0}
STANDING = roads.car("wall", departPos=300, departSpeed=0, inner='<stop lane="road_0" endPos="300" duration="999"/>')


def least_ttc(x, y, heading, speed, limit_s=3.0):
    x, y, heading, speed = (np.array(column, float) for column in (x, y, heading, speed))
    size = np.ones(len(x))
    leader, ttc_s = closing_in(grid_of(x, y, size > 0), x, y, heading, speed, 5 * size, 1.8 * size, limit_s)
    return ttc_s[0] if leader[0] >= 0 else None


@given(st.floats(0, 2 * np.pi))
def test_on_a_bend_only_the_vehicle_in_the_same_lane_is_ahead(start):
    def ttc_with_leader_at(radius):
        angles, radii = start + np.array([0, 0.25]), np.array([100, radius])
        return least_ttc(radii * np.cos(angles), radii * np.sin(angles), angles + np.pi / 2, [20, 10])

    assert ttc_with_leader_at(100) == pytest.approx(2.0, abs=0.01)
    assert ttc_with_leader_at(103.2) is None
    assert ttc_with_leader_at(96.8) is None


def test_the_least_time_to_collision_is_that_of_sumos_safety_device(tmp_path):
    road = roads.straight(tmp_path, STANDING + roads.car())
    device = ["--device.ssm.explicit=ego", "--device.ssm.measures=TTC", "--device.ssm.thresholds=3"]
    run_tool("sumo", ["-c", road, "--end=30", *device, f"--device.ssm.file={tmp_path / 'ssm.xml'}"])
    expected = float(ElementTree.parse(tmp_path / "ssm.xml").find(".//minTTC").get("value"))
    result = run(roads.scenario(road, duration=30, record__conflict_ttc_s=3, **PLAIN))
    (conflict,) = result.table("conflicts").itertuples()
    assert (conflict.vehicle, conflict.leader, result.metrics["ttc_conflicts"]) == ("ego", "wall", 1)
    assert conflict.ttc_s == pytest.approx(expected, abs=0.03)


def test_emissions_are_sumos_and_change_nothing_else(tmp_path):
    road = roads.straight(tmp_path, roads.flow(3, end=20), length=300)
    output = tmp_path / "trips.xml"
    run_tool("sumo", ["-c", road, "--seed=1", "--device.emissions.probability=1", f"--tripinfo-output={output}"])
    expected_g = sum(float(trip.get("CO2_abs")) for trip in ElementTree.parse(output).iter("emissions")) / 1000
    without, metrics = (
        run(roads.scenario(road, duration=60, record__emissions=wanted, **PLAIN)).metrics for wanted in (False, True)
    )
    assert metrics["co2_g"] == pytest.approx(expected_g)
    assert 100 < metrics["co2_g_per_km"] < 400
    assert without.items() < metrics.items()
    assert metrics["throughput_per_h"] == pytest.approx(7 * 60)


def test_a_gridlock_that_began_in_the_warmup_does_not_look_fast(tmp_path):
    road = roads.straight(tmp_path, STANDING + roads.flow(3, end=15))
    metrics = run(roads.scenario(road, duration=100, warmup=30, **PLAIN)).metrics
    assert (metrics["throughput_per_h"], metrics["trips_unfinished"]) == (0, 6)
    assert metrics["mean_delay_s"] > 50


def test_an_apps_figures_are_summed_and_averaged_over_its_stations(tmp_path):
    class Odometer(App):
        def on_leave(self, vehicle):
            self.name = vehicle.id

        def metrics(self):
            return {"letters": len(self.name), "unknown": None}

    road = roads.straight(tmp_path, roads.car("a") + roads.car("bcd", depart=8), length=200)
    result = run(roads.scenario(road, duration=10, **PLAIN), [Odometer])
    own = {name: result.metrics[name] for name in result.summary["own_metrics"]}
    assert own == {"letters_sum": 4, "letters_mean": 2}
    assert result.table("app_metrics")["station"].tolist() == ["a", "bcd"]
