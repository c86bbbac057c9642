"""The public MQTT messages: what vehicles and simulators may send, and the alerts that they get."""

from dataclasses import asdict
from functools import cache
from typing import Annotated, Any, Literal, TypedDict

import numpy as np
import shapely
from pydantic import BaseModel, ConfigDict, Field, StrictInt, ValidationError, create_model, with_config
from shapely.geometry import mapping
from shapely.geometry.base import BaseGeometry

from roadcast.base.draws import key_of
from roadcast.base.errors import InputError
from roadcast.infrastructure.alerts import Alert
from roadcast.infrastructure.monitor import Watch
from roadcast.infrastructure.pipeline.rows import from_rows
from roadcast.maps.area import to_compass
from roadcast.maps.network import Network
from roadcast.maps.region_cutting import approaches
from roadcast.v2x.reports import SENSOR_CLASSES, Reports

MOST_MEGABYTES = 50

_Seconds = Annotated[float, Field(ge=0, le=1e11)]
_Metres = Annotated[float, Field(ge=-1e8, le=1e8)]
_Level = Annotated[int, Field(ge=0, le=5)]


class Malformed(ValueError):
    """The message breaks the schema. The text says where."""


def _optional(kind: Any, default: Any = None) -> Any:
    return Annotated[kind | None if default is None else kind, Field(default=default)]


_STRICT = ConfigDict(extra="forbid", allow_inf_nan=False)
_REPORT = {
    "time_s": _Seconds,
    "received_s": _optional(_Seconds),
    "vehicle": Annotated[StrictInt, Field(ge=0, lt=2**64)] | Annotated[str, Field(min_length=1, max_length=200)],
    "x": _optional(_Metres),
    "y": _optional(_Metres),
    "lon": _optional(Annotated[float, Field(ge=-180, le=180)]),
    "lat": _optional(Annotated[float, Field(ge=-90, le=90)]),
    "heading_deg": Annotated[float, Field(ge=-360, le=360)],
    "speed": Annotated[float, Field(ge=0, le=1000)],
    "objects": _optional(Annotated[float, Field(ge=0, le=1e6)]),
    "level": _optional(_Level, 0),
    "top_level": _optional(_Level),
    "sensor_class": _optional(Annotated[int, Field(ge=0, lt=SENSOR_CLASSES)]),
    "warned": _optional(bool, False),
    "slowed": _optional(bool, False),
}
"""A report is checked as a plain dictionary, which takes far less time than a model."""
_OWN_VALUE = _optional(Annotated[float, Field(ge=-3.4e38, le=3.4e38)])


def _complete(number: int, report: dict[str, Any]) -> None:
    if (report["x"] is None or report["y"] is None) and (report["lon"] is None or report["lat"] is None):
        raise Malformed(f"reports.{number}: it needs x and y, or lon and lat")
    if report["top_level"] is None:
        report["top_level"] = report["level"]
    if report["sensor_class"] is None:
        report["sensor_class"] = int(report["objects"] is not None)
    if isinstance(report["vehicle"], str):
        report["vehicle"] = int(key_of(report["vehicle"]))


class Envelope(BaseModel):
    """Reports from a vehicle."""

    model_config = _STRICT

    format: Literal[1]
    reports: list[Any]


class Batch(Envelope):
    """A simulator's step."""

    sequence: Annotated[int, Field(ge=0)]
    clock_s: _Seconds
    digest: str | None = None
    end: bool = False


class Schema:
    def __init__(self, watch: Watch, network: Network) -> None:
        self._watch, self._network = watch, network
        fields = _REPORT | dict.fromkeys(watch.settings.detector.own_values, _OWN_VALUE)
        report = with_config(_STRICT)(TypedDict("Report", fields))  # type: ignore[operator]
        reports = (list[report], Field(fail_fast=True))  # type: ignore[valid-type]
        self._models = {base: create_model(base.__name__, __base__=base, reports=reports) for base in (Envelope, Batch)}
        self._places = cache(self._place_of)

    def read[M: Envelope](self, kind: type[M], payload: bytes | bytearray) -> tuple[M, Reports]:
        """The message and its reports, whose `received_s` is NaN where it was not given."""
        if len(payload) > MOST_MEGABYTES * 1_000_000:
            raise Malformed(f"it is larger than {MOST_MEGABYTES} MB")
        try:
            message: Any = self._models[kind].model_validate_json(payload)
        except ValidationError as error:
            first = error.errors(include_input=False)[0]
            raise Malformed(": ".join(filter(None, (".".join(map(str, first["loc"]))[:200], first["msg"])))) from None
        rows = message.reports
        for number, row in enumerate(rows):
            _complete(number, row)
        reports = from_rows(rows, self._watch.report_type)
        if len(in_degrees := np.flatnonzero(np.isnan(reports["x"] + reports["y"]))):
            try:
                x, y = self._network.from_lon_lat(*np.array([(rows[i]["lon"], rows[i]["lat"]) for i in in_degrees]).T)
            except InputError as error:
                raise Malformed(str(error)) from None
            if not np.isfinite(x + y).all():
                raise Malformed("lon and lat are not in this map's part of the world")
            reports["x"][in_degrees], reports["y"][in_degrees] = x, y
        return message, reports

    def alert(self, alert: Alert) -> dict[str, Any]:
        return asdict(alert) | self._places(alert.region)

    def _place_of(self, region: int) -> dict[str, Any]:
        area = self._watch.regions.areas[region]
        return {
            "region": self._watch.regions.names[region],
            "heading_deg": None if area.heading is None else float(to_compass(area.heading)),
            "area": self._geometry(area.shape),
            "approaches": self._geometry(approaches(self._network, area, self._watch.settings.approach_m).shape),
        }

    def _geometry(self, shape: BaseGeometry) -> dict[str, Any]:
        if self._network.is_geographic:
            shape = shapely.transform(shape, lambda points: np.column_stack(self._network.to_lon_lat(*points.T)))
        return mapping(shapely.orient_polygons(shape))
