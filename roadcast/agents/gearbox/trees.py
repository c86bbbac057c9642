"""The deployed model: boosted trees as one small array, evaluated without the library that trained them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from roadcast.agents.gearbox.signals import FEATURES
from roadcast.base.arrays import Ints, kernel

DEPTH = 4
ROUNDS = 25
SPLITS = 2**DEPTH - 1
SHAPE = (3 * ROUNDS, 3 * SPLITS + 1)

type Trees = NDArray[np.float32]
"""Complete binary trees, which score tip-down, no tip and tip-up in turn. A row holds a tree's features, its
thresholds and its leaves. All zeros is a model that never asks for a shift."""


@kernel
def wish_of(trees: Trees, features: Sequence[float] | NDArray[np.float32]) -> int:
    """-1, 0 or 1: the tip that the driver is expected to give."""
    down = none = up = 0.0
    for tree in range(len(trees)):
        node = 0
        for _ in range(DEPTH):
            node = 2 * node + 1 + (np.float32(features[int(trees[tree, node])]) >= trees[tree, SPLITS + node])
        leaf = trees[tree, SPLITS + node]
        down += leaf * (tree % 3 == 0)
        none += leaf * (tree % 3 == 1)
        up += leaf * (tree % 3 == 2)
    if none >= max(down, up):
        return 0
    return 1 if up > down else -1


@kernel
def wishes_of(trees: Trees, log: NDArray[np.float32]) -> Ints:
    return np.array([wish_of(trees, log[sample, :FEATURES]) for sample in range(len(log))], np.int64)
