"""Services on a hand-made fleet: one straight road, and warnings that a test hands out itself."""

from collections import defaultdict
from types import SimpleNamespace

import numpy as np
import pandas as pd
import shapely

from roadcast.base.draws import Draws
from roadcast.cosim.arbiter import Arbiter
from roadcast.cosim.clock import Clock
from roadcast.cosim.fleet import Fleet, Kind
from roadcast.maps.area import Area
from roadcast.sensing.perception import add_perception_columns
from roadcast.v2x.messages import Hazard


class Rig:
    def __init__(self, services, vehicles=1, top_level=4, speed=30.0, step_ms=100, seed=1):
        self.services, self.rows_of = services, defaultdict(list)
        self.clock, self.draws, self.fleet = Clock(step_ms, 10**9), Draws(seed), Fleet()
        add_perception_columns(self.fleet)
        self.recorder = SimpleNamespace(table=self._declare)
        self.arbiter = Arbiter(self.clock, self.fleet, self.recorder)
        road = SimpleNamespace(getType=lambda: "")
        self.network = SimpleNamespace(
            speed_limit=np.array([speed]), car_lanes=np.array([2]), net=SimpleNamespace(getEdges=lambda: [road])
        )
        self.navigator = SimpleNamespace(distance_to=self._distance_to, detour=lambda row, areas: None)
        self.known = []
        self.v2x = SimpleNamespace(
            hazards=SimpleNamespace(received=[], ended=[], active=lambda: self.known),
            traffic_heard=lambda rows: (np.zeros(len(rows), int), np.full(len(rows), np.nan)),
        )
        for service in services:
            service.start(self)
        fleet = self.fleet
        self.rows = rows = np.array([fleet.add(f"car{i}", Kind.MOTOR_VEHICLE) for i in range(vehicles)])
        fleet.on_road[rows] = fleet.connected[rows] = True
        fleet.automated[rows], fleet.attentive[rows] = top_level > 0, top_level == 0
        fleet.level[rows] = fleet.top_level[rows] = top_level
        fleet.edge[rows], fleet.speed[rows] = 0, speed
        for service in services:
            service.on_enter(self, rows)

    def run(self, seconds):
        for _ in range(round(seconds / self.clock.dt)):
            for service in self.services:
                service.step(self)
            self.arbiter.resolve()
            self.fleet.x += self.fleet.speed * self.clock.dt
            self.fleet.end_step()
            self.v2x.hazards.received = []
            self.clock.tick += 1

    def warn(self, cause, start_m, end_m, danger=0.75):
        area = Area(shapely.box(start_m, -10, end_m, 10))
        hazard = Hazard(0, len(self.known), cause, area, area, self.clock.now, 1e6, danger)
        self.known.append((hazard, self.rows))
        self.v2x.hazards.received.append((hazard, self.rows))

    def leave(self):
        for row in self.rows:
            self.fleet.retire(row)
        self.arbiter.forget_leavers()
        for service in self.services:
            service.on_leave(self, self.rows)
        self.fleet.end_step()

    def table(self, name):
        return pd.concat(self.rows_of[name], ignore_index=True) if self.rows_of[name] else pd.DataFrame()

    def _declare(self, name, meaning, /, **columns):
        def add(**values):
            assert values.keys() == columns.keys()
            length = max((len(value) for value in values.values() if np.ndim(value)), default=1)
            self.rows_of[name].append(pd.DataFrame(values, index=range(length)))

        return SimpleNamespace(add=add)

    def _distance_to(self, rows, area):
        start, _, end, _ = area.shape.bounds
        x = self.fleet.x[rows]
        return np.where(x > end, np.inf, np.maximum(start - x, 0))
