"""The report's sections on junctions and pseudonyms."""

import pandas as pd

from roadcast.experiments.report.cells import readable
from roadcast.experiments.report.page import Section, new_figure
from roadcast.experiments.results import Result

_PRIVACY = {
    "pseudonym_changes": "Changes of pseudonym",
    "silent_share": "Share of driving time spent silent",
    "changes_overheard": "Changes with both pseudonyms overheard",
    "tracking_success": "Share of those that the eavesdropper linked",
}


def sections(result: Result) -> list[Section]:
    found = [_alarms(result)] if "intersection_alarms" in result.tables else []
    if "pseudonym_changes" in result.tables:
        figures = [(label, result.metrics.get(name)) for name, label in _PRIVACY.items()]
        text = (
            f"The strategy is {result.scenario.pseudonyms.strategy}. The eavesdropper hears what road-side units hear."
        )
        found.append(
            Section("Pseudonyms", text, table=pd.DataFrame(figures, columns=["figure", "value"], dtype=object))
        )
    return found


def _alarms(result: Result) -> Section:
    settings, metrics, alarms = result.scenario.intersections, result.metrics, result.table("intersection_alarms")
    alarms = alarms[alarms["time_s"] >= result.scenario.warmup]
    effect = {"brake": "makes the vehicle brake", "warn": "warns the driver", "none": "is only recorded"}[
        settings.action
    ]
    at_once = readable(metrics.get("intersection_assessors_peak"))
    text = (
        f"Alarms: {len(alarms)}, with up to {at_once} vehicles assessing at once. "
        f"An alarm {effect}. Drivers who broke the rules: {metrics.get('violators', 0)}. "
        f"Collisions: {readable(metrics.get('collisions'))}."
    )
    if "commit_held_s" in metrics:
        text += f" Vehicles were held for {metrics['commit_held_s']:.0f} s in all, as it was not safe to commit."
    if alarms.empty:
        return Section("Junctions", text)
    figure = new_figure(height=2.8)
    axes = figure.axes[0]
    for at_fault, group in alarms.groupby("at_fault"):
        label = "own driver suspected" if at_fault else "other driver suspected"
        axes.scatter(group["to_line_m"], group["speed"], s=18, label=label)
    axes.set(xlabel="distance to the line at the alarm (m)", ylabel="speed (m/s)")
    axes.invert_xaxis()
    axes.legend()
    by_junction = alarms.groupby("junction").agg(alarms=("hazard", "size"), mean_hazard=("hazard", "mean"))
    return Section("Junctions", text, figure, by_junction.nlargest(20, "alarms").reset_index())
