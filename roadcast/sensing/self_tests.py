"""What an automated vehicle can tell about its own brakes, steering and energy. All of it is noisy."""

import numpy as np

from roadcast.base.draws import Draws
from roadcast.cosim.clock import Clock
from roadcast.cosim.faults import Faults, FaultSettings
from roadcast.cosim.fleet import Fleet

_PERIOD_S = 1.0
_GLITCH_RANGE_M = 1000.0  # a glitching gauge shows anything up to this


class SelfTests:
    def __init__(self, settings: FaultSettings, clock: Clock, fleet: Fleet, faults: Faults, draws: Draws) -> None:
        self._settings, self._clock, self._fleet, self._faults, self._draws = settings, clock, fleet, faults, draws
        # The share of their strength that the parts seem to have, and how far the energy seems to reach.
        fleet.add_column("brake_test", np.float64, 1.0)
        fleet.add_column("steering_test", np.float64, 1.0)
        fleet.add_column("range_gauge_m", np.float64, settings.range_km * 1000)
        # A vehicle knows how precise its instruments are built to be.
        fleet.add_column("self_test_noise", np.float64, settings.self_test_noise)
        fleet.add_column("gauge_noise", np.float64, settings.gauge_noise)

    def update(self) -> None:
        if not self._clock.every(_PERIOD_S):
            return
        fleet, settings, draws, now = self._fleet, self._settings, self._draws, self._clock.now_ms
        rows = np.flatnonzero(fleet.automated & fleet.alive)
        keys, strength = fleet.key[rows], self._faults.strength(rows)
        for column, true in zip(("brake_test", "steering_test"), strength.T, strict=True):
            fleet[column][rows] = true + settings.self_test_noise * draws.normal(column, keys, now)
        error = (draws.normal("gauge bias", keys) + draws.normal("gauge", keys, now)) / np.sqrt(2)
        fleet["range_gauge_m"][rows] = self._faults.range_m(rows) * np.exp(settings.gauge_noise * error)
        if settings.glitches_per_hour:
            spell = int(self._clock.now / settings.glitch_s)
            chance = settings.glitches_per_hour * settings.glitch_s / 3600
            for column, scale in (("brake_test", 1.0), ("steering_test", 1.0), ("range_gauge_m", _GLITCH_RANGE_M)):
                struck = rows[draws.uniform(f"{column} glitch", keys, spell) < chance]
                fleet[column][struck] = scale * draws.uniform(f"{column} nonsense", fleet.key[struck], now)
