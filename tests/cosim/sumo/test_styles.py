"""Vehicles that drive alike share a SUMO type, and nothing shows it."""

from xml.etree import ElementTree

import pytest
from pandas.testing import assert_frame_equal

from roadcast import App, Simulation, run
from roadcast.cosim.sumo import styles
from tests.roads import car, flow, scenario, straight

DRIVERS = '<vType id="driver"/><vType id="idm" carFollowModel="IDM"/>'


class Varied(App):
    def on_step(self, vehicle):
        if vehicle.id == "f.2":
            vehicle.limit_speed(12, until=20)
        if vehicle.id in ("f.2", "f.4") and vehicle.now == 15:
            vehicle.limit_level(2, until=30)


def test_traffic_is_the_same_as_with_a_type_for_each_vehicle(tmp_path, monkeypatch):
    traffic = DRIVERS + car("idm", type="idm") + car("keen", lane=1, speedFactor=1.2)
    traffic += flow(2, end=40).replace("<flow", '<flow type="driver"')
    settings = scenario(straight(tmp_path, traffic, lanes=2), duration=60, fleet__automated=1)
    shared = run(settings, apps=[Varied])
    monkeypatch.setattr(styles, "_MOST_COPIES", 0)
    apart = run(settings, apps=[Varied])
    for table in ("trips", "trajectories"):
        assert_frame_equal(shared.table(table), apart.table(table))
    assert set(shared.table("trips").vehicle_type) == {"car", "driver", "idm"}


@pytest.mark.parametrize("interface", ["libsumo", "traci"])
def test_a_level_needs_one_type_however_many_drive_at_it(tmp_path, interface):
    road = straight(tmp_path, flow(2, end=20))
    with Simulation(scenario(road, duration=25, fleet__automated=1, sumo__interface=interface)) as model:
        while model.running:
            model.step()
        vehicles = model.sumo.api.vehicle
        assert vehicles.getIDCount() == 10
        assert len(set(map(vehicles.getTypeID, vehicles.getIDList()))) == 2


def test_a_detector_that_picks_by_type_counts_automated_vehicles(tmp_path):
    loop = '<inductionLoop id="loop" lane="road_0" pos="300" period="60" vTypes="car" file="loop.xml"/>'
    road = straight(tmp_path / "map", car("a") + car("b", depart=5), additional=loop)
    result = run(scenario(road, duration=60, fleet__automated=1))
    assert ElementTree.parse(result.folder / "sumo" / "loop.xml").find("interval").get("nVehContrib") == "2"


def test_a_vehicle_whose_level_changes_nothing_keeps_its_type(tmp_path):
    road = straight(tmp_path, DRIVERS + car(type="idm"))
    with Simulation(scenario(road, duration=2, fleet__automated=1, fleet__level4=1)) as model:
        while model.running:
            model.step()
        assert model.sumo.api.vehicle.getTypeID("ego") == "idm"
