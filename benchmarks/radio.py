"""Our 802.11p against ns-3, in CPU seconds per simulated second, on 2,000 stations that beacon at 10 Hz.

Needs g++ and Debian's libns3-dev. With `--reference DIR` it instead runs ns-3 on `DIR/cases.csv`, and writes the
`pdr.csv` and `cbr.csv` that `roadcast study radio-accuracy --data DIR` compares with.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from roadcast.experiments.studies.radio_accuracy.measuring import Stations, Testbed
from roadcast.experiments.studies.radio_accuracy.ns3_cases import read_stations, settings_of
from roadcast.v2x.radio.state import BIN_M, BINS, SECOND

DATA = Path(__file__).with_name("radio_data")
CASE = {
    "payload_bytes": 300,
    "rate_hz": 10,
    "jitter_ms": 5,
    "tx_dbm": 23,
    "ref_loss_db": 47.86,
    "exponent": 2.3,
    "nakagami_m": 3,
    "detect_dbm": -85,
}


def build_ns3(folder: Path) -> Path:
    libraries = [f"-lns3-{name}" for name in ("wave", "wifi", "propagation", "mobility", "network", "core")]
    command = ["g++", "-std=c++17", "-O2", str(DATA / "ns3_peer.cc"), "-o", str(folder / "peer"), *libraries]
    try:
        subprocess.run(command, check=True)
    except (OSError, subprocess.CalledProcessError):
        sys.exit("This benchmark needs g++ and ns-3 3.37: apt install g++ libns3-dev")
    return folder / "peer"


def run_ns3(program: Path, stations: Stations, options: dict[str, Any]) -> np.ndarray:
    """The first row is the CPU seconds and the busy ratio; the others are offered and received by distance."""
    arguments = [f"--{name}={value:g}" for name, value in options.items() if pd.notna(value)]
    lines = "".join(
        f"{x} {y} {measured:d}\n" for x, y, measured in zip(*(a.tolist() for a in stations[:3]), strict=True)
    )
    output = subprocess.run([program, *arguments], input=lines, capture_output=True, text=True, check=True).stdout
    return np.array(output.split(), float).reshape(-1, 2)


def write_reference(program: Path, folder: Path) -> None:
    curves, busy_ratios = [], []
    for case in pd.read_csv(folder / "cases.csv").to_dict("records"):
        stations = read_stations(folder / case["positions"])
        options = {name: case.get(name) for name in (*CASE, "data_rate_mbps", "warmup_s", "window_s")}
        runs = [run_ns3(program, stations, options | {"RngRun": run + 1}) for run in range(case["runs"])]
        (_, busy_ratio), *bins = np.mean(runs, axis=0)
        pdr = [round(received / offered, 5) if offered else None for offered, received in bins]
        curves.append(pd.DataFrame({"case": case["case"], "d_lo_m": np.arange(BINS) * BIN_M, "pdr": pdr}))
        busy_ratios.append({"case": case["case"], "cbr": round(busy_ratio, 5)})
        pd.concat(curves).to_csv(folder / "pdr.csv", index=False)
        pd.DataFrame(busy_ratios).to_csv(folder / "cbr.csv", index=False)
        print(case["case"], flush=True)


def compare_speed(program: Path, positions: Path, ns3_seconds: float, seconds: float) -> None:
    stations = read_stations(positions)
    nobody = np.zeros(len(stations.x), bool)
    theirs = run_ns3(program, stations._replace(measured=nobody), CASE | {"window_s": ns3_seconds})[0, 0] / ns3_seconds
    # Ours keeps all its statistics and neighbour tables. Set-up is left out on both sides, and ours compiles in it.
    testbed = Testbed(settings_of(CASE), 0, stations._replace(measured=~nobody))
    testbed.play(SECOND // 10, counting=True)
    began = time.process_time()
    testbed.play(round(seconds * SECOND), counting=True)
    ours = (time.process_time() - began) / seconds
    print(f"{'stations':<10}{len(stations.x):>10}")
    print(f"{'ns-3':<10}{theirs:>10.3f} CPU s per simulated s")
    print(f"{'roadcast':<10}{ours:>10.3f} CPU s per simulated s")
    print(f"{'ratio':<10}{theirs / ours:>10.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--positions", type=Path, default=DATA / "grid2000.csv")
    parser.add_argument("--ns3-seconds", type=float, default=0.1)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--reference", type=Path, metavar="DIR")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        program = build_ns3(Path(folder))
        if options.reference:
            write_reference(program, options.reference)
        else:
            compare_speed(program, options.positions, options.ns3_seconds, options.seconds)


if __name__ == "__main__":
    main()
