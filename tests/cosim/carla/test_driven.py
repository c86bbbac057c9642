import json
import socket

import numpy as np
import pytest

from roadcast import App
from roadcast.base.errors import InputError
from tests import roads
from tests.cosim.carla.rig import actors, agent, bridge, simulate, steps

pytestmark = pytest.mark.carla

LANE_Y = 1.6  # in CARLA's frame


def test_a_vehicle_that_carla_drives_is_in_sumo_and_has_a_radio(server, onlooker, tmp_path):
    with simulate(server, roads.straight(tmp_path, roads.car("follower"), speed=20)) as model:
        actor = onlooker.spawn(100, LANE_Y, speed=5)
        onlooker.drive(actor, throttle=0.02)
        steps(model, 100)
        sumo = model.sumo.api.vehicle
        front, speed = sumo.getPosition("carla.hero"), sumo.getSpeed("carla.hero")
        model.step()
        hero, follower, seen = agent(model, "carla.hero"), agent(model, "follower"), actors(model, onlooker)
        x, y, _ = seen["carla.hero"]["front"]
        assert front == pytest.approx((x, -y), abs=0.05) and speed == pytest.approx(hero.speed, abs=0.2)
        assert (hero.x + hero.length / 2, hero.y) == pytest.approx((x, -y), abs=0.01)
        # SUMO's driver has come up behind it and slowed down.
        assert 5 < hero.x - follower.x < 30 and follower.speed < hero.speed + 2
        assert hero.connected and hero.level == 4 and hero.route == ["road"]
        heard = model.sim.v2x.neighbours(np.array([hero.row, follower.row]))
        assert heard.sender.tolist() == [follower.pseudonym, hero.pseudonym]

        onlooker.destroy(actor)
        steps(model, 2)
        assert sumo.getIDList() == ("follower",) and "carla.hero" not in [other.id for other in model.agents]


def test_decisions_reach_the_controller_and_bind_it(standin, onlooker, tmp_path):
    class FlatOut(App):
        def on_start(self, vehicle):
            vehicle.controls.apply(throttle=1)
            vehicle.limit_speed(8, until=4)

        def on_step(self, vehicle):
            if vehicle.now >= 5:
                vehicle.emergency_stop(until=60)

    with socket.socket(type=socket.SOCK_DGRAM) as stack:
        stack.bind(("127.0.0.1", 0))
        stack.settimeout(10)
        settings = {"carla__driven__decisions_port": stack.getsockname()[1]}
        with simulate(standin, roads.straight(tmp_path, ""), [FlatOut], **settings) as model:
            actor, speeds = onlooker.spawn(100, LANE_Y), []
            for count in (38, 12, 25):
                steps(model, count)
                speeds.append(actors(model, onlooker)["carla.hero"]["speed"])
            assert speeds[0] == pytest.approx(8, abs=0.01) and speeds[1] > 11 and speeds[2] < 0.5
        first = json.loads(stack.recv(65536))
    assert (first["actor"], first["speed_cap"], first["stop"], first["level"]) == (actor, 8, "none", 4)


def test_with_no_demand_the_agents_run_on_carlas_vehicles(standin, onlooker, tmp_path):
    settings = {"demand__vehicles": 0, "carla__sensors": [{"vehicles": "carla.hero", "collision": True, "lidar": True}]}
    with simulate(standin, "grid", carla__driven__roles=["hero", "auto*"], **settings) as model:
        hero = onlooker.spawn(30, LANE_Y, speed=10)
        onlooker.spawn(60, LANE_Y, role="autopilot")
        onlooker.spawn(100, LANE_Y, role="autopilot")
        onlooker.spawn(140, LANE_Y, role="scenery")
        steps(model, 15)
        names = sorted(model.sumo.api.vehicle.getIDList())
        assert names == ["carla.autopilot", "carla.autopilot.2", "carla.hero"]
        ours = agent(model, "carla.hero")
        assert ours.route[:3] == ["A0B0", "B0C0", "C0D0"] and ours.obstacle_distance < 15
        # Through the first of them, then far off the road, then back on another road.
        struck = set()
        for _ in range(25):
            model.step()
            struck.update(ours.impacts["actor"].tolist())
        assert struck == {agent(model, "carla.autopilot").carla_actor}
        for x, y in ((-500, 500), (250, LANE_Y - 200)):
            onlooker.move(hero, x, y)
            steps(model, 15)
            assert (ours.x, ours.y) == pytest.approx((x + 15, -y), abs=8)
        assert ours.route[0] == "B1C1" and bridge(model).metrics()["carla_driven_vehicles"] == 3


def test_a_step_too_long_for_carlas_physics_is_refused(standin, onlooker, tmp_path):
    with simulate(standin, roads.straight(tmp_path, ""), step=0.5) as model:
        onlooker.spawn(100, LANE_Y)
        with pytest.raises(InputError, match=r"at most 0\.1 s"):
            model.step()
