"""Sorting a step's receptions by message."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from roadcast.v2x.radio.state import Array


def first_receptions(news: Array) -> Iterator[tuple[int, Array]]:
    """For each `ref` in rising order, the earliest reception at each row."""
    if not len(news):
        return
    refs, rows = news["ref"], news["row"]
    order = np.lexsort((news["time"], rows, refs))
    refs, rows = refs[order], rows[order]
    first = np.ones(len(order), bool)
    first[1:] = (refs[1:] != refs[:-1]) | (rows[1:] != rows[:-1])
    news, refs = news.take(order[first]), refs[first]
    for start, end in pairwise([0, *(np.flatnonzero(refs[1:] != refs[:-1]) + 1).tolist(), len(news)]):
        yield refs.item(start), news[start:end]
