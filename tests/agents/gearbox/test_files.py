import numpy as np
import pandas as pd
import pytest

from roadcast import InputError
from roadcast.agents.gearbox.bench import drive
from roadcast.agents.gearbox.cycles import generate_cycle, read_cycle
from roadcast.agents.gearbox.drivers import STYLES, Style
from roadcast.agents.gearbox.logs import is_log, read_log
from roadcast.agents.gearbox.signals import Signal, onsets
from roadcast.experiments.studies import gearbox


@pytest.mark.parametrize(
    "text",
    [
        "cycSecs,cycMps\n0,0\n10,25\n",
        "Test 7\n\nTime (s);Speed (km/h)\n5;0,0\n\n15;90,0\n",
        "time, speed (km/h), grade\n0, 0, 0\n10, 90, 0\n",
        "t\tv_kph\n0\t0\n10\t90\n",
    ],
)
def test_a_cycle_reads_the_same_in_any_unit_and_spelling(tmp_path, text):
    (file := tmp_path / "cycle.csv").write_text(text)
    assert not is_log(file)
    assert read_cycle(file).speed == pytest.approx(np.linspace(0, 25, 251))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,speed\n0,0\n10,25\n", "more than one unit"),
        ("time,speed\n0,0\n10,80.3\n", "more than one unit"),  # the top speed of US06, in mph
        ("time,speed_mps,grades\n0,0,0.1\n10,25,0.1\n", "'grades' meant to be 'grade'"),
        ("time,speed_mps\n0,0\n10,120\n", "line 3: the speed"),
        ("time,speed_mps\n0,0\n10,2\n9,3\n", "line 4: the time does not increase"),
        ("time,speed_mps\n0,0\n1e9,2\n", "24 hours"),
        ("time,height\n0,0\n10,2\n", "no speed column"),
    ],
)
def test_a_doubtful_cycle_is_refused_with_its_cause(tmp_path, text, cause):
    (file := tmp_path / "cycle.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_cycle(file)


def test_a_bare_speed_that_only_km_h_explain_is_taken_as_that(tmp_path):
    (file := tmp_path / "cycle.csv").write_text("time,speed\n0,0\n10,108\n")
    assert read_cycle(file).speed[-1] == pytest.approx(30)


def test_the_standard_cycles_have_their_published_lengths(reference_data):
    for name, km in (("wltc_3b", 23.266), ("udds", 11.990), ("hwfet", 16.507)):
        assert drive(read_cycle(reference_data / "cycles" / f"{name}.csv"), STYLES["content"]).km == pytest.approx(
            km, abs=0.01
        )


@pytest.fixture
def logged(tmp_path):
    """A drive, and a file of it in which every channel has its own rate."""
    log = drive(generate_cycle("country", 1200, 3), Style(0.7, 0.9, 0.8, 2.4)).log
    frame = pd.DataFrame(log[:, :6], columns=["Engine speed", "output_rpm", "Pedal (%)", "Gear", "desired_gear", "tip"])
    frame = frame.set_axis(pd.Index(np.arange(len(log)) * 0.04, name="time")).astype(float)
    frame["Pedal (%)"] *= 100
    channels = [frame[name].iloc[::every] for name, every in zip(frame.columns[:3], (1, 2, 3), strict=True)]
    channels += [frame[name][frame[name].diff() != 0] for name in frame.columns[3:]]
    pd.concat(channels, axis=1).to_csv(tmp_path / "log.csv", float_format="%.2f")
    return log, tmp_path / "log.csv"


def test_a_log_with_channels_at_different_rates_is_resampled(logged):
    log, file = logged
    read = read_log(file)
    assert is_log(file)
    assert np.array_equal(read[:, Signal.GEAR : Signal.TIP + 1], log[:, Signal.GEAR : Signal.TIP + 1])
    assert read[:, Signal.PEDAL] == pytest.approx(log[:, Signal.PEDAL], abs=0.05)
    assert read[:, Signal.OUTPUT_RPM] == pytest.approx(log[:, Signal.OUTPUT_RPM], abs=10)


def test_a_tip_between_two_samples_is_kept(tmp_path):
    rows = "0,900,0,0,1,1,0\n0.41,,,,,,1\n0.42,,,,,,0\n2,900,0,0,1,1,\n"
    (file := tmp_path / "log.csv").write_text("time,engine_rpm,output_rpm,pedal,gear,desired_gear,tip\n" + rows)
    assert list(onsets(read_log(file)[:, Signal.TIP])) == [11]


def test_the_study_gives_both_tables_for_a_log(logged, tmp_path):
    metrics = gearbox.run(tmp_path, logged[1], quick=True).metrics
    paper, unseen = (pd.read_csv(tmp_path / name) for name in ("paper_split.csv", "unseen_drives.csv"))
    assert (len(paper), len(unseen), paper.chosen.sum()) == (9, 10, 1)
    assert metrics["balanced_accuracy"] == pytest.approx(paper[paper.chosen].iloc[0, 2:5].mean())
    assert metrics["balanced_accuracy"] > 0.8
