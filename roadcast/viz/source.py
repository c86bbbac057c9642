"""What a live simulation, a finished run and a stand-alone monitor have in common for the view."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np
from shapely.geometry.base import BaseGeometry

from roadcast.base.arrays import Floats
from roadcast.cosim.events import Crossing, Event, Glare, StoppedVehicle, UnitOutage
from roadcast.experiments.scenario import Scenario
from roadcast.infrastructure.detection.verdicts import State
from roadcast.v2x.spread import FIRST_WAVE_S
from roadcast.viz.journal import Journal
from roadcast.viz.looks import words
from roadcast.viz.scene import Scene, rings_of

STALE_S = 30.0
"""A region that has had no verdict for this long shows as unknown."""
_NARROW_M = 40.0
_MOST_HOPS_DRAWN = 800
_STATES = {state.name.lower(): state.value for state in State}


class ShownEvent(NamedTuple):
    settings: Event
    shape: BaseGeometry


@dataclass
class Followed:
    """One road user, as far as the source knows it."""

    number: int
    values: dict[str, Any]
    """By the name of the fleet column; and `detected`, `heard` and `hazards` in a live run."""
    overlay: dict[str, Any] = field(default_factory=dict)


class Source:
    mode: ClassVar[str]
    scenario: Scenario
    journal: Journal
    scene: Scene
    time_s: float
    step_s: float
    end_s: float | None = None

    def step(self) -> None:
        raise NotImplementedError

    def users(self) -> Floats:
        """A row for each road user, with `USER_COLUMNS`."""
        raise NotImplementedError

    def name_of(self, number: int) -> str | None:
        raise NotImplementedError

    def follow(self, name: str) -> Followed | None:
        """None if it is not in the simulation now."""
        raise NotImplementedError

    def events(self) -> Sequence[ShownEvent]:
        return ()

    def signal_places(self) -> list[list[float]]:
        """The x, y and heading of each stop line."""
        return []

    def signal_states(self) -> str:
        """`r`, `y` or `g` for each stop line."""
        return ""

    def units_off(self) -> list[str]:
        return []

    def trouble(self) -> str:
        return ""

    def close(self) -> None:
        pass

    @property
    def finished(self) -> bool:
        return self.end_s is not None and self.time_s >= self.end_s - 1e-6

    @property
    def action_from_s(self) -> float:
        """The end of the warm-up, or the first event if that is sooner."""
        return min([self.scenario.warmup, *(event.start for event, _ in self.events())])

    @property
    def learnt_s(self) -> float:
        """Until then the monitor takes all that it hears for normal."""
        monitor = self.scenario.monitor.for_warmup(self.scenario.warmup)
        return (monitor.detector.learn_s or 0.0) if monitor.enabled else 0.0

    def region_states(self) -> list[int]:
        """Each region's worst `State` among its metrics."""
        stale_s = max(STALE_S, 2 * self.scenario.monitor.detector.window_s)
        rows = self.journal["region_windows"].rows(self.time_s, self.time_s - stale_s)
        latest = dict(zip(zip(rows["region"], rows["metric"], strict=True), rows["state"], strict=True))
        worst = dict.fromkeys(self.scene.regions.names, 0)
        for (region, _), state in latest.items():
            worst[region] = max(worst[region], _STATES[state])
        return list(worst.values())

    def shown_events(self) -> list[dict[str, Any]]:
        """Those that hold now or in the next step, for drawing. One without a place is not on the map."""
        shown = []
        for number, (event, shape) in enumerate(self.events()):
            holds = event.is_active(self.time_s) or event.is_active(round(self.time_s + self.step_s, 3))
            if not holds or not event.place or isinstance(event, UnitOutage):
                continue
            rings, at = rings_of(shape), list(shape.point_on_surface().coords[0])
            if isinstance(event, StoppedVehicle | Crossing):
                placed = self.journal["obstacles"].rows(self.time_s, event=f"{event.kind}#{number}").last()
                if not (event.dropped or placed) or (placed and placed["change"] == "removed"):
                    continue
                rings, at = [], [float(placed["x"]), float(placed["y"])] if placed else at
            narrow = 2 * shape.area < _NARROW_M * shape.length
            colour = "glare" if isinstance(event, Glare) else "event"
            shown.append({"label": words(event.kind), "colour": colour, "rings": rings, "at": at, "narrow": narrow})
        return shown

    def hops(self, after_s: float) -> list[list[float]]:
        """The receptions since then, as the two ends of the last hop and its turn in the warning's first wave."""
        rows = self.journal["warning_receptions"].rows(self.time_s, after_s)
        turn = np.where(rows["delay_s"] < FIRST_WAVE_S, rows["hops"], 0)
        hops = np.column_stack([rows["via_x"], rows["via_y"], rows["x"], rows["y"], turn]).astype(float)
        drawn: list[list[float]] = hops[np.isfinite(hops).all(axis=1)][-_MOST_HOPS_DRAWN:].round(1).tolist()
        return drawn
