import json
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadcast.agents.prediction import KEEP, LEFT, METHODS, RIGHT, FeatureSettings, LaneChangeModel, Track, score
from roadcast.agents.prediction.features import STATE_SIZE, Samples, features, samples_of
from roadcast.agents.prediction.svm import PAIRS, couple
from roadcast.base.errors import InputError, MissingExtra
from roadcast.experiments.studies.lane_change.drivers import LANE_CAMERA, drive

MODEL = LaneChangeModel.shipped()
TRACKS = [drive(seed, LANE_CAMERA) for seed in range(20_000, 20_012)]


def clean_change(side, step_s=0.1):
    """Five seconds long, with its crossing at 12.5 s."""
    time_s = np.arange(0, 25, step_s)
    left_m = side * 1.75 * (1 - np.cos(np.pi * np.clip((time_s - 10) / 5, 0, 1)))
    steady = np.ones(len(time_s))
    return Track(time_s, (left_m + 1.75) % 3.5 - 1.75, 3.5 * steady, np.gradient(left_m, step_s) / 25, 25 * steady)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("side", "direction"), [(1, LEFT), (-1, RIGHT)])
@pytest.mark.parametrize("step_s", [0.04, 0.1, 0.2])
def test_a_change_is_announced_for_its_side_before_the_crossing(method, side, direction, step_s):
    track = clean_change(side, step_s)
    manoeuvre = MODEL.predict(track, method).manoeuvre
    assert set(manoeuvre[(track.time_s > 11.6) & (track.time_s < 12.3)]) == {direction}
    assert set(manoeuvre[(track.time_s < 10) | (track.time_s > 13.5)]) == {KEEP}


def test_the_hmm_counts_down_to_the_crossing():
    track = clean_change(1)
    time_s = MODEL.predict(track, "hmm").time_to_change_s
    assert time_s[115:124] == pytest.approx(12.5 - track.time_s[115:124], abs=0.4)
    assert np.isnan(time_s[:100]).all()


@pytest.mark.parametrize("method", METHODS)
def test_a_prediction_uses_no_later_sample_and_streaming_gives_the_same(method):
    tracks = [track.between(0, 8) for track in TRACKS[:2]]
    series, states = [samples_of(track, MODEL.features) for track in tracks], MODEL.new_states(2)
    for i in range(len(tracks[0].time_s)):
        moment = Samples(*(np.array([one[i], other[i]]) for one, other in zip(*series, strict=True)))
        streamed = MODEL.update(moment._replace(slot=np.arange(2)), states, method).probabilities
    whole = [MODEL.predict(track, method).probabilities[i] for track in TRACKS[:2]]
    np.testing.assert_allclose(streamed, whole, rtol=1e-6)


def test_a_position_matched_to_another_road_is_not_taken_for_motion():
    settings = FeatureSettings(yaw_noise_deg=None, knows_lane=False)
    track = Track(np.arange(6.0), np.array([1.0, 1, 6800, 6800, 1, 1]))
    assert not features(samples_of(track, settings), np.zeros((1, STATE_SIZE)), settings).any()


@given(st.lists(st.floats(0.01, 1), min_size=3, max_size=3))
def test_coupling_recovers_the_probabilities_behind_consistent_pairs(odds):
    pairwise = np.array([[odds[i] / (odds[i] + odds[j]) for i, j in PAIRS]])
    assert couple(pairwise)[0] == pytest.approx(np.array(odds) / sum(odds), abs=1e-3)


def test_a_trained_model_survives_its_file_and_predicts_other_drivers(tmp_path):
    pytest.importorskip("sklearn")
    LaneChangeModel.train([drive(seed, LANE_CAMERA) for seed in range(15)]).save(tmp_path / "model.json")
    model = LaneChangeModel.load(tmp_path / "model.json")
    for method in METHODS:
        found = score(TRACKS, [model.predict(track, method).manoeuvre for track in TRACKS])
        assert found["recall"] > 0.85
        assert found["precision"] > 0.6
        assert found["lead_s"] > 0.8


def test_only_training_needs_the_extra(monkeypatch):
    for name in ("sklearn", "sklearn.svm", "sklearn.linear_model", "sklearn.mixture"):
        monkeypatch.setitem(sys.modules, name, None)
    assert LEFT in LaneChangeModel.shipped().predict(clean_change(1), "filtered_svm").manoeuvre
    with pytest.raises(MissingExtra):
        LaneChangeModel.train(TRACKS[:4])


@pytest.mark.parametrize(
    "spoil",
    [
        lambda stored: stored.update(format=2),
        lambda stored: stored["hmm"]["means"].pop(),
        lambda stored: stored["svm"].update(bias="none"),
        lambda stored: stored["features"].update(knows_lane=False),
    ],
)
def test_a_spoilt_model_file_is_refused(tmp_path, spoil):
    stored = MODEL.model_dump(mode="json")
    spoil(stored)
    (tmp_path / "model.json").write_text(json.dumps(stored))
    with pytest.raises(InputError, match="not a LaneChangeModel"):
        LaneChangeModel.load(tmp_path / "model.json")


def test_scoring_counts_manoeuvres_and_alarms_not_samples():
    time_s = np.arange(1000) / 10
    track = Track(time_s, 0 * time_s, crossing_s=np.array([10.0, 30, 50, 70]), direction=np.full(4, LEFT))
    predicted = np.zeros(1000, int)
    predicted[80:90] = predicted[92:101] = LEFT  # one alarm with a flicker: a hit
    predicted[280:301] = RIGHT  # the wrong side
    predicted[505:510] = LEFT  # late
    predicted[600:705] = LEFT  # so early that it predicts nothing
    found = score([track], [predicted])
    assert (found["lead_s"], found["recall"], found["precision"]) == pytest.approx((2, 1 / 4, 1 / 3))
