"""A scenario: every setting of a run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import Field, field_validator, model_validator

from roadcast.agents.intersection.settings import IntersectionSettings
from roadcast.agents.settings import DecisionSettings
from roadcast.base.errors import InputError
from roadcast.base.settings import NonNegative, Settings
from roadcast.cosim.carla.settings import CarlaSettings
from roadcast.cosim.equipment import FleetSettings
from roadcast.cosim.events import AnyEvent
from roadcast.cosim.faults import FaultSettings
from roadcast.cosim.sumo.settings import SumoSettings
from roadcast.cosim.sumo.violators import ViolationSettings
from roadcast.experiments.apps import AppSettings
from roadcast.experiments.catalogue import built_in_scenarios
from roadcast.experiments.lane_cameras import LaneCameraSettings
from roadcast.experiments.measures import RecordSettings
from roadcast.experiments.yaml_input import build_settings, load_settings
from roadcast.infrastructure.placement import RoadsideSettings
from roadcast.infrastructure.settings import MonitorSettings
from roadcast.maps.sources import DemandSettings, MapSource
from roadcast.sensing.sensors import SensorSettings
from roadcast.v2x.positioning import PositioningSettings
from roadcast.v2x.pseudonyms import PseudonymSettings
from roadcast.v2x.settings import RadioSettings

DEFAULT_DURATION_S = 600.0
DEFAULT_STEP_S = 0.1
_LONGEST_RUN_S = 31 * 86400


class Scenario(Settings):
    format: Literal[1] = 1
    """The version of this file's layout."""
    name: str = "scenario"
    """The title of the report; by default the file's name."""
    description: str = ""
    """A sentence or two for the report."""
    map: MapSource
    """A `.sumocfg`, `.net.xml`, `.osm` or `.xodr` file, or a generated map."""
    demand: DemandSettings = DemandSettings()
    """The traffic on a map that has none of its own."""
    duration: Annotated[float, Field(gt=0, le=_LONGEST_RUN_S)] | None = None
    """Seconds from the map's begin time; by default 600, or to the map's end if that is sooner."""
    warmup: NonNegative = 0.0
    """The first seconds, which are left out of the metrics."""
    step: Annotated[float, Field(ge=0.001, le=10)] | None = None
    """Seconds. By default a `.sumocfg` keeps its own step, to which its traffic is calibrated; otherwise 0.1."""
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 1
    """Decides every random draw, and is SUMO's `--seed`."""
    passive: bool = False
    """Agents sense, talk and decide, but command nothing, and nothing is hidden from SUMO's drivers."""
    fleet: FleetSettings = FleetSettings()
    """Which vehicles are connected and automated."""
    sensors: SensorSettings = SensorSettings()
    """What sensors and drivers can see."""
    faults: FaultSettings = FaultSettings()
    """Vehicles' energy, their self-tests, and help after a breakdown."""
    lane_camera: LaneCameraSettings = LaneCameraSettings()
    """Lane tracking, whose confidence is evidence for CLoAS and can be a metric for the monitor."""
    radio: RadioSettings = RadioSettings()
    """The radio and its messages."""
    roadside: RoadsideSettings = RoadsideSettings()
    """Where road-side units stand."""
    monitor: MonitorSettings = MonitorSettings()
    """The server and its alerts."""
    decisions: DecisionSettings = DecisionSettings()
    """How vehicles and drivers decide."""
    intersections: IntersectionSettings = IntersectionSettings()
    """Risk assessment and intervention at junctions."""
    pseudonyms: PseudonymSettings = PseudonymSettings()
    """When vehicles change the name under which they send."""
    positioning: PositioningSettings = PositioningSettings()
    """How wrong vehicles are about their own pose."""
    violations: ViolationSettings = ViolationSettings()
    """Drivers who break the rules at junctions."""
    events: Annotated[tuple[AnyEvent, ...], Field(max_length=1000)] = ()
    """What happens in the world."""
    apps: tuple[AppSettings, ...] = ()
    """The user's own behaviours."""
    record: RecordSettings = RecordSettings()
    """What is measured and written."""
    sumo: SumoSettings = SumoSettings()
    """How SUMO is started."""
    carla: CarlaSettings = CarlaSettings()
    """The CARLA server, and which of its sensors are used."""

    @field_validator("step")
    @classmethod
    def _in_whole_milliseconds(cls, step: float | None) -> float | None:
        if step is not None and abs(step * 1000 - round(step * 1000)) > 1e-6:
            raise ValueError("SUMO's step is a whole number of milliseconds")
        return step

    @model_validator(mode="before")
    @classmethod
    def _is_no_sweep(cls, values: Any) -> Any:
        if isinstance(values, dict) and "scenario" in values:
            raise ValueError("the key 'scenario' belongs in a sweep file, which `roadcast sweep` runs")
        return values

    @classmethod
    def load(cls, source: str | Path, overrides: Mapping[str, Any] | None = None) -> Self:
        """A built-in name, a scenario file or a map file. `overrides` has dotted keys, like `fleet.automated`."""
        built_in = built_in_scenarios()
        path = built_in.get(str(source), Path(source).expanduser())
        if not path.is_file():
            raise InputError(f"{source} is neither a file nor a built-in scenario ({', '.join(built_in)})")
        if path.suffix.lower() in (".yaml", ".yml"):
            scenario = load_settings(cls, path, overrides)
        else:
            scenario = build_settings(cls, {"map": str(path)}, overrides)
        named = "name" in scenario.model_fields_set
        return scenario if named else scenario.model_copy(update={"name": path.name.split(".")[0]})

    def changed(self, overrides: Mapping[str, Any]) -> Self:
        """A copy with other values for some dotted keys."""
        return build_settings(type(self), self.model_dump(mode="json"), overrides)

    def save(self, path: str | Path) -> None:
        """Write every setting, defaults included."""
        text = yaml.safe_dump(self.model_dump(mode="json"), sort_keys=False, allow_unicode=True)
        Path(path).write_text(text, "utf-8")
