"""The report's sections on the radio: how warnings spread, delivery, latency, information age and load."""

from collections.abc import Iterator

import pandas as pd
import shapely
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm

from roadcast.experiments.report.page import PALETTE, Section, new_figure
from roadcast.experiments.report.shapes import as_map, draw_lines
from roadcast.experiments.results import Result
from roadcast.v2x.spread import FIRST_WAVE_S

_MODELS = {"80211p": "IEEE 802.11p", "lte-v2x": "LTE-V2X mode 4", "simple": "the simple model of range, loss and delay"}
_FATES = {
    "received": ("received", PALETTE[0]),
    "collision": ("collision", PALETTE[3]),
    "receiver_busy": ("receiver busy", PALETTE[1]),
    "half_duplex": ("receiver sending", PALETTE[4]),
    "noise": ("noise", PALETTE[2]),
    "building": ("building", "#8a8f95"),
    "too_weak": ("too weak", "#e3e6e9"),
}
_SHORTEST_DELAY_S = 1e-3


def sections(result: Result) -> list[Section]:
    if not result.scenario.radio.enabled:
        return [Section("Radio", "The radio was switched off, so no station sent or received anything.")]
    return [*_warnings(result), *_channel(result)]


def _warnings(result: Result) -> Iterator[Section]:
    warnings, receptions = result.table("warnings"), result.table("warning_receptions")
    warnings = warnings[warnings["time_s"] >= result.scenario.warmup]
    if warnings.empty:
        yield Section("How warnings spread", "No warning was raised.")
        return
    by_cause = warnings.groupby("cause").agg(
        **{
            "warnings": ("warning", "size"),
            "stations told (median)": ("stations", "median"),
            f"within {FIRST_WAVE_S:g} s": ("first_wave", "median"),
            "their delay (s)": ("first_wave_delay_s", "median"),
            "reach (m)": ("reach_m", "median"),
            "most hops": ("most_hops", "max"),
        }
    )
    detailed = warnings[warnings["warning"].isin(receptions["warning"])]
    if detailed.empty:
        yield Section("How warnings spread", table=by_cause.reset_index())
        return
    shown = detailed.assign(alert=detailed["sender"] == "server").sort_values(["alert", "stations"]).iloc[-1]
    told = receptions[receptions["warning"] == shown["warning"]]
    delay_s = told["delay_s"].clip(lower=_SHORTEST_DELAY_S)
    figure = new_figure(columns=2, height=3.6)
    where, when = figure.axes
    dots = where.scatter(told["x"], told["y"], c=delay_s, s=9, norm=LogNorm(), cmap="viridis", rasterized=True)
    where.plot(shown["x"], shown["y"], "X", color=PALETTE[3], markersize=10, markeredgecolor="white")
    _draw_roads(where, result)
    figure.colorbar(dots, label="told after (s)")
    dots = when.scatter(told["distance_m"], delay_s, c=told["hops"], s=9, cmap="plasma", vmin=0, rasterized=True)
    when.set(xlabel="distance from the hazard (m)", ylabel="told after (s)", yscale="log", xlim=(0, None))
    figure.colorbar(dots, label="radio hops", ticks=range(0, told["hops"].max() + 1, told["hops"].max() // 8 + 1))
    sender = "the server" if shown["alert"] else shown["sender"]
    text = (
        f"The warning of {shown['cause'].replace('_', ' ')} that {sender} raised at {shown['time_s']:g} s. Each dot is "
        "where and when a station first learnt of it. Late dots are mostly vehicles that drove into its area and "
        "heard a repetition. The table has medians over all warnings."
    )
    yield Section("How warnings spread", text, figure, by_cause.reset_index())


def _draw_roads(axes: Axes, result: Result) -> None:
    scenery = result.table("scenery")
    roads = shapely.from_wkt(scenery.loc[scenery["layer"] == "road", "shape"].to_numpy())
    draw_lines(axes, roads, color="#cfd4d9", linewidth=0.6, zorder=0)
    axes.set(xlabel="x (m)", ylabel="y (m)")
    as_map(axes)


def _channel(result: Result) -> Iterator[Section]:
    messages, radio = result.table("radio_messages"), result.scenario.radio
    if messages.empty:
        yield Section("Radio", "No frame was sent.")
        return
    delivery, ages, channel = (result.table(f"radio_{name}") for name in ("delivery", "age", "channel"))
    figure = new_figure(columns=3, height=3.3)
    fates, age, load = figure.axes
    beacons = delivery[delivery["message"] == "cam"]
    bottom = 0 * beacons["delivery_ratio"]
    for column, (label, colour) in _FATES.items():
        if beacons[column].any():
            share, width = beacons[column] / beacons["offered"], beacons["to_m"] - beacons["from_m"]
            fates.bar(beacons["from_m"], share, width, bottom, align="edge", color=colour, label=label)
            bottom = bottom + share
    fates.set(xlabel="distance (m)", ylabel="share of beacons", ylim=(0, 1))
    if len(beacons):
        figure.legend(loc="outside upper left", ncols=len(_FATES), frameon=False, fontsize=8)
    middle_m = (ages["from_m"] + ages["to_m"]) / 2
    age.plot(middle_m, ages["mean_age_s"], label="mean")
    age.plot(middle_m, ages["peak_age_s"], label="just before an update")
    age.set(xlabel="distance (m)", ylabel="age of the last beacon (s)", ylim=(0, None))
    load.plot(channel["time_s"], channel["busy_ratio"], label="mean")
    load.plot(channel["time_s"], channel["busy_ratio_peak"], label="busiest station", linewidth=0.8)
    load.set(xlabel="time (s)", ylabel="busy ratio", ylim=(0, 1))
    for axes in (age, load):
        axes.legend(frameon=False, fontsize=8)
    beaconing = f"at {radio.beacon_hz:g} Hz" if radio.beacon_hz else "by the standard's triggers"
    text = f"The radio is {_MODELS[radio.model]}, with beacons {beaconing}. Latency runs from the making of a message."
    yield Section("Radio", text, figure, messages.rename(columns=lambda name: name.replace("_", " ")))
    yield from _to_the_server(result)


def _to_the_server(result: Result) -> Iterator[Section]:
    labels = {
        "server_messages_sent": "Messages for the server",
        "server_messages_delivered": "Delivered",
        "server_messages_overflowed": "Dropped from a full outbox",
        "server_messages_stranded": "Still held when the vehicle left",
        "server_delay_mean_s": "Mean delay (s)",
        "cellular_sent": "Cellular messages, both ways",
        "cellular_lost": "... lost",
        "cellular_dropped": "... dropped for want of capacity",
    }
    metrics = result.metrics
    if metrics.get("server_messages_sent") or metrics.get("cellular_sent"):
        rows = [(label, metrics[name]) for name, label in labels.items() if name in metrics]
        yield Section("The way to the server", table=pd.DataFrame(rows, columns=["", "value"]), folded=True)
