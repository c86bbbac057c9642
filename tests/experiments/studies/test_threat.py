from types import SimpleNamespace

import pandas as pd

from roadcast import run
from roadcast.experiments.studies import threat
from roadcast.experiments.studies.threat.scoring import outcomes


def test_trips_are_scored_by_what_really_happened():
    names = ["fine", "helped", "needless", "late", "stranded", "crashed"]
    stops = [("helped", 10, "threat"), ("helped", 12, "threat"), ("needless", 10, "threat"), ("late", 30, "threat")]
    faults = [("helped", 5, "brakes", "weak"), ("late", 5, "brakes", "weak"), ("late", 20, "brakes", "recovered")]
    tables = {
        "trips": pd.DataFrame(
            {"vehicle": names, "outcome": ["arrived"] * 5 + ["collided"], "delay_s": 60.0, "depart_delay_s": 0.0}
        ),
        "commands": pd.DataFrame(stops, columns=["vehicle", "time_s", "reason"]).assign(command="stop"),
        "faults": pd.DataFrame(
            [*faults, ("stranded", 9, "energy", "stranded")], columns=["vehicle", "time_s", "part", "change"]
        ),
        "collisions": pd.DataFrame({"collider": ["crashed"], "victim": ["road side"]}),
    }
    scored = outcomes(SimpleNamespace(table=tables.get))
    assert scored.utility.tolist() == [9, 9, 4, 4, -21, -101]
    assert scored.stops.tolist() == [0, 1, 1, 1, 0, 0]


def test_the_study_reports_both_methods_with_intervals_and_both_beat_driving_on(tmp_path, monkeypatch):
    short = tmp_path / "fleet.yaml"
    short.write_text(threat.FLEET.read_text().replace("duration: 700", "duration: 200"))
    monkeypatch.setattr(threat, "FLEET", short)
    monkeypatch.setattr(threat, "run_many", lambda scenarios, out: map(run, scenarios))  # spares starting workers
    metrics = threat.run(tmp_path, None, quick=True).metrics
    for name in ("diagram_mean_utility", "rules_mean_utility"):
        assert metrics[f"{name}_low"] < metrics[name] < metrics[f"{name}_high"]
        assert metrics[name] > metrics["none_mean_utility"]
    assert metrics["none_stops"] == 0 < metrics["diagram_stops"]
