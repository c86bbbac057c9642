"""The built-in glare scenario, shortened. benchmarks/closed_loop.py runs it in full over five seeds."""

import re

import pytest

from roadcast import Scenario, run

SHORT = {
    "warmup": 200,
    "duration": 360,
    **{f"events.{i}.{k}": t for i in (0, 1) for k, t in (("start", 200), ("end", 320))},
}


@pytest.fixture(scope="module")
def warned(tmp_path_factory):
    return run(Scenario.load("glare", SHORT), out=tmp_path_factory.mktemp("glare"))


def test_the_monitor_cuts_impaired_driving_and_only_through_the_radio(warned):
    silent = run(Scenario.load("glare", SHORT | {"radio.enabled": False}))
    assert warned.metrics["impaired_automated_km"] < silent.metrics["impaired_automated_km"] / 5
    assert silent.metrics["alerts_raised"] == silent.metrics["frames_sent"] == 0

    alerts = warned.table("alerts").query("cause == 'sensors_degraded'")
    assert alerts.region.str.startswith("264308376").all()
    assert 200 < alerts.time_s.min() < 230
    assert 320 < alerts.query("change == 'cleared'").time_s.min() < 355
    takeovers = warned.table("takeovers").query("reason == 'warning: sensors_degraded'")
    assert len(takeovers) > 10
    assert takeovers.time_s.min() >= alerts.time_s.min()

    page = (warned.folder / "report.html").read_text()
    assert page.count("data:image/svg+xml") >= 5
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    assert "sensors.range_m" in page
