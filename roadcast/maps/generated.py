"""Maps that need no file: a city grid and a straight motorway."""

from itertools import product
from pathlib import Path
from typing import Literal, Self
from xml.etree import ElementTree

from pydantic import Field, model_validator

from roadcast.base.settings import Settings
from roadcast.maps.importers import BUILDINGS, NETWORK
from roadcast.maps.sumo_tools import run_tool
from roadcast.maps.xml_files import write_xml

MAX_BLOCKS = 100
LANE_WIDTH_M = 3.2
PAVEMENT_M = 5.0
PLOT_M = 100.0
GAP_M = 8.0


class Grid(Settings):
    """A square city with a corner at (0, 0). Junction `B0` is east of `A0`, `A1` is north of it; `A0B0` is an edge."""

    kind: Literal["grid"] = "grid"
    """Selects this map."""
    size_m: float = Field(default=1000.0, gt=0, le=50_000)
    """The length of a side, rounded to whole blocks."""
    block_m: float = Field(default=200.0, ge=50)
    """The distance between junctions."""
    lanes: int = Field(default=2, ge=1, le=5)
    """Lanes in each direction."""
    speed_limit_m_s: float = Field(default=13.89, ge=1, le=40)
    """13.89 m/s is 50 km/h."""
    signals: bool = True
    """Fixed-time traffic lights at the junctions, with SUMO's 90 s cycle. Otherwise one road has priority."""
    buildings: bool = False
    """Fill the blocks with buildings, one to a plot of about 100 m by 100 m."""
    left_hand: bool = False
    """Traffic keeps left."""

    @property
    def blocks(self) -> int:
        return round(self.size_m / self.block_m)

    @model_validator(mode="after")
    def _has_a_sensible_size(self) -> Self:
        if not 1 <= self.blocks <= MAX_BLOCKS:
            raise ValueError(f"size_m / block_m gives {self.blocks} blocks a side; it must be 1 to {MAX_BLOCKS}")
        return self

    def build(self, folder: Path) -> None:
        options = {
            "grid": True,
            "grid.number": self.blocks + 1,
            "grid.length": self.block_m,
            "default.lanenumber": self.lanes,
            "default.speed": self.speed_limit_m_s,
            "tls.guess": self.signals,
            # SUMO sums the speeds of the lanes that enter. This leaves out the corners, which have two arms.
            "tls.guess.threshold": 2.5 * self.lanes * self.speed_limit_m_s,
            "no-turnarounds": True,
            "lefthand": self.left_hand,
            "output-file": folder / NETWORK,
        }
        run_tool("netgenerate", [f"--{name}={value}" for name, value in options.items()])
        if self.buildings:
            write_xml(folder / BUILDINGS, "additional", self._buildings())

    def _buildings(self) -> list[ElementTree.Element]:
        setback = self.lanes * LANE_WIDTH_M + PAVEMENT_M
        plots = max(1, round(self.block_m / PLOT_M))
        pitch = (self.block_m - 2 * setback + GAP_M) / plots
        starts = [
            block * self.block_m + setback + plot * pitch for block in range(self.blocks) for plot in range(plots)
        ]
        side = pitch - GAP_M
        corners = ((0, 0), (side, 0), (side, side), (0, side), (0, 0))
        outlines = (" ".join(f"{x + dx:.2f},{y + dy:.2f}" for dx, dy in corners) for x, y in product(starts, starts))
        return [
            ElementTree.Element("poly", id=f"building{number}", type="building", color="gray", fill="1", shape=outline)
            for number, outline in enumerate(outlines)
        ]


class Motorway(Settings):
    """A straight motorway from (0, 0) to the east, with the edges `eastbound` and `westbound`."""

    kind: Literal["motorway"] = "motorway"
    """Selects this map."""
    length_m: float = Field(default=3000.0, ge=100, le=200_000)
    """From end to end."""
    lanes: int = Field(default=3, ge=1, le=8)
    """Lanes in each direction."""
    speed_limit_m_s: float = Field(default=33.33, ge=1, le=70)
    """33.33 m/s is 120 km/h."""
    both_directions: bool = True
    """Without it there is only `eastbound`."""
    left_hand: bool = False
    """Traffic keeps left."""

    def build(self, folder: Path) -> None:
        ends = {"west": 0.0, "east": self.length_m}
        roads = [("west", "east"), ("east", "west")] if self.both_directions else [("west", "east")]
        design = {"numLanes": str(self.lanes), "speed": str(self.speed_limit_m_s), "disallow": "pedestrian bicycle"}
        nodes = [ElementTree.Element("node", id=name, x=str(x), y="0") for name, x in ends.items()]
        edges = [ElementTree.Element("edge", {"id": f"{b}bound", "from": a, "to": b} | design) for a, b in roads]
        options = {
            "node-files": write_xml(folder / "plain.nod.xml", "nodes", nodes),
            "edge-files": write_xml(folder / "plain.edg.xml", "edges", edges),
            "no-turnarounds": True,
            "lefthand": self.left_hand,
            "output-file": folder / NETWORK,
        }
        run_tool("netconvert", [f"--{name}={value}" for name, value in options.items()])
