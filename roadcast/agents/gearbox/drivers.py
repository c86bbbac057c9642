"""Simulated drivers, who tip up or down when the gear displeases them. They are our invention."""

from typing import Any, NamedTuple

import numpy as np

from roadcast.agents.gearbox.powertrain import GEARS, SAMPLE_S, Car, gear_rpm, is_safe, shift_lines
from roadcast.base.arrays import kernel
from roadcast.base.draws import gauss, unit


class Style(NamedTuple):
    """Where a driver would shift, as multiples of the map's engine speeds, with the pedal up and fully down."""

    up_light: float
    up_full: float
    down_light: float
    down_full: float


STYLES = {
    "content": Style(1.1, 1.1, 0.85, 0.85),
    "economical": Style(0.8, 0.72, 0.8, 0.6),
    "sporty": Style(1.35, 1.15, 1.25, 1.4),
    "mixed": Style(0.75, 1.05, 0.8, 1.75),
}

MIND = [
    ("style", np.float64, (4,)),
    ("mood", np.float64),
    ("wish", np.int64),
    ("acts_in_s", np.float64),
    ("lever", np.int64),
    ("lever_samples", np.int64),
]
"""The fields of a driver's hidden state."""

_MOOD_SPREAD, _MOOD_LASTS_S = 0.04, 30.0  # the driver's shift points wander by this share
_REACTION_S, _REACTION_SPREAD = 0.8, 0.35  # the median and the log standard deviation
_LETS_IT_PASS, _PASSES_FOR_S = 0.1, 4.0
_WHIMS_PER_S = 3 / 3600  # tips for no reason that the gearbox could know
_COASTING = 0.05


@kernel
def _displeasure(car: Car, mind: Any, speed: float, pedal: float, gear: int) -> int:
    """The direction in which the driver would rather shift. Nobody asks for a gear that they would then leave."""
    down, up = shift_lines(pedal)
    style, mood = mind.style, np.exp(mind.mood)
    up *= (style[0] + (style[1] - style[0]) * pedal) * mood
    down *= (style[2] + (style[3] - style[2]) * pedal) * mood
    rpm = gear_rpm(car, speed, gear)
    if pedal < _COASTING:
        return 0
    if gear < GEARS and rpm > up and gear_rpm(car, speed, gear + 1) > down:
        return 1
    return -1 if gear > 1 and rpm < down and gear_rpm(car, speed, gear - 1) < up else 0


@kernel
def react(car: Car, mind: Any, speed: float, pedal: float, gear: int, stream: np.uint64, sample: int) -> int:
    """One sample of a driver. Returns a new tip, or 0; `mind.lever` shows it for the 120 to 200 ms that it is held."""
    pull = SAMPLE_S / _MOOD_LASTS_S
    mind.mood += -pull * mind.mood + _MOOD_SPREAD * np.sqrt(2 * pull) * gauss(stream, 1, sample)
    if mind.lever_samples > 0:
        mind.lever_samples -= 1
        mind.lever *= mind.lever_samples > 0
        return 0
    wish, tip = _displeasure(car, mind, speed, pedal, gear), 0
    if wish != mind.wish:
        mind.wish = wish
        mind.acts_in_s = _REACTION_S * np.exp(_REACTION_SPREAD * gauss(stream, 2, sample))
        mind.acts_in_s += _PASSES_FOR_S * (unit(stream, 3, sample) < _LETS_IT_PASS)
    mind.acts_in_s -= SAMPLE_S
    if wish != 0 and mind.acts_in_s <= 0:
        tip = wish
    elif unit(stream, 4, sample) < _WHIMS_PER_S * SAMPLE_S and speed > 5:
        tip = 1 if unit(stream, 5, sample) < 0.5 else -1
    if tip == 0 or not is_safe(car, speed, gear + tip):
        return 0
    mind.wish, mind.lever, mind.lever_samples = 0, tip, 3 + int(3 * unit(stream, 6, sample))
    return tip
