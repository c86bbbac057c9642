"""The lane tracker on rendered drives, in glare, and with --data on real frames and their masks."""

import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from roadcast.experiments.report.page import Section, new_figure
from roadcast.experiments.report.pictures import gallery
from roadcast.experiments.studies import Findings
from roadcast.experiments.studies.lane_tracking.drives import CAMERA, FRAME_S, Drive
from roadcast.experiments.studies.lane_tracking.real import track_real_frames
from roadcast.experiments.studies.lane_tracking.scoring import lateral_errors
from roadcast.sensing.lanes import LaneTracker
from roadcast.sensing.lanes.overlay import draw_overlay

_FIRST_SEED = 1000  # the tracker was tuned on seeds 0 to 15
_GLARES = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)


def run(out: Path, data: Path | None, quick: bool) -> Findings:
    real = track_real_frames(data, out / "overlays") if data else Findings({}, [])
    LaneTracker(CAMERA).update(np.zeros((72, 128, 3), np.uint8))  # so that compiling is not timed
    pictures: dict[str, Any] = {}
    drives = [Drive(_FIRST_SEED + number, 12 if quick else 25) for number in range(1 if quick else 8)]
    tracked = [_follow(drive, 0.0, pictures, f"drive {number + 1}") for number, drive in enumerate(drives)]
    frames = pd.concat(tracked)
    short = [Drive(_FIRST_SEED + number, 1 if quick else 3) for number in range(1 if quick else 2)]
    dazzled = pd.concat(_follow(drive, glare, pictures, f"glare {glare}") for glare in _GLARES for drive in short)
    by_glare = dazzled.groupby("glare")[["confidence", "lateral_error_m"]].mean()
    metrics = {
        "lateral_error_m": frames["lateral_error_m"].mean(),
        "lateral_error_p95_m": frames["lateral_error_m"].quantile(0.95),
        "heading_error_deg": np.degrees((frames["heading"] - frames["true_heading"]).abs().mean()),
        "curvature_error_per_km": 1000 * (frames["curvature"] - frames["true_curvature"]).abs().mean(),
        "pitch_error_deg": np.degrees((frames["pitch"] - frames["true_pitch"]).abs().mean()),
        "lane_index_accuracy": (frames["lane"] == frames["true_lane"]).mean(),
        "frames_per_s": len(frames) / frames["cpu_s"].sum(),
        "frames": len(frames),
        "lane_changes": sum(int(each["true_lane"].diff().abs().sum()) for each in tracked),
        "confidence_clear": by_glare["confidence"].loc[0.0],
        "confidence_glare": by_glare["confidence"].loc[0.8],
    }
    figure = new_figure(2, 1, height=4.5, share_x=True)
    for axes, column, label in zip(
        figure.axes, ("left_m", "curvature"), ("from the right edge (m)", "curvature (1/m)"), strict=True
    ):
        axes.plot(tracked[0]["true_time_s"], tracked[0][[column, f"true_{column}"]], label=["tracked", "true"])
        axes.set_ylabel(label)
    figure.axes[1].set_xlabel("time (s)")
    figure.axes[0].legend()
    method = (
        "Winding SUMO roads of two to four lanes, drawn at 1280x720 and 20 frames a second with shadows, worn paint, a "
        "vehicle ahead and a pitching camera. Errors are means over all frames, the first included. The frame rate is "
        "by the tracker's CPU time on one core, without drawing. The figure shows the first drive."
    )
    shown = {name: pictures[name] for name in ("drive 1", "glare 0.4", "glare 0.8")}
    sections = [
        Section("Rendered drives", method, figure, pd.DataFrame(metrics.items(), columns=["metric", "value"])),
        Section("Glare", "The glare event's default strength is 0.8.", gallery(shown), by_glare.reset_index()),
    ]
    return Findings(metrics | dict(real.metrics), [*sections, *real.sections])


def _follow(drive: Drive, glare: float, pictures: dict[str, Any], name: str) -> pd.DataFrame:
    """A row for each frame. The last frame's overlay goes into `pictures`."""
    tracker, estimates, cpu_s = LaneTracker(CAMERA), [], []
    for image in drive.frames(glare):
        began = time.process_time()
        estimates.append(tracker.update(image, FRAME_S, drive.speed, drive.lanes))
        cpu_s.append(time.process_time() - began)
    pictures[name] = draw_overlay(image, estimates[-1], CAMERA, drive.lanes)
    table = pd.DataFrame(estimates).join(pd.DataFrame(drive.truth).add_prefix("true_"))
    true_m, offset_m, width_m = (table[column].to_numpy(float) for column in ("true_left_m", "offset_m", "width_m"))
    errors = lateral_errors(true_m, drive.width_m, offset_m, width_m)
    return table.assign(
        glare=glare, cpu_s=cpu_s, lateral_error_m=errors, left_m=(table["lane"] + 0.5) * width_m + offset_m
    )
