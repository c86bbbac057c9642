"""The fleet follows SUMO through everything that SUMO does to its vehicles."""

import gzip
import math

import numpy as np
import pytest

from roadcast import Simulation, run
from roadcast.base.errors import StationGone
from roadcast.cosim.fleet import Kind
from roadcast.maps.sumo_tools import run_tool
from tests.roads import car, flow, fork, scenario, straight, write_map

INTERFACES = pytest.mark.parametrize("interface", ["libsumo", "traci"])


def agent(model, name):
    return next(each for each in model.agents if each.id == name)


def follow(settings, name, *columns):
    """The agent's identity and columns after each step in which it exists."""
    history = []
    with Simulation(settings) as model:
        while model.running:
            model.step()
            for each in model.agents.select(lambda each: each.id == name):
                history.append((each.unique_id, *(getattr(each, column) for column in columns)))
    return [np.array(column) for column in zip(*history, strict=True)]


def test_the_pose_is_the_centre_and_anticlockwise_from_east(tmp_path):
    nodes, edges = {"a": (0, 0), "b": (-300, 300)}, {"road": ("a", "b", 1, 10)}
    road = write_map(tmp_path, nodes, edges, '<route id="road" edges="road"/>' + car())
    with Simulation(scenario(road)) as model:
        for _ in range(20):
            model.step()
        ego, front = agent(model, "ego"), model.sumo.api.vehicle.getPosition("ego")
        behind = (5 / 2 + 10 * 0.1) / math.sqrt(2)  # half its length, and the step that SUMO has since taken
        assert ego.heading == pytest.approx(0.75 * math.pi)
        assert (ego.x - front[0], ego.y - front[1]) == pytest.approx((behind, -behind), abs=1e-3)


@INTERFACES
def test_a_teleporting_vehicle_stays_the_same_agent_and_derives_nothing_from_the_jump(tmp_path, interface):
    # The next edge is blocked along its whole length, so the teleport takes a while.
    long = '<vType id="long" length="386"/><route id="main" edges="main"/>'
    block = car(
        "block",
        type="long",
        route="main",
        departPos=387,
        departSpeed=0,
        inner='<stop lane="main_0" endPos="387" duration="60"/>',
    )
    road = fork(tmp_path, long + block + car(), options='<time-to-teleport value="5"/>')
    settings = scenario(road, duration=100, sumo__interface=interface, fleet__automated=0)
    identity, on_road, x, acceleration, odometer = follow(settings, "ego", "on_road", "x", "acceleration", "odometer")
    assert len(set(identity)) == 1
    assert 10 < (~on_road).sum() < len(on_road) - 10
    assert on_road[-1]
    assert x.min() >= 0
    assert np.abs(acceleration).max() <= 4.5 + 1e-9
    assert np.diff(odometer).max() <= 1.4 + 1e-9


@INTERFACES
def test_a_parked_vehicle_is_off_the_road_and_not_slow_traffic(tmp_path, interface):
    road = straight(tmp_path, car(inner='<stop lane="road_0" endPos="200" duration="20" parking="true"/>'), length=600)
    result = run(scenario(road, duration=60, sumo__interface=interface))
    timeline, ego = result.table("timeline").set_index("time_s"), result.table("trajectories")
    assert timeline.vehicles[20.0] == 0
    assert timeline.vehicles[5.0] == timeline.vehicles[40.0] == 1
    assert ego.speed.min() >= 0
    assert ego.x.between(0, 600).all()


def test_a_bus_at_its_stop_says_so(tmp_path):
    road = straight(tmp_path, car(inner='<stop lane="road_0" endPos="200" duration="20"/>'), length=600)
    _, at_stop, speed = follow(scenario(road, duration=45), "ego", "at_stop", "speed")
    assert 180 <= at_stop.sum() <= 210
    assert not at_stop[speed > 3].any()


def test_an_agent_that_has_left_never_reads_its_successors_row(tmp_path):
    road = straight(tmp_path, car() + car("next", depart=15), length=300)
    with Simulation(scenario(road, duration=20)) as model:
        while model.clock.now < 1:
            model.step()
        ego = agent(model, "ego")
        row = ego.row
        while model.running:
            model.step()
        assert agent(model, "next").row == row
        assert ego not in model.agents
        with pytest.raises(StationGone, match="'ego' has left"):
            _ = ego.speed


