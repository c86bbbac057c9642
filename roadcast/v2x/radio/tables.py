"""Propagation and error models, worked out once as tables that the kernel looks up."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import special

from roadcast.base.arrays import Floats
from roadcast.base.errors import InputError
from roadcast.base.user_csv import CsvColumn, read_csv
from roadcast.v2x.radio.lanes import TABLE_SHIFT
from roadcast.v2x.radio.state import Array
from roadcast.v2x.settings import PropagationSettings

POOL = 8192
LIGHT_M_S = 299_792_458.0
GROUND_PERMITTIVITY = 1.02
"""As in Veins' two-ray interference model."""


def linear(decibels: float) -> float:
    return float(10 ** (decibels / 10))


def tabulate(function: Callable[[Floats], Floats]) -> Array:
    """A table for `lanes.look_up`: the function at the middle of each range of float32 that shares its top bits."""
    middles = (np.arange(1 << (31 - TABLE_SHIFT), dtype=np.uint32) << TABLE_SHIFT) | (1 << (TABLE_SHIFT - 1))
    return function(np.nan_to_num(middles.view(np.float32), nan=3e38).astype(float)).astype(np.float32)


def pool(quantile: Callable[[Floats], Floats], random: np.random.Generator) -> Array:
    """Evenly spaced quantiles in random order, so that the pool as a whole has no sampling error."""
    return random.permutation(quantile((np.arange(POOL) + 0.5) / POOL)).astype(np.float32)


def fading_pool(settings: PropagationSettings, random: np.random.Generator) -> Array:
    m = settings.nakagami_m
    factors = pool(np.ones_like if m is None else lambda share: special.gammaincinv(m, share) / m, random)
    return factors * shadowing_pool(settings, random) if settings.shadowing_distance_m == 0 else factors


def shadowing_pool(settings: PropagationSettings, random: np.random.Generator) -> Array:
    return pool(lambda share: 10 ** (special.ndtri(share) * settings.shadowing_db / 10), random)


def path_loss_db(settings: PropagationSettings, distance_m: Floats) -> Floats:
    metres = np.maximum(distance_m, 1.0)
    if settings.path_loss_table:
        return _measured(settings.path_loss_table, metres)
    return _PATH_LOSS[settings.path_loss](settings, metres)


def _log_distance(settings: PropagationSettings, metres: Floats) -> Floats:
    return settings.reference_loss_db + 10 * settings.exponent * np.log10(metres)


def _winner_b1(settings: PropagationSettings, metres: Floats) -> Floats:
    height, ghz = settings.antenna_height_m, settings.frequency_ghz
    decades = np.log10(np.maximum(metres, 3.0))
    near = 22.7 * decades + 27 + 20 * np.log10(ghz)
    far = 40 * decades + 7.56 - 34.6 * np.log10(height) + 2.7 * np.log10(ghz)
    free_space = 20 * decades + 46.4 + 20 * np.log10(ghz / 5)
    loss: Floats = np.maximum(np.where(metres < 4 * height**2 * ghz * 1e9 / LIGHT_M_S, near, far), free_space)
    return loss


def _two_ray(settings: PropagationSettings, metres: Floats) -> Floats:
    wavelength, rise = LIGHT_M_S / (settings.frequency_ghz * 1e9), 2 * settings.antenna_height_m
    reflected = np.hypot(metres, rise)
    sine = rise / reflected
    ground = np.sqrt(GROUND_PERMITTIVITY - 1 + sine**2)
    phase = 2 * np.pi * rise**2 / (reflected + metres) / wavelength
    both = np.abs(1 + (sine - ground) / (sine + ground) * np.exp(1j * phase))
    loss: Floats = 20 * np.log10(4 * np.pi * metres / wavelength / np.maximum(both, 1e-30))
    return loss


_PATH_LOSS = {"log-distance": _log_distance, "winner-b1": _winner_b1, "two-ray": _two_ray}


def _measured(path: Path, metres: Floats) -> Floats:
    """Straight between the points on a logarithmic axis, and on along the last stretch."""
    points = read_csv(path, {"distance_m": CsvColumn(aliases=("distance",)), "loss_db": CsvColumn(aliases=("loss",))})
    known_m, loss_db = points.sort_values("distance_m").to_numpy().T
    if len(points) < 2 or known_m[0] <= 0 or loss_db.min() < 0 or (np.diff(known_m) == 0).any():
        raise InputError(f"{path} needs two or more different distances above 0, with losses that are not negative")
    decades, known = np.log10(metres), np.log10(known_m)
    slope = max((loss_db[-1] - loss_db[-2]) / (known[-1] - known[-2]), 20.0)
    loss: Floats = np.interp(decades, known, loss_db) + slope * np.maximum(decades - known[-1], 0)
    return loss


class ErrorTable(NamedTuple):
    """A frame survives if its hazard is below a draw from the exponential distribution."""

    hazard: Array
    """Minus the logarithm of the chance of success, by a power of 1 / SINR."""
    per_byte: bool


def error_table(source: str | Path, exponent: int) -> ErrorTable:
    """`source` is a built-in name or a file. Below the table every frame is lost; above it none."""
    columns = {
        "sinr_db": CsvColumn(aliases=("snr_db", "sinr", "snr")),
        "error_rate": CsvColumn(aliases=("per", "bler", "fer")),
        "bytes": CsvColumn(required=False),
    }
    if isinstance(source, Path):
        points = read_csv(source, columns)
    else:
        points = read_csv(Path(__file__).with_name("error_tables.csv"), columns | {"table": CsvColumn(str)})
        points = points[points["table"] == source]
    points = points.sort_values("sinr_db")
    if len(points) < 2 or not points["error_rate"].between(0, 1).all() or not points["sinr_db"].is_unique:
        raise InputError(f"{source} needs two or more different values of sinr_db, with error rates from 0 to 1")
    sizes = points["bytes"].dropna().unique() if "bytes" in points else np.empty(0)
    if len(sizes) > 1 or (sizes <= 0).any():
        raise InputError(f"{source}: `bytes` must be one positive size, the same in every row")

    def hazard(values: Floats) -> Floats:
        rate = np.interp(-10 / exponent * np.log10(values), points["sinr_db"], points["error_rate"], left=1, right=0)
        with np.errstate(divide="ignore"):
            result: Floats = -np.log1p(-rate) / (sizes[0] if len(sizes) else 1)
        return result

    return ErrorTable(tabulate(hazard), bool(len(sizes)))
