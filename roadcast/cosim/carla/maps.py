"""A SUMO network as an OpenDRIVE world, and the check that a network and a world are the same roads."""

import hashlib
import re
import tempfile
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import shapely

from roadcast.base.arrays import Floats
from roadcast.cosim.carla.frame import Frame
from roadcast.cosim.carla.link import Link
from roadcast.cosim.carla.orders import CarlaError
from roadcast.maps.area import angle_between
from roadcast.maps.network import Network
from roadcast.maps.sumo_tools import run_tool

_LONGEST_SIGNAL_ID = 31  # the server keeps 32 bytes of it
_FAR_M = 20_000.0  # CARLA's 32-bit coordinates still resolve 2 mm here
_SAMPLES, _SAMPLE_SPACING_M = 2000, 2.0
_MOST_TURN_DEG = 30.0


class Alignment(NamedTuple):
    frame: Frame
    distance_m: float
    """From the network's lane centres to CARLA's, at the 95th percentile."""
    turn_deg: float
    """Between their directions, at the 75th percentile: where lanes merge, the nearest may be another."""


def signal_id(name: str) -> str:
    """The id in an exported world of the signal that SUMO calls `PROGRAM_LINK`."""
    if len(name.encode()) <= _LONGEST_SIGNAL_ID:
        return name
    return hashlib.sha256(name.encode()).hexdigest()[:_LONGEST_SIGNAL_ID]


def export_frame(network: Network) -> Frame:
    """An exported world keeps the network's coordinates, unless they are too large for CARLA."""
    left, bottom, right, top = network.bounds
    if max(map(abs, network.bounds)) < _FAR_M:
        return Frame()
    return Frame(round((left + right) / 2), round((bottom + top) / 2))


def to_opendrive(network: Network) -> str:
    frame = export_frame(network)
    with tempfile.TemporaryDirectory(prefix="roadcast-") as folder:
        shift = [f"--offset.x={-frame.x}", f"--offset.y={-frame.y}", "--offset.disable-normalization"]
        file = Path(folder, "map.xodr")
        run_tool("netconvert", ["-s", network.path, "--opendrive-output", file, "--output.original-names", *shift])
        root = ElementTree.parse(file).getroot()
    for tag, attribute in (("signal", "id"), ("signalReference", "id"), ("control", "signalId")):
        for element in root.iter(tag):
            element.set(attribute, signal_id(element.attrib[attribute]))
    return ElementTree.tostring(root, "unicode", xml_declaration=True)


def lane_centres(network: Network) -> tuple[Floats, Floats]:
    """Points (x, y, z) evenly along the lanes for cars on ordinary roads, and the heading at each."""
    lanes = [lane for edge in network.net.getEdges() for lane in edge.getLanes() if lane.allows("passenger")]
    lines = np.array([shapely.LineString(lane.getShape3D()) for lane in lanes if len(lane.getShape()) > 1])
    if not len(lines):
        raise CarlaError("the map has no road for cars, so it cannot be matched to CARLA's")
    ends = np.cumsum(lengths := shapely.length(lines))
    spacing = max(_SAMPLE_SPACING_M, ends[-1] / _SAMPLES)
    along = np.arange(min(spacing, ends[-1]) / 2, ends[-1], spacing)
    line = np.searchsorted(ends, along)
    before, here, after = (
        shapely.get_coordinates(
            shapely.line_interpolate_point(lines[line], (along - ends[line] + lengths[line] + shift).clip(min=0)),
            include_z=True,
        )
        for shift in (-0.1, 0.0, 0.1)
    )
    east, north, _ = (after - before).T
    return here, np.arctan2(north, east)


def align(link: Link, network: Network, opendrive: str) -> Alignment:
    """The best fit to the map that the worker holds. Where CARLA's origin lies depends on how the pair was made."""
    points, heading = lane_centres(network)

    def fit(frame: Frame) -> Alignment:
        x, y, yaw = np.array(link.call("nearest_lanes", [frame.point(*point) for point in points.tolist()])).T
        east, north = frame.to_map(x, y)
        distance = np.hypot(east - points[:, 0], north - points[:, 1])
        turn = np.degrees(angle_between(heading, -np.radians(yaw)))
        return Alignment(frame, float(np.percentile(distance, 95, method="higher")), float(np.percentile(turn, 75)))

    # netconvert adds the header's offset on import, and CARLA ignores it.
    east, north = network.net.getLocationOffset()
    header_east, header_north = _header_offset(opendrive)
    frames = [export_frame(network), Frame(), Frame(east, north), Frame(east + header_east, north + header_north)]
    return min(map(fit, dict.fromkeys(frames)), key=lambda alignment: alignment.distance_m)


def refuse_misfit(alignment: Alignment, tolerance_m: float, world: str, converted: bool = False) -> None:
    """`converted` says that one of the two was just made from the other."""
    advice = "Set carla.world to the right town or to `generate`, or make the map with `roadcast carla-map`"
    advice = "netconvert and CARLA read its roads differently" if converted else advice
    if not alignment.distance_m <= tolerance_m:
        raise CarlaError(
            f"the map is not CARLA's world {world}: 5% of its lane centres are {alignment.distance_m:.1f} m or more "
            f"from CARLA's, and carla.alignment_m allows {tolerance_m:g}. {advice}"
        )
    if alignment.turn_deg > _MOST_TURN_DEG:
        raise CarlaError(f"the map's traffic runs against that of CARLA's world {world}: one keeps left. {advice}")


def _header_offset(opendrive: str) -> tuple[float, float]:
    found = re.search(r"<offset\s[^>]*>", opendrive.partition("</header>")[0])
    offset = ElementTree.fromstring(found[0].rstrip("/>") + "/>").attrib if found else {}
    return float(offset.get("x", 0)), float(offset.get("y", 0))
