"""The Mesa model: a clock, and the phases of one step."""

from collections.abc import Callable
from typing import Any

import mesa

from roadcast.cosim.clock import Clock


class Model(mesa.Model[Any, Any]):
    """Runs the phases that it is handed, in order. `clock` is the simulated time; Mesa's `time` counts steps."""

    def __init__(self, clock: Clock, seed: int) -> None:
        super().__init__(rng=seed)
        self.clock = clock
        self.phases: list[Callable[[], object]] = []

    def step(self) -> None:
        for phase in self.phases:
            phase()
        self.running = self.clock.now_ms + self.clock.step_ms < self.clock.duration_ms
