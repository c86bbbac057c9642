"""The city at ten times the vehicles and area, and a small one over a simulated hour.

Our own cost is the CPU time of both threads, less that of SUMO's step, for each vehicle and step. The two sizes are
processes of their own that take turns, a simulated second at a time, so that a change in the machine's pace hits both.
"""

import argparse
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing
from multiprocessing import get_context
from pathlib import Path

import psutil
from city import VEHICLES_ON_3_KM, city

from roadcast import Simulation, run
from roadcast.cosim.clock import Clock
from roadcast.cosim.fleet import Kind
from roadcast.experiments.tables import ParquetRecorder

SETTLING_S = 10
HOUR_VEHICLES = 300


class Meter:
    """One city in this process."""

    current: "Meter"

    def __init__(self, vehicles: int, seconds: float) -> None:
        Meter.current, self.cleanup, self.sumo_s = self, ExitStack(), 0.0
        folder = Path(self.cleanup.enter_context(tempfile.TemporaryDirectory()))
        recorder = self.cleanup.enter_context(closing(ParquetRecorder(folder)))
        self.model = self.cleanup.enter_context(Simulation(city(vehicles, seconds, True, [])).start(folder, recorder))
        place = [phase.__name__ for phase in self.model.phases].index("advance")
        self.advance, self.model.phases[place] = self.model.phases[place], self.timed_advance

    def timed_advance(self) -> None:
        began = time.thread_time()
        self.advance()
        self.sumo_s += time.thread_time() - began


def start(vehicles: int, seconds: float) -> None:
    Meter(vehicles, seconds)


def play_a_second() -> tuple[float, float, int]:
    """Our CPU seconds, SUMO's, and the vehicles times the steps."""
    meter, model, driven = Meter.current, Meter.current.model, 0
    began, meter.sumo_s = time.process_time(), 0.0
    for _ in range(round(1 / model.clock.dt)):
        model.step()
        driven += int((model.fleet.kind == Kind.MOTOR_VEHICLE).sum())
    model.sim.v2x.join()
    return time.process_time() - began - meter.sumo_s, meter.sumo_s, driven


def finish() -> float:
    Meter.current.cleanup.close()
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def compare_sizes(sizes: tuple[int, int], seconds: int) -> None:
    with ExitStack() as stack:
        pools = [stack.enter_context(ProcessPoolExecutor(1, get_context("spawn"))) for _ in sizes]
        for pool, vehicles in zip(pools, sizes, strict=True):
            pool.submit(start, vehicles, seconds).result()
        rounds = [[pool.submit(play_a_second).result() for pool in pools] for _ in range(seconds)][SETTLING_S:]
        peaks_mb = [pool.submit(finish).result() for pool in pools]
    print(f"{'vehicles':>9}{'our us':>9}{'SUMO us':>9}{'peak MB':>9}")
    own_us = []
    for turns, peak_mb in zip(zip(*rounds, strict=True), peaks_mb, strict=True):
        own_s, sumo_s, driven = map(sum, zip(*turns, strict=True))
        own_us.append(1e6 * own_s / driven)
        print(f"{driven / 10 / len(turns):>9,.0f}{own_us[-1]:>9.2f}{1e6 * sumo_s / driven:>9.2f}{peak_mb:>9.0f}")
    print(f"our cost for a vehicle grows {own_us[1] / own_us[0]:.2f}x")


def watch_memory(minutes: int) -> None:
    process, resident_mb = psutil.Process(), {}

    def note(clock: Clock) -> None:
        if clock.every(600):
            resident_mb[round(clock.now / 60)] = process.memory_info().rss / 2**20

    result = run(city(HOUR_VEHICLES, 60 * minutes + 0.1, True, []), progress=note)
    del resident_mb[0]
    print(f"\n{HOUR_VEHICLES} vehicles at once, {result.metrics['vehicles_departed']:,} in all")
    print(*(f"{minute} min {megabytes:.0f} MB" for minute, megabytes in resident_mb.items()), sep=", ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=40, help="of the two sizes; 0 leaves them out")
    parser.add_argument("--minutes", type=int, default=60, help="of the long run; 0 leaves it out")
    options = parser.parse_args()
    if options.seconds:
        compare_sizes((VEHICLES_ON_3_KM, 10 * VEHICLES_ON_3_KM), options.seconds)
    if options.minutes:
        watch_memory(options.minutes)


if __name__ == "__main__":
    main()
