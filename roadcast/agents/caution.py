"""Every driver, human or not, slows down for the visibility and the grip that they perceive."""

import numpy as np
from numpy.typing import ArrayLike

from roadcast.agents.lookout import UNTIL_WITHDRAWN
from roadcast.base.arrays import Floats
from roadcast.base.settings import Positive, Settings
from roadcast.cosim.fleet import Kind
from roadcast.v2x.behaviour import Context, Service

GRAVITY = 9.81
_REASON = "visibility or grip"
_DEAD_BAND = 0.1  # a standing cap is kept while the new one is within this share of it
_FAST_DRIVER = 1.2  # a cap further above the speed limit than this would bind nobody


class CautionSettings(Settings):
    """The speed that drivers choose in fog, in the dark and on ice. The defaults are our assumptions."""

    enabled: bool = True
    """Without it, vehicles drive at their usual speed whatever they perceive."""
    period_s: Positive = 1.0
    """How often drivers reconsider."""
    braking: Positive = 4.5
    """The deceleration that they plan with if the grip allows it, in m/s2: SUMO's default for cars."""
    reaction_s: Positive = 1.0
    """The reaction time that they plan with."""
    least_speed: Positive = 3.0
    """Nobody slows below this, in m/s."""


def safe_speed(visibility_m: ArrayLike, grip: ArrayLike, usual_speed: ArrayLike, settings: CautionSettings) -> Floats:
    """The speed at which one can stop within sight, and within the distance that the usual speed needs when dry."""
    usual, delay = np.asarray(usual_speed), settings.reaction_s
    room = np.minimum(visibility_m, usual * delay + usual**2 / (2 * settings.braking))
    braking = np.clip(np.multiply(grip, GRAVITY), 0.01, settings.braking)
    speed: Floats = np.maximum(braking * (np.sqrt(delay**2 + 2 * room / braking) - delay), settings.least_speed)
    return speed


class Caution(Service):
    name = "caution"

    def __init__(self, settings: CautionSettings) -> None:
        self.settings = settings

    def start(self, sim: Context) -> None:
        sim.fleet.add_column("_cautious_speed", np.float64, np.inf)

    def step(self, sim: Context) -> None:
        if not sim.clock.every(self.settings.period_s):
            return
        fleet, settings = sim.fleet, self.settings
        slippery = fleet["grip"] * GRAVITY < settings.braking
        concerned = slippery | (fleet["visibility_m"] < np.inf) | (fleet["_cautious_speed"] < np.inf)
        rows = np.flatnonzero(concerned & fleet.on_road & (fleet.kind == Kind.MOTOR_VEHICLE) & (fleet.edge >= 0))
        if not len(rows):
            return
        limit, old = sim.network.speed_limit[fleet.edge[rows]], fleet["_cautious_speed"][rows]
        usual = limit * np.where(slippery[rows], 1.0, _FAST_DRIVER)
        new = safe_speed(fleet["visibility_m"][rows], fleet["grip"][rows], usual, settings)
        new[new >= limit * _FAST_DRIVER - 1e-6] = np.inf
        changed = ~np.isclose(new, old, rtol=_DEAD_BAND)
        rows, new = rows[changed], new[changed]
        fleet["_cautious_speed"][rows] = new
        sim.arbiter.withdraw(rows, _REASON)
        sim.arbiter.limit_speed(rows[new < np.inf], new[new < np.inf], UNTIL_WITHDRAWN, _REASON)
