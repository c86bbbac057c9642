"""What both rules are given, and what they fill in."""

from typing import NamedTuple

from roadcast.base.arrays import Floats, Ints

OBJECTS, SPEED, AUTOMATION = range(3)
"""The numbers of the built-in metrics."""


class Rule(NamedTuple):
    threshold: float
    least_change: Floats
    """By metric."""
    least_vehicles: int
    forgetting: float
    """A window's length as a share of the baseline's memory."""
    learning: bool
    """Whether this window is taken as normal, and no verdict is given."""
    first_region: int
    """The map-wide number of region 0. Draws depend on it, so regions may be judged apart or together."""


class Findings(NamedTuple):
    """By region and metric. Values are signed so that low is bad."""

    state: Ints
    vehicles: Ints
    value: Floats
    baseline: Floats
    mu: Floats
