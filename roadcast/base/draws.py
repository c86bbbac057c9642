"""Random draws that are pure functions of (seed, purpose, station, counter).

No draw depends on another, so one feature never shifts another's numbers and the order of evaluation is free.
"""

from functools import lru_cache
from hashlib import blake2b

import numpy as np
from numpy.typing import ArrayLike

from roadcast.base.arrays import Floats, Keys, kernel

type Word = int | np.uint64


def key_of(name: str) -> np.uint64:
    """A 64-bit key that is the same in every process and on every machine."""
    return np.uint64(int.from_bytes(blake2b(name.encode(), digest_size=8).digest(), "little"))


@kernel
def _scramble(word: np.uint64) -> np.uint64:
    """The SplitMix64 output function."""
    word += np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@kernel
def bits(stream: Word, key: Word, counter: Word) -> np.uint64:
    """64 random bits. For use inside kernels, with a stream from `Draws.stream`."""
    return _scramble(_scramble(np.uint64(stream) ^ np.uint64(key)) + np.uint64(counter))


@kernel
def unit(stream: Word, key: Word, counter: Word) -> float:
    """A uniform draw strictly between 0 and 1. For use inside kernels."""
    return (float(bits(stream, key, counter) >> np.uint64(12)) + 0.5) / 2.0**52


@kernel
def gauss(stream: Word, key: Word, counter: Word) -> float:
    """A standard normal draw, by Box and Muller's method. For use inside kernels."""
    radius = np.sqrt(-2.0 * np.log(unit(stream, key, counter)))
    return float(radius * np.cos(2.0 * np.pi * unit(~np.uint64(stream), key, counter)))


@kernel
def _draw_all(stream: np.uint64, keys: Keys, counters: Keys, normal: bool) -> Floats:
    draws = np.empty(len(keys))
    for i in range(len(keys)):
        draws[i] = gauss(stream, keys[i], counters[i]) if normal else unit(stream, keys[i], counters[i])
    return draws


@lru_cache(1024)
def _stream(seed: int, purpose: str) -> np.uint64:
    return key_of(f"{seed}/{purpose}")


class Draws:
    """The random numbers of one run. `keys` are usually `fleet.key[rows]`; `counter` is one number or one per key."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def stream(self, purpose: str) -> np.uint64:
        return _stream(self.seed, purpose)

    def uniform(self, purpose: str, keys: ArrayLike, counter: ArrayLike = 0) -> Floats:
        return self._draw(purpose, keys, counter, normal=False)

    def normal(self, purpose: str, keys: ArrayLike, counter: ArrayLike = 0) -> Floats:
        return self._draw(purpose, keys, counter, normal=True)

    def _draw(self, purpose: str, keys: ArrayLike, counter: ArrayLike, normal: bool) -> Floats:
        words = np.array(keys, np.uint64, ndmin=1)
        counters = np.empty_like(words)
        counters[:] = counter
        return _draw_all(self.stream(purpose), words, counters, normal)
