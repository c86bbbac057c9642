"""Where the road-side units stand."""

from collections import Counter
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.spatial import KDTree

from roadcast.base.arrays import Floats
from roadcast.base.errors import InputError
from roadcast.base.settings import InputPath, Settings, Share
from roadcast.infrastructure.coverage import choose_sites, sample_roads, sight
from roadcast.infrastructure.listed_units import MAX_UNITS, ListedUnit, Site, listed_sites
from roadcast.maps.buildings import Buildings
from roadcast.maps.network import Network

MAX_AUTOMATIC_UNITS = 300


class RoadsideSettings(Settings):
    """Road-side units, which link vehicles to the monitoring server."""

    placement: Literal["coverage", "signals", "spacing", "listed", "none"] | None = None
    """By default `listed` if `units` or `file` is given, `spacing` if `spacing_m` is, and otherwise `coverage`."""
    units: tuple[ListedUnit, ...] = ()
    """Units at places that you name."""
    file: InputPath | None = None
    """Units from GeoJSON points, or from a CSV file with `x` and `y`, or `lon` and `lat`, and optionally `name`."""
    spacing_m: float | None = Field(default=None, ge=20)
    """The distance between units along the roads. By default twice `range_m`."""
    count: int | None = Field(default=None, ge=0, le=MAX_UNITS)
    """Keep only this many of the sites: those that together cover the most lane."""
    coverage: Share = 0.95
    """Without `count`, `coverage` adds units until this share of lane is covered, or there are 300. Our assumption."""
    range_m: float = Field(default=300.0, ge=20, le=10_000)
    """How far a unit is taken to reach, in line of sight, when units are placed. Our assumption."""
    backhaul_delay_s: float = Field(default=0.02, ge=0, le=600)
    """The one-way delay between a unit and the server. Our assumption."""
    sensors: bool = False
    """Whether units detect the road users around them."""

    @property
    def method(self) -> str:
        return self.placement or ("listed" if self.units or self.file else "spacing" if self.spacing_m else "coverage")

    @model_validator(mode="after")
    def _uses_what_is_given(self) -> Self:
        if self.method != "none":
            if (self.method == "listed") != bool(self.units or self.file):
                raise ValueError("placement `listed` needs units or file, and no other placement uses them")
            if self.spacing_m and self.method != "spacing":
                raise ValueError(f"spacing_m does not apply to placement `{self.method}`")
        return self


def place_units(settings: RoadsideSettings, network: Network, buildings: Buildings) -> list[Site]:
    if settings.method == "none" or settings.count == 0:
        return []
    roads = sample_roads(network, settings.range_m)
    names: list[str] = []
    match settings.method:
        case "listed":
            listed = listed_sites(settings.units, settings.file, network)
            names, points = [site.name for site in listed], np.array([(site.x, site.y) for site in listed])
        case "signals":
            points = _signals(network)
        case "spacing":
            points = _spaced(network, settings.spacing_m or 2 * settings.range_m)
        case _:
            cell_m = min(settings.range_m / 6, roads.lane_m.sum() / (20 * (settings.count or 1)))
            points = _one_per_cell(np.vstack([_junctions(network), roads.points]), cell_m)

    chosen = list(range(len(points)))
    if settings.count is not None and settings.count > len(points):
        raise InputError(f"roadside.count is {settings.count}, but `{settings.method}` gives only {len(points)} sites")
    if settings.count is not None or settings.method == "coverage":
        seen = sight(points, roads.points, buildings, settings.range_m)
        enough = None if settings.count else settings.coverage
        chosen = choose_sites(seen, roads.lane_m, settings.count or MAX_AUTOMATIC_UNITS, enough)
    if len(chosen) > MAX_UNITS:
        raise InputError(f"roadside gives {len(chosen):,} units; the limit is {MAX_UNITS:,}. Set roadside.count")
    return [Site(names[site] if names else f"rsu{order}", *points[site].tolist()) for order, site in enumerate(chosen)]


def _junctions(network: Network) -> Floats:
    """Junctions with the most lanes first: a unit there sees along every arm."""
    lanes = Counter[tuple[float, float]]()
    for edge, car_lanes in zip(network.net.getEdges(), network.car_lanes.tolist(), strict=True):
        if car_lanes:
            lanes[edge.getToNode().getCoord()[:2]] += car_lanes
    return np.array([point for point, _ in lanes.most_common()], float).reshape(-1, 2)


def _one_per_cell(points: Floats, cell_m: float) -> Floats:
    _, first = np.unique(points // cell_m, axis=0, return_index=True)
    return points[np.sort(first)]


def _signals(network: Network) -> Floats:
    """One site for each traffic light, which may control several junctions."""
    sites = []
    for light in network.net.getTrafficLights():
        stops = {lane.getEdge().getToNode() for lane, _, _ in light.getConnections()}
        if corners := sorted(node.getCoord()[:2] for node in stops if node.getType().startswith("traffic_light")):
            sites.append(np.mean(corners, axis=0))
    if not sites:
        raise InputError("roadside.placement is `signals`, but the map has no traffic lights")
    return np.array(sites)


def _spaced(network: Network, spacing_m: float) -> Floats:
    """Walk along the roads and put a unit wherever none is nearer than the spacing, so both directions share them."""
    points = np.vstack([_junctions(network), sample_roads(network, spacing_m / 2).points])
    tree, free, sites = KDTree(points), np.ones(len(points), bool), []
    for index, point in enumerate(points):
        if free[index]:
            sites.append(point)
            free[tree.query_ball_point(point, 0.98 * spacing_m)] = False
    return np.array(sites)
