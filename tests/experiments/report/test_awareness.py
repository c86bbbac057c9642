from roadcast import Scenario, run
from roadcast.experiments.report.awareness import sections


def test_lane_cameras_are_scored_apart_for_sound_and_impaired_sensors():
    changes = {"duration": 4, "warmup": 1, "events.0.start": 0, "decisions.cut_in.enabled": True}
    changes["sumo.args"] = ["--lateral-resolution", "0.4"]
    result = run(Scenario.load("lane-camera", changes))
    cameras, cut_ins = sections(result)
    table = cameras.table.set_index("sensors")
    assert table["frames"].sum() == result.metrics["lane_frames"]
    assert table.loc["impaired", "mean confidence"] < table.loc["sound", "mean confidence"]
    assert cut_ins.title == "Cut-ins"
