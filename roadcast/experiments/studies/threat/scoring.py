"""Scores what really happened to each trip. It reads the truth, and nothing of what a method believed."""

import numpy as np
import pandas as pd

from roadcast.experiments.results import Result

UTILITY = {"finished": 10.0, "delay_min": -1.0, "needless_stops": -5.0, "strandings": -30.0, "collisions": -100.0}
"""Per trip. These are our assumptions. A stop that was needed costs its delay alone."""


def outcomes(result: Result) -> pd.DataFrame:
    """A row for each trip, with the columns of `UTILITY`, `stops` and `utility`."""
    trips = result.table("trips").set_index("vehicle")
    faults, commands, crashes = (result.table(name) for name in ("faults", "commands", "collisions"))
    orders = commands[commands.command == "stop"]
    # One stop may turn from one kind into the other.
    stops = orders[
        (orders.reason != "released") & (orders.groupby("vehicle").reason.shift().fillna("released") == "released")
    ]
    needless = [not _has_fault(faults, *stop) for stop in zip(stops.vehicle, stops.time_s, strict=True)]

    def per_trip(vehicles: pd.Series) -> pd.Series:
        return vehicles.value_counts().reindex(trips.index, fill_value=0)

    table = pd.DataFrame(
        {
            "finished": trips.outcome == "arrived",
            "delay_min": (trips.delay_s + trips.depart_delay_s) / 60,
            "needless_stops": per_trip(stops.vehicle[np.array(needless, bool)]),
            "strandings": per_trip(faults.vehicle[faults.change == "stranded"]),
            "collisions": per_trip(pd.concat([crashes.collider, crashes.victim])).clip(upper=1),
            "stops": per_trip(stops.vehicle),
        }
    ).astype(float)
    return table.assign(utility=table[list(UTILITY)] @ pd.Series(UTILITY))


def _has_fault(faults: pd.DataFrame, vehicle: str, time_s: float) -> bool:
    """Whether its brakes or steering were weak or failed, or it had lost its energy."""
    history = faults[(faults.vehicle == vehicle) & (faults.time_s <= time_s)]
    return bool(history.groupby("part").change.last().isin(["weak", "failed", "low", "stranded"]).any())
