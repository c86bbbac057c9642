import json
import subprocess
import time
from contextlib import closing

import numpy as np
import pytest

from roadcast import InputError, Scenario, run
from roadcast.experiments.replay import Recording, replay
from roadcast.infrastructure.pipeline.kafka_access import client_properties, java_properties
from roadcast.infrastructure.pipeline.mqtt import Connection
from roadcast.infrastructure.pipeline.stream import Splitter
from tests.infrastructure.glare_road import assert_same_verdicts
from tests.infrastructure.pipeline.services import At, JobStandIn, MockKafka, command, free_port, part, wait_until


@pytest.fixture
def kafka():
    return MockKafka()


@pytest.fixture
def job(kafka, embedded):
    stand_in = JobStandIn(kafka, Recording(embedded.folder).watch)
    yield stand_in
    stand_in.stop()


@pytest.fixture
def gateway(tmp_path, broker, kafka, scenario_file):
    with part(tmp_path, "gateway", scenario_file, "--broker", broker.url, "--kafka", kafka.servers) as running:
        yield running


def test_killing_the_gateway_or_the_broker_loses_no_report_and_doubles_none(
    broker, gateway, job, scenario_file, embedded
):
    killed = []

    def kill_while_a_window_is_out(window):
        if window in (20, 27) and window not in killed:
            killed.append(window)
            victim = gateway if window == 27 else broker
            victim.kill()
            victim.start()

    job.before_answering = kill_while_a_window_is_out
    between_windows = At(161, lambda: (gateway.kill(), gateway.start()))
    result = run(
        Scenario.load(scenario_file, {"monitor.broker": broker.url, "monitor.timeout_s": 90}),
        services=[between_windows],
    )
    assert killed == [20, 27]
    assert between_windows.done
    assert_same_verdicts(result, embedded)
    in_kafka = sorted((row["vehicle"], row["time_s"]) for record in job.seen for row in record.get("reports", ()))
    *judged, _ = Recording(result.folder).stream()
    assert in_kafka == sorted(np.concatenate([reports for _, reports, _ in judged])[["vehicle", "time_s"]].tolist())


def test_one_job_serves_one_run_after_another(broker, gateway, job, embedded, tmp_path):
    for name in ("first", "second"):
        assert_same_verdicts(replay(embedded.folder, tmp_path / name, {"monitor.broker": broker.url}), embedded)


def test_the_live_gateway_goes_on_after_a_restart_with_what_was_sent_meanwhile(
    broker, kafka, embedded, scenario_file, tmp_path
):
    quick = {"window_s": 0.2, "lateness_s": 0.1}
    job = JobStandIn(kafka, Recording(embedded.folder, {f"monitor.detector.{k}": v for k, v in quick.items()}).watch)
    options = (
        "--live",
        "--broker",
        broker.url,
        "--kafka",
        kafka.servers,
        "--set",
        f"monitor.detector={json.dumps(quick)}",
    )

    def send(vehicle):
        report = {"time_s": time.time(), "vehicle": vehicle, "x": 700, "y": -3, "heading_deg": 90, "speed": 20}
        fleet.publish("roadcast/reports", json.dumps({"format": 1, "reports": [report]}), qos=1)

    def heard():
        return [row["vehicle"] for record in job.seen for row in record.get("reports", ())]

    with (
        part(tmp_path, "gateway", scenario_file, *options) as gateway,
        closing(Connection(broker.url, {"x": 0})) as fleet,
    ):
        send(1)
        wait_until(lambda: heard() and job.seen[-1]["sequence"] > 3)
        gateway.kill()
        send(2)
        gateway.start()
        wait_until(lambda: 2 in heard())
    job.stop()
    assert heard() == [1, 2]


def test_a_missing_flink_job_is_named(broker, gateway, scenario_file):
    with pytest.raises(InputError, match="Is `roadcast flink` running"):
        run(Scenario.load(scenario_file, {"monitor.broker": broker.url, "monitor.timeout_s": 30}))


def test_a_missing_kafka_broker_is_named(scenario_file):
    ended = subprocess.run(
        command("gateway", scenario_file, "--kafka", f"127.0.0.1:{free_port()}"), capture_output=True, text=True
    )
    assert ended.returncode == 2
    assert "cannot use Kafka" in ended.stderr
    assert len(ended.stderr.splitlines()) == 1


def test_the_job_counts_and_passes_over_malformed_records(embedded):
    splitter = Splitter(Recording(embedded.folder).watch)
    splitter.split('{"format": 1, "kind": "hello", "run": "a"}')
    bad = ["", "[]", '{"format": 2}', '{"format": 1, "run": "a", "kind": "reports", "at_ms": 0, "reports": [{}]}']
    assert [splitter.split(text) for text in bad] == [[]] * splitter.malformed


def test_a_kafka_user_name_turns_tls_on_for_both_clients(monkeypatch):
    for name, value in {
        "USERNAME": "fleet",
        "PASSWORD": 'a"b',
        "MECHANISM": "scram-sha-512",
        "CA_FILE": "ca.pem",
    }.items():
        monkeypatch.setenv(f"ROADCAST_KAFKA_{name}", value)
    ours, java = client_properties("127.0.0.1:1"), java_properties("127.0.0.1:1", shaded=False)
    assert ours["security.protocol"] == java["security.protocol"] == "SASL_SSL"
    assert ours["ssl.ca.location"] == java["ssl.truststore.location"] == "ca.pem"
    assert java["sasl.jaas.config"].endswith(r'ScramLoginModule required username="fleet" password="a\"b";')
