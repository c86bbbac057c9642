"""The report's sections on lane cameras and predicted cut-ins."""

from collections.abc import Iterator

import pandas as pd

from roadcast.experiments.report.page import PALETTE, Section, new_figure
from roadcast.experiments.results import Result

_TIME_BINS = 60


def sections(result: Result) -> Iterator[Section]:
    for name, section in (("lane_tracking", _lane_cameras), ("cut_ins", _cut_ins)):
        if name in result.tables:
            rows = result.table(name)
            yield section(result, rows[rows["time_s"] >= result.scenario.warmup])


def _lane_cameras(result: Result, frames: pd.DataFrame) -> Section:
    if frames.empty:
        return Section("Lane cameras", "No camera saw a marked lane.")
    impaired = frames["sensor_share"] < result.scenario.sensors.impaired_below
    frames = frames.assign(
        sensors=impaired.map({False: "sound", True: "impaired"}),
        error_m=(frames["offset_m"] - frames["true_offset_m"]).abs(),
        right_lane=frames["lane"] == frames["true_lane"],
        period=pd.cut(frames["time_s"], _TIME_BINS, labels=False),
    )
    figure = new_figure(columns=2, height=2.8)
    confidence, error = figure.axes
    for sensors, own in frames.groupby("sensors"):
        means = own.groupby("period")[["time_s", "confidence"]].mean().reindex(range(_TIME_BINS))
        colour = PALETTE[3 if sensors == "impaired" else 0]
        confidence.plot(means["time_s"], means["confidence"], ".-", color=colour, label=f"{sensors} sensors")
        if own["error_m"].notna().any():
            error.ecdf(own["error_m"].dropna(), color=colour)
    confidence.set(xlabel="time (s)", ylabel="mean confidence", ylim=(0, 1.03))
    error.set(xlabel="error of the offset (m)", ylabel="share of frames within it", xlim=(0, None), ylim=(0, 1.03))
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    table = frames.groupby("sensors").agg(
        **{
            "frames": ("confidence", "size"),
            "mean confidence": ("confidence", "mean"),
            "median error (m)": ("error_m", "median"),
            "share in the true lane": ("right_lane", "mean"),
        }
    )
    text = "Each frame's estimate of the offset from the lane's middle, and of the lane, is compared with the map."
    return Section("Lane cameras", text, figure, table.reset_index())


def _cut_ins(_: Result, gaps: pd.DataFrame) -> Section:
    if gaps.empty:
        return Section("Cut-ins", "No vehicle opened a gap for a predicted cut-in.")
    figure = new_figure(columns=2, height=2.8)
    when, how = figure.axes
    when.hist(gaps["time_s"], 20)
    when.set(xlabel="time (s)", ylabel="gaps opened")
    how.scatter(gaps["gap_m"], gaps["closing_speed"], s=12)
    how.set(xlabel="gap to the other vehicle (m)", ylabel="closing speed (m/s)")
    text = (
        f"Gaps opened for a predicted cut-in: {len(gaps):,}. Vehicles that opened one: {gaps['vehicle'].nunique():,}. "
        "Each dot is the moment at which one began to slow down, whether or not the other then changed lanes."
    )
    return Section("Cut-ins", text, figure)
