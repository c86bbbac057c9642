"""Traffic for a map that has none: random trips that keep a wanted number of vehicles on the road."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any, Self
from xml.etree.ElementTree import Element

import numpy as np
from pydantic import Field, model_validator

from roadcast.base.arrays import Floats
from roadcast.base.errors import InputError
from roadcast.base.settings import InputPath, Settings, Share
from roadcast.maps.network import Network
from roadcast.maps.sumo_tools import run_tool
from roadcast.maps.xml_files import write_xml, xml_elements

ROUTES = "demand.rou.xml"
DEFAULT_PER_LANE_KM = 6
JAM_PER_LANE_KM = 100
MAX_TRIPS = 2_000_000
PILOT_S = 600
MOTORWAY_M_S = 22.0
BOUNDARY_S = 30.0
"""A lane that crosses the map's boundary attracts as many trips as the length of street driven in this time."""


class DemandSettings(Settings):
    """Traffic for a map that has none. A `.sumocfg` keeps its own."""

    vehicles: int | None = Field(default=None, ge=0, le=50_000)
    """How many are on the road at once. By default 6 to a kilometre of lane, but from 10 to 1,000: our assumption."""
    lorry_share: Share = 0.05
    """The share of generated trips that lorries make. Our assumption."""
    routes: tuple[InputPath, ...] = ()
    """Your own SUMO route files, in place of generated trips."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.routes and self.vehicles is not None:
            raise ValueError("give vehicles or routes, not both")
        return self


def generate_demand(
    net_file: Path, settings: DemandSettings, begin_s: float, duration_s: float, seed: int, folder: Path
) -> None:
    """The map starts full. A coarse pilot run, in which a trip starts whenever one ends, gives the departure times.

    They are then fixed, so demand does not react to what happens in a run, and runs with one seed can be paired.
    """
    if settings.vehicles == 0:
        write_xml(folder / ROUTES, "routes", [])
        return
    network = Network(net_file)
    lane_km = float(network.length @ network.car_lanes) / 1000
    if not lane_km:
        raise InputError("the map has no road for cars")
    wanted = settings.vehicles or min(max(round(DEFAULT_PER_LANE_KM * lane_km), 10), 1000)
    if settings.vehicles and wanted > JAM_PER_LANE_KM * lane_km:
        raise InputError(f"demand.vehicles: {wanted:,} vehicles do not fit on the map's {lane_km:.1f} km of lane")

    random = np.random.default_rng(seed)
    pool = _routes(network, min(2 * wanted + 300, 10_000), settings.lorry_share, random, folder)
    free_s = np.array([(network.length / network.speed_limit)[edges].sum() for _, edges in pool])
    pilot_s = min(duration_s, PILOT_S)
    if wanted * duration_s / free_s.mean() > MAX_TRIPS:
        raise InputError(f"{wanted:,} vehicles for {duration_s:g} s would take more than {MAX_TRIPS:,} generated trips")

    def trips() -> Iterator[Element]:
        for number in count():
            # Long trips are on the road for longer, so more of them are under way at the start.
            under_way = number < wanted
            kind, edges = pool[random.choice(len(pool), p=free_s / free_s.sum() if under_way else None)]
            start = {"departSpeed": "avg"}
            if under_way:
                edges = edges[random.choice(len(edges), p=network.length[edges] / network.length[edges].sum()) :]
                start = {"departSpeed": "max", "departPos": "random_free"}
            vehicle = Element("vehicle", start, id=f"{kind}{number}", type=kind, depart="0", departLane="best")
            vehicle.append(Element("route", edges=" ".join(network.edge_ids[edge] for edge in edges)))
            yield vehicle

    supply = trips()
    offered = [next(supply) for _ in range(round(wanted * (1.5 + 1.2 * pilot_s / free_s.mean())))]
    departures = _pilot(net_file, offered, wanted, pilot_s, seed, folder)
    plan = [(departures[trip.attrib["id"]], trip) for trip in offered if trip.attrib["id"] in departures]
    # The pilot's step is a second; spreading the departures over it avoids bursts.
    plan = [(time and time - random.random(), trip) for time, trip in plan]
    if duration_s > pilot_s:
        per_s = max(sum(time > pilot_s / 3 for time, _ in plan), 1) / (pilot_s * 2 / 3)
        plan += [(time, next(supply)) for time in np.arange(pilot_s, duration_s, 1 / per_s).tolist()]
    plan.sort(key=lambda entry: entry[0])
    for time, trip in plan:
        trip.set("depart", f"{begin_s + time:.1f}")
    write_xml(folder / ROUTES, "routes", [*_types(), *(trip for _, trip in plan)])


def _types(**attributes: str) -> list[Element]:
    classes = {"car": "passenger", "lorry": "truck"}
    return [Element("vType", attributes, id=name, vClass=sumo_class) for name, sumo_class in classes.items()]


def _end_weights(network: Network, neighbours: str) -> Floats:
    """How likely a trip is to begin (`getIncoming`) or end (`getOutgoing`) on each edge."""

    def at_boundary(edge: Any) -> bool:
        links = [link for links in getattr(edge, neighbours)().values() for link in links]
        return not any(
            link.getDirection() not in "tT" and link.getFrom().allows("passenger") and link.getTo().allows("passenger")
            for link in links
        )

    boundary = np.array([at_boundary(edge) for edge in network.net.getEdges()])
    frontage = network.length * np.where(network.speed_limit > MOTORWAY_M_S, 1e-3, 1.0)
    weights: Floats = network.car_lanes * (frontage + boundary * network.speed_limit * BOUNDARY_S)
    return weights / weights.sum()


def _routes(
    network: Network, number: int, lorry_share: float, random: np.random.Generator, folder: Path
) -> list[tuple[str, list[int]]]:
    """The vehicle type and edges of those random trips that SUMO's router finds a way for."""
    origins, targets = (
        random.choice(network.edge_ids, number, p=_end_weights(network, neighbours)).tolist()
        for neighbours in ("getIncoming", "getOutgoing")
    )
    kinds = np.where(random.random(number) < lorry_share, "lorry", "car").tolist()
    trips = [
        Element("trip", {"id": str(index), "depart": "0", "from": origin, "to": target, "type": kind})
        for index, (origin, target, kind) in enumerate(zip(origins, targets, kinds, strict=True))
    ]
    asked, found = write_xml(folder / "trips.xml", "routes", [*_types(), *trips]), folder / "routes.xml"
    files = [f"--net-file={network.path}", f"--route-files={asked}", f"--output-file={found}"]
    # Noise on the costs spreads the traffic over routes that are equally fast.
    options = ["--weights.random-factor=1.5", "--routing-algorithm=astar", "--ignore-errors", "--no-warnings"]
    run_tool("duarouter", [*files, *options, "--alternatives-output=NUL", f"--seed={random.integers(2**31)}"])
    pool = [
        (vehicle.attrib["type"], [network.edge_number[edge] for edge in vehicle[0].attrib["edges"].split()])
        for vehicle in xml_elements(found)
        if vehicle.tag == "vehicle"
    ]
    asked.unlink()
    found.unlink()
    if not pool:
        raise InputError("no trips could be generated: the map's roads for cars are not connected")
    return pool


def _pilot(
    net_file: Path, offered: list[Element], wanted: int, duration_s: float, seed: int, folder: Path
) -> dict[str, float]:
    """When each trip begins if no more than `wanted` may be under way."""
    # Dawdling costs speed in proportion to the step, so a long step needs less of it to drive like a short one.
    asked, log = write_xml(folder / "pilot.xml", "routes", [*_types(sigma="0.2"), *offered]), folder / "log.xml"
    files = [f"--net-file={net_file}", f"--route-files={asked}", f"--tripinfo-output={log}"]
    limits = [f"--max-num-vehicles={wanted}", f"--end={duration_s + 1}", f"--seed={seed}"]
    run_tool("sumo", [*files, *limits, "--tripinfo-output.write-unfinished", "--no-warnings", "--no-step-log"])
    departures = {
        trip.attrib["id"]: float(trip.attrib["depart"]) for trip in xml_elements(log) if trip.tag == "tripinfo"
    }
    asked.unlink()
    log.unlink()
    return departures
