"""What our side of the bridge to CARLA costs in a step: processor time in the run's process and in the worker.

The server is the tests' stand-in, whose own time is left out. SUMO's step in the same run is the yardstick.
"""

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path

from city import city

from roadcast.experiments.simulation import Simulation

sys.path.append(str(Path(__file__).parents[1]))
from tests.cosim.carla.standin import StandIn

SETTLING_STEPS = 50


class Timed:
    def __init__(self, phase: Callable[[], object]) -> None:
        self.phase, self.seconds = phase, 0.0

    def __call__(self) -> None:
        began = time.process_time()
        self.phase()
        self.seconds += time.process_time() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vehicles", type=int, default=500)
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    with StandIn() as server:
        carla = [f"carla.host={server.host}", f"carla.port={server.port}", "carla.world=generate", "carla.timeout_s=60"]
        carla.append("radio.enabled=false")  # its thread would count as ours
        seconds = (SETTLING_STEPS + options.steps) / 10
        with Simulation(city(options.vehicles, seconds, False, carla + options.set)) as model:
            for _ in range(SETTLING_STEPS):
                model.step()
            bridge, mirrored = model.services[-1].bridge, 0
            model.phases = phases = [Timed(phase) for phase in model.phases]
            worker = -bridge.link.call("processor_time")
            for _ in range(options.steps):
                model.step()
                mirrored += (model.fleet["carla_actor"] > 0).sum()
            worker += bridge.link.call("processor_time")
    spent = {timed.phase.__qualname__: timed.seconds for timed in phases}
    ours = spent["Bridge.exchange"] + spent["Bridge.send"]
    print(f"{'vehicles mirrored':<24}{mirrored / options.steps:>7.0f}")
    for name, total in (
        ("the run's process", ours),
        ("the worker", worker),
        ("our side together", ours + worker),
        ("all sensing", spent["CarlaPerception.update"]),
        ("SUMO's step", spent["Coupler.advance"]),
    ):
        print(f"{name:<24}{1000 * total / options.steps:>7.2f} ms a step")
    print(f"{'our side / SUMO':<24}{(ours + worker) / spent['Coupler.advance']:>7.2f} x")


if __name__ == "__main__":
    main()
