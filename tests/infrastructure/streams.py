"""Made-up streams of reports on a row of square regions, for the monitor's tests."""

import numpy as np
import shapely

from roadcast.infrastructure.alerts import alerts_in
from roadcast.infrastructure.monitor import Monitor, Watch
from roadcast.infrastructure.settings import MonitorSettings
from roadcast.maps.area import Area
from roadcast.maps.regions import Regions

REGION_M = 400
SPEED = 25.0


def watch(regions=2, **detector):
    areas = [Area(shapely.box(i * REGION_M, -20, (i + 1) * REGION_M, 20)) for i in range(regions)]
    settings = MonitorSettings(detector={"learn_s": 300, **detector})
    return Watch(settings, Regions([f"r{i}" for i in range(regions)], areas))


def traffic(watch, seconds, seed=0, per_s=0.6, automated=lambda entry_s: 0.5):
    """Vehicles cross every region eastwards and report once a second. Each has a speed and an eyesight of its own."""
    rng = np.random.default_rng(seed)
    entry_s = np.sort(rng.uniform(0, seconds, rng.poisson(per_s * seconds)))
    stay = int(len(watch.regions) * REGION_M / SPEED)
    vehicle, age = np.divmod(np.arange(len(entry_s) * stay), stay)
    top_level = np.where(rng.random(len(entry_s)) < automated(entry_s), rng.integers(3, 5, len(entry_s)), 0)[vehicle]
    reports = np.zeros(len(vehicle), watch.report_type)
    reports["vehicle"], reports["time_s"] = vehicle + 1, np.ceil(entry_s)[vehicle] + age
    reports["received_s"] = reports["time_s"] + 0.5
    reports["x"], reports["heading_deg"] = (age + 0.5) * SPEED, 90
    reports["level"] = reports["top_level"] = reports["sensor_class"] = top_level
    usual_speed = np.where(top_level > 0, 0.65, 1.0) * SPEED  # automated vehicles are a slower class
    reports["speed"] = usual_speed * rng.normal(1, 0.08, len(entry_s))[vehicle] + rng.normal(0, 0.5, len(vehicle))
    objects = rng.poisson(4 * top_level * rng.lognormal(0, 0.15, len(entry_s))[vehicle])
    reports["objects"] = np.where(top_level > 0, objects, np.nan)
    return by_arrival(reports[reports["time_s"] < seconds])


def by_arrival(reports):
    return reports[np.argsort(reports["received_s"], kind="stable")]


def during(reports, start, end, region=0):
    return (reports["time_s"] >= start) & (reports["time_s"] < end) & (reports["x"] // REGION_M == region)


def loiterer(watch, start, end, **values):
    """One vehicle that stays in the first region."""
    reports = np.zeros(end - start, watch.report_type)
    reports["vehicle"], reports["time_s"], reports["x"], reports["heading_deg"] = 10**9, np.arange(start, end), 200, 90
    reports["received_s"] = reports["time_s"] + 0.5
    for name, value in {"level": 4, "top_level": 4, "sensor_class": 4, **values}.items():
        reports[name] = value
    return reports


def batches(watch, reports, seconds):
    """The clock at each window's closing, and what had arrived by then."""
    clocks = watch.windows.closing_s(np.arange(watch.windows.closed_by(seconds)))
    parts = np.split(reports, np.searchsorted(reports["received_s"], clocks, side="right"))
    return list(zip(clocks.tolist(), parts, strict=False))


def judge(watch, reports, seconds, monitor=None):
    monitor = monitor or Monitor(watch)
    return np.concatenate([monitor.advance(*batch) for batch in batches(watch, by_arrival(reports), seconds)])


def changes(watch, verdicts, change):
    return [alert for alert in alerts_in(verdicts, watch) if alert.change == change]
