"""What vehicles believe, as records. A scene is one vehicle's view of one junction; its first track is itself."""

import numpy as np
from scipy.special import ndtri

from roadcast.agents.intersection.settings import IntersectionSettings
from roadcast.base.arrays import Floats, kernel
from roadcast.maps.junctions import Record, record_type

MOST_COURSES = 16
"""From one road."""
MANOEUVRES = ("keep on", "left", "right", "brake")
"""The first three are in the order of `Turn`."""
BRAKE = 3

SCENE = record_type(
    i8="row junction from_edge to_edge rival",
    u8="key",
    f8="delay_s risk hazard ttc_s room_m",
    b1="postpones can_help at_fault exposed waits",
)
"""
- `delay_s`: from an alarm to full braking.
- `risk`: the greatest P(intends to go and is expected to stop) of the vehicle and those whose course may meet its own.
- `hazard`: the greatest chance of a collision that comes of that, and `rival` the track with which.
- `exposed`: the vehicle's silence could now put someone at risk.
- `waits`: it is about to decide whether to give way, at a place `room_m` ahead.
"""
SIGHTING = record_type(i8="pseudonym", f8="time x y heading speed acceleration length width")
"""A beacon, or a vehicle's reading of its own pose."""
TRACK = np.dtype(
    [
        ("seen", SIGHTING),
        *((name, "i8") for name in ("first", "count", "updates")),
        *((name, "f8") for name in ("front", "speed", "acceleration", "halt_m", "going", "violating")),
        *((name, "f8", MOST_COURSES) for name in ("chance", "obliged", "expected", "place", "fit")),
        ("manoeuvre", "f8", len(MANOEUVRES)),
    ],
    align=True,
)
"""One vehicle, which takes one of the `count` courses from `first`. The slot is free while `count` is 0.

By course: the `chance` of it, whether a sign or light `obliged` a stop, the chance that a stop is `expected`, the
`place` of the front bumper at the last sighting, and how well that sighting did `fit`.
"""
PARTICLE = record_type(f4="error front speed acceleration going violating", i4="course")
"""`error` is that of the reported position, along the course. Intention and expectation are summed out exactly:
`going` is P(intends to go), and `violating` P(intends to go and is expected to stop)."""
MODEL = record_type(
    f8="compliance defiance course_persistence critical_gap_s gap_spread_s straight_odds late_braking "
    "braking_spread overshoot_m evidence_s margin_s negligible_cost "
    "threshold braking range_m coast_s guard_s position_m drift_s heading speed acceleration dt",
    u8="stream",
)
"""The settings that the kernels need. `position_m` to `acceleration` describe the errors in beacons."""

_BITS = 12
_NORMALS: Floats = np.asarray(ndtri((np.arange(1 << _BITS) + 0.5) / (1 << _BITS)), np.float64)


def new_model(settings: IntersectionSettings, **more: float | np.uint64) -> Record:
    model = np.zeros(1, MODEL)[0]
    values = settings.model_dump() | settings.intention.model_dump() | more
    for name in MODEL.names or ():
        model[name] = values[name]
    return model


@kernel
def normal(word: np.uint64, which: int) -> float:
    """One of the five standard normal draws that 64 random bits hold."""
    return float(_NORMALS[(word >> np.uint64(_BITS * which)) & np.uint64((1 << _BITS) - 1)])


@kernel
def uniform(word: np.uint64, which: int) -> float:
    return (float((word >> np.uint64(_BITS * which)) & np.uint64((1 << _BITS) - 1)) + 0.5) / (1 << _BITS)
