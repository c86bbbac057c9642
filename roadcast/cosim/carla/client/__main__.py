"""Answers the calls that arrive on standard input, and tidies up when it ends."""

import contextlib
import os
import pickle
import signal
import sys
import traceback
from typing import Any, BinaryIO

from roadcast.cosim.carla.orders import NOT_RESTORED, CarlaError


def _send(replies: BinaryIO, value: Any, error: Exception | None = None) -> None:
    pickle.dump((value, error), replies, pickle.HIGHEST_PROTOCOL)
    replies.flush()


def _serve(session: Any, replies: BinaryIO) -> None:
    while True:
        method, args = pickle.load(sys.stdin.buffer)
        try:
            value = getattr(session, method)(*args)
        except CarlaError as error:
            _send(replies, None, error)
        except RuntimeError as error:  # the client's one exception, for time-outs and refusals alike
            _send(replies, None, session.explain(error))
        else:
            _send(replies, value)


def main() -> int:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # the client prints its warnings
    try:
        from roadcast.cosim.carla.client.session import Session
    except ImportError as error:
        _send(replies, None, error)
        return 0
    session = Session()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        with contextlib.suppress(EOFError, pickle.UnpicklingError, BrokenPipeError, SystemExit):
            _serve(session, replies)
    except Exception:
        traceback.print_exc()
    return 0 if session.restore() else NOT_RESTORED


if __name__ == "__main__":
    status = main()
    sys.stderr.flush()
    os._exit(status)  # an ordinary exit aborts if one of the client's threads is in a callback
