"""The car, its shift map and the control unit's veto. The paper's car is not public, so every figure is ours."""

from typing import NamedTuple

import numpy as np

from roadcast.base.arrays import kernel

SAMPLE_S = 0.04
GEARS = 7
SHIFT_S = 0.32
HUNTING_S = 3.0
HUNTING_PEDAL = 0.15
"""A shift hunts if it reverses the last one sooner than `HUNTING_S`, with the pedal within this of where it was."""

_GRAVITY = 9.81
_AIR_DENSITY = 1.2
_PEDAL_CURVE = 0.6  # the pedal asks for power, and most of its travel is for the first half of it
_PETROL_J_PER_L = 32e6


class Car(NamedTuple):
    """A compact petrol car of about 110 kW."""

    mass_kg: float = 1450.0
    drag_area_m2: float = 0.68
    rolling_resistance: float = 0.011
    wheel_radius_m: float = 0.31
    ratios: tuple[float, ...] = (3.6, 2.2, 1.5, 1.1, 0.87, 0.72, 0.6)
    final_drive: float = 3.9
    efficiency: float = 0.92
    torque_nm: float = 250.0
    power_w: float = 110e3
    idle_rpm: float = 800.0
    stall_rpm: float = 950.0
    """No gear above the first is engaged below this."""
    red_line_rpm: float = 6300.0
    indicated_efficiency: float = 0.38


@kernel
def output_rpm(car: Car, speed: float) -> float:
    return float(speed / car.wheel_radius_m * car.final_drive * 30 / np.pi)


@kernel
def gear_rpm(car: Car, speed: float, gear: int) -> float:
    """The engine's speed in a gear with the clutch closed."""
    return output_rpm(car, speed) * car.ratios[gear - 1]


@kernel
def resistance(car: Car, speed: float, grade: float) -> float:
    """Newtons."""
    return car.mass_kg * _GRAVITY * (car.rolling_resistance + grade) + 0.5 * _AIR_DENSITY * car.drag_area_m2 * speed**2


@kernel
def most_force(car: Car, speed: float, gear: int) -> float:
    """Newtons at the wheels, at full pedal. The torque builds up to 2,000 rpm, and is then limited by the power."""
    rpm = max(gear_rpm(car, speed, gear), 1500.0 if gear == 1 else car.idle_rpm)  # the clutch slips to pull away
    torque = min(car.torque_nm * min(0.2 + 0.8 * rpm / 2000, 1.0), car.power_w / (rpm * np.pi / 30))
    return float(torque * car.ratios[gear - 1] * car.final_drive * car.efficiency / car.wheel_radius_m)


@kernel
def pedal_for(car: Car, speed: float, force: float) -> float:
    """From 0 to 1. It does not depend on the gear."""
    power = max(force, 0.0) * max(speed, 8.0) / car.efficiency
    return float(min(power / car.power_w, 1.0) ** _PEDAL_CURVE)


@kernel
def fuel_l_per_s(car: Car, rpm: float, wheel_power_w: float) -> float:
    """A Willans line. Friction grows with engine speed, so a lower gear costs fuel; overrun uses none."""
    friction_w = (18.0 + 0.004 * rpm) * rpm * np.pi / 30
    wheels_w = max(wheel_power_w, 0.0) / car.efficiency if rpm < car.stall_rpm else wheel_power_w / car.efficiency
    return float(max(wheels_w + friction_w, 0.0) / car.indicated_efficiency / _PETROL_J_PER_L)


@kernel
def shift_lines(pedal: float) -> tuple[float, float]:
    """The engine speeds below which the map shifts down, and above which it shifts up."""
    return 1050 + 2200 * pedal**1.6, 2050 + 3900 * pedal**1.4


@kernel
def map_gear(car: Car, speed: float, pedal: float, gear: int) -> int:
    """The gear that the control unit desires by its map, at most one away."""
    down, up = shift_lines(pedal)
    rpm = gear_rpm(car, speed, gear)
    if gear < GEARS and rpm > up:
        return gear + 1
    return gear - 1 if gear > 1 and rpm < down else gear


@kernel
def is_safe(car: Car, speed: float, gear: int) -> bool:
    """Whether the engine neither over-revs nor stalls in this gear."""
    if not 1 <= gear <= GEARS:
        return False
    rpm = gear_rpm(car, speed, gear)
    return (rpm <= car.red_line_rpm or gear == GEARS) and (rpm >= car.stall_rpm or gear == 1)


@kernel
def would_hunt(last_shift: int, since_shift_s: float, pedal_change: float) -> int:
    """The direction in which a shift would hunt, or 0."""
    return -last_shift if since_shift_s < HUNTING_S and abs(pedal_change) < HUNTING_PEDAL else 0


@kernel
def next_gear(car: Car, speed: float, gear: int, tip: int, predicted: int, desired: int, hunting: int) -> int:
    """The paper's two logics. `tip` and `hunting` are -1, 0 or 1; `predicted` and `desired` are gears.

    Logic 1 takes the driver's tip if there is one, and else the prediction. Logic 2 vetoes what would over-rev, stall
    or hunt, and falls back on the map. A driver's tip is not hunting, or no shift could be undone.
    """
    if not is_safe(car, speed, gear):  # holding a gear can be the unsafe choice
        return gear + 1 if gear_rpm(car, speed, gear) > car.red_line_rpm else gear - 1
    if tip != 0 and is_safe(car, speed, gear + tip):
        return gear + tip
    for choice in (desired if tip != 0 else predicted, desired):
        hunts = (choice - gear) * hunting > 0
        if abs(choice - gear) <= 1 and not hunts and is_safe(car, speed, choice):
            return choice
    return gear
