"""The folder that every command writes: how it is claimed, summarised and read back."""

import json
import math
import platform
import re
from collections.abc import Mapping
from datetime import datetime
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import yaml

from roadcast.base.errors import InputError
from roadcast.base.files import replacing
from roadcast.experiments.tables import FORMAT

if TYPE_CHECKING:
    from roadcast.experiments.scenario import Scenario

SUMMARY = "summary.json"
SCENARIO = "scenario.yaml"
REPORT = "report.html"
HEADLINES = {
    "vehicles_departed": "Vehicles that set off",
    "vehicles_arrived": "Vehicles that arrived",
    "automated_km": "Kilometres at level 3 or 4",
    "impaired_automated_km": "... of which with impaired sensors",
    "frames_sent": "Radio frames sent",
    "frames_received": "Receptions of them",
    "alerts_raised": "Alerts raised by the monitor",
    "takeover_requests": "Take-over requests",
    "reroutes": "Detours taken",
    "collisions": "Collisions",
    "hard_brakings": "Hard brakings",
    "mean_delay_s": "Mean delay of a trip (s)",
    "trips_unfinished": "Trips still under way at the end",
    "trips_not_started": "Trips that found no room to start",
}


def file_stem(name: str) -> str:
    """A scenario's name, made safe to be a part of a file's name."""
    return re.sub(r"[^\w-]", "-", name)[:60]


def default_folder(name: str) -> Path:
    return Path("runs") / f"{file_stem(name)}-{datetime.now():%Y%m%d-%H%M%S-%f}"[:-3]


def claim_folder(out: Path) -> Path:
    """Make the folder for a result. Nothing is ever overwritten."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        if any(out.iterdir()):
            raise InputError(f"{out} is not empty. Name a new folder, or remove this one")
    except OSError as error:
        raise InputError(f"cannot write to {out}: {error.strerror}") from None
    return out


@cache
def _versions() -> dict[str, str]:
    packages = ("roadcast", "eclipse-sumo", "mesa", "numpy", "numba")
    return {"python": platform.python_version()} | {package: version(package) for package in packages}


def write_summary(folder: Path, metrics: Mapping[str, Any], timing: Mapping[str, float], **more: Any) -> None:
    summary = {"format": FORMAT, **more, "versions": _versions(), "timing": timing, "metrics": metrics}
    with replacing(folder / SUMMARY) as draft:
        draft.write_text(json.dumps(_plain(summary), indent=2) + "\n", "utf-8")


def _plain(value: Any) -> Any:
    """JSON has no NumPy types and no NaN."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


class Result:
    """A run's folder, read back."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        try:
            self.summary: dict[str, Any] = json.loads((self.folder / SUMMARY).read_bytes())
            newer = self.summary["format"] > FORMAT
        except (OSError, ValueError, KeyError, TypeError):
            raise InputError(f"{folder} is not a run's folder: it has no readable {SUMMARY}") from None
        if newer:
            raise InputError(f"{folder} was written by a newer roadcast (format {self.summary['format']})")

    @property
    def status(self) -> str:
        """`finished`, `interrupted`, `failed`, or `running`, which is also what a killed run is left with."""
        return str(self.summary.get("status", "finished"))

    @property
    def metrics(self) -> dict[str, Any]:
        return dict(self.summary["metrics"])

    @cached_property
    def scenario(self) -> "Scenario":
        """The settings that it ran with. The files that they name need not exist any longer."""
        from roadcast.experiments.scenario import Scenario  # it brings Mesa and Numba, which tables do not need

        settings = yaml.safe_load((self.folder / SCENARIO).read_bytes())
        return Scenario.model_validate(settings, context={"folder": self.folder, "stored": True})

    @property
    def tables(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob("[!.]*.parquet"))

    def table(self, name: str) -> pd.DataFrame:
        if name not in self.tables:
            raise InputError(f"the run has no table {name!r}. It has {', '.join(self.tables)}")
        return pd.read_parquet(self.folder / f"{name}.parquet")
