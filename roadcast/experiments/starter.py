"""A commented scenario file for a map, with an event on one of its own roads."""

import json
import os
from itertools import islice
from pathlib import Path

import numpy as np

from roadcast.base.arrays import Floats
from roadcast.experiments.resolve import Resolved, has_generated_traffic, resolve
from roadcast.experiments.scenario import Scenario
from roadcast.experiments.yaml_input import build_settings
from roadcast.maps.area import to_compass
from roadcast.maps.sumo_tools import files_in
from roadcast.maps.xml_files import xml_elements

_TEMPLATE = """\
# Run this with `roadcast run {file}`. docs/settings.md lists every key.
# For completion in an editor, run `roadcast schema > scenario.schema.json`.
# yaml-language-server: $schema=scenario.schema.json
format: 1

# {edges:,} edges, {lane_km:.1f} km of lane for cars and {buildings:,} buildings.
# x runs from {left:z.0f} to {right:.0f} m, and y from {bottom:z.0f} to {top:.0f} m.
map: {map}
{demand}
duration: {duration:g}  # seconds
warmup: 0  # the first seconds, which the metrics leave out
seed: 1

fleet:
  connected: 1.0  # the share of motor vehicles with a radio
  automated: 0.5  # the share that drive at level 3 or 4

roadside:
  placement: coverage  # or signals, spacing or none; `roadcast coverage {file}` draws the result
  # count: 4  # only the best few
  # Or leave out `placement` and list them:
  # units: [{{name: mast, {point}}}]

monitor:
  enabled: true  # it learns what is normal from the first minutes, so let events start after them

events:
  - kind: glare  # or darkness, fog, ice, sensor_fault, road_works, stopped_vehicle or crossing
    start: {start:g}
    end: {end:g}
    sun_azimuth_deg: {bearing:.0f}  # straight ahead on this road
    place: {{edge: {edge}}}  # one direction of one road
    # place: {{{point}, radius_m: 150}}

# Your own behaviour, in a file beside this one:
# apps:
#   - use: my_apps.py:SlowForHazards
#     share: 0.3
"""
_DEMAND = "# demand: {vehicles: 100}  # how many are on the road at once; by default 6 to a kilometre of lane\n"


def starter_scenario(source: str, file: Path) -> str:
    """The text for `file`. `source` is what the key `map` takes, with a path relative to the current folder."""
    resolved = resolve(build_settings(Scenario, {"map": source}))
    network, duration = resolved.network, resolved.clock.duration_ms / 1000
    edge = int(np.argmax(_use(resolved) * np.minimum(network.length, 500) * (network.car_lanes > 0)))
    x, y, heading = (float(column[0]) for column in network.pose([edge], [network.length[edge] / 2]))
    point = f"x: {x:.0f}, y: {y:.0f}"
    if network.is_geographic:
        point = "lon: {:.5f}, lat: {:.5f}".format(*network.to_lon_lat(x, y))
    if Path(source).is_file():
        source = Path(os.path.relpath(Path(source).resolve(), file.resolve().parent)).as_posix()
    return _TEMPLATE.format(
        **dict(zip(("left", "bottom", "right", "top"), network.bounds, strict=True)),
        file=file.name,
        edges=len(network.edge_ids),
        lane_km=network.length @ network.car_lanes / 1000,
        buildings=len(resolved.buildings),
        map=json.dumps(source, ensure_ascii=False),
        demand=_DEMAND if has_generated_traffic(resolved.options) else "",
        duration=duration,
        start=duration * 0.5,
        end=duration * 0.9,
        edge=json.dumps(network.edge_ids[edge], ensure_ascii=False),
        bearing=to_compass(heading),
        point=point,
    )


def _use(resolved: Resolved) -> Floats:
    """Roughly how busy each edge is: how many of the first routes take it, or else how wide it is."""
    network = resolved.network
    use = network.car_lanes.astype(np.float64) / 1000
    elements = (element for file in files_in(resolved.options.get("route-files", "")) for element in xml_elements(file))
    for element in islice(elements, 20_000):
        for name in element.get("edges", "").split() if element.tag == "route" else ():
            if name in network.edge_number:
                use[network.edge_number[name]] += 1
    return use
