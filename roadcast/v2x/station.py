"""The Mesa agents' common ground. An agent holds no state of its own: its attributes read its row."""

from dataclasses import replace
from typing import Any, ClassVar

import mesa
import numpy as np

from roadcast.base.errors import StationGone
from roadcast.cosim.fleet import Fleet
from roadcast.maps.area import Area
from roadcast.sensing.perception import Detections
from roadcast.v2x.behaviour import Context
from roadcast.v2x.messages import Cause, Hazard, Neighbours, SharedObjects

RELEVANCE_M = 500.0


class Station(mesa.Agent[Any]):
    """Anything that can run an `App`."""

    role: ClassVar[str]
    """Matches `App.runs_on`."""

    def __init__(self, sim: Context, name: str) -> None:
        super().__init__(sim.model)
        self.id = name
        self._sim = sim
        sim.stations.append(self)

    @property
    def now(self) -> float:
        """Seconds from the map's begin time."""
        return self._sim.clock.now

    def warn(
        self,
        cause: Cause | str,
        area: Area,
        until: float,
        relevance: Area | None = None,
        danger: float = 0.5,
        repeat_s: float | None = None,
    ) -> Hazard:
        """Raise a hazard warning. It is repeated until it expires, and relayed within 500 m or `relevance`."""
        relevance = relevance or Area(area.shape.buffer(RELEVANCE_M))
        v2x = self._sim.v2x
        hazard = Hazard(self._origin, v2x.new_sequence(), Cause(cause), area, relevance, self.now, until, danger)
        return self._publish(replace(hazard, repeat_s=repeat_s))

    def update(self, hazard: Hazard, **changes: Any) -> Hazard:
        """Send a new version of one's own warning, with fields changed, such as `expires=` or `danger=`."""
        latest = self._sim.v2x.hazards.latest(hazard)
        return self._publish(replace(latest, version=latest.version + 1, **changes))

    def cancel(self, hazard: Hazard) -> Hazard:
        """Call off one's own warning."""
        return self.update(hazard, cancelled=True)

    def geocast(self, payload: Any, area: Area, size_bytes: int = 200) -> None:
        """Send any object once to the stations in an area, through relays. They get it in `on_message`."""
        self._sim.v2x.geocast_from_server(payload, area, size_bytes)

    @property
    def _origin(self) -> int:
        return 0

    def _publish(self, hazard: Hazard) -> Hazard:
        self._sim.v2x.warn_from_server(hazard)
        return hazard

    def __repr__(self) -> str:
        return f"<{self.role} {self.id!r}>"


class FieldStation(Station):
    """A station with a place on the map. Every fleet column is an attribute: `x`, `speed`, `level` and so on."""

    def __init__(self, sim: Context, row: int) -> None:
        self._row, self._serial = row, sim.fleet.serial.item(row)
        super().__init__(sim, sim.fleet.ids[row])

    @property
    def row(self) -> int:
        if self._sim.fleet.serial.item(self._row) != self._serial:
            raise StationGone(f"{self.role} {self.id!r} has left the simulation")
        return self._row

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._sim.fleet:
            raise AttributeError(f"a {self.role} has no attribute {name!r}")
        column = self._sim.fleet[name]
        return column.item(self.row) if column.ndim == 1 else column[self.row].copy()

    def __setattr__(self, name: str, value: Any) -> None:
        if "_sim" in self.__dict__ and name in self._sim.fleet:
            raise AttributeError(f"{name!r} is read-only: state a wish, such as limit_speed(), to change how it drives")
        super().__setattr__(name, value)

    def detections(self) -> Detections:
        """The road users that its sensors detect now."""
        return self._sim.perception.detections(np.array([self.row]))

    def neighbours(self) -> Neighbours:
        """The last beacon of every station that it has heard lately."""
        return self._sim.v2x.neighbours(self.row)

    def shared_objects(self) -> SharedObjects:
        """The road users that other stations have told it of, by collective perception."""
        return self._sim.v2x.shared_objects(np.array([self.row]))

    def hazards(self) -> list[Hazard]:
        """The warnings that it has received and that still hold."""
        return self._sim.v2x.hazards.known_to(self.row)

    def broadcast(self, payload: Any, size_bytes: int = 200) -> None:
        """Send any object once to the stations in radio range. They get it in `on_message`."""
        self._sim.v2x.broadcast(self.row, payload, size_bytes)

    def geocast(self, payload: Any, area: Area, size_bytes: int = 200) -> None:
        self._sim.v2x.geocast(self.row, payload, area, size_bytes)

    def send_to_server(self, payload: Any, size_bytes: int = 200) -> None:
        """Hold any object until a road-side unit or the cellular network takes it to the server's `on_message`."""
        self._sim.v2x.send_to_server(self.row, payload, size_bytes)

    @property
    def _origin(self) -> int:
        return self._sim.v2x.pseudonym(self.row)

    def _publish(self, hazard: Hazard) -> Hazard:
        self._sim.v2x.warn(self.row, hazard)
        return hazard


def _column_property(name: str) -> property:
    return property(lambda station: getattr(station._sim.fleet, name).item(station.row))


# The columns that every fleet has are read twice as fast this way, and editors can list them.
for _name in Fleet.__annotations__:
    setattr(FieldStation, _name, _column_property(_name))
