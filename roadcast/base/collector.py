"""Keeps Python's garbage collector from searching, again and again, through objects that are all still wanted."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collection_paused() -> Iterator[None]:
    """For work that makes many lasting objects and little garbage: importing, and reading a map."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
