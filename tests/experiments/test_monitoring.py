"""The monitor in the closed loop on real SUMO, and replays of its log."""

import shutil
import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from roadcast import App, InputError, Scenario, run
from roadcast.experiments.replay import Recording, replay
from roadcast.infrastructure.report_log import LOG_NAME, read_log
from roadcast.v2x.reports import report_type
from tests import roads
from tests.infrastructure.glare_road import GLARE, assert_same_verdicts, write_scenario


@pytest.fixture(scope="module")
def scenario(tmp_path_factory):
    return Scenario.load(write_scenario(tmp_path_factory.mktemp("road")))


@pytest.fixture(scope="module")
def glare(scenario):
    return run(scenario)


def test_glare_is_found_in_its_region_alone_and_the_alert_ends_with_it(glare):
    alerts, (event,) = glare.table("alerts"), glare.table("detections").itertuples()
    assert set(zip(alerts["region"], alerts["cause"], strict=True)) == {("road@1", "sensors_degraded")}
    assert list(alerts["change"].drop_duplicates()) == ["raised", "renewed", "cleared"]
    assert event.delay_s <= 12.5
    assert GLARE["end"] < event.alert_end_s <= GLARE["end"] + 25
    assert (glare.metrics["alerts_raised"], glare.metrics["false_alerts"]) == (1, 0)


def test_vehicles_hear_of_the_alert_before_its_region_and_of_its_end(scenario):
    heard_at, ended_at = [], []

    class Listener(App):
        def on_hazard(self, vehicle, hazard):
            if hazard.origin == 0:
                heard_at.append(vehicle.x)

        def on_hazard_end(self, vehicle, hazard):
            if hazard.origin == 0:
                ended_at.append(vehicle.now)

    cleared_s = run(scenario, apps=[Listener]).table("alerts")["time_s"].max()
    assert min(heard_at) < 100
    assert cleared_s <= min(ended_at) < cleared_s + 2


def test_without_warn_it_detects_but_no_vehicle_benefits(scenario, glare):
    silent, off = (run(scenario.changed({key: False})).metrics for key in ("monitor.warn", "monitor.enabled"))
    assert (silent["alerts_raised"], off["alerts_raised"]) == (1, 0)
    assert glare.metrics["impaired_automated_km"] < silent["impaired_automated_km"] / 2
    assert silent["impaired_automated_km"] == pytest.approx(off["impaired_automated_km"])


def test_a_level_that_a_warning_of_ice_may_explain_is_evidence_only_on_the_ice(scenario):
    ice = {"kind": "ice", "grip": 0.2, "start": 20, "end": 50, "place": GLARE["place"]}
    result = run(scenario.changed({"events": [ice], "warmup": 0, "duration": 80}))
    reports = pd.DataFrame(np.concatenate([batch for _, batch in read_log(result.folder / LOG_NAME, report_type())]))
    there = reports.query("550 < x < 950")
    assert there.query("25 < time_s < 50")["warned"].mean() == 0
    assert there.query("time_s > 55")["warned"].mean() == 1


def test_the_server_runs_apps_also_when_the_monitor_is_off(scenario):
    class OnServer(App):
        runs_on = "server"

        def on_start(self, server):
            roles.append(server.role)

    roles = []
    run(scenario.changed({"monitor.enabled": False, "duration": 135}), apps=[OnServer])
    assert roles == ["server"]


def test_an_earlier_run_is_a_baseline_from_the_first_minute(scenario):
    clean = run(scenario.changed({"events": [], "seed": 2}))
    early = scenario.changed({"warmup": 0, "duration": 80, "events": [GLARE | {"start": 45, "end": None}]})
    assert run(early).metrics["events_detected"] == 0
    assert run(early.changed({"monitor.baseline": clean.folder})).metrics["detection_delay_s"] <= 12.5


def test_a_baseline_from_another_map_is_refused(glare, tmp_path):
    with pytest.raises(InputError, match="another map"):
        run(roads.scenario(roads.straight(tmp_path, roads.flow(2), length=900), monitor__baseline=glare.folder))


