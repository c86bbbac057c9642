import json
import os
import shutil
import subprocess
import tempfile
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

from roadcast import InputError, Scenario, run
from roadcast.experiments.replay import Recording
from roadcast.infrastructure.pipeline.search import SearchIndex
from tests.infrastructure.pipeline.services import (
    ROOT,
    JobStandIn,
    MockKafka,
    Process,
    command,
    free_port,
    installed,
    part,
    wait_until,
)


def link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


@pytest.fixture
def opensearch():
    """Its port. It refuses to run as root, so it gets a home that the user `nobody` can use."""
    installation, port = installed("opensearch", "bin/opensearch").parents[1], free_port()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        shutil.copytree(installation, folder / "all", symlinks=True, copy_function=link_or_copy)
        home, own = folder / "all/libexec/opensearch", folder / "own"
        (home / "plugins").mkdir(exist_ok=True)
        shutil.copytree(home / "config", own)
        (own / "jvm.options").write_text("-Xmx512m\n-XX:TieredStopAtLevel=1\n-javaagent:agent/opensearch-agent.jar\n")
        user = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] if os.geteuid() == 0 else []
        for path in (own, *own.rglob("*")) if user else ():
            os.chown(path, 65534, 65534)
        settings = {"network.host": "127.0.0.1", "http.port": port, "transport.port": free_port()}
        settings |= {"discovery.type": "single-node", "cluster.routing.allocation.disk.threshold_enabled": "false"}
        settings |= {"path.data": own / "data", "path.logs": own / "logs"}
        environment = {"OPENSEARCH_JAVA_HOME": str(folder / "all/lib/jvm"), "OPENSEARCH_PATH_CONF": str(own)}
        start = [*user, home / "bin/opensearch", *(f"-E{key}={value}" for key, value in settings.items())]
        with Process(start, folder, "indices into cluster_state", environment):
            yield port


def find(port, index, query):
    with closing(HTTPConnection("127.0.0.1", port)) as server:
        for path, body in (("_refresh", None), (f"{index}/_count", json.dumps({"query": query}))):
            server.request("POST", f"/{path}", body, {"Content-Type": "application/json"})
            answer = json.load(server.getresponse())
    return answer["count"]


def test_reports_and_alerts_are_indexed_once_and_found_by_place(opensearch, embedded, scenario_file, broker, tmp_path):
    url, everything = f"http://127.0.0.1:{opensearch}", {"match_all": {}}
    # From a run's log, on a real map.
    changes = {"duration": 200, "warmup": 150, "step": 0.5, "radio.model": "simple", "monitor.topic": "berlin"}
    glare = {"kind": "glare", "start": 160, "place": {"edge": "264308376"}, "sun_azimuth_deg": 100}
    berlin = run(Scenario.load("glare", changes | {"events": [glare]}))
    for _ in range(2):
        subprocess.run(command("index", berlin.folder, "--search", url), cwd=ROOT, check=True)
    logged = sum(len(reports) for _, reports, _ in Recording(berlin.folder).stream())
    assert find(opensearch, "berlin-reports", everything) == logged
    on_the_exit = {"geo_distance": {"distance": "600m", "location": [13.611, 52.311]}}
    assert 0 < find(opensearch, "berlin-reports", on_the_exit) < logged / 2
    assert find(opensearch, "berlin-alerts", on_the_exit) == len(berlin.table("alerts")) > 0
    point = {"type": "point", "coordinates": [13.60816, 52.31138]}
    assert find(opensearch, "berlin-alerts", {"geo_shape": {"area": {"shape": point}}}) > 0

    # From Kafka, while a run goes through the gateway.
    kafka = MockKafka()
    job = JobStandIn(kafka, Recording(embedded.folder).watch)
    with (
        part(tmp_path, "gateway", scenario_file, "--broker", broker.url, "--kafka", kafka.servers),
        part(tmp_path, "index", scenario_file, "--search", url, "--kafka", kafka.servers),
    ):
        run(Scenario.load(scenario_file, {"monitor.broker": broker.url}))
        sent = sum(len(record.get("reports", ())) for record in job.seen)
        wait_until(lambda: find(opensearch, "roadcast-reports", everything) == sent)
        wait_until(lambda: find(opensearch, "roadcast-alerts", everything) == len(embedded.table("alerts")))
    job.stop()
    assert 0 < find(opensearch, "roadcast-reports", {"range": {"x": {"lte": 500}}}) < sent


@pytest.mark.parametrize(
    ("url", "cause"),
    [("http://127.0.0.1:{}", "cannot use the search server"), ("http://a:b@127.0.0.1:{}", "ROADCAST_SEARCH_USERNAME")],
)
def test_an_unusable_search_server_is_named(embedded, url, cause):
    recording = Recording(embedded.folder)
    with pytest.raises(InputError, match=cause):
        SearchIndex(url.format(free_port()), recording.watch, recording.network())
