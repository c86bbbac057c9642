"""A made-up OpenStreetMap extract: a crossroads with one building north-east of it."""

BERLIN = (13.4, 52.5)


def write_osm(path, centre=BERLIN, roundabout=None):
    arms = [(0, 0), (-4, 0), (4, 0), (0, -3), (0, 3)]
    house = [(0.5, 0.5), (1.5, 0.5), (1.5, 1.5), (0.5, 1.5)]
    ring = [(4.3, -0.2), (4.6, 0), (4.3, 0.2)]
    street = {"highway": "secondary"}
    ways = [([2, 1, 3], street), ([4, 1, 5], street), ([6, 7, 8, 9, 6], {"building": "yes"})]
    if roundabout:
        ways.append(
            ([3, 10, 11, 12, 3][:: -1 if roundabout == "clockwise" else 1], street | {"junction": "roundabout"})
        )
    lines = ['<osm version="0.6">']
    for number, (east, north) in enumerate(arms + house + ring, 1):
        lines.append(f'<node id="{number}" lon="{centre[0] + east / 1000}" lat="{centre[1] + north / 1000}"/>')
    for number, (nodes, tags) in enumerate(ways, 100):
        lines += [f'<way id="{number}">', *(f'<nd ref="{node}"/>' for node in nodes)]
        lines += [*(f'<tag k="{key}" v="{value}"/>' for key, value in tags.items()), "</way>"]
    path.write_text("\n".join([*lines, "</osm>"]))
    return path