def test_a_users_metric_is_read_from_a_fleet_column(scenario):
    ice = GLARE | {"kind": "ice", "grip": 0.6}  # too little to slow anyone
    icy = scenario.changed({"events": [ice], "duration": 150})
    metric = {"name": "friction", "column": "grip", "cause": "lost_grip"}
    alerts = run(icy.changed({"monitor.detector.metrics": [metric]})).table("alerts")
    assert ("friction", "lost_grip") in set(zip(alerts["metric"], alerts["cause"], strict=True))
    with pytest.raises(InputError, match="no column of numbers named 'grp'"):
        run(icy.changed({"monitor.detector.metrics": [metric | {"column": "grp"}]}))


def test_an_alert_does_not_send_everyone_down_one_side_street(tmp_path):
    nodes = {"a": (0, 0), "b": (600, 0), "n": (850, 150), "s": (850, -180), "d": (1100, 0), "e": (1400, 0)}
    ends = {"in": "ab", "main": "bd", "north": "bn", "n2": "nd", "south": "bs", "s2": "sd", "out": "de"}
    edges = {name: (a, b, 1, 14) for name, (a, b) in ends.items()}
    configuration = roads.write_map(tmp_path, nodes, edges, f'<route id="road" edges="in main out"/>{roads.flow(4)}')
    taken = {}

    class Way(App):
        def on_step(self, vehicle):
            if 800 < vehicle.x < 820 and vehicle.now > 230:
                taken[vehicle.id] = round(vehicle.y / 150)

    events = [GLARE | {"start": 190, "end": None, "place": {"edge": "main"}}]
    fleet = {"connected": 1, "automated": 1}
    run(
        roads.scenario(
            configuration, step=0.5, duration=400, warmup=180, events=events, fleet=fleet, radio__model="simple"
        ),
        apps=[Way],
    )
    ways = Counter(taken.values())
    assert set(ways) == {-1, 0, 1}
    assert max(ways.values()) < 0.7 * len(taken)


def test_a_replay_gives_the_runs_verdicts_and_score_without_sumo_or_the_map(tmp_path):
    result = run(Scenario.load(write_scenario(tmp_path / "map")))
    shutil.rmtree(tmp_path / "map")
    code = "from sys import *; import roadcast.experiments.replay as r; r.replay(*argv[1:]); exit('libsumo' in modules)"
    subprocess.run([sys.executable, "-c", code, result.folder, tmp_path / "again"], check=True)
    again = type(result)(tmp_path / "again")
    assert_same_verdicts(again, result)
    assert again.metrics.items() <= result.metrics.items()
    assert "Regions against their baseline" in (again.folder / "report.html").read_text()


@pytest.mark.parametrize(
    ("overrides", "found"),
    [
        ({"monitor.detector.least_drop_objects": 0.99}, 0),
        ({"monitor.detector.window_s": 3}, 1),
        ({"monitor.regions.kind": "grid", "monitor.regions.size_m": 510}, 1),
    ],
)
def test_a_replay_takes_other_settings(glare, overrides, found):
    assert Recording(glare.folder, overrides).judge()[1].metrics()["events_detected"] == found


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"fleet.automated": 1}, "takes a new run"),
        ({"monitor.detector.windw_s": 1}, "window_s"),
        ({"monitor.detector.metrics": [{"name": "grip"}]}, "did not report it"),
    ],
)
def test_a_replay_refuses_what_it_cannot_do_and_leaves_no_folder(glare, tmp_path, overrides, cause):
    with pytest.raises(InputError, match=cause):
        replay(glare.folder, tmp_path / "out", overrides)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("lost_bytes", [8, 11, 300, 3000, 9001])
def test_the_log_of_a_killed_run_replays_up_to_its_last_window(glare, tmp_path, lost_bytes):
    folder = shutil.copytree(glare.folder, tmp_path / "run")
    (folder / "summary.json").unlink()
    (folder / LOG_NAME).write_bytes((folder / LOG_NAME).read_bytes()[:-lost_bytes])
    records, score = Recording(folder).judge()
    assert (records.counts["alerts_raised"], score) == (1, None)
