"""One real SUMO junction of any kind, with arms w, e, s and n. West to east is the main road."""

from roadcast.maps.sumo_tools import run_tool
from tests import roads

ARMS = {"w": (-150, 0), "e": (150, 0), "s": (0, -150), "n": (0, 150)}
SIDE_ROAD_RED = '<tlLogic id="c" type="static" programID="held"><phase duration="999" state="rrrGGgrrrGGg"/></tlLogic>'


def crossing(folder, kind, traffic="", arms=ARMS, options=()):
    """A configuration. Edges are named like `win` and `wout`. Lights stay red for the side road."""
    folder.mkdir(parents=True, exist_ok=True)
    nodes = "".join(f'<node id="{arm}" x="{x}" y="{y}"/>' for arm, (x, y) in arms.items())
    edges = "".join(
        f'<edge id="{arm}{way}" from="{a}" to="{b}" speed="13" priority="{1 + (arm in "we")}"/>'
        for arm in arms
        for way, a, b in (("in", arm, "c"), ("out", "c", arm))
    )
    (folder / "n.xml").write_text(f'<nodes><node id="c" x="0" y="0" type="{kind}"/>{nodes}</nodes>')
    (folder / "e.xml").write_text(f"<edges>{edges}</edges>")
    files = ["-n", folder / "n.xml", "-e", folder / "e.xml", "-o", folder / "map.net.xml"]
    run_tool("netconvert", [*files, "--no-turnarounds", "--offset.disable-normalization", *options])
    (folder / "map.rou.xml").write_text(f"<routes>{roads.CAR}{traffic}</routes>")
    (folder / "map.add.xml").write_text(f"<additional>{SIDE_ROAD_RED * (kind == 'traffic_light')}</additional>")
    inputs = {"net-file": "map.net.xml", "route-files": "map.rou.xml", "additional-files": "map.add.xml"}
    lines = "".join(f'<{key} value="{value}"/>' for key, value in (inputs | {"step-length": 0.1}).items())
    (folder / "map.sumocfg").write_text(f"<configuration>{lines}</configuration>")
    return folder / "map.sumocfg"


def car(name, arms, before_m=80):
    start = f'depart="0" departPos="{-before_m}" departSpeed="desired" insertionChecks="none"'
    return f'<vehicle id="{name}" type="car" {start}><route edges="{arms[0]}in {arms[1]}out"/></vehicle>'


def scenario(configuration, **settings):
    plain = {"duration": 12, "fleet__automated": 0, "monitor__enabled": False, "roadside__placement": "none"}
    return roads.scenario(configuration, **plain | {"radio__beacon_hz": 10} | settings)
