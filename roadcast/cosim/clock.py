"""The integer clock."""

from dataclasses import dataclass

from roadcast.base.arrays import Bools, Ints


def to_ms(seconds: float) -> int:
    return round(seconds * 1000)


@dataclass
class Clock:
    """Counts steps. Every time in roadcast is measured from the map's begin time."""

    step_ms: int
    duration_ms: int
    warmup_ms: int = 0
    begin_ms: int = 0
    """SUMO's time at the first step."""
    tick: int = 0

    @property
    def now_ms(self) -> int:
        return self.tick * self.step_ms

    @property
    def now(self) -> float:
        return self.now_ms / 1000

    @property
    def dt(self) -> float:
        return self.step_ms / 1000

    @property
    def measuring(self) -> bool:
        """Whether what happens now counts towards the metrics."""
        return self.now_ms >= self.warmup_ms

    def every(self, period_s: float) -> bool:
        """True in the first step at or after each multiple of the period, which need not lie on the step grid."""
        return self.now_ms % max(to_ms(period_s), 1) < self.step_ms

    def turns(self, serials: Ints, period_s: float) -> Bools:
        """Which stations have their turn in this step. Each has one in every period, and not all at once."""
        steps, turn = max(to_ms(period_s) // self.step_ms, 1), serials - self.tick
        due: Bools = turn // steps * steps == turn  # NumPy divides far faster than it takes remainders
        return due
