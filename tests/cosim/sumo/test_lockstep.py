"""A run equals plain SUMO when passive, and itself through any interface."""

import os
import shutil
import socket
import subprocess
from xml.etree import ElementTree

import pandas as pd
import pytest

from roadcast import InputError, Scenario, Simulation, run
from roadcast.maps.sumo_tools import run_tool, tool_environment, tool_path
from tests.roads import car, flow, scenario, straight

REAL_MAPS = [
    "bologna-acosta/run.sumocfg",
    "braunschweig-junction/fokr_bs_demo.sumocfg",
    "erlangen/erlangen.sumo.cfg",
    "transaid-toc/transaid.sumocfg",
]


def assert_trips_equal_plain_sumo(result, configuration, tmp_path):
    begin, output = result.summary["sumo_begin_s"], tmp_path / "plain.xml"
    end, seed = begin + result.scenario.duration, result.scenario.seed
    unfinished = "--tripinfo-output.write-unfinished"
    run_tool(
        "sumo", ["-c", configuration, "--end", str(end), "--seed", str(seed), "--tripinfo-output", output, unfinished]
    )
    keys = ("depart", "duration", "routeLength", "timeLoss")
    plain = {t.get("id"): [float(t.get(key)) for key in keys] for t in ElementTree.parse(output).iter("tripinfo")}
    trips = result.table("trips").query("outcome != 'not_started'")
    assert len(plain) > 10
    assert {
        t.vehicle: [round(t.depart_s + begin, 2), t.duration_s, t.length_m, t.delay_s] for t in trips.itertuples()
    } == plain


def assert_same(one, other):
    assert one.metrics == other.metrics
    assert one.tables == other.tables
    for name in one.tables:
        pd.testing.assert_frame_equal(one.table(name), other.table(name), check_exact=True, obj=name)


def eventful(folder, **settings):
    events = [
        {"kind": "glare", "start": 10, "strength": 0.9, "place": {"edge": "road", "from_m": 400}},
        {"kind": "stopped_vehicle", "start": 5, "place": {"edge": "road", "from_m": 700}},
        {"kind": "crossing", "start": 20, "place": {"edge": "road", "from_m": 300}},
    ]
    return scenario(straight(folder, flow(1.5), lanes=2, length=900), duration=60, events=events, **settings)


def test_a_passive_run_leaves_every_trip_as_in_plain_sumo(tmp_path):
    road = straight(tmp_path, flow(1.2), lanes=2, length=800)
    events = [{"kind": "fog", "start": 20}, {"kind": "glare"}]
    result = run(scenario(road, duration=90, passive=True, seed=7, events=events))
    assert_trips_equal_plain_sumo(result, road, tmp_path)


@pytest.mark.parametrize("name", REAL_MAPS)
def test_real_maps_run_unedited_and_match_plain_sumo_when_passive(reference_data, tmp_path, name):
    folder, _, file = name.partition("/")
    copy = shutil.copytree(reference_data / "sumo" / folder, tmp_path / folder, copy_function=shutil.copyfile)
    copy.chmod(0o755)
    before = sorted(copy.rglob("*"))
    active = run(Scenario.load(copy / file, {"duration": 90}))
    assert active.metrics["frames_received"] > 0
    assert active.metrics["automated_km"] > 0
    assert active.metrics["collisions"] == 0
    passive = run(Scenario.load(copy / file, {"duration": 90, "passive": True, "seed": 3}))
    assert sorted(copy.rglob("*")) == before
    assert_trips_equal_plain_sumo(passive, copy / file, tmp_path)


def test_the_seed_alone_decides_the_results_through_either_interface(tmp_path):
    first = run(eventful(tmp_path))
    assert first.metrics["collisions"] > 0
    assert_same(first, run(eventful(tmp_path)))
    assert_same(first, run(eventful(tmp_path, sumo__interface="traci")))
    assert first.metrics != run(eventful(tmp_path, seed=2)).metrics


def test_what_is_recorded_changes_no_metric(tmp_path):
    assert run(eventful(tmp_path)).metrics == run(eventful(tmp_path, record__trajectory_period_s=None)).metrics


