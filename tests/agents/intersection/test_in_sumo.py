import numpy as np
import pytest

from roadcast import Scenario, run
from roadcast.base.errors import InputError
from roadcast.experiments.simulation import Simulation
from tests.junctions import car, crossing, scenario

ON = {"intersections__enabled": True}
RUNNER = {"violations__vehicles": {"side": "runs"}, "violations__noticed_after_s": 9}
CRASH = car("side", "sn") + car("main", "we", 77)


@pytest.mark.parametrize("kind", ["priority_stop", "priority", "traffic_light", "right_before_left", "allway_stop"])
def test_a_violator_collides_unless_vehicles_intervene_and_a_lawful_driver_raises_no_alarm(tmp_path, kind):
    roads = crossing(tmp_path, kind, CRASH)
    runners = ["main", "side"] if kind in ("right_before_left", "allway_stop") else ["side"]
    violating = RUNNER | {"violations__vehicles": dict.fromkeys(runners, "runs")}
    assert run(scenario(roads, **violating)).metrics["collisions"] == 1
    saved = run(scenario(roads, **violating, **ON))
    assert saved.metrics["collisions"] == 0
    assert "intersection alarm" in set(saved.table("commands")["reason"])
    assert run(scenario(roads, **ON)).metrics["intersection_alarms"] == 0


@pytest.mark.parametrize(
    "deaf",
    [
        {"radio__enabled": False},
        {"pseudonyms": {"strategy": "baseline", "first_change_s": [1, 1], "silence_s": [13, 13]}},
    ],
)
def test_without_beacons_there_is_no_alarm(tmp_path, deaf):
    metrics = run(scenario(crossing(tmp_path, "priority_stop", CRASH), **RUNNER, **ON, **deaf)).metrics
    assert (metrics["intersection_alarms"], metrics["collisions"]) == (0, 1)


def test_the_adaptive_strategy_ends_a_silence_before_the_junction(tmp_path):
    changes = {"strategy": "adaptive", "first_change_s": [1, 1], "silence_s": [13, 13]}
    metrics = run(scenario(crossing(tmp_path, "priority_stop", CRASH), **RUNNER, **ON, pseudonyms=changes)).metrics
    assert metrics["pseudonym_changes"] >= 2 and metrics["collisions"] == 0


def test_a_new_pseudonym_starts_a_new_track(tmp_path):
    changes = {"strategy": "baseline", "first_change_s": [2, 2], "silence_s": [0, 0]}
    with Simulation(scenario(crossing(tmp_path, "priority", CRASH), **ON, pseudonyms=changes, duration=2.5)) as model:
        while model.running:
            model.step()
        awareness = next(service for service in model.services if service.name == "intersection_awareness")
        others = awareness.tracks[awareness.active[0], 1:]
        young, old = sorted(others["updates"][others["count"] > 0])
    assert young <= 5 < old


def test_the_meter_holds_a_driver_who_overlooks_traffic_until_it_is_safe(tmp_path):
    roads = crossing(tmp_path, "priority_stop", car("side", "sn", 50) + car("main", "we", 88))
    blind = RUNNER | {"violations__vehicles": {"side": "overlooks"}, "intersections__action": "none"}
    assert run(scenario(roads, **blind)).metrics["collisions"] == 1
    chances, bars = [], []
    with Simulation(scenario(roads, **blind, **ON, intersections__commit__enabled=True, duration=14)) as model:
        while model.running:
            model.step()
            row = model.fleet.ids.index("side") if "side" in model.fleet.ids else 0
            chances.append(model.fleet["commit_safe"][row])
            bars.append(model.fleet["rival_manoeuvre"][row].copy())
        assert model.fleet.y[row] > 5 and model.metrics()["collisions"] == 0
    assert np.nanmin(chances) < 0.5
    worst = bars[np.nanargmin(chances)]
    assert worst.sum() == pytest.approx(1) and worst.argmax() == 0


def test_a_coarse_step_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"step=0\.1"):
        run(scenario(crossing(tmp_path, "priority"), **ON, step=1))


def test_the_built_in_scenario_reports_on_its_junctions(tmp_path):
    result = run(Scenario.load("intersection", {"duration": 25}), out=tmp_path / "run")
    assert result.metrics["intersection_assessors_peak"] > 3
    assert "assessing at once" in (tmp_path / "run/report.html").read_text()
