"""Why a vehicle changed its level: a reason for the tables, and a sentence for its driver."""

from typing import NamedTuple

from roadcast.agents.autonomy.settings import AutonomySettings
from roadcast.v2x.messages import Cause

_ROAD_TYPES = ("a rural road", "a small street", "a town road", "a main town road", "a motorway")
_ROAD_CONDITIONS = ("snow or ice", "poor visibility", "a wet road", "road works", "good conditions")


class Change(NamedTuple):
    before: int
    """-1 at the start of a trip."""
    level: int
    top_level: int
    held_by: str
    """The reason for which it was below its top level, if it was."""
    road_type: int
    road_condition: int
    sensor_health: float
    warning: Cause | None
    warning_m: float


def explain(change: Change, settings: AutonomySettings) -> tuple[str, str]:
    before, level = change.before, change.level
    road, weather = _ROAD_TYPES[change.road_type - 1], _ROAD_CONDITIONS[change.road_condition - 1]
    now = f"Level {level}" if level else "No assistance"
    if before >= 3 > level:
        now = f"Please take over. {now}"
    if 0 <= before < level and change.held_by != "preference":
        return "all clear", f"{now}: the way ahead allows it again."
    lost = change.top_level if before < 0 else before
    if level < lost:
        domain = settings.domains[min(lost, 4) - 2]
        if change.sensor_health < domain.least_sensor_health:
            return "domain: sensor fault", f"{now}: the sensors' self-test is too poor for level {lost}."
        if change.road_condition not in domain.road_conditions:
            return f"domain: {weather.removeprefix('a ')}", f"{now}: level {lost} is not made for {weather}."
        if change.road_type not in domain.road_types:
            return "domain: road type", f"{now}: level {lost} is not made for {road}."
        if cause := change.warning:
            place = f"{change.warning_m:.0f} m ahead" if change.warning_m else "here"
            return f"warning: {cause}", f"{now}: there is a warning of {cause.replace('_', ' ')} {place}."
    reason = "start" if before < 0 and level == change.top_level else "preference"
    return reason, f"{now}: it suits you best on {road}."
