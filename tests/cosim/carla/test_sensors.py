import numpy as np
import pytest
from PIL import Image

from roadcast import App, Scenario, run
from roadcast.base.errors import InputError
from roadcast.cosim.fleet import Kind
from roadcast.maps.sumo_tools import run_tool
from tests import roads
from tests.cosim.carla.rig import SMALL_CAMERA, SMALL_LIDAR, agent, simulate, steps, with_carla

pytestmark = pytest.mark.carla

PAIR = roads.car("ego", departPos=20, departSpeed=20) + roads.car("lead", departPos=55, departSpeed=20)


def gap(model):
    ego, lead = agent(model, "ego"), agent(model, "lead")
    return lead.x - ego.x - (lead.length + ego.length) / 2


def test_apps_get_every_sensor_as_arrays_of_this_step(server, tmp_path):
    seen = []

    class Reads(App):
        def on_step(self, vehicle):
            if vehicle.id == "ego" and vehicle.camera is not None:
                seen.append(vehicle.now)

    rig = {"vehicles": "ego", "camera": SMALL_CAMERA | {"record": True}, "lidar": SMALL_LIDAR}
    rig |= {"semantic_lidar": True, "radar": True, "gnss": True, "imu": True, "collision": True}
    settings = {"carla__sensors": [rig], "carla__match_lengths": True}
    model = simulate(server, roads.straight(tmp_path, PAIR), [Reads], **settings)
    with model.start(tmp_path / "run"):
        steps(model, 8)
        ego, lead = agent(model, "ego"), agent(model, "lead")
        assert (ego.camera.shape, ego.camera.dtype, lead.camera) == ((64, 128, 3), np.uint8, None)
        red, _, blue = ego.camera[:8].mean(axis=(0, 1))
        assert blue > red
        on_lead = ego.semantic_lidar[ego.semantic_lidar["actor"] == lead.carla_actor]
        # The pair moves 2 m in a step, so data of another frame would not fit.
        assert on_lead["x"].min() == pytest.approx(gap(model) + ego.length / 2, abs=0.3)
        assert np.isclose(ego.radar["depth"], gap(model), atol=0.5).any()
        assert len(ego.lidar) > 100 and ego.gnss.shape == (3,) and len(ego.impacts) == 0
        assert ego.imu[6] == pytest.approx(np.pi / 2, abs=0.01)
        assert seen == pytest.approx([0.3, 0.4, 0.5, 0.6, 0.7])
        frames = sorted((tmp_path / "run" / "camera" / "ego").iterdir())
        assert len(frames) == 5 and (np.asarray(Image.open(frames[-1])) == ego.camera).all()


@pytest.mark.parametrize("sensor", ["semantic_lidar", "lidar", "radar"])
def test_detections_come_from_carla_through_the_usual_interface(standin, tmp_path, sensor):
    # The built-in model reaches 5 m here, so it cannot be the source.
    settings = {"carla__sensors": [{"vehicles": "ego", sensor: True}], "sensors__range_m": 5}
    with simulate(standin, roads.straight(tmp_path, PAIR, speed=20), **settings) as model:
        steps(model, 10)
        ego, lead = agent(model, "ego"), agent(model, "lead")
        (track,) = ego.detections().track
        steps(model, 5)
        found = ego.detections()
        assert found.track.tolist() == [track] and ego.objects_detected == 1
        assert (ego.obstacle_distance, ego.obstacle_speed) == pytest.approx((gap(model), 20), abs=0.2)
        assert (found.y[0], found.speed[0], np.sin(found.heading[0])) == pytest.approx((lead.y, 20, 0), abs=0.5)
        labelled = sensor == "semantic_lidar"
        assert found.kind[0] == (Kind.MOTOR_VEHICLE if labelled else Kind.OTHER)
        assert found.x[0] == pytest.approx(lead.x if labelled else lead.x - lead.length / 2, abs=0.6)


def test_a_roadside_unit_sees_passing_vehicles_beside_those_with_the_built_in_model(standin, tmp_path):
    settings = {"carla__sensors": [{"roadside_units": "*", "semantic_lidar": True, "imu": True}]}
    settings |= {"roadside__units": [{"name": "mast", "x": 80, "y": -8}], "roadside__placement": "listed"}
    settings |= {"fleet__automated": 1, "sensors__dropout": 0}
    with simulate(standin, roads.straight(tmp_path, PAIR, speed=20), **settings) as model:
        steps(model, 5)
        mast, ego, lead = (agent(model, name) for name in ("mast", "ego", "lead"))
        found = model.sim.perception.detections(np.array([mast.row, ego.row]))
        assert found.observer.tolist() == [mast.row, mast.row, ego.row]
        assert sorted(found.x[:2]) == pytest.approx([ego.x, lead.x], abs=1)


