import socket
import subprocess
import sys

import pytest

from roadcast.infrastructure.pipeline import loopback
from tests.infrastructure.pipeline.services import MockKafka

pytestmark = pytest.mark.skipif(not loopback.can_isolate(), reason="this machine cannot make a network namespace")


def isolated(program, *servers):
    with loopback.isolation(servers) as (prefix, channel):
        command = [*prefix, sys.executable, "-c", program]
        return subprocess.run(command, pass_fds=[channel], capture_output=True, text=True, timeout=120)


def test_a_kafka_client_inside_reaches_its_broker_and_no_other_server():
    kafka = MockKafka()
    host, port = kafka.servers.split(":")
    with socket.create_server(("127.0.0.1", 0)) as other:
        program = f"""
import socket
from confluent_kafka import Producer
producer = Producer({{"bootstrap.servers": "{kafka.servers}"}})
producer.produce("roadcast.reports", b"x" * 500_000, on_delivery=lambda error, _: print(error))
print(producer.flush(60), [name for _, name in socket.if_nameindex()])
print(bool(socket.socket().connect_ex({other.getsockname()})))
"""
        ended = isolated(program, (host, int(port)))
    assert ended.stdout.splitlines() == ["None", "0 ['lo']", "True"], ended.stderr


def test_a_broker_on_another_address_is_reached_under_that_address():
    """The outer namespace stands for the network: it has the address, and a server on it."""
    address = ("192.0.2.7", 9092)  # reserved for documentation
    client = f"import socket; print(socket.create_connection({address}).recv(5).decode())"
    network = f"""
import socket, subprocess, sys
from roadcast.infrastructure.pipeline import loopback
with socket.create_server({address}) as server, loopback.isolation([{address}]) as (prefix, channel):
    client = subprocess.Popen([*prefix, sys.executable, "-c", {client!r}], pass_fds=[channel])
    server.accept()[0].sendall(b"hello")
    client.wait()
"""
    ended = isolated(network, (address[0], 1))
    assert ended.stdout == "hello\n", ended.stderr
