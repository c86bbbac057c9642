"""The program that one would write without roadcast: Mesa agents, TraCI subscriptions, a k-d tree, and messages.

Usage: _plain_mesa.py SECONDS SUMO [OPTION]...

It is meant to be fair. SUMO is asked once a step, one query of the tree serves all senders, a beacon is one object
however many hear it, and losses are drawn by NumPy. It has no channel, buildings, sensors, monitor or recording.
"""

import json
import sys
from dataclasses import dataclass
from typing import Any

import mesa
import numpy as np
import traci
from scipy.spatial import KDTree
from traci.constants import VAR_ACCELERATION, VAR_ANGLE, VAR_POSITION, VAR_SPEED

RANGE_M = 412.0
"""Where the mean signal of roadcast's default radio falls to the detection level."""
LOSS = 0.1
MEMORY_S = 2.0
HARD_BRAKING = -5.0


@dataclass(slots=True)
class Beacon:
    sender: str
    time: float
    position: tuple[float, float]
    speed: float
    angle: float
    acceleration: float


class Vehicle(mesa.Agent):
    def __init__(self, model: "Traffic", name: str) -> None:
        super().__init__(model)
        self.name = name
        self.inbox: list[Beacon] = []
        self.neighbours: dict[str, Beacon] = {}
        self.warned = False

    def beacon(self, now: float, state: dict[int, Any]) -> Beacon:
        return Beacon(self.name, now, state[VAR_POSITION], state[VAR_SPEED], state[VAR_ANGLE], state[VAR_ACCELERATION])

    def step(self, now: float, forget: bool) -> None:
        self.warned = False
        for beacon in self.inbox:
            self.neighbours[beacon.sender] = beacon
            if beacon.acceleration < HARD_BRAKING:
                self.warned = True
        self.inbox.clear()
        if forget:
            self.neighbours = {name: last for name, last in self.neighbours.items() if now - last.time < MEMORY_S}


class Traffic(mesa.Model):
    def __init__(self) -> None:
        super().__init__(rng=1)
        self.vehicles: dict[str, Vehicle] = {}
        self.now, self.sent, self.received = 0.0, 0, 0

    def step(self) -> None:
        traci.simulationStep()
        before, self.now = self.now, traci.simulation.getTime()
        for name in traci.simulation.getDepartedIDList():
            traci.vehicle.subscribe(name, (VAR_POSITION, VAR_SPEED, VAR_ANGLE, VAR_ACCELERATION))
            self.vehicles[name] = Vehicle(self, name)
        for name in traci.simulation.getArrivedIDList():
            self.vehicles.pop(name).remove()
        states = traci.vehicle.getAllSubscriptionResults()
        self.deliver([vehicle.beacon(self.now, states[name]) for name, vehicle in self.vehicles.items()])
        self.agents.do("step", self.now, int(self.now) > int(before))

    def deliver(self, beacons: list[Beacon]) -> None:
        if not beacons:
            return
        pairs = KDTree([beacon.position for beacon in beacons]).query_pairs(RANGE_M, output_type="ndarray")
        links = np.concatenate([pairs, pairs[:, ::-1]])
        links = links[self.rng.random(len(links)) >= LOSS]
        inboxes = [vehicle.inbox for vehicle in self.vehicles.values()]
        for sender, receiver in zip(*links.T.tolist(), strict=True):
            inboxes[receiver].append(beacons[sender])
        self.sent, self.received = self.sent + len(beacons), self.received + len(links)


def main() -> None:
    traci.start(sys.argv[2:])
    model = Traffic()
    while model.now < float(sys.argv[1]):
        model.step()
    traci.close()
    print(json.dumps({"sent": model.sent, "received": model.received}))


if __name__ == "__main__":
    main()
