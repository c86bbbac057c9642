import json

import numpy as np
import pandas as pd
import PIL.Image
import pytest

from roadcast.agents.prediction import LaneChangeModel
from roadcast.cli import learn_cost, predict_lane_changes, track_lanes
from roadcast.experiments.studies import behaviour, lane_change, lane_tracking
from roadcast.experiments.studies.lane_change.drivers import LANE_CAMERA, drive
from roadcast.experiments.studies.lane_tracking.drives import Drive
from roadcast.experiments.studies.lane_tracking.real import track_real_frames
from roadcast.experiments.studies.lane_tracking.scoring import ego_markings, lateral_errors


def metrics_in(folder):
    assert (folder / "report.html").is_file()
    return json.loads((folder / "summary.json").read_text())["metrics"]


def test_lane_tracking_is_accurate_and_loses_confidence_in_glare(tmp_path):
    metrics = lane_tracking.run(tmp_path, None, quick=True).metrics
    assert metrics["lateral_error_m"] < 0.1
    assert metrics["confidence_glare"] < metrics["confidence_clear"] / 2


def test_only_near_a_marking_does_the_other_lane_count_as_right():
    errors = lateral_errors(np.array([3.45, 1.75]), 3.5, np.array([-1.72, -1.72]), np.full(2, 3.5))
    assert errors == pytest.approx([0.08, 1.72])


def test_the_ego_markings_of_a_mask_are_the_two_around_the_middle():
    mask, rows = np.zeros((100, 400), np.uint8), np.arange(20, 60)
    for shade, lean in ((20, -3), (70, -1), (120, 1), (170, 3)):
        mask[rows, 200 + lean * rows] = shade
    assert ego_markings(mask)[:, 50].tolist() == [250, 150]


def test_real_frames_get_overlays_and_an_error(reference_data, tmp_path):
    metrics = track_real_frames(reference_data / "images/tusimple-lanenet", tmp_path).metrics
    assert metrics["real_frames_scored"] == len(list(tmp_path.iterdir())) == 3
    assert metrics["ego_lane_error_px"] < 40  # a lane is about 600 px wide


def test_real_drives_are_predicted_after_training_on_their_beginnings(reference_data, tmp_path):
    pytest.importorskip("sklearn")
    metrics = lane_change.run(tmp_path, reference_data / "lanechange/delft-gps", quick=True).metrics
    assert 50 < metrics["lane_changes"] < 130  # of 2 devices times 135
    assert metrics["recall"] > 0.3
    assert not LaneChangeModel.load(tmp_path / "model.json").features.knows_lane


def test_a_known_cost_is_recovered_and_beats_the_shortest_path_elsewhere(tmp_path):
    metrics = behaviour.run(tmp_path, None, quick=True).metrics
    assert metrics["cost_error"] < 0.15
    assert metrics["path_error"] < metrics["shortest_path_error"]


def test_track_lanes_follows_a_folder_of_frames(tmp_path):
    rendered = Drive(3, 0.3, (640, 360))
    for number, image in enumerate(rendered.frames()):
        PIL.Image.fromarray(image).save(tmp_path / f"{number}.png")
    track_lanes.command(tmp_path, fps=20, lanes=rendered.lanes, pitch=3, out=tmp_path / "out")
    assert metrics_in(tmp_path / "out")["frames"] == 6
    assert pd.read_csv(tmp_path / "out/lanes.csv").lane.iloc[-1] == rendered.truth[-1].lane


@pytest.mark.parametrize("columns", [3, 5])
def test_predict_lane_changes_picks_the_model_that_suits_the_columns(tmp_path, columns):
    track = drive(20_001, LANE_CAMERA)
    table = pd.DataFrame({name: getattr(track, name) for name in ("time_s", "offset_m", "lane_width_m", "speed")})
    table.assign(yaw_deg=np.degrees(track.yaw)).iloc[:, :columns].to_csv(tmp_path / "t.csv", index=False)
    predict_lane_changes.command(tmp_path / "t.csv", out=tmp_path / "out")
    metrics = metrics_in(tmp_path / "out")
    assert metrics["lane_changes"] == len(track.crossing_s) > 0
    assert metrics["recall"] > 0.7


def test_learn_cost_reads_real_routes(reference_data, tmp_path):
    folder = reference_data / "sumo/bologna-acosta"
    learn_cost.command(folder / "acosta.rou.xml", folder / "acosta_peds.net.xml", most=40, out=tmp_path)
    assert metrics_in(tmp_path)["journeys"] == 40
    assert any(json.loads((tmp_path / "cost.json").read_text())["weights"].values())
