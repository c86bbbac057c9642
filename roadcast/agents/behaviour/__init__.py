"""Learns, from the paths that people and vehicles took, a cost over local features that holds in other places too."""

from roadcast.agents.behaviour.cost import Cost
from roadcast.agents.behaviour.evaluation import path_errors, shortest_path_errors
from roadcast.agents.behaviour.max_entropy import max_entropy
from roadcast.agents.behaviour.max_margin import max_margin
from roadcast.agents.behaviour.pedestrians import WALKING_FEATURES, Scene
from roadcast.agents.behaviour.roads import ROAD_FEATURES, Roads
from roadcast.agents.behaviour.terrain import Demonstration, Terrain

LEARNERS = {"max_entropy": max_entropy, "max_margin": max_margin}
"""A learner is a function from demonstrations to a `Cost`."""

__all__ = [
    "LEARNERS",
    "ROAD_FEATURES",
    "WALKING_FEATURES",
    "Cost",
    "Demonstration",
    "Roads",
    "Scene",
    "Terrain",
    "max_entropy",
    "max_margin",
    "path_errors",
    "shortest_path_errors",
]
