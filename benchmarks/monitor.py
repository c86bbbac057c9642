"""The monitor's set-up, its regions, city-wide alerts, and replay. Times are CPU times.

Set-up is on a grid of 10 km with buildings, against reading that map. Alerts are three warnings that all of the
city's 2,000 vehicles hear, against the same services just before. Replay is the whole command with its report, against
the run that it replays (1 s steps, the simple radio). Regions are timed on the city's log, against the default ones.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import shapely

from roadcast import Scenario, Simulation
from roadcast.experiments.replay import Recording
from roadcast.experiments.resolve import resolve
from roadcast.experiments.yaml_input import build_settings
from roadcast.infrastructure.placement import place_units
from roadcast.infrastructure.watching import cut_regions
from roadcast.maps.area import Area
from roadcast.maps.network import Network
from roadcast.v2x.messages import Cause, Hazard

DECIDING = ("reporting", "autonomy", "driver", "threat", "heeding", "rerouting")
REGIONS = {"400 m stretches": ("stretches", 400), "50 m stretches": ("stretches", 50), "1.5 km squares": ("grid", 1500)}


def town(size_m: float, vehicles: int, **settings: object) -> Scenario:
    grid = {"kind": "grid", "size_m": size_m, "block_m": 200, "buildings": True}
    return build_settings(Scenario, {"map": grid, "demand": {"vehicles": vehicles}, **settings})


def cpu_s(work: Callable[[], object]) -> float:
    began = time.thread_time()
    work()
    return time.thread_time() - began


def show(what: str, seconds: float, against_s: float, against: str) -> None:
    print(f"{what:<40}{seconds * 1000:9.2f} ms {seconds / against_s:7.2f}x {against}", flush=True)


def set_up() -> None:
    scenario = town(10_000, 50, duration=10)
    resolved = resolve(scenario)
    network, reading_s = resolved.network, cpu_s(lambda: Network(resolved.network.path))
    for what, work in {
        "cutting regions": lambda: cut_regions(network, scenario.monitor.regions),
        "placing units": lambda: place_units(scenario.roadside, network, resolved.buildings),
    }.items():
        show(f"{what}, {len(network.edge_ids):,} edges", min(cpu_s(work), cpu_s(work)), reading_s, "reading the map")


def alerts() -> None:
    spent = []
    with Simulation(town(3000, 2000, duration=60, step=0.1)) as model:
        for service in model.services:
            if service.name in DECIDING:
                service.step = lambda sim, step=service.step: spent.append(cpu_s(lambda: step(sim)))

        def each_step_s() -> float:
            """The least of three spells of 5 s, since the first also loads kernels."""
            spells = []
            for _ in range(3):
                spent.clear()
                for _ in range(50):
                    model.step()
                spells.append(sum(spent) / 50)
            return min(spells)

        calm_s, everywhere = each_step_s(), Area(shapely.box(*model.network.bounds).buffer(50))
        for number, cause in enumerate((Cause.SENSORS_DEGRADED, Cause.SLOW_TRAFFIC, Cause.STOPPED_VEHICLE)):
            area = Area.circle(1000 + 400 * number, 1400, 150)
            model.sim.v2x.warn_from_server(Hazard(0, 1000 + number, cause, area, everywhere, model.clock.now, 60, 0.8))
        show("a step's decisions under three alerts", each_step_s(), calm_s, "without")


def command_s(*arguments: str | Path) -> float:
    before = os.times()
    subprocess.run([sys.executable, "-m", "roadcast", *arguments], check=True, stdout=subprocess.DEVNULL)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def replays(folder: Path) -> None:
    for name, size_m, vehicles in (("village", 600, 50), ("city", 3000, 2000)):
        town(size_m, vehicles, duration=200, step=1, radio={"model": "simple"}).save(file := folder / f"{name}.yaml")
        run_s = command_s("run", file, "--no-report", "--out", folder / name)
        show(
            f"replay, {vehicles:,} vehicles",
            command_s("replay", folder / name, "--out", folder / f"{name}-again"),
            run_s,
            "the run",
        )
    usual_s = 0.0
    for what, (kind, size_m) in REGIONS.items():
        recording = Recording(folder / "city", {"monitor.regions.kind": kind, "monitor.regions.size_m": size_m})
        seconds = min(cpu_s(recording.judge), cpu_s(recording.judge))
        usual_s = usual_s or seconds
        show(f"judging it in {len(recording.watch.regions):,} {what}", seconds, usual_s, "the default")


if __name__ == "__main__":
    set_up()
    alerts()
    with tempfile.TemporaryDirectory() as temporary:
        replays(Path(temporary))
