"""Writes a pair of maps that match, one for SUMO and one for CARLA, and a scenario that uses them."""

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from roadcast.base.errors import InputError
from roadcast.base.files import read_text
from roadcast.base.settings import Settings
from roadcast.cosim.carla.link import Link
from roadcast.cosim.carla.maps import Alignment, align, refuse_misfit, to_opendrive
from roadcast.cosim.carla.settings import CarlaSettings
from roadcast.experiments.scenario import DEFAULT_DURATION_S, Scenario
from roadcast.experiments.yaml_input import build_settings
from roadcast.maps.demand import ROUTES, generate_demand
from roadcast.maps.importers import NETWORK, format_of
from roadcast.maps.network import Network
from roadcast.maps.sources import prepare_roads

OPENDRIVE = "map.xodr"
_LARGEST_MB = 500


class _ServerOnly(Settings):
    carla: CarlaSettings


def server_settings(host: str, port: int, overrides: Mapping[str, Any]) -> CarlaSettings:
    """`overrides` has the keys of a scenario, such as `carla.timeout_s`."""
    return build_settings(_ServerOnly, {"carla": {"host": host, "port": port}}, overrides).carla


def convert(source: str, out: Path, host: str | None, port: int, overrides: Mapping[str, Any]) -> Alignment:
    """`source` is a town of the server at `host`, or without a host whatever can be run."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} already holds files. Name a new folder")
    with tempfile.TemporaryDirectory(prefix="roadcast-") as temporary:
        draft, world = Path(temporary), "generate"
        if host:
            own = {key: value for key, value in overrides.items() if key.startswith("carla.")}
            world = _fetch_town(server_settings(host, port, own), source, draft / OPENDRIVE)
        scenario = Scenario.load(draft / OPENDRIVE if host else source, overrides)
        network = Network(prepare_roads(scenario.map)[0])
        file = scenario.map if isinstance(scenario.map, Path) else None
        if file and format_of(file) == "opendrive":
            opendrive, world = read_text(file, _LARGEST_MB), world if host else "current"
        else:
            opendrive = to_opendrive(network)
        with Link(scenario.carla) as link:
            link.call("parse_map", opendrive, patience_s=scenario.carla.load_timeout_s)
            alignment = align(link, network, opendrive)
        refuse_misfit(alignment, scenario.carla.alignment_m, Path(source).name, converted=True)

        (draft / OPENDRIVE).write_text(opendrive, "utf-8")
        net_file = shutil.copyfile(network.path, draft / (NETWORK + ".gz" * (network.path.suffix == ".gz")))
        duration = scenario.duration or DEFAULT_DURATION_S
        routes = [str(path) for path in scenario.demand.routes]
        if not routes:
            generate_demand(net_file, scenario.demand, 0.0, duration, scenario.seed, draft)
        settings = {"format": 1, "map": net_file.name, "demand": {"routes": routes or [ROUTES]}, "duration": duration}
        settings["carla"] = {"host": host or "localhost", "port": port, "world": world}
        (draft / "scenario.yaml").write_text(yaml.safe_dump(settings, sort_keys=False), "utf-8")
        try:
            out.mkdir(parents=True, exist_ok=True)
            for made in draft.iterdir():
                shutil.copyfile(made, out / made.name)
        except OSError as error:
            raise InputError(f"cannot write to {out}: {error}") from None
    return alignment


def _fetch_town(settings: CarlaSettings, town: str, file: Path) -> str:
    """Returns the value of `carla.world` that brings it back."""
    with Link(settings) as link:
        link.connect()
        if town.lower() != "current":
            link.load("load_town", town)
        name, opendrive = link.load("read_map")
        known = name in link.call("towns")
    file.write_text(opendrive, "utf-8")
    return str(name) if known else "current"
