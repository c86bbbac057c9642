"""Rendered drives on winding SUMO roads, with the truth for each frame. Every figure here is our assumption."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from roadcast.experiments.studies.lane_change.drivers import sideways
from roadcast.maps.lanes import Carriageway, LaneMap
from roadcast.maps.network import Network
from roadcast.maps.sumo_tools import run_tool
from roadcast.maps.xml_files import write_xml
from roadcast.sensing.lanes.camera import Camera, Image
from roadcast.sensing.lanes.render import Conditions, Viewpoint, render

CAMERA = Camera(pitch_deg=3.0)
FRAME_S = 0.05
TIGHTEST_RADIUS_M = 250.0


class Truth(NamedTuple):
    time_s: float
    left_m: float
    """From the road's right edge."""
    lane: int
    heading: float
    curvature: float
    pitch: float


class Drive:
    """Each seed is another road, driver, and amount of shade and wear."""

    def __init__(self, seed: int, duration_s: float, size: tuple[int, int] = (1280, 720)) -> None:
        random = np.random.default_rng(seed)
        self.lanes, self.speed = int(random.integers(2, 5)), float(random.uniform(18, 33))
        self.lens = CAMERA.lens(*size)
        time_s = np.arange(0, duration_s, FRAME_S)
        self.road = _winding_road(random, self.speed * duration_s + 200, self.lanes, random.uniform(3.0, 3.75))
        self.width_m = float(np.diff(self.road.borders)[0])
        along = 10 + self.speed * time_s
        left_m = sideways(random, time_s, self.lanes, self.width_m, pause_s=2)
        x, y, _ = self.road.pose(along, left_m + self.road.borders[0])
        behind, here, ahead = np.unwrap([self.road.pose(along + step)[2] for step in (-8, 0, 8)], axis=0)
        yaw = np.arctan(np.gradient(left_m, FRAME_S) / self.speed)
        bounce = 0.3 * np.sin(2 * np.pi * 1.2 * time_s) + 0.4 * np.sin(2 * np.pi * 0.15 * time_s + seed)
        pitch = np.radians((CAMERA.pitch_deg or 0) + bounce)
        lane = (left_m // self.width_m).clip(0, self.lanes - 1).astype(int)
        self.truth = [Truth(*row) for row in zip(time_s, left_m, lane, yaw, (ahead - behind) / 16, pitch, strict=True)]
        self._views = [Viewpoint(*row) for row in zip(x, y, here + yaw, pitch, along, strict=True)]
        self.conditions = Conditions(random.uniform(0.3, 1), random.uniform(0.2, 0.8), 0.0, random.uniform(18, 60))

    def frames(self, glare: float = 0.0) -> Iterator[Image]:
        for number, view in enumerate(self._views):
            yield render(self.road, self.lens, view, self.conditions._replace(glare=glare), number)


def _winding_road(random: np.random.Generator, length_m: float, lanes: int, width_m: float) -> Carriageway:
    """Its curvature runs evenly from one random value to the next, as on clothoids."""
    along, knots = np.arange(0, length_m, 2.0), np.arange(0, length_m + 120, 120)
    heading = 2.0 * np.cumsum(np.interp(along, knots, random.uniform(-1, 1, len(knots)) / TIGHTEST_RADIUS_M))
    points = 2.0 * np.cumsum([np.cos(heading), np.sin(heading)], axis=1).T
    nodes = [Element("node", id=name, x=str(x), y=str(y)) for name, (x, y) in (("a", points[0]), ("b", points[-1]))]
    design = {"numLanes": str(lanes), "width": f"{width_m:.2f}", "shape": " ".join(f"{x},{y}" for x, y in points)}
    with tempfile.TemporaryDirectory(prefix="roadcast-") as name:
        folder = Path(name)
        files = ["-n", write_xml(folder / "n.xml", "nodes", nodes), "-o", folder / "road.net.xml", "-e"]
        edges = write_xml(folder / "e.xml", "edges", [Element("edge", {"id": "road", "from": "a", "to": "b"} | design)])
        run_tool("netconvert", [*map(str, files), str(edges), "--precision=4"])
        return LaneMap(Network(folder / "road.net.xml")).carriageways[0]
