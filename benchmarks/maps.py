"""Large, real and crowded maps, each against SUMO alone on the same traffic, and the report of each run.

Both sides are whole processes: `sumo`, and `roadcast run --no-report` with every default. "First" is the one-off
import of the map and making of its traffic, into an empty cache. The report is `roadcast report`, also a process of its
own. The public maps of other people are added when ROADCAST_REFERENCE_DATA names their folder.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from roadcast import Result, Scenario, run
from roadcast.cosim.sumo.staging import Stage
from roadcast.experiments.resolve import resolve
from roadcast.maps.sumo_tools import tool_environment, tool_path

MAPS: dict[str, dict[str, Any]] = {
    "12 km grid, few vehicles": {
        "map": {"kind": "grid", "size_m": 12_000, "buildings": True},
        "demand": {"vehicles": 50},
        "duration": 300,
    },
    "Berlin Adlershof": {"map": "sumo:game/DRT/osm.net.xml", "demand": {"vehicles": 300}, "duration": 300},
    "3 km grid, many vehicles": {"map": {"kind": "grid", "size_m": 3000}, "demand": {"vehicles": 2000}, "duration": 60},
}
REFERENCE_MAPS = {
    "Bologna, 1 s step": "sumo/bologna-acosta/run.sumocfg",
    "Erlangen": "sumo/erlangen/erlangen.sumo.cfg",
    "Neukoelln, from .osm": "osm/berlin-neukoelln/berlin-neukoelln.osm",
}
ROADCAST = [sys.executable, "-m", "roadcast"]


def wall_s(*command: str | Path, environment: dict[str, str] | None = None) -> float:
    began = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=environment)
    return time.perf_counter() - began


def measure(name: str, settings: dict[str, Any], folder: Path) -> None:
    (file := folder / "scenario.yaml").write_text(json.dumps(settings))
    began = time.perf_counter()
    resolved = resolve(Scenario.load(file))
    first_s, clock = time.perf_counter() - began, resolved.clock
    options = Stage(folder / "sumo").redirect(resolved.options)
    options |= {"step-length": clock.dt, "end": (clock.begin_ms + clock.duration_ms) / 1000, "seed": 1}
    arguments = [f"--{key}={value}" for key, value in (options | {"no-warnings": True, "no-step-log": True}).items()]
    sumo_s = wall_s(tool_path("sumo"), *arguments, environment=tool_environment())
    ours_s = wall_s(*ROADCAST, "run", file, "--no-report", "--out", folder / "run")
    report_s, summary = wall_s(*ROADCAST, "report", folder / "run"), Result(folder / "run").summary
    counts = f"{len(resolved.network.edge_ids):>8,}{summary['metrics']['vehicles_peak']:>10,}"
    seconds = "".join(f"{value:>9.1f}" for value in (first_s, sumo_s, ours_s, summary["timing"]["setup_s"], report_s))
    print(f"{name:<26}{counts}{seconds}{ours_s / sumo_s:>9.1f}x", flush=True)


def main() -> None:
    maps = dict(MAPS)
    if data := os.environ.get("ROADCAST_REFERENCE_DATA"):
        maps |= {name: {"map": str(Path(data, file).resolve())} for name, file in REFERENCE_MAPS.items()}
    run(Scenario.load("glare", {"duration": 70, "warmup": 0, "events": []}))  # fills the kernel cache
    heads = "".join(f"{head:>9}" for head in ("first", "SUMO", "roadcast", "(set-up)", "report"))
    print(f"{'seconds of wall time':<26}{'edges':>8}{'vehicles':>10}{heads}{'ratio':>10}")
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["ROADCAST_CACHE"] = str(Path(temporary, "cache"))
        for number, (name, settings) in enumerate(maps.items()):
            (folder := Path(temporary, str(number))).mkdir()
            measure(name, settings, folder)


if __name__ == "__main__":
    main()
