"""The nine rows of the paper's Table III."""

import warnings
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from roadcast.agents.gearbox.signals import FEATURES, Log, Signal
from roadcast.base.arrays import Ints
from roadcast.base.errors import MissingExtra

try:
    from catboost import CatBoostClassifier
    from imblearn.over_sampling import SMOTENC
    from imblearn.under_sampling import RandomUnderSampler
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.utils.class_weight import compute_sample_weight
    from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]
    from xgboost import XGBClassifier
except ImportError as error:
    raise MissingExtra("learn", error) from None

_GEARS = [int(Signal.GEAR), int(Signal.DESIRED_GEAR)]
_COMBINED_SHARE = 50_000 / 238_440  # of the majority class, which the paper keeps when it also under-samples
_PATIENCE = 15


class Samples(NamedTuple):
    features: Log
    classes: Ints
    """0 tip-down, 1 no intervention, 2 tip-up."""

    @classmethod
    def of(cls, log: Log) -> "Samples":
        return cls(log[:, :FEATURES], log[:, Signal.TIP].astype(np.int64) + 1)

    @property
    def costs(self) -> Any:
        """Inverse class frequencies, as in the paper."""
        return compute_sample_weight("balanced", self.classes)


type Predictor = Callable[[Log], Ints]
"""From a log to -1, 0 or 1 for each sample."""


def table_rows(train: Samples, validation: Samples, seed: int) -> Iterator[tuple[str, Predictor]]:
    """Fits each row in turn. Only the training data are resampled; the validation data stop the boosting."""

    @cache
    def smote(share: float) -> Samples:
        counts = np.bincount(train.classes)
        size = max(int(counts[1] * share), counts[0], counts[2])
        fewer = RandomUnderSampler(sampling_strategy={1: size}, random_state=seed).fit_resample(*train)
        neighbours = min(5, counts.min() - 1)
        return Samples(*SMOTENC(_GEARS, k_neighbors=neighbours, random_state=seed).fit_resample(*fewer))

    def scaled(model: Any, data: Samples, costs: bool) -> Predictor:
        pipeline = make_pipeline(StandardScaler(), model)
        weights = {f"{pipeline.steps[-1][0]}__sample_weight": data.costs} if costs else {}
        # With matrices this small, further threads only wait for each other.
        with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            pipeline.fit(*data, **weights)
        return lambda log: pipeline.predict(log[:, :FEATURES]) - 1

    def xgboost(data: Samples, costs: bool = False, balanced: bool = True) -> Predictor:
        model = XGBClassifier(n_estimators=150, max_depth=5, learning_rate=0.2, early_stopping_rounds=_PATIENCE)
        model.set_params(random_state=seed, n_jobs=1)
        weights = {"sample_weight_eval_set": [validation.costs]} if balanced else {}
        model.fit(*data, sample_weight=data.costs if costs else None, eval_set=[validation], verbose=False, **weights)
        return lambda log: model.predict(log[:, :FEATURES]) - 1

    def catboost(one_hot: bool) -> Predictor:
        def table(features: Log) -> pd.DataFrame:
            return pd.DataFrame(features[:, :FEATURES]).astype(dict.fromkeys(_GEARS, int))

        model = CatBoostClassifier(iterations=150, learning_rate=0.2, auto_class_weights="Balanced", random_seed=seed)
        model.set_params(thread_count=1, allow_writing_files=False, verbose=False, early_stopping_rounds=_PATIENCE)
        if one_hot:
            model.set_params(cat_features=_GEARS, one_hot_max_size=32)
        model.fit(table(train.features), train.classes, eval_set=(table(validation.features), validation.classes))
        return lambda log: model.predict(table(log)).ravel() - 1

    perceptron = MLPClassifier((32, 32), batch_size=1024, learning_rate_init=3e-3, max_iter=30, random_state=seed)
    yield "Cost-sensitive logistic regression", scaled(LogisticRegression(max_iter=200), train, costs=True)
    yield "Logistic regression, SMOTE-NC", scaled(LogisticRegression(max_iter=200), smote(1.0), costs=False)
    yield "Cost-sensitive multi-layer perceptron", scaled(perceptron, train, costs=True)
    yield "Cost-insensitive XGBoost", xgboost(train, balanced=False)
    yield "XGBoost, SMOTE-NC", xgboost(smote(1.0))
    yield "XGBoost, SMOTE-NC and under-sampling", xgboost(smote(_COMBINED_SHARE))
    yield "Cost-sensitive XGBoost", xgboost(train, costs=True)
    yield "Cost-sensitive CatBoost", catboost(one_hot=False)
    yield "Cost-sensitive CatBoost, one-hot gears", catboost(one_hot=True)
