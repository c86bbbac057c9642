import json

import numpy as np
import pandas as pd
import pytest

from roadcast import InputError, run
from roadcast.experiments.studies import anomaly
from roadcast.experiments.studies.anomaly.comparison import figures, score_runs
from roadcast.experiments.studies.anomaly.design import cases
from roadcast.experiments.studies.anomaly.series import read_series

TIMES = pd.date_range("2020-01-10", periods=1500, freq="5min")


def write_series(folder, spelling="%Y-%m-%d %H:%M:%S", times=TIMES):
    """Speeds with two jams. The first is labelled, and so is a time at which nothing happens."""
    speed = np.random.default_rng(0).normal(80, 5, len(times)).round(1)
    speed[600:630] = speed[1200:1230] = 20
    pd.DataFrame({"timestamp": times.strftime(spelling), "value": speed}).to_csv(folder / "speed.csv", index=False)
    (folder / "windows.json").write_text(
        json.dumps({"speed.csv": [[str(TIMES[i]), str(TIMES[i + 50])] for i in (590, 900)]})
    )
    return folder / "speed.csv"


def test_both_rules_are_scored_on_the_same_runs():
    chosen = [case for case in cases(quick=True) if case.road == "motorway" and case.event in ("", "glare")]
    results = [run(case.scenario) for case in chosen]
    alarms, events = score_runs(chosen, [result.folder for result in results])
    found, rate = figures(alarms, events), (alarms["false_windows"] / alarms["quiet_windows"]).set_axis(alarms["rule"])
    # So short a run cannot measure a rate of 0.001: one false alert is 0.005.
    assert found["false_alarm_rate"] < 0.01
    assert rate["published"] < 0.01 < rate["published, at 0.01"]
    assert found["events"] == found["events_detected"] == found["published_events_detected"] == 1
    assert events["delay_s"].item() == results[1].metrics["detection_delay_s"]


def test_series_are_scored_by_their_labelled_windows(tmp_path):
    write_series(tmp_path)
    metrics = anomaly.run(tmp_path, tmp_path, quick=False).metrics
    assert (metrics["windows_total"], metrics["windows_found"], metrics["false_alarms"]) == (2, 1, 1)


@pytest.mark.parametrize("spelling", ["%d.%m.%Y %H:%M", "%m/%d/%Y %H:%M", "%Y/%m/%d %H:%M", "%Y-%m-%dT%H:%M:%SZ"])
def test_other_spellings_of_time_give_the_same_series(tmp_path, spelling):
    assert list(read_series(write_series(tmp_path, spelling)).index) == list(TIMES.tz_localize("UTC"))


def test_dates_that_could_be_read_either_way_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"line 2: .* day or the month first"):
        read_series(write_series(tmp_path, "%d/%m/%Y %H:%M", TIMES - pd.Timedelta(days=8)))


def test_labels_for_a_missing_file_are_refused(tmp_path):
    write_series(tmp_path).rename(tmp_path / "other.csv")
    with pytest.raises(InputError, match=r"labels speed\.csv"):
        anomaly.run(tmp_path, tmp_path, quick=False)


def test_real_series_are_read_with_their_gaps_and_repeats(reference_data, tmp_path):
    metrics = anomaly.run(tmp_path, reference_data / "anomaly", quick=False).metrics
    assert metrics["windows_total"] == 5
    assert metrics["windows_found"] >= 2
    assert metrics["false_alarms"] < metrics["published_false_alarms"]
