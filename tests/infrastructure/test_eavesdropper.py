import numpy as np
import pandas as pd

from roadcast import run
from roadcast.infrastructure.eavesdropper import link
from tests import roads


def beacons(*rows):
    return pd.DataFrame(rows, columns=["pseudonym", "time_s", "x", "y", "heading", "speed"]).assign(length=5.0)


def test_two_vehicles_that_pass_each_other_in_silence_are_told_apart():
    heard = beacons((1, 0, 0, 0, 0, 10), (2, 0, 40, 3, np.pi, 10), (3, 4, 0, 3, np.pi, 10), (4, 4, 40, 0, 0, 10))
    assert link(heard, 5) == {1: 4, 2: 3}


def test_a_pseudonym_that_appears_out_of_reach_is_not_linked():
    assert link(beacons((1, 0, 0, 0, 0, 10), (2, 1, 150, 150, 0, 10)), 5) == {}


def test_a_lone_vehicle_is_followed_across_its_changes_where_a_unit_hears_it(tmp_path):
    changes = {"strategy": "baseline", "period_s": 6, "first_change_s": [3, 3], "silence_s": [1, 2]}
    road = roads.straight(tmp_path, roads.car(), speed=10)
    settings = {"duration": 19, "pseudonyms": changes, "monitor__enabled": False}
    heard = run(roads.scenario(road, roadside__units=[{"x": 100, "y": 10}], **settings)).metrics
    assert (heard["pseudonym_changes"], heard["changes_overheard"], heard["tracking_success"]) == (3, 3, 1)
    assert run(roads.scenario(road, roadside__placement="none", **settings)).metrics["tracking_success"] is None
