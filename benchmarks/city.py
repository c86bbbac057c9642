"""A city of connected vehicles with everything on, against SUMO alone on the same traffic.

Each side runs in a process of its own, several times in turn; the figures are the medians of whole-process wall time,
so ours include Python's start, the set-up and the tables. The report is left out.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from roadcast import Scenario, run
from roadcast.experiments.yaml_input import build_settings, parse_override
from roadcast.maps.sources import prepare_map
from roadcast.maps.sumo_tools import tool_environment, tool_path

VEHICLES_ON_3_KM = 2000


def city(vehicles: int, seconds: float, buildings: bool, overrides: list[str]) -> Scenario:
    """The area grows with the vehicles, so that their density stays the same."""
    size_m = 200 * round(15 * (vehicles / VEHICLES_ON_3_KM) ** 0.5)
    settings = {
        "map": {"kind": "grid", "size_m": size_m, "block_m": 200, "buildings": buildings},
        "demand": {"vehicles": vehicles},
        "duration": seconds,
        "step": 0.1,
        "radio": {"beacon_hz": 10},
    }
    return build_settings(Scenario, settings, dict(map(parse_override, overrides)))


def timed(command: list[str], environment: dict[str, str] | None = None) -> tuple[float, float, str]:
    """Wall seconds, peak megabytes and output."""
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    return time.perf_counter() - began, usage.ru_maxrss / 1024, output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vehicles", type=int, default=VEHICLES_ON_3_KM)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--buildings", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--only-run", type=Path, metavar="SCENARIO", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.only_run:
        print(json.dumps(run(Scenario.load(options.only_run)).summary))
        return

    scenario = city(options.vehicles, options.seconds, options.buildings, options.set)
    configuration = prepare_map(scenario.map, scenario.demand, options.seconds, scenario.seed)
    sumo = [tool_path("sumo"), "-c", str(configuration), "--step-length", str(scenario.step), "--no-warnings"]
    sumo += ["--end", str(options.seconds), "--seed", str(scenario.seed), "--no-step-log"]
    run(city(50, 20, options.buildings, options.set))  # fills the kernel cache
    with tempfile.TemporaryDirectory() as folder:
        scenario.save(file := Path(folder, "city.yaml"))
        pairs = [
            (timed(sumo, tool_environment()), timed([sys.executable, __file__, "--only-run", str(file)]))
            for _ in range(options.repeats)
        ]
    alone, ours = (statistics.median(pair[side][0] for pair in pairs) for side in (0, 1))
    summary = json.loads(pairs[-1][1][2])
    for name in ("vehicles_peak", "frames_sent", "frames_received"):
        print(f"{name:<18}{summary['metrics'][name]:>12,}")
    print(f"{'peak memory':<18}{max(pair[1][1] for pair in pairs):>9.0f} MB")
    print(f"{'SUMO alone':<18}{alone:>10.1f} s")
    print(f"{'roadcast':<18}{ours:>10.1f} s, of which {summary['timing']['run_s']:.1f} s in steps")
    print(f"{'ratio':<18}{ours / alone:>10.2f} x")


if __name__ == "__main__":
    main()
