"""Draws encounters, and writes them as a SUMO map of many junctions that are out of each other's radio range.

The `yielder` must give way. The `other` comes from the west on the main road, and has priority.
"""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
import pandas as pd

from roadcast.experiments.scenario import Scenario
from roadcast.experiments.yaml_input import build_settings
from roadcast.maps.junctions import Junctions, read_junctions
from roadcast.maps.network import Network
from roadcast.maps.sumo_tools import run_tool
from roadcast.maps.xml_files import write_xml

JUNCTIONS, SPACING_M, WAVE_S = 120, 4000.0, 30.0
ARMS = {"w": (-400.0, 0.0), "e": (400.0, 0.0), "s": (0.0, -150.0), "n": (0.0, 150.0)}
MAIN_SPEEDS, SIDE_SPEEDS = (13.89, 16.67, 19.44), (8.33, 11.11, 13.89, 13.89)
MOVEMENTS = {
    "cross near": "sn",
    "cross far": "ns",
    "turn left": "sw",
    "merge right": "se",
    "merge left": "ne",
    "turn across": "es",
}
"""The arms by which the yielder comes and goes."""
MANOEUVRES = {"keep on": "we", "brake": "we", "left": "wn", "right": "ws"}
VIOLATIONS = ("runs", "overlooks")
_DAWDLING = 0.5  # SUMO's default; it takes a quarter off the acceleration
_EXIT_M = 30.0

type Mix = Mapping[str, tuple[float, float, float]]
"""For each behaviour of the yielder: its share, and the range of its lead at the conflict over the other, in s."""

SAFETY_MIX: Mix = {
    "runs": (0.32, -0.7, 0.7),
    "overlooks": (0.22, -0.7, 0.7),
    # Timed as a runner is: they would collide if they did not stop.
    "stops": (0.10, -1.0, 1.0),
    "stops late": (0.10, -1.0, 1.0),
    # They stop, and then take whatever gap SUMO's driver accepts, just before or just after the other.
    "takes a gap": (0.14, -2.0, 4.0),
    "runs ahead": (0.06, 1.0, 3.5),
    "runs behind": (0.06, -3.5, -1.0),
}
COMMIT_MIX: Mix = {"overlooks": (1.0, -2.0, 2.5)}
COMMIT_MANOEUVRES = (0.61, 0.13, 0.13, 0.13)
QUIET: dict[str, Any] = {
    "fleet": {"automated": 0},
    "radio": {"beacon_hz": 10, "warnings": {"hard_braking_m_s2": None, "stopped_s": None}},
    "monitor": {"enabled": False},
    "decisions": {part: {"enabled": False} for part in ("autonomy", "caution", "rerouting")}
    | {"threat": {"method": "none"}},
    "record": {"trajectory_period_s": None},
}
"""Settings that leave beacons as the only messages, and SUMO's drivers to themselves."""


