"""Scores both rules on the same runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from roadcast.base.user_csv import write_csv
from roadcast.experiments.batch import run_many
from roadcast.experiments.replay import Recording
from roadcast.experiments.report.page import Section, new_figure
from roadcast.experiments.scoring import Score
from roadcast.experiments.studies import Findings
from roadcast.experiments.studies.anomaly.design import EVENT_END_S, EVENT_START_S, Case
from roadcast.infrastructure.detection.verdicts import State
from roadcast.infrastructure.settings import DetectorSettings

ALLOWED_RATE = 0.001
_DEFAULTS = DetectorSettings()
MISSED_S = EVENT_END_S - EVENT_START_S + _DEFAULTS.window_s + _DEFAULTS.lateness_s
"""The delay that an event gets if no alert came while it lasted."""
SLOW_S = 3 * _DEFAULTS.window_s + _DEFAULTS.lateness_s
"""The delay of an alert that needed three windows."""


def compare(cases: Sequence[Case], out: Path) -> Findings:
    results = run_many([case.scenario for case in cases], out=out / "runs")
    alarms, events = score_runs(cases, [result.folder for result in results])
    write_csv(alarms, out / "false_alarms.csv")
    write_csv(events, out / "events.csv")
    return Findings(figures(alarms, events), _sections(alarms, events))


def score_runs(cases: Sequence[Case], folders: Sequence[Path]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each road and rule on false alarms, and a row for each event on delays."""
    alarms, events = [], []
    for road in dict.fromkeys(case.road for case in cases):
        runs = [(case, folder) for case, folder in zip(cases, folders, strict=True) if case.road == road]
        quiet = [folder for case, folder in runs if not case.event]
        threshold = _published_threshold(quiet)
        rules: dict[str, dict[str, Any]] = {"calibrated": {}, "published": _published(threshold)}
        for rule, overrides in {**rules, "published, at 0.01": _published(0.01)}.items():
            scores = [_score(folder, overrides) for folder in quiet]
            counts = ("quiet_windows", "false_windows", "false_alerts", "quiet_hours")
            totals = {name: sum(getattr(score, name) for score in scores) for name in counts}
            alarms.append(
                {"road": road, "rule": rule, "threshold": overrides.get("monitor.detector.threshold"), **totals}
            )
        for case, folder in runs:
            if case.event:
                ours, published = (_score(folder, overrides).truths[0] for overrides in rules.values())
                delay_s, published_s = (min(truth.delay_s or MISSED_S, MISSED_S) for truth in (ours, published))
                lasted = ours.last_alert_s is not None and ours.last_alert_s >= EVENT_END_S
                row = {"road": road, "event": case.event, "strength": case.strength, "seed": case.seed}
                clearing_s = ours.last_alert_s - EVENT_END_S if ours.last_alert_s and lasted else np.nan
                events.append(row | {"delay_s": delay_s, "published_delay_s": published_s, "clearing_s": clearing_s})
    return pd.DataFrame(alarms), pd.DataFrame(events)


def figures(alarms: pd.DataFrame, events: pd.DataFrame) -> dict[str, Any]:
    ours, published = (alarms[alarms["rule"] == rule].sum(numeric_only=True) for rule in ("calibrated", "published"))
    slow = events[events["published_delay_s"] >= SLOW_S]
    return {
        "false_alarm_rate": ours["false_windows"] / ours["quiet_windows"],
        "false_alerts_per_region_hour": ours["false_alerts"] / ours["quiet_hours"],
        "published_false_alarm_rate": published["false_windows"] / published["quiet_windows"],
        "published_false_alerts_per_region_hour": published["false_alerts"] / published["quiet_hours"],
        "undisturbed_region_windows": int(ours["quiet_windows"]),
        "events": len(events),
        "events_detected": int((events["delay_s"] < MISSED_S).sum()),
        "published_events_detected": int((events["published_delay_s"] < MISSED_S).sum()),
        "events_faster": int((events["delay_s"] < events["published_delay_s"]).sum()),
        "events_slower": int((events["delay_s"] > events["published_delay_s"]).sum()),
        "events_needing_three_windows": len(slow),
        "delay_s": slow["delay_s"].median(),
        "published_delay_s": slow["published_delay_s"].median(),
        "all_events_delay_s": events["delay_s"].median(),
        "all_events_published_delay_s": events["published_delay_s"].median(),
        "clearing_s": events["clearing_s"].dropna().median(),
    }


def _published(threshold: float) -> dict[str, Any]:
    return {"monitor.detector.rule": "published", "monitor.detector.threshold": threshold}


def _score(folder: Path, overrides: dict[str, Any]) -> Score:
    score = Recording(folder, overrides).judge()[1]
    assert score is not None
    return score


def _published_threshold(folders: Sequence[Path]) -> float:
    """The mu below which the allowed share of these very runs' region-windows lies: the best case for that rule."""
    lowest = []
    for folder in folders:
        verdicts = pd.DataFrame(np.concatenate([part for *_, part in Recording(folder, _published(1e-300)).stream()]))
        lowest.append(verdicts[verdicts["state"] != State.UNKNOWN].groupby(["window", "region"])["mu"].min())
    return float(np.quantile(np.concatenate(lowest), ALLOWED_RATE, method="higher"))


def _sections(alarms: pd.DataFrame, events: pd.DataFrame) -> list[Section]:
    rates = alarms[["road", "rule", "threshold", "quiet_windows"]].assign(
        false_alarm_rate=alarms["false_windows"] / alarms["quiet_windows"],
        false_alerts_per_region_hour=alarms["false_alerts"] / alarms["quiet_hours"],
    )
    roads = events.groupby("road", sort=False)
    figure = new_figure(1, len(roads), height=4, share_x=True)
    for axes, (road, rows) in zip(figure.axes, roads, strict=True):
        place, labels = pd.factorize(
            rows["event"] + ", " + rows["strength"].str.replace(r"_m (.*)", r" \1 m", regex=True)
        )
        axes.plot(rows["delay_s"], place - 0.15, "o", alpha=0.7, label="calibrated")
        axes.plot(rows["published_delay_s"], place + 0.15, "s", alpha=0.7, label="published")
        axes.set(title=road, xlabel="delay (s)", yticks=range(len(labels)), yticklabels=labels)
        axes.invert_yaxis()
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
    return [
        Section(
            "False alarms",
            "Undisturbed runs. The rate is the share of judged region-windows under alert. The published rule's "
            f"threshold is set on these very runs, road by road, as near to a rate of {ALLOWED_RATE} as they allow; "
            "ours is the default.",
            table=rates,
        ),
        Section(
            "Delay",
            f"From an event's start to the first fitting alert in it, a mark for each seed. {MISSED_S:g} s is a miss.",
            figure,
        ),
        Section(
            "Every event", "clearing_s is from the event's end to that of our last alert.", table=events, folded=True
        ),
    ]
