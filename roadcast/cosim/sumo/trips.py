"""The `trips` table. Its figures are SUMO's own, read from its trip output as that grows."""

import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, cast
from xml.etree.ElementTree import Element, XMLPullParser

from sumolib.miscutils import parseTime

from roadcast.cosim.clock import Clock
from roadcast.cosim.fleet import Fleet
from roadcast.cosim.recorder import VEHICLE, Column, Recorder
from roadcast.cosim.sumo.styles import original_type

_PATIENCE_S = 5.0


_EMITTED = {"co2_g": "CO2_abs", "nox_g": "NOx_abs", "pmx_g": "PMx_abs", "fuel_g": "fuel_abs"}
"""SUMO's names for them. It counts in milligrams."""


class _Facts(NamedTuple):
    """The fleet's columns that say what SUMO does not know about a trip."""

    connected: bool | None = None
    top_level: int | None = None
    wrecked: bool = False
    unseen_delay: float = 0.0


class Trips:
    def __init__(self, path: Path, clock: Clock, fleet: Fleet, props: set[str], recorder: Recorder) -> None:
        self._path, self._clock, self._fleet, self._props = path, clock, fleet, props
        self._parser: XMLPullParser[Element] = XMLPullParser(["start", "end"])
        self._root: Element | None = None
        self._bytes_read, self._complete = 0, False
        self._facts: dict[str, _Facts] = {}
        self._counted = self._unfinished = self._not_started = 0
        self._delay_s = self._emitting_m = 0.0
        self._arrived = 0
        self._emitted = dict.fromkeys(_EMITTED, 0.0)
        self._table = recorder.table(
            "trips",
            "Each vehicle that was due to depart, in the order in which the trips ended.",
            vehicle=VEHICLE,
            vehicle_type=Column(str, "SUMO's vehicle type."),
            connected=Column(bool, "Whether it has a radio; empty if it never drove."),
            top_level=Column(
                int, "The highest SAE level it is built for, 0 if not automated; empty if it never drove."
            ),
            outcome=Column(str, "`arrived`, `collided`, `removed` by SUMO, `unfinished` at the end, or `not_started`."),
            depart_s=Column(float, "When it entered the road, from the map's begin time."),
            arrival_s=Column(float, "When it left the road, from the map's begin time."),
            duration_s=Column(float, "Time on the road."),
            length_m=Column(float, "Distance driven."),
            depart_delay_s=Column(float, "How long it waited for room to enter."),
            waiting_s=Column(float, "Time spent standing in traffic."),
            delay_s=Column(float, "Time lost against driving at its own free speed, with what caps and stops cost."),
            **{name: Column(float, "Grams, by SUMO's model; empty without `record.emissions`.") for name in _EMITTED},
        )

    def note(self, rows: Iterable[int]) -> None:
        """Remember these vehicles, before their rows are freed."""
        for row in rows:
            self._facts[self._fleet.ids[row]] = _Facts(*(self._fleet[column].item(row) for column in _Facts._fields))

    def read(self) -> None:
        if not self._path.exists():
            return
        with self._path.open("rb") as output:
            output.seek(self._bytes_read)
            while chunk := output.read(1 << 20):
                self._bytes_read += len(chunk)
                self._parser.feed(chunk)
                for event in self._parser.read_events():
                    moment, element = cast(tuple[str, Element], event)
                    if self._root is None:
                        self._root = element
                    elif element is self._root:
                        self._complete = True
                    elif moment == "end" and element.tag == "tripinfo" and element.attrib["id"] not in self._props:
                        self._add(element)
                if self._root is not None:
                    del self._root[:-1]

    def read_to_end(self) -> None:
        """A SUMO that we did not start goes on writing for a moment after it is told to close."""
        give_up = time.monotonic() + _PATIENCE_S
        self.read()
        while not self._complete and time.monotonic() < give_up:
            time.sleep(0.05)
            self.read()

    def metrics(self) -> dict[str, float | None]:
        """Unfinished trips count with the delay that they have so far, so that a gridlock never looks fast."""
        hours = (self._clock.now_ms - self._clock.warmup_ms) / 3.6e6
        emissions = {}
        if self._emitting_m:
            emissions = self._emitted | {"co2_g_per_km": 1000 * self._emitted["co2_g"] / self._emitting_m}
        return {
            "throughput_per_h": self._arrived / hours if hours > 0 else None,
            "mean_delay_s": self._delay_s / self._counted if self._counted else None,
            "trips_unfinished": self._unfinished,
            "trips_not_started": self._not_started,
            **emissions,
        }

    def _add(self, element: Element) -> None:
        trip, clock = element.attrib, self._clock
        facts = self._facts.pop(trip["id"], _Facts())
        depart, arrival, duration, late, waiting, loss = (
            parseTime(trip[key]) for key in ("depart", "arrival", "duration", "departDelay", "waitingTime", "timeLoss")
        )
        if depart < 0:
            outcome = "not_started"
        elif facts.wrecked or trip.get("vaporized") == "collision":
            outcome = "collided"
        else:
            outcome = "unfinished" if arrival < 0 else "removed" if trip.get("vaporized") else "arrived"
        depart_s, arrival_s = (None if at < 0 else round(at - clock.begin_ms / 1000, 3) for at in (depart, arrival))
        delay = loss + facts.unseen_delay
        exhaust = element.find("emissions")
        emitted = {} if exhaust is None else {name: float(exhaust.attrib[key]) / 1000 for name, key in _EMITTED.items()}
        self._table.add(
            vehicle=trip["id"],
            vehicle_type=original_type(trip["vType"], trip["id"]),
            connected=facts.connected,
            top_level=facts.top_level,
            outcome=outcome,
            depart_s=depart_s,
            arrival_s=arrival_s,
            duration_s=duration,
            length_m=float(trip["routeLength"]),
            depart_delay_s=late,
            waiting_s=waiting,
            delay_s=delay,
            **{name: emitted.get(name) for name in _EMITTED},
        )
        warmup_s = clock.warmup_ms / 1000
        self._arrived += outcome == "arrived" and (arrival_s or 0.0) >= warmup_s
        # A trip that has been stuck since the warm-up counts too.
        if depart_s is None or depart_s >= warmup_s or warmup_s == 0 or outcome == "unfinished":
            self._emitting_m += float(trip["routeLength"]) if emitted and depart_s is not None else 0.0
            for name, grams in emitted.items():
                self._emitted[name] += grams
            self._counted += 1
            self._delay_s += delay + late
            self._unfinished += outcome == "unfinished"
            self._not_started += outcome == "not_started"
