import json
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from roadcast import InputError, Scenario, run
from roadcast.viz.live import Live
from roadcast.viz.panels import vehicle_panel
from roadcast.viz.presenter import Presenter
from roadcast.viz.source import Followed
from tests import roads


def click(presenter, tool, x, y):
    presenter.handle({"type": "click", "tool": tool, "x": x, "y": y, "within_m": 10})


def watch(live, sent, actions=()):
    """Play to the end, following another vehicle in every step. Gives the positions that the page was sent."""
    presenter, seen = Presenter(live, sent.append, 1), {}
    presenter.show_scene()
    while not seen or not live.finished:
        presenter.step()
        seen[live.time_s] = users = np.frombuffer(sent[-1]["buffer"]).reshape(-1, 8)
        if len(users):
            presenter.handle({"type": "select", "number": int(users[len(seen) % len(users), 0])})
        if live.time_s in actions:
            click(presenter, *actions[live.time_s])
    presenter.handle({"type": "save"})
    return seen


def assert_same_traffic(seen, result):
    samples = result.table("trajectories").groupby("time_s")
    assert len(samples) > 100
    for time_s, sample in samples:
        np.testing.assert_array_equal(seen[time_s][:, 1:4], sample[["x", "y", "heading"]])


def test_viewing_changes_no_result(glare_run):
    sent = []
    with closing(Live(glare_run.scenario)) as live:
        seen = watch(live, sent)
    assert_same_traffic(seen, glare_run)
    assert glare_run.metrics["takeover_requests"] > 0
    assert json.loads(json.dumps(live.model.metrics(), default=float)).items() <= glare_run.metrics.items()
    for message in sent:  # the page's parser knows no NaN
        json.dumps({**message, "buffer": None}, allow_nan=False)
    assert max(hop[4] for message in sent for hop in message.get("hops", ())) >= 1


def test_the_saved_scenario_repeats_what_was_seen_although_its_events_would_change_sumos_options(tmp_path):
    # The queue behind the breakdown is teleported, which a scenario's own obstruction would prevent.
    configuration = roads.straight(tmp_path, roads.flow(4), speed=14, options='<time-to-teleport value="15"/>')
    units = [{"x": 700, "y": 20}]
    scenario = roads.scenario(configuration, step=0.5, duration=150, radio__model="simple", roadside__units=units)
    actions = {
        10.0: ("glare", 300, 0),
        20.5: ("breakdown", 600, 0),
        30.0: ("unit", 700, 20),
        60.0: ("unit", 700, 20),
        70.0: ("fog", 1000, 0),
    }
    sent = []
    with closing(Live(scenario)) as live:
        seen = watch(live, sent, actions)
    (tmp_path / "saved.yaml").write_text(next(message["text"] for message in sent if message["type"] == "file"))
    saved = Scenario.load(tmp_path / "saved.yaml")
    assert [(event.kind, event.start, event.end) for event in saved.events] == [
        ("glare", 10.5, 190.5),
        ("stopped_vehicle", 21, 201),
        ("unit_outage", 30.5, 60.5),
        ("fog", 70.5, 250.5),
    ]
    assert saved.events[0].sun_azimuth_deg == 90
    result = run(saved)
    assert_same_traffic(seen, result)
    for metric in ("teleports", "frames_received", "reports_received", "level_decisions", "warnings_raised"):
        assert live.model.metrics()[metric] == result.metrics[metric] > 0, metric
    decided = live.journal["level_changes"].rows()
    assert decided["sentence"].tolist() == result.table("level_changes")["sentence"].tolist()


def test_a_click_that_misses_is_explained_and_changes_nothing(road_file):
    sent = []
    with closing(Live(Scenario.load(road_file, {"duration": 2, "warmup": 0}))) as live:
        presenter = Presenter(live, sent.append, 1)
        presenter.step()
        click(presenter, "fog", 700, 500)
        click(presenter, "unit", 500, 0)
        while not live.finished:
            presenter.step()
        with pytest.raises(InputError, match="run is over"):
            live.drop("fog", 700, 0)
    first, second = (message["text"] for message in sent if message["type"] == "notice")
    assert "no road" in first and "no road-side unit" in second
    assert live.as_scenario().events == ()


def test_a_signal_shows_red_while_vehicles_wait_at_it(tmp_path):
    grid = {"map": {"kind": "grid", "size_m": 400, "block_m": 200}, "demand": {"vehicles": 40}}
    with closing(Live(roads.build_settings(Scenario, grid | {"step": 1, "radio": {"enabled": False}}))) as live:
        lines, waiting = np.array(live.signal_places()), []
        for _ in range(120):
            live.step()
            fleet = live.model.fleet
            standing = fleet.on_road & (fleet.speed < 0.1) & (fleet.length > 0)
            apart = np.hypot(lines[:, :1] - fleet.x[standing], lines[:, 1:2] - fleet.y[standing])
            waiting += np.array(list(live.signal_states()))[(apart < 4).any(axis=1)].tolist()
    assert pd.Series(waiting).value_counts(normalize=True)["r"] > 0.7


def test_a_vehicle_at_a_junction_shows_four_bars_and_a_dial(road_file):
    values = {"kind": 0, "level": 0, "speed": 5.0, "rival_manoeuvre": np.array([0.1, 0.2, 0.6, 0.1])}
    with closing(Live(Scenario.load(road_file))) as live:
        panel = vehicle_panel(live, "a", Followed(0, values | {"commit_safe": 0.25, "intersection_risk": 0.4}))
    block = panel["blocks"][-1]
    assert [(bar["text"], bar["chosen"]) for bar in block["bars"]] == [
        ("10%", False),
        ("20%", False),
        ("60%", True),
        ("10%", False),
    ]
    assert block["dial"]["share"] == 0.25
    assert block["rows"] == [["risk of a broken rule", "40%"]]
