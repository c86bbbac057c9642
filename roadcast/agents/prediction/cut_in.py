"""Automated vehicles watch the next lanes, and open a gap for a vehicle that is about to cut in."""

from collections.abc import Mapping

import numpy as np

from roadcast.agents.prediction.features import FORGET_AFTER_S, Samples
from roadcast.agents.prediction.model import LaneChangeModel, Method
from roadcast.agents.prediction.tracks import LEFT, RIGHT
from roadcast.base.arrays import Floats, Ints, Keys, Rows
from roadcast.base.errors import InputError
from roadcast.base.settings import InputPath, Positive, Settings, Share
from roadcast.cosim.fleet import Kind
from roadcast.cosim.recorder import TIME, VEHICLE, Column
from roadcast.maps.lanes import LaneMap
from roadcast.v2x.behaviour import Context, Service

_PERIOD_S = 0.1
_LONGEST_STEP_S = 0.25
_LEAST_SPEED = 5.0  # m/s
_ASSUMED_LENGTH_M = 5.0  # a detection has no size
_OPENS_WITHIN_S = 5.0
_MOST_BELOW = 3.0  # m/s under the other's speed
_WISH_S = 0.5
_EPISODE_S = 3.0


class CutInSettings(Settings):
    """Prediction of cut-ins. It needs SUMO's continuous lane changes. The defaults are our assumptions."""

    enabled: bool = False
    """Whether vehicles at level 2 or above predict the lane changes of those ahead."""
    method: Method = "hmm"
    """The bare SVM, the SVM with its Bayes filter, or the HMM."""
    model: InputPath | None = None
    """A trained model's file; by default the one that ships for the default sensors."""
    acts_above: Share = 0.3
    """The probability of a cut-in at which a gap is opened. Easing off costs little, so it is lower than an alarm's."""
    range_m: Positive = 80.0
    """How far ahead vehicles are watched."""
    headway_s: Positive = 1.0
    """The time gap that is opened."""
    braking: Positive = 2.5
    """The most that a vehicle brakes for a prediction, in m/s2."""


class CutIns(Service):
    name = "cut_in"

    def __init__(self, settings: CutInSettings) -> None:
        self.settings = settings
        self._model = LaneChangeModel.load(settings.model) if settings.model else LaneChangeModel.shipped("detections")
        self._tracks: Keys = np.empty(0, np.uint64)
        """Sorted. The next two have an entry for each."""
        self._seen_s: Floats = np.empty(0)
        self._states = self._model.new_states(0)
        self._gaps_opened = 0

    def start(self, sim: Context) -> None:
        if sim.clock.dt > _LONGEST_STEP_S:
            raise InputError(f"decisions.cut_in needs a step of {_LONGEST_STEP_S} s or less. Set step: 0.1")
        self._lanes = LaneMap(sim.network)
        sim.fleet.add_column("_gap_opened_s", np.float64, -np.inf)
        self._table = sim.recorder.table(
            "cut_ins",
            "Each time that a vehicle began to open a gap for a predicted cut-in.",
            time_s=TIME,
            vehicle=VEHICLE,
            gap_m=Column(float, "To the vehicle that is expected to cut in."),
            closing_speed=Column(float, "How much faster than that vehicle it drove, in m/s."),
            time_to_change_s=Column(
                float, "The predicted time until that vehicle crosses the marking; only during an alarm of the HMM."
            ),
        )

    def step(self, sim: Context) -> None:
        fleet = sim.fleet
        if not sim.clock.every(_PERIOD_S):
            return
        rows = np.flatnonzero((fleet.level >= 2) & fleet.on_road & (fleet.edge >= 0) & (fleet.speed > _LEAST_SPEED))
        rows = rows[self._lanes.lanes[fleet.edge[rows]] > 1]
        if not len(rows):
            return
        seen = sim.perception.detections(rows)
        apart = np.hypot(seen.x - fleet.x[seen.observer], seen.y - fleet.y[seen.observer])
        near = np.flatnonzero((apart < self.settings.range_m) & (seen.kind == Kind.MOTOR_VEHICLE))
        rows = seen.observer[near]
        own = self._lanes.locate(fleet.edge[rows], fleet.x[rows], fleet.y[rows])
        other = self._lanes.locate(fleet.edge[rows], seen.x[near], seen.y[near])
        kept = np.flatnonzero((own.lane >= 0) & (other.lane >= 0) & (np.abs(other.lane - own.lane) <= 1))
        near, rows = near[kept], rows[kept]
        slots = self._slots(seen.track[near], sim.clock.now)
        dt, self._seen_s[slots] = sim.clock.now - self._seen_s[slots], sim.clock.now
        yaw = seen.heading[near] - other.heading[kept]
        samples = Samples(slots, dt, other.offset_m[kept], other.width_m[kept], yaw, seen.speed[near])
        prediction = self._model.update(samples, self._states, self.settings.method)
        side, gap_m = (other.lane - own.lane)[kept], (other.along_m - own.along_m)[kept]
        gap_m -= (fleet.length[rows] + _ASSUMED_LENGTH_M) / 2
        towards = np.where(side > 0, prediction.probabilities[:, RIGHT], prediction.probabilities[:, LEFT])
        coming = (side != 0) & (towards > self.settings.acts_above) & (gap_m > 0)
        if coming.any():
            self._open_gaps(sim, *(each[coming] for each in (rows, gap_m, samples.speed, prediction.time_to_change_s)))

    def metrics(self) -> Mapping[str, float | None]:
        return {"cut_in_gaps_opened": self._gaps_opened}

    def _slots(self, tracks: Keys, now: float) -> Ints:
        slots = np.searchsorted(self._tracks, tracks)
        if (slots == len(self._tracks)).any() or (self._tracks[slots] != tracks).any():
            live = self._seen_s >= now - FORGET_AFTER_S
            merged = np.union1d(self._tracks[live], tracks)
            moved = np.searchsorted(merged, self._tracks[live])
            seen_s, states = np.full(len(merged), -np.inf), self._model.new_states(len(merged))
            seen_s[moved], states[moved] = self._seen_s[live], self._states[live]
            self._tracks, self._seen_s, self._states = merged, seen_s, states
            slots = np.searchsorted(merged, tracks)
        return slots

    def _open_gaps(self, sim: Context, rows: Rows, gap_m: Floats, speed: Floats, time_s: Floats) -> None:
        """It slows down. A longer headway would only make it brake harder once the other is its leader."""
        fleet, now, settings = sim.fleet, sim.clock.now, self.settings
        cap = speed + np.maximum((gap_m - settings.headway_s * speed) / _OPENS_WITHIN_S, -_MOST_BELOW)
        for i in np.flatnonzero(cap < fleet.speed[rows]).tolist():
            row = rows[i]
            sim.arbiter.limit_speed(row, max(cap[i], 0.0), now + _WISH_S, "cut-in", braking=settings.braking)
            if now - fleet["_gap_opened_s"][row] > _EPISODE_S:
                self._gaps_opened += sim.clock.measuring
                found = {"gap_m": gap_m[i], "closing_speed": fleet.speed[row] - speed[i], "time_to_change_s": time_s[i]}
                self._table.add(time_s=now, vehicle=fleet.ids[row], **found)
            fleet["_gap_opened_s"][row] = now
