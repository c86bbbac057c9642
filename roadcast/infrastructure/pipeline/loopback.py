"""Runs a command in a Linux network namespace that has loopback only. Flink needs it: it listens on every interface.

The command can still call out to chosen servers. Their addresses are put on the namespace's loopback, and the sockets
that listen there are handed to us, who pass each connection on. Nothing leads in.
"""

import json
import os
import socket
import struct
import subprocess
import sys
import threading
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress

type Address = tuple[str, int]
"""An IPv4 address and a port."""

_SET_FLAGS, _SET_ADDRESS, _UP = 0x8914, 0x8916, 0x1  # SIOCSIFFLAGS, SIOCSIFADDR and IFF_UP
_PREFIX = ("unshare", "--map-root-user", "--net", sys.executable, "-P", __file__)
_CONNECT_S = 10.0


def is_isolated() -> bool:
    """Whether this process has no interface but loopback."""
    return [name for _, name in socket.if_nameindex()] == ["lo"]


def can_isolate() -> bool:
    try:
        return subprocess.run([*_PREFIX, "-1", "[]", "true"], capture_output=True).returncode == 0
    except OSError:
        return False


@contextmanager
def isolation(servers: Collection[Address] = ()) -> Iterator[tuple[list[str], int]]:
    """What to put before the command, and the file descriptor that it must inherit."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with ours, theirs, ExitStack() as listeners:

        def take_listeners() -> None:
            for server in servers:
                for handle in socket.recv_fds(ours, 1, 1)[1]:
                    listener = listeners.enter_context(socket.socket(fileno=handle))
                    listeners.callback(listener.shutdown, socket.SHUT_RDWR)  # which ends a waiting `accept`
                    threading.Thread(target=_accept, args=(listener, server), daemon=True).start()

        (taking := threading.Thread(target=take_listeners, daemon=True)).start()
        try:
            yield [*_PREFIX, str(theirs.fileno()), json.dumps(list(servers))], theirs.fileno()
        finally:
            ours.shutdown(socket.SHUT_RDWR)
            taking.join()


def _accept(listener: socket.socket, server: Address) -> None:
    with suppress(OSError):
        while True:
            threading.Thread(target=_relay, args=(listener.accept()[0], server), daemon=True).start()


def _relay(inner: socket.socket, server: Address) -> None:
    with inner, suppress(OSError), socket.create_connection(server, _CONNECT_S) as outer:
        outer.settimeout(None)
        (answers := threading.Thread(target=_copy, args=(outer, inner), daemon=True)).start()
        _copy(inner, outer)
        answers.join()


def _copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(1 << 16):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def _enter(channel: int, servers: list[Address], command: list[str]) -> None:
    """In the new namespace."""
    import fcntl

    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
        for number, host in enumerate({host for host, _ in servers if not host.startswith("127.")}):
            alias = struct.pack("16sH2x4s16x", b"lo:%d" % number, socket.AF_INET, socket.inet_aton(host))
            fcntl.ioctl(handle, _SET_ADDRESS, alias)
    if servers:
        with socket.socket(fileno=channel) as outside:
            for host, port in servers:
                with socket.create_server((host, port)) as listener:
                    socket.send_fds(outside, [b"."], [listener.fileno()])
    os.execvp(command[0], command)


if __name__ == "__main__":
    _enter(int(sys.argv[1]), json.loads(sys.argv[2]), sys.argv[3:])
