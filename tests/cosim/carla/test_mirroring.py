import math
import time
from itertools import groupby

import numpy as np
import pytest

from roadcast import App
from roadcast.cosim.carla.maps import to_opendrive
from roadcast.maps.network import Network
from roadcast.maps.sources import Grid, prepare_roads
from roadcast.maps.sumo_tools import run_tool
from tests import roads
from tests.cosim.carla.rig import actors, agent, bridge, simulate, steps

pytestmark = pytest.mark.carla

TYPES = '<vType id="bus" vClass="bus"/><vType id="lorry" vClass="truck"/><vType id="bike" vClass="bicycle"/>'


def ring(folder, left_hand=False, hill_m=0):
    """Two-way roads round a circle, on which a car and a bus pass through every heading."""
    arcs = np.radians(np.arange(0, 361, 5)).reshape(-1)
    points = [
        f"{70 + 30 * math.cos(a):.2f},{-20 + 30 * math.sin(a):.2f},{hill_m * (1 - math.cos(a)):.2f}" for a in arcs
    ]
    nodes = "".join('<node id="{}" x="{}" y="{}" z="{}"/>'.format(n, *points[18 * n].split(",")) for n in range(4))
    edges = "".join(
        f'<edge id="{name}{n}" from="{a}" to="{b}" speed="30" shape="{" ".join(points[18 * n : 18 * n + 19][::way])}"/>'
        for n in range(4)
        for name, a, b, way in (("e", n, (n + 1) % 4, 1), ("w", (n + 1) % 4, n, -1))
    )
    (folder / "n.xml").write_text(f"<nodes>{nodes}</nodes>")
    (folder / "e.xml").write_text(f"<edges>{edges}</edges>")
    files = ["-n", folder / "n.xml", "-e", folder / "e.xml", "-o", folder / "ring.net.xml"]
    run_tool("netconvert", [*files, f"--lefthand={left_hand}", "--no-turnarounds", "--offset.disable-normalization"])
    return folder / "ring.net.xml"


def laps(folder, net):
    """A car one way round and a bus the other."""
    network, vehicles = Network(net), ""
    remaining = list(network.net.getEdges())
    for name, kind in (("car", "DEFAULT_VEHTYPE"), ("bus", "bus")):
        route = [remaining[0]]
        while len(route) < 12:
            route.append(next(iter(route[-1].getOutgoing())))
        remaining = [edge for edge in remaining if edge not in route]
        edges = " ".join(edge.getID() for edge in route)
        vehicles += f'<vehicle id="{name}" type="{kind}" depart="0" departSpeed="20"><route edges="{edges}"/></vehicle>'
    (folder / "laps.rou.xml").write_text(f"<routes>{TYPES}{vehicles}</routes>")
    return {"demand__routes": [str(folder / "laps.rou.xml")]}


