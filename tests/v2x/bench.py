"""Stations on a bench: the V2X stack without SUMO."""

from collections import defaultdict

import numpy as np
import pandas as pd
import shapely

from roadcast.base.draws import Draws
from roadcast.cosim.clock import Clock
from roadcast.cosim.fleet import Fleet, Kind
from roadcast.maps.area import Area
from roadcast.maps.buildings import Buildings
from roadcast.v2x.messages import Cause, Hazard
from roadcast.v2x.settings import RadioSettings
from roadcast.v2x.stack import V2X

CLEAN = {"nakagami_m": None}
"""Propagation with a sharp range of 412 m."""


class Tables:
    def __init__(self):
        self.parts = defaultdict(list)

    def table(self, name, meaning, /, **columns):
        parts = self.parts[name]

        class Table:
            def add(self, **values):
                assert values.keys() == columns.keys()
                single = all(np.ndim(value) == 0 for value in values.values())
                parts.append(pd.DataFrame(values, index=[0] if single else None))

        return Table()

    def __getitem__(self, name):
        return pd.concat(self.parts[name], ignore_index=True)


class Bench:
    def __init__(self, step=0.1, seed=1, buildings=(), backhaul=0.05, network=None, folder=None, **settings):
        self.clock, self.fleet, self.tables = Clock(round(step * 1000), 10**9), Fleet(), Tables()
        parts = (self.clock, self.fleet, Draws(seed), self.tables, Buildings(buildings))
        self.v2x = V2X(RadioSettings(**settings), *parts, backhaul, network, folder)
        self.received, self.ended, self.messages, self.inbox = [], [], [], []
        self._leaving = []

    def add(self, x, y=0.0, speed=0.0, heading=0.0, kind=Kind.MOTOR_VEHICLE, name=None):
        fleet = self.fleet
        row = fleet.add(name or f"s{fleet.serial.max() + 1}", kind)
        fleet.x[row], fleet.y[row], fleet.speed[row], fleet.heading[row] = x, y, speed, heading
        fleet.length[row], fleet.width[row] = 4.5, 1.8
        fleet.connected[row] = fleet.on_road[row] = True
        return row

    def unit(self, x, y=0.0):
        return self.add(x, y, kind=Kind.ROADSIDE_UNIT)

    def remove(self, row):
        """It leaves in the next step."""
        self._leaving.append(row)

    def hazard(self, row, until, west=-100, east=3100, **fields):
        origin = 0 if row is None else self.v2x.pseudonym(row)
        where, relevance = Area.circle(0, 0, 20), Area(shapely.box(west, -50, east, 50))
        return Hazard(origin, self.v2x.new_sequence(), Cause.OTHER, where, relevance, self.clock.now, until, **fields)

    def run(self, seconds, each_step=lambda: None):
        clock, fleet, v2x = self.clock, self.fleet, self.v2x
        for _ in range(round(seconds / clock.dt)):
            v2x.launch()
            fleet.end_step()
            clock.tick += 1
            fleet.x += fleet.speed * np.cos(fleet.heading) * clock.dt
            fleet.y += fleet.speed * np.sin(fleet.heading) * clock.dt
            while self._leaving:
                fleet.retire(self._leaving.pop())
            v2x.deliver()
            for log, pairs in (
                (self.received, v2x.hazards.received),
                (self.ended, v2x.hazards.ended),
                (self.messages, v2x.messages),
            ):
                log += [(clock.now, row, item) for item, rows in pairs for row in rows.tolist()]
            self.inbox += [(clock.now, message) for message in v2x.server_inbox]
            each_step()
        return self

    def table(self, name):
        self.v2x.close()
        return self.tables[name]
