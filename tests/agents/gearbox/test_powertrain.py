import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roadcast.agents.gearbox.bench import drive
from roadcast.agents.gearbox.cycles import ROADS, Cycle, generate_cycle
from roadcast.agents.gearbox.drivers import STYLES
from roadcast.agents.gearbox.powertrain import HUNTING_PEDAL, HUNTING_S, SAMPLE_S, Car, next_gear
from roadcast.agents.gearbox.scoring import count_events
from roadcast.agents.gearbox.signals import Cause, Signal, onsets
from roadcast.agents.gearbox.trees import SHAPE, SPLITS

CAR = Car()
directions = st.sampled_from([-1, 0, 1])


def rpm_in(gear, speed):
    return speed / (2 * np.pi * CAR.wheel_radius_m) * 60 * CAR.final_drive * np.array(CAR.ratios)[gear - 1]


@settings(max_examples=1000)
@given(st.floats(0, 70), st.integers(1, 7), directions, st.integers(-3, 12), directions, directions)
def test_no_prediction_gets_an_unsafe_shift_past_the_veto(speed, gear, tip, predicted, by_map, hunting):
    new = next_gear(CAR, speed, gear, tip, predicted, int(np.clip(gear + by_map, 1, 7)), hunting)
    over_revs, stalls = (
        rpm_in(gear, speed) > CAR.red_line_rpm and gear < 7,
        rpm_in(gear, speed) < CAR.stall_rpm and gear > 1,
    )
    assert 1 <= new <= 7
    assert abs(new - gear) <= 1
    if over_revs or stalls:
        assert new - gear == (1 if over_revs else -1)
    elif new != gear:
        assert rpm_in(new, speed) <= CAR.red_line_rpm + 1e-6
        assert rpm_in(new, speed) >= CAR.stall_rpm - 1e-6 or new == 1
        assert new - gear != hunting or new - gear == tip


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.sampled_from([*ROADS]))
def test_no_model_can_over_rev_stall_or_hunt_on_a_drive(seed, road):
    rng = np.random.default_rng(seed)
    trees = rng.normal(size=SHAPE).astype(np.float32)
    trees[:, :SPLITS] = features = rng.integers(0, 5, (SHAPE[0], SPLITS))
    trees[:, SPLITS : 2 * SPLITS] = rng.random(features.shape) * np.array([6000, 4000, 1, 7, 7])[features]
    log = drive(generate_cycle(road, 200, seed), STYLES["content"], seed, trees).log
    rpm = rpm_in(log[:, Signal.GEAR].astype(int), log[:, Signal.SPEED])
    assert rpm.max() < CAR.red_line_rpm * 1.03  # a shift takes a moment
    assert rpm[log[:, Signal.GEAR] > 1].min(initial=np.inf) > CAR.stall_rpm * 0.75
    at = np.flatnonzero(log[:, Signal.SHIFT])
    shift, pedal = log[at, Signal.SHIFT], log[at, Signal.PEDAL]
    hunts = (
        (shift[1:] * shift[:-1] < 0)
        & (np.diff(at) * SAMPLE_S < HUNTING_S - 0.05)
        & (np.abs(np.diff(pedal)) < HUNTING_PEDAL - 1e-3)
    )
    assert not (hunts & (np.abs(shift[1:]) == Cause.MODEL)).any()


def test_the_drivers_tip_wins_over_the_prediction_and_the_map():
    assert next_gear(CAR, 20.0, 4, -1, 5, 5, -1) == 3
    assert next_gear(CAR, 20.0, 4, 0, 5, 3, 0) == 5


def test_a_vetoed_prediction_falls_back_on_the_map():
    assert next_gear(CAR, 28.0, 3, 0, 2, 4, 0) == 4


def test_the_car_follows_a_cycle_as_far_as_its_power_allows():
    cycle = generate_cycle("suburb", 600, 1)
    result = drive(cycle, STYLES["content"])
    assert np.abs(result.log[:, Signal.SPEED] - cycle.speed[1:]).max() < 0.5
    assert 5 < 100 * result.fuel_l / result.km < 10
    jump = np.repeat([0.0, 40.0], [1, 750])
    speed = drive(Cycle("flat out", jump, np.zeros(751)), STYLES["content"]).log[:, Signal.SPEED]
    assert 6 < np.argmax(speed > 100 / 3.6) * SAMPLE_S < 11


def test_tips_are_rare_go_both_ways_and_are_no_function_of_the_features():
    cycles = [generate_cycle(road, 900, 1) for road in ROADS]
    one, other = (
        np.concatenate([drive(c, STYLES["mixed"], seed).log[:, Signal.TIP] for c in cycles]) for seed in (1, 2)
    )
    assert 0.003 < np.mean(one != 0) < 0.007
    assert 0 < np.mean(one < 0) < np.mean(one > 0)
    assert len(np.intersect1d(onsets(one), onsets(other))) < 0.2 * len(onsets(one))


def test_a_sporty_driver_uses_more_fuel_than_an_economical_one():
    cycle = generate_cycle("country", 900, 1)
    assert drive(cycle, STYLES["sporty"]).fuel_l > 1.03 * drive(cycle, STYLES["economical"]).fuel_l


def test_predictions_are_scored_by_event():
    predicted, lever = np.zeros((2, 1000))
    predicted[100:110] = predicted[115:120] = predicted[400:410] = predicted[700:705] = 1
    lever[140:143], lever[420:423], lever[900:903] = 1, -1, 1
    events = count_events(predicted, lever)
    assert events == (3, 1, 3, 1)
    assert events.precision == events.recall == pytest.approx(1 / 3)
