"""`roadcast view` on the city of benchmarks/city.py, in headless Chromium: the first picture, the pace, the frames.

The first picture is also timed for the scenario `glare`, and for a recording of the city. It needs `chromium` on the
path. The kernels are compiled and the maps are made before the clock starts.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
from city import VEHICLES_ON_3_KM, city

sys.path.insert(0, str(Path(__file__).parents[1]))

from roadcast import run
from roadcast.experiments.resolve import resolve
from tests.viz.browser import Server, Tab, chromium

type Parts = dict[str, list[psutil.Process]]


def cpu_s(processes: list[psutil.Process]) -> float:
    total = 0.0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:2])
    return total


def measure(label: str, tab: Tab, parts: Parts, seconds: float) -> None:
    def read() -> list[float]:
        return [*tab.read("[performance.now() / 1000, view.map.time_s, view.map.draws]"), *map(cpu_s, parts.values())]

    before = read()
    time.sleep(seconds)
    wall_s, simulated_s, draws, *used = (late - early for late, early in zip(read(), before, strict=True))
    cores = ", ".join(f"{name} {spent / wall_s:.2f}" for name, spent in zip(parts, used, strict=True))
    pace = f"{simulated_s / wall_s:.2f}x real time, {draws / wall_s:.0f} frames a second"
    print(f"  {label}: {pace} (cores used: {cores})")


@contextmanager
def viewing(label: str, source: str | Path, browser: Any) -> Iterator[tuple[Tab, Parts]]:
    began = time.perf_counter()
    with Server(source) as server:
        tab = Tab(browser, server.url)
        tab.until("view.map.traffic.users.length")
        print(f"{label}: the first vehicles show {time.perf_counter() - began:.1f} s after the command")
        ours = [server.process, *server.children()]
        browsers = [p for p in psutil.Process().children(recursive=True) if p not in ours and "chrom" in p.name()]
        yield tab, {"model": ours[1:], "server": ours[:1], "browser": browsers}
        if tab.errors:
            sys.exit(f"errors in the page: {tab.errors}")
        tab.page.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vehicles", type=int, default=VEHICLES_ON_3_KM)
    parser.add_argument("--seconds", type=float, default=5, help="of each measurement")
    options = parser.parse_args()
    live = city(options.vehicles, 600, True, [])
    resolve(live)
    recording = run(city(options.vehicles, options.seconds + 5, True, []))

    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        with viewing("glare, live", "glare", browser):
            pass
        with viewing("the city, recorded", recording.folder, browser) as (tab, parts):
            tab.press("▶")
            measure("whole map", tab, parts, options.seconds)
        live.save(path := Path(folder, "city.yaml"))
        with viewing("the city, live", path, browser) as (tab, parts):
            tab.press("▶")
            tab.until("view.map.time_s > 3")
            measure("whole map", tab, parts, options.seconds)
            tab.read("view.send({type: 'select', number: view.map.traffic.nearest(1500, 1500, 1e9)})")
            measure("following a vehicle", tab, parts, options.seconds)
            tab.press("max")
            measure("at full speed", tab, parts, options.seconds)


if __name__ == "__main__":
    main()
