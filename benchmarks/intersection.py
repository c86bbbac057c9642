"""How fast vehicles assess risk at junctions, against real time.

python benchmarks/intersection.py [--map FILE] [--vehicles N] [--seconds S] [--set KEY=VALUE]...
"""

import argparse
import time

import numpy as np

from roadcast import Scenario
from roadcast.experiments.simulation import Simulation
from roadcast.experiments.yaml_input import build_settings, parse_override

WARM_UP_STEPS = 50


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--map", help="a map with traffic of its own, in place of the town")
    parser.add_argument("--vehicles", type=int, default=330, help="in the town; most are near a junction at any time")
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    town = {"map": {"kind": "grid", "size_m": 750, "block_m": 150}, "demand": {"vehicles": options.vehicles}}
    settings = {
        "step": 0.1,
        "duration": options.seconds,
        "radio": {"beacon_hz": 10},
        "intersections": {"enabled": True},
    }
    overrides = dict(map(parse_override, options.set))
    scenario = build_settings(Scenario, settings | ({"map": options.map} if options.map else town), overrides)

    with Simulation(scenario) as model:
        spent, assessing, tracks = [], [], []
        awareness = next(service for service in model.services if service.name == "intersection_awareness")
        assess = awareness.step

        def timed(sim):
            began = time.thread_time()
            assess(sim)
            spent.append(time.thread_time() - began)
            assessing.append(np.isfinite(sim.fleet["intersection_risk"]).sum())
            tracks.append(np.count_nonzero(awareness.tracks["count"][awareness.active]))

        awareness.step = timed
        for _ in range(WARM_UP_STEPS):
            model.step()
        wall, cpu = time.perf_counter(), time.process_time()
        while model.running:
            model.step()
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    spent, assessing, tracks = (np.array(values[WARM_UP_STEPS:]) for values in (spent, assessing, tracks))
    simulated, metrics = len(spent) * model.clock.dt, model.metrics()
    print(f"vehicles assessing at once: {assessing.mean():.0f} on average, {assessing.min()} to {assessing.max()}")
    print(f"particle filters: {tracks.mean():.0f} on average")
    print(f"assessment alone: {spent.mean() * 1000:.1f} ms a step, {simulated / spent.sum():.1f} x real time")
    print(f"whole run: {simulated / wall:.1f} x real time by the clock, {simulated / cpu:.1f} x by CPU time")
    print(f"alarms: {metrics['intersection_alarms']} in {metrics['vehicle_km']:.0f} vehicle km")


if __name__ == "__main__":
    main()
