"""The scenario key `map`, and how whatever it names becomes a SUMO configuration."""

import os
import shutil
from pathlib import Path
from typing import Annotated, Any, Literal
from xml.etree.ElementTree import Element

from pydantic import BeforeValidator, Discriminator, PlainSerializer, Tag
from sumolib.miscutils import parseTime

from roadcast.base.errors import InputError
from roadcast.base.settings import InputPath, Settings
from roadcast.maps.cache import cached
from roadcast.maps.demand import ROUTES, DemandSettings, generate_demand
from roadcast.maps.generated import Grid, Motorway
from roadcast.maps.importers import BUILDINGS, NETWORK, format_of, import_opendrive, import_osm
from roadcast.maps.sumo_tools import files_in, read_configuration, sumo_home
from roadcast.maps.xml_files import write_xml, xml_elements

__all__ = ["DemandSettings", "Grid", "MapFile", "MapSource", "Motorway", "prepare_map"]

CONFIGURATION = "map.sumocfg"
_TRAFFIC = {"vehicle", "trip", "flow", "person", "personFlow", "container", "containerFlow", "calibrator", "include"}


def sumo_tools_folder() -> Path:
    return sumo_home().resolve() / "tools"


def _expand(value: Any) -> Any:
    shipped = isinstance(value, str) and value.startswith("sumo:")
    return sumo_tools_folder() / value.removeprefix("sumo:") if shipped else value


def _shorten(path: Path) -> str:
    tools = sumo_tools_folder()
    return f"sumo:{path.relative_to(tools).as_posix()}" if path.is_relative_to(tools) else str(path)


MapPath = Annotated[InputPath, BeforeValidator(_expand), PlainSerializer(_shorten, when_used="json")]


class MapFile(Settings):
    """A `.net.xml`, OpenStreetMap or OpenDRIVE file, with choices for its import."""

    kind: Literal["import"] = "import"
    """Selects this form of map."""
    file: MapPath
    """The map."""
    left_hand: bool | None = None
    """Whether traffic keeps left. By default the file decides; see docs/maps.md."""
    buildings: InputPath | None = None
    """A SUMO polygon file, in place of the buildings that the map has."""
    netconvert: tuple[str, ...] = ()
    """More options for netconvert. They take the place of ours that have the same name."""


def _complete(value: Any) -> Any:
    if value in ("grid", "motorway"):
        return {"kind": value}
    return {"kind": "import"} | value if isinstance(value, dict) and "file" in value else value


MapSource = Annotated[
    Annotated[MapPath, Tag("a file")] | Annotated[Grid | Motorway | MapFile, Discriminator("kind"), Tag("a mapping")],
    Discriminator(lambda value: "a mapping" if isinstance(value, dict | Settings) else "a file"),
    BeforeValidator(_complete),
]


def prepare_map(source: MapSource, demand: DemandSettings, duration_s: float, seed: int) -> Path:
    """A `.sumocfg` for the map. One with traffic of its own is returned as it is; any other is made in the cache."""
    own = read_configuration(source) if isinstance(source, Path) and format_of(source) == "configuration" else {}
    if isinstance(source, Path) and _has_traffic(own):
        if demand != DemandSettings():
            raise InputError(f"{source.name} has its own traffic, so demand does not apply. SUMO's --scale changes it")
        return source
    network, additional = prepare_roads(source)

    def build(folder: Path) -> None:
        def listed(files: list[Path]) -> str:
            # Relative within the cache, so that its own path may hold a comma, which separates SUMO's file names.
            return ",".join(os.path.relpath(f, folder) if f.is_relative_to(folder.parent) else str(f) for f in files)

        if not demand.routes:
            generate_demand(network, demand, begin_s, duration_s, seed, folder)
        files = {"net-file": [network], "route-files": [*demand.routes] or [folder / ROUTES]}
        files |= {"additional-files": additional} if additional else {}
        options = own | {name: listed(paths) for name, paths in files.items()}
        write_xml(folder / CONFIGURATION, "configuration", [Element(name, value=v) for name, v in options.items()])

    begin_s = parseTime(own.get("begin", "0"))
    traffic = [demand] if demand.routes else [demand, float(duration_s), seed]
    return cached("scenario", [own, network, str(network), str(additional), *traffic], build) / CONFIGURATION


def _has_traffic(options: dict[str, str]) -> bool:
    if "route-files" in options or "load-state" in options:
        return True
    additional = files_in(options.get("additional-files", ""))
    return any(element.tag in _TRAFFIC for path in additional for element in xml_elements(path))


def prepare_roads(source: MapSource) -> tuple[Path, list[Path]]:
    """The map's SUMO network and additional files, without generating any traffic."""
    if isinstance(source, Grid | Motorway):
        folder = cached("map", [source], source.build)
        return folder / NETWORK, sorted(folder.glob(BUILDINGS))
    chosen = MapFile(file=source) if isinstance(source, Path) else source
    form = format_of(chosen.file)
    if form == "configuration":
        if isinstance(source, MapFile):
            raise InputError(f"a SUMO configuration is used as it is. Write `map: {chosen.file.name}`")
        options = read_configuration(chosen.file)
        if "net-file" not in options:
            raise InputError(f"{chosen.file} names no net-file")
        return Path(options["net-file"]), files_in(options.get("additional-files", ""))
    buildings = [chosen.buildings] if chosen.buildings else []
    if form == "network":
        if chosen.left_hand is not None or chosen.netconvert:
            raise InputError(f"{chosen.file.name} is a finished SUMO network: left_hand and netconvert do not apply")
        return chosen.file, buildings

    def build(folder: Path) -> None:
        # netconvert splits file names at commas.
        copy = Path(shutil.copyfile(chosen.file, folder / f"source{chosen.file.suffix}"))
        {"osm": import_osm, "opendrive": import_opendrive}[form](copy, chosen.left_hand, chosen.netconvert, folder)
        copy.unlink()

    folder = cached("map", [chosen.file, chosen.left_hand, chosen.netconvert], build)
    return folder / NETWORK, buildings or sorted(folder.glob(BUILDINGS))
