"""What our side of the bridge to CARLA costs in a step: processor time in the run's process and in the worker.

The server is the tests' stand-in, whose own time is left out. SUMO's step in the same run is the yardstick.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import psutil
from city import city

from roadcast.experiments.simulation import Simulation

sys.path.append(str(Path(__file__).parents[1]))
from tests.cosim.carla.standin import StandIn

SETTLING_STEPS = 20


class Timed:
    def __init__(self, phase: Callable[[], object]) -> None:
        self.phase, self.seconds = phase, 0.0

    def __call__(self) -> None:
        began = time.process_time()
        self.phase()
        self.seconds += time.process_time() - began


def measure(name: str, vehicles: int, steps: int, *overrides: str) -> None:
    with StandIn() as server:
        carla = [f"carla.host={server.host}", f"carla.port={server.port}", "carla.world=generate", "carla.timeout_s=60"]
        carla.append("radio.enabled=false")  # its thread would count as ours
        with Simulation(city(vehicles, (SETTLING_STEPS + steps) / 10, False, [*carla, *overrides])) as model:
            for _ in range(SETTLING_STEPS):
                model.step()
            process = psutil.Process(model.services[-1].bridge.link.process.pid)
            model.phases = phases = [Timed(phase) for phase in model.phases]
            worker = -sum(process.cpu_times()[:2])
            for _ in range(steps):
                model.step()
            worker += sum(process.cpu_times()[:2])
    spent = {timed.phase.__qualname__: 1000 * timed.seconds / steps for timed in phases}
    bridge = spent["Bridge.exchange"] + spent["Bridge.send"] + 1000 * worker / steps
    sensing, sumo = spent["CarlaPerception.update"], spent["Coupler.advance"]
    figures = f"bridge {bridge:.2f} ({bridge / sumo:.1f}x SUMO), all sensing {sensing:.2f}, SUMO {sumo:.2f}"
    print(f"{name}, ms a step: {figures}", flush=True)


if __name__ == "__main__":
    measure("50 vehicles", 50, 300)
    measure("500 vehicles", 500, 200)
    rig = "{vehicles: '*', most: 2, camera: true, semantic_lidar: true}"
    measure("50 vehicles, two with a 640x360 camera and a semantic lidar", 50, 40, f"carla.sensors=[{rig}]")
