"""Connected vehicles drive around a warned area when the detour is worth it."""

from collections import deque
from collections.abc import Mapping

import numpy as np
from pydantic import Field, field_validator

from roadcast.base.settings import NonNegative, Settings, Share
from roadcast.cosim.fleet import Kind
from roadcast.v2x.behaviour import Context, Service
from roadcast.v2x.messages import Cause, Hazard

# Our assumptions. Poor sight and blinded sensors cost an automated vehicle its level, and a human driver little.
_WORTH_S = {
    Cause.ROAD_WORKS: 120.0,
    Cause.SLOW_TRAFFIC: 60.0,
    Cause.OBJECT_ON_ROAD: 60.0,
    Cause.LOST_GRIP: 60.0,
    Cause.LOW_VISIBILITY: 30.0,
    Cause.SENSORS_DEGRADED: 60.0,
}
_PLANS_PER_S = 20  # spreads the route searches for a widely heard alert over some steps


class ReroutingSettings(Settings):
    """Detours around warned areas. The defaults are our assumptions."""

    enabled: bool = True
    """Without it, only threat assessment and apps re-route vehicles."""
    compliance: Share = 0.7
    """The share of connected vehicles whose drivers accept a detour."""
    worth_s: dict[Cause, NonNegative] = Field(default=_WORTH_S)
    """By cause, the extra time accepted at danger 1. Entries are added to the built-in ones; 0 ignores a cause."""

    @field_validator("worth_s")
    @classmethod
    def _add_to_built_in(cls, given: dict[Cause, float]) -> dict[Cause, float]:
        return {**_WORTH_S, **given}


class Rerouting(Service):
    name = "rerouting"

    def __init__(self, settings: ReroutingSettings) -> None:
        self.settings = settings
        self._queue: deque[tuple[int, int, Hazard]] = deque()
        self._considered: dict[tuple[int, int], tuple[float, dict[int, int]]] = {}
        """By event: when it expires, and by row the serial of the last vehicle that weighed it."""
        self._chosen = 0

    def step(self, sim: Context) -> None:
        fleet = sim.fleet
        for hazard, rows in sim.v2x.hazards.received:
            if not self.settings.worth_s.get(hazard.cause):
                continue
            self._considered = {event: kept for event, kept in self._considered.items() if kept[0] > sim.clock.now}
            seen = self._considered.get(hazard.event, (0.0, {}))[1]
            self._considered[hazard.event] = hazard.expires, seen
            willing = sim.draws.uniform("accepts detours", fleet.key[rows]) < self.settings.compliance
            if hazard.cause == Cause.SENSORS_DEGRADED:
                willing &= fleet.automated[rows]
            rows = rows[willing & fleet.on_road[rows] & (fleet.kind[rows] == Kind.MOTOR_VEHICLE)]
            rows = rows[fleet.serial[rows] != [seen.get(row, -1) for row in rows.tolist()]]
            seen.update(zip(rows.tolist(), fleet.serial[rows].tolist(), strict=True))
            distance = sim.navigator.distance_to(rows, hazard.area)
            nearest_first = np.argsort(distance, kind="stable")
            ahead = rows[nearest_first][((distance > 0) & (distance < np.inf))[nearest_first]]
            self._queue.extend((row, int(fleet.serial[row]), hazard) for row in ahead.tolist())
        for _ in range(min(len(self._queue), max(round(_PLANS_PER_S * sim.clock.dt), 1))):
            row, serial, hazard = self._queue.popleft()
            if fleet.serial[row] == serial and fleet.on_road[row] and hazard.expires > sim.clock.now:
                self._weigh(sim, row, hazard)

    def metrics(self) -> Mapping[str, float | None]:
        return {"detours_chosen": self._chosen}

    def _weigh(self, sim: Context, row: int, hazard: Hazard) -> None:
        detour = sim.navigator.detour(row, [*sim.arbiter.areas_to_avoid(row), hazard.area])
        if detour and detour.extra_s <= self.settings.worth_s[hazard.cause] * hazard.danger:
            sim.arbiter.avoid(row, hazard.area, hazard.expires, f"warning: {hazard.cause}")
            self._chosen += sim.clock.measuring
