"""Many gearboxes and their drivers, advanced together in samples of 40 ms."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from roadcast.agents.gearbox import powertrain
from roadcast.agents.gearbox.drivers import MIND, react
from roadcast.agents.gearbox.powertrain import SAMPLE_S, SHIFT_S, Car, gear_rpm, map_gear
from roadcast.agents.gearbox.signals import FEATURES, Cause, Signal
from roadcast.agents.gearbox.trees import Trees, wish_of
from roadcast.base.arrays import Floats, Ints, kernel

STATE = np.dtype(
    [
        *MIND,
        ("stream", np.uint64),
        ("samples", np.int64),
        ("personalised", np.bool_),
        *(
            (name, np.float64)
            for name in ("speed", "pedal", "pedal_at_shift", "rpm", "since_shift_s", "fuel_l", "most_acceleration")
        ),
        *((name, np.int64) for name in ("gear", "last_shift", "last_cause", "tips", "own_shifts", "undone")),
        ("tip_waiting", np.int64),
    ],
    align=True,
)
"""One car. Start from zeros, and set `style`, `stream` and `speed`."""

UNDO_S = 4.0
"""A tip against a shift within this time undoes it."""
_MANUAL_S = 4.0  # after a tip, the map rests for this long, and the model does not reverse it unprovoked
_PEDAL_LAG_S = 0.3
_CATCH_UP_S = 1.5


@kernel
def _features(car: Car, speed: float, pedal: float, gear: int, rpm: float) -> tuple[float, ...]:
    return rpm, powertrain.output_rpm(car, speed), pedal, float(gear), float(map_gear(car, speed, pedal, gear))


@kernel
def predicted_gear(car: Car, trees: Trees, speed: float, pedal: float, gear: int, desired: int) -> int:
    """The gear that the driver would tip to, or else the map's; but never one that the driver would tip out of."""
    wish = wish_of(trees, _features(car, speed, pedal, gear, max(gear_rpm(car, speed, gear), car.idle_rpm)))
    choice = gear + wish if 1 <= gear + wish <= powertrain.GEARS and wish != 0 else desired
    if choice == gear:
        return gear
    then = _features(car, speed, pedal, choice, max(gear_rpm(car, speed, choice), car.idle_rpm))
    return gear if wish_of(trees, then) == gear - choice else choice


@kernel
def _move(car: Car, state: Any, wanted: float, change: float, grade: float, imposed: bool) -> None:
    """Follow the wanted speed as far as the gear allows, or exactly if SUMO has already moved the car."""
    acceleration = change if imposed else change + (wanted - state.speed) / _CATCH_UP_S
    drag = powertrain.resistance(car, state.speed, grade)
    force, most = car.mass_kg * acceleration + drag, powertrain.most_force(car, state.speed, state.gear)
    standing = wanted <= 0 and state.speed < 0.1
    pedal = 0.0 if standing else powertrain.pedal_for(car, state.speed, force)
    state.pedal += (pedal - state.pedal) * SAMPLE_S / _PEDAL_LAG_S
    state.most_acceleration = (most - drag) / car.mass_kg
    force = force if imposed else min(force, most)
    state.speed = (
        wanted if imposed else max(state.speed + (force - drag) / car.mass_kg * SAMPLE_S, 0.0) * (not standing)
    )
    # During a shift the second clutch draws the engine over to the new gear's speed.
    left_s = max(SHIFT_S - state.since_shift_s, SAMPLE_S)
    state.rpm += (max(gear_rpm(car, state.speed, state.gear), car.idle_rpm) - state.rpm) * SAMPLE_S / left_s
    state.fuel_l += powertrain.fuel_l_per_s(car, state.rpm, force * state.speed) * SAMPLE_S


@kernel
def _shift(car: Car, state: Any, trees: Trees) -> int:
    """Returns the `Signal.SHIFT` of this sample. A tip takes effect when the lever is released."""
    gear, tip = state.gear, state.tip_waiting * (state.lever == 0)
    if state.since_shift_s < SHIFT_S or (state.tip_waiting != 0 and tip == 0):
        return 0
    manual = state.last_cause == Cause.DRIVER.value and state.since_shift_s < _MANUAL_S
    predicted = desired = gear if manual else map_gear(car, state.speed, state.pedal, gear)
    pedal_change = state.pedal - state.pedal_at_shift
    if state.personalised and tip == 0:
        predicted = predicted_gear(car, trees, state.speed, state.pedal, gear, desired)
        if manual and predicted == gear - state.last_shift and abs(pedal_change) < powertrain.HUNTING_PEDAL:
            predicted = gear
    state.tip_waiting = 0
    hunting = powertrain.would_hunt(state.last_shift, state.since_shift_s, pedal_change)
    new = powertrain.next_gear(car, state.speed, gear, tip, predicted, desired, hunting)
    if new == gear:
        return 0
    cause = Cause.MODEL.value if new == predicted != desired else Cause.MAP.value
    if new == gear + tip:
        cause = Cause.DRIVER.value
        state.undone += (
            state.last_cause == Cause.MODEL.value and tip == -state.last_shift and state.since_shift_s < UNDO_S
        )
    state.pedal_at_shift = state.pedal
    state.own_shifts += cause == Cause.MODEL.value
    state.gear, state.last_shift, state.last_cause, state.since_shift_s = new, new - gear, cause, 0.0
    return int((new - gear) * cause)


@kernel
def advance(
    car: Car,
    states: NDArray[np.void],
    trees: NDArray[np.float32],
    logs: NDArray[np.float32],
    slots: Ints,
    speeds: Floats,
    grades: Floats,
    imposed: bool,
) -> None:
    """Drive each slot along its row of `speeds`, whose first entry is the wanted speed now, and one follows per sample.

    `grades` has one entry per sample. Sample n of a slot goes to row n of its log, which is a ring.
    """
    for i, slot in enumerate(slots):
        state: Any = states[slot]
        if state.gear == 0:
            state.gear, state.since_shift_s = 1, 1e3
            while map_gear(car, state.speed, 0.3, state.gear) > state.gear:
                state.gear += 1
        for k in range(1, speeds.shape[1]):
            _move(car, state, speeds[i, k], (speeds[i, k] - speeds[i, k - 1]) / SAMPLE_S, grades[k - 1], imposed)
            state.since_shift_s += SAMPLE_S
            tip = react(car, state, state.speed, state.pedal, state.gear, state.stream, state.samples)
            if tip != 0:
                state.tip_waiting, state.tips = tip, state.tips + 1
            row = logs[slot, state.samples % logs.shape[1]]
            row[:FEATURES] = _features(car, state.speed, state.pedal, state.gear, state.rpm)
            row[Signal.TIP.value], row[Signal.SPEED.value] = state.lever, state.speed
            row[Signal.SHIFT.value] = _shift(car, state, trees[slot])
            state.samples += 1
