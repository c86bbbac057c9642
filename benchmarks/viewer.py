"""`roadcast view` on the city of benchmarks/city.py, in headless Chromium: the first picture, the pace, the frames.

It needs `chromium` on the path. The kernels are compiled and the map is made before the clock starts.
"""

import argparse
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from city import VEHICLES_ON_3_KM, city

sys.path.insert(0, str(Path(__file__).parents[1]))

from roadcast import Simulation
from tests.viz.browser import Server, Tab, chromium


def cpu_s(processes: list[psutil.Process]) -> float:
    total = 0.0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:2])
    return total


def measure(label: str, tab: Tab, parts: dict[str, list[psutil.Process]], seconds: float) -> None:
    def read() -> list[float]:
        return [*tab.read("[performance.now() / 1000, view.map.time_s, view.map.draws]"), *map(cpu_s, parts.values())]

    before = read()
    time.sleep(seconds)
    wall_s, simulated_s, draws, *used = (late - early for late, early in zip(read(), before, strict=True))
    cores = ", ".join(f"{name} {spent / wall_s:.2f}" for name, spent in zip(parts, used, strict=True))
    print(f"{label}: {simulated_s / wall_s:.2f}x real time, {draws / wall_s:.0f} frames a second (cores used: {cores})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vehicles", type=int, default=VEHICLES_ON_3_KM)
    parser.add_argument("--seconds", type=float, default=7, help="of each measurement")
    parser.add_argument("--size", type=int, nargs=2, default=(1366, 768), metavar=("WIDTH", "HEIGHT"))
    parser.add_argument("--screenshots", type=Path, metavar="DIR")
    options = parser.parse_args()
    scenario = city(options.vehicles, 600, True, [])
    with Simulation(scenario) as model:
        while model.clock.now < 1:
            model.step()

    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        scenario.save(path := Path(folder, "city.yaml"))
        began = time.perf_counter()
        with Server(path) as server:
            tab = Tab(browser, server.url, options.size)
            map_s = time.perf_counter() - began
            tab.until("view.map.traffic.users.length")
            ours = [server.process, *server.children()]
            others = [child for child in psutil.Process().children(recursive=True) if child not in ours]
            parts = {"model": ours[1:], "server": ours[:1], "browser": [p for p in others if "chrom" in p.name()]}
            spent = ", ".join(f"{name} {cpu_s(processes):.1f} s" for name, processes in parts.items())
            print(f"from the command: the map in {map_s:.1f} s, vehicles in {time.perf_counter() - began:.1f} s")
            print(f"CPU time until then: {spent}")
            tab.press("▶")
            tab.until("view.map.time_s > 3")
            print(f"{tab.read('view.map.traffic.users.length / 8')} vehicles, {options.size[0]} x {options.size[1]}")
            for label in ("whole map", "following a vehicle", "at full speed"):
                if label == "following a vehicle":
                    tab.read("view.send({type: 'select', number: view.map.traffic.nearest(1500, 1500, 1e9)})")
                elif label == "at full speed":
                    tab.press("max")
                measure(label, tab, parts, options.seconds)
                if options.screenshots:
                    tab.page.screenshot(path=options.screenshots / f"{label}.png")
            print(f"console errors: {len(tab.errors)}")


if __name__ == "__main__":
    main()
