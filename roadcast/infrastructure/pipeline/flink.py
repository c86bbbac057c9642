"""Starts the Flink job as a local cluster, in PyFlink's own Python environment."""

import json
import logging
import os
import re
import signal
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import numpy as np

import roadcast
from roadcast.base.errors import InputError
from roadcast.infrastructure.detection.verdicts import VERDICT, Verdicts
from roadcast.infrastructure.monitor import Watch
from roadcast.infrastructure.pipeline import ServiceError, loopback
from roadcast.infrastructure.pipeline.rows import from_rows
from roadcast.maps.cache import cached

_log = logging.getLogger(__name__)


class Cluster(NamedTuple):
    python: Path
    """The interpreter that has PyFlink."""
    parallelism: int = 2
    open_ports: bool = False
    """Whether Flink may listen on this machine's network interfaces."""


def judge_log(cluster: Cluster, watch: Watch, log: Path) -> Verdicts:
    with _job(cluster, watch, {"log": str(log.resolve())}) as (process, folder):
        if process.wait():
            raise _failure(folder)
        with (folder / "verdicts.jsonl").open(encoding="utf-8") as records:
            verdicts = np.concatenate([np.empty(0, VERDICT), *filter(len, map(_verdicts_in, records))])
    return np.sort(verdicts, order=["window", "region", "metric"])


def serve_kafka(cluster: Cluster, watch: Watch, servers: str, jars: Sequence[Path]) -> NoReturn:
    from roadcast.infrastructure.pipeline.kafka import Topics

    with closing(Topics(servers, watch.settings.topic)) as topics:
        advertised = ",".join(f"{host}:{port}" for host, port in topics.brokers)
        job = {"kafka": servers if cluster.open_ports else advertised, "jars": [str(jar.resolve()) for jar in jars]}
        with _job(cluster, watch, job, topics.brokers) as (process, folder):
            while process.poll() is None:
                if topics.greet("", timeout_s=3):
                    _log.info("ready: %d regions, reading %s", len(watch.regions), topics.reports)
                    process.wait()
            raise _failure(folder)


def _verdicts_in(record: str) -> Verdicts:
    return from_rows(json.loads(record)["verdicts"], VERDICT)


@contextmanager
def _job(
    cluster: Cluster, watch: Watch, job: dict[str, Any], brokers: Sequence[tuple[str, int]] = ()
) -> Iterator[tuple[subprocess.Popen[bytes], Path]]:
    if not cluster.python.is_file():
        raise InputError(f"{cluster.python} does not exist. --python names an interpreter that has PyFlink")
    isolate = not (cluster.open_ports and brokers) and loopback.can_isolate()
    if not (isolate or cluster.open_ports or loopback.is_isolated()):
        raise InputError(
            "Flink listens on every network interface, without a password, whatever its settings, and this machine "
            "cannot give it a network namespace. Run it where only loopback exists, or behind a firewall with "
            "--open-ports"
        )
    # Our own site-packages must not shadow Flink's NumPy, so roadcast alone is put on its path.
    package = Path(roadcast.__file__).parent
    library = cached("flink", [str(package)], lambda to: (to / "roadcast").symlink_to(package))
    environment = os.environ | {
        "PYTHONPATH": str(library),
        "PATH": f"{cluster.python.absolute().parent}{os.pathsep}{os.environ.get('PATH', '')}",
    }
    with tempfile.TemporaryDirectory(prefix="roadcast-flink-") as name, ExitStack() as stack:
        folder = Path(name)
        output = stack.enter_context((folder / "output").open("wb"))
        (folder / "job.json").write_text(json.dumps({**job, "parallelism": cluster.parallelism}))
        (folder / "settings.json").write_text(watch.settings.model_dump_json(exclude={"baseline", "regions"}))
        np.savez(folder / "baseline.npz", allow_pickle=False, **(watch.baseline or {}))
        watch.regions.write(folder / "regions.geojson")
        command, inherited = [str(cluster.python.absolute()), "-m", f"{__package__}.flink_job", name], []
        environment |= {"FLINK_LOG_DIR": name}
        if isolate:
            addresses = _look_up([host for host, _ in brokers], folder / "hosts")
            prefix, channel = stack.enter_context(loopback.isolation({(addresses[h], port) for h, port in brokers}))
            command, inherited = [*prefix, *command], [channel]
            # No name server can be reached from the namespace. The path is relative, as a space would split it.
            environment["JAVA_TOOL_OPTIONS"] = f"{os.environ.get('JAVA_TOOL_OPTIONS', '')} -Djdk.net.hosts.file=hosts"
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=output, stderr=output, process_group=0, pass_fds=inherited
        )
        try:
            yield process, folder
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # with its JVM and Python workers
            process.wait()


def _look_up(hosts: Sequence[str], file: Path) -> dict[str, str]:
    """The IPv4 address of each, which is also written as a hosts file."""
    addresses = dict.fromkeys(("localhost", socket.gethostname()), "127.0.0.1")
    for host in hosts:
        try:
            addresses[host] = socket.gethostbyname(host)
        except OSError as error:
            raise ServiceError(f"Kafka names its broker {host}, which has no IPv4 address here: {error}") from None
    file.write_text("".join(f"{address} {host}\n" for host, address in addresses.items()))
    return addresses


def _failure(folder: Path) -> ServiceError:
    output = (folder / "output").read_text(errors="replace")
    if password := os.environ.get("ROADCAST_KAFKA_PASSWORD"):
        output = output.replace(password, "***")
    with tempfile.NamedTemporaryFile("w", prefix="roadcast-flink-", suffix=".log", delete=False) as kept:
        kept.write(output)
    # The innermost cause comes last, but for what PyFlink's clean-up adds as Python exits.
    errors = re.findall(r"^(?:Caused by: )?([\w.]*(?:Error|Exception): .*)", output.split("Exception ignored")[0], re.M)
    return ServiceError(f"the Flink job stopped: {errors[-1][:300] if errors else 'no cause given'}. See {kept.name}")
