"""Whether to wait for the next beacon: postpone if and only if it has value (EVSI) and waiting has no cost (ECW)."""

import numpy as np

from roadcast.agents.intersection.motion import densities, free_density
from roadcast.agents.intersection.particles import intend
from roadcast.base.arrays import Floats, kernel
from roadcast.maps.junctions import Record, Records

_ACCELERATIONS = np.arange(-7.0, 3.5, 0.75)
_MARGIN_M = 0.5
_NEGLIGIBLE = 1e-6


@kernel
def value_of_information(chances: Floats, hazards: Floats, threshold: float) -> float:
    """The EVSI, in missed collisions. For each possible observation: its chance, and that of it and a collision."""
    false_alarm, informed = threshold / (1 - threshold), 0.0
    for z in range(len(chances)):
        informed += min(false_alarm * (chances[z] - hazards[z]), hazards[z])
    return float(min(false_alarm * (chances.sum() - hazards.sum()), hazards.sum()) - informed)


@kernel
def value_of_next_beacon(model: Record, track: Record, cloud: Records, courses: Records, collides: Floats) -> float:
    """`collides` is, for each particle of the suspect, the chance of a collision if it defies the rules."""
    chances, hazards = np.zeros(len(_ACCELERATIONS)), np.zeros(len(_ACCELERATIONS))
    for z, acceleration in enumerate(_ACCELERATIONS):
        free = free_density(acceleration, model.acceleration)
        for i in range(len(cloud)):
            particle = cloud[i]
            going, violating = intend(model, particle.going, track.expected[particle.course])
            course, before = courses[track.first + particle.course], track.seen.acceleration
            if_going, if_stopping = densities(model, track, course, particle, acceleration, before, free)
            chances[z] += going * if_going + (1 - going) * if_stopping
            hazards[z] += violating * if_going * collides[i]
    return value_of_information(chances / chances.sum(), hazards / chances.sum(), model.threshold)


@kernel
def avoidance(room_m: float, speed: float, acceleration: float, delay_s: float, braking: float) -> float:
    """1 if braking after a delay stops short; otherwise the share of the energy that it sheds in time."""
    later = speed + max(acceleration, 0.0) * delay_s
    room_m -= (speed + later) / 2 * delay_s + _MARGIN_M
    return min(max(2 * braking * room_m, 0.0) / max(later**2, 1e-9), 1.0)


@kernel
def postpones(information: float, cost_of_waiting: float, negligible_cost: float) -> bool:
    return information > _NEGLIGIBLE and cost_of_waiting <= negligible_cost