def test_gnss_gives_the_place_on_a_map_whose_projection_carla_cannot_read(standin, tmp_path):
    (tmp_path / "n.xml").write_text('<nodes><node id="a" x="13.4" y="52.5"/><node id="b" x="13.41" y="52.5"/></nodes>')
    (tmp_path / "e.xml").write_text('<edges><edge id="road" from="a" to="b"/></edges>')
    (tmp_path / "r.xml").write_text(f'<routes>{roads.CAR}<route id="road" edges="road"/>{roads.car()}</routes>')
    # Its coordinates are UTM's own, which are too large for CARLA's 32 bits.
    files = ["-n", tmp_path / "n.xml", "-e", tmp_path / "e.xml", "-o", tmp_path / "utm.net.xml"]
    run_tool("netconvert", [*files, "--proj.utm", "--offset.disable-normalization"])
    settings = {"demand__routes": [str(tmp_path / "r.xml")], "carla__sensors": [{"vehicles": "ego", "gnss": True}]}
    with simulate(standin, tmp_path / "utm.net.xml", **settings) as model:
        steps(model, 5)
        ego = agent(model, "ego")
        lat, lon, _ = ego.gnss
        assert model.network.from_lon_lat(lon, lat) == pytest.approx((ego.x, ego.y), abs=0.01, rel=0)


@pytest.mark.parametrize("range_sensor", [True, False])
def test_a_low_sun_ahead_takes_detail_and_objects_from_the_camera(server, tmp_path, range_sensor):
    # The event's place is a few metres long, so the built-in glare model has no hold on a camera beyond it.
    parked = roads.car(
        "watched", departPos=900, departSpeed=0, inner='<stop lane="road_0" endPos="900" duration="99"/>'
    )
    place = {"edge": "road", "from_m": 880, "to_m": 920}
    events = [
        {"kind": "glare", "start": start, "end": start + 2, "sun_azimuth_deg": azimuth, "strength": 1, "place": place}
        for start, azimuth in ((1, 270), (3, 90))
    ]
    rig = {"vehicles": "ego", "camera": SMALL_CAMERA, "semantic_lidar": range_sensor}
    settings = {"carla__sensors": [rig], "carla__view__follow": "watched", "events": events, "sensors__dropout": 0}
    settings["carla__sure_range_m"] = 20
    with simulate(server, roads.straight(tmp_path, PAIR + parked, speed=20), **settings) as model:
        steps(model, 28)
        ego = agent(model, "ego")
        sun_behind, objects = ego.fine_detail, ego.objects_detected
        assert len(ego.detections().x) == 1 and objects > 0
        steps(model, 20)
        assert model.world.sensor_share[ego.row] == 1
        assert ego.fine_detail < sun_behind / 2 and ego.objects_detected < objects


def test_an_unknown_attribute_is_refused_by_name(standin, tmp_path):
    rig = {"vehicles": "ego", "camera": {"attributes": {"gama": 2}}}
    with pytest.raises(InputError, match=r"no attribute 'gama'\. It has .*fov"):
        run(with_carla(standin, roads.straight(tmp_path, PAIR), carla__sensors=[rig]))


def test_washed_out_frames_raise_a_regional_alert_and_a_take_over(standin, tmp_path):
    """`carla-glare`, smaller. With a sky that stays high, the same run and the same event raise nothing."""
    rig = {"vehicles": "*", "most": 30, "camera": {"width": 64, "height": 32}}
    rig["semantic_lidar"] = {"channels": 4, "points_per_turn": 240, "upper_deg": -0.7, "lower_deg": -3}
    changes = {"carla.host": standin.host, "carla.port": standin.port, "carla.frame_timeout_s": 20, "step": 0.5}
    changes |= {"map.length_m": 600, "map.both_directions": False, "demand.vehicles": 20, "fleet.automated": 1}
    changes |= {"duration": 100, "warmup": 70, "events.0.start": 70, "carla.sensors": [rig], "fleet.level4": 0}
    scenario = Scenario.load("carla-glare", changes)

    result = run(scenario)
    alerts, takeovers = result.table("alerts"), result.table("takeovers")
    first = alerts.iloc[0]
    assert first.time_s > 70 and (first.metric, first.cause) == ("fine_detail", "sensors_degraded")
    objects = result.table("region_windows").query("metric == 'objects' and time_s > 75")
    assert objects.value.mean() < 0.7 * objects.baseline.mean()
    assert len(takeovers[takeovers.time_s > first.time_s]) > 0
    assert "(255, 40, 40" in str(standin.switch()["shapes"]).replace("[", "(")

    standin.switch(sky_turned_deg=180)
    control = run(scenario)
    assert control.metrics["alerts_raised"] == 0
    assert control.metrics["takeover_requests"] < result.metrics["takeover_requests"]
