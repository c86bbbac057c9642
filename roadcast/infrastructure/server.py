"""The monitoring server: its agent, and the service that turns reports into alerts."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from roadcast.infrastructure.alerts import Alert
from roadcast.infrastructure.detection.verdicts import VERDICT, Verdicts
from roadcast.infrastructure.monitor import Watch, judge_for
from roadcast.infrastructure.records import Records, alerts_table
from roadcast.infrastructure.report_log import LOG_NAME, LogWriter
from roadcast.infrastructure.settings import MonitorSettings
from roadcast.infrastructure.watching import REGIONS_NAME, cut_regions, digest_of, watch_over
from roadcast.maps.area import Area
from roadcast.maps.region_cutting import approaches
from roadcast.v2x.behaviour import Context, Service
from roadcast.v2x.messages import Hazard
from roadcast.v2x.reports import Reports, Upload
from roadcast.v2x.station import Station


class Server(Station):
    """The one central station. It has no place on the map and no sensors."""

    role = "server"

    def __init__(self, sim: Context) -> None:
        super().__init__(sim, "server")
        self.alerts: dict[str, Hazard] = {}
        """The monitor's alerts that stand now, by their ids."""


class Monitoring(Service):
    """Reads the server's inbox, and sends out what the detector finds."""

    name = "monitor"
    watch: Watch

    def __init__(self, settings: MonitorSettings, folder: Path) -> None:
        self._settings, self._folder = settings, folder
        self.listeners: list[Callable[[Verdicts], None]] = []
        """Called with the verdicts whenever a window closes."""
        self._uploads: list[Upload] = []
        self._arrivals: list[tuple[float, int]] = []
        """A time, and the number of bytes that came in then."""
        self._open_window = 0
        self._now: float | None = None
        self._raised = 0
        self._approaches: dict[int, Area] = {}
        self._cleanup = ExitStack()

    def start(self, sim: Context) -> None:
        self.server = Server(sim)
        if not self._settings.enabled:
            alerts_table(sim.recorder)
            return
        regions, digest = cut_regions(sim.network, self._settings.regions), digest_of(sim.network)
        self.watch = watch_over(regions, self._settings, sim.clock.warmup_ms / 1000, digest)
        self._windows, self._type = self.watch.windows, self.watch.report_type
        self._records = Records(sim.recorder, self.watch, sim.clock.warmup_ms / 1000)
        regions.write(self._folder / REGIONS_NAME)
        with ExitStack() as cleanup:
            self._judge = cleanup.enter_context(closing(judge_for(self.watch)))
            self._log = cleanup.enter_context(closing(LogWriter(self._folder / LOG_NAME, self._type, digest)))
            self._cleanup = cleanup.pop_all()

    def step(self, sim: Context) -> None:
        if not self._settings.enabled:
            return
        if uploads := [message.payload for message in sim.v2x.server_inbox if type(message.payload) is Upload]:
            self._uploads += uploads
            self._arrivals.append((sim.clock.now, sum(map(len, uploads))))
        self._now = sim.clock.now
        if (first_open := self._windows.closed_by(self._now)) > self._open_window:
            self._open_window = first_open
            reports = self._log_arrivals(self._now)
            verdicts = self._judge.advance(self._now, reports)
            for alert in self._records.add(reports, verdicts):
                self._announce(sim, alert)
            for listener in self.listeners:
                listener(verdicts)

    def finish(self, sim: Context) -> None:
        with self._cleanup:
            # With the last clock in the log, a replay with other windows closes all that this run could have.
            if self._now is not None:
                self._records.add(self._log_arrivals(self._now), np.empty(0, VERDICT))

    def metrics(self) -> Mapping[str, float | None]:
        return dict(self._records.counts) if self._settings.enabled else {"alerts_raised": 0}

    def _log_arrivals(self, now: float) -> Reports:
        reports = np.frombuffer(bytearray().join(self._uploads), self._type)
        times, sizes = np.array(self._arrivals).reshape(-1, 2).T
        reports["received_s"] = np.repeat(times, sizes.astype(int) // self._type.itemsize)
        self._uploads, self._arrivals = [], []
        self._log.write(now, reports)
        return reports

    def _announce(self, sim: Context, alert: Alert) -> None:
        area, earlier = self.watch.regions.areas[alert.region], self.server.alerts.pop(alert.id, None)
        if alert.region not in self._approaches:
            self._approaches[alert.region] = approaches(sim.network, area, self._settings.approach_m)
        self._raised += earlier is None
        cancelled = alert.change == "cleared"
        hazard = Hazard(
            origin=0,
            sequence=earlier.sequence if earlier else self._raised,
            cause=alert.cause,
            area=area,
            relevance=self._approaches[alert.region],
            detected=alert.raised_s,
            # A cancellation is spread for as long as the alert would have stood.
            expires=earlier.expires if cancelled and earlier else alert.expires_s,
            danger=alert.danger,
            version=earlier.version + 1 if earlier else 0,
            cancelled=cancelled,
        )
        if not cancelled:
            self.server.alerts[alert.id] = hazard
        if self._settings.warn:
            sim.v2x.warn_from_server(hazard)
