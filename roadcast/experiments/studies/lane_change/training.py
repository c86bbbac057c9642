"""How each lane-change model is trained."""

from roadcast.agents.prediction import FeatureSettings, LaneChangeModel, TrainingSettings
from roadcast.experiments.studies.lane_change.drivers import DETECTIONS, LANE_CAMERA, SWERVES, drive

TRAINING_SEEDS = range(200, 500)
"""Settings were chosen with these and seeds 0 to 699. The study reports on seeds from 10,000."""

SHIPPED_MODELS = {
    "lane-camera": (LANE_CAMERA, TrainingSettings()),
    "offsets": (LANE_CAMERA, TrainingSettings(features=FeatureSettings(yaw_noise_deg=None), evidence_s=0.6)),
    "detections": (
        DETECTIONS,
        TrainingSettings(features=FeatureSettings(offset_noise_m=0.4, yaw_noise_deg=2.8), evidence_s=0.6),
    ),
}
GPS = TrainingSettings(
    features=FeatureSettings(offset_noise_m=0.3, yaw_noise_deg=None, agility=0.3, knows_lane=False),
    change_weight=12,
    evidence_s=1.0,
)
"""For drives at 1 Hz. Chosen within the part of the Delft drives that is trained on."""


def train(name: str, drivers: int = len(TRAINING_SEEDS), swerves: float = SWERVES) -> LaneChangeModel:
    noise, settings = SHIPPED_MODELS[name]
    return LaneChangeModel.train([drive(seed, noise, swerves=swerves) for seed in TRAINING_SEEDS[:drivers]], settings)
