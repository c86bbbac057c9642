"""A trained predictor: the features' settings, the SVM with its filter, and the HMM."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple, Self, get_args

import numpy as np
from pydantic import model_validator

from roadcast.agents.model_files import StoredModel
from roadcast.agents.prediction.bayes import Chain
from roadcast.agents.prediction.features import STATE_SIZE, FeatureSettings, Samples, features, samples_of
from roadcast.agents.prediction.hmm import Hmm
from roadcast.agents.prediction.scoring import score
from roadcast.agents.prediction.svm import Svm, vote
from roadcast.agents.prediction.tracks import KEEP, LEFT, Track
from roadcast.base.arrays import Floats, Ints
from roadcast.base.errors import InputError
from roadcast.base.settings import Positive, Settings, Share

Method = Literal["svm", "filtered_svm", "hmm"]
METHODS: tuple[Method, ...] = get_args(Method)
SHIPPED = Path(__file__).parent / "models"
LEAST_CHANGES = 5
_MOVING_OVER = 0.15  # m/s
_THRESHOLDS: list[float] = (1 / (1 + np.exp(-np.arange(-6, 7, 0.5)))).round(4).tolist()
_F1_FOR_LEAD = 0.025  # how much of the best F1 score is given up for earlier alarms


class TrainingSettings(Settings):
    """The defaults suit a lane camera at 10 Hz, and were chosen on simulated drivers."""

    features: FeatureSettings = FeatureSettings()
    horizon_s: Positive = 2.0
    """The longest before a crossing that a sample counts as part of the lane change."""
    change_weight: Positive = 1.0
    """How much more the SVM minds missing a sample of a lane change. Very noisy tracks need more than 1."""
    evidence_s: Positive = 0.4
    """How much time of samples counts as one independent observation in the HMM."""


class Prediction(NamedTuple):
    """One entry for each sample."""

    manoeuvre: Ints
    """`KEEP`, or `LEFT` or `RIGHT` while an alarm stands."""
    probabilities: Floats
    """Of keeping the lane, changing left and changing right."""
    time_to_change_s: Floats
    """Until the vehicle's middle crosses the marking. Only the HMM gives it, and only during an alarm; else NaN."""


class LaneChangeModel(StoredModel):
    features: FeatureSettings
    svm: Svm
    svm_chain: Chain
    hmm: Hmm
    svm_threshold: Share = 0.5
    """The filtered probability of a change at which an alarm is raised."""
    hmm_threshold: Share = 0.5

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        size = self.features.size
        if (self.svm.scale.shape, self.hmm.means.shape[1], len(self.svm_chain.start)) != ((size,), size, 3):
            raise ValueError("its parts are not for the same features")
        return self

    @classmethod
    def shipped(cls, name: Literal["lane-camera", "offsets", "detections"] = "lane-camera") -> Self:
        """Trained on simulated drivers as seen by their own camera, the same without yaw, or by another's sensors."""
        return cls.load(SHIPPED / f"{name}.json")

    @classmethod
    def train(cls, tracks: Sequence[Track], settings: TrainingSettings | None = None) -> Self:
        """Needs the `learn` extra. Each track is also used mirrored, so left and right are treated alike."""
        settings = settings or TrainingSettings()
        both = [each for track in tracks if len(track.time_s) > 1 for each in (track, track.mirrored())]
        states, chosen = np.zeros((1, STATE_SIZE)), settings.features
        each_track = [features(samples_of(track, chosen), states, chosen) for track in both]
        labels = [_label(track, rows[:, 0], settings.horizon_s) for track, rows in zip(both, each_track, strict=True)]
        seen = sum(int((np.diff(each, prepend=KEEP) != 0)[each == LEFT].sum()) for each in labels)
        if seen < LEAST_CHANGES or sum(int((each == KEEP).sum()) for each in labels) < 40 * LEAST_CHANGES:
            raise InputError(f"training needs {LEAST_CHANGES} lane changes and some driving between; there are {seen}")
        rows = np.concatenate(each_track)
        period_s = float(np.median(np.concatenate([np.diff(track.time_s) for track in both])))
        model = cls(
            features=chosen,
            svm=Svm.train(rows, np.concatenate(labels), settings.change_weight),
            svm_chain=Chain.count(labels, 3, period_s, period_s),
            hmm=Hmm.train(both, rows, np.concatenate(labels), period_s, settings.evidence_s),
        )
        svm, hmm = (model._best_threshold(both[::2], method) for method in METHODS[1:])
        return model.model_copy(update={"svm_threshold": svm, "hmm_threshold": hmm})

    def predict(self, track: Track, method: Method = "filtered_svm") -> Prediction:
        """Each prediction uses the samples up to its own, and no later one."""
        return self.update(samples_of(track, self.features), self.new_states(1), method)

    def new_states(self, slots: int) -> Floats:
        return np.zeros((slots, STATE_SIZE + max(len(self.hmm.chain.start), 3)))

    def update(self, samples: Samples, states: Floats, method: Method = "filtered_svm") -> Prediction:
        """Go on from `states`, a row for each vehicle, which are changed in place."""
        if method not in METHODS:
            raise InputError(f"there is no method {method!r}. There are {', '.join(METHODS)}")
        rows, beliefs = features(samples, states, self.features), states[:, STATE_SIZE:]
        if method == "hmm":
            belief = self.hmm.chain.filter(samples, self.hmm.log_likelihood(rows), beliefs)
            probabilities, time_s = self.hmm.summarise(belief)
            manoeuvre = _alarm(probabilities, self.hmm_threshold)
            return Prediction(manoeuvre, probabilities, np.where(manoeuvre == KEEP, np.nan, time_s))
        margins, unknown = self.svm.margins(rows), np.full(len(rows), np.nan)
        probabilities = self.svm.probabilities(margins)
        if method == "svm":
            return Prediction(vote(margins), probabilities, unknown)
        probabilities = self.svm_chain.filter(samples, np.log(probabilities), beliefs)
        return Prediction(_alarm(probabilities, self.svm_threshold), probabilities, unknown)

    def _best_threshold(self, tracks: Sequence[Track], method: Method) -> float:
        probabilities = [self.predict(track, method).probabilities for track in tracks]
        f1 = []
        for threshold in _THRESHOLDS:
            found = score(tracks, [_alarm(each, threshold) for each in probabilities])
            recall, precision = found["recall"] or 0.0, found["precision"] or 0.0
            f1.append(2 * recall * precision / max(recall + precision, 1e-9))
        return next(threshold for threshold, own in zip(_THRESHOLDS, f1, strict=True) if own >= max(f1) - _F1_FOR_LEAD)


def _label(track: Track, sideways: Floats, horizon_s: float) -> Ints:
    """A lane change lasts from when the vehicle began to move over for good until the crossing."""
    direction, until_s = track.next_change()
    labels = np.where(until_s <= horizon_s, direction, KEEP)
    still = np.where(direction == LEFT, sideways, -sideways) < _MOVING_OVER
    for crossing_s in track.crossing_s:
        first, end = np.searchsorted(track.time_s, [crossing_s - horizon_s, crossing_s])
        own = np.isclose(track.time_s[first:end] + until_s[first:end], crossing_s, rtol=0)
        labels[first:end][own & np.logical_or.accumulate(still[first:end][::-1])[::-1]] = KEEP
    return labels


def _alarm(probabilities: Floats, threshold: float) -> Ints:
    changes = probabilities[:, LEFT:]
    return np.where(changes.max(axis=1) > threshold, LEFT + changes.argmax(axis=1), KEEP)
