"""The process in which one tab's model lives. It takes orders on standard input, and ends when that does.

libsumo allows one simulation in a process and holds the GIL, so a model in the server would stall every other tab.
"""

import contextlib
import os
import pickle
import queue
import threading
import time
import traceback
from typing import BinaryIO

from roadcast.base.errors import AppError, InputError
from roadcast.experiments.scenario import Scenario
from roadcast.viz.live import Live
from roadcast.viz.playback import Playback
from roadcast.viz.presenter import TICK_S, Presenter
from roadcast.viz.source import Source
from roadcast.viz.subject import Message, Subject

_STARTING = "Starting. The first start after installing also compiles, for up to a minute…"
_GRACE_S = 3.0
_FOLLOW_EVERY_S = 0.5


class Stage:
    def __init__(self, output: BinaryIO) -> None:
        self._output = output
        self._presenter: Presenter | None = None
        self._speed, self._error = 1.0, ""

    def serve(self, orders: "queue.Queue[Message | None]") -> None:
        try:
            while True:
                try:
                    follows = self._presenter and self._presenter.source.mode == "attached"
                    order = orders.get(timeout=_FOLLOW_EVERY_S if follows else None)
                except queue.Empty:
                    order = {"type": "step"}
                if order is None:
                    return
                self._obey_or_explain(order)
        finally:
            self._close()

    def _obey_or_explain(self, order: Message) -> None:
        try:
            self._obey(order)
        except BrokenPipeError:
            raise
        except Exception as error:
            expected = isinstance(error, InputError | AppError)
            if not isinstance(error, InputError):
                traceback.print_exc()
            self._error = str(error) if expected else f"{type(error).__name__}: {error}"
            self._send({"type": "error", "text": self._error})
            self._close()
        if order["type"] == "play":
            self._send({"type": "played"})

    def _obey(self, order: Message) -> None:
        presenter = self._presenter
        if order["type"] == "open":
            self._open(pickle.loads(order["subject"]))
        elif presenter is None:
            if order["type"] == "hello":
                self._send({"type": "error", "text": self._error})
            time.sleep(TICK_S)
        elif order["type"] == "hello":
            presenter.forget_what_was_sent()
            presenter.handle(order | {"type": "speed"})
        elif order["type"] == "play":
            presenter.play()
        elif order["type"] == "step":
            presenter.step()
        else:
            presenter.handle(order)

    def _open(self, subject: Subject) -> None:
        self._close()
        self._send({"type": "status", "text": "Loading the map…"})
        presenter = self._presenter = Presenter(self._source_of(subject), self._send, self._speed)
        presenter.show_scene()
        if isinstance(presenter.source, Live):
            self._send({"type": "status", "text": _STARTING})
            presenter.source.begin()
        presenter.show()

    def _source_of(self, subject: Subject) -> Source:
        if folder := subject.run_folder:
            if subject.overrides or subject.broker or subject.apps or subject.services:
                raise InputError(
                    f"{folder} is a finished run, which cannot be changed. View its scenario.yaml for that"
                )
            playback = Playback(folder)
            self._send({"type": "accepted"})
            return playback
        if isinstance(subject.source, Scenario):
            scenario = subject.source.changed(subject.overrides)
        else:
            scenario = Scenario.load(subject.source, subject.overrides)
        if subject.broker:
            from roadcast.viz.attached import Attached

            attached = Attached(scenario, subject.broker)
            self._send({"type": "accepted"})
            return attached
        self._send({"type": "accepted"})
        return Live(scenario, subject.apps, subject.services)

    def _close(self) -> None:
        presenter, self._presenter = self._presenter, None
        if presenter:
            self._speed = presenter.speed
            try:
                presenter.source.close()
            except Exception:  # a user's `finish` must not keep the next model from starting
                traceback.print_exc()

    def _send(self, message: Message) -> None:
        pickle.dump(message, self._output)
        self._output.flush()


def _read(pipe: BinaryIO, orders: "queue.Queue[Message | None]") -> None:
    with contextlib.suppress(EOFError, pickle.UnpicklingError):
        while True:
            orders.put(pickle.load(pipe))
    orders.put(None)
    time.sleep(_GRACE_S)
    os._exit(1)  # the model is stuck, and nobody is watching


def main() -> None:
    # The pipes move out of the way of whatever SUMO and users' apps print or read.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    orders: queue.Queue[Message | None] = queue.Queue()
    threading.Thread(target=_read, args=(incoming, orders), daemon=True).start()
    with contextlib.suppress(BrokenPipeError):
        Stage(outgoing).serve(orders)
    os._exit(0)


if __name__ == "__main__":
    main()
