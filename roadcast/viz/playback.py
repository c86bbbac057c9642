"""A finished run, read from its folder. It needs neither SUMO nor the map."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import shapely

from roadcast.base.arrays import Floats
from roadcast.base.errors import InputError
from roadcast.cosim.arbiter import Stop
from roadcast.cosim.events import UnitOutage
from roadcast.experiments.results import Result
from roadcast.infrastructure.watching import REGIONS_NAME
from roadcast.maps.regions import read_regions
from roadcast.viz.journal import TABLES, Journal
from roadcast.viz.looks import CAR_M, Mark, looks_of
from roadcast.viz.scene import Scene
from roadcast.viz.source import Followed, ShownEvent, Source

WARNED_FOR_S = 20.0
"""A run records when a warning arrived, but not when it was forgotten."""
_SIZES = np.array([CAR_M, (1.6, 0.7), (0.5, 0.5), (12.0, 2.5)])  # by kind; a run does not record them
_ALARM_S = 2.0
_FASTEST = 100.0  # m/s; a longer jump is a teleport


class Trajectories:
    """Reads only the row groups of the moment, so a long run needs no more memory than a short one."""

    def __init__(self, path: Path) -> None:
        # A run that was killed has a folder of files in place of the one.
        files = sorted(path.glob("[!.]*.parquet")) if path.is_dir() else [path]
        self._groups: list[tuple[Path, int]] = []
        self._times_in: list[Floats] = []
        for file in files:
            with pq.ParquetFile(file) as opened:
                for group in range(opened.num_row_groups):
                    if len(times := np.unique(opened.read_row_group(group, ["time_s"])["time_s"])):
                        self._groups.append((file, group))
                        self._times_in.append(times)
        self.times = np.unique(np.concatenate([np.empty(0), *self._times_in]))
        self.numbers: dict[str, int] = {}
        self._group, self._sample = lru_cache(4)(self._read_group), lru_cache(4)(self._read_sample)

    def at(self, time_s: float, period_s: float) -> pd.DataFrame:
        """Everyone of the last sample, moved on towards the next. The index is `numbers`."""
        place = max(int(np.searchsorted(self.times, time_s + 1e-6)) - 1, 0)
        before, since_s = self._sample(place), time_s - self.times[place]
        if not -1e-6 <= since_s < 2 * period_s:
            return before[:0]
        if place + 1 == len(self.times):
            return before
        span_s, moved = self.times[place + 1] - self.times[place], ["x", "y", "heading"]
        start = before[moved].to_numpy()
        change = np.nan_to_num(self._sample(place + 1)[moved].reindex(before.index).to_numpy() - start)
        change[:, 2] = (change[:, 2] + np.pi) % (2 * np.pi) - np.pi
        change[np.hypot(change[:, 0], change[:, 1]) > _FASTEST * span_s] = 0
        x, y, heading = (start + change * since_s / span_s).T
        return before.assign(x=x, y=y, heading=heading)

    def _read_group(self, group: int) -> pd.DataFrame:
        file, number = self._groups[group]
        with pq.ParquetFile(file) as opened:
            table: pd.DataFrame = opened.read_row_group(number).to_pandas()
        return table

    def _read_sample(self, place: int) -> pd.DataFrame:
        time_s = self.times[place]
        groups = [self._group(group) for group, times in enumerate(self._times_in) if times[0] <= time_s <= times[-1]]
        sample = pd.concat([group[group["time_s"] == time_s] for group in groups]).drop_duplicates("vehicle")
        numbers = [self.numbers.setdefault(name, len(self.numbers)) for name in sample["vehicle"].tolist()]
        return pd.DataFrame(sample.set_axis(numbers))


class Playback(Source):
    mode = "playback"
    end_s: float

    def __init__(self, folder: Path) -> None:
        result = Result(folder)
        if not {"scenery", "trajectories"} <= set(result.tables):
            raise InputError(f"{folder} is not the folder of a single run: it has no scenery and trajectories")
        self.scenario, self.journal = result.scenario, Journal()
        try:
            self._trajectories = Trajectories(folder / "trajectories.parquet")
            for name in set(TABLES) & set(result.tables):
                self.journal.load(name, result.table(name))
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"a table in {folder} is damaged: {error}") from None
        if not len(self._trajectories.times):
            raise InputError(f"{folder} has no trajectories to play. Was record.trajectory_period_s null?")
        regions = folder / REGIONS_NAME
        self.scene = Scene(self.journal["scenery"], read_regions(regions) if regions.exists() else None)
        self._events = list(map(ShownEvent, self.scenario.events, self.scene.shapes("event")))
        self._period_s = max(self.scenario.record.trajectory_period_s or 0, self.scenario.step or 0)
        self.step_s, self.end_s = 0.1, float(self._trajectories.times[-1])
        self.seek(max(self.action_from_s, float(self._trajectories.times[0])))

    def seek(self, time_s: float) -> None:
        self.time_s = round(min(max(time_s, 0.0), self.end_s), 3)

    def step(self) -> None:
        self.seek(self.time_s + self.step_s)

    def users(self) -> Floats:
        now, users = self.time_s, self._now()
        takeovers, wrecks = self.journal["takeovers"].rows(now), self._wrecks()
        orders = self.journal["commands"].rows(now, command="stop")
        stops = dict(zip(orders["vehicle"], orders["value"], strict=True))
        marked: dict[Mark, Iterable[str]] = {
            Mark.WARNED: self.journal["warning_receptions"].rows(now, now - WARNED_FOR_S)["station"],
            Mark.TAKEOVER: takeovers["vehicle"][takeovers["end_s"] > now],
            Mark.WRECKED: wrecks,
            Mark.PULLING_OVER: [name for name, how in stops.items() if how == Stop.PULL_OVER],
            Mark.EMERGENCY_STOP: [name for name, how in stops.items() if how == Stop.EMERGENCY],
            Mark.JUNCTION_ALARM: self.journal["intersection_alarms"].rows(now, now - _ALARM_S)["vehicle"],
        }
        numbers, marks = self._trajectories.numbers, np.zeros(len(users))
        for mark, names in marked.items():
            marks[np.isin(users.index, [numbers.get(name, -1) for name in names])] += mark
        kind, level = users["kind"].to_numpy(), users["level"].to_numpy()
        return np.column_stack([users.index, users[["x", "y", "heading"]], _SIZES[kind], looks_of(kind, level), marks])

    def name_of(self, number: int) -> str | None:
        return next((name for name, known in self._trajectories.numbers.items() if known == number), None)

    def follow(self, name: str) -> Followed | None:
        users, number = self._now(), self._trajectories.numbers.get(name, -1)
        if number not in users.index:
            return None
        values = {str(column): value for column, value in users.loc[number].items()}
        if choice := self.journal["level_changes"].rows(self.time_s, vehicle=name).last():
            values |= {"level_scores": [choice[f"score_{level}"] for level in (2, 3, 4)], "has_sensors": True}
            values["chosen_level"] = choice["to_level"]
        if action := self.journal["actions"].rows(self.time_s, vehicle=name).last():
            values["utilities"] = [value for column, value in action.items() if column.startswith("utility_")]
            values |= {"threat_level": action["threat_level"], "action": action["action"]}
        return Followed(number, values)

    def events(self) -> Sequence[ShownEvent]:
        return self._events

    def units_off(self) -> list[str]:
        return [
            name
            for event, shape in self._events
            if isinstance(event, UnitOutage) and event.is_active(self.time_s)
            for name, (x, y) in zip(self.scene.unit_names, self.scene.units, strict=True)
            if name in (event.units or (name,)) and (not event.place or shapely.intersects_xy(shape, x, y))
        ]

    def _now(self) -> pd.DataFrame:
        return self._trajectories.at(self.time_s, self._period_s)

    def _wrecks(self) -> list[str]:
        crashes = self.journal["collisions"].rows(self.time_s, self.time_s - self.scenario.sumo.wreck_s)
        return [*crashes["collider"], *crashes["victim"]]
