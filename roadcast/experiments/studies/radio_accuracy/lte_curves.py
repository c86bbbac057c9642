"""LTE-V2X mode 4 against the simulated curves of Gonzalez-Martin et al. (IEEE TVT, 2019)."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from roadcast.base.errors import InputError
from roadcast.base.user_csv import CsvColumn, read_csv, write_csv
from roadcast.experiments.report.page import Section
from roadcast.experiments.studies import Findings
from roadcast.experiments.studies.radio_accuracy.measuring import Stations, Testbed, curves_figure
from roadcast.v2x.radio.state import BIN_M, BINS
from roadcast.v2x.settings import RadioSettings

FILE = "cv2x_mode4_gonzalez_pdr.csv"
_CASE = ["density_veh_km", "rate_hz", "tx_dbm", "subchannels", "payload_bytes"]
_CODING = {4: ("qpsk-0.7", 10), 2: ("qpsk-0.5", 12)}
"""The authors' error table and resource blocks, by the number of sub-channels."""

# The authors' road is not published with their curves, so it is our assumption.
ROAD_M, MEASURED_M, LANES, LANE_M, SPEED_M_S = 5000.0, 1000.0, 4, 4.0, 70 / 3.6
WARMUP_S = 10.0
"""Reservations take this long to settle on a full channel."""


def _settings(case: Any) -> RadioSettings:
    table, blocks = _CODING[case["subchannels"]]
    return RadioSettings.model_validate(
        {
            "model": "lte-v2x",
            "beacon_hz": case["rate_hz"],
            "power_dbm": case["tx_dbm"],
            "noise_dbm": -95,
            "beacons": {"size_bytes": case["payload_bytes"], "jitter_s": 0},
            "lte": {"subchannels": case["subchannels"], "resource_blocks": blocks, "error_table": table},
            "propagation": {"path_loss": "winner-b1", "frequency_ghz": 5.91, "shadowing_db": 3, "nakagami_m": None},
        }
    )


def _highway(density_veh_km: int) -> Stations:
    random, count = np.random.default_rng(0), round(density_veh_km * ROAD_M / 1000)
    x, lane = random.uniform(-ROAD_M / 2, ROAD_M / 2, count), random.integers(LANES, size=count)
    east_m_s = np.where(lane < LANES / 2, SPEED_M_S, -SPEED_M_S)
    return Stations(x, lane.astype(float) * LANE_M, np.abs(x) < MEASURED_M / 2, east_m_s)


def compare(path: Path, out: Path, quick: bool) -> Findings:
    points = read_csv(path, dict.fromkeys(_CASE, CsvColumn(int)) | {"distance_m": CsvColumn(), "pdr_sim": CsvColumn()})
    limits = points["density_veh_km"].between(10, 2000) & points["rate_hz"].between(1, 100)
    limits &= points["tx_dbm"].between(0, 40) & points["payload_bytes"].between(1, 190)
    if points.empty or not (limits & points["subchannels"].isin(list(_CODING))).all():
        raise InputError(f"{path} has cases unlike those of the paper, or none")
    curves = {}
    for _, published in points.groupby(_CASE):
        case = published[_CASE].to_dict("records")[0]
        testbed = Testbed(_settings(case), 0, _highway(case["density_veh_km"]))
        offered, received, _ = testbed.measure(2.0, 1.0) if quick else testbed.measure(WARMUP_S, 10.0)
        ours = np.interp(published["distance_m"], (np.arange(BINS) + 0.5) * BIN_M, received / np.maximum(offered, 1))
        name = "{} veh/km, {} Hz, {} dBm, {} sub-ch.".format(*case.values())
        curves[name] = published[["distance_m"]].assign(case=name, pdr=ours, reference=published["pdr_sim"])
    write_csv(pd.concat(curves.values())[["case", "distance_m", "pdr"]], out / "lte_pdr.csv")
    errors = {name: float((curve["pdr"] - curve["reference"]).abs().mean()) for name, curve in curves.items()}
    text = (
        "The dots are the simulations of Gonzalez-Martin, Sepulcre, Molina-Masegosa and Gozalvez (IEEE TVT 68(2), "
        "2019). Propagation, thresholds and error tables are theirs. The road, four lanes of 5 km at 70 km/h, is ours."
    )
    table = pd.DataFrame({"case": list(errors), "pdr_mean_abs_error": list(errors.values())})
    metrics = {"lte_pdr_error_worst_case": max(errors.values()), "lte_pdr_error_mean": np.mean(list(errors.values()))}
    return Findings(metrics, [Section("LTE-V2X mode 4", text, curves_figure(curves, "published"), table)])
