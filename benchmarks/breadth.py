"""Other loads than the city's own, each against SUMO alone on the same traffic. Both sides are whole processes."""

import argparse
from pathlib import Path
from typing import Any

from _timing import roadcast_run, sumo_alone
from city import VEHICLES_ON_3_KM, city

from roadcast import Scenario

JAM = {"map": {"kind": "motorway", "length_m": 4000, "speed_limit_m_s": 5}, "demand": {"vehicles": 1500}}


def app(name: str) -> dict[str, Any]:
    return {"apps": [f"{Path(__file__).resolve().with_name('_apps.py')}:{name}"]}


CASES: dict[str, dict[str, Any]] = {
    "802.11p at 10 Hz": {},
    "802.11p, the standard's triggers": {"radio.beacon_hz": None},
    "802.11p without buildings": {"radio.propagation.buildings": False},
    "LTE-V2X": {"radio.model": "lte-v2x"},
    "simple radio": {"radio.model": "simple"},
    "collective perception": {"radio.cpm.vehicles": True},
    "fog everywhere": {"events": [{"kind": "fog", "visibility_m": 60}]},
    "1 s step": {"step": 1},
    "motorway jam, 10 Hz": JAM,
    "motorway jam, triggers": JAM | {"radio.beacon_hz": None},
    "app: on_step": app("TopSpeed"),
    "app: neighbours() every step": app("SlowNeighbours"),
    "app: detections() every step": app("Detections"),
    "app: a wish every step": app("SpeedWish"),
    "app: on_beacon": app("EveryBeacon"),
}


def traffic_of(scenario: Scenario) -> str:
    return scenario.model_dump_json(include={"map", "demand", "step"})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=40)
    parser.add_argument("--only", default="", metavar="TEXT", help="the cases with this in their name")
    options = parser.parse_args()
    alone_s: dict[str, float] = {}
    print(f"{'seconds of wall time':<34}{'vehicles':>9}{'SUMO':>8}{'roadcast':>10}{'ratio':>8}")
    for name, changes in CASES.items():
        if options.only not in name:
            continue
        roadcast_run(city(100, 12, True, []).changed(changes | {"demand.vehicles": 100}))  # fills the kernel cache
        scenario = city(VEHICLES_ON_3_KM, options.seconds, True, []).changed(changes)
        if (traffic := traffic_of(scenario)) not in alone_s:
            alone_s[traffic] = min(sumo_alone(scenario).wall_s for _ in range(2))
        ours = roadcast_run(scenario)
        counts = f"{ours.output['metrics']['vehicles_peak']:>9,}{alone_s[traffic]:>8.1f}{ours.wall_s:>10.1f}"
        print(f"{name:<34}{counts}{ours.wall_s / alone_s[traffic]:>7.1f}x", flush=True)


if __name__ == "__main__":
    main()
