import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadcast.agents.autonomy import AutonomySettings, Cloas, Hysteresis, Situation, Weights
from roadcast.agents.autonomy.cloas import shift_weights
from roadcast.base.errors import InputError

PAPER = {"road_type": 4, "road_condition": 5, "congestion": 4}
SHARED = Cloas()
weights = st.lists(st.floats(0.01, 1), min_size=6, max_size=6)
states = st.integers(1, 5)


def test_the_papers_case_gives_level_4_and_after_the_warning_level_2():
    assert SHARED.decide(Situation(**PAPER, warning_weight=[0, 0.3])).level.tolist() == [4, 2]


def test_a_warning_takes_its_weight_from_the_drivers_three_in_proportion():
    shifted = shift_weights(Weights().as_array()[None], np.array([0.3]))
    np.testing.assert_allclose(shifted[0], [0.1, 0.05, 0.1, 0.18, 0.18, 0.09])


@given(weights, st.floats(0, 1))
def test_the_weights_always_sum_to_one(given, warning):
    shifted = shift_weights(np.array([given]) / sum(given), np.array([warning]))
    assert shifted.min() >= -1e-12
    assert shifted.sum() + warning == pytest.approx(1)


def test_other_weights_give_another_choice():
    involved = Weights(pleasure=0.05, interaction=0.7, productivity=0)
    assert SHARED.decide(Situation(**PAPER, weights=involved)).level.tolist() == [2]


@given(weights, states, states, states, st.floats(0, 1), st.integers(2, 4))
def test_no_preference_chooses_a_level_outside_its_domain(given, road, condition, congestion, health, highest):
    situation = Situation(road, condition, congestion, given, highest_level=highest, sensor_health=health)
    level = SHARED.decide(situation).level[0]
    assert level <= highest
    assert level < 3 or (health >= 0.7 and condition in {3: (5,), 4: (3, 5)}[level])
    assert (level == 0) == (health < 0.2)


def test_a_domain_can_keep_level_3_to_motorways():
    cloas = Cloas(AutonomySettings(level_3={"road_types": [5]}))
    assert cloas.decide(Situation([4, 5], highest_level=3)).level.tolist() == [2, 3]


def test_a_successful_decision_is_reused_from_95_percent_similarity():
    cloas = Cloas()
    cloas.remember(cloas.decide(Situation(**PAPER)))
    near, far = (Weights(pleasure=0.3 + shift, interaction=0.3 - shift).as_array() for shift in (0.05, 0.06))
    assert cloas.decide(Situation(**PAPER, weights=[near, far])).reused.tolist() == [True, False]
    assert not cloas.decide(Situation(4, 4, 4)).reused[0]


@pytest.mark.parametrize(
    "news", [{"warning_weight": 0.101}, {"warning_weight": 0.1, "reactions": (4, 2, 1.1)}, {"warning_weight": 0.3}]
)
def test_a_new_or_weightier_warning_outdates_a_case(news):
    cloas = Cloas()
    cloas.remember(cloas.decide(Situation(**PAPER, warning_weight=[0, 0.1])))
    assert cloas.decide(Situation(**PAPER, warning_weight=[0, 0.1, 0.001])).reused.tolist() == [True, True, False]
    assert not cloas.decide(Situation(**PAPER, **news)).reused[0]


def test_a_decision_that_failed_is_not_reused():
    cloas = Cloas()
    decision = cloas.decide(Situation(**PAPER))
    cloas.remember(decision)
    cloas.remember(decision, successful=False)
    assert not cloas.decide(Situation(**PAPER)).reused[0]


def test_a_warning_weight_that_flickers_around_the_tipping_point_changes_the_level_once():
    noise, hysteresis = np.random.default_rng(0), Hysteresis()
    level, state = np.full(50, 4), Hysteresis.new_state(50)
    raw, settled = [], []
    for now in range(300):
        decision = SHARED.decide(Situation(**PAPER, warning_weight=noise.normal(0.18, 0.03, 50)))
        level, state = hysteresis.settle(decision, level, state, now)
        raw.append(decision.level)
        settled.append(level)
    assert np.count_nonzero(np.diff(raw, axis=0), axis=0).min() > 50
    assert (np.diff(settled, axis=0) <= 0).all()


@pytest.mark.parametrize(
    "bad",
    [{"road_type": 6}, {"road_type": 1.5}, {"weights": [0] * 6}, {"weights": [1] * 5}, {"warning_weight": np.nan}],
)
def test_an_impossible_situation_is_refused(bad):
    with pytest.raises(InputError):
        SHARED.decide(Situation(**{**PAPER, **bad}))