class Roads:
    def __init__(self, folder: Path, count: int = JUNCTIONS) -> None:
        self.folder, self.count = folder, count
        nodes, edges = [], []
        for number in range(count):
            x, y = SPACING_M * (number % 12), SPACING_M * (number // 12)
            nodes.append(Element("node", id=f"j{number}", x=str(x), y=str(y), type="priority_stop"))
            for arm, (dx, dy) in ARMS.items():
                end, centre = f"{arm}{number}", f"j{number}"
                design = {"speed": str(self.speed_limit(number, arm)), "priority": "2" if arm in "we" else "1"}
                nodes.append(Element("node", id=end, x=str(x + dx), y=str(y + dy)))
                edges.append(Element("edge", {"id": f"{end}in", "from": end, "to": centre} | design))
                edges.append(Element("edge", {"id": f"{end}out", "from": centre, "to": end} | design))
        files = ["-n", write_xml(folder / "roads.nod.xml", "nodes", nodes), "-e"]
        files += [write_xml(folder / "roads.edg.xml", "edges", edges), "-o", folder / "roads.net.xml"]
        run_tool("netconvert", [*map(str, files), "--no-turnarounds", "--offset.disable-normalization"])
        self.network = Network(folder / "roads.net.xml")
        self.map: Junctions = read_junctions(self.network)

    @staticmethod
    def speed_limit(junction: int, arm: str) -> float:
        speeds = MAIN_SPEEDS if arm in "we" else SIDE_SPEEDS
        return speeds[junction % len(speeds)]

    def course(self, junction: int, arms: str) -> int:
        number = self.network.edge_number
        return self.map.movements[number[f"{arms[0]}{junction}in"], number[f"{arms[1]}{junction}out"]]

    def meeting_m(self, course: int, other: int) -> float:
        conflict = self.map.conflicts[self.map.courses[course]["conflicts"] + other]
        return float(conflict["enter_m"] + min(conflict["leave_m"] - conflict["enter_m"], 4.0) / 2)


def draw_encounters(
    roads: Roads, count: int, mix: Mix, seed: int, manoeuvres: tuple[float, ...] = (1, 0, 0, 0)
) -> pd.DataFrame:
    """A row for each. Timing is by rough kinematics, so only the run tells what becomes of an encounter."""
    random, rows = np.random.default_rng(seed), []
    for number in range(count):
        junction, behaviour = (
            number % roads.count,
            str(random.choice(list(mix), p=[share for share, *_ in mix.values()])),
        )
        violation = behaviour.split()[0] if behaviour.split()[0] in VIOLATIONS else ""
        # One who turns across has no sign to stop at.
        movement = str(random.choice(list(MOVEMENTS)[: -1 if mix is COMMIT_MIX else None]))
        manoeuvre, arms = str(random.choice(list(MANOEUVRES), p=manoeuvres)), MOVEMENTS[movement]
        course, straight = roads.course(junction, arms), roads.course(junction, "we")
        factor, other_factor = random.uniform(0.8, 1.1, 2)
        speed, other_speed = (
            factor * roads.speed_limit(junction, arms[0]),
            other_factor * roads.speed_limit(junction, "w"),
        )
        braking = random.uniform(4.0, 5.0) if behaviour == "stops late" else random.uniform(2.5, 4.5)
        acceleration, start_m = random.uniform(1.8, 3.0), speed * random.uniform(5.5, 7.5)
        halts = behaviour in ("overlooks", "takes a gap") and movement != "turn across"
        turn_speed = min(speed, factor * roads.map.courses[course]["turn_speed"])
        meets_s = _travel_s(start_m, roads.meeting_m(course, straight), speed, turn_speed, braking, acceleration, halts)
        arrives_s = meets_s + random.uniform(*mix[behaviour][1:])
        rows.append(
            {
                "junction": junction,
                "start_s": number // roads.count * WAVE_S,
                "behaviour": behaviour,
                "violation": violation,
                "movement": movement,
                "manoeuvre": manoeuvre,
                "course": course,
                "other_course": roads.course(junction, MANOEUVRES[manoeuvre]),
                "factor": factor,
                "braking": braking,
                "acceleration": acceleration,
                "start_m": start_m,
                "other_factor": other_factor,
                "other_braking": random.uniform(2.5, 4.5),
                "other_start_m": other_speed * arrives_s - roads.meeting_m(straight, course),
                "other_halt_m": random.uniform(2.0, 25.0),
                "meets_s": meets_s,
            }
        )
    return pd.DataFrame(rows)


def _travel_s(
    start_m: float, meeting_m: float, speed: float, turn_speed: float, braking: float, acceleration: float, halts: bool
) -> float:
    at_line = 0.0 if halts else turn_speed
    to_line_s = start_m / speed + (speed - at_line) ** 2 / (2 * braking * speed)
    if not halts:
        return to_line_s + meeting_m / turn_speed
    return to_line_s + math.sqrt(2 * meeting_m / (acceleration * (1 - _DAWDLING / 2)))


def scenario_of(roads: Roads, encounters: pd.DataFrame, seed: int, settings: Mapping[str, Any]) -> Scenario:
    """Encounter n has the vehicles `yielder.n` and `other.n`. Nobody in SUMO reacts to a violator."""
    traffic: list[Element] = []
    for number, each in zip(encounters.index, encounters.to_dict("records"), strict=True):
        arms = MOVEMENTS[each["movement"]]
        traffic += _vehicle(f"yielder.{number}", each, arms, each["start_m"], each["factor"], each["braking"])
        style = each["other_start_m"], each["other_factor"], each["other_braking"]
        traffic += _vehicle(f"other.{number}", each, MANOEUVRES[each["manoeuvre"]], *style)
        if each["manoeuvre"] == "brake":
            lane = f"w{each['junction']}in_0"
            traffic[-1].append(Element("stop", lane=lane, endPos=f"{-each['other_halt_m']:.2f}", duration="6"))
    write_xml(roads.folder / "encounters.rou.xml", "routes", traffic)
    files = [Element("net-file", value="roads.net.xml"), Element("route-files", value="encounters.rou.xml")]
    violators = {f"yielder.{number}": kind for number, kind in encounters["violation"].items() if kind}
    fixed = {
        "map": str(write_xml(roads.folder / "encounters.sumocfg", "configuration", files)),
        "step": 0.1,
        "duration": float(encounters["start_s"].max()) + WAVE_S,
        "seed": seed,
        "roadside": {"placement": "none"},
        "violations": {"vehicles": violators, "noticed_after_s": WAVE_S},
        "sumo": {"wreck_s": 0, "args": ["--collision.check-junctions", "true"]},
    }
    return build_settings(Scenario, QUIET | fixed, settings)


def _vehicle(
    name: str, each: Mapping[Any, Any], arms: str, start_m: float, factor: float, braking: float
) -> list[Element]:
    style = {"accel": each["acceleration"], "decel": braking, "sigma": _DAWDLING, "speedFactor": factor, "speedDev": 0}
    places = {"depart": each["start_s"], "departPos": -start_m, "arrivalPos": _EXIT_M}
    vehicle = Element("vehicle", {key: f"{value:.2f}" for key, value in places.items()}, id=name, type=name)
    vehicle.attrib |= {"departSpeed": "desired", "insertionChecks": "none"}
    vehicle.append(Element("route", edges=f"{arms[0]}{each['junction']}in {arms[1]}{each['junction']}out"))
    return [Element("vType", {key: f"{value:.3f}" for key, value in style.items()}, id=name), vehicle]
