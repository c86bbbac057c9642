"""Heights, which the fleet does not hold."""

import numpy as np

from roadcast.base.arrays import Floats, Rows
from roadcast.cosim.fleet import Fleet
from roadcast.cosim.sumo.connection import Connection
from roadcast.cosim.sumo.mirror import Mirror
from roadcast.maps.network import Network


class Terrain:
    def __init__(self, sumo: Connection, mirror: Mirror, fleet: Fleet, network: Network) -> None:
        self._api, self._mirror, self._fleet = sumo.api, mirror, fleet
        lanes = (lane for edge in network.net.getEdges() for lane in edge.getLanes())
        self._flat = not any(z for lane in lanes for _, _, z in lane.getShape3D())

    def height(self, x: float, y: float) -> float:
        """Of the nearest road."""
        if self._flat:
            return 0.0
        edge, along_m, lane = self._api.simulation.convertRoad(float(x), float(y))
        return float(self._api.simulation.convert3D(edge, along_m, lane)[2])

    def under(self, rows: Rows) -> tuple[Floats, Floats]:
        """The height of the road at each front bumper, and the slope in degrees."""
        fleet, (z, slope) = self._fleet, np.zeros((2, len(rows)))
        for i, row in enumerate(() if self._flat else rows.tolist()):
            name = fleet.ids[row]
            if self._mirror.vehicles.get(name) == row:
                z[i], slope[i] = self._api.vehicle.getPosition3D(name)[2], self._api.vehicle.getSlope(name)
            elif self._mirror.persons.get(name) == row:
                z[i] = self._api.person.getPosition3D(name)[2]
            else:
                z[i] = self.height(fleet.x[row], fleet.y[row])
        return z, slope
