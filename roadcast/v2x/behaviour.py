"""The two ways to add behaviour: an `App` for one station, a `Service` for the columns of many."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from roadcast.base.errors import InputError

if TYPE_CHECKING:
    import mesa

    from roadcast.base.arrays import Rows
    from roadcast.base.draws import Draws
    from roadcast.cosim.arbiter import Arbiter
    from roadcast.cosim.clock import Clock
    from roadcast.cosim.fleet import Fleet
    from roadcast.cosim.navigation import Navigator
    from roadcast.cosim.recorder import Recorder
    from roadcast.maps.network import Network
    from roadcast.sensing.perception import Perception
    from roadcast.v2x.messages import Hazard
    from roadcast.v2x.stack import V2X
    from roadcast.v2x.station import Station


@dataclass(frozen=True)
class Context:
    """All that behaviour may use. The world's truth and SUMO are not in it."""

    model: mesa.Model[Any, Any]
    clock: Clock
    draws: Draws
    network: Network
    fleet: Fleet
    perception: Perception
    navigator: Navigator
    v2x: V2X
    arbiter: Arbiter
    recorder: Recorder
    stations: list[Station] = field(default_factory=list)
    """The agents that are new in this step."""


class Service:
    """Behaviour over the columns of all stations at once. Define only the methods that you need."""

    name: ClassVar[str] = ""
    """A scenario's service takes the place of the built-in one that has the same name."""

    def start(self, sim: Context) -> None:
        """Before the first step: add columns and declare tables."""

    def on_enter(self, sim: Context, rows: Rows) -> None:
        """These rows are new. Their vehicles are equipped and placed."""

    def on_leave(self, sim: Context, rows: Rows) -> None:
        """These rows' stations have left. Their columns can be read for the last time."""

    def step(self, sim: Context) -> None:
        """Once a step, after messages are delivered and sensors are read."""

    def finish(self, sim: Context) -> None:
        """After the last step, also of a run that is cut short."""

    def metrics(self) -> Mapping[str, float | None]:
        """Figures for `summary.json`. Count only while `sim.clock.measuring`."""
        return {}


class App:
    """Behaviour of one station, which gets an instance of its own. Callbacks that are not defined cost nothing."""

    runs_on: ClassVar[Literal["vehicle", "roadside_unit", "server"]] = "vehicle"
    """Vehicle apps run on the vehicles that are connected or automated."""

    def on_start(self, station: Any) -> None:
        """The station has entered the simulation."""

    def on_step(self, station: Any) -> None:
        """Once a step, while the station is on the road."""

    def on_hazard(self, station: Any, hazard: Hazard) -> None:
        """A hazard warning has arrived, or a newer version of one."""

    def on_hazard_end(self, station: Any, hazard: Hazard) -> None:
        """A hazard that the station knew of was cancelled, or has expired."""

    def on_beacon(self, station: Any, beacon: Any) -> None:
        """A beacon (CAM) has arrived. This makes a Python object for every frame, so prefer `station.neighbours()`."""

    def on_message(self, station: Any, message: Any) -> None:
        """A message of a user's own type has arrived."""

    def on_leave(self, station: Any) -> None:
        """The station is leaving, or the run is over. It can be read for the last time."""

    def metrics(self) -> Mapping[str, float | None]:
        """This station's own figures, read after `on_leave`. The run gets their `NAME_sum` and `NAME_mean`."""
        return {}


def refuse_misspelt_callbacks(behaviour: type) -> None:
    """One that is misspelt would never be called, and the run would look like a result."""
    base = App if issubclass(behaviour, App) else Service
    unused = [name for name in vars(base) if name.startswith("on_") and getattr(behaviour, name) is getattr(base, name)]
    methods = dict(inspect.getmembers(behaviour, inspect.isfunction))
    helpers = {name for method in methods.values() for name in method.__code__.co_names}
    for name in sorted(methods.keys() - vars(base).keys() - helpers):
        if close := get_close_matches(name.lower(), unused, 1, cutoff=0.85):
            raise InputError(f"{behaviour.__name__}.{name} is no callback. Did you mean {close[0]!r}?")
