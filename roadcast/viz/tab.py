"""The server's side of one browser tab: it owns the worker process, and passes messages both ways."""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable

import cloudpickle

from roadcast.base.errors import InputError
from roadcast.viz.subject import Message, Subject

_STUCK_S = 5.0
_FROM_THE_PAGE = ("hello", "speed", "seek", "select", "click", "save")


class Worker:
    """Pickles pass only through the pipes of this child process. What the page sends is JSON."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "roadcast.viz.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(path or os.curdir for path in sys.path)},
            process_group=0,  # Ctrl-C is the server's to handle
        )
        self._writing, self._played = threading.Lock(), threading.Semaphore(0)
        self._playing_since: float | None = None
        self._closed = False

    @property
    def usable(self) -> bool:
        stuck = self._playing_since is not None and time.monotonic() - self._playing_since > _STUCK_S
        return self._process.poll() is None and not stuck

    def tell(self, message: Message) -> None:
        assert self._process.stdin
        with self._writing, contextlib.suppress(OSError, ValueError):  # `listen` reports a worker that has died
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()

    def open(self, subject: Subject) -> None:
        # Classes from a notebook's cells have no module that the worker could import.
        self.tell({"type": "open", "subject": cloudpickle.dumps(subject)})

    def wait_until_accepted(self) -> None:
        """Raise what is wrong with the subject, as far as that shows before a simulation starts."""
        while (message := self._receive()) and message["type"] != "accepted":
            if message["type"] == "error":
                raise InputError(message["text"])
        if not message:
            raise InputError("the model's process ended before it had read the scenario")

    def play(self) -> None:
        """Returns once the next frame has been passed on."""
        self._playing_since = time.monotonic()
        self.tell({"type": "play"})
        while not self._played.acquire(timeout=0.5) and self._process.poll() is None:
            pass
        self._playing_since = None

    def listen(self, on_message: Callable[[Message], None]) -> None:
        def pass_on() -> None:
            while message := self._receive():
                if message["type"] == "played":
                    self._played.release()
                elif not self._closed:
                    on_message(message)
            status = self._process.wait()
            if not self._closed:
                on_message({"type": "error", "text": f"The model's process ended with status {status}."})

        threading.Thread(target=pass_on, daemon=True).start()

    def close(self) -> None:
        assert self._process.stdin
        self._closed = True
        with self._writing, contextlib.suppress(OSError):
            self._process.stdin.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_STUCK_S)
        self._process.kill()
        self._process.wait()

    def _receive(self) -> Message | None:
        assert self._process.stdout
        try:
            message: Message = pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError):
            self._process.stdout.close()
            return None
        return message


class Tab:
    def __init__(self, subject: Subject, on_message: Callable[[Message], None], opened: Worker | None = None) -> None:
        """`opened` is a worker that was given the subject ahead of time."""
        self.subject, self._on_message, self._worker = subject, on_message, opened
        self._page_thread: threading.Thread | None = None
        self.closed = False
        if opened:
            opened.listen(on_message)
        else:
            self.restart()

    def restart(self, subject: Subject | None = None) -> None:
        self.subject = subject or self.subject
        if not (self._worker and self._worker.usable):
            old, self._worker = self._worker, Worker()
            self._worker.listen(self._on_message)
            if old:
                threading.Thread(target=old.close).start()
        self._worker.open(self.subject)

    def from_page(self, message: Message) -> None:
        self._page_thread = threading.current_thread()
        if self._worker and message.get("type") in _FROM_THE_PAGE:
            self._worker.tell(message)

    def advance(self) -> None:
        """Mesa steps from the thread of the page's events for its Step button, and from another one to play."""
        if self._worker and threading.current_thread() is self._page_thread:
            self._worker.tell({"type": "step"})
        elif self._worker:
            self._worker.play()

    def close(self) -> None:
        worker, self._worker, self.closed = self._worker, None, True
        if worker:
            threading.Thread(target=worker.close).start()
