"""The colours and the legend, for the page and the exported animation alike."""

from datetime import datetime
from enum import IntEnum, IntFlag

import numpy as np

from roadcast.base.arrays import Ints
from roadcast.cosim.fleet import Kind

COLOURS = {
    "ground": "#0f141b",
    "building": "#1c2532",
    "path": "#232c38",
    "road": "#39434f",
    "marking": "#6b7684",
    "text": "#e9eef4",
    "faint": "#9aa7b6",
    # Road users differ in lightness as well as in hue.
    "manual": "#8d949c",
    "level2": "#ffb000",
    "level3": "#c9f3ff",
    "level4": "#3d8bff",
    "walker": "#b08968",
    "object": "#ffffff",
    "unit": "#2fd6a3",
    "warning": "#ff7ad9",
    "takeover": "#f7ef5a",
    "normal": "#23555e",
    "tolerating": "#d9c27a",
    "alert": "#f0502a",
    "glare": "#ffe08a",
    "event": "#d5dde8",
}


class Look(IntEnum):
    """Each has the colour of its name."""

    MANUAL = 0
    LEVEL2 = 1
    LEVEL3 = 2
    LEVEL4 = 3
    WALKER = 4
    OBJECT = 5


class Mark(IntFlag):
    WARNED = 1
    TAKEOVER = 2
    WRECKED = 4
    PULLING_OVER = 8
    EMERGENCY_STOP = 16
    JUNCTION_ALARM = 32


FLAGS = (
    # The first that fits is written above a vehicle.
    (Mark.WRECKED.value, "crash", "alert"),
    (Mark.EMERGENCY_STOP.value, "emergency stop", "takeover"),
    (Mark.JUNCTION_ALARM.value, "alarm", "takeover"),
    (Mark.PULLING_OVER.value, "pulls over", "text"),
)


CAR_M = (4.8, 1.9)
"""The length and width of a car whose size is not known."""

USER_COLUMNS = ("number", "x", "y", "heading", "length", "width", "look", "marks")
"""A frame's road users are one array with these columns. `number` stays the same from frame to frame."""

LEGEND = (
    # The layer that the entry switches, its symbol, its colour and its words.
    ("manual", "car", "manual", "driven by hand"),
    ("level2", "car", "level2", "level 2: assisted"),
    ("level3", "car", "level3", "level 3: automated"),
    ("level4", "car", "level4", "level 4: self-driving"),
    ("walker", "dot", "walker", "walker, cyclist"),
    ("takeovers", "ring", "takeover", "asked to take over"),
    ("warned", "ring", "warning", "warned"),
    ("hops", "line", "warning", "warning's hop"),
    ("units", "triangle", "unit", "road-side unit"),
    ("coverage", "ring", "unit", "its reach"),
    ("normal", "band", "normal", "region normal"),
    ("tolerating", "band", "tolerating", "doubtful"),
    ("alert", "band", "alert", "under alert"),
    ("events", "dashed", "event", "event"),
    ("signals", "bar", "alert", "red signal"),
    ("buildings", "block", "building", "building"),
)


def looks_of(kind: Ints, level: Ints) -> Ints:
    by_level = np.clip(level - 1, Look.MANUAL, Look.LEVEL4)
    return np.where(kind == Kind.MOTOR_VEHICLE, by_level, np.where(kind == Kind.OTHER, Look.OBJECT, Look.WALKER))


def words(name: str) -> str:
    return name.replace("_", " ")


def count(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def clock_text(time_s: float) -> str:
    """Minutes and seconds; a stand-alone monitor's Unix time as the time of day."""
    if time_s > 1e9:
        return f"{datetime.fromtimestamp(time_s):%H:%M:%S}"
    return f"{int(time_s // 60)}:{int(time_s % 60):02}"
