"""The table `carla`: what went wrong in the bridge and was recovered from, and who came and went."""

from collections import Counter

from roadcast.cosim.clock import Clock
from roadcast.cosim.recorder import TIME, Column, Recorder


class Journal:
    def __init__(self, clock: Clock, recorder: Recorder) -> None:
        self._clock = clock
        self.counts: Counter[str] = Counter()
        self._table = recorder.table(
            "carla",
            "What happened in the bridge to CARLA.",
            time_s=TIME,
            event=Column(
                str,
                "`tick_late`, `frame_dropped`, `spawn_failed`, `actor_lost`, `sensors_given`, `impact`, or a vehicle "
                "that CARLA drives has `joined` or `left`.",
            ),
            station=Column(str, "Whom it concerns."),
            detail=Column(str, "The sensor, the blueprint, or CARLA's own words."),
        )

    def note(self, event: str, station: str | None = None, detail: str | None = None) -> None:
        self.counts[event] += 1
        self._table.add(time_s=self._clock.now, event=event, station=station, detail=detail)
