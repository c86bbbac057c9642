"""What raises a warning, and what apps can send, with real SUMO."""

from roadcast import App, Area, run
from tests.roads import car, flow, scenario, straight, write_map

QUIET = {"monitor__enabled": False, "fleet__automated": 1}


def raised(result):
    return result.table("warnings").sort_values("time_s")[["sender", "cause"]].to_numpy().tolist()


def test_an_emergency_stop_warns_of_braking_then_of_standing_until_it_drives_on(tmp_path):
    heard = []

    class Stall(App):
        def on_step(self, vehicle):
            if vehicle.id == "ego" and vehicle.now == 5:
                vehicle.emergency_stop(until=40)

        def on_hazard(self, vehicle, hazard):
            heard.append((hazard.cause, hazard.version))

        def on_hazard_end(self, vehicle, hazard):
            heard.append((hazard.cause, "cancelled" if hazard.cancelled else "expired"))

    traffic = car(departPos=300) + car(
        "behind", lane=1, departSpeed=1, departPos=100, inner='<stop lane="road_1" endPos="150" duration="99"/>'
    )
    result = run(
        scenario(straight(tmp_path, traffic, lanes=2), duration=45, roadside__placement="none", **QUIET), apps=[Stall]
    )
    assert {tuple(warning) for warning in raised(result)} == {("ego", "hard_braking"), ("ego", "stopped_vehicle")}
    assert heard[:2] == [("hard_braking", 0), ("hard_braking", "expired")] or heard[:2] == [("hard_braking", 0)] * 2
    assert [version for cause, version in heard if cause == "stopped_vehicle"] == [0, 1, "cancelled"]


def test_a_queue_at_a_red_light_raises_nothing(tmp_path):
    nodes = {"a": (0, 0), "b": ('400" type="traffic_light', 0), "c": (600, 0)}
    edges = {"in": ("a", "b", 1, 14), "out": ("b", "c", 1, 14)}
    red = '<tlLogic id="b" programID="red" type="static"><phase duration="999" state="r"/></tlLogic>'
    traffic = f'<route id="road" edges="in out"/>{flow(3)}'
    result = run(scenario(write_map(tmp_path, nodes, edges, traffic, additional=red), duration=90, **QUIET))
    assert result.metrics["vehicles_peak"] > 25
    assert result.metrics["vehicles_arrived"] == 0
    assert raised(result) == []


def test_ice_is_reported_by_the_first_on_it_and_not_by_all(tmp_path):
    ice = {"kind": "ice", "place": {"edge": "road", "from_m": 500, "to_m": 560}}
    result = run(scenario(straight(tmp_path, flow(3), speed=20), duration=70, events=[ice], **QUIET))
    assert 1 <= [cause for _, cause in raised(result)].count("lost_grip") <= 2


def test_a_stopped_lorry_warns_only_if_it_is_connected(tmp_path):
    for connected in (True, False):
        lorry = {"kind": "stopped_vehicle", "place": {"edge": "road", "from_m": 900}, "connected": connected}
        result = run(scenario(straight(tmp_path, car(), lanes=2), duration=15, events=[lorry], **QUIET))
        assert [cause for _, cause in raised(result)] == ["stopped_vehicle"] * connected


def test_apps_talk_to_each_other_and_to_the_server(tmp_path):
    log = []

    class Talker(App):
        def on_step(self, vehicle):
            if vehicle.id == "ego" and vehicle.now == 2:
                vehicle.broadcast("to all near")
                vehicle.send_to_server("to the server")
                self.hazard = vehicle.warn("object_on_road", Area.circle(vehicle.x, vehicle.y, 10), until=99)
            if vehicle.id == "ego" and vehicle.now == 4:
                vehicle.cancel(self.hazard)
            if vehicle.id == "other" and vehicle.now in (3, 5):
                log.append((len(vehicle.neighbours().sender), [hazard.cause for hazard in vehicle.hazards()]))

        def on_message(self, vehicle, message):
            log.append((vehicle.id, message.payload))

    class Answer(App):
        runs_on = "server"

        def on_message(self, server, message):
            if message.payload == "to the server":
                server.geocast("from the server", Area.circle(0, 0, 90))

    configuration = straight(tmp_path, car(departPos=100) + car("other"), speed=10)
    run(scenario(configuration, duration=6, roadside__units=[{"x": 100, "y": 5}], **QUIET), apps=[Talker, Answer])
    assert log == [("other", "to all near"), ("other", "from the server"), (2, ["object_on_road"]), (2, [])]
