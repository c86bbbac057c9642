"""The vehicle agent: what an `App` can ask of it and wish for it."""

import numpy as np

from roadcast.cosim.arbiter import Stop
from roadcast.maps.area import Area
from roadcast.v2x.station import FieldStation


class Vehicle(FieldStation):
    """A motor vehicle. A wish ends at `until`, in seconds on the run's clock; its reason goes into `commands`."""

    role = "vehicle"

    @property
    def route(self) -> list[str]:
        """The ids of the edges still to drive, with the present one first."""
        return [self._sim.network.edge_ids[edge] for edge in self._sim.navigator.route(self.row)]

    def distance_to(self, area: Area) -> float:
        """Metres along the route until it enters the area: 0 inside it, infinite if it never does."""
        return float(self._sim.navigator.distance_to(np.array([self.row]), area)[0])

    def route_enters(self, area: Area) -> bool:
        return self.distance_to(area) < np.inf

    def limit_speed(self, speed: float, until: float, reason: str = "app", priority: int = 0) -> None:
        self._sim.arbiter.limit_speed(self.row, speed, until, reason, priority)

    def limit_level(self, level: int, until: float, reason: str = "app", priority: int = 0) -> None:
        self._sim.arbiter.limit_level(self.row, level, until, reason, priority)

    def keep_headway(self, seconds: float, until: float, reason: str = "app", priority: int = 0) -> None:
        self._sim.arbiter.keep_headway(self.row, seconds, until, reason, priority)

    def avoid(self, area: Area, until: float, reason: str = "app", priority: int = 0) -> None:
        self._sim.arbiter.avoid(self.row, area, until, reason, priority)

    def pull_over(self, until: float, reason: str = "app", priority: int = 0) -> None:
        self._sim.arbiter.stop(self.row, Stop.PULL_OVER, until, reason, priority)

    def emergency_stop(self, until: float, reason: str = "app", priority: int = 0) -> None:
        self._sim.arbiter.stop(self.row, Stop.EMERGENCY, until, reason, priority)

    def withdraw(self, reason: str = "app") -> None:
        """Take back every wish that was given with this reason."""
        self._sim.arbiter.withdraw(self.row, reason)