@pytest.mark.parametrize("case", ["offset", "left-hand", "hill"])
def test_mirrored_poses_match_sumo_at_all_headings(server, onlooker, tmp_path, case):
    net, world, origin = ring(tmp_path, case == "left-hand", 3 * (case == "hill")), "generate", np.zeros(2)
    if case == "offset":
        # The world comes first, and netconvert moves the network that it makes from it.
        (tmp_path / "ring.xodr").write_text(opendrive := to_opendrive(Network(net)))
        onlooker.generate(opendrive)
        net, world = tmp_path / "moved.net.xml", "current"
        shift = ["--offset.x=1234.5", "--offset.y=-678.9", "--no-turnarounds"]
        run_tool("netconvert", ["--opendrive-files", tmp_path / "ring.xodr", *shift, "-o", net])
        origin = np.array(Network(net).net.getLocationOffset())
        assert np.abs(origin).min() > 500
    headings, pitches, worst_m, worst_deg = {"car": set(), "bus": set()}, [], 0.0, 0.0
    with simulate(server, net, carla__world=world, **laps(tmp_path, net)) as model:
        model.step()
        vehicle = model.sumo.api.vehicle
        for _ in range(110):
            # A step leaves SUMO at the moment that the next one shows.
            truth = {n: (vehicle.getPosition3D(n), vehicle.getAngle(n), vehicle.getSlope(n)) for n in headings}
            model.step()
            for name, actor in actors(model, onlooker).items():
                (x, y, z), compass, slope = truth[name]
                worst_m = max(worst_m, math.dist(actor["front"], (x - origin[0], origin[1] - y, z)))
                turn = abs((actor["yaw"] - (compass - 90) + 180) % 360 - 180)
                worst_deg = max(worst_deg, turn, abs(actor["pitch"] - slope))
                headings[name].add(compass // 15)
                pitches.append(slope)
    print(f"{worst_m * 1000:.3f} mm, {worst_deg:.5f} degrees")
    assert [len(sectors) for sectors in headings.values()] == [24, 24]
    assert (np.ptp(pitches) > 8) == (case == "hill")
    assert worst_m < 0.01 and worst_deg < 0.1


def test_each_step_is_one_tick_and_one_batch(standin, onlooker, tmp_path):
    with simulate(standin, roads.straight(tmp_path, roads.flow(1), lanes=3), step=0.05) as model:
        steps(model, 5)
        (frame, seconds), before = onlooker.clock(bridge(model).frame_number), standin.switch()["calls"]
        steps(model, 60)
        after = standin.switch()["calls"]
        assert onlooker.clock(bridge(model).frame_number) == (frame + 60, pytest.approx(seconds + 3))
        assert len(actors(model, onlooker)) == 4
    calls = {name: count - before.get(name, 0) for name, count in after.items() if count != before.get(name)}
    assert calls == {"tick_cue": 60, "apply_batch": 60}


def test_road_users_get_fitting_blueprints_and_lights(server, onlooker, tmp_path):
    class Halts(App):
        def on_step(self, vehicle):
            if vehicle.id == "car" and vehicle.now > 0.5:
                vehicle.emergency_stop(until=60)

    kinds = {"car": "car", "bus": "bus", "lorry": "lorry", "bike": "bike"}
    traffic = "".join(roads.car(n, type=kind, departPos=400 - 100 * i) for i, (n, kind) in enumerate(kinds.items()))
    walker = '<person id="walker" depart="0" departPos="900"><walk edges="road" arrivalPos="1000"/></person>'
    events = [{"kind": "darkness", "start": 1}]
    with simulate(server, roads.straight(tmp_path, TYPES + traffic + walker), [Halts], events=events) as model:
        steps(model, 4)
        seen = actors(model, onlooker)
        assert [seen[name]["attributes"]["base_type"].lower() for name in kinds] == ["car", "bus", "truck", "bicycle"]
        assert seen["car"]["attributes"]["special_type"] != "emergency"
        assert math.dist(seen["car"]["front"], seen["car"]["rear"]) == pytest.approx(5, abs=0.3)
        assert seen["walker"]["type"].startswith("walker.")
        assert seen["walker"]["front"][::2] == pytest.approx((agent_x(model, "walker") + 0.1, 0), abs=0.02)
        assert seen["car"]["lights"] == 0
        steps(model, 10)
        position, low_beam, brake, right, left = 1, 2, 8, 16, 32
        assert actors(model, onlooker)["car"]["lights"] == position | low_beam | brake | right | left


def agent_x(model, name):
    return model.fleet.x[model.fleet.ids.index(name)]


def test_only_the_surroundings_of_the_followed_vehicle_are_mirrored(standin, onlooker, tmp_path):
    standing = '<stop lane="road_1" endPos="150" duration="99"/>'
    traffic = roads.car("ego") + roads.car("parked", lane=1, departPos=150, departSpeed=0, inner=standing)
    settings = {"carla__view__follow": "ego", "carla__mirror_radius_m": 50}
    with simulate(standin, roads.straight(tmp_path, traffic, lanes=2), **settings) as model:
        present = []
        for _ in range(15):
            steps(model, 10)
            present.append(len(onlooker.actors(bridge(model).frame_number)))
        ego = agent(model, "ego")
        x, y, z, yaw = onlooker.spectator(bridge(model).frame_number)
        assert 5 < ego.x - x < 15 and z > 2 and (y, yaw) == pytest.approx((-ego.y, 0))
    assert [count for count, _ in groupby(present)] == [1, 2, 1]


def test_matching_lengths_makes_the_rear_bumpers_coincide_too(standin, onlooker, tmp_path):
    configuration = roads.straight(tmp_path, TYPES + roads.car("bus", type="bus"))
    with simulate(standin, configuration, carla__match_lengths=True) as model:
        steps(model, 3)
        bus = agent(model, "bus")
        assert model.sumo.api.vehicle.getLength("bus") == pytest.approx(10.2)
        assert actors(model, onlooker)["bus"]["rear"][0] == pytest.approx(bus.x - bus.length / 2, abs=0.01)


@pytest.mark.parametrize("made", ["from the network", "from the world"])
def test_signals_show_sumos_states(server, onlooker, tmp_path, made):
    net = prepare_roads(Grid(size_m=100, block_m=50, lanes=1))[0]
    source, world = net, "generate"
    if made == "from the world":
        (source := tmp_path / "grid.xodr").write_text(opendrive := to_opendrive(Network(net)))
        onlooker.generate(opendrive)
        world = "current"
    with simulate(server, source, carla__world=world, demand__vehicles=0, step=5) as model:
        lights, shown = model.sumo.api.trafficlight, set()
        for _ in range(12):
            wanted = {}
            for program in lights.getIDList():
                for link, state in enumerate(lights.getRedYellowGreenState(program)):
                    for name in lights.getParameter(program, f"linkSignalID:{link}").split() or [f"{program}_{link}"]:
                        wanted.setdefault(name, set()).add({"g": "Green", "y": "Yellow", "r": "Red"}[state.lower()])
            model.step()
            signals = onlooker.signals(bridge(model).frame_number)
            assert len(signals) == 36 and all(state in wanted[name] for name, state in signals.items())
            shown |= set(signals.values())
    assert shown >= {"Red", "Green"}


def test_weather_follows_the_events(server, onlooker, tmp_path):
    events = [
        {"kind": "glare", "start": 0.2, "end": 0.4, "sun_azimuth_deg": 180},
        {"kind": "fog", "visibility_m": 60, "place": {"edge": "road", "from_m": 30, "to_m": 100}},
    ]
    configuration = roads.straight(tmp_path, roads.car())
    with simulate(server, configuration, events=events, carla__view__follow="ego") as model:
        steps(model, 3)
        assert onlooker.weather("sun_altitude_angle") < 10 and onlooker.weather("sun_azimuth_angle") == 90
        assert onlooker.weather("fog_density") < 5
        steps(model, 15)
        assert onlooker.weather("sun_altitude_angle") > 40 and onlooker.weather("fog_density") == 50


def test_a_watched_run_keeps_real_time_and_draws_levels(standin, tmp_path):
    view = {"follow": "e*", "real_time": True, "overlays": True}
    with simulate(standin, roads.straight(tmp_path, roads.car()), carla__view=view, fleet__automated=1) as model:
        steps(model, 2)
        began = time.monotonic()
        steps(model, 8)
        assert time.monotonic() - began > 0.65
        assert f"'L{agent(model, 'ego').level}'" in str(standin.switch()["shapes"][-1])
