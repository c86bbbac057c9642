import json
import time
from contextlib import closing

import pytest

from roadcast import Scenario
from roadcast.experiments.replay import replay
from roadcast.infrastructure.pipeline.mqtt import Connection
from roadcast.viz.attached import Attached
from roadcast.viz.playback import Playback
from roadcast.viz.presenter import Presenter
from tests.infrastructure.pipeline.services import mosquitto, part, wait_until

REPORT = {"vehicle": "a", "x": 700, "y": -3, "heading_deg": 90, "speed": 20, "level": 3}


def test_the_dashboard_shows_what_a_stand_alone_monitor_finds(glare_run, tmp_path):
    pytest.importorskip("paho")
    settings, sent = glare_run.folder / "scenario.yaml", []
    with (
        mosquitto(tmp_path) as broker,
        part(tmp_path, "monitor", settings, "--broker", broker.url),
        closing(Attached(Scenario.load(settings), broker.url)) as dashboard,
    ):
        presenter = Presenter(dashboard, sent.append, 1)
        assert "Waiting" in dashboard.trouble()
        replay(glare_run.folder, tmp_path / "replay", {"monitor.broker": broker.url})
        wait_until(lambda: presenter.step() or dashboard.time_s >= 147.5)
        recorded = Playback(glare_run.folder)
        recorded.seek(dashboard.time_s)
        wait_until(lambda: presenter.step() or dashboard.region_states() == recorded.region_states())
        assert 3 in dashboard.region_states()
        assert "sensors degraded" in str([message["parts"].get("panel") for message in sent])
        assert len(dashboard.users()) > 20

        # The run has ended, so it turns to real vehicles.
        with closing(Connection(broker.url, {"unused": 0})) as vehicle:
            reports = [REPORT | {"time_s": time.time()}]
            vehicle.publish("roadcast/reports", json.dumps({"format": 1, "reports": reports}))
            vehicle.publish("roadcast/windows", "{")
            wait_until(lambda: presenter.step() or "1 unreadable" in dashboard.trouble())
        ((number, x, *_),) = dashboard.users()
        presenter.handle({"type": "select", "number": int(number)})
        assert x == 700
        assert "72 km/h" in str(sent[-1]["parts"]["panel"])
