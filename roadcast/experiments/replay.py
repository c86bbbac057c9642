"""Runs the detector again on a run's log of reports, with the same or other settings and without SUMO."""

import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from roadcast.base.errors import InputError
from roadcast.base.settings import NonNegative, Settings
from roadcast.cosim.recorder import Discard, Recorder
from roadcast.experiments.results import REPORT, SCENARIO, SUMMARY, Result, claim_folder, write_summary
from roadcast.experiments.scoring import Score, read_truths
from roadcast.experiments.tables import ParquetRecorder
from roadcast.experiments.yaml_input import build_settings, read_yaml
from roadcast.infrastructure.detection.verdicts import Verdicts
from roadcast.infrastructure.monitor import Watch, judge_for
from roadcast.infrastructure.records import Records
from roadcast.infrastructure.report_log import LOG_NAME, logged_map, read_log
from roadcast.infrastructure.settings import MonitorSettings
from roadcast.infrastructure.watching import REGIONS_NAME, cut_regions, digest_of, watch_over
from roadcast.maps.cache import digest
from roadcast.maps.network import Network
from roadcast.maps.regions import read_regions
from roadcast.maps.sources import MapSource, prepare_roads
from roadcast.v2x.reports import Reports

type Engine = Callable[[Watch, Path], Verdicts]
"""Judges a whole log elsewhere, as Flink does."""

_REPLAYABLE = ("detector", "regions", "baseline", "valid_s", "broker", "topic", "timeout_s")


class _Replayed(Settings):
    warmup: NonNegative = 0.0
    monitor: MonitorSettings


class _Mapped(Settings):
    map: MapSource


class Recording:
    """A run's log, also of a run that was cut short, and the settings to read it with."""

    def __init__(self, run: str | Path, overrides: Mapping[str, Any] | None = None) -> None:
        self.folder, overrides = Path(run), overrides or {}
        if not self.folder.is_dir():
            raise InputError(f"{run} is not a folder. Give the folder that `roadcast run` wrote")
        self.log = self.folder / LOG_NAME
        self._map_digest = logged_map(self.log)
        for key in overrides:
            if key != "warmup" and key.split(".")[:2] not in [["monitor", part] for part in _REPLAYABLE]:
                allowed = ", ".join(f"monitor.{part}" for part in _REPLAYABLE)
                raise InputError(f"a replay cannot change {key}: that takes a new run. It can change warmup, {allowed}")
        self._stored = read_yaml(self.folder / SCENARIO).data
        recut = any(key.startswith("monitor.regions") for key in overrides)
        try:
            # The run's own broker is used only if it is named again, and its regions are in its folder.
            monitor = self._stored["monitor"] | {"broker": None}
            if not recut or "monitor.regions.kind" in overrides:
                monitor["regions"] = monitor["regions"] | {"file": None}
            stored = {"warmup": self._stored["warmup"], "monitor": monitor}
        except (LookupError, TypeError):
            raise InputError(f"{self.folder / SCENARIO} is not the scenario that a run stored") from None
        self.settings = settings = build_settings(_Replayed, stored, overrides, self.folder)
        regions = (
            cut_regions(self.network(), settings.monitor.regions) if recut else read_regions(self.folder / REGIONS_NAME)
        )
        self.watch = watch_over(regions, settings.monitor, settings.warmup, self._map_digest)

    @property
    def name(self) -> str:
        """The folder's name, and a hash that tells it from other runs of that name."""
        return f"{self.folder.resolve().name}-{digest(self.log, self.watch.digest)[:8]}"

    def network(self) -> Network:
        source = build_settings(_Mapped, {"map": self._stored["map"]}, folder=self.folder).map
        network = Network(prepare_roads(source)[0])
        if digest_of(network) != self._map_digest:
            raise InputError(f"{network.path} is no longer the map of the run in {self.folder}")
        return network

    def stream(self, engine: Engine | None = None) -> Iterator[tuple[float, Reports, Verdicts]]:
        """The clock, the reports that had arrived, and the verdicts that followed."""
        batches = read_log(self.log, self.watch.report_type)
        if engine is None:
            with closing(judge_for(self.watch)) as judge:
                yield from ((clock_s, reports, judge.advance(clock_s, reports)) for clock_s, reports in batches)
            return
        waiting = engine(self.watch, self.log)
        for clock_s, reports in batches:
            due, waiting = np.split(
                waiting, [np.searchsorted(waiting["window"], self.watch.windows.closed_by(clock_s))]
            )
            yield clock_s, reports, due

    def judge(self, recorder: Recorder | None = None, engine: Engine | None = None) -> tuple[Records, Score | None]:
        """The score is None for a run that was cut short, whose truth was not written."""
        recorder, warmup_s, end_s = recorder or Discard(), self.settings.warmup, 0.0
        records = Records(recorder, self.watch, warmup_s)
        score = Score(self.watch, read_truths(self.folder), warmup_s) if (self.folder / SUMMARY).exists() else None
        for end_s, reports, verdicts in self.stream(engine):  # noqa: B007
            records.add(reports, verdicts)
            if score:
                score.add(verdicts)
        if score:
            score.record(recorder, end_s)
        return records, score


def replay(
    run: str | Path, out: str | Path, overrides: Mapping[str, Any] | None = None, engine: Engine | None = None
) -> Result:
    """Write the monitor's tables, figures and report to `out`. `overrides` has dotted keys, as for a scenario."""
    from roadcast.experiments.report.monitor import sections
    from roadcast.experiments.report.page import write_page

    began = time.perf_counter()
    recording = Recording(run, overrides)
    folder = claim_folder(Path(out))
    try:
        with closing(ParquetRecorder(folder)) as recorder:
            records, score = recording.judge(recorder, engine)
    except BaseException:
        shutil.rmtree(folder)
        raise
    recording.watch.regions.write(folder / REGIONS_NAME)
    settings = {"format": 1, **recording.settings.model_dump(mode="json")}
    (folder / "replay.yaml").write_text(yaml.safe_dump(settings, sort_keys=False), "utf-8")
    metrics = {**records.counts, **(score.metrics() if score else {})}
    write_summary(folder, metrics, {"run_s": time.perf_counter() - began}, replay_of=str(recording.folder.resolve()))
    result = Result(folder)
    write_page(folder / REPORT, f"Replay of {recording.folder.resolve().name}", sections(result))
    return result
