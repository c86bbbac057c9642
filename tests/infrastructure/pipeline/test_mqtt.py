import json
import subprocess
import time
from contextlib import closing

import pytest

from roadcast import InputError, Scenario, run
from roadcast.experiments.replay import replay
from roadcast.infrastructure.pipeline.mqtt import Connection
from tests.infrastructure.glare_road import assert_same_verdicts
from tests.infrastructure.pipeline.services import At, free_port, installed, mosquitto, part, wait_until

REPORT = {"time_s": 1, "vehicle": "a", "x": 700, "y": -3, "heading_deg": 90, "speed": 20}


@pytest.fixture(scope="module")
def served(tmp_path_factory, scenario_file):
    """A broker with the stand-alone monitor on it."""
    folder = tmp_path_factory.mktemp("served")
    with mosquitto(folder) as broker, part(folder, "monitor", scenario_file, "--broker", broker.url):
        broker.folder = folder
        yield broker


def ask(connection, run_name, **fields):
    connection.publish(f"roadcast/runs/{run_name}/batch", json.dumps({"format": 1, "reports": [], **fields}))
    return json.loads(connection.receive(10).payload)


def test_a_run_over_mqtt_equals_the_embedded_run_although_the_broker_is_killed(served, scenario_file, embedded):
    restart = At(150, lambda: (served.kill(), served.start()))
    result = run(Scenario.load(scenario_file, {"monitor.broker": served.url}), services=[restart])
    assert restart.done
    assert_same_verdicts(result, embedded)
    assert result.metrics == embedded.metrics


def test_a_log_can_be_replayed_through_the_services(served, embedded, tmp_path):
    assert_same_verdicts(replay(embedded.folder, tmp_path, {"monitor.broker": served.url}), embedded)


def test_a_monitor_with_other_settings_is_refused(served, scenario_file):
    with pytest.raises(InputError, match="other regions, baseline or detector settings"):
        run(Scenario.load(scenario_file, {"monitor.broker": served.url, "monitor.detector.window_s": 10}))


def test_another_simulator_gets_each_answer_once_and_is_told_of_a_gap(served):
    with closing(Connection(served.url, {"roadcast/runs/mine/answer": 0})) as simulator:
        assert ask(simulator, "mine", sequence=0, clock_s=0)["verdicts"] == []
        first, again = (ask(simulator, "mine", sequence=1, clock_s=7.5, reports=[REPORT]) for _ in range(2))
        assert first == again
        assert "2 is next" in ask(simulator, "mine", sequence=3, clock_s=20)["error"]
        assert "clock_s must advance" in ask(simulator, "mine", sequence=2, clock_s=1e10)["error"]
        assert (
            "reports.0.speed"
            in ask(simulator, "mine", sequence=2, clock_s=9, reports=[REPORT | {"speed": "x"}])["error"]
        )


def test_malformed_messages_are_counted_and_set_aside(served):
    reports = [REPORT | {"speed": -1}, REPORT | {"sensor_class": 9}, REPORT | {"x": None}, REPORT | {"sped": 1}]
    bad = [
        b"\xff\x00",
        "[" * 100_000,
        '{"format": 2, "reports": []}',
        *(json.dumps({"format": 1, "reports": [r]}) for r in reports),
    ]
    kept = served.folder / "rejected.jsonl"
    before = len(kept.read_text().splitlines()) if kept.exists() else 0
    with closing(Connection(served.url, {"roadcast/status": 0})) as vehicle:
        for payload in bad:
            vehicle.publish("roadcast/reports", payload, qos=1)
        wait_until(lambda: json.loads(vehicle.receive(10).payload)["malformed"] == before + len(bad))
    reasons = [json.loads(line)["reason"] for line in kept.read_text().splitlines()[before:]]
    assert len(reasons) == len(bad)
    assert "reports.0.sped" in reasons[-1]


