"""OpenStreetMap and OpenDRIVE files into SUMO's formats, through netconvert and polyconvert."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

from roadcast.base.errors import InputError
from roadcast.maps.driving_side import osm_keeps_left
from roadcast.maps.sumo_tools import run_tool, sumo_home
from roadcast.maps.xml_files import write_xml, xml_elements

NETWORK = "map.net.xml"
BUILDINGS = "buildings.poly.xml"

type Format = Literal["configuration", "network", "osm", "opendrive"]

_FORMATS: dict[str, Format] = {
    "configuration": "configuration",
    "sumoConfiguration": "configuration",
    "net": "network",
    "osm": "osm",
    "OpenDRIVE": "opendrive",
}
_OSM_OPTIONS = (
    # The simplifications are those of SUMO's own OpenStreetMap wizard.
    "--geometry.remove",
    "--ramps.guess",
    "--junctions.join",
    "--tls.guess-signals",
    "--tls.discard-simple",
    "--tls.join",
    "--tls.default-type=actuated",
    "--output.street-names",
    "--keep-edges.by-vclass=passenger",
    "--no-turnarounds.except-deadend",
)


def format_of(path: Path) -> Format:
    """Judged by content, since a download from openstreetmap.org or Overpass may have any name."""
    if path.suffix.lower() == ".pbf":
        raise InputError(f"SUMO cannot read {path.name}. Convert it to XML first: osmium cat {path.name} -o map.osm")
    tag = next(xml_elements(path, "start")).tag.rpartition("}")[2]
    if tag not in _FORMATS:
        raise InputError(f"{path} holds <{tag}>, so it is not a .sumocfg, .net.xml, OpenStreetMap or OpenDRIVE map")
    return _FORMATS[tag]


def import_osm(path: Path, left_hand: bool | None, extra: Iterable[str], folder: Path) -> None:
    if left_hand is None:
        left_hand = osm_keeps_left(xml_elements(path))
    _netconvert([f"--osm-files={path}", *_OSM_OPTIONS, f"--lefthand={left_hand}"], extra, folder)
    building = ElementTree.Element("polygonType", id="building", name="building", color="gray")
    not_one = ElementTree.Element("polygonType", id="building.no", discard="true")
    types = write_xml(folder / "buildings.typ.xml", "polygonTypes", [building, not_one])
    files = [f"--osm-files={path}", f"--net-file={folder / NETWORK}", f"--type-file={types}"]
    run_tool("polyconvert", [*files, "--discard", f"--output-file={folder / BUILDINGS}"])


def import_opendrive(path: Path, left_hand: bool | None, extra: Iterable[str], folder: Path) -> None:
    if left_hand is None:
        left_hand = any(element.tag == "road" and element.get("rule") == "LHT" for element in xml_elements(path))
    # The file's own coordinates are kept, so that a place means the same here as in the program that drew it.
    options = [f"--opendrive-files={path}", "--offset.disable-normalization", "--no-turnarounds"]
    # By SUMO's own types, cars would drive along parking lanes and hard shoulders.
    closed = [ElementTree.Element("type", id=name, disallow="all") for name in ("parking", "stop")]
    usual = sumo_home() / "data" / "typemap" / "opendriveNetconvert.typ.xml"
    options += [f"--type-files={usual},{write_xml(folder / 'lanes.typ.xml', 'types', closed)}"]
    options += ["--opendrive.curve-resolution=1"]
    _netconvert([*options, f"--lefthand={left_hand}"], extra, folder)


def _netconvert(ours: list[str], extra: Iterable[str], folder: Path) -> None:
    theirs = list(extra)
    named = {option.partition("=")[0] for option in theirs}
    kept = [option for option in ours if option.partition("=")[0] not in named]
    run_tool("netconvert", [*kept, *theirs, f"--output-file={folder / NETWORK}"])
