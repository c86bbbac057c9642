"""Ctrl-C and requests to terminate, put off until a moment when stopping loses nothing."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_PATIENCE_S = 5.0


@contextmanager
def deferred_interrupts() -> Iterator[Callable[[], None]]:
    """Yields a function that raises `KeyboardInterrupt` once a signal has come.

    If it is not called within a few seconds, as when an app hangs, or if a second signal comes, that raises at once.
    """
    asked: list[threading.Timer] = []

    def on_signal(number: int, _frame: object) -> None:
        if asked:
            stop_if_asked()
        asked.append(threading.Timer(_PATIENCE_S, os.kill, (os.getpid(), number)))
        asked[0].start()

    def stop_if_asked() -> None:
        if asked:
            asked[0].cancel()
            raise KeyboardInterrupt

    in_main_thread = threading.current_thread() is threading.main_thread()
    wanted = [s for s in signal.Signals if in_main_thread and s.name in ("SIGINT", "SIGTERM", "SIGHUP")]
    # A signal that is ignored, as under nohup, stays so.
    previous = {s: signal.signal(s, on_signal) for s in wanted if signal.getsignal(s) not in (signal.SIG_IGN, None)}
    try:
        yield stop_if_asked
    finally:
        for timer in asked:
            timer.cancel()
        for number, handler in previous.items():
            signal.signal(number, handler)
