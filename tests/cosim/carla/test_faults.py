import os
import signal
import socket
import subprocess
import sys
import time
from itertools import groupby
from types import SimpleNamespace

import pandas as pd
import pytest

from roadcast import run
from roadcast.base.errors import InputError
from roadcast.cosim.carla.maps import to_opendrive
from roadcast.maps.network import Network
from roadcast.maps.sources import Grid, prepare_roads
from roadcast.v2x.behaviour import Service
from tests import roads
from tests.cosim.carla.rig import SMALL_LIDAR, actors, agent, bridge, simulate, steps, with_carla

pytestmark = pytest.mark.carla

RIG = [{"vehicles": "ego", "semantic_lidar": SMALL_LIDAR}]
PAIR = roads.car("ego", departPos=20) + roads.car("lead", departPos=80)


class At(Service):
    """Does something in one step."""

    def __init__(self, tick, action):
        self._tick, self._action = tick, action

    def step(self, sim):
        if sim.clock.tick == self._tick:
            self._action(sim.model)


def fail(model):
    raise KeyboardInterrupt


def crash_the_client(model):
    os.kill(bridge(model).link.process.pid, signal.SIGABRT)


def rows_kept(folder):
    return pd.read_parquet(folder / "carla.parquet").event.tolist(), len(pd.read_parquet(folder / "trips.parquet"))


@pytest.mark.parametrize(
    ("way_out", "error"), [(None, None), (fail, KeyboardInterrupt), (crash_the_client, InputError)]
)
def test_the_server_is_left_as_it_was_found_and_results_are_kept(server, onlooker, tmp_path, way_out, error):
    grid = Grid(size_m=100, block_m=50, lanes=1)
    onlooker.generate(to_opendrive(Network(prepare_roads(grid)[0])))
    theirs = onlooker.spawn(-30, 30, role="bystander")
    before = onlooker.state()
    settings = {"carla__world": "current", "carla__sensors": [RIG[0] | {"vehicles": "*", "most": 2}], "duration": 1}
    settings |= {"demand__vehicles": 5, "events": [{"kind": "fog"}], "carla__driven__roles": []}
    scenario, during = with_carla(server, prepare_roads(grid)[0], **settings), []
    services = [At(4, lambda model: during.append(onlooker.state())), *([At(5, way_out)] if way_out else [])]
    if error:
        with pytest.raises(error, match="client crashed" if error is InputError else None):
            run(scenario, services=services, out=tmp_path / "run", report=False)
    else:
        run(scenario, services=services, out=tmp_path / "run", report=False)
    assert all(during[0][part] != before[part] for part in before)
    assert onlooker.state() == before and theirs in before["actors"]
    events, trips = rows_kept(tmp_path / "run")
    assert events == ["sensors_given"] * 2 and trips >= 5


