"""The public interfaces, used as the manual shows them."""

import mesa
import numpy as np
import pytest

from roadcast import App, Area, InputError, Service, Simulation, run
from roadcast.base.errors import AppError
from roadcast.cosim.recorder import TIME, Column
from roadcast.v2x.messages import Cause
from tests.roads import car, flow, scenario, straight


def test_a_warning_from_a_unit_slows_the_vehicles_that_hear_it_and_only_them(tmp_path):
    class Sign(App):
        runs_on = "roadside_unit"

        def on_start(self, unit):
            unit.warn(Cause.OTHER, area=Area.circle(700, 0, 50), until=100)

    class SlowForHazards(App):
        def on_hazard(self, vehicle, hazard):
            if vehicle.route_enters(hazard.area):
                vehicle.limit_speed(8.3, until=hazard.expires)

    def speed_at_the_hazard(**settings):
        road = scenario(straight(tmp_path, car()), duration=60, roadside__units=[{"x": 400, "y": 10}], **settings)
        return run(road, apps=[Sign, SlowForHazards]).table("trajectories").query("650 < x < 750").speed.max()

    assert speed_at_the_hazard(fleet__automated=0) == pytest.approx(8.3)
    assert speed_at_the_hazard(fleet__automated=0, radio__enabled=False) == 30
    assert speed_at_the_hazard(fleet__automated=0, fleet__connected=0) == 30


def test_each_station_has_its_own_instance_which_lives_as_long_as_it_does(tmp_path):
    lives = {}

    class Diary(App):
        def on_start(self, vehicle):
            self.steps = self.beacons = 0

        def on_step(self, vehicle):
            self.steps += 1

        def on_beacon(self, vehicle, beacon):
            self.beacons += 1

        def on_leave(self, vehicle):
            lives[vehicle.id] = self.steps, self.beacons > 0, round(vehicle.odometer, -1)

    road = straight(tmp_path, car() + car("second", depart=2) + car("last", depart=25), length=300)
    run(scenario(road, duration=30, fleet__automated=0, roadside__placement="none"), apps=[Diary])
    assert lives == {"ego": (99, True, 290), "second": (99, True, 290), "last": (49, False, 140)}


def test_vehicles_and_the_server_exchange_messages_of_their_own(tmp_path):
    answers = []

    class Ask(App):
        def on_start(self, vehicle):
            vehicle.send_to_server("where?")

        def on_message(self, vehicle, message):
            answers.append(message.payload)

    class Answer(App):
        runs_on = "server"

        def on_message(self, server, message):
            if message.payload == "where?":
                server.geocast("here", Area.circle(0, 0, 1000))

    run(scenario(straight(tmp_path, car(), length=500), duration=10), apps=[Ask, Answer])
    assert answers == ["here"]


def test_a_service_keeps_columns_tables_and_metrics_of_its_own(tmp_path):
    class Stopwatch(Service):
        def start(self, sim):
            sim.fleet.add_column("entered_s", float, np.nan)
            self.table = sim.recorder.table("stays", "Time on the road.", time_s=TIME, stay_s=Column(float, "Seconds."))
            self.count = 0

        def on_enter(self, sim, rows):
            sim.fleet["entered_s"][rows] = sim.clock.now

        def on_leave(self, sim, rows):
            self.table.add(time_s=sim.clock.now, stay_s=sim.clock.now - sim.fleet["entered_s"][rows])
            self.count += len(rows)

        def metrics(self):
            return {"stays": self.count}

    result = run(scenario(straight(tmp_path, flow(5, end=20), length=300), duration=60), services=[Stopwatch()])
    assert result.metrics["stays"] == 4
    assert sorted(result.table("stays").stay_s) == pytest.approx(sorted(result.table("trips").duration_s))


def test_a_service_replaces_the_built_in_one_of_its_name(tmp_path):
    class Daring(Service):
        name = "caution"

    foggy = scenario(straight(tmp_path, car()), duration=30, fleet__automated=0, events=[{"kind": "fog"}])
    usual, daring = (run(foggy, services=own).table("trajectories").speed.iloc[-1] for own in ([], [Daring()]))
    assert usual < 20 < daring


def test_mesa_collects_data_from_the_agents(tmp_path):
    with Simulation(scenario(straight(tmp_path, flow(2)), duration=9)) as model:
        vehicles = lambda model: model.agents.select(lambda agent: agent.role == "vehicle")  # noqa: E731
        collector = mesa.DataCollector({"speed": lambda model: vehicles(model).agg("speed", sum)}, {"id": "id"})
        while model.running:
            model.step()
            collector.collect(model)
        assert {agent.role for agent in model.agents} == {"vehicle", "roadside_unit", "server"}
        assert len(vehicles(model)) == 5
        assert collector.get_model_vars_dataframe().speed.iloc[-1] == pytest.approx(model.fleet.speed.sum())
        with pytest.raises(AttributeError, match="read-only"):
            next(iter(vehicles(model))).speed = 0


def test_an_error_in_an_app_names_the_app_the_vehicle_and_the_time(tmp_path):
    class Faulty(App):
        def on_step(self, vehicle):
            return 1 / (vehicle.now - 2)

    with pytest.raises(AppError, match=r"Faulty.on_step failed on 'ego' at 2 s: ZeroDivisionError"):
        run(scenario(straight(tmp_path, car()), duration=5), apps=[Faulty])


def test_an_instance_in_place_of_an_app_class_is_refused(tmp_path):
    with pytest.raises(InputError, match="App classes"):
        run(scenario(straight(tmp_path, car())), apps=[App()])


def test_a_misspelt_callback_is_refused_but_a_helper_of_a_like_name_is_not(tmp_path):
    class Misspelt(App):
        def on_hazzard(self, vehicle, hazard): ...

    class Helped(App):
        def on_hazard(self, vehicle, hazard):
            self.on_stop()

        def on_stop(self): ...

    road = scenario(straight(tmp_path, car()))
    Simulation(road, apps=[Helped])
    with pytest.raises(InputError, match="Did you mean 'on_hazard'"):
        Simulation(road, apps=[Misspelt])


def test_detections_are_the_same_whether_stations_ask_one_by_one_or_together(tmp_path):
    with Simulation(scenario(straight(tmp_path, flow(0.5), lanes=3), fleet__automated=1)) as model:
        while model.clock.now < 30:
            model.step()
        vehicles = [agent for agent in model.agents if agent.role == "vehicle"]
        together = model.sim.perception.detections(np.array([vehicle.row for vehicle in vehicles]))
        singly = [vehicle.detections() for vehicle in vehicles]
    assert len(vehicles) > 30
    assert len(together.x) > 100
    for column, parts in zip(together, zip(*singly, strict=True), strict=True):
        assert np.array_equal(column, np.concatenate(parts))
