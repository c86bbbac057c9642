"""Commit or wait: the meter of a vehicle that must give way, and holding it back while the meter is low."""

import numpy as np

from roadcast.agents.intersection.awareness import Awareness
from roadcast.agents.intersection.bundles import chance_of_safety
from roadcast.agents.intersection.intervention import STANDSTILL
from roadcast.agents.intersection.motion import FIRM_BRAKING, HALTED, USUAL_BRAKING
from roadcast.agents.intersection.state import MANOEUVRES
from roadcast.base.arrays import Ints
from roadcast.v2x.behaviour import Context, Service

BARS = ("keep on", "brake", "left", "right")
"""The order of the fleet's column `rival_manoeuvre`."""
_ORDER = [MANOEUVRES.index(bar) for bar in BARS]
_OVERSHOOT_M = 1.5


class Commit(Service):
    name = "commit"

    def __init__(self, awareness: Awareness) -> None:
        self._awareness, self._settings = awareness, awareness.settings.commit
        self._held_s = 0.0

    def start(self, sim: Context) -> None:
        sim.fleet.add_column("commit_safe", np.float64, np.nan)
        sim.fleet.add_column("rival_manoeuvre", np.float64, np.nan, shape=(len(BARS),))
        sim.fleet.add_column("_held_s", np.float64, 0.0)
        self._stream = sim.draws.stream("commit")

    def step(self, sim: Context) -> None:
        aware, fleet = self._awareness, sim.fleet
        numbers = aware.active[aware.scenes["waits"][aware.active]]
        # Between two junctions that lie close together, the nearer one counts.
        numbers = numbers[np.argsort(-aware.tracks["front"][numbers, 0], kind="stable")]
        rows, first = np.unique(aware.scenes["row"][numbers], return_index=True)
        numbers = numbers[first]
        if sim.clock.every(self._settings.period_s):
            beliefs = aware.scenes, aware.tracks, aware.clouds
            chances, rivals = chance_of_safety(
                self._settings, aware.map, self._stream, sim.clock.tick, numbers, beliefs
            )
            fleet["commit_safe"].fill(np.nan)
            fleet["rival_manoeuvre"].fill(np.nan)
            fleet["commit_safe"][rows] = chances
            bars = aware.tracks["manoeuvre"][numbers, rivals][:, _ORDER]
            fleet["rival_manoeuvre"][rows[rivals > 0]] = bars[rivals > 0]
            fleet["_held_s"][np.isnan(fleet["commit_safe"])] = 0.0
        if self._settings.act:
            patient = fleet["_held_s"][rows] < self._settings.patience_s
            self._hold(sim, numbers[patient & (fleet["commit_safe"][rows] < self._settings.safe_enough)])

    def metrics(self) -> dict[str, float | None]:
        return {"commit_held_s": self._held_s}

    def _hold(self, sim: Context, numbers: Ints) -> None:
        """Stop at the line those that still can."""
        if not len(numbers):
            return
        scenes, clock = self._awareness.scenes[numbers], sim.clock
        speed, room_m = sim.fleet.speed[scenes["row"]], scenes["room_m"]
        able = (speed < HALTED) | (speed**2 < 2 * FIRM_BRAKING * (room_m + _OVERSHOOT_M))
        rows, caps = scenes["row"][able], np.sqrt(2 * USUAL_BRAKING * np.maximum(room_m - speed * clock.dt, 0.0))[able]
        sim.arbiter.limit_speed(
            rows, caps + STANDSTILL, clock.now + clock.dt, "not safe to commit", braking=FIRM_BRAKING
        )
        sim.fleet["_held_s"][rows] += clock.dt
        self._held_s += len(rows) * clock.dt * clock.measuring
