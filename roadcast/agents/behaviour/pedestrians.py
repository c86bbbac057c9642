"""Open ground as terrain: a place is a cell, and its features come from the other people in the scene."""

import io
import re
from collections.abc import Callable, Mapping
from functools import cached_property
from math import gcd
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter

from roadcast.agents.behaviour.terrain import Demonstration, Terrain, feature_table
from roadcast.base.arrays import Bools, Floats, Ints
from roadcast.base.errors import InputError
from roadcast.base.files import read_text
from roadcast.base.user_csv import CsvColumn, read_csv

CELL_M = 0.4
MOST_CELLS = 22_500
_MOST_MOVES = 10_000_000  # of all journeys together, each of which holds its own features
_PERIOD_S = 0.4
_LEAST_JOURNEY_M = 2.0
_STEPS = [(i, j) for i in range(-2, 3) for j in range(-2, 3) if gcd(i, j) == 1]  # sixteen directions
_COLUMNS = {
    "time_s": CsvColumn(float, ("time", "t")),
    "person": CsvColumn(str, ("id", "pedestrian")),
    "x": CsvColumn(float, ("x_m",)),
    "y": CsvColumn(float, ("y_m",)),
}


class Scene:
    """People's tracks, from a table with the columns time_s, person, x and y (metres)."""

    def __init__(self, table: pd.DataFrame) -> None:
        table = table.sort_values(["person", "time_s"]).assign(beat=lambda t: np.floor(t["time_s"] / _PERIOD_S + 1e-6))
        table = table.drop_duplicates(["person", "beat"])
        self.time_s, self.points = table["time_s"].to_numpy(float), table[["x", "y"]].to_numpy(float)
        self.person: Ints = pd.factorize(table["person"])[0]
        if not len(table) or not np.isfinite(np.column_stack([self.time_s, self.points])).all():
            raise InputError("a scene needs tracks, with a finite time, x and y in each row")
        moved = table.groupby("person")[["x", "y", "time_s"]].diff().to_numpy(float)
        self.velocity: Floats = np.nan_to_num(moved[:, :2] / moved[:, 2:])
        self._corner = self.points.min(axis=0) - CELL_M
        size = np.ceil(np.ptp(self.points, axis=0) / CELL_M) + 3
        if size.prod() > MOST_CELLS:
            across = " by ".join(f"{metres:.0f}" for metres in np.ptp(self.points, axis=0))
            raise InputError(
                f"the scene spans {across} m; the limit is {MOST_CELLS * CELL_M**2:.0f} m2. Is it in metres?"
            )
        self.shape = int(size[0]), int(size[1])
        cells = np.indices(self.shape).reshape(2, -1).T
        ends = cells[:, None] + _STEPS
        origin, step = np.nonzero(((ends >= 0) & (ends < self.shape)).all(axis=2))
        self.centres: Floats = self._corner + CELL_M * cells
        target = np.ravel_multi_index(tuple(ends[origin, step].T), self.shape).astype(np.int64)
        self.strides: Floats = self.centres[target] - self.centres[origin]
        self.terrain = Terrain(origin, target, np.hypot(*self.strides.T), list(self.centres[:, None]))

    @classmethod
    def read(cls, path: str | Path) -> Self:
        """A CSV file with the columns above, an `obsmat.txt` of the ETH and UCY sets, or PeTrack's text format."""
        path = Path(path)
        if path.suffix.lower() == ".csv":
            return cls(read_csv(path, _COLUMNS))
        text = read_text(path, 200)
        try:
            table = pd.read_csv(io.StringIO(text), sep=r"\s+", comment="#", header=None, dtype=float)
        except ValueError as error:
            raise InputError(f"{path} is not a table of numbers: {error}") from None
        rate = re.search(r"^\s*#.*framerate:?\s*([1-9][\d.]*)", text, re.IGNORECASE | re.MULTILINE)
        if table.shape[1] == 8:  # frame, id, x, z, y and their rates; 2.5 rows a second for each person
            frames = table[0].sort_values().groupby(table[1]).diff().median()
            columns = [table[0] * _PERIOD_S / frames, table[1], table[2], table[4]]
        elif rate and table.shape[1] in (4, 5):  # id, frame, x, y, z
            unit = 0.01 if re.search(r"\bx/cm\b", text, re.IGNORECASE) else 1.0
            columns = [table[1] / float(rate[1].rstrip(".")), table[0], table[2] * unit, table[3] * unit]
        else:
            raise InputError(f"{path} has neither the 8 columns of an obsmat.txt nor PeTrack's '# framerate:' line")
        return cls(pd.DataFrame(dict(zip(_COLUMNS, columns, strict=True))))

    def journeys(self, features: "WalkingFeatures | None" = None, most: int = 250) -> list[Demonstration]:
        """Of the people who end at least 2 m from where they began, at most `most`, and fewer in a large scene."""
        features, found = features or WALKING_FEATURES, []
        most = min(most, _MOST_MOVES // len(self.strides))
        first = np.flatnonzero(np.diff(self.person, prepend=-1))
        last = np.append(first[1:], len(self.person)) - 1
        walkers = np.flatnonzero(np.hypot(*(self.points[last] - self.points[first]).T) >= _LEAST_JOURNEY_M)
        for person in walkers[np.linspace(0, len(walkers) - 1, min(most, len(walkers))).astype(int)]:
            walk = Walk(self, self.person == person)
            table = feature_table(features, walk, len(self.strides)) * self.terrain.length_m[:, None]
            observed = self.points[walk.own]
            found.append(Demonstration(self.terrain, tuple(features), table, self._follow(observed), observed))
        return found

    def cell(self, points: Floats) -> Ints:
        return np.asarray(np.rint((points - self._corner) / CELL_M).astype(np.int64) @ (self.shape[1], 1))

    def _follow(self, observed: Floats) -> Ints:
        """The path that keeps closest to a track. The track's own cells would zigzag, which nobody meant to do."""
        aside = _distance_from(observed, (self.centres[self.terrain.origin] + self.strides / 2))
        path = self.terrain.cheapest(self.terrain.length_m * (1 + (aside / CELL_M) ** 2), *self.cell(observed[[0, -1]]))
        assert path is not None
        return path


class Walk:
    """What a feature is computed from: the ends and times of one person's journey, and everybody else's tracks."""

    def __init__(self, scene: Scene, own: Bools) -> None:
        self.scene, self.own = scene, own
        self.ends = scene.points[own][[0, -1]]
        start_s, end_s = scene.time_s[own][[0, -1]]
        self.earlier = scene.time_s < start_s
        self.meanwhile = ~own & ~self.earlier & (scene.time_s <= end_s)
        self.duration_s = max(end_s - start_s, _PERIOD_S)

    def field(self, samples: Bools, values: Floats, spread_m: float) -> Floats:
        """For each move, the sum of these samples' values over time, per square metre around it."""
        scene = self.scene
        sums = np.bincount(scene.cell(scene.points[samples]), values[samples], len(scene.centres)).reshape(scene.shape)
        smooth = gaussian_filter(sums * _PERIOD_S / CELL_M**2, spread_m / CELL_M, mode="constant").ravel()
        return np.asarray(smooth[scene.terrain.origin] + smooth[scene.terrain.target]) / 2

    @cached_property
    def speed(self) -> Floats:
        return np.asarray(np.hypot(*self.scene.velocity.T))

    def not_followed(self, samples: Bools) -> Floats:
        """1 where none of these people walked in a move's direction, falling towards 0 where many did."""
        scene, found = self.scene, np.empty(len(self.scene.strides))
        heading = scene.velocity / np.maximum(self.speed, 1e-9)[:, None]
        for step in _STEPS:
            alike = np.maximum(heading @ step / np.hypot(*step), 0) ** 16
            moves = np.abs(scene.strides / CELL_M - step).sum(axis=1) < 0.5
            found[moves] = self.field(samples, self.speed * alike, 0.6)[moves]
        return 1 / (1 + found / max(found.mean(), 0.05))


def _distance_from(line: Floats, points: Floats) -> Floats:
    return np.asarray(shapely.distance(shapely.LineString(line), shapely.points(points)))


def _untrodden(walk: Walk) -> Floats:
    footfall = walk.field(walk.earlier, walk.speed, 0.4)
    return 1 / (1 + footfall / max(0.3 * footfall.mean(), 0.05))


def _off_line(walk: Walk) -> Floats:
    aside = _distance_from(walk.ends, walk.scene.centres) ** 2
    return (aside[walk.scene.terrain.origin] + aside[walk.scene.terrain.target]) / 2


type WalkingFeatures = Mapping[str, Callable[[Walk], ArrayLike]]

WALKING_FEATURES: WalkingFeatures = {
    "length": lambda walk: 1.0,
    "off_line": _off_line,
    "untrodden": _untrodden,
    "unusual_direction": lambda walk: walk.not_followed(walk.earlier),
    "standing_people": lambda walk: (
        walk.field(walk.meanwhile, np.where(walk.speed < 0.3, 1.0, 0.0), 0.4) / walk.duration_s
    ),
    "against_flow": lambda walk: walk.not_followed(walk.meanwhile),
}
"""Each gives a cost per metre for each move."""
