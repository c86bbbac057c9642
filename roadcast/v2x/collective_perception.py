"""Which detections a station tells others of: the inclusion rules of ETSI TS 103 324."""

import numpy as np

from roadcast.base.arrays import Bools, Floats, Keys
from roadcast.cosim.fleet import Kind
from roadcast.maps.area import angle_between
from roadcast.sensing.perception import Detections
from roadcast.v2x.behaviour import Context, Service
from roadcast.v2x.radio.beaconing import MOVED_M, SPEED_CHANGE, TURN
from roadcast.v2x.settings import CollectivePerceptionSettings

VEHICLES_EVERY_S, VULNERABLE_EVERY_S = 1.0, 0.5


class Inclusion:
    """Remembers how each track was last reported."""

    def __init__(self) -> None:
        self._tracks: Keys = np.zeros(1, np.uint64)
        self._reported: Floats = np.full((5, 1), -np.inf)

    def select(self, seen: Detections, observer_keys: Keys, now: float) -> Bools:
        tracks = seen.track ^ (observer_keys * np.uint64(3))
        place = np.minimum(self._tracks.searchsorted(tracks), len(self._tracks) - 1)
        known = self._tracks[place] == tracks
        present = np.array([np.full(len(tracks), now), seen.x, seen.y, seen.speed, seen.heading])
        before = np.where(known, self._reported[:, place], present)
        silence_s, dx, dy, speed_change, _ = present - before
        changed = (np.hypot(dx, dy) > MOVED_M) | (np.abs(speed_change) > SPEED_CHANGE)
        changed |= (angle_between(seen.heading, before[4]) >= TURN) | (silence_s >= VEHICLES_EVERY_S - 1e-9)
        # Once one pedestrian or cyclist is due, its observer reports them all.
        vulnerable = (seen.kind == Kind.PERSON.value) | (seen.kind == Kind.BICYCLE.value)
        due = np.isin(seen.observer, seen.observer[vulnerable & (silence_s >= VULNERABLE_EVERY_S - 1e-9)])
        included: Bools = ~known | np.where(vulnerable, due, changed)
        order = np.argsort(tracks)
        self._tracks, self._reported = tracks[order], np.where(included, present, before)[:, order]
        return included


class CollectivePerception(Service):
    name = "collective_perception"

    def __init__(self, settings: CollectivePerceptionSettings) -> None:
        self._settings = settings
        self._inclusion = Inclusion()

    def step(self, sim: Context) -> None:
        settings, fleet = self._settings, sim.fleet
        if not sim.clock.every(settings.interval_s):
            return
        sharing = fleet["has_sensors"] & fleet.connected & fleet.on_road
        if settings.vehicles != settings.roadside_units:
            sharing &= (fleet.kind == Kind.ROADSIDE_UNIT.value) == settings.roadside_units
        if not sharing.any():
            return
        seen = sim.perception.detections(sharing.nonzero()[0])
        if len(seen.observer):
            included = self._inclusion.select(seen, fleet.key[seen.observer], sim.clock.now)
            sim.v2x.share_objects(Detections._make(column[included] for column in seen))
