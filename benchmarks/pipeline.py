"""What the monitor costs behind a real MQTT broker, against the embedded one, for a town's reports and a city's.

Each window has five reports from every vehicle, at random places on the glare scenario's roads. The figure is the
processor time of the simulator, the broker and `roadcast monitor` together. It needs scripts/install-services.sh.
"""

import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil

from roadcast import Scenario
from roadcast.experiments.monitoring import watch_for
from roadcast.infrastructure.monitor import judge_for
from roadcast.maps.area import to_compass

sys.path.append(str(Path(__file__).parents[1]))
from tests.infrastructure.pipeline.services import ROOT, mosquitto, part

REPORTS_A_WINDOW = 5
REPORTS_TIMED = 300_000


def reports_for(watch, network, vehicles, window):
    random, count = np.random.default_rng(window), REPORTS_A_WINDOW * vehicles
    edges = random.integers(len(network.length), size=vehicles).repeat(REPORTS_A_WINDOW)
    reports = np.zeros(count, watch.report_type)
    reports["x"], reports["y"], heading = network.pose(edges, random.random(count) * network.length[edges])
    reports["heading_deg"], reports["vehicle"] = to_compass(heading), np.arange(count) // REPORTS_A_WINDOW
    reports["time_s"] = reports["received_s"] = 5 * window + np.arange(count) % REPORTS_A_WINDOW
    reports["speed"], reports["objects"] = random.uniform(10, 30, count), random.poisson(10, count)
    return reports


def microseconds_a_report(scenario, vehicles, processes):
    watch, network = watch_for(scenario)
    watch.compile()
    windows = min(REPORTS_TIMED // (REPORTS_A_WINDOW * vehicles), 100)
    batches = [reports_for(watch, network, vehicles, window) for window in range(windows)]
    with closing(judge_for(watch)) as judge:
        began = time.process_time() + sum(sum(process.cpu_times()[:2]) for process in processes)
        for window, reports in enumerate(batches):
            judge.advance(5 * window + 7.5, reports)
        ended = time.process_time() + sum(sum(process.cpu_times()[:2]) for process in processes)
    return 1e6 * (ended - began) / sum(map(len, batches))


def main():
    if not (ROOT / ".tools/mosquitto/installed").exists():
        print("skipped: mosquitto is not installed. Run scripts/install-services.sh")
        return
    with (
        tempfile.TemporaryDirectory() as folder,
        mosquitto(Path(folder)) as broker,
        part(Path(folder), "monitor", "glare", "--broker", broker.url),
    ):
        remote = Scenario.load("glare", {"monitor.broker": broker.url, "monitor.timeout_s": 120})
        for vehicles in (200, 20_000):
            embedded = microseconds_a_report(Scenario.load("glare"), vehicles, [])
            served = microseconds_a_report(remote, vehicles, psutil.Process().children())
            figures = f"embedded {embedded:.2f}, over MQTT {served:.2f} ({served / embedded:.1f}x)"
            print(f"{vehicles:,} vehicles, microseconds a report: {figures}")


if __name__ == "__main__":
    main()
