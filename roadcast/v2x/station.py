"""The Mesa agents' common ground. An agent holds no state of its own: its attributes read its row."""

from typing import Any, ClassVar

import mesa
import numpy as np

from roadcast.base.errors import StationGone
from roadcast.sensing.perception import Detections
from roadcast.v2x.behaviour import Context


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

    def __repr__(self) -> str:
        return f"<{self.role} {self.id!r}>"


class FieldStation(Station):
    """A station with a place on the map. Every fleet column is an attribute: `x`, `speed`, `level` and so on."""

    def __init__(self, sim: Context, row: int) -> None:
        self._row, self._serial = row, sim.fleet.serial[row]
        super().__init__(sim, sim.fleet.ids[row])

    @property
    def row(self) -> int:
        if self._sim.fleet.serial[self._row] != self._serial:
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
