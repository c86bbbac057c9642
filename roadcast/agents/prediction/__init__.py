"""Predicts lane changes from a vehicle's sideways motion."""

from roadcast.agents.prediction.features import FeatureSettings
from roadcast.agents.prediction.model import METHODS, LaneChangeModel, Prediction, TrainingSettings
from roadcast.agents.prediction.scoring import score
from roadcast.agents.prediction.tracks import KEEP, LEFT, RIGHT, Track

__all__ = [
    "KEEP",
    "LEFT",
    "METHODS",
    "RIGHT",
    "FeatureSettings",
    "LaneChangeModel",
    "Prediction",
    "Track",
    "TrainingSettings",
    "score",
]
