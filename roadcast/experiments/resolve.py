"""Settles what a scenario leaves to its map, and refuses what cannot work, before anything starts."""

from dataclasses import dataclass
from pathlib import Path

from sumolib.miscutils import parseTime

from roadcast.base.errors import InputError
from roadcast.base.files import cache_folder
from roadcast.cosim.clock import Clock, to_ms
from roadcast.experiments.scenario import DEFAULT_DURATION_S, DEFAULT_STEP_S, Scenario
from roadcast.infrastructure.settings import Metric, MonitorSettings
from roadcast.maps.buildings import Buildings, read_buildings
from roadcast.maps.importers import format_of
from roadcast.maps.network import Network
from roadcast.maps.sources import prepare_map
from roadcast.maps.sumo_tools import files_in, read_configuration
from roadcast.v2x.messages import Cause

_SUMO_STEP_S = 1.0


@dataclass(frozen=True)
class Resolved:
    scenario: Scenario
    """With its duration and step filled in."""
    options: dict[str, str]
    """SUMO's options, from the map and `sumo.args`."""
    clock: Clock
    network: Network
    buildings: Buildings


def resolve(scenario: Scenario) -> Resolved:
    configuration = prepare_map(scenario.map, scenario.demand, scenario.duration or DEFAULT_DURATION_S, scenario.seed)
    options = read_configuration(configuration, scenario.sumo.args)
    if "net-file" not in options:
        raise InputError(f"{configuration} names no net-file")
    for path in files_in(",".join(options.get(name, "") for name in ("net-file", "additional-files"))):
        if not path.is_file():
            raise InputError(f"{path}, which the SUMO configuration names, does not exist")

    if scenario.record.emissions:
        # Deterministic, so that no draw is taken from the stream that equips vehicles with SUMO's other devices.
        options |= {"device.emissions.probability": "1", "device.emissions.deterministic": "true"}

    calibrated = isinstance(scenario.map, Path) and format_of(scenario.map) == "configuration"
    step = scenario.step or _seconds(options, "step-length", _SUMO_STEP_S if calibrated else DEFAULT_STEP_S)
    begin, end = _seconds(options, "begin", 0.0), _seconds(options, "end", -1.0)
    duration = scenario.duration or (min(DEFAULT_DURATION_S, end - begin) if end > begin else DEFAULT_DURATION_S)
    if scenario.sumo.args and has_generated_traffic(options):
        own = _seconds(read_configuration(configuration), "begin", 0.0)
        if begin != own:
            raise InputError(f"the generated traffic begins at {own:g} s, so sumo.args cannot move SUMO's begin")
    if to_ms(step) < 1:
        raise InputError(f"SUMO's step-length must be at least 0.001 s, not {step:g}")
    if scenario.warmup >= duration:
        raise InputError(f"warmup ({scenario.warmup:g} s) leaves nothing of the run's {duration:g} s to measure")
    for number, event in enumerate(scenario.events):
        if event.start >= duration:
            raise InputError(f"events.{number} starts at {event.start:g} s, but the run ends at {duration:g} s")

    network = Network(files_in(options["net-file"])[0])
    return Resolved(
        scenario.model_copy(update={"duration": duration, "step": step, "monitor": _monitor_of(scenario)}),
        options,
        Clock(to_ms(step), to_ms(duration), to_ms(scenario.warmup), to_ms(begin)),
        network,
        read_buildings(files_in(options.get("additional-files", "")), network),
    )


def has_generated_traffic(options: dict[str, str]) -> bool:
    return Path(options.get("route-files", "")).is_relative_to(cache_folder())


def _monitor_of(scenario: Scenario) -> MonitorSettings:
    """With CARLA's cameras it also watches their fine detail, which varies far less than a count of objects."""
    monitor, carla = scenario.monitor, scenario.carla
    if not carla.host or not any(rig.camera for rig in carla.sensors) or "fine_detail" in monitor.detector.own_values:
        return monitor
    detail = Metric(name="fine_detail", cause=Cause.SENSORS_DEGRADED)
    return monitor.with_detector(metrics=(*monitor.detector.metrics, detail))


def _seconds(options: dict[str, str], name: str, default: float) -> float:
    try:
        return float(parseTime(options[name])) if name in options else default
    except (ValueError, TypeError):
        raise InputError(f"SUMO's {name} is {options[name]!r}, which is not a time") from None
