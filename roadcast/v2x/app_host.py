"""Runs apps: one instance for each station, called only for the callbacks that it defines."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np

from roadcast.base.arrays import Rows
from roadcast.base.errors import AppError
from roadcast.cosim.recorder import TIME, Column
from roadcast.v2x.behaviour import App, Context, Service
from roadcast.v2x.station import FieldStation, Station

_CALLBACKS = ("on_start", "on_step", "on_hazard", "on_hazard_end", "on_beacon", "on_message", "on_leave", "metrics")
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
        self._listeners: dict[str, dict[int, list[tuple[Callable[..., Any], Station]]]] = {c: {} for c in _CALLBACKS}
        self._totals: dict[str, tuple[float, int]] = {}

    def start(self, sim: Context) -> None:
        self._figures = sim.recorder.table(
            "app_metrics",
            "What each app's `metrics` gave when its station left, or the run ended.",
            time_s=TIME,
            app=Column(str, "The app's class."),
            station=Column(str, "The id of the vehicle, road-side unit or server."),
            metric=Column(str, "The figure's name."),
            value=Column(float, "Its value."),
        )

    def on_leave(self, sim: Context, rows: Rows) -> None:
        self._call("on_leave", rows.tolist())
        self._collect(sim, rows.tolist())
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
                self._call_each(callback, zip(rows.tolist(), repeat(item)))
        self._call_each("on_message", zip(repeat(_SERVER), v2x.server_inbox))
        if hearing := [row for row in listeners["on_beacon"] if row != _SERVER]:
            self._call_each("on_beacon", v2x.beacons(np.array(hearing)))
        if listeners["on_step"]:
            on_road = sim.fleet.on_road.tolist()
            self._call("on_step", [row for row in listeners["on_step"] if row == _SERVER or on_road[row]])

    def finish(self, sim: Context) -> None:
        self._call("on_leave", list(self._listeners["on_leave"]))
        self._collect(sim, list(self._listeners["metrics"]))

    def metrics(self) -> Mapping[str, float | None]:
        figures: dict[str, float | None] = {}
        for name, (total, count) in self._totals.items():
            figures |= {f"{name}_sum": total, f"{name}_mean": total / count}
        return figures

    def _collect(self, sim: Context, rows: Iterable[int]) -> None:
        for method, station in (entry for row in rows for entry in self._listeners["metrics"].get(row, ())):
            try:
                figures = {str(name): float(value) for name, value in method().items() if value is not None}
            except Exception as error:
                raise _blame(method, "metrics", station, error) from error
            for name, value in figures.items():
                self._figures.add(time_s=station.now, app=_app_of(method), station=station.id, metric=name, value=value)
                if sim.clock.measuring:
                    total, count = self._totals.get(name, (0.0, 0))
                    self._totals[name] = (total + value, count + 1)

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

    def _call(self, callback: str, rows: Iterable[int]) -> None:
        listeners = self._listeners[callback]
        for row in rows:
            for method, station in listeners.get(row, ()):
                try:
                    method(station)
                except Exception as error:
                    raise _blame(method, callback, station, error) from error

    def _call_each(self, callback: str, deliveries: Iterable[tuple[int, Any]]) -> None:
        listeners = self._listeners[callback]
        for row, item in deliveries:
            for method, station in listeners.get(row, ()):
                try:
                    method(station, item)
                except Exception as error:
                    raise _blame(method, callback, station, error) from error


def _app_of(method: Callable[..., Any]) -> str:
    return type(getattr(method, "__self__", method)).__name__


def _blame(method: Callable[..., Any], callback: str, station: Station, error: Exception) -> AppError:
    return AppError(_app_of(method), callback, station.id, station.now, error)
