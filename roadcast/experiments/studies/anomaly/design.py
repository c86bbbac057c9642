"""The study's runs. Both detectors read the same logs with the same windows, and no alert feeds back into traffic."""

from typing import Any, NamedTuple

from roadcast.experiments.scenario import Scenario
from roadcast.experiments.yaml_input import build_settings

FIRST_SEED = 1001
"""The detector's constants were chosen on seeds below 100."""
EVENT_SEEDS, UNDISTURBED_SEEDS = 3, 5
WARMUP_S, EVENT_START_S, EVENT_END_S, EVENT_RUN_S, UNDISTURBED_RUN_S = 300, 330, 480, 540, 1500

ROADS: dict[str, dict[str, Any]] = {
    "motorway": {
        "map": {"kind": "motorway", "length_m": 2400, "lanes": 3, "both_directions": True},
        "demand": {"vehicles": 90},
    },
    "town": {"map": {"kind": "grid", "size_m": 800, "block_m": 200, "lanes": 1}, "demand": {"vehicles": 130}},
}
PLACES: dict[str, dict[str, Any]] = {
    "motorway": {"edge": "eastbound", "from_m": 800, "to_m": 1800},
    "town": {"x": 400, "y": 400, "radius_m": 350},
}
STRENGTHS = {
    "glare": ("strength", (0.3, 0.5, 0.8)),
    "fog": ("visibility_m", (140, 100, 50)),
    "ice": ("grip", (0.3, 0.2, 0.1)),
}
"""From weak to strong."""
_UNRECORDED = {"record": {"trajectory_period_s": None}}


class Case(NamedTuple):
    road: str
    event: str
    """Empty in an undisturbed run."""
    strength: str
    seed: int
    scenario: Scenario


def cases(quick: bool, first_seed: int = FIRST_SEED) -> list[Case]:
    found = []
    for road in ROADS:
        for seed in range(first_seed, first_seed + (1 if quick else UNDISTURBED_SEEDS)):
            found.append(Case(road, "", "", seed, _scenario(road, seed, 600 if quick else UNDISTURBED_RUN_S, [])))
        for kind, (key, strengths) in STRENGTHS.items():
            for strength in strengths[-1:] if quick else strengths:
                event = {"kind": kind, key: strength, "start": EVENT_START_S, "end": EVENT_END_S, "place": PLACES[road]}
                for seed in range(first_seed, first_seed + (1 if quick else EVENT_SEEDS)):
                    found.append(
                        Case(road, kind, f"{key} {strength}", seed, _scenario(road, seed, EVENT_RUN_S, [event]))
                    )
    return found


def _scenario(road: str, seed: int, duration_s: float, events: list[dict[str, Any]]) -> Scenario:
    settings = {"seed": seed, "step": 0.5, "warmup": WARMUP_S, "duration": duration_s, "events": events}
    # Beacons play no part in detection, and the frame-level radio would only make the runs longer.
    parts = {"fleet": {"connected": 1.0, "automated": 0.5}, "monitor": {"warn": False}, "radio": {"model": "simple"}}
    return build_settings(Scenario, {"name": road, **ROADS[road], **settings, **parts, **_UNRECORDED})
