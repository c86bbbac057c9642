"""The take-over timeline in real SUMO, against SUMO's own ToC device."""

from xml.etree import ElementTree

import libsumo
import numpy as np
import pytest

from roadcast import App, run
from tests import roads

REQUEST_S, LEAD_S = 10.0, 3.0
TOC_TYPES = '<vType id="manual" sigma="0" speedDev="0"/>'


class AskAtTenSeconds(App):
    def on_step(self, vehicle):
        # The driver learns of a wish in the step after it is stated.
        if vehicle.now == pytest.approx(REQUEST_S - 0.1):
            vehicle.limit_level(2, until=100)


def with_the_toc_device(folder, response_s):
    """The times of the device's events, and the speed at each step."""
    parameters = {
        "manualType": "manual",
        "automatedType": "car",
        "responseTime": response_s,
        "file": folder / "toc.xml",
    }
    inner = "".join(f'<param key="device.toc.{key}" value="{value}"/>' for key, value in parameters.items())
    car = roads.car(inner=f'<param key="has.toc.device" value="true"/>{inner}')
    libsumo.start(["sumo", "-c", str(roads.straight(folder, TOC_TYPES + car))])
    speeds = []
    try:
        for step in range(250):
            if step == REQUEST_S * 10:
                libsumo.vehicle.requestToC("ego", LEAD_S)
            libsumo.simulationStep()
            speeds.append(libsumo.vehicle.getSpeed("ego"))
    finally:
        libsumo.close()
    return {event.tag: float(event.get("t")) for event in ElementTree.parse(folder / "toc.xml").getroot()}, speeds


@pytest.mark.parametrize("response_s", [2.0, 8.0])
def test_the_timeline_and_the_braking_match_sumos_toc_device(tmp_path, response_s):
    events, their_speeds = with_the_toc_device(tmp_path / "theirs", response_s)
    driver = {
        **{"response_median_s": response_s, "response_sigma": 0, "lead_time_s": LEAD_S},
        "tasks": {"any": {"share_at_3": 1, "share_at_4": 1, "attention": 0.5}},
    }
    configuration = roads.straight(tmp_path / "ours", roads.car())
    settings = {"fleet__automated": 1, "decisions__driver": driver, "record__trajectory_period_s": 0.1}
    result = run(roads.scenario(configuration, duration=25, **settings), apps=[AskAtTenSeconds])
    ours, speeds = result.table("takeovers").iloc[0], result.table("trajectories").speed

    assert ours.time_s == pytest.approx(events["TOR"], abs=0.101)
    assert ours.end_s == pytest.approx(events["ToCdown"], abs=0.101)
    assert ours.minimum_risk_s == pytest.approx(events.get("MRM", np.nan), abs=0.101, nan_ok=True)
    assert (response_s > LEAD_S) == ("MRM" in events)
    if "MRM" in events:
        assert speeds.diff().min() / 0.1 == pytest.approx(-1.5)
        assert speeds.min() == pytest.approx(min(their_speeds), abs=0.2)
    assert speeds.iloc[-1] == pytest.approx(30, abs=0.5)
