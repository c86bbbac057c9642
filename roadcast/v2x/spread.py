"""The tables that show how far and how fast each warning spread."""

from collections.abc import Callable

import numpy as np
import shapely

from roadcast.cosim.clock import Clock
from roadcast.cosim.fleet import Fleet
from roadcast.cosim.recorder import TIME, Column, Recorder
from roadcast.v2x.messages import Hazard
from roadcast.v2x.radio.state import SECOND, Array

DETAILED_PER_CAUSE = 50
"""Vehicles in a city raise thousands of warnings, so only the first of each cause are listed station by station."""
FIRST_WAVE_S = 2.0

_WARNING = Column(int, "Numbers the warnings in the order in which they were raised.")
_CAUSE = Column(str, "Why it was raised.")


class SpreadTables:
    def __init__(self, clock: Clock, fleet: Fleet, recorder: Recorder) -> None:
        self.clock, self.fleet = clock, fleet
        self.raised = 0
        """While measuring."""
        self.listeners: list[Callable[..., None]] = []
        """Each is called at once with every warning's first receptions, as some of the columns of `receptions`."""
        self._numbered = 0
        self._detailed: dict[str, int] = {}
        self.warnings = recorder.table(
            "warnings",
            "Each hazard warning (DENM), with all its updates, and how it spread.",
            time_s=TIME,
            warning=_WARNING,
            sender=Column(str, "The id of the station that raised it, or `server`."),
            cause=_CAUSE,
            x=Column(float, "The middle of the hazard's area, in map metres."),
            y=Column(float, "Goes with `x`."),
            stations=Column(int, "How many stations learnt of it."),
            first_wave=Column(int, f"How many of them did within {FIRST_WAVE_S:g} s."),
            first_wave_delay_s=Column(float, "Their median time from its raising to their first reception."),
            reach_m=Column(float, "The greatest distance of a first reception from the middle of the hazard."),
            most_hops=Column(int, "The most radio hops that a first reception took."),
        )
        self.receptions = recorder.table(
            "warning_receptions",
            f"When each station first learnt of a warning: all the server's, and the first {DETAILED_PER_CAUSE} of "
            "each cause that other stations raised while measuring.",
            time_s=TIME,
            station=Column(str, "The receiver's id."),
            warning=_WARNING,
            cause=_CAUSE,
            delay_s=Column(float, "Since the warning was raised. Large for those who came into its area later."),
            hops=Column(int, "Radio hops; 0 by backhaul or cellular."),
            x=Column(float, "The receiver's position, in map metres."),
            y=Column(float, "Goes with `x`."),
            distance_m=Column(float, "From the middle of the hazard."),
            via_x=Column(float, "Where the last hop began: the receiver's own position if it took none."),
            via_y=Column(float, "Goes with `via_x`."),
        )

    def open(self, hazard: Hazard, sender: int | None) -> "Spread":
        self._numbered += 1
        self.raised += self.clock.measuring
        detailed = sender is None
        if not detailed and self.clock.measuring:
            self._detailed[hazard.cause] = self._detailed.get(hazard.cause, 0) + 1
            detailed = self._detailed[hazard.cause] <= DETAILED_PER_CAUSE
        return Spread(self, self._numbered, hazard, "server" if sender is None else self.fleet.ids[sender], detailed)


class Spread:
    """The first receptions of one warning."""

    def __init__(self, tables: SpreadTables, number: int, hazard: Hazard, sender: str, detailed: bool) -> None:
        self._tables, self._number, self._hazard, self._sender = tables, number, hazard, sender
        self._raised = tables.clock.now
        self._names: list[str] | None = [] if detailed else None
        self._batches: list[tuple[Array, ...]] = [(np.empty(0, np.int64),) * 6]

    def add(self, news: Array) -> None:
        fleet, rows = self._tables.fleet, news["row"]
        time, hops, x, y = news["time"].copy(), news["hops"].copy(), fleet.x[rows], fleet.y[rows]
        via = np.where(hops > 0, news["sender"], rows)
        via = np.where(fleet.serial[via] >= 0, via, rows)  # the sender may have left since
        via_x, via_y = fleet.x[via], fleet.y[via]
        self._batches.append((time, hops, x, y, via_x, via_y))
        for listener in self._tables.listeners:
            about = {"station": fleet.names(rows), "warning": self._number, "cause": str(self._hazard.cause)}
            times = {"time_s": time / SECOND, "delay_s": time / SECOND - self._raised}
            listener(hops=hops, x=x, y=y, via_x=via_x, via_y=via_y, **times, **about)
        if self._names is not None:
            self._names += fleet.names(rows)

    def close(self) -> None:
        time, hops, x, y, via_x, via_y = map(np.concatenate, zip(*self._batches, strict=True))
        centre = shapely.get_coordinates(shapely.centroid(self._hazard.area.shape))
        centre_x, centre_y = centre[0] if len(centre) else (np.nan, np.nan)
        time_s, distance_m = time / SECOND, np.hypot(x - centre_x, y - centre_y)
        delay_s = time_s - self._raised
        early = delay_s[delay_s <= FIRST_WAVE_S]
        common = {"warning": self._number, "cause": str(self._hazard.cause)}
        self._tables.warnings.add(
            time_s=self._raised,
            sender=self._sender,
            x=centre_x,
            y=centre_y,
            stations=len(time),
            first_wave=len(early),
            first_wave_delay_s=float(np.median(early)) if len(early) else None,
            reach_m=distance_m.max() if len(time) else None,
            most_hops=hops.max() if len(time) else None,
            **common,
        )
        if self._names:
            self._tables.receptions.add(
                time_s=time_s,
                station=self._names,
                delay_s=delay_s,
                hops=hops,
                x=x,
                y=y,
                distance_m=distance_m,
                via_x=via_x,
                via_y=via_y,
                **common,
            )
