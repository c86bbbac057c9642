"""Lets vehicles plan their detours with a learnt cost."""

from functools import cache
from pathlib import Path

from roadcast.agents.behaviour.cost import Cost
from roadcast.agents.behaviour.roads import ROAD_FEATURES, Roads
from roadcast.agents.behaviour.terrain import LEAST_COST
from roadcast.base.arrays import Floats
from roadcast.base.errors import InputError
from roadcast.v2x.behaviour import Context, Service


class LearntDetours(Service):
    name = "route_cost"

    def __init__(self, path: Path) -> None:
        try:
            self._weights = Cost.load(path).vector(tuple(ROAD_FEATURES))
        except InputError as error:
            raise InputError(f"decisions.route_cost: {error}") from None

    def start(self, sim: Context) -> None:
        @cache
        def turn_costs(vehicle_class: str) -> Floats:
            roads = Roads(sim.network, vehicle_class=vehicle_class)
            cost = roads.features @ self._weights + LEAST_COST
            # On the scale of seconds, so that the penalty for entering a warned area still outweighs it.
            return cost * float(roads.features[:, roads.names.index("time_s")].sum() / cost.sum())

        sim.navigator.turn_costs = turn_costs
