"""One car on a test bench, following drive cycles."""

from collections.abc import Callable

import numpy as np

from roadcast.agents.gearbox.batch import STATE, advance
from roadcast.agents.gearbox.cycles import Cycle
from roadcast.agents.gearbox.drivers import Style
from roadcast.agents.gearbox.powertrain import SAMPLE_S, Car
from roadcast.agents.gearbox.signals import Log, Signal
from roadcast.agents.gearbox.trees import SHAPE, Trees
from roadcast.base.draws import Draws

PERIOD_S = 30.0
"""How often a learner gets what was recorded."""


class Drive:
    """A finished drive."""

    def __init__(self, log: Log, state: np.void) -> None:
        self.log = log
        self.tips, self.own_shifts, self.undone = (int(state[name]) for name in ("tips", "own_shifts", "undone"))
        self.fuel_l = float(state["fuel_l"])
        self.km = float(log[:, Signal.SPEED].sum(dtype=float)) * SAMPLE_S / 1000


def drive(
    cycle: Cycle,
    style: Style,
    seed: int = 0,
    trees: Trees | None = None,
    learn: Callable[[Log], Trees | None] | None = None,
    car: Car = Car(),  # noqa: B008
) -> Drive:
    """`trees` personalise the shifts. `learn` gets each period's log, and returns the trees to go on with, if any."""
    states, models = np.zeros(1, STATE), np.zeros((1, *SHAPE), np.float32)
    states["style"], states["stream"], states["speed"] = style, Draws(seed).stream(cycle.name), cycle.speed[0]
    logs = np.zeros((1, len(cycle.speed) - 1, len(Signal)), np.float32)
    period = round(PERIOD_S / SAMPLE_S)
    for start in range(0, logs.shape[1], period):
        states["personalised"], models[0] = trees is not None, 0 if trees is None else trees
        speeds = cycle.speed[None, start : start + period + 1]
        advance(car, states, models, logs, np.zeros(1, np.int64), speeds, cycle.grade[start:], False)
        if learn:
            trees = learn(logs[0, start : start + period])
    return Drive(logs[0], states[0])
