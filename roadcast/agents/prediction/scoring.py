"""Scores predictions by manoeuvre, not by sample."""

from collections.abc import Sequence

import numpy as np

from roadcast.agents.prediction.tracks import LEFT, RIGHT, Track
from roadcast.base.arrays import Bools, Floats, Ints

EARLIEST_S = 6.0
"""An alarm that began longer than this before a crossing did not predict it."""
BRIDGED_S = 0.5
"""An alarm that drops for no longer than this is still the same alarm."""
LATE_S = 2.0
"""An alarm that begins this soon after a crossing in its direction is late: no hit, but not false either."""
_LONGEST_GAP_S = 5.0


def score(tracks: Sequence[Track], predictions: Sequence[Ints]) -> dict[str, float | None]:
    """`predictions` has the manoeuvre predicted at each sample of each track.

    A crossing is predicted if an alarm for its direction began before it and still stood when it came. `lead_s` is the
    mean time from the beginning of such alarms to their crossings. An alarm predicts one crossing at most.
    """
    leads: list[float] = []
    false_alarms, crossings, hours = 0, 0, 0.0
    for track, predicted in zip(tracks, predictions, strict=True):
        crossings += len(track.crossing_s)
        hours += float(np.diff(track.time_s).clip(max=_LONGEST_GAP_S).sum()) / 3600
        for direction in (LEFT, RIGHT):
            times = track.crossing_s[track.direction == direction]
            for start, end in alarms(track.time_s, predicted == direction):
                met = times[(times > start) & (times <= min(end + BRIDGED_S, start + EARLIEST_S))]
                if len(met):
                    leads.append(float(met[0] - start))
                elif not ((times <= start) & (times >= start - LATE_S)).any():
                    false_alarms += 1
    return {
        "lead_s": float(np.mean(leads)) if leads else None,
        "recall": len(leads) / crossings if crossings else None,
        "precision": len(leads) / (len(leads) + false_alarms) if leads or false_alarms else None,
        "false_alarms": false_alarms,
        "false_alarms_per_hour": false_alarms / hours if hours else None,
        "lane_changes": crossings,
    }


def alarms(time_s: Floats, raised: Bools) -> list[tuple[float, float]]:
    """When each alarm began, and when it was first seen to have ended."""
    changes = np.flatnonzero(np.diff(raised, prepend=False, append=False)).clip(max=len(time_s) - 1)
    found: list[tuple[float, float]] = []
    for start, end in time_s[changes].reshape(-1, 2).tolist():
        if found and start - found[-1][1] <= BRIDGED_S + 1e-9:
            start = found.pop()[0]
        found.append((start, end))
    return found
