"""What a vehicle does about another vehicle's warning. Without it, the arm without a monitor could gain nothing."""

from roadcast.v2x.behaviour import Context, Service
from roadcast.v2x.messages import Cause

SPEED_M_S = 16.7
"""60 km/h, as at road works. Our assumption."""
FROM_M = 300.0
"""Room to slow to that from motorway speed without hard braking."""
_PERIOD_S = 0.5


class SlowForWarnings(Service):
    def step(self, sim: Context) -> None:
        for hazard, rows in sim.v2x.hazards.active() if sim.clock.every(_PERIOD_S) else ():
            if hazard.cause in (Cause.STOPPED_VEHICLE, Cause.HARD_BRAKING):
                near = rows[sim.navigator.distance_to(rows, hazard.area) < FROM_M]
                sim.arbiter.limit_speed(near, SPEED_M_S, sim.clock.now + 2 * _PERIOD_S, "warned")
