"""Reads a real car's log, whose channels come at their own rates."""

from pathlib import Path

import numpy as np
import pandas as pd

from roadcast.agents.gearbox.cycles import TIME, sample_times
from roadcast.agents.gearbox.powertrain import SAMPLE_S
from roadcast.agents.gearbox.signals import Log, Signal, onsets
from roadcast.base.errors import InputError
from roadcast.base.user_csv import CsvColumn, read_csv

_CHANNELS = {
    Signal.ENGINE_RPM: ("engine_speed", "engine_speed_rpm", "rpm"),
    Signal.OUTPUT_RPM: ("output_shaft_speed", "output_shaft_speed_rpm", "output_speed"),
    Signal.PEDAL: ("pedal_position", "gas_pedal", "gas_pedal_position", "throttle"),
    Signal.GEAR: ("current_gear",),
    Signal.DESIRED_GEAR: ("tcu_gear", "target_gear"),
    Signal.TIP: ("intervention", "lever"),
}
_CONTINUOUS = (Signal.ENGINE_RPM, Signal.OUTPUT_RPM, Signal.PEDAL)


def is_log(path: Path) -> bool:
    """Whether a CSV file is a log, and not a drive cycle."""
    return "gear" in read_csv(path, {"time_s": TIME, "gear": CsvColumn(str, _CHANNELS[Signal.GEAR], False)})


def read_log(path: Path) -> Log:
    """A row for each moment at which any channel has a value; the other cells are empty. `tip` is -1, 0 or 1."""
    columns = {signal.name.lower(): CsvColumn(float, aliases, False) for signal, aliases in _CHANNELS.items()}
    table = read_csv(path, {"time_s": TIME, **columns}).sort_values("time_s", kind="stable")
    times = sample_times(table["time_s"].to_numpy(), path)
    log = np.zeros((len(times), len(Signal)), np.float32)
    for signal, name in zip(_CHANNELS, columns, strict=True):
        if name not in table or table[name].isna().all():
            raise InputError(f"{path} has no values for the channel {name}")
        channel = table[["time_s", name]].dropna()
        at, values = channel.to_numpy().T
        if signal in _CONTINUOUS:
            log[:, signal] = np.interp(times, at, values)
        elif signal == Signal.TIP:
            log[:, signal] = _lever(times, channel, path)
        else:
            log[:, signal] = values[np.maximum(np.searchsorted(at, times + 1e-6) - 1, 0)]
    if log[:, Signal.PEDAL].max() > 1.5:  # in per cent
        log[:, Signal.PEDAL] /= 100
    change = np.sign(np.diff(log[:, Signal.GEAR], append=log[-1, Signal.GEAR]))
    log[:, Signal.SHIFT] = change
    return log


def _lever(times: np.ndarray, channel: pd.DataFrame, path: Path) -> np.ndarray:
    """A channel with zeros is a state, which holds. One without is a list of events, each of one sample."""
    at, values = channel.to_numpy().T
    if (odd := ~channel["tip"].isin((-1, 0, 1))).any():
        raise InputError(f"{path}, line {odd.idxmax()}: a tip is -1 (down), 0 or 1 (up)")
    lever, pressed = np.zeros(len(times)), np.flatnonzero(values)
    if len(pressed) < len(values):
        latest = np.searchsorted(at, times + 1e-6) - 1
        lever, pressed = values[latest] * (latest >= 0), onsets(values)
    # A press that falls between two samples must not vanish.
    lever[np.minimum(np.ceil((at[pressed] - times[0]) / SAMPLE_S - 1e-6).astype(int), len(times) - 1)] = values[pressed]
    return lever
