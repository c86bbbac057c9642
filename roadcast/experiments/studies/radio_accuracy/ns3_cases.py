"""802.11p on the cases of `cases.csv`. The reference files are opened only after our results are written."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from roadcast.base.errors import InputError
from roadcast.base.user_csv import CsvColumn, read_csv, write_csv
from roadcast.experiments.report.page import Section
from roadcast.experiments.studies import Findings
from roadcast.experiments.studies.radio_accuracy.measuring import Stations, Testbed, curves_figure
from roadcast.v2x.radio.state import BIN_M, BINS
from roadcast.v2x.settings import RadioSettings

FILE = "cases.csv"
COUNTS_FROM = 0.01
"""Bins in which the reference delivers less than this are not scored."""
FRAMES, QUICK_FRAMES = 20_000, 1000
"""A case is repeated, with new phases, until its measured stations have sent about this many."""

_CASE = {"case": CsvColumn(str)}
_NUMBERS = ("payload_bytes", "rate_hz", "jitter_ms", "tx_dbm", "ref_loss_db", "exponent", "detect_dbm")
_COLUMNS = {
    **_CASE,
    "positions": CsvColumn(str),
    **dict.fromkeys((*_NUMBERS, "warmup_s", "window_s"), CsvColumn()),
    **dict.fromkeys(("nakagami_m", "data_rate_mbps"), CsvColumn(required=False)),
}


def read_stations(path: Path) -> Stations:
    table = read_csv(
        path, {"x_m": CsvColumn(aliases=("x",)), "y_m": CsvColumn(aliases=("y",)), "measured": CsvColumn(int)}
    )
    return Stations(table["x_m"].to_numpy(), table["y_m"].to_numpy(), table["measured"].to_numpy() != 0)


def settings_of(case: Any) -> RadioSettings:
    """Only what the case states differs from a run's defaults."""

    def optional(name: str) -> float | None:
        return None if math.isnan(value := case.get(name, math.nan)) else float(value)

    return RadioSettings.model_validate(
        {
            "beacon_hz": case["rate_hz"],
            "power_dbm": case["tx_dbm"],
            "beacons": {"size_bytes": case["payload_bytes"], "jitter_s": case["jitter_ms"] / 1000},
            "wifi": {"detect_dbm": case["detect_dbm"], "data_rate_mbps": optional("data_rate_mbps") or 6},
            "propagation": {
                "reference_loss_db": case["ref_loss_db"],
                "exponent": case["exponent"],
                "nakagami_m": optional("nakagami_m"),
            },
        }
    )


def _measure(case: Any, path: Path, frames: int) -> tuple[pd.DataFrame, float]:
    where = f"{path}, case {case['case']!r}"
    try:
        settings = settings_of(case)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"{where}: {'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
    stations = read_stations(path.parent / case["positions"])
    if not stations.measured.any():
        raise InputError(f"{where}: no station is measured")
    if not (0 <= case["warmup_s"] <= 3600 and 0.001 <= case["window_s"] <= 3600):
        raise InputError(f"{where}: warmup_s must be from 0 to 3600, and window_s from 0.001 to 3600")
    runs = min(math.ceil(frames / (stations.measured.sum() * case["rate_hz"] * case["window_s"])), 400)
    results = [Testbed(settings, seed, stations).measure(case["warmup_s"], case["window_s"]) for seed in range(runs)]
    offered, received, busy_ratio = (np.mean(values, axis=0) for values in zip(*results, strict=True))
    pdr = received / np.where(offered, offered, np.nan)
    return pd.DataFrame({"case": case["case"], "d_lo_m": np.arange(BINS) * BIN_M, "pdr": pdr}), float(busy_ratio)


def compare(path: Path, out: Path, quick: bool) -> Findings:
    cases = read_csv(path, _COLUMNS)
    if cases.empty or not cases["case"].is_unique:
        raise InputError(f"{path} needs one or more cases, each with a name of its own")
    results = [_measure(case, path, QUICK_FRAMES if quick else FRAMES) for case in cases.to_dict("records")]
    pdr = pd.concat(curve for curve, _ in results)
    summary = pd.DataFrame({"case": cases["case"], "cbr": [busy_ratio for _, busy_ratio in results]})
    write_csv(pdr, out / "pdr.csv")
    write_csv(summary, out / "cbr.csv")

    metrics: dict[str, Any] = {"cases": len(cases)}
    if (file := path.with_name("pdr.csv")).exists():
        theirs = read_csv(file, _CASE | {"d_lo_m": CsvColumn(int), "pdr": CsvColumn(required=False)})
        pdr = pdr.merge(theirs.rename(columns={"pdr": "reference"}), "left", ["case", "d_lo_m"])
        if "reference" not in pdr:
            raise InputError(f"{file} has no column pdr")
        error = (pdr["pdr"] - pdr["reference"]).abs().where(pdr["reference"] > COUNTS_FROM)
        summary["pdr_mean_abs_error"] = summary["case"].map(error.groupby(pdr["case"]).mean())
        metrics["pdr_error_worst_case"] = _worst(summary["pdr_mean_abs_error"])
    if (file := path.with_name("cbr.csv")).exists():
        theirs = read_csv(file, _CASE | {"cbr": CsvColumn()})
        summary = summary.merge(theirs.rename(columns={"cbr": "reference_cbr"}), "left", "case")
        summary["cbr_error"] = summary["cbr"] - summary["reference_cbr"]
        metrics["cbr_error_worst_case"] = _worst(summary["cbr_error"])
    pdr["distance_m"] = pdr["d_lo_m"] + BIN_M / 2
    text = (
        "Static stations send beacons at a fixed rate. The radio is that of an ordinary run, and nothing is fitted to "
        f"a case. The delivery error is the mean over the {BIN_M} m bins in which the reference is above {COUNTS_FROM}."
    )
    figure = curves_figure({str(name): curve for name, curve in pdr.groupby("case", sort=False)}, "ns-3")
    return Findings(metrics, [Section("802.11p", text, figure, summary)])


def _worst(errors: "pd.Series[float]") -> float | None:
    return float(errors.abs().max()) if errors.notna().any() else None
