import shutil
from pathlib import Path

import pandas as pd
import pytest

from roadcast.base.errors import InputError
from roadcast.experiments.studies import radio_accuracy
from roadcast.experiments.studies.radio_accuracy import lte_curves, ns3_cases

VARIED = Path(__file__).parents[3] / "benchmarks/radio_data/varied"


@pytest.mark.parametrize("data", [None, VARIED])
def test_delivery_and_busy_ratio_agree_with_ns3(tmp_path, data, monkeypatch):
    monkeypatch.setattr(ns3_cases, "FRAMES", 5000)
    metrics = radio_accuracy.run(tmp_path, data, quick=False).metrics
    assert metrics["pdr_error_worst_case"] <= 0.02
    assert metrics["cbr_error_worst_case"] <= 0.02


def test_lte_agrees_with_the_published_curves(tmp_path, reference_data):
    points = pd.read_csv(reference_data / "radio/published" / lte_curves.FILE)
    points.query("density_veh_km < 300 and rate_hz == 10").to_csv(tmp_path / lte_curves.FILE, index=False)
    assert radio_accuracy.run(tmp_path, tmp_path, quick=True).metrics["lte_pdr_error_worst_case"] <= 0.05


def test_the_results_do_not_depend_on_the_reference(tmp_path):
    data, blind, sighted = (tmp_path / name for name in ("data", "blind", "sighted"))
    for folder in (data, blind, sighted):
        folder.mkdir()
    pd.read_csv(VARIED / "cases.csv").head(1).to_csv(data / "cases.csv", index=False)
    shutil.copy(VARIED / "road.csv", data)
    assert radio_accuracy.run(blind, data, quick=True).metrics == {"cases": 1}
    for name in ("pdr.csv", "cbr.csv"):
        shutil.copy(VARIED / name, data)
    assert len(radio_accuracy.run(sighted, data, quick=True).metrics) == 3
    for name, columns in (("pdr.csv", ["case", "d_lo_m", "pdr"]), ("cbr.csv", ["case", "cbr"])):
        assert (blind / name).read_bytes() == (sighted / name).read_bytes()
        assert pd.read_csv(blind / name).columns.tolist() == columns


def test_a_bad_case_or_an_empty_folder_is_named(tmp_path):
    with pytest.raises(InputError, match=r"neither cases\.csv"):
        radio_accuracy.run(tmp_path, tmp_path, quick=True)
    pd.read_csv(VARIED / "cases.csv").head(1).assign(rate_hz=0).to_csv(tmp_path / "cases.csv", index=False)
    with pytest.raises(InputError, match="'small_25hz': beacon_hz"):
        radio_accuracy.run(tmp_path, tmp_path, quick=True)
