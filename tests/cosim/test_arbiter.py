import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadcast import Area
from roadcast.cosim.arbiter import Arbiter, Command, Stop
from roadcast.cosim.clock import Clock
from roadcast.cosim.fleet import Fleet, Kind
from roadcast.cosim.recorder import Discard


def arbiter_of_one():
    clock, fleet = Clock(1000, 100_000), Fleet()
    arbiter = Arbiter(clock, fleet, Discard())
    fleet.add("ego", Kind.MOTOR_VEHICLE)
    return arbiter, clock, fleet


wishes = st.tuples(st.integers(0, 5), st.integers(1, 8), st.sampled_from("ab"))


@given(st.lists(st.tuples(st.lists(wishes, max_size=3), st.sampled_from(["", "", "a"])), max_size=15))
def test_the_cap_is_always_the_lowest_wish_that_still_stands(steps):
    arbiter, clock, fleet = arbiter_of_one()
    standing = []
    for clock.tick, (new, withdrawn) in enumerate(steps):
        for speed, lasts, reason in new:
            arbiter.limit_speed(0, speed, clock.now + lasts, reason)
            standing.append((speed, clock.now + lasts, reason))
        arbiter.withdraw(0, withdrawn)
        standing = [wish for wish in standing if wish[1] > clock.now and wish[2] != withdrawn]
        arbiter.resolve()
        assert fleet["speed_cap"][0] == min((wish[0] for wish in standing), default=math.inf)


def test_the_most_cautious_wish_of_each_kind_wins_and_ties_go_by_priority():
    arbiter, _, fleet = arbiter_of_one()
    here, there = Area.circle(0, 0, 1), Area.circle(9, 9, 1)
    arbiter.stop(0, Stop.EMERGENCY, 5, "crash ahead")
    arbiter.stop(0, Stop.PULL_OVER, 5, "tired", priority=9)
    arbiter.limit_level(0, 3, 5, "rain", priority=9)
    arbiter.limit_level(0, 2, 5, "fog")
    arbiter.limit_level(0, 2, 5, "glare", priority=1)
    arbiter.keep_headway([0, 0], [2, 3], 5, "wary")
    arbiter.avoid(0, here, 5, "jam")
    arbiter.avoid(0, there, 5, "jam")
    arbiter.resolve()
    assert (fleet["stop_order"][0], fleet["level_cap"][0], fleet["least_headway"][0]) == (Stop.EMERGENCY, 2, 3)
    assert arbiter.winner(0, Command.LEVEL).reason == "glare"
    assert arbiter.areas_to_avoid(0) == [here, there]


def test_a_new_vehicle_does_not_inherit_the_wishes_of_its_row():
    arbiter, _, fleet = arbiter_of_one()
    arbiter.limit_speed(0, 3, 50, "old")
    arbiter.resolve()
    fleet.retire(0)
    arbiter.forget_leavers()
    fleet.end_step()
    assert fleet.add("next", Kind.MOTOR_VEHICLE) == 0
    arbiter.limit_speed(0, 9, 50, "new")
    arbiter.resolve()
    assert fleet["speed_cap"][0] == 9


@pytest.mark.parametrize(("speed", "until"), [(-1, 5), (math.nan, 5), (3, math.inf)])
def test_a_wish_must_make_sense_and_expire(speed, until):
    with pytest.raises(ValueError, match="finite end"):
        arbiter_of_one()[0].limit_speed(0, speed, until, "odd")
