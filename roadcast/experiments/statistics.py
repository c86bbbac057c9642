"""Means over seeds, and differences between runs that share a seed, with confidence intervals."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import t as student

CONFIDENCE = 0.95


def means(runs: pd.DataFrame, keys: Sequence[str], metrics: Sequence[str]) -> pd.DataFrame:
    """A row for each setting and metric: `n` runs that have a value, their `mean`, and Student's `low` and `high`."""
    rows = []
    for setting, group in runs.groupby(list(keys), sort=False, dropna=False) if keys else [((), runs)]:
        values = group[list(metrics)].astype(float)
        n, mean = values.count(), values.mean()
        half = student.ppf((1 + CONFIDENCE) / 2, np.where(n > 1, n - 1, np.nan)) * values.sem()
        estimates = {"metric": list(metrics), "n": n, "mean": mean, "low": mean - half, "high": mean + half}
        rows.append(pd.DataFrame(dict(zip(keys, setting, strict=True)) | estimates))
    columns = [*keys, "metric", "n", "mean", "low", "high"]
    return pd.concat(rows, ignore_index=True) if rows else pd.DataFrame(columns=columns)


def paired_differences(
    runs: pd.DataFrame, keys: Sequence[str], metrics: Sequence[str], baseline: Mapping[str, Any]
) -> pd.DataFrame:
    """As `means`, of each run minus the run with the baseline's values, the same other values and the same `seed`."""
    is_baseline = pd.Series(True, runs.index)
    for key, value in baseline.items():
        is_baseline &= runs[key] == value
    shared = [*(key for key in keys if key not in baseline), "seed"]
    treated = runs[~is_baseline].reset_index(drop=True)
    partners = treated[shared].merge(runs[is_baseline], how="left", on=shared, validate="many_to_one")
    differences = treated[list(metrics)].astype(float) - partners[list(metrics)].astype(float)
    return means(pd.concat([treated[list(keys)], differences], axis=1), keys, metrics)
