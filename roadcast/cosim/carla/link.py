"""Our end of the worker process, and the promise that the server is left as it was found."""

import contextlib
import logging
import os
import pickle
import queue
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any, Self

import roadcast
from roadcast.base.errors import MissingExtra
from roadcast.cosim.carla.orders import NOT_RESTORED, CarlaError, Found
from roadcast.cosim.carla.settings import CarlaSettings

_CONNECT_S = 3.0
_SLACK_S = 8.0  # for the worker's start, and its own work on a busy machine
_log = logging.getLogger(__name__)


class Link:
    """Calls the methods of the worker's `Session`. The worker tidies up when its input ends, as it does if we die."""

    def __init__(self, settings: CarlaSettings) -> None:
        self._settings = settings
        self.address = f"{settings.host}:{settings.port}"
        self._found: Found | None = None
        self._replies: queue.SimpleQueue[tuple[Any, Exception | None] | None] = queue.SimpleQueue()
        self._console = tempfile.TemporaryFile()  # noqa: SIM115 (it lasts until `close`)
        paths = [str(Path(roadcast.__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "roadcast.cosim.carla.client"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._console,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(paths), "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C must not reach it before it has tidied up
        )
        threading.Thread(target=self._listen, name="roadcast-carla", daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def connect(self) -> str:
        """Returns the server's version."""
        settings = self._settings
        patience_s = min(settings.timeout_s, _CONNECT_S)
        version: str = self.call("greet", settings.host, settings.port, patience_s, patience_s=patience_s)
        self.call("join", version, settings.any_version, settings.timeout_s)
        return version

    def take_over(self, step_s: float, rendering: bool) -> None:
        """From now on the server moves only when we tick it."""
        self._found = self.call("note_state")
        self.call("synchronise", step_s, rendering)

    def load(self, method: str, *args: Any) -> Any:
        """A call that makes the server load something."""
        patience_s = self._settings.load_timeout_s
        return self.call("patiently", patience_s, method, *args, patience_s=2 * patience_s)

    def call(self, method: str, *args: Any, patience_s: float | None = None) -> Any:
        assert self.process.stdin
        patience_s = (patience_s or 3 * self._settings.timeout_s + self._settings.frame_timeout_s) + _SLACK_S
        with contextlib.suppress(OSError):  # a dead worker shows below
            pickle.dump((method, args), self.process.stdin, pickle.HIGHEST_PROTOCOL)
            self.process.stdin.flush()
        try:
            reply = self._replies.get(timeout=patience_s)
        except queue.Empty:
            self.process.kill()
            raise CarlaError(f"CARLA's client hung for {patience_s:g} s while talking to {self.address}") from None
        if reply is None:
            self._replies.put(None)
            raise CarlaError(f"CARLA's client crashed while talking to {self.address} ({self._last_words()})")
        value, error = reply
        if isinstance(error, ImportError):
            raise MissingExtra("carla", error)
        if error:
            raise error
        return value

    def close(self) -> None:
        status, found, self._found = self._stop(), self._found, None
        if found and status not in (0, NOT_RESTORED):
            with Link(self._settings) as rescue, contextlib.suppress(CarlaError):
                rescue.connect()
                rescue.call("inherit", found)
                status = rescue._stop()
        if found and status:
            _log.warning(
                "CARLA at %s did not confirm that its settings are restored. If it looks frozen, restart it",
                self.address,
            )
        self._console.close()

    def _stop(self) -> int:
        assert self.process.stdin
        with contextlib.suppress(OSError):
            self.process.stdin.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(4 * self._settings.timeout_s + _SLACK_S if self._found else self._settings.timeout_s + 1)
        self.process.kill()
        return self.process.wait()

    def _listen(self) -> None:
        assert self.process.stdout
        with self.process.stdout, contextlib.suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._replies.put(pickle.load(self.process.stdout))
        self._replies.put(None)

    def _last_words(self) -> str:
        status = self.process.wait()
        self._console.seek(0)
        lines = self._console.read().decode("utf-8", "replace").strip().splitlines()
        return "; ".join([f"signal {-status}" if status < 0 else f"exit status {status}", *lines[-1:]])
