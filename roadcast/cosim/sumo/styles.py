"""Gives SUMO a vehicle's dawdling and headway.

Setting them on a vehicle gives it a type of its own, and a thousand such types slow SUMO's step by about 7%. So
vehicles that drive alike share a copy of their type, until something else about one of them is changed.
"""

import re

from roadcast.cosim.sumo.connection import Connection

_MOST_COPIES = 500
"""SUMO never frees them."""


def original_type(sumo_type: str, vehicle: str) -> str:
    """The name in the map's files, without what we and SUMO append to that of a copy."""
    return re.sub(r"@style\d+$", "", sumo_type.removesuffix(f"@{vehicle}"))


class Styles:
    def __init__(self, sumo: Connection, may_share: bool) -> None:
        self._api, self._may_share = sumo.api, may_share
        self._copies: dict[tuple[str, float, float], str] = {}

    def send(self, vehicle: str, imperfection: float, headway: float) -> None:
        """A car-following model that does not dawdle has an imperfection of -1. A new type would reset its state."""
        api = self._api.vehicle
        if imperfection < 0:
            api.setTau(vehicle, headway)
        elif self._may_share and (shared := self._shared_type(vehicle, imperfection, headway)):
            api.setType(vehicle, shared)
        else:
            api.setImperfection(vehicle, imperfection)
            api.setTau(vehicle, headway)

    def _shared_type(self, vehicle: str, imperfection: float, headway: float) -> str | None:
        present = self._api.vehicle.getTypeID(vehicle)
        if present.endswith(f"@{vehicle}"):
            return None
        key = (original := original_type(present, vehicle), imperfection, headway)
        if key not in self._copies and len(self._copies) < _MOST_COPIES:
            types, name = self._api.vehicletype, f"{original}@style{len(self._copies)}"
            types.copy(present, name)
            types.setImperfection(name, imperfection)
            types.setTau(name, headway)
            self._copies[key] = name
        return self._copies.get(key)