def test_a_second_model_in_the_process_runs_beside_the_first(tmp_path):
    settings = scenario(straight(tmp_path, flow(2)), duration=10)
    with Simulation(settings) as one, Simulation(settings) as other:
        while one.running:
            one.step()
            other.step()
        assert one.sumo.api is not other.sumo.api
    assert one.metrics() == other.metrics()
    assert one.metrics()["vehicles_departed"] == 5


def test_a_sumo_that_is_already_waiting_gives_the_same_results(tmp_path):
    settings = eventful(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [tool_path("sumo"), "-n", tmp_path / "map.net.xml", "--remote-port", str(port)]
    with subprocess.Popen(command, env=tool_environment(), stdout=subprocess.DEVNULL) as server:
        try:
            assert_same(run(settings.changed({"sumo.host": "127.0.0.1", "sumo.port": port})), run(settings))
            assert server.wait(10) == 0
        finally:
            server.kill()


@pytest.mark.skipif(not shutil.which("Xvfb"), reason="needs Xvfb")
def test_sumo_gui_gives_the_same_results(tmp_path, monkeypatch):
    reader, writer = os.pipe()
    with subprocess.Popen(["Xvfb", "-nolisten", "tcp", "-displayfd", str(writer)], pass_fds=[writer]) as screen:
        try:
            monkeypatch.setenv("DISPLAY", f":{int(os.read(reader, 16))}")
            settings = scenario(straight(tmp_path, flow(2), length=300), duration=15)
            assert_same(run(settings.changed({"sumo.gui": True})), run(settings))
        finally:
            screen.terminate()


@pytest.mark.parametrize("interface", ["libsumo", "traci"])
@pytest.mark.parametrize("depart", [0, 500], ids=["at the start", "in mid-run"])
def test_an_error_of_sumo_names_its_cause_and_the_next_run_works(tmp_path, capfd, interface, depart):
    traffic = (
        car("a") + car("b", depart=depart * 0.5) + car("c", depart=depart) + car("lost", depart=depart, route="nowhere")
    )
    broken = straight(tmp_path / "broken", traffic, options='<step-length value="1"/>')
    with pytest.raises(InputError, match="nowhere"):
        run(scenario(broken, sumo__interface=interface))
    assert capfd.readouterr() == ("", "")
    assert run(scenario(straight(tmp_path, car()), duration=1)).metrics["vehicles_departed"] == 1


def test_every_output_goes_to_the_runs_folder(tmp_path, monkeypatch):
    inputs, elsewhere = tmp_path / "inputs", tmp_path / "elsewhere"
    for folder in (inputs / "a", elsewhere):
        folder.mkdir(parents=True)
    monkeypatch.chdir(elsewhere)
    (inputs / "a" / "more.xml").write_text('<additional><edgeData id="all" file="counts.xml"/></additional>')
    loop = '<inductionLoop id="loop" lane="road_0" pos="50" period="5" file="counts.xml"/><include href="a/more.xml"/>'
    device = '<param key="has.ssm.device" value="true"/>'
    traffic = car(inner=device + '<param key="device.ssm.file" value="mine.xml"/>') + car("other", 3, inner=device)
    options = (
        f'<fcd-output value="{elsewhere}/fcd.xml"/><summary value="../summary.xml"/><tripinfo-output value="t.xml"/>'
    )
    road = straight(inputs, traffic, length=300, options=options, additional=loop)
    before = sorted(tmp_path.rglob("*"))
    result = run(scenario(road, duration=20))
    assert sorted(tmp_path.rglob("*")) == before
    written = {path.name: path.read_text() for path in (result.folder / "sumo").iterdir()}
    assert {"fcd.xml", "summary.xml", "t.xml", "mine.xml", "ssm.xml"} <= written.keys()
    counts = [text for name, text in written.items() if name.endswith("counts.xml")]
    assert sorted("nVehContrib" in text for text in counts) == [False, True]
    assert len(result.table("trips")) == 2
