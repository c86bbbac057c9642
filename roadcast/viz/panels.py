"""What the side panel says about a vehicle or a region.

A panel is a title and a list of blocks. A block has a `title` and any of `text`, `rows`, `bars`, `dial`, `chart` and
`link`, which the page only lays out.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from roadcast.agents.threat.service import ACTIONS
from roadcast.cosim.fleet import Kind
from roadcast.viz.charts import KM_H, Series, chart, recent
from roadcast.viz.looks import clock_text, count, words
from roadcast.viz.source import Followed, Source

type Block = dict[str, Any]
type Panel = dict[str, Any]

_WHO_DRIVES = {
    2: "Level 2: the car steers and keeps its distance, and the driver watches.",
    3: "Level 3: the car drives, and the driver takes over when asked.",
    4: "Level 4: the car drives by itself.",
}
_KINDS = {Kind.MOTOR_VEHICLE: "Vehicle", Kind.BICYCLE: "Bicycle", Kind.PERSON: "Person", Kind.OTHER: "Object"}
_COMMANDS: dict[str, Callable[[float], str]] = {
    "speed": lambda value: f"at most {value * KM_H:.0f} km/h",
    "level": lambda value: f"at most level {value:.0f}",
    "headway": lambda value: f"a gap of {value:.1f} s",
    "stop": lambda value: "emergency stop" if value > 1 else "pull over",
    "avoid": lambda _: "avoid an area",
}
_METRICS = {
    "objects": ("Objects that sensors detect", 1.0),
    "speed": ("Speed, km/h", KM_H),
    "automation": ("Driving automated, %", 100.0),
}
_STATES = {"unknown": "not known yet", "normal": "normal", "tolerating": "doubtful", "frustrating": "under alert"}
_COMMAND_COLUMNS = ("time_s", "command", "value", "reason")
_FOLLOWS_WITHIN_S = 20.0
_MANOEUVRES = ("keeps on", "brakes", "turns left", "turns right")


def vehicle_panel(source: Source, name: str, followed: Followed | None) -> Panel:
    if followed is None:
        gone = {"title": "Now", "text": "It is not on the road at this time."}
        return {"title": f"Vehicle {name}", "blocks": [gone, *_why(source, name)]}
    values = followed.values
    blocks = [_now(values), *_why(source, name), *_junction(values), *_scores(source, values), *_threat(source, values)]
    blocks += [*_senses(source, values), *_hears(source, name, values)]
    return {"title": f"{_KINDS[Kind(values['kind'])]} {name}", "blocks": blocks}


def _now(values: dict[str, Any]) -> Block:
    text = _WHO_DRIVES.get(values["level"], "Driven by hand.") if values["kind"] == Kind.MOTOR_VEHICLE else ""
    if values.get("wrecked"):
        text = "It has crashed."
    elif values.get("minimum_risk"):
        text = "The driver has not taken over, so the car is stopping by itself."
    elif np.isfinite(values.get("takeover_requested_s", np.nan)):
        text = f"The driver was asked to take over at {clock_text(values['takeover_requested_s'])}."
    return {"title": f"Now: {values['speed'] * KM_H:.0f} km/h", "text": text}


def _why(source: Source, name: str) -> Iterator[Block]:
    def rows(table: str) -> Any:
        return source.journal[table].rows(source.time_s, vehicle=name)

    said = [row for table in ("level_changes", "actions") if (row := rows(table).last())]
    decisions = [(row["time_s"], f"“{row['sentence']}”") for row in said]
    commands = rows("commands")
    standing: dict[str, list[str]] = {}
    for time_s, command, value, reason in zip(*(commands[key] for key in _COMMAND_COLUMNS), strict=True):
        standing.pop(command, None)
        if reason != "released":
            standing[command] = [_COMMANDS[command](value), words(reason)]
            # The wishes that follow a sentence say less than it does.
            if not any(0 <= time_s - row["time_s"] < _FOLLOWS_WITHIN_S for row in said):
                decisions.append((time_s, f"{standing[command][0].capitalize()}. The reason: {words(reason)}."))
    if decisions:
        time_s, text = max(decisions)
        title = f"Why: its last decision, at {clock_text(time_s)}"
        yield {"title": title, "text": text, "rows": list(standing.values()), "colour": "takeover"}


def _bars(labels: Iterable[str], values: Sequence[float], chosen: int, low: float, high: float, form: str) -> list[Any]:
    return [
        {"label": label, "share": (value - low) / (high - low or 1), "text": f"{value:{form}}", "chosen": n == chosen}
        for n, (label, value) in enumerate(zip(labels, map(float, values), strict=True))
        if np.isfinite(value)
    ]


def _as_of(source: Source) -> str:
    return ", at its last change" if source.mode == "playback" else ""


def _scores(source: Source, values: dict[str, Any]) -> Iterator[Block]:
    scores = np.array(values.get("level_scores", ()), float)
    if np.isfinite(scores).any():
        allowed = values.get("levels_allowed", (True,) * 3)
        labels = [f"level {level}{'' if may else ', ruled out'}" for level, may in zip((2, 3, 4), allowed, strict=True)]
        bars = _bars(labels, scores.tolist(), int(values["chosen_level"]) - 2, 0, max(np.nanmax(scores), 1), ".2f")
        unexplained = "levels_allowed" not in values and values["chosen_level"] - 2 != np.nanargmax(scores)
        text = "A higher score counts only if that level is allowed." if unexplained else ""
        yield {"title": f"Score of each level (CLoAS){_as_of(source)}", "text": text, "bars": bars}


def _threat(source: Source, values: dict[str, Any]) -> Iterator[Block]:
    utilities, level = np.array(values.get("utilities", ()), float), values.get("threat_level", np.nan)
    if np.isfinite(utilities).any():
        action = values["action"]
        chosen = ACTIONS.index(action) if isinstance(action, str) else int(action)
        low, high = np.nanmin(utilities), np.nanmax(utilities)
        yield {
            "title": f"Threat level{f' {level:.0%}' if np.isfinite(level) else ''}{_as_of(source)}",
            "text": "The expected utility of each action:",
            "bars": _bars(map(words, ACTIONS), utilities.tolist(), chosen, low - (high - low) / 10, high, ".1f"),
        }


def _junction(values: dict[str, Any]) -> Iterator[Block]:
    block: Block = {}
    manoeuvres = np.array(values.get("rival_manoeuvre", ()), float)
    if np.isfinite(manoeuvres).any():
        block["text"] = "What the other vehicle will do:"
        block["bars"] = _bars(_MANOEUVRES, manoeuvres.tolist(), int(np.nanargmax(manoeuvres)), 0, 1, ".0%")
    if np.isfinite(safe := values.get("commit_safe", np.nan)):
        block["dial"] = {"share": float(safe), "text": f"{safe:.0%}", "label": "chance that going on is safe"}
    if np.isfinite(risk := values.get("intersection_risk", np.nan)):
        block["rows"] = [["risk of a broken rule", f"{risk:.0%}{', alarm' * bool(values.get('intersection_alarm'))}"]]
    if block:
        yield {"title": "At the junction", **block}


def _senses(source: Source, values: dict[str, Any]) -> Iterator[Block]:
    if values.get("has_sensors"):
        full_m = source.scenario.sensors.range_m
        rows = [["true sensor range", f"{values['sensor_share'] * full_m:.0f} of {full_m:.0f} m"]]
        if "detected" in values:
            gap = values["obstacle_distance"]
            rows += [
                ["its self-test says", f"{values['sensor_health'] * full_m:.0f} m"],
                ["road users in view", str(len(values["detected"].x))],
                ["nearest straight ahead", f"{gap:.0f} m" if np.isfinite(gap) else "nothing"],
            ]
        if np.isfinite(confidence := values.get("lane_confidence", np.nan)):
            rows.append(["lane camera's confidence", f"{confidence:.0%}"])
        yield {"title": "What it senses (the cone)", "rows": rows}
    elif "detected" in values and values["kind"] == Kind.MOTOR_VEHICLE:
        yield {"title": "What it senses", "text": "It has no sensors but the driver's eyes."}


def _hears(source: Source, name: str, values: dict[str, Any]) -> Iterator[Block]:
    warned = ""
    if last := source.journal["warning_receptions"].rows(source.time_s, station=name).last():
        way = f"over {count(int(last['hops']), 'hop')}" if last["hops"] else "by mobile network"
        warned = f" Last warned at {clock_text(last['time_s'])}, of {words(last['cause'])}, {way}."
    if "heard" not in values:
        if warned:
            yield {"title": "What it has heard", "text": warned}
    elif not (values["connected"] and source.scenario.radio.enabled):
        yield {"title": "Whom it hears", "text": "Nobody: it has no working radio."}
    else:
        units = int((values["heard"].kind == Kind.ROADSIDE_UNIT).sum())
        text = f"{count(len(values['heard'].kind) - units, 'vehicle')} and {count(units, 'road-side unit')}."
        held = Counter(words(hazard.cause) for hazard in values["hazards"])
        rows = [[cause, count(number, "warning")] for cause, number in held.items()]
        yield {"title": "Whom it hears (the green lines)", "text": text + warned, "rows": rows}


def region_panel(source: Source, name: str) -> Panel:
    rows, blocks = recent(source, "region_windows", region=name), []
    for metric in source.scenario.monitor.detector.all_metrics:
        own = rows["metric"] == metric.name
        if not own.any():
            continue
        title, factor = _METRICS.get(metric.name, (words(metric.name), 1.0))
        times, state, vehicles = rows["time_s"][own], rows["state"][own][-1], int(rows["vehicles"][own][-1])
        colour = {"frustrating": "alert", "tolerating": "tolerating"}.get(state)
        series: list[Series] = [
            ("now", colour or "text", times, factor * rows["value"][own]),
            ("baseline", "unit", times, factor * rows["baseline"][own]),
        ]
        text = f"{_STATES[state].capitalize()} at {clock_text(times[-1])}, from {count(vehicles, 'vehicle')}."
        blocks.append({"title": title, "text": text, "chart": chart(source, "", series, 1), "colour": colour})
    silent = [{"title": "No verdict", "text": "Too few vehicles have reported from here lately."}]
    return {"title": f"Region {name}", "blocks": blocks or silent}
