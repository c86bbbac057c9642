"""Records collisions, and leaves the wrecks on the road for a while."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from roadcast.cosim.clock import Clock, to_ms
from roadcast.cosim.fleet import Fleet
from roadcast.cosim.recorder import TIME, Column, Recorder
from roadcast.cosim.sumo.connection import Connection
from roadcast.cosim.sumo.mirror import Mirror
from roadcast.cosim.sumo.options import Launch
from roadcast.cosim.sumo.stops import UNCHECKED_SPEED

_ONLY_FOUND_BY_JUNCTION_CHECKS = ("junction", "crossing", "walkingarea", "sharedLane")


class _Crash(NamedTuple):
    """The fields of SUMO's collisions that are recorded."""

    type: str
    colliderSpeed: float
    victimSpeed: float
    lane: str


class Collisions:
    def __init__(
        self,
        sumo: Connection,
        clock: Clock,
        fleet: Fleet,
        mirror: Mirror,
        prop_rows: dict[str, int],
        missed_lately: Callable[[int], bool],
        launch: Launch,
        wreck_s: float,
        recorder: Recorder,
    ) -> None:
        self._api, self._clock, self._fleet, self._mirror = sumo.api, clock, fleet, mirror
        self._prop_rows, self._missed_lately, self._launch = prop_rows, missed_lately, launch
        self._wreck_ms = to_ms(wreck_s)
        self.count = 0
        self._touching: set[frozenset[str]] = set()
        self._towed_at_ms: dict[str, int] = {}
        self._table = recorder.table(
            "collisions",
            "Each collision, once.",
            time_s=TIME,
            collider=Column(str, "The vehicle that struck."),
            victim=Column(str, "The vehicle, person or event that it struck."),
            type=Column(str, "SUMO's kind, such as `collision` (from behind) or `junction`; or `run_off_road`."),
            collider_speed=Column(float, "m/s."),
            victim_speed=Column(float, "m/s."),
            collider_level=Column(int, "The SAE level at which the collider drove."),
            lane=Column(str, "SUMO's id of the lane."),
            x=Column(float, "The collider's centre, in map metres."),
            y=Column(float, "The collider's centre, in map metres."),
        )

    def read(self, off_road: Iterable[int]) -> None:
        """`off_road` are the rows whose steering has taken them off the road, of which SUMO knows nothing."""
        for row in off_road:
            if self._mirror.vehicles.get(name := self._fleet.ids[row]) == row:
                lane, speed = self._api.vehicle.getLaneID(name), self._fleet.speed[row]
                self._record(_Crash("run_off_road", speed, 0.0, lane), [name, "road side"], row)
                self._fleet["wrecked"][row] = True
                self._mirror.remove(name)
        before, self._touching = self._touching, set()
        for collision in self._api.simulation.getCollisions():
            collider, victim = (self._row(name) for name in (collision.collider, collision.victim))
            names = [
                name if row is None else self._fleet.ids[row]
                for name, row in ((collision.collider, collider), (collision.victim, victim))
            ]
            pair = frozenset(names)
            if pair not in before | self._touching and self._is_real(collision, collider, victim):
                self._record(collision, names, collider)
                if self._launch.keeps_wrecks:
                    self._wreck(collision.collider)
                    self._wreck(collision.victim)
            self._touching.add(pair)
        for name, when in list(self._towed_at_ms.items()):
            if self._clock.now_ms >= when:
                del self._towed_at_ms[name]
                if name in self._mirror.vehicles:
                    self._mirror.remove(name)

    def _row(self, name: str) -> int | None:
        for rows in (self._mirror.vehicles, self._prop_rows, self._mirror.persons):
            if name in rows:
                return rows[name]
        # SUMO's own collision action may have removed it in this very step.
        return next((row for row in self._fleet.left.tolist() if self._fleet.ids[row] == name), None)

    def _is_real(self, collision: Any, *rows: int | None) -> bool:
        if collision.collider in self._towed_at_ms or (
            collision.collider in self._prop_rows and collision.victim in self._towed_at_ms
        ):
            return False  # a wreck does not move, so this is the earlier collision seen from another side
        if self._launch.checks_junctions_for_us and collision.type in _ONLY_FOUND_BY_JUNCTION_CHECKS:
            # Outlines overlap on the tight junctions of many maps with nobody at fault.
            return any(row is not None and self._missed_lately(row) for row in rows)
        return True

    def _record(self, collision: Any, names: list[str], row: int | None) -> None:
        fleet = self._fleet
        self.count += self._clock.measuring
        self._table.add(
            time_s=self._clock.now,
            collider=names[0],
            victim=names[1],
            type=collision.type,
            collider_speed=collision.colliderSpeed,
            victim_speed=collision.victimSpeed,
            collider_level=None if row is None else fleet.level[row],
            lane=collision.lane,
            x=None if row is None else fleet.x[row],
            y=None if row is None else fleet.y[row],
        )

    def _wreck(self, name: str) -> None:
        row = self._mirror.vehicles.get(name)
        if row is not None and name not in self._towed_at_ms and not self._fleet["driven_outside"][row]:
            self._towed_at_ms[name] = self._clock.now_ms + self._wreck_ms
            self._fleet["wrecked"][row] = True
            self._api.vehicle.setSpeedMode(name, UNCHECKED_SPEED)
            self._api.vehicle.setSpeed(name, 0)
            self._api.vehicle.setLaneChangeMode(name, 0)
