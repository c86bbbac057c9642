"""From settings and a map to a `Watch`: the regions are cut, and the baseline is learnt from an earlier run."""

import hashlib
import math

from roadcast.base.errors import InputError
from roadcast.infrastructure.detection.detector import Baseline
from roadcast.infrastructure.monitor import Monitor, Watch
from roadcast.infrastructure.report_log import LOG_NAME, logged_map, read_log
from roadcast.infrastructure.settings import MonitorSettings, RegionSettings
from roadcast.maps import region_cutting
from roadcast.maps.network import Network
from roadcast.maps.regions import Regions

REGIONS_NAME = "regions.geojson"


def cut_regions(network: Network, settings: RegionSettings) -> Regions:
    if settings.file:
        return region_cutting.from_geojson(network, settings.file)
    return (region_cutting.grid if settings.kind == "grid" else region_cutting.stretches)(network, settings.size_m)


def digest_of(network: Network) -> str:
    roads = sorted(zip(network.edge_ids, network.length.round().tolist(), strict=True))
    return hashlib.sha256(repr(roads).encode()).hexdigest()[:16]


def watch_over(regions: Regions, settings: MonitorSettings, warmup_s: float, map_digest: str) -> Watch:
    settings = settings.for_warmup(warmup_s)
    return Watch(settings, regions, _learn_baseline(regions, settings, map_digest))


def _learn_baseline(regions: Regions, settings: MonitorSettings, map_digest: str) -> Baseline | None:
    """The earlier run's log is read again, so its own regions, windows and rule do not matter."""
    if settings.baseline is None:
        return None
    log = settings.baseline / LOG_NAME
    if logged_map(log) != map_digest:
        raise InputError(f"monitor.baseline: the run in {settings.baseline} was made on another map")
    pupil = Watch(settings.with_detector(learn_s=math.inf), regions)
    monitor, count = Monitor(pupil), 0
    for clock_s, reports in read_log(log, pupil.report_type):
        monitor.advance(clock_s, reports)
        count += len(reports)
    if not count:
        raise InputError(f"monitor.baseline: no report reached the server in the run in {settings.baseline}")
    return monitor.detector.baseline
