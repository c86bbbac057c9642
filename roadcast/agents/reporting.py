"""Connected vehicles note their state, and send the notes to the monitoring server after each window."""

from collections.abc import Mapping
from itertools import compress, pairwise

import numpy as np

from roadcast.base.arrays import Rows
from roadcast.base.errors import InputError
from roadcast.cosim.clock import to_ms
from roadcast.cosim.fleet import Kind
from roadcast.maps.area import to_compass
from roadcast.v2x.behaviour import Context, Service
from roadcast.v2x.messages import Cause
from roadcast.v2x.reports import (
    BYTES_ON_AIR,
    HEADER_BYTES,
    SENSOR_CLASSES,
    Reports,
    ReportSettings,
    Upload,
    report_type,
)

_WARY_S = 60.0  # how long after a warning has gone a vehicle may still drive at a lower level because of it
_FRAME_BYTES = 1400
_AT_CAP = 1.0  # m/s


class Reporting(Service):
    name = "reporting"

    def __init__(self, settings: ReportSettings, window_s: float, own_columns: Mapping[str, str]) -> None:
        """`own_columns` gives the fleet column for each of the user's metrics."""
        self._settings, self._window_ms, self._own_columns = settings, to_ms(window_s), own_columns
        self._type, self._on_air = report_type(own_columns), BYTES_ON_AIR + 2 * len(own_columns)
        self._notes: list[tuple[Rows, Rows, Reports]] = []
        """Rows, their serials and their reports, for each time in this window."""
        self._parcels, self._payloads = np.empty((0, 4), np.int64), list[Upload]()
        """What waits to be sent, in order of time. A parcel is: when, row, serial and size on air."""

    def start(self, sim: Context) -> None:
        sim.fleet.add_column("_alert_known_s", np.float64, -np.inf)
        sim.fleet.add_column("_ice_known_s", np.float64, -np.inf)

    def step(self, sim: Context) -> None:
        clock = sim.clock
        if clock.every(self._settings.period_s):
            self._note(sim)
            following_ms = clock.now_ms + max(to_ms(self._settings.period_s), clock.step_ms)
            if following_ms // self._window_ms > clock.now_ms // self._window_ms:
                self._pack(sim)
        if self._payloads:
            self._send(sim)

    def _send(self, sim: Context) -> None:
        count = self._parcels[:, 0].searchsorted(sim.clock.now_ms, "right")
        (_, rows, serials, sizes), payloads = self._parcels[:count].T, self._payloads[:count]
        self._parcels = self._parcels[count:]
        del self._payloads[:count]
        present = (sim.fleet.serial[rows] == serials) & sim.fleet.alive[rows]
        for parcel in compress(zip(rows.tolist(), payloads, sizes.tolist(), strict=True), present.tolist()):
            sim.v2x.send_to_server(*parcel)

    def _note(self, sim: Context) -> None:
        fleet, now = sim.fleet, sim.clock.now
        for hazard, knowers in sim.v2x.hazards.active():
            if hazard.origin == 0:
                fleet["_alert_known_s"][knowers] = now
            elif hazard.cause == Cause.LOST_GRIP:
                fleet["_ice_known_s"][knowers] = now
        # A bus at its stop is not slow traffic.
        rows = np.flatnonzero(fleet.connected & fleet.on_road & ~fleet.at_stop & (fleet.kind == Kind.MOTOR_VEHICLE))
        reports = np.zeros(len(rows), self._type)
        reports["time_s"], reports["vehicle"] = now, fleet["pseudonym"][rows]
        for name in ("x", "y", "speed", "level", "top_level"):
            reports[name] = fleet[name][rows]
        own_class = fleet["sensor_class"][rows] if "sensor_class" in fleet else -1
        if not np.all(own_class < SENSOR_CLASSES):
            raise InputError(f"the column sensor_class must be from 0 to {SENSOR_CLASSES - 1}, or -1 for the usual")
        reports["sensor_class"] = np.where(own_class < 0, fleet["has_sensors"][rows], own_class)
        reports["heading_deg"] = to_compass(fleet.heading[rows])
        reports["objects"] = np.where(fleet["has_sensors"][rows], fleet["objects_detected"][rows], np.nan)
        alerted, told_of_ice = (now - fleet[known][rows] <= _WARY_S for known in ("_alert_known_s", "_ice_known_s"))
        # In fog or on ice it has reasons of its own to be slow, or to drive at a lower level.
        fair = (fleet["grip"][rows] >= 1) & (fleet["visibility_m"][rows] == np.inf)
        reports["warned"] = alerted | told_of_ice & fair
        reports["slowed"] = alerted & fair & (fleet["speed_cap"][rows] <= fleet.speed[rows] + _AT_CAP)
        for name, column in self._own_columns.items():
            if column not in fleet or fleet[column].ndim != 1 or fleet[column].dtype.kind not in "biuf":
                raise InputError(f"monitor.detector.metrics: vehicles have no column of numbers named {column!r}")
            reports[name] = fleet[column][rows]
        self._notes.append((rows, fleet.serial[rows], reports))

    def _pack(self, sim: Context) -> None:
        """Put each vehicle's notes together, in as few frames as will hold them."""
        rows, serials, reports = zip(*self._notes, strict=True)
        self._notes = []
        order = np.argsort(np.concatenate(serials), kind="stable")
        whole = np.frombuffer(b"".join(reports), self._type).take(order).tobytes()
        owners, size, on_air = np.concatenate(serials)[order], self._type.itemsize, self._on_air
        place = np.arange(len(owners)) - owners.searchsorted(owners)
        starts = np.flatnonzero(place % ((_FRAME_BYTES - HEADER_BYTES) // on_air) == 0)
        bounds, senders = np.append(starts, len(owners)), np.concatenate(rows)[order[starts]]
        wait = sim.draws.uniform("report upload", sim.fleet.key[senders], sim.clock.tick) * self._settings.spread_s
        due_ms = sim.clock.now_ms + (wait * 1000).astype(np.int64)
        new = np.column_stack([due_ms, senders, owners[starts], HEADER_BYTES + np.diff(bounds) * on_air])
        parcels = np.concatenate([self._parcels, new])
        payloads = self._payloads + [Upload(whole[start:end]) for start, end in pairwise((bounds * size).tolist())]
        by_time = np.argsort(parcels[:, 0] * sim.fleet.capacity + parcels[:, 1], kind="stable")
        self._parcels, self._payloads = parcels[by_time], [payloads[i] for i in by_time.tolist()]
