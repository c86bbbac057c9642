import platform

import numpy as np
import pytest

from roadcast import Simulation
from roadcast.base.errors import SumoError
from roadcast.cosim.sumo.connection import INVALID, Connection
from tests.roads import car, flow, scenario, straight

pytestmark = pytest.mark.skipif((platform.system(), platform.machine()) != ("Linux", "x86_64"), reason="not used here")

QUIET = {"radio__enabled": False, "monitor__enabled": False}
PARKS = '<stop lane="road_0" endPos="200" duration="5" parking="true"/>'


def compare_with_the_public_getters(model, steps):
    """Gives the names of those that SUMO knew but did not show."""
    sumo, unseen = model.sumo, set()
    assert sumo._getters is not None, "a new SUMO needs a look at compiled_getters.py"
    for _ in range(steps):
        model.step()
        names = sumo.api.vehicle.getLoadedIDList()
        ours, theirs = sumo.poses("vehicle", names), Connection.poses(sumo, "vehicle", names)
        shown = theirs[:, 0] > INVALID
        assert np.array_equal(ours[shown], theirs[shown])
        assert (ours[~shown] < INVALID).all()
        unseen.update(np.array(names)[~shown])
    assert shown.sum() > 3
    return unseen


def test_poses_are_those_of_the_public_getters_whatever_a_vehicle_does_or_is_called(tmp_path):
    traffic = car("überlanger-Name-eines-Fahrzeugs", inner=PARKS) + flow(1) + car("late", depart=20)
    road = straight(tmp_path, traffic, lanes=3, options='<lateral-resolution value="0.8"/>')
    with Simulation(scenario(road, **QUIET)) as model:
        assert "late" in compare_with_the_public_getters(model, 300)


def test_poses_are_those_of_the_public_getters_on_bends_and_junctions():
    with Simulation(scenario("sumo:game/DRT/osm.net.xml", demand__vehicles=40, duration=30, **QUIET)) as model:
        compare_with_the_public_getters(model, 200)


def test_an_unknown_name_or_a_closed_sumo_is_no_crash(tmp_path):
    with Simulation(scenario(straight(tmp_path, car()), **QUIET)) as model:
        model.step(), model.step()
        assert (model.sumo.poses("vehicle", ["nobody"]) < INVALID).all()
        model.sumo.api.close()
        with pytest.raises(SumoError):
            model.step()
