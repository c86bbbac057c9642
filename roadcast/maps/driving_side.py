"""Which side traffic keeps to in an OpenStreetMap extract. The format records it for countries, not for roads."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element

import numpy as np
import shapely

# Our own rough outlines as longitude and latitude. Land borders can be out by 100 km or more.
_KEEPS_LEFT = {
    "British Isles": "-11 49.5,-2.7 49.1,-1.9 49.1,-2.1 49.9,1 50.6,1.6 51.2,2.5 53,0 61,-11 59",
    "Malta": "14 35.7,14.7 35.7,14.7 36.2,14 36.2",
    "Cyprus": "32 34.4,34.8 34.4,34.8 35.8,32 35.8",
    "Japan": "122.8 24,143 24,146 43.4,145 44.5,141.5 45.7,138 42,129.3 34.8,128 32",
    "Hong Kong": "113.83 22.15,114.45 22.15,114.45 22.55,114.15 22.54,114.05 22.5,113.83 22.42",
    "Macau": "113.53 22.1,113.6 22.1,113.6 22.215,113.53 22.215",
    "South Asia": "61.6 25,63 27,61 29.8,66.3 29.9,69.5 32,71.2 34.2,71.6 36.5,75 37,79.5 34,79 31,86 28,92 27.9,"
    "96 29.3,97 27.5,95 26.3,93 22.5,92.3 20.6,94 6,72 -1",
    "South-east Asia": "97.5 18.5,100 20.4,101.2 19.5,101 17.6,102.7 17.9,104 18.3,105.6 15.6,105.2 14.3,103 14.3,"
    "102.3 13.5,102.9 11.7,104 7,117 7.3,119.3 5,127 4.8,163 -4,163 -12,94 -12,94 7,98.4 9.8,99.5 11.8,98.3 15",
    "Australia and New Zealand": "110 -10,155 -10,160 -26,180 -26,180 -48,110 -48",
    "Fiji": "176.5 -20,180 -20,180 -16,176.5 -16",
    "Southern and eastern Africa": "11.5 -17.3,22 -17.6,22 -13,24 -13,24 -11,29 -13,28.5 -8.8,30.7 -8.2,29.5 -4.8,"
    "30.8 -3.2,30.5 -1.1,29.6 -1.4,31 3.7,35 4.8,41.8 3.9,41 -1.5,41.5 -15,33 -36,16 -36",
    "Mauritius": "57 -21,58 -21,58 -19.7,57 -19.7",
    "Jamaica": "-78.6 17.5,-76 17.5,-76 18.7,-78.6 18.7",
    "Bahamas": "-79.4 27.2,-79.4 24,-74 22,-74 27.2",
    "Trinidad to Saint Lucia": "-61.8 10,-59 10,-59 14.2,-61.8 14.2",
    "Guyana and Suriname": "-59.5 8.5,-61 6,-59.5 1.5,-54.2 2.2,-54.05 6",
}


def osm_keeps_left(elements: Iterable[Element]) -> bool:
    """By the way that its roundabouts turn; without any, by where in the world it lies."""
    nodes: dict[str | None, tuple[float, float]] = {}
    clockwise = 0
    for element in elements:
        if element.tag == "node" and "lon" in element.attrib and "lat" in element.attrib:
            nodes[element.get("id")] = (float(element.attrib["lon"]), float(element.attrib["lat"]))
        elif element.tag == "way":
            tags = {tag.get("k"): tag.get("v") for tag in element.iter("tag")}
            points = [nodes[node.get("ref")] for node in element.iter("nd") if node.get("ref") in nodes]
            if tags.get("junction") == "roundabout" and tags.get("oneway") != "-1" and len(points) > 3:
                clockwise += -1 if shapely.LinearRing(points).is_ccw else 1
    if clockwise or not nodes:
        return clockwise > 0
    middle = shapely.Point(np.median(list(nodes.values()), axis=0))
    outlines = ([tuple(map(float, corner.split())) for corner in text.split(",")] for text in _KEEPS_LEFT.values())
    return any(shapely.Polygon(outline).contains(middle) for outline in outlines)
