"""A warning that a road operator has a road-side unit send, for use under a scenario's `apps`."""

from typing import Any

import numpy as np
import shapely

from roadcast.base.errors import InputError
from roadcast.base.settings import NonNegative, Positive, Settings, Share
from roadcast.cosim.fleet import Kind
from roadcast.experiments.yaml_input import build_settings
from roadcast.maps.area import Area
from roadcast.maps.places import Place
from roadcast.v2x.behaviour import Context, Service
from roadcast.v2x.messages import Cause, Hazard


class NoticeSettings(Settings):
    cause: Cause
    """What it warns of."""
    place: Place
    """Where that is. The nearest road-side unit sends the warning."""
    danger: Share = 0.75
    """From 0 to 1."""
    start: NonNegative = 0.0
    """Seconds from the map's begin time."""
    end: Positive | None = None
    """When the warning expires; by default at the end of the run."""
    radius_m: Positive = 1500.0
    """How far around the place it is spread."""


class RoadsideNotice(Service):
    def __init__(self, **settings: Any) -> None:
        self.settings = build_settings(NoticeSettings, settings)
        if self.settings.end is not None and self.settings.end <= self.settings.start:
            raise InputError("a road-side notice must end after it starts")

    def start(self, sim: Context) -> None:
        self._area, self._sent = self.settings.place.area(sim.network), False

    def step(self, sim: Context) -> None:
        notice, fleet = self.settings, sim.fleet
        if self._sent or sim.clock.now < notice.start:
            return
        units = np.flatnonzero(fleet.alive & (fleet.kind == Kind.ROADSIDE_UNIT))
        if not len(units):
            raise InputError("a road-side notice needs a road-side unit to send it")
        distances = shapely.distance(self._area.shape, shapely.points(fleet.x[units], fleet.y[units]))
        unit = int(units[distances.argmin()])
        # Not even the sender would pass on a warning that stops short of it.
        relevance = Area(self._area.shape.buffer(max(notice.radius_m, distances.min() + 1)))
        end = notice.end or sim.clock.duration_ms / 1000 + 1
        origin, sequence = sim.v2x.pseudonym(unit), sim.v2x.new_sequence()
        hazard = Hazard(origin, sequence, notice.cause, self._area, relevance, sim.clock.now, end, notice.danger)
        sim.v2x.warn(unit, hazard)
        self._sent = True
