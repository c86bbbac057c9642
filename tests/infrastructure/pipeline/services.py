"""Real services for the pipeline's tests, each on a free loopback port. scripts/install-services.sh installs them."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest

from roadcast import Service
from roadcast.infrastructure.pipeline.stream import Splitter, judge_region

ROOT = Path(__file__).parents[3]


def installed(name, program):
    if not (ROOT / ".tools" / name / "installed").exists():
        pytest.skip(f"{name} is not installed: run scripts/install-services.sh")
    return ROOT / ".tools" / name / program


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_until(condition, timeout_s=60):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return result


class Process:
    """A service that is up once its output says `ready`, and that can be killed and started again."""

    def __init__(self, command, folder, ready, environment=None):
        self._command, self._folder, self._ready = [str(part) for part in command], folder, ready
        self._environment = os.environ | (environment or {})
        self.start()

    def start(self):
        self.log = self._folder / f"output-{time.monotonic_ns()}.log"
        with self.log.open("w") as log:
            self._process = subprocess.Popen(
                self._command, cwd=self._folder, env=self._environment, stdout=log, stderr=log, process_group=0
            )
        try:
            wait_until(lambda: self._ready in self.log.read_text() or self._process.poll() is not None, 600)
            assert self._process.poll() is None, self.log.read_text()
        except BaseException:
            self.kill()
            raise

    def kill(self, how=signal.SIGKILL):
        if self._process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, how)
        self._process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.kill(signal.SIGTERM)


def mosquitto(folder, more="allow_anonymous true"):
    port = free_port()
    # As root it would change to a user who cannot read the test's folder.
    user = "user root" if os.geteuid() == 0 else ""
    (folder / "mosquitto.conf").write_text(f"{user}\nset_tcp_nodelay true\nlistener {port} 127.0.0.1\n{more}\n")
    broker = Process([installed("mosquitto", "sbin/mosquitto"), "-c", "mosquitto.conf"], folder, " running")
    broker.port, broker.url = port, f"mqtt://127.0.0.1:{port}"
    return broker


def command(*arguments):
    return [sys.executable, "-m", "roadcast", *map(str, arguments)]


def part(folder, *arguments):
    """One of roadcast's own services."""
    return Process(command(*arguments), folder, "ready:", {"PYTHONPATH": str(ROOT)})


class MockKafka:
    """librdkafka's mock cluster, which serves other processes too."""

    def __init__(self, topics=("roadcast.reports", "roadcast.verdicts")):
        from confluent_kafka import Producer

        self._owner = Producer({"test.mock.num.brokers": 1, "log_level": 0})
        for topic in topics:  # it makes a topic when asked about it, and in no other way
            (broker,) = self._owner.list_topics(topic, 10).brokers.values()
        self.servers = f"{broker.host}:{broker.port}"

    def produce(self, topic, text):
        self._owner.produce(topic, text, partition=0)
        self._owner.flush(10)


class JobStandIn(threading.Thread):
    """The Flink job's own functions between the two topics, as the mock cluster cannot serve Flink's connector."""

    def __init__(self, kafka, watch):
        from confluent_kafka import Consumer, TopicPartition

        super().__init__(daemon=True)
        self._kafka, self._watch, self._stopped = kafka, watch, threading.Event()
        self._consumer = Consumer({"bootstrap.servers": kafka.servers, "group.id": "job", "fetch.wait.max.ms": 5})
        self._consumer.assign([TopicPartition("roadcast.reports", 0, 0)])
        self.seen = []
        self.before_answering = lambda window: None
        self.start()

    def run(self):
        splitter, windows, waiting, states, watermark = Splitter(self._watch), self._watch.windows, {}, {}, -1
        while not self._stopped.is_set():
            if (message := self._consumer.poll(0.1)) is None:
                continue
            self.seen.append(json.loads(message.value()))
            at_ms, out = message.timestamp()[1], []
            end = (at_ms // windows.length_ms + 1) * windows.length_ms
            for share in splitter.split(message.value()):
                if share.region < 0:
                    out.append(share.content)
                elif end - 1 > watermark:  # Flink drops what comes later
                    waiting.setdefault((end, share.region), []).append(share)
            watermark = max(watermark, at_ms - windows.lateness_ms - 1)
            for key in sorted(key for key in waiting if key[0] - 1 <= watermark):
                self.before_answering(waiting[key][0].window)
                states[key[1]], records = judge_region(self._watch, states.get(key[1]), waiting.pop(key))
                out += records
            for record in out:
                self._kafka.produce("roadcast.verdicts", record)
        self._consumer.close()

    def stop(self):
        self._stopped.set()
        self.join()


class At(Service):
    """Does something once, in mid-run."""

    def __init__(self, time_s, action):
        self._time_s, self._action, self.done = time_s, action, False

    def step(self, sim):
        if sim.clock.now >= self._time_s and not self.done:
            self._action()
            self.done = True