def test_real_vehicles_get_an_alert_in_degrees_on_the_wall_clock(broker, tmp_path):
    quick = "monitor.detector={window_s: 0.1, lateness_s: 0.1, learn_s: 3}"
    place = {"lon": 13.60816, "lat": 52.31138, "heading_deg": 100, "speed": 30, "level": 4}
    with (
        part(tmp_path, "monitor", "glare", "--broker", broker.url, "--set", quick),
        closing(Connection(broker.url, {"roadcast/alerts": 1})) as fleet,
    ):
        began, alert = time.time(), None
        while alert is None and (now := time.time()) < began + 30:
            objects = 2 if now > began + 4 else 12
            reports = [place | {"time_s": now, "vehicle": f"{now}/{i}", "objects": objects + i} for i in range(3)]
            fleet.publish("roadcast/reports", json.dumps({"format": 1, "reports": reports}), qos=1)
            alert = fleet.receive(0.05)
    alert = json.loads(alert.payload)
    assert (alert["change"], alert["cause"], alert["region"][:9]) == ("raised", "sensors_degraded", "264308376")
    assert alert["time_s"] > began + 4
    assert alert["area"]["coordinates"][0][0] == pytest.approx([13.61, 52.31], abs=0.02)


def test_a_dead_service_is_named_within_seconds(broker, scenario_file):
    def fails(url, cause, **more):
        began = time.monotonic()
        with pytest.raises(InputError, match=cause):
            run(Scenario.load(scenario_file, {"monitor.broker": url, "monitor.timeout_s": 1.5}), **more)
        assert time.monotonic() - began < 30

    fails(f"mqtt://127.0.0.1:{free_port()}", "cannot reach the MQTT broker")
    fails(broker.url, "Is `roadcast monitor` or `roadcast gateway` running")
    with part(scenario_file.parent, "monitor", scenario_file, "--broker", broker.url) as monitor:
        fails(broker.url, "It was restarted", services=[At(20, lambda: (monitor.kill(), monitor.start()))])
        fails(broker.url, "went away at 22.5 s", services=[At(20, broker.kill)])


def test_a_password_and_tls_are_used_and_reach_no_file_of_the_run(scenario_file, embedded, tmp_path, monkeypatch):
    programs = installed("mosquitto", "bin/mosquitto_passwd"), installed("mosquitto", "bin/openssl")
    subprocess.run([programs[0], "-b", "-c", "users", "fleet", "opensesame"], cwd=tmp_path, check=True)
    certificate = (
        "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run([programs[1], *certificate.split()], cwd=tmp_path, check=True, capture_output=True)
    with mosquitto(tmp_path, "password_file users\ncertfile cert\nkeyfile key") as broker:
        url = broker.url.replace("mqtt:", "mqtts:")
        with pytest.raises(InputError, match="certificate verify failed"):
            Connection(url, {"a": 0})
        monkeypatch.setenv("ROADCAST_MQTT_CA_FILE", str(tmp_path / "cert"))
        with pytest.raises(InputError, match="Not authorized"):
            Connection(url, {"a": 0})
        monkeypatch.setenv("ROADCAST_MQTT_USERNAME", "fleet")
        monkeypatch.setenv("ROADCAST_MQTT_PASSWORD", "opensesame")
        with part(tmp_path, "monitor", scenario_file, "--broker", url):
            result = run(Scenario.load(scenario_file, {"monitor.broker": url}), out=tmp_path / "run")
    assert_same_verdicts(result, embedded)
    assert not any(b"opensesame" in path.read_bytes() for path in result.folder.rglob("*") if path.is_file())


def test_credentials_in_the_brokers_address_are_refused_and_not_repeated(scenario_file):
    with pytest.raises(InputError, match="ROADCAST_MQTT_PASSWORD") as refusal:
        Scenario.load(scenario_file, {"monitor.broker": "mqtt://fleet:opensesame@127.0.0.1"})
    assert "opensesame" not in str(refusal.value)
