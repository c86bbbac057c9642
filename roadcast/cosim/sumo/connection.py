"""One running SUMO, behind libsumo or TraCI. Both offer the same calls; they differ in how to read quickly."""

import contextlib
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from roadcast.base.arrays import Floats
from roadcast.base.errors import SumoError
from roadcast.cosim.sumo.settings import SumoSettings
from roadcast.maps.sumo_tools import errors_in, tool_environment, tool_path

INVALID = -1e9  # SUMO reports -1073741824 for what it does not know
_REMOTE_PATIENCE_S = 5.0
_EXIT_PATIENCE_S = 30.0
# TraCI's variable numbers for the getters that are called on every road user.
_VARIABLES = {"getPosition": 0x42, "getSpeed": 0x40, "getAngle": 0x43, "getRoadID": 0x50}
_DOMAIN_VARIABLES = {"vehicle": {**_VARIABLES, "getStopState": 0xB5}, "person": {**_VARIABLES, "getVehicle": 0xC3}}


class Connection:
    api: Any
    """`api.vehicle`, `api.simulation` and the other domains."""
    refused: tuple[type[Exception], ...]
    """What a call raises when SUMO declines it and goes on."""
    failures: tuple[type[Exception], ...]
    """All that a call can raise."""

    def __init__(self, console: Path) -> None:
        self._console = console

    def watch(self, domain: str, name: str) -> None:
        """Announce that `read` will ask about this vehicle or person."""

    def unwatch(self, name: str) -> None:
        """Announce that this vehicle is about to be removed."""

    def read(self, domain: str, getter: str, names: Iterable[str]) -> Iterable[Any]:
        raise NotImplementedError

    def poses(self, domain: str, names: Sequence[str]) -> Floats:
        """A row for each: the x and y of its front, its compass bearing and its speed. Below `INVALID` if unknown."""
        poses = np.empty((len(names), 4))
        poses[:, :2] = np.fromiter(chain.from_iterable(self.read(domain, "getPosition", names)), float).reshape(-1, 2)
        poses[:, 2], poses[:, 3] = (list(self.read(domain, getter, names)) for getter in ("getAngle", "getSpeed"))
        return poses

    def close(self) -> None:
        with contextlib.suppress(*self.failures):
            self.api.close()

    def explain(self, error: Exception) -> SumoError:
        printed = errors_in(self._console.read_text("utf-8", "replace")) if self._console.exists() else ""
        return SumoError(f"SUMO stopped: {printed or ' '.join(str(error).split())}")


class _InProcess(Connection):
    def __init__(self, args: list[str], console: Path) -> None:
        import libsumo

        from roadcast.cosim.sumo.compiled_getters import compiled_getters

        super().__init__(console)
        self.api, self.refused = libsumo, (libsumo.TraCIException,)
        self.failures = (libsumo.TraCIException, libsumo.FatalTraCIError)
        try:
            with _errors_to(console):
                libsumo.start(["sumo", *args])
        except self.failures as error:
            self.close()
            raise self.explain(error) from None
        self._getters = compiled_getters(libsumo)

    def poses(self, domain: str, names: Sequence[str]) -> Floats:
        # Once SUMO is closed, the public getters have an error to give.
        if domain != "vehicle" or self._getters is None or not self.api.simulation.isLoaded():
            return super().poses(domain, names)
        poses = np.full((len(names), 4), 2 * INVALID)
        self._getters.fill(names, poses)
        return poses

    def read(self, domain: str, getter: str, names: Iterable[str]) -> Iterable[Any]:
        # The compiled function itself: its Python wrapper costs as much again.
        return map(getattr(self.api._libsumo, f"{domain}_{getter}"), names)


class _OverSocket(Connection):
    def __init__(self, settings: SumoSettings, args: list[str], console: Path) -> None:
        from traci import exceptions

        super().__init__(console)
        self.refused = (exceptions.TraCIException,)
        self.failures = (exceptions.TraCIException, exceptions.FatalTraCIError, ConnectionError)
        self._process: subprocess.Popen[bytes] | None = None
        self.api = None
        try:
            if settings.host:
                self._connect(settings.host, settings.port)
                self.api.load(args)
            else:
                self._connect("127.0.0.1", self._launch(settings, args))
            self.api.simulation.getTime()  # answered only once the map has loaded
        except BaseException as error:
            self.close()
            if isinstance(error, self.failures):
                raise self.explain(error) from None
            raise

    def _launch(self, settings: SumoSettings, args: list[str]) -> int:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port: int = probe.getsockname()[1]
        program = [tool_path("sumo-gui"), "--start", "--quit-on-end"] if settings.gui else [tool_path("sumo")]
        with self._console.open("wb") as console:
            self._process = subprocess.Popen(
                [*program, *args, "--remote-port", str(port)],
                stdout=console,
                stderr=console,
                env=tool_environment(),
                start_new_session=True,  # Ctrl-C is ours to handle, so that SUMO can still write its unfinished trips
            )
        return port

    def _connect(self, host: str, port: int) -> None:
        from traci.connection import Connection as Traci

        give_up = time.monotonic() + _REMOTE_PATIENCE_S
        while self.api is None:
            try:
                self.api = Traci(host, port, None, None, False)
            except OSError as error:
                if self._process is None and time.monotonic() > give_up:
                    raise SumoError(f"no SUMO answers at {host}:{port}: {error}") from None
                if self._process is not None and self._process.poll() is not None:
                    printed = self._console.read_text("utf-8", "replace").strip()[-300:]
                    raise ConnectionError(printed or f"exit status {self._process.returncode}") from None
                time.sleep(0.02)

    def watch(self, domain: str, name: str) -> None:
        getattr(self.api, domain).subscribe(name, list(_DOMAIN_VARIABLES[domain].values()))

    def unwatch(self, name: str) -> None:
        self.api.vehicle.unsubscribe(name)

    def read(self, domain: str, getter: str, names: Iterable[str]) -> Iterable[Any]:
        results, variable = getattr(self.api, domain).getAllSubscriptionResults(), _DOMAIN_VARIABLES[domain][getter]
        return (results[name][variable] for name in names)

    def close(self) -> None:
        if self.api is not None:
            super().close()
        if self._process is not None:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(_EXIT_PATIENCE_S if self.api is not None else 0)
            self._process.kill()
            self._process.wait()


@contextlib.contextmanager
def _errors_to(path: Path) -> Iterator[None]:
    """libsumo prints the causes of a failed start to standard error, and raises only "Process Error"."""
    sys.stderr.flush()
    kept = os.dup(2)
    try:
        with path.open("wb") as console:
            os.dup2(console.fileno(), 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


def connect(settings: SumoSettings, options: dict[str, str], console: Path) -> Connection:
    """Start SUMO. What it prints goes to the file `console`."""
    args = [word for name, value in options.items() for word in (f"--{name}", value)]
    if settings.interface == "libsumo" and not settings.gui and not settings.host:
        import libsumo

        if not libsumo.simulation.isLoaded():
            return _InProcess(args, console)
    return _OverSocket(settings, args, console)
