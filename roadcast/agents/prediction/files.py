"""Users' tracks: lane-relative ones in one table, and GPS drives with labelled lane changes."""

from pathlib import Path

import numpy as np
import pandas as pd

from roadcast.agents.prediction.tracks import LEFT, MANOEUVRES, Track
from roadcast.base.errors import InputError
from roadcast.base.user_csv import CsvColumn, read_csv

_LABELS = "_lane_changes.csv"
_RECORDED_WITHIN_S = 2.0
_TRACK_COLUMNS = {
    "time_s": CsvColumn(float, ("time", "t")),
    "vehicle": CsvColumn(str, ("id",), required=False),
    "offset_m": CsvColumn(float, ("offset",)),
    "lane_width_m": CsvColumn(float, ("width_m", "lane_width")),
    "yaw_deg": CsvColumn(float, required=False),
    "speed": CsvColumn(float, ("speed_m_s",), required=False),
}


def read_tracks(path: str | Path) -> dict[str, Track]:
    """Each vehicle's track from a table with the columns above. Its crossings are where the offset jumps a lane."""
    table = read_csv(Path(path), _TRACK_COLUMNS)
    if table.empty:
        raise InputError(f"{path} has no rows")
    tracks = {}
    for name, rows in table.groupby("vehicle", sort=False) if "vehicle" in table else [("", table)]:
        rows = _in_time(rows, Path(path))
        own = {column: rows[column].to_numpy(float) for column in rows.columns if column != "vehicle"}
        time_s, offset_m, width_m = own["time_s"], own["offset_m"], own["lane_width_m"]
        if (wrong := np.abs(offset_m) > width_m).any():
            raise InputError(f"{path}, line {rows.index[wrong][0]}: the offset must be from the middle of the lane")
        jumps = np.flatnonzero(np.abs(np.diff(offset_m)) > width_m[1:] / 2)
        crossing_s, direction = (time_s[jumps] + time_s[jumps + 1]) / 2, LEFT + (np.diff(offset_m)[jumps] > 0)
        # Noise takes the offset to and fro at a marking: of such a burst only the first of an odd number counts.
        burst = np.flatnonzero(np.diff(crossing_s, prepend=-np.inf) > 1)
        real = burst[np.diff(burst, append=len(jumps)) % 2 == 1]
        yaw = np.radians(own["yaw_deg"]) if "yaw_deg" in own else None
        try:
            tracks[str(name)] = Track(
                time_s, offset_m, width_m, yaw, own.get("speed"), crossing_s[real], direction[real]
            )
        except InputError as error:
            raise InputError(f"{path}, from line {rows.index[0]}: {error}") from None
    return tracks


def read_drives(folder: Path) -> dict[str, list[Track]]:
    """For each `NAME_lane_changes.csv` (t_lc, direction), the tracks `NAME_*.csv` (t, offset to the right)."""
    files = {path.name.lower(): path for path in sorted(folder.iterdir())} if folder.is_dir() else {}
    names = [name.removesuffix(_LABELS) for name in files if name.endswith(_LABELS)]
    if not names:
        raise InputError(f"{folder} must be a folder with NAME{_LABELS} and NAME_DEVICE.csv for each drive")
    drives = {}
    for name in names:
        longer = tuple(f"{other}_" for other in names if other.startswith(f"{name}_"))
        own = [file for file in files if file.startswith(f"{name}_") and not file.startswith(longer)]
        devices = [files[file] for file in own if file.endswith(".csv") and not file.endswith(_LABELS)]
        if not devices:
            raise InputError(f"{files[name + _LABELS]} has no track beside it, such as {name}_gps.csv")
        labels = _read_labels(files[name + _LABELS])
        drives[name] = [_read_drive(path, labels) for path in devices]
    return drives


def _read_labels(path: Path) -> pd.DataFrame:
    labels = read_csv(path, {"t_lc": CsvColumn(float), "direction": CsvColumn(str)}).sort_values("t_lc")
    labels["direction"] = labels["direction"].str.strip().str.lower()
    if len(wrong := labels.index[~labels["direction"].isin(MANOEUVRES[LEFT:])]):
        raise InputError(f"{path}, line {wrong[0]}: the direction must be left or right")
    return labels


def _read_drive(path: Path, labels: pd.DataFrame) -> Track:
    """Lane changes that fall into a gap of the recording are left out."""
    table = read_csv(path, {"time_s": CsvColumn(float, ("t",)), "offset": CsvColumn(float, required=False)})
    if "offset" not in table or table["offset"].count() < 2:
        raise InputError(f"{path} needs a column offset: metres to the right of a line along the road")
    table = _in_time(table.dropna(), path)
    time_s, crossing_s = table["time_s"].to_numpy(float), labels["t_lc"].to_numpy(float)
    following, padded = np.searchsorted(time_s, crossing_s), np.concatenate([[-np.inf], time_s, [np.inf]])
    around = np.column_stack([padded[following], padded[following + 1]])
    recorded = (np.abs(around - crossing_s[:, None]) <= _RECORDED_WITHIN_S).all(axis=1)
    direction = np.array([MANOEUVRES.index(name) for name in labels["direction"]], np.int64)
    offset_m = -table["offset"].to_numpy(float)
    return Track(time_s, offset_m, crossing_s=crossing_s[recorded], direction=direction[recorded])


def _in_time(rows: pd.DataFrame, path: Path) -> pd.DataFrame:
    rows = rows.drop_duplicates().sort_values("time_s", kind="stable")
    if len(twice := rows.index[rows["time_s"].duplicated()]):
        raise InputError(f"{path}, line {twice[0]}: a second position of one vehicle at the same time")
    return rows
