"""CLoAS's sensory layer: the map, the sensors and the beacons turned into the paper's states."""

import numpy as np
from numpy.typing import ArrayLike

from roadcast.agents.autonomy.settings import AutonomySettings
from roadcast.base.arrays import Floats, Ints
from roadcast.maps.network import Network

_DEAD_BAND = 1.2
_TOWN_LIMIT = 17.0  # m/s; 60 km/h is still a town road
_SMALL_STREET_LIMIT = 9.0  # 30 km/h and 20 mph
_MOTORWAY_LIMIT = 22.0  # 80 km/h, on more than one lane
_CONGESTED_BELOW = (0.15, 0.35, 0.6)  # the neighbours' speed as a share of the limit, for states 1 to 3
_FEW_NEIGHBOURS = 3


def recovered(share: ArrayLike) -> Floats:
    """What a reading from 0 to 1 must rise to, once it has fallen below this threshold, to count as good again."""
    higher: Floats = np.minimum(np.multiply(share, _DEAD_BAND), np.add(share, 1) / 2)
    return higher


def road_types(network: Network) -> Ints:
    """The paper's ROT for each edge, from its class where the map has one, its speed limit and its lanes."""
    limit, wide = network.speed_limit, network.car_lanes >= 2
    classed = np.array(["motorway" in (edge.getType() or "") for edge in network.net.getEdges()])
    motorway = classed | wide & (limit > _MOTORWAY_LIMIT)
    return np.select([motorway, wide, limit > _TOWN_LIMIT, limit < _SMALL_STREET_LIMIT], [5, 4, 1, 2], 3)


def road_conditions(visibility_m: Floats, grip: Floats, before: Ints, settings: AutonomySettings) -> Ints:
    """The paper's ROC. Road works are not sensed: they are known from a warning."""
    icy = grip < np.where(before == 1, recovered(settings.icy_grip), settings.icy_grip)
    foggy = visibility_m < settings.poor_visibility_m * np.where(before == 2, _DEAD_BAND, 1)
    wet = grip < np.where(before <= 3, recovered(settings.wet_grip), settings.wet_grip)
    return np.where(icy, 1, np.where(foggy, 2, np.where(wet, 3, 5)))


def congestion_levels(neighbours: Ints, share_of_limit: Floats) -> Ints:
    """The paper's VCL, from how many vehicles are heard and how fast they move."""
    return np.where(neighbours < _FEW_NEIGHBOURS, 5, 1 + np.searchsorted(_CONGESTED_BELOW, share_of_limit))