def test_the_worker_tidies_up_when_our_process_is_killed(standin, onlooker):
    before = onlooker.state()
    script = f"""
import os
from roadcast.cosim.carla.link import Link, CarlaSettings
from roadcast.cosim.carla.orders import Order
link = Link(CarlaSettings(host={standin.host!r}, port={standin.port}))
link.connect()
link.take_over(0.1, False)
print(link.call("step", Order(spawn=[("vehicle.standin.bus", (0.0,) * 5)]), 1).spawned, flush=True)
os.kill(os.getpid(), 9)
"""
    assert (
        subprocess.run([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True).stdout.strip("[]\n").isdigit()
    )
    give_up = time.monotonic() + 30
    while onlooker.state() != before:
        assert time.monotonic() < give_up


def test_no_server_is_a_clear_error(tmp_path):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        nobody = SimpleNamespace(host="127.0.0.1", port=held.getsockname()[1])
        with pytest.raises(InputError, match=rf"no CARLA server answered at 127\.0\.0\.1:{nobody.port} within 0\.5 s"):
            run(with_carla(nobody, roads.straight(tmp_path, PAIR), carla__timeout_s=0.5), out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_wrong_version_is_refused_before_any_other_call(standin, tmp_path):
    standin.switch(version="0.9.15")
    scenario = with_carla(standin, roads.straight(tmp_path, PAIR), duration=0.3)
    with pytest.raises(InputError, match=r"version 0\.9\.15, but the client is 0\.9\.16"):
        run(scenario)
    assert list(standin.switch()["calls"]) == ["version"]
    assert run(scenario.changed({"carla.any_version": True})).metrics["carla_mirrored_peak"] == 2


def test_a_late_tick_is_waited_for_and_a_lost_one_is_an_error(standin, onlooker, tmp_path):
    before, frames = onlooker.state(), []

    def note_frame(model):
        frames.append((model.clock.tick, bridge(model).frame_number))

    services = [At(tick, note_frame) for tick in (2, 6)]
    services += [At(3, lambda _: standin.switch(stall_s=2.5)), At(7, lambda _: standin.switch(stall_s=5))]
    scenario = with_carla(standin, roads.straight(tmp_path, PAIR), carla__timeout_s=2)
    with pytest.raises(InputError, match="did not finish a tick"):
        run(scenario, services=services, out=tmp_path / "run")
    assert len({frame - tick for tick, frame in frames}) == 1
    assert rows_kept(tmp_path / "run") == (["tick_late"], 2)
    after = onlooker.state()
    assert (after["clock"], len(after["actors"])) == (before["clock"], len(before["actors"]))


def test_a_server_that_dies_is_a_clear_error(standin, tmp_path, caplog):
    scenario = with_carla(standin, roads.straight(tmp_path, PAIR), carla__timeout_s=2)
    with pytest.raises(InputError, match=r"CARLA at .* has stopped answering"):
        run(scenario, services=[At(3, lambda _: standin.process.kill())], out=tmp_path / "run")
    assert rows_kept(tmp_path / "run") == ([], 2) and "did not confirm" in caplog.text


def test_a_second_client_that_ticks_is_a_clear_error(standin, onlooker, tmp_path):
    with pytest.raises(InputError, match="another client ticks"):
        run(with_carla(standin, roads.straight(tmp_path, PAIR)), services=[At(3, lambda _: onlooker.tick())])


def test_dropped_and_late_frames_are_never_taken_for_the_present_one(standin, tmp_path):
    with simulate(standin, roads.straight(tmp_path, PAIR), carla__sensors=RIG, carla__frame_timeout_s=0.4) as model:
        steps(model, 6)
        ego, rigs = agent(model, "ego"), bridge(model).rigs
        for fault, mended in (({"dropped_frames": 1}, {}), ({"sensor_delay_s": 0.8}, {"sensor_delay_s": 0})):
            standin.switch(**fault)
            model.step()
            assert ego.semantic_lidar is None and ego.objects_detected == 1
            standin.switch(**mended)
            time.sleep(0.5)
            model.step()
            (carrier,) = rigs.carriers.values()
            assert carrier.readings["semantic_lidar"].to_world[0, 3] == pytest.approx(ego.x, abs=0.01)
        assert bridge(model).metrics()["carla_frames_dropped"] >= 2
        standin.switch(dropped_frames=100)
        with pytest.raises(InputError, match="semantic_lidar on ego failed in 10 steps in a row"):
            steps(model, 10)


def test_a_failed_spawn_is_tried_again_and_a_destroyed_actor_comes_back(standin, onlooker, tmp_path):
    configuration = roads.straight(tmp_path, PAIR + roads.car("late", depart=2))
    with simulate(standin, configuration, carla__sensors=RIG) as model:
        standin.switch(failed_spawns=5)
        steps(model, 8)
        assert sorted(actors(model, onlooker)) == ["ego", "lead"] and agent(model, "ego").objects_detected == 1
        assert bridge(model).metrics()["carla_spawns_failed"] == 5
        for actor in onlooker.actors(bridge(model).frame_number):
            onlooker.destroy(actor)
        steps(model, 6)
        assert len(onlooker.actors(bridge(model).frame_number)) == 3 and agent(model, "ego").semantic_lidar is not None
        standin.switch(failed_spawns=100)
        with pytest.raises(
            InputError, match=r"failed 10 times to spawn late as vehicle\.standin\.saloon: Spawn failed"
        ):
            steps(model, 30)


def test_a_teleported_vehicle_keeps_its_double_and_its_sensors(standin, onlooker, tmp_path):
    blocker = roads.car("lead", departPos=60, departSpeed=0, inner='<stop lane="in_0" endPos="60" duration="999"/>')
    traffic = blocker + roads.car("ego", departPos=50, departSpeed=0)
    configuration = roads.fork(tmp_path, traffic, options='<time-to-teleport value="1"/>')
    with simulate(standin, configuration, carla__sensors=RIG) as model:
        steps(model, 10)
        ego = agent(model, "ego")
        assert ego.objects_detected == 1
        steps(model, 40)
        assert model.metrics()["teleports"] == 1 and ego.x > 400
        assert actors(model, onlooker)["ego"]["front"][0] == pytest.approx(ego.x + ego.length / 2, abs=0.01)
        assert len(onlooker.actors(bridge(model).frame_number)) == 3
        assert ego.semantic_lidar is not None and ego.objects_detected == 0


def test_a_parked_vehicle_leaves_carla_and_returns_with_its_sensors(standin, onlooker, tmp_path):
    parks = '<stop lane="road_0" endPos="30" duration="1" parking="true"/>'
    traffic = roads.car("ego", departPos=29, departSpeed=0, inner=parks)
    with simulate(standin, roads.straight(tmp_path, traffic), carla__sensors=RIG) as model:
        counts = []
        for _ in range(40):
            model.step()
            counts.append(len(onlooker.actors(bridge(model).frame_number)))
        assert [count for count, _ in groupby(counts)] == [0, 1, 2, 0, 1, 2]
        assert agent(model, "ego").semantic_lidar is not None


def test_a_world_that_ignores_the_weather_is_a_clear_error(standin, tmp_path):
    standin.switch(weather_fixed=True)
    with pytest.raises(InputError, match="ignores changes of weather"):
        run(with_carla(standin, roads.straight(tmp_path, PAIR), events=[{"kind": "glare"}]))
