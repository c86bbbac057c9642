"""How any component writes a result table without knowing where it goes."""

from typing import Any, NamedTuple, Protocol


class Column(NamedTuple):
    type: type[float] | type[int] | type[str] | type[bool]
    meaning: str


TIME = Column(float, "Seconds from the map's begin time.")
VEHICLE = Column(str, "SUMO's id of the vehicle.")


class Table(Protocol):
    def add(self, **values: Any) -> None:
        """Append rows. Give every column, as one value for all rows or a sequence of one per row; None is missing."""


class Recorder(Protocol):
    def table(self, name: str, meaning: str, /, **columns: Column) -> Table:
        """Declare a table. It is written even if it stays empty, and the meanings are stored with it."""


class Discard:
    """A recorder, and its tables, that keep nothing."""

    def table(self, name: str, meaning: str, /, **columns: Column) -> Table:
        return self

    def add(self, **values: Any) -> None:
        pass
