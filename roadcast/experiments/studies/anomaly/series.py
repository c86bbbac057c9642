"""Scores the detector on real series: CSV files of `timestamp` and `value`, and their labels in `windows.json`.

A series has no vehicles, so each sample stands for one, and a window is three samples long.
"""

import json
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from roadcast.base.errors import InputError
from roadcast.base.files import read_text
from roadcast.base.user_csv import CsvColumn, read_csv, write_csv
from roadcast.experiments.report.page import PALETTE, Section, new_figure
from roadcast.experiments.studies import Findings
from roadcast.infrastructure.detection.detector import Detector
from roadcast.infrastructure.detection.verdicts import State
from roadcast.infrastructure.detection.visits import HISTORY
from roadcast.infrastructure.settings import DetectorSettings, Metric, MonitorSettings
from roadcast.v2x.reports import report_type

LABELS = "windows.json"
SAMPLES_PER_WINDOW = 3
LEARNING_SHARE, MOST_LEARNING = 0.15, 750
"""The first samples, which are not scored, as in the Numenta Anomaly Benchmark."""
_LEAST_SAMPLES = 100
_MOST_FIGURES = 12
_COLUMNS = {"timestamp": CsvColumn(str, ("time", "datetime", "date")), "value": CsvColumn(float, required=False)}
_BAD_SIDES = {"speed": ("low",), "travel_?time|occupancy": ("high",)}

type Span = tuple[pd.Timestamp, pd.Timestamp]


def score_series(folder: Path, out: Path) -> Findings:
    files = sorted(path for path in folder.iterdir() if path.suffix.lower() == ".csv") if folder.is_dir() else []
    if not files:
        raise InputError(f"{folder} must be a folder of CSV files with timestamp and value, and a {LABELS}")
    labels = _read_labels(folder / LABELS, files)
    rows: list[dict[str, object]] = []
    sections: list[Section] = []
    for path in files:
        series, windows = read_series(path), labels.get(path.name.casefold(), [])
        alerts = alerts_in_series(series, path.stem, "calibrated")
        row = {"series": path.name, "samples": len(series), "windows_total": len(windows), **_count(alerts, windows)}
        published = _count(alerts_in_series(series, path.stem, "published"), windows)
        rows.append(row | {f"published_{name}": count for name, count in published.items()})
        if len(sections) < _MOST_FIGURES:
            sections.append(_section(path.name, series, windows, alerts))
    table = pd.DataFrame(rows)
    write_csv(table, out / "series.csv")
    text = (
        "A labelled window is found if an alert stands during it. A false alarm is an alert that touches no labelled "
        "window. Both rules have their default thresholds. In the figures, grey is labelled and red is under alert."
    )
    metrics = {name: int(table[name].sum()) for name in table.columns[2:]}
    return Findings(metrics, [Section("Real series", text, table=table), *sections])


def read_series(path: Path) -> "pd.Series[float]":
    """Values by time, in order. Those of a repeated timestamp are averaged."""
    table = read_csv(path, _COLUMNS)
    if "value" not in table:
        raise InputError(f"{path} has no column headed value")
    table = table.dropna()
    series = (
        table["value"].groupby(_read_times(table["timestamp"], f"{path}, line")).mean()
        if len(table)
        else table["value"]
    )
    if len(series) < _LEAST_SAMPLES:
        raise InputError(f"{path} has {len(series)} samples, but {_LEAST_SAMPLES} are needed to learn and to test")
    return series


