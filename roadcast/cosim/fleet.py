"""The state of every road user and road-side unit: one row each, one NumPy array per field."""

import heapq
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from roadcast.base.arrays import Bools, Floats, Ints, Keys, Rows
from roadcast.base.draws import key_of


class Kind(IntEnum):
    MOTOR_VEHICLE = 0
    BICYCLE = 1
    PERSON = 2
    OTHER = 3
    """Trams, trains and ships, and the objects that events put on the road."""
    ROADSIDE_UNIT = 4


class Fleet:
    """Columns grow, so read `fleet.speed` afresh each step and keep no reference to an array.

    A row is reused after its station has left, with every column back at its fill value. A behaviour may use only a
    station's own row to decide for that station: what it knows of others comes from sensors and messages.
    """

    alive: Bools
    serial: Ints
    """Counts stations in order of entry and is never reused; -1 in a free row."""
    key: Keys
    """A hash of the id, for random draws."""
    kind: Ints
    on_road: Bools
    """False while parked off the road, teleporting or riding. Such a row is silent, unseen and has no valid pose."""
    x: Floats
    """The centre of the body, in map metres."""
    y: Floats
    heading: Floats
    """Radians, anticlockwise from east."""
    speed: Floats
    acceleration: Floats
    odometer: Floats
    length: Floats
    width: Floats
    edge: Ints
    """The number of the last ordinary edge driven on, up to a second old; -1 before the first."""
    at_stop: Bools
    """Halted at a planned stop, as a bus is; up to a second old."""
    connected: Bools
    """Has a radio."""
    automated: Bools
    top_level: Ints
    """The highest SAE level that the vehicle is built for; 0 if it is not automated."""
    level: Ints
    """The SAE level at which it drives now."""
    attentive: Bools
    """Whether the driver is watching the road."""
    most_acceleration: Floats
    """What the powertrain can give now, in m/s2; infinite where it is not modelled."""

    def __init__(self, capacity: int = 256) -> None:
        self.capacity = capacity
        self.ids: list[str] = [""] * capacity
        self.entered: Rows = np.empty(0, np.int64)
        """The rows that are new in this step."""
        self.left: Rows = np.empty(0, np.int64)
        """The rows whose stations left in this step. They are no longer alive, but keep their values until it ends."""
        self._fills: dict[str, Any] = {}
        self._free = list(range(capacity))
        self._serials = 0
        for name in ("alive", "on_road", "at_stop", "connected", "automated"):
            self.add_column(name, bool, False)
        for name in ("x", "y", "heading", "speed", "acceleration", "odometer", "length", "width"):
            self.add_column(name, np.float64, 0.0)
        for name, fill in (("serial", -1), ("edge", -1), ("kind", Kind.OTHER), ("top_level", 0), ("level", 0)):
            self.add_column(name, np.int64, fill)
        self.add_column("key", np.uint64, 0)
        self.add_column("attentive", bool, True)
        self.add_column("most_acceleration", np.float64, np.inf)

    def add_column(self, name: str, dtype: DTypeLike, fill: Any, shape: tuple[int, ...] = ()) -> None:
        """Add a field, read as `fleet[name]` and as an attribute of each agent."""
        if hasattr(self, name):
            raise ValueError(f"the fleet already has a column or attribute named {name!r}")
        self._fills[name] = fill
        setattr(self, name, np.full((self.capacity, *shape), fill, dtype))

    def __contains__(self, name: str) -> bool:
        return name in self._fills

    def __getitem__(self, name: str) -> NDArray[Any]:
        column: NDArray[Any] = self.__dict__[name]
        return column

    def names(self, rows: Rows) -> list[str]:
        return list(map(self.ids.__getitem__, rows.tolist()))

    def add(self, name: str, kind: Kind) -> int:
        if not self._free:
            self._grow()
        row = heapq.heappop(self._free)
        self.ids[row] = name
        self.alive[row], self.kind[row], self.serial[row] = True, kind, self._serials
        # SUMO lets a person and a vehicle share an id.
        self.key[row] = key_of(f"person/{name}" if kind == Kind.PERSON else name)
        self._serials += 1
        self.entered = np.append(self.entered, row)
        return row

    def retire(self, row: int) -> None:
        self.alive[row] = self.on_road[row] = False
        self.left = np.append(self.left, row)

    def end_step(self) -> None:
        """Free the rows of those who left."""
        if len(self.left):
            columns = self.__dict__
            for row in self.left.tolist():
                for name, fill in self._fills.items():
                    columns[name][row] = fill
                heapq.heappush(self._free, row)
        self.entered = self.left = np.empty(0, np.int64)

    def _grow(self) -> None:
        extra = self.capacity // 2
        for name, fill in self._fills.items():
            old = self[name]
            setattr(self, name, np.concatenate([old, np.full((extra, *old.shape[1:]), fill, old.dtype)]))
        self.ids += [""] * extra
        self._free = list(range(self.capacity, self.capacity + extra))
        self.capacity += extra
