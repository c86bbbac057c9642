"""Drive cycles: generated ones, and users' CSV files."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from roadcast.agents.gearbox.powertrain import SAMPLE_S
from roadcast.base.arrays import Floats
from roadcast.base.errors import InputError
from roadcast.base.user_csv import CsvColumn, read_csv

LONGEST_S = 24 * 3600
TIME = CsvColumn(float, ("time", "t", "t_s", "cycSecs", "seconds", "sec", "secs", "time_sec", "time_seconds"))

_FASTEST = 70.0  # m/s
_SURELY_KM_H = 100.0  # the US cycles reach 80 mph
_SPEED_NAMES = ("speed", "v", "velocity", "vehicle_speed", "target_speed", "cyc", "")
_UNITS = {
    "m/s": (1.0, ("mps", "m/s", "meters_per_second")),
    "km/h": (1 / 3.6, ("km/h", "kph")),
    "mph": (0.44704, ("mph",)),
}
# For each kind of road: the range of cruising speeds in m/s, of cruising times in s, and the chance of a full stop.
ROADS = {
    "town": ((6, 16), (8, 35), 0.45),
    "suburb": ((10, 22), (10, 45), 0.3),
    "country": ((14, 30), (10, 50), 0.1),
    "motorway": ((20, 40), (10, 50), 0.02),
}


class Cycle(NamedTuple):
    name: str
    speed: Floats
    """m/s, every 40 ms."""
    grade: Floats
    """Rise over run, every 40 ms."""


def generate_cycle(road: str, duration_s: float, seed: int) -> Cycle:
    """Lively driving with frequent changes of speed, as in the paper, whose own cycles are not public."""
    (speeds, cruises, stops), rng = ROADS[road], np.random.default_rng(seed)
    times, values = [0.0, 2.0], [0.0, 0.0]
    while times[-1] < duration_s:
        target = 0.0 if values[-1] and rng.random() < stops else rng.uniform(*speeds)
        rate = rng.uniform(0.7, 2.4) * (min(1, 18 / target) if target > values[-1] else 1)
        times.append(times[-1] + abs(target - values[-1]) / rate + 0.1)
        times.append(times[-1] + (rng.uniform(*cruises) if target else rng.uniform(3, 20)))
        values += [target, target * rng.uniform(0.95, 1.05)]
    speed = np.interp(np.arange(0, duration_s, SAMPLE_S), times, values)
    return Cycle(f"{road} {seed}", speed, np.zeros(len(speed)))


def read_cycle(path: Path) -> Cycle:
    """A time column in seconds, a speed column whose heading names its unit, and optionally `grade`."""
    columns = {"time_s": TIME, "speed": CsvColumn(float, _SPEED_NAMES[1:-2], False)}
    for unit, (_, spellings) in _UNITS.items():
        aliases = tuple(f"{name} {spelling}" for name in _SPEED_NAMES for spelling in spellings)
        columns[f"speed ({unit})"] = CsvColumn(float, aliases[:-1] if unit == "m/s" else aliases, False)
    table = read_csv(path, columns | {"grade": CsvColumn(float, ("cycGrade", "slope", "gradient"), False)})
    unit = next((unit for unit in _UNITS if f"speed ({unit})" in table), "")
    if not unit and "speed" not in table:
        raise InputError(f"{path} has no speed column. Head it `speed (m/s)` or `speed (km/h)`")
    if not unit and not table["speed"].max() > _SURELY_KM_H:
        raise InputError(f"{path}: the speed could be in more than one unit. Head it `speed (km/h)`, or m/s or mph")
    speed = table[f"speed ({unit})"] * _UNITS[unit][0] if unit else table["speed"] / 3.6
    grade = table.reindex(columns=["grade"])["grade"].fillna(0.0)
    for bad, cause in (
        (~speed.between(0, _FASTEST), f"the speed is missing, or not between 0 and {_FASTEST * 3.6:.0f} km/h"),
        (table["time_s"].diff() <= 0, "the time does not increase"),
        (grade.abs() > 0.5, "the grade is rise over run, such as 0.05 for 5%"),
    ):
        if bad.any():
            raise InputError(f"{path}, line {bad.idxmax()}: {cause}")
    time = table["time_s"].to_numpy()
    samples = sample_times(time, path)
    return Cycle(path.stem, np.interp(samples, time, speed), np.interp(samples, time, grade))


def sample_times(time: Floats, path: Path) -> Floats:
    if not len(time) or not 1 <= np.ptp(time) <= LONGEST_S:
        raise InputError(f"{path} must last from 1 s to {LONGEST_S // 3600} hours. Its times are read as seconds")
    return np.arange(time.min(), time.max() + SAMPLE_S / 2, SAMPLE_S)
