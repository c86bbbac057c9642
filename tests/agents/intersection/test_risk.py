import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadcast.agents.intersection.preposterior import avoidance, postpones, value_of_information
from roadcast.agents.intersection.risk import time_to_collision
from roadcast.agents.intersection.state import SIGHTING


def sighting(x, y, heading, speed):
    return np.array([(0, 0.0, x, y, heading, speed, 0.0, 5.0, 2.0)], SIGHTING)[0]


def test_time_to_collision_is_until_the_outlines_touch():
    eastbound = sighting(-23.5, 0, 0, 10)
    assert time_to_collision(eastbound, sighting(0, -23.5, np.pi / 2, 10), 0.0) == pytest.approx(2.0)
    assert time_to_collision(eastbound, sighting(0, -40, np.pi / 2, 10), 0.0) == np.inf


def test_information_has_value_only_if_it_can_change_the_decision():
    chances = np.array([0.5, 0.5])
    assert value_of_information(chances, np.array([0.5, 0.1]), 0.5) == pytest.approx(0.3)
    assert value_of_information(chances, np.array([0.5, 0.3]), 0.5) == pytest.approx(0.0)


@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1)), min_size=1), st.floats(0.05, 0.95))
def test_information_never_has_negative_value(outcomes, threshold):
    chances, shares = np.array(outcomes).T.copy()
    assert value_of_information(chances, chances * shares, threshold) > -1e-9


def test_it_postpones_only_while_information_has_value_and_waiting_is_free():
    def cost(room_m):
        return avoidance(room_m, 14.0, 0.0, 0.3, 7.0) - avoidance(room_m, 14.0, 0.0, 0.4, 7.0)

    assert postpones(0.1, cost(40.0), 0.0)
    assert not postpones(0.0, cost(40.0), 0.0)
    assert not postpones(0.1, cost(19.0), 0.0)
