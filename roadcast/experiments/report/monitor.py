"""The monitor's part of a run's report, and all of a replay's."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from roadcast.experiments.report.page import PALETTE, Section, new_figure
from roadcast.experiments.results import Result

_MOST_REGIONS = 3
_MOST_ALERTS = 200
_LABELS = {"objects": "objects in view", "speed": "speed (m/s)", "automation": "share automated"}
_LINE, _ALERT, _GREY = PALETTE[0], PALETTE[3], PALETTE[6]


def sections(result: Result) -> list[Section]:
    if "region_windows" not in result.tables:
        return []
    windows, alerts = result.table("region_windows"), result.table("alerts")
    events = result.table("detections") if "detections" in result.tables else pd.DataFrame()
    judged = windows[windows["state"] != "unknown"]
    if judged.empty:
        cause = "Too few vehicles reported, or it was still learning." if len(windows) else "No report reached it."
        return [Section("Monitor", f"The monitor judged no region. {cause}")]
    raised = alerts[alerts["change"] == "raised"]
    under_alert = judged.loc[judged["state"] == "frustrating", "region"]
    shown = list((under_alert if len(under_alert) else judged["region"]).value_counts().index[:_MOST_REGIONS])
    text = (
        f"The monitor judged {judged['region'].nunique()} of the {windows['region'].nunique()} regions that it heard "
        f"from. Alerts raised: {len(raised)}. Shown are the regions "
        f"{'that were under alert' if len(under_alert) else 'that were judged'} for longest. "
        "A dashed line is the baseline, a red dot is a window under alert, and grey marks the time of an event. "
        "The levels of warned vehicles are left out, so the share automated has a gap under an alert."
    )
    found = [Section("Regions against their baseline", text, _metrics_figure(windows, shown, events))]
    if len(events):
        text = "The server never sees these. The delay is to the first alert in the event on a metric that fits it."
        found.append(Section("Events and their detection", text, table=events.drop(columns="kind")))
    if len(raised):
        cleared = alerts[alerts["change"] == "cleared"].set_index("alert")["time_s"]
        table = raised.assign(cleared_s=raised["alert"].map(cleared)).rename(columns={"time_s": "raised_s"})
        table = table[["raised_s", "cleared_s", "region", "cause", "metric", "value", "baseline", "mu"]]
        text = f"The first {_MOST_ALERTS}; the table `alerts` has all." if len(table) > _MOST_ALERTS else ""
        found.append(Section("Alerts", text, table=table.head(_MOST_ALERTS), folded=len(table) > 12))
    return found


def _metrics_figure(windows: pd.DataFrame, regions: list[str], events: pd.DataFrame) -> Figure:
    metrics = list(dict.fromkeys([*_LABELS, *windows["metric"].unique()]))
    figure = new_figure(len(metrics), len(regions), height=1.7 * len(metrics) + 0.6, share_x=True)
    times = np.unique(windows["time_s"])
    end_s = times[-1]
    for number, axes in enumerate(figure.axes):
        row, column = divmod(number, len(regions))
        series = windows[(windows["metric"] == metrics[row]) & (windows["region"] == regions[column])]
        series = series.set_index("time_s").reindex(times).reset_index()  # so that a line breaks where data do
        for start, end in (
            events[["start_s", "end_s"]].fillna(end_s).drop_duplicates().to_numpy() if len(events) else ()
        ):
            axes.axvspan(start, end, color=_GREY, alpha=0.1, linewidth=0)
        axes.plot(series["time_s"], series["value"], ".-", color=_LINE, linewidth=0.8, markersize=2)
        axes.plot(series["time_s"], series["baseline"], "--", color=_GREY, linewidth=1)
        alerted = series[series["state"] == "frustrating"]
        axes.plot(alerted["time_s"], alerted["value"], ".", color=_ALERT, markersize=5)
        axes.update_datalim([(0, 0)])
        if row == 0:
            axes.set_title(regions[column][:40], fontsize=10, parse_math=False)
        if column == 0:
            axes.set_ylabel(_LABELS.get(metrics[row], metrics[row]))
        if row == len(metrics) - 1:
            axes.set_xlabel("time (s)")
    return figure
