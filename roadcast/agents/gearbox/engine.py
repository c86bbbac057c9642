"""The personalisation engine: it stores measurements, trains while the car drives, and earns the right to shift."""

from collections.abc import Callable
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, field_validator

from roadcast.agents.gearbox import training
from roadcast.agents.gearbox.batch import UNDO_S
from roadcast.agents.gearbox.powertrain import SAMPLE_S
from roadcast.agents.gearbox.scoring import Events, count_events
from roadcast.agents.gearbox.signals import FEATURES, Cause, Log, Signal, onsets
from roadcast.agents.gearbox.trees import SHAPE, SPLITS, Trees, wishes_of
from roadcast.base.arrays import Ints
from roadcast.base.settings import NonNegative, Settings, Share

_LEAD = round(1.0 / SAMPLE_S)  # a driver wishes for a shift about this long before tipping
_UNDO = round(UNDO_S / SAMPLE_S)
_EVERY = 4  # neighbouring samples say the same
_CELL = (100.0, 0.05)  # rpm, pedal
_PER_CELL = 6
_FADE_PER_TIP = 0.95
_TESTS_FADE = 0.97  # per period with a tip


class EngineSettings(Settings):
    """The confidence criterion. Each period tests the model before it learns from it. The values are ours."""

    least_tips: Annotated[int, Field(ge=1, le=30)] = 12
    """How many recent tips the model must have been tested on."""
    least_recall: Share = 0.7
    """The share of them that it must have foreseen."""
    least_precision: Share = 0.5
    """The share of the shifts that it would have made for which the driver did tip."""


class Stored(Settings):
    """All that an engine has learnt, as plain data."""

    format: Literal[1] = 1
    taken_over: bool
    tests: tuple[NonNegative, NonNegative, NonNegative, NonNegative]
    measurements: list[tuple[float, float, float, float, float, Literal[-1, 0, 1], Share]]
    trees: Annotated[list[float], Field(min_length=SHAPE[0] * SHAPE[1], max_length=SHAPE[0] * SHAPE[1])] | None

    @field_validator("trees")
    @classmethod
    def _split_on_features(cls, trees: list[float] | None) -> list[float] | None:
        if trees and not np.isin(np.reshape(trees, SHAPE)[:, :SPLITS], range(FEATURES)).all():
            raise ValueError("a tree splits on a feature that does not exist")
        return trees


class Engine:
    """`confirm` asks the driver whether the engine may take over, once in each period in which it is confident.

    After it has taken over, tips stop where it is right. The store therefore keeps the newest few measurements for
    each small cell of gear, engine speed and pedal: where the car no longer goes, the old tips stay; where the driver
    now acts differently, they are pushed out. Their weight fades with each new tip and not with time, so a model that
    pleases forgets nothing, and one that displeases forgets quickly.
    """

    def __init__(self, settings: EngineSettings | None = None, confirm: Callable[[], bool] = lambda: True) -> None:
        self._settings, self._confirm = settings or EngineSettings(), confirm
        self.trees: Trees | None = None
        self.taken_over = False
        self.tests = Events()
        self.measurements: Log = np.empty((0, FEATURES + 2), np.float32)
        self._undecided: Log = np.empty((0, len(Signal)), np.float32)

    @property
    def confident(self) -> bool:
        tests, least = self.tests, self._settings
        return (
            tests.tips >= least.least_tips
            and tests.recall >= least.least_recall
            and tests.precision >= least.least_precision
        )

    @property
    def deployed(self) -> Trees | None:
        return self.trees if self.taken_over else None

    def learn(self, log: Log) -> Trees | None:
        """Take the next stretch of a drive. Returns the model to shift by, once it may."""
        log = np.concatenate([self._undecided, log])
        settled = max(len(log) - _LEAD - _UNDO, 0)  # a tip may still follow the rest
        self._undecided = log[settled:]
        wish = _wishes(log)[:settled]
        log, tipped = log[:settled], bool(np.any(log[:settled, Signal.TIP]))
        if self.trees is not None and not self.taken_over:
            new = count_events(wishes_of(self.trees, log) * ~np.isnan(wish), log[:, Signal.TIP])
            self.tests = Events(*(np.array(self.tests) * _TESTS_FADE**tipped + new).tolist())
        self.measurements[:, -1] *= _FADE_PER_TIP ** len(onsets(log[:, Signal.TIP]))
        self._store(np.column_stack([log[:, :FEATURES], wish, np.ones(settled)])[::_EVERY])
        if self.measurements[:, Signal.TIP].any():
            self.trees = training.export(training.fit(self.measurements))
        self.taken_over = self.taken_over or (self.confident and self._confirm())
        return self.deployed

    def end_drive(self) -> None:
        self._undecided = self._undecided[:0]

    def save(self) -> Stored:
        return Stored(
            taken_over=self.taken_over,
            tests=self.tests,
            measurements=self.measurements.astype(float).round(3).tolist(),
            trees=None if self.trees is None else self.trees.ravel().tolist(),
        )

    def restore(self, stored: Stored) -> None:
        self.taken_over, self.tests = stored.taken_over, Events(*stored.tests)
        self.measurements = np.array(stored.measurements, np.float32).reshape(-1, FEATURES + 2)
        self.trees = None if stored.trees is None else np.array(stored.trees, np.float32).reshape(SHAPE)

    def _store(self, new: Log) -> None:
        rows = np.concatenate([self.measurements, new[~np.isnan(new[:, Signal.TIP])]], dtype=np.float32)
        rpm, pedal = (rows[:, [Signal.ENGINE_RPM, Signal.PEDAL]] // _CELL).T
        cell = (rows[:, Signal.GEAR] * 1000 + rpm) * 1000 + pedal
        order = np.argsort(cell, kind="stable")
        newer = np.searchsorted(cell[order], cell[order], "right") - np.arange(len(rows))
        self.measurements = rows[np.sort(order[newer <= _PER_CELL])]


def _wishes(log: Log) -> Log:
    """What the driver wanted in each sample: -1, 0 or 1, or NaN where nobody can tell."""
    gear, lever, shift = log[:, Signal.GEAR], log[:, Signal.TIP], log[:, Signal.SHIFT]
    wish = np.zeros(len(log), np.float32)

    def lead_up(sample: int) -> Ints:
        before: Ints = np.arange(max(sample - _LEAD, 0), sample + 1)
        return np.extract(gear[before] == gear[sample], before)

    for sample in np.flatnonzero(shift).tolist():
        # A shift that the driver let stand may or may not have forestalled a tip. One that was undone did not.
        undone = (lever[sample : sample + _UNDO] == -np.sign(shift[sample])).any()
        if abs(shift[sample]) == Cause.DRIVER or not undone:
            wish[lead_up(sample)] = np.nan
    for sample in onsets(lever).tolist():
        wish[lead_up(sample)] = lever[sample]
    wish[lever != 0] = lever[lever != 0]
    return wish
