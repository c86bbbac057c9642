"""Simulated drivers whose cost is known. Its weights are our assumption."""

from collections.abc import Iterator

import numpy as np

from roadcast.agents.behaviour.terrain import Demonstration, Terrain
from roadcast.base.arrays import Floats

KNOWN_COST = {"time_s": 0.1, "length_km": 2.0, "minor_road_km": 6.0, "signal": 1.0, "left_turn": 2.0, "right_turn": 0.8}
KNOWN_COST |= {"u_turn": 5.0}
TASTE = 0.3
"""The spread of the logarithm of a driver's private view of each move's cost."""
_LEAST_EDGES = 8


def planners(terrain: Terrain, features: Floats, seed: int) -> Iterator[Demonstration]:
    """Drivers between random edges, who take the route that is cheapest in their own view. No learner assumes this."""
    random, cost = np.random.default_rng(seed), features @ np.array(list(KNOWN_COST.values()))
    while True:
        start, goal = random.choice(terrain.origin, 2)
        path = terrain.cheapest(cost * random.lognormal(0, TASTE, len(cost)), start, goal)
        if path is not None and len(path) >= _LEAST_EDGES:
            yield Demonstration(terrain, tuple(KNOWN_COST), features, path)
