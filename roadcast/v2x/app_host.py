"""Runs apps: one instance for each station, called only for the callbacks that it defines."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from roadcast.base.arrays import Rows
from roadcast.base.errors import AppError
from roadcast.v2x.behaviour import App, Context, Service
from roadcast.v2x.station import FieldStation, Station

_CALLBACKS = ("on_start", "on_step", "on_hazard", "on_hazard_end", "on_beacon", "on_message", "on_leave")
_SERVER = -1  # it has no row


@dataclass(frozen=True)
class Deployment:
    """An app, and who gets it."""

    app: type[App]
    make: Callable[[], App]
    share: float = 1.0
    """Of the stations that could run it."""


class AppHost(Service):
    name = "apps"

    def __init__(self, deployments: Sequence[Deployment]) -> None:
        self._deployments = deployments
        self._listeners: dict[str, dict[int, list[tuple[Callable[..., None], Station]]]] = {c: {} for c in _CALLBACKS}

    def on_leave(self, sim: Context, rows: Rows) -> None:
        self._call("on_leave", rows.tolist())
        for listeners in self._listeners.values():
            for row in rows.tolist():
                listeners.pop(row, None)

    def step(self, sim: Context) -> None:
        listeners, v2x = self._listeners, sim.v2x
        for station in sim.stations:
            self._install(sim, station)
        for callback, news in (
            ("on_hazard_end", v2x.hazards.ended),
            ("on_hazard", v2x.hazards.received),
            ("on_message", v2x.messages),
        ):
            for item, rows in news if listeners[callback] else ():
                self._call(callback, rows.tolist(), item)
        for message in v2x.server_inbox if _SERVER in listeners["on_message"] else ():
            self._call("on_message", [_SERVER], message)
        if hearing := [row for row in listeners["on_beacon"] if row != _SERVER]:
            for row, beacon in v2x.beacons(np.array(hearing)):
                self._call("on_beacon", [row], beacon)
        if listeners["on_step"]:
            on_road = sim.fleet.on_road.tolist()
            self._call("on_step", [row for row in listeners["on_step"] if row == _SERVER or on_road[row]])

    def finish(self, sim: Context) -> None:
        self._call("on_leave", list(self._listeners["on_leave"]))

    def _install(self, sim: Context, station: Station) -> None:
        row = station.row if isinstance(station, FieldStation) else _SERVER
        if row != _SERVER and not (sim.fleet.connected[row] or sim.fleet.automated[row]):
            return
        for deployment in self._deployments:
            app_class, key = deployment.app, 0 if row == _SERVER else sim.fleet.key[row]
            if app_class.runs_on != station.role:
                continue
            if deployment.share < 1 and sim.draws.uniform(f"app {app_class.__name__}", key)[0] >= deployment.share:
                continue
            try:
                app = deployment.make()
            except Exception as error:
                raise AppError(app_class.__name__, "__init__", station.id, station.now, error) from error
            for callback in _CALLBACKS:
                if getattr(app_class, callback) is not getattr(App, callback):
                    self._listeners[callback].setdefault(row, []).append((getattr(app, callback), station))
        self._call("on_start", [row])

    def _call(self, callback: str, rows: Iterable[int], *arguments: Any) -> None:
        listeners = self._listeners[callback]
        for row in rows:
            for method, station in listeners.get(row, ()):
                try:
                    method(station, *arguments)
                except Exception as error:
                    app = type(getattr(method, "__self__", method)).__name__
                    raise AppError(app, callback, station.id, station.now, error) from error
