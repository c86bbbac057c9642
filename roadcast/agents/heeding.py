"""A vehicle slows down when it is warned of one ahead that has stopped or is braking hard."""

from roadcast.agents.lookout import within_reach
from roadcast.base.settings import Positive, Settings
from roadcast.cosim.fleet import Kind
from roadcast.v2x.behaviour import Context, Service
from roadcast.v2x.messages import Cause

_PERIOD_S = 0.5
_SLACK = 1.3  # the length of a route leaves out its junctions, so it can fall short of the straight line


class HeedingSettings(Settings):
    """The defaults are our assumptions."""

    enabled: bool = True
    """Without it, warnings of stopped and hard-braking vehicles change nobody's speed."""
    speed: Positive = 16.7
    """The speed to approach at, in m/s: 60 km/h, as at road works."""
    from_m: Positive = 300.0
    """How far ahead of the warned place it slows: room to do so from motorway speed without hard braking."""


class Heeding(Service):
    name = "heeding"

    def __init__(self, settings: HeedingSettings) -> None:
        self.settings = settings

    def step(self, sim: Context) -> None:
        for hazard, rows in sim.v2x.hazards.active() if sim.clock.every(_PERIOD_S) else ():
            if hazard.cause in (Cause.STOPPED_VEHICLE, Cause.HARD_BRAKING):
                rows = rows[sim.fleet.kind[rows] == Kind.MOTOR_VEHICLE]
                rows = rows[within_reach(sim, rows, hazard.area, _SLACK * self.settings.from_m)]
                near = rows[sim.navigator.distance_to(rows, hazard.area) < self.settings.from_m]
                until = sim.clock.now + 2 * max(_PERIOD_S, sim.clock.dt)
                sim.arbiter.limit_speed(near, self.settings.speed, until, "warned")
