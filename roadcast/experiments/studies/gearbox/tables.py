"""Table III's layout, for the paper's split and for drives that were not trained on."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from roadcast.agents.gearbox.scoring import Events, count_events
from roadcast.agents.gearbox.signals import Log, Signal
from roadcast.base.errors import InputError
from roadcast.experiments.studies.gearbox.models import Predictor, Samples, table_rows

_LEAST_SAMPLES = 2


def score(predict: Predictor, drives: Sequence[Log], by_event: bool) -> dict[str, float]:
    predictions = [predict(log) for log in drives]
    truth = Samples.of(np.concatenate(drives)).classes
    confusion = np.bincount(3 * truth + np.concatenate(predictions) + 1, minlength=9).reshape(3, 3)
    support, right = confusion.sum(axis=1), confusion.diagonal()
    recall = right / np.where(support, support, np.nan)
    f1 = 2 * right / np.maximum(support + confusion.sum(axis=0), 1)
    row = {
        "balanced_accuracy": np.nanmean(recall),
        "recall_none": recall[1],
        "recall_down": recall[0],
        "recall_up": recall[2],
        "weighted_f1": f1 @ support / support.sum(),
    }
    if by_event:
        counts = [count_events(p, log[:, Signal.TIP]) for p, log in zip(predictions, drives, strict=True)]
        events = Events(*np.sum(counts, axis=0))
        row |= {"event_precision": events.precision, "event_recall": events.recall}
    return {name: float(value) for name, value in row.items()}


def _table(train: Log, validation: Log, test: Sequence[Log], seed: int, by_event: bool) -> pd.DataFrame:
    """`chosen` marks the row that is best on the validation data, so the test data choose nothing."""
    for part, log in (("training", train), ("validation", validation)):
        if np.bincount(Samples.of(log).classes, minlength=3).min() < _LEAST_SAMPLES:
            raise InputError(f"the {part} data need at least {_LEAST_SAMPLES} samples each of tip-up and tip-down")
    rows, merits = [], []
    for name, predict in table_rows(Samples.of(train), Samples.of(validation), seed):
        rows.append({"method": name, **score(predict, test, by_event)})
        merits.append(score(predict, [validation], by_event=False)["balanced_accuracy"])
    return pd.DataFrame(rows).assign(chosen=np.arange(len(rows)) == np.argmax(merits))


def with_the_papers_split(drives: Sequence[Log], seed: int) -> pd.DataFrame:
    """65:10:25 of the samples at random, within each class."""
    log, rng = np.concatenate(drives), np.random.default_rng(seed)
    classes = [rng.permutation(np.flatnonzero(log[:, Signal.TIP] == tip)) for tip in (-1, 0, 1)]
    cuts = [np.split(rows, [round(0.65 * len(rows)), round(0.75 * len(rows))]) for rows in classes]
    train, validation, test = (log[np.sort(np.concatenate(part))] for part in zip(*cuts, strict=True))
    return _table(train, validation, [test], seed, by_event=False)


def on_unseen_drives(known: Sequence[Log], unseen: Sequence[Log], seed: int) -> pd.DataFrame:
    """The last third of the known drives validates."""
    cut = len(known) - max(len(known) // 3, 1)
    return _table(np.concatenate(known[:cut]), np.concatenate(known[cut:]), unseen, seed, by_event=True)
