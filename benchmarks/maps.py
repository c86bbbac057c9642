"""Large, real and crowded maps, each against SUMO alone on the same traffic, and the report of each run.

Both sides are whole processes: `sumo`, and `roadcast run --no-report` with every default. "First" is the one-off
import of the map and making of its traffic, into an empty cache. The report is `roadcast report`, also a process of its
own. The public maps of other people are added when ROADCAST_REFERENCE_DATA names their folder.
"""

import os
import tempfile
import time
from pathlib import Path
from typing import Any

from _timing import ROADCAST, roadcast_run, sumo_alone, timed

from roadcast import Scenario, run
from roadcast.experiments.resolve import resolve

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
COLUMNS = ("first", "SUMO", "roadcast", "(set-up)", "report")


def measure(name: str, scenario: Scenario, out: Path) -> None:
    began = time.perf_counter()
    edges = len(resolve(scenario).network.edge_ids)
    first_s, sumo, ours = time.perf_counter() - began, sumo_alone(scenario), roadcast_run(scenario, out)
    report = timed(*ROADCAST, "report", out)
    seconds = (first_s, sumo.wall_s, ours.wall_s, ours.output["timing"]["setup_s"], report.wall_s)
    counts = f"{edges:>8,}{ours.output['metrics']['vehicles_peak']:>10,}"
    print(f"{name:<26}{counts}{''.join(f'{s:>9.1f}' for s in seconds)}{ours.wall_s / sumo.wall_s:>7.1f}x", flush=True)


def main() -> None:
    maps = dict(MAPS)
    if data := os.environ.get("ROADCAST_REFERENCE_DATA"):
        maps |= {name: {"map": str(Path(data, file).resolve())} for name, file in REFERENCE_MAPS.items()}
    run(Scenario.load("glare", {"duration": 70, "warmup": 0, "events": []}))  # fills the kernel cache
    heads = "".join(f"{head:>9}" for head in COLUMNS)
    print(f"{'seconds of wall time':<26}{'edges':>8}{'vehicles':>10}{heads}{'ratio':>8}")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ROADCAST_CACHE"] = str(Path(folder, "cache"))
        for number, (name, settings) in enumerate(maps.items()):
            measure(name, Scenario(**settings), Path(folder, str(number)))


if __name__ == "__main__":
    main()
