"""Trains the deployed model with XGBoost."""

import json
from typing import Any

import numpy as np

from roadcast.agents.gearbox.signals import FEATURES, Log, Signal
from roadcast.agents.gearbox.trees import DEPTH, ROUNDS, SHAPE, SPLITS, Trees
from roadcast.base.errors import MissingExtra

_TIP_COST = 5.0  # far below the paper's inverse frequencies, which would make nearly every shift an unwanted one


def xgboost() -> Any:
    try:
        import xgboost
    except ImportError as error:
        raise MissingExtra("learn", error) from None
    return xgboost


def fit(measurements: Log) -> Any:
    """Each row has the five features, the wish and a weight."""
    wish = measurements[:, Signal.TIP]
    weights = np.where(wish != 0, _TIP_COST, 1.0) * measurements[:, -1]
    data = xgboost().DMatrix(measurements[:, :FEATURES], wish + 1, weight=weights, nthread=1)
    parameters = {"objective": "multi:softprob", "num_class": 3, "max_depth": DEPTH, "eta": 0.4, "max_bin": 64}
    return xgboost().train({**parameters, "base_score": 0.0, "nthread": 1}, data, ROUNDS)


def export(booster: Any) -> Trees:
    trees = np.zeros(SHAPE, np.float32)
    for row, tree in zip(
        trees, json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"], strict=True
    ):
        nodes = [0]  # XGBoost's node at each place of the complete tree; a leaf fills all places below it
        for place in range(2 * SPLITS + 1):
            node = nodes[place]
            left, right = tree["left_children"][node], tree["right_children"][node]
            row[SPLITS + place] = tree["split_conditions"][node]  # in a leaf, its value
            if place < SPLITS:
                row[place] = tree["split_indices"][node] if left >= 0 else 0
                nodes += [left, right] if left >= 0 else [node, node]
    return trees
