import os
import shutil
import signal
import subprocess
from pathlib import Path
from uuid import uuid4

import pytest

from roadcast import InputError, Result, Scenario, run
from roadcast.experiments.replay import Recording
from roadcast.infrastructure.pipeline import flink, loopback
from tests.infrastructure.glare_road import assert_same_verdicts
from tests.infrastructure.pipeline.services import ROOT, At, command, installed, part


@pytest.fixture
def python(monkeypatch):
    if not shutil.which("java"):
        monkeypatch.setenv("JAVA_HOME", str(installed("java", "lib/jvm")))
    return installed("flink", "bin/python")


def test_flink_at_parallelism_two_gives_a_runs_verdicts_from_its_log(python, embedded, tmp_path):
    if not loopback.can_isolate():
        pytest.skip("Flink listens on every interface, and this machine cannot make a loopback-only namespace")
    arguments = command("flink", embedded.folder, "--python", python, "--parallelism", 2, "--out", tmp_path / "out")
    ended = subprocess.run(arguments, cwd=ROOT, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    assert_same_verdicts(Result(tmp_path / "out"), embedded)


def test_flink_is_not_started_with_open_ports_unless_asked(embedded, monkeypatch):
    monkeypatch.setattr(loopback, "can_isolate", lambda: False)
    monkeypatch.setattr(loopback, "is_isolated", lambda: False)
    recording, not_python = Recording(embedded.folder), Path(shutil.which("false"))
    with pytest.raises(InputError, match="--open-ports"):
        flink.judge_log(flink.Cluster(not_python), recording.watch, recording.log)
    with pytest.raises(InputError, match="the Flink job stopped"):
        flink.judge_log(flink.Cluster(not_python, open_ports=True), recording.watch, recording.log)


@pytest.mark.skipif(
    not {"ROADCAST_TEST_KAFKA", "ROADCAST_TEST_FLINK_JARS"} <= os.environ.keys(),
    reason="opt-in: set ROADCAST_TEST_KAFKA to your broker and ROADCAST_TEST_FLINK_JARS to a folder with the connector",
)
def test_the_whole_chain_equals_the_embedded_run(python, broker, scenario_file, embedded, tmp_path):
    topic = f"test-{uuid4().hex}"
    common = scenario_file, "--kafka", os.environ["ROADCAST_TEST_KAFKA"], "--set", f"monitor.topic={topic}"
    jars = [f"--jar={jar}" for jar in Path(os.environ["ROADCAST_TEST_FLINK_JARS"]).resolve().glob("*.jar")]
    ports = ["--open-ports"] if os.environ.get("ROADCAST_TEST_OPEN_PORTS") else []
    scenario = Scenario.load(
        scenario_file, {"monitor.broker": broker.url, "monitor.topic": topic, "monitor.timeout_s": 60}
    )
    with (
        part(tmp_path, "flink", *common, "--python", python, *jars, *ports) as job,
        part(tmp_path, "gateway", *common, "--set", "monitor.timeout_s=60", "--broker", broker.url) as gateway,
    ):
        restarts = [
            At(100, lambda: (gateway.kill(), gateway.start())),
            At(150, lambda: (broker.kill(), broker.start())),
        ]
        for services in ([], restarts):
            result = run(scenario, services=services)
            assert_same_verdicts(result, embedded)
            assert result.metrics == embedded.metrics
        with pytest.raises(InputError, match="the Flink job did not finish"):
            run(scenario, services=[At(20, lambda: job.kill(signal.SIGTERM))])
