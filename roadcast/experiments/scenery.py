"""Stores what stands still in a run, so that its folder can be drawn without the map."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from roadcast.cosim.recorder import Column, Recorder
from roadcast.cosim.world import PlacedEvent
from roadcast.infrastructure.listed_units import Site
from roadcast.maps.buildings import Buildings
from roadcast.maps.network import Network


def record_scenery(
    recorder: Recorder, network: Network, buildings: Buildings, sites: Sequence[Site], events: Sequence[PlacedEvent]
) -> None:
    table = recorder.table(
        "scenery",
        "The shapes of the map, the road-side units and the events.",
        layer=Column(str, "`road`, `path` (closed to cars), `junction`, `building`, `roadside_unit` or `event`."),
        name=Column(str, "The edge's id, the unit's name, or the event's kind and its place in the scenario's list."),
        width_m=Column(float, "The width of a road or path."),
        shape=Column(str, "Well-known text, in map metres."),
    )

    def text(shapes: Sequence[BaseGeometry] | np.ndarray) -> list[str]:
        return [*shapely.to_wkt(np.array(shapes, object), rounding_precision=2)]

    layers = np.where(network.car_lanes > 0, "road", "path").tolist()
    table.add(layer=layers, name=network.edge_ids, width_m=network.width, shape=text(network.shape))
    outlines = [shape for node in network.net.getNodes() if len(shape := node.getShape() or ()) > 2]
    table.add(layer="junction", name=None, width_m=None, shape=text([shapely.Polygon(shape) for shape in outlines]))
    table.add(layer="building", name=None, width_m=None, shape=text(buildings.polygons))
    points = [shapely.Point(site.x, site.y) for site in sites]
    table.add(layer="roadside_unit", name=[site.name for site in sites], width_m=None, shape=text(points))
    areas = [event.area.shape for event in events]
    table.add(layer="event", name=[event.name for event in events], width_m=None, shape=text(areas))
