"""The embedded monitor's throughput and memory over 1,000 regions: `python benchmarks/detector.py`.

It includes finding each report's region and window. Time is CPU time, and NumPy's sort of the same reports is the
yardstick.
"""

import argparse
import resource
import time

import numpy as np
import shapely

from roadcast.infrastructure.detection.verdicts import Change, State
from roadcast.infrastructure.monitor import Monitor, Watch
from roadcast.infrastructure.settings import MonitorSettings
from roadcast.maps.area import Area
from roadcast.maps.regions import Regions

ROADS, STRETCHES, STRETCH_M, SPEED = 40, 25, 400, 20.0
LEARNING_WINDOWS = 40


def make_watch():
    lines = [
        shapely.LineString([(i * STRETCH_M, road * 100), ((i + 1) * STRETCH_M, road * 100)])
        for road in range(ROADS)
        for i in range(STRETCHES)
    ]
    regions = Regions(map(str, range(len(lines))), [Area(line.buffer(6), 0.0) for line in lines], lines)
    return Watch(MonitorSettings().with_detector(learn_s=5.0 * LEARNING_WINDOWS), regions)


def window_of_reports(watch, window, start_m, rng, blinded):
    """Five reports from each vehicle, in random order. One that reaches the end of its road starts again as another."""
    second, vehicle = np.divmod(rng.permutation(5 * len(start_m)), len(start_m))
    reports = np.zeros(len(vehicle), watch.report_type)
    reports["time_s"] = reports["received_s"] = 5 * window + second
    lap, reports["x"] = np.divmod(start_m[vehicle] + SPEED * reports["time_s"], STRETCHES * STRETCH_M)
    reports["vehicle"], reports["y"], reports["heading_deg"] = vehicle + lap * len(start_m), vehicle % ROADS * 100, 90
    reports["speed"], reports["objects"] = rng.normal(SPEED, 2, len(vehicle)), rng.poisson(12, len(vehicle))
    reports["level"] = reports["top_level"] = 4
    if blinded:
        reports["objects"][(reports["y"] == 0) & (reports["x"] < STRETCH_M)] /= 5
    return reports


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vehicles", type=int, default=40_000)
    parser.add_argument("--windows", type=int, default=60)
    options = parser.parse_args()
    watch, rng = make_watch(), np.random.default_rng(0)
    watch.compile()
    monitor, start_m = Monitor(watch), rng.uniform(0, STRETCHES * STRETCH_M, options.vehicles)
    count, detector_s, sort_s, raised, judged = 0, 0.0, 0.0, [], 0
    for window in range(options.windows):
        reports = window_of_reports(watch, window, start_m, rng, blinded=window >= options.windows - 5)
        began = time.process_time()
        verdicts = monitor.advance(float(watch.windows.closing_s(window)), reports)
        between = time.process_time()
        np.argsort(reports["x"], kind="stable")
        if window >= LEARNING_WINDOWS:
            count, detector_s = count + len(reports), detector_s + between - began
            sort_s += time.process_time() - between
            judged += (verdicts["state"] != State.UNKNOWN).sum()
            raised += verdicts["region"][verdicts["change"] == Change.RAISED].tolist()
        if (window + 1) % (options.windows // 4) == 0:
            peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(f"peak memory after {(window + 1) * len(reports):>12,} reports: {peak_mb:.0f} MB")
    print(f"{count / detector_s:,.0f} reports a second over {len(watch.regions):,} regions, once it has learnt")
    print(f"{detector_s / sort_s:.1f} times the cost of sorting them")
    print(f"{judged:,} verdicts; alerts in the regions {raised} (region 0 was blinded)")


if __name__ == "__main__":
    main()