def test_times_count_from_a_begin_time_in_any_spelling_and_off_the_step_grid(tmp_path):
    options = (
        '<begin value="15:0:0"/><end value="15:0:30"/><step-length value="0.3"/><human-readable-time value="true"/>'
    )
    result = run(scenario(straight(tmp_path, car(depart=54001), length=300, options=options)))
    assert (result.scenario.duration, result.scenario.step, result.summary["sumo_begin_s"]) == (30, 0.3, 54000)
    assert result.table("trips").depart_s[0] == pytest.approx(1.2)
    assert list(result.table("timeline").time_s[:5]) == [0, 1.2, 2.1, 3.0, 4.2]


def test_a_run_may_last_beyond_the_maps_end(tmp_path):
    road = straight(tmp_path, car(), length=600, options='<end value="5"/>')
    assert run(scenario(road, duration=30)).metrics["vehicles_arrived"] == 1


@INTERFACES
def test_vehicles_from_a_saved_state_get_agents(tmp_path, interface):
    road, state = straight(tmp_path, flow(3, end=20)), tmp_path / "state.xml"
    run_tool("sumo", ["-c", road, "--save-state.times", "25", "--save-state.files", state, "--end", "26"])
    settings = scenario(road, duration=60, sumo__args=["--load-state", str(state)], sumo__interface=interface)
    result = run(settings)
    assert result.summary["sumo_begin_s"] == 25
    assert result.table("timeline").vehicles[0] == result.metrics["vehicles_arrived"] == 7
    assert result.metrics["vehicles_departed"] == 0
    assert result.table("trips").connected.all()


@INTERFACES
def test_trams_bicycles_and_persons_are_sensed_but_not_automated(tmp_path, interface):
    types = '<vType id="tram" vClass="tram" maxSpeed="2"/><vType id="bike" vClass="bicycle" maxSpeed="2"/>'
    others = car("tram", type="tram", departPos=140, lane=1) + car("bike", type="bike", departPos=100, lane=2)
    walker = '<person id="ego" depart="0" departPos="80"><walk edges="road" arrivalPos="200"/></person>'
    settings = scenario(
        straight(tmp_path, types + others + walker + car(departSpeed=0, lane=1), lanes=3),
        fleet__automated=1,
        sensors__dropout=0,
        sumo__interface=interface,
    )
    with Simulation(settings) as model:
        for _ in range(5):
            model.step()
        assert [each.id for each in model.agents if each.role == "vehicle"] == ["ego"]
        assert model.fleet.automated.sum() == 1
        assert sorted(agent(model, "ego").detections().kind) == [Kind.BICYCLE, Kind.PERSON, Kind.OTHER]


def test_raw_utm_coordinates_keep_their_precision(tmp_path):
    nodes, edges = {"a": (644000, 5491000), "b": (645000, 5491000)}, {"road": ("a", "b", 1, 10)}
    road = write_map(tmp_path, nodes, edges, '<route id="road" edges="road"/>' + car() + car("next", depart=3))
    result = run(scenario(road, duration=20, record__trajectory_period_s=0.1, fleet__automated=0))
    assert np.diff(result.table("trajectories").query("vehicle == 'ego'").x) == pytest.approx(1.0, abs=1e-6)
    assert result.metrics["frames_received"] > 0


def test_gzipped_and_latin_1_files_open_under_any_configuration_name(tmp_path):
    road = straight(tmp_path, "", length=300)
    (tmp_path / "map.net.xml.gz").write_bytes(gzip.compress((tmp_path / "map.net.xml").read_bytes()))
    routes = '<?xml version="1.0" encoding="ISO-8859-1"?>'
    routes += '<routes><trip id="Müller" depart="0" from="road" to="road"/></routes>'
    (tmp_path / "map.rou.xml").write_bytes(routes.encode("latin-1"))
    (renamed := tmp_path / "old.sumo.cfg").write_text(road.read_text().replace("net.xml", "net.xml.gz"))
    assert list(run(scenario(renamed, duration=30)).table("trips").vehicle) == ["Müller"]
