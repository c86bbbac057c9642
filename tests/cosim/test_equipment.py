import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadcast.base.draws import Draws
from roadcast.cosim.equipment import FleetSettings, equip
from roadcast.cosim.fleet import Fleet, Kind

shares = st.floats(0, 1)


def equipped(count=300, seed=1, **settings):
    fleet = Fleet()
    for number in range(count):
        fleet.add(f"car{number}", Kind.MOTOR_VEHICLE)
    equip(fleet, fleet.entered, FleetSettings(**settings), Draws(seed))
    return fleet


@given(shares, shares, st.integers(0, 1000))
def test_a_smaller_share_is_a_subset_of_a_larger_one(one, other, seed):
    small, large = (equipped(seed=seed, automated=share, connected=share) for share in sorted((one, other)))
    assert not (small.automated & ~large.automated).any()
    assert not (small.connected & ~large.connected).any()


def test_shares_are_met_and_the_automated_come_from_the_connected():
    fleet = equipped(5000, connected=0.6, automated=0.3, level4=0.2)
    assert fleet.connected.sum() / 5000 == pytest.approx(0.6, abs=0.02)
    assert fleet.automated.sum() / 5000 == pytest.approx(0.3, abs=0.02)
    assert fleet.connected[fleet.automated].all()
    assert np.mean(fleet.top_level[fleet.automated] == 4) == pytest.approx(0.2, abs=0.03)
