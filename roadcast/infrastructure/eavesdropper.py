"""An eavesdropper who hears beacons through road-side receivers, and tries to link pseudonyms across changes."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import KDTree

from roadcast.base.arrays import Floats, Ints
from roadcast.cosim.fleet import Kind
from roadcast.v2x.behaviour import Context, Service

_FIELDS = ("x", "y", "heading", "speed", "length")
_FASTEST = 45.0  # m/s
_UNHEARD_S = 3.0
"""How much longer than its silence a vehicle may go unheard."""
_NO_LINK = 22.0
"""The cost of leaving a pseudonym without a successor."""
PERIOD_S = 0.5


def overhear(sim: Context) -> pd.DataFrame:
    """The latest beacon of each motor vehicle that any road-side unit has heard in the last second."""
    heard = sim.v2x.neighbours(np.flatnonzero(sim.fleet.alive & (sim.fleet.kind == Kind.ROADSIDE_UNIT)))
    fresh = np.flatnonzero((heard.kind == Kind.MOTOR_VEHICLE) & (heard.age_s < 1))
    fresh = fresh[np.argsort(heard.age_s[fresh], kind="stable")]
    fresh = fresh[np.unique(heard.sender[fresh], return_index=True)[1]]
    columns = {"pseudonym": heard.sender[fresh], "time_s": sim.clock.now - heard.age_s[fresh]}
    return pd.DataFrame(columns | {name: getattr(heard, name)[fresh] for name in _FIELDS})


def link(beacons: pd.DataFrame, longest_silence_s: float) -> dict[int, int]:
    """The likeliest successor of each pseudonym, chosen for all at once. `beacons` are in order of time."""
    last, first = (beacons.drop_duplicates("pseudonym", keep=end) for end in ("last", "first"))
    if not len(last):
        return {}
    ends, starts = _candidates(last, first, longest_silence_s + _UNHEARD_S)
    costs = _costs(last.iloc[ends], first.iloc[starts])
    cheap, count = costs < _NO_LINK, len(last)
    # Each pseudonym has a column of its own that stands for no successor.
    rows, columns = np.append(ends[cheap], np.arange(count)), np.append(starts[cheap], count + np.arange(count))
    graph = coo_array((np.append(costs[cheap], np.full(count, _NO_LINK)), (rows, columns)), shape=(count, 2 * count))
    ended, began = min_weight_full_bipartite_matching(graph.tocsr())
    old, new = last["pseudonym"].iloc[ended[began < count]], first["pseudonym"].iloc[began[began < count]]
    return dict(zip(old.tolist(), new.tolist(), strict=True))


def _candidates(last: pd.DataFrame, first: pd.DataFrame, longest_s: float) -> tuple[Ints, Ints]:
    scale = np.array([_FASTEST, _FASTEST, 1.0])
    ends, starts = (KDTree(each[["x", "y", "time_s"]].to_numpy() / scale) for each in (last, first))
    pairs = ends.sparse_distance_matrix(starts, longest_s, p=np.inf, output_type="ndarray")
    pairs = pairs[first["time_s"].to_numpy()[pairs["j"]] > last["time_s"].to_numpy()[pairs["i"]]]
    return pairs["i"], pairs["j"]


def _costs(last: pd.DataFrame, first: pd.DataFrame) -> Floats:
    """Minus the log-likelihood that one vehicle sent both beacons, by a rough model of driving in town."""
    change = {name: first[name].to_numpy() - last[name].to_numpy() for name in (*_FIELDS, "time_s")}
    gap_s, heading, speed = change["time_s"], last["heading"].to_numpy(), last["speed"].to_numpy()
    ahead = change["x"] * np.cos(heading) + change["y"] * np.sin(heading)
    left = change["y"] * np.cos(heading) - change["x"] * np.sin(heading)
    turn = (change["heading"] + np.pi) % (2 * np.pi) - np.pi
    # After a turn the way is a corner, with its second leg on the side turned to; without one it is a line.
    turned, aside = np.abs(turn) > 0.4, left * np.sign(turn)
    driven = ahead + np.where(turned, np.maximum(aside, 0) * np.tan(np.minimum(np.abs(turn), np.pi / 2) / 2), 0)
    astray = np.where(turned, np.minimum(aside, 0), left)
    along_spread, aside_spread = 2 + 0.2 * gap_s**2, 1.5 + 0.3 * gap_s
    speed_spread = 0.5 + np.minimum(1.2 * gap_s, 6)
    misses = (
        (driven - (speed + change["speed"] / 2) * gap_s) / along_spread,
        astray / aside_spread,
        np.minimum(ahead, 0) / 3,
        change["speed"] / speed_spread,
    )
    costs: Floats = 2.5 * np.log1p(np.square(misses) / 4).sum(axis=0)  # Student's t with four degrees of freedom
    costs += np.log(along_spread * aside_spread * speed_spread) + np.abs(turn) * (1 + 3 / (1 + gap_s))
    return costs + _NO_LINK * (np.abs(change["length"]) > 0.05)


class Eavesdropper(Service):
    """Keeps the first and the last beacon that it heard of each pseudonym."""

    name = "eavesdropper"

    def __init__(self, longest_silence_s: float) -> None:
        self._longest_silence_s = longest_silence_s
        self._log = [pd.DataFrame({"pseudonym": np.empty(0, np.int64), "time_s": np.empty(0)})]

    def step(self, sim: Context) -> None:
        if sim.clock.every(PERIOD_S) and (sim.fleet.kind == Kind.ROADSIDE_UNIT).any():
            self._log.append(overhear(sim))
            if len(self._log) > 100:
                beacons = pd.concat(self._log)
                inner = beacons.duplicated("pseudonym", keep="first") & beacons.duplicated("pseudonym", keep="last")
                self._log = [beacons[~inner]]

    def links(self) -> tuple[dict[int, int], set[int]]:
        """Its guess at each pseudonym's successor, and the pseudonyms that it heard."""
        beacons = pd.concat(self._log)
        return link(beacons, self._longest_silence_s), set(beacons["pseudonym"].tolist())
