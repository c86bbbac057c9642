import numpy as np
import pytest

from roadcast.experiments.studies import commit, intersection, pseudonyms


def test_calibration_error_is_the_mean_gap_between_chance_and_frequency():
    chances = np.repeat([0.25, 1.0], 4)
    assert commit.calibration_error(chances, np.array([1, 0, 0, 0, 1, 1, 1, 1], bool)) == pytest.approx(0)
    assert commit.calibration_error(chances, np.array([1, 0, 0, 0, 1, 1, 0, 0], bool)) == pytest.approx(0.25)


def test_risk_from_intention_beats_time_to_collision(tmp_path):
    metrics = intersection.run(tmp_path, None, True).metrics
    assert metrics["warned_in_time"] > 0.8 and metrics["avoided"] > 0.8
    assert metrics["false_alarm_rate"] < metrics["baseline_false_alarm_rate"]


def test_long_silences_cost_collisions_unless_they_adapt(tmp_path):
    avoided = {row["strategy"]: row["avoided"] for row in pseudonyms.run(tmp_path, None, True).metrics["by_silence"]}
    assert avoided["baseline"] + 0.2 < avoided["adaptive"]


def test_the_meter_predicts_better_than_the_base_rate_and_acting_on_it_helps(tmp_path):
    metrics = commit.run(tmp_path, None, True).metrics
    assert metrics["brier_score"] < metrics["brier_score_of_base_rate"]
    assert metrics["unsafe_when_acting"] < metrics["unsafe_when_going_blindly"]
