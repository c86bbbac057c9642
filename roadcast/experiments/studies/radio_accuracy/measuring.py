"""Beacons among given stations, on the radio of an ordinary run, and figures of delivery against distance."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from roadcast.base.arrays import Bools, Floats, Ints
from roadcast.base.draws import Draws
from roadcast.experiments.report.page import new_figure
from roadcast.maps.buildings import Buildings
from roadcast.v2x.radio.engine import Radio
from roadcast.v2x.radio.state import BINS, MS, SECOND, Content, Fate
from roadcast.v2x.settings import RadioSettings
from roadcast.v2x.statistics import fates

STEP = 100 * MS
_LAST_FRAMES = 10 * MS


class Stations(NamedTuple):
    x: Floats
    y: Floats
    measured: Bools
    east_m_s: Floats | float = 0.0


class Measurement(NamedTuple):
    offered: Ints
    """By distance bin: the frames that measured stations began in the window, times the stations in the bin."""
    received: Ints
    busy_ratio: float


class Testbed:
    def __init__(self, settings: RadioSettings, seed: int, stations: Stations) -> None:
        self.radio, self._stations, self._now = Radio(settings, Draws(seed), Buildings()), stations, 0
        poses = self.radio.poses(len(stations.x))
        poses["key"] = poses["pseudonym"] = np.arange(1, len(poses) + 1) * 2654435761 % 2**31
        poses["on"], poses["uncounted"], poses["y"] = True, ~stations.measured, stations.y

    def play(self, duration: int, counting: bool) -> None:
        end, stations = self._now + duration, self._stations
        while self._now < end:
            start, self._now = self._now, min(self._now + STEP, end)
            self.radio.net.poses["x"] = stations.x + stations.east_m_s * start / SECOND
            self.radio.prepare(start, self._now, counting)
            self.radio.play()

    def measure(self, warmup_s: float, window_s: float) -> Measurement:
        window = round(window_s * 1000) * MS
        self.play(round(warmup_s * 1000) * MS, counting=False)
        before = self.radio.net.stations["busy_us"].copy()
        self.play(window, counting=True)
        busy_us = (self.radio.net.stations["busy_us"] - before)[self._stations.measured]
        self.play(_LAST_FRAMES, counting=False)
        counts = fates(self.radio.net)[Content.CAM, :BINS]
        return Measurement(counts.sum(axis=1), counts[:, Fate.RECEIVED], float(busy_us.mean() / window))


def curves_figure(cases: Mapping[str, pd.DataFrame], reference: str) -> Figure:
    """A panel for each case, from its columns `distance_m`, `pdr` and, if there is one, `reference`."""
    rows = -(-len(cases) // 3)
    figure = new_figure(rows, 3, height=0.5 + 1.9 * rows)
    for axes, (name, curve) in zip(figure.axes, cases.items(), strict=False):
        axes.plot(curve["distance_m"], curve["pdr"], label="roadcast")
        if "reference" in curve:
            axes.plot(curve["distance_m"], curve["reference"], ".", label=reference)
        axes.set_title(name, fontsize=9, parse_math=False)
        axes.set_ylim(-0.03, 1.03)
    for axes in figure.axes[len(cases) :]:
        axes.set_visible(False)
    figure.axes[0].legend(fontsize=8)
    figure.supxlabel("Distance (m)", fontsize=10)
    figure.supylabel("Delivery ratio", fontsize=10)
    return figure
