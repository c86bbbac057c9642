"""Turns a source into messages for one page, and the page's input into changes of the source."""

import math
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from roadcast.base.errors import InputError
from roadcast.experiments.results import file_stem
from roadcast.viz import looks
from roadcast.viz.charts import live_charts
from roadcast.viz.live import DROPPED_LASTS_S, Live
from roadcast.viz.panels import region_panel, vehicle_panel
from roadcast.viz.playback import Playback
from roadcast.viz.source import Source
from roadcast.viz.story import story_panel
from roadcast.viz.subject import Message

TICK_S = 0.1
"""The wall time from one frame to the next."""
_TEXT_EVERY_S = 0.5
_PAUSE_S = 1.0
_LEAD_IN_S = 3.0
_CONTROLS = ("fleet.connected", "fleet.automated", "radio.enabled", "radio.model", "monitor.enabled", "seed")
_DROPPED = {
    "glare": "Low sun now blinds sensors that face along this road",
    "fog": "Fog now lies here",
    "breakdown": "A car breaks down here at the next gap in the traffic, and stands",
}


class Presenter:
    _due_s: float
    """The simulated time that the chosen speed calls for."""
    _lap: tuple[float, float]
    """The wall time and `_due_s` at which the pace was last measured."""

    def __init__(self, source: Source, send: Callable[[Message], None], speed: float) -> None:
        self.source, self._send, self.speed = source, send, speed
        self._selected: dict[str, str] = {}
        self._sent: dict[str, Any] = {}
        self._shown_s = source.time_s
        self._ticked_at = self._played_at = self._wrote_at = -math.inf
        self._keep_time_anew()
        self._has_moved = self._skips_learning = False

    def show_scene(self) -> None:
        source, scenario = self.source, self.source.scenario
        controls: dict[str, Any] = {}
        for key in _CONTROLS:
            part, _, name = key.rpartition(".")
            controls[key] = getattr(getattr(scenario, part) if part else scenario, name)
        self._send(
            {
                "type": "scene",
                "mode": source.mode,
                "end_s": source.end_s,
                "controls": controls,
                "reach_m": scenario.roadside.range_m,
                "signals": source.signal_places(),
                "colours": looks.COLOURS,
                "legend": looks.LEGEND,
                "looks": [look.name.lower() for look in looks.Look],
                "marks": {str(mark.name).lower(): mark.value for mark in looks.Mark},
                "flags": looks.FLAGS,
                **source.scene.drawing(),
            }
        )

    def forget_what_was_sent(self) -> None:
        self._sent = {}

    def step(self) -> None:
        if not self.source.finished:
            self.source.step()
        self._has_moved = True
        self._keep_time_anew()
        self.show(glide_s=TICK_S)

    def play(self) -> None:
        """Wait for the next tick, and take the steps that are due, or as many as fit."""
        source, now = self.source, time.monotonic()
        if now - self._played_at > _PAUSE_S:
            self._ticked_at = now - TICK_S
            self._keep_time_anew()
        tick = max(self._ticked_at + TICK_S, now)
        time.sleep(tick - now)
        elapsed_s, self._ticked_at, began_s = tick - self._ticked_at, tick, source.time_s
        # Time that a slow model has lost is not made up for later.
        self._due_s = min(self._due_s + elapsed_s * self.speed, began_s + source.step_s + self.speed * _PAUSE_S)
        until_s = max(self._due_s, self._hurry_until_s)
        while source.time_s + source.step_s <= until_s + 1e-6 and not source.finished:
            source.step()
            if time.monotonic() > tick + TICK_S:
                break
        self._due_s, self._has_moved, self._played_at = max(self._due_s, source.time_s), True, time.monotonic()
        if tick > self._lap[0] + _PAUSE_S:
            self._pace, self._lap = (self._due_s - self._lap[1]) / (tick - self._lap[0]), (tick, self._due_s)
        if source.time_s > began_s:
            self.show(glide_s=max(elapsed_s, source.step_s / self.speed), everything=source.finished)

    def handle(self, message: Message) -> None:
        source = self.source
        match message:
            case {"type": "speed", "speed": int() | float() as speed} if speed > 0:
                self.speed = speed
                self._keep_time_anew()
            case {"type": "seek", "time_s": int() | float() as time_s} if isinstance(source, Playback):
                source.seek(time_s)
                self._shown_s, self._has_moved = source.time_s, True
                self._keep_time_anew()
            case {"type": "select", "number": int(number)}:
                name = source.name_of(number)
                self._selected = {"vehicle": name} if name else {}
            case {"type": "select", "hurry": True}:
                self._skips_learning = True
            case {"type": "select"}:
                self._selected = {kind: str(message[kind]) for kind in ("vehicle", "region") if kind in message}
            case {"type": "click", "tool": str(tool), "x": x, "y": y, "within_m": within_m}:
                try:
                    self._click(tool, float(x), float(y), float(within_m))
                except InputError as error:
                    self._notify(str(error))
            case {"type": "save"} if isinstance(source, Live):
                self._save(source)
        self.show()

    def show(self, glide_s: float = 0.0, everything: bool = True) -> None:
        """Send a frame. Of its parts, only those that have changed go with it."""
        source, users = self.source, self.source.users()
        name = self._selected.get("vehicle")
        followed = source.follow(name) if name else None
        parts: dict[str, Any] = {
            "signals": source.signal_states(),
            "followed": None,
            "clock": looks.clock_text(source.time_s),
        }
        if followed:
            sensors, values = source.scenario.sensors, followed.values
            cone = [sensors.range_m * values["sensor_share"], sensors.range_m] if values.get("has_sensors") else None
            field = math.radians(sensors.field_of_view_deg)
            parts["followed"] = {"number": followed.number, "cone_m": cone, "field": field, **followed.overlay}
        if everything or time.monotonic() > self._wrote_at + _TEXT_EVERY_S:
            self._wrote_at = time.monotonic()
            region, off = self._selected.get("region"), set(source.units_off())
            if name:
                panel = vehicle_panel(source, name, followed)
            else:
                panel = region_panel(source, region) if region else story_panel(source, users)
            names = source.scene.regions.names
            parts |= {
                "panel": panel | {"closable": bool(self._selected)},
                "region": names.index(region) if region in names else None,
                "states": source.region_states(),
                "events": source.shown_events(),
                "off": [unit in off for unit in source.scene.unit_names],
                "charts": live_charts(source),
                "pace": f"running at {self._pace:.1f}\N{MULTIPLICATION SIGN}"
                * (abs(self._pace / self.speed - 1) > 0.15),
            }
        parts["status"] = self._status()
        changed = {key: value for key, value in parts.items() if key not in self._sent or self._sent[key] != value}
        self._sent |= changed
        hops, self._shown_s = source.hops(self._shown_s), source.time_s
        frame = {"type": "frame", "time_s": source.time_s, "glide_s": glide_s, "hops": hops, "parts": changed}
        self._send(frame | {"buffer": users.astype(float).tobytes()})

    def _keep_time_anew(self) -> None:
        self._due_s, self._pace = self.source.time_s, self.speed
        self._lap = (time.monotonic(), self._due_s)

    @property
    def _hurry_until_s(self) -> float:
        source = self.source
        if not isinstance(source, Live):
            return 0.0
        lead_ins = (event.start - _LEAD_IN_S for event, _ in source.events())
        return max(min([source.scenario.warmup, *lead_ins]), source.learnt_s * self._skips_learning)

    def _status(self) -> str:
        source = self.source
        if source.finished:
            return "The run is over. Press Reset to start it again."
        if source.mode == "attached":
            return source.trouble()
        if not self._has_moved:
            return "Press ▶ at the top left to start."
        if source.time_s + source.step_s <= self._hurry_until_s:
            until = looks.clock_text(self._hurry_until_s)
            return f"Playing fast until {until}: traffic builds up, and the monitor learns what is normal."
        return ""

    def _click(self, tool: str, x: float, y: float, within_m: float) -> None:
        source = self.source
        if tool in _DROPPED and isinstance(source, Live):
            source.drop(tool, x, y)
            self._selected, self._skips_learning = {}, False
            text = f"{_DROPPED[tool]} for {DROPPED_LASTS_S / 60:g} minutes."
            if source.time_s < source.learnt_s:
                text += (
                    f" Until {looks.clock_text(source.learnt_s)} the monitor learns, so it may take this for normal."
                )
            self._notify(text)
        elif tool == "unit" and isinstance(source, Live):
            unit = source.scene.unit_at(x, y, 2 * within_m)
            if unit is None:
                raise InputError("There is no road-side unit here. Click on a green triangle.")
            source.switch_unit(unit)
            self._notify(f"Road-side unit {unit} is {'off' if unit in source.units_off() else 'on again'}.")
        else:
            region = source.scene.region_at(x, y, within_m + 5)
            self._selected = {"region": region} if region else {}

    def _save(self, source: Live) -> None:
        with tempfile.TemporaryDirectory() as folder:
            source.as_scenario().save(path := Path(folder, "scenario.yaml"))
            text = path.read_text("utf-8")
        name = f"{file_stem(source.scenario.name)}-viewed.yaml"
        self._send({"type": "file", "name": name, "text": text})
        own_code = " Pass your apps and services to it again: the file cannot hold them." * source.has_own_code
        self._notify(f"Saved to your downloads. Repeat it with: roadcast run {name}{own_code}")

    def _notify(self, text: str) -> None:
        self._send({"type": "notice", "text": text})
