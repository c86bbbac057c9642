"""Small real SUMO maps with hand-written traffic."""

from roadcast import Scenario
from roadcast.experiments.yaml_input import build_settings
from roadcast.maps.sumo_tools import run_tool

CAR = '<vType id="car" sigma="0" speedDev="0" lcKeepRight="0"/>'


def write_map(folder, nodes, edges, traffic, options="", additional=None):
    """A configuration with a 0.1 s step. `nodes` maps ids to (x, y), `edges` ids to (from, to, lanes, speed)."""
    folder.mkdir(parents=True, exist_ok=True)
    node_xml = "".join(f'<node id="{name}" x="{x}" y="{y}"/>' for name, (x, y) in nodes.items())
    edge_xml = "".join(
        f'<edge id="{name}" from="{a}" to="{b}" numLanes="{lanes}" speed="{speed}"/>'
        for name, (a, b, lanes, speed) in edges.items()
    )
    (folder / "map.nod.xml").write_text(f"<nodes>{node_xml}</nodes>")
    (folder / "map.edg.xml").write_text(f"<edges>{edge_xml}</edges>")
    files = ["-n", folder / "map.nod.xml", "-e", folder / "map.edg.xml", "-o", folder / "map.net.xml"]
    run_tool("netconvert", [*files, "--offset.disable-normalization", "--no-turnarounds"])
    (folder / "map.rou.xml").write_text(f"<routes>{CAR}{traffic}</routes>")
    if additional:
        (folder / "map.add.xml").write_text(f"<additional>{additional}</additional>")
        options += '<additional-files value="map.add.xml"/>'
    if "step-length" not in options:
        options += '<step-length value="0.1"/>'
    inputs = '<net-file value="map.net.xml"/><route-files value="map.rou.xml"/>'
    (folder / "map.sumocfg").write_text(f"<configuration>{inputs}{options}</configuration>")
    return folder / "map.sumocfg"


def straight(folder, traffic, lanes=1, length=1500, speed=30, **more):
    """One eastbound edge, `road`, from the origin; the route `road` follows it."""
    nodes, edges = {"a": (0, 0), "b": (length, 0)}, {"road": ("a", "b", lanes, speed)}
    return write_map(folder, nodes, edges, f'<route id="road" edges="road"/>{traffic}', **more)


def fork(folder, traffic, **more):
    """`in`, then `main` or the longer `up` and `down`, then `out`; the route `road` takes `main`."""
    nodes = {"a": (0, 0), "b": (400, 0), "c": (600, 200), "d": (800, 0), "e": (1200, 0)}
    ends = {"in": "ab", "main": "bd", "up": "bc", "down": "cd", "out": "de"}
    edges = {name: (a, b, 1, 14) for name, (a, b) in ends.items()}
    return write_map(folder, nodes, edges, f'<route id="road" edges="in main out"/>{traffic}', **more)


def car(name="ego", depart=0, lane=0, inner="", **attributes):
    attributes = {"type": "car", "route": "road", "departSpeed": "max", **attributes}
    more = " ".join(f'{key}="{value}"' for key, value in attributes.items())
    return f'<vehicle id="{name}" depart="{depart}" departLane="{lane}" {more}>{inner}</vehicle>'


def flow(period, end=600):
    return f'<flow id="f" route="road" end="{end}" period="{period}" departLane="free" departSpeed="max"/>'


def scenario(configuration, **settings):
    """Keys may be dotted with two underscores, as in `fleet__automated=1`."""
    overrides = {key.replace("__", "."): value for key, value in settings.items()}
    return build_settings(Scenario, {"map": str(configuration)}, overrides)