def alerts_in_series(series: "pd.Series[float]", name: str, rule: str) -> list[Span]:
    """When each alert was raised and ended. The name tells which side is bad; if it does not, both are."""
    sides = next((s for word, s in _BAD_SIDES.items() if re.search(word, name, re.IGNORECASE)), ("low", "high"))
    seconds = (series.index - series.index[0]).total_seconds().to_numpy()
    window_s = SAMPLES_PER_WINDOW * float(np.median(np.diff(seconds)))
    window = (seconds // window_s).astype(np.int64)
    # The detector forgets a silence longer than its history, so longer gaps are cut to that.
    number = np.concatenate([[0], np.cumsum(np.minimum(np.diff(window), 2 * HISTORY))])
    usual = DetectorSettings()
    # The detector counts in windows, so the series is played to it at the usual window length.
    learn_s = usual.window_s * (number[min(int(LEARNING_SHARE * len(series)), MOST_LEARNING)] + 1)
    metrics = tuple(Metric.model_validate({"name": side, "bad": side}) for side in sides)
    detector = Detector(MonitorSettings().with_detector(rule=rule, metrics=metrics, learn_s=learn_s), 1)
    reports = np.zeros(len(series), report_type(sides))
    reports["vehicle"], reports["time_s"] = np.arange(len(series)), number * usual.window_s
    reports["objects"] = reports["speed"] = np.nan
    for side in sides:
        reports[side] = series.to_numpy()
    starts = np.searchsorted(number, np.arange(number[-1] + 2))
    alerts: list[Span] = []
    standing = False
    for now in range(number[-1] + 1):
        part = reports[starts[now] : starts[now + 1]]
        alerted = bool((detector.judge(now, part, np.zeros(len(part), np.int64))["state"] == State.FRUSTRATING).any())
        if alerted:
            latest = series.index[starts[now + 1] - 1]
            alerts.append((alerts.pop()[0] if standing else latest, latest))
        standing = alerted
    return alerts


def _count(alerts: list[Span], windows: list[Span]) -> dict[str, int]:
    touches = np.array([[raised <= end and ended >= start for start, end in windows] for raised, ended in alerts], bool)
    touches = touches.reshape(len(alerts), len(windows))
    return {"windows_found": int(touches.any(0).sum()), "false_alarms": int((~touches.any(1)).sum())}


def _read_labels(path: Path, files: list[Path]) -> dict[str, list[Span]]:
    try:
        listed = {Path(name).name.casefold(): spans for name, spans in json.loads(read_text(path, 10)).items()}
        texts = {
            name: pd.Series([str(t) for start, end in spans for t in (start, end)]) for name, spans in listed.items()
        }
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} must be JSON that gives each file's name a list of [start, end]: {error}") from None
    if unknown := listed.keys() - {file.name.casefold() for file in files}:
        raise InputError(f"{path} labels {min(unknown)}, but the folder has no such file")
    labels = {}
    for name, text in texts.items():
        times = list(_read_times(text.set_axis(text.index + 1), f"{path}, {name}, time")) if len(text) else []
        labels[name] = list(zip(times[::2], times[1::2], strict=True))
        if any(end < start for start, end in labels[name]):
            raise InputError(f"{path}: a window of {name} ends before it starts")
    return labels


def _read_times(texts: "pd.Series[str]", where: str) -> "pd.Series[pd.Timestamp]":
    """In the one spelling that fits them all. Times without a zone are taken as UTC."""
    with warnings.catch_warnings(action="ignore"):
        guesses = [guess_datetime_format(texts.iloc[0], dayfirst=first) for first in (False, True)]
    spellings = dict.fromkeys(["ISO8601", *(guess for guess in guesses if guess and not re.match(r"%Y.%d", guess))])
    readings = [pd.to_datetime(texts, format=spelling, errors="coerce", utc=True) for spelling in spellings]
    whole = [reading for reading in readings if reading.notna().all()]
    if not whole:
        line = int(texts.index[max(readings, key=pd.Series.count).isna()][0])
        raise InputError(f"{where} {line}: {texts[line][:40]!r} is not a time such as 2015-09-01 13:45:00")
    if (differ := whole[0] != whole[-1]).any():
        line = int(texts.index[differ][0])
        raise InputError(f"{where} {line}: {texts[line]!r} may have the day or the month first. Write 2015-09-01 13:45")
    return whole[0]


def _section(name: str, series: "pd.Series[float]", windows: list[Span], alerts: list[Span]) -> Section:
    figure = new_figure(height=2.2)
    axes = figure.axes[0]
    axes.plot(series.index, series, linewidth=0.5)
    for start, end in windows:
        axes.axvspan(start, end, color=PALETTE[6], alpha=0.2, linewidth=0)  # type: ignore[arg-type]
    for start, end in alerts:
        axes.plot(series[start:end].index, series[start:end], ".", color=PALETTE[3], markersize=4)
    return Section(name, figure=figure)
