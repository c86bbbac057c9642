"""Means with confidence intervals, as plots and as table cells."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from roadcast.experiments.report.cells import readable


def plain(value: object) -> str:
    """Users' text for Matplotlib, which reads what stands between dollar signs as mathematics."""
    text = str(value) if isinstance(value, str | bool) else f"{value:g}"
    return (text if len(text) <= 50 else f"...{text[-47:]}").replace("$", r"\$")


def is_numeric(values: Sequence[Any]) -> bool:
    return all(isinstance(value, int | float) and not isinstance(value, bool) for value in values)


def where(table: pd.DataFrame, labels: Mapping[str, Any]) -> pd.DataFrame:
    for key, value in labels.items():
        table = table[table[key] == value]
    return table


def draw_estimates(panel: Axes, estimates: pd.DataFrame, axes: Mapping[str, list[Any]], x: str, by: str | None) -> None:
    """Means with their intervals against the key `x`, with a line for each value of the key `by`."""
    numeric = is_numeric(axes[x])
    place = {value: value if numeric else order for order, value in enumerate(axes[x])}
    series = axes[by] if by else [None]
    # Side by side, so that one interval does not hide another.
    nudge = 0.012 * (np.ptp(list(place.values())) or 1) * (1 if numeric else 4)
    for order, (value, marker) in enumerate(zip(series, cycle("osD^v"), strict=False)):
        rows = where(estimates, {by: value} if by else {})
        rows = rows.assign(at=[place[label] for label in rows[x]]).sort_values("at")
        at, mean, high = (rows[column].to_numpy(float) for column in ("at", "mean", "high"))
        style = {"marker": marker, "markersize": 4, "capsize": 2, "linestyle": "-" if numeric else ""}
        name = f" {plain(value)}" if by else None
        panel.errorbar(at + nudge * (order - (len(series) - 1) / 2), mean, high - mean, label=name, **style)  # type: ignore[arg-type]
    if not numeric or len(place) <= 7:
        long = sum(len(plain(value)) for value in place) > 45
        panel.set_xticks(list(place.values()), [plain(value) for value in place], rotation=30 if long else 0)
    if len(place) == 1:
        (only,) = place.values()
        panel.set_xlim(only - nudge * len(series), only + nudge * len(series))
    elif not numeric:
        panel.set_xlim(-0.5, len(place) - 0.5)
    panel.set_xlabel(plain(x))


def as_cells(estimates: pd.DataFrame) -> list[str]:
    return [
        readable(mean) + (f" ± {readable(high - mean)}" if pd.notna(high) else "")
        for mean, high in zip(estimates["mean"], estimates["high"], strict=True)
    ]
