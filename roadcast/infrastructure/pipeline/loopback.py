"""Runs a command in a Linux network namespace that has loopback only. Flink needs it: it listens on every interface."""

import os
import socket
import struct
import subprocess
import sys

_SET_FLAGS, _UP = 0x8914, 0x1  # SIOCSIFFLAGS and IFF_UP


def is_isolated() -> bool:
    """Whether this process has no interface but loopback."""
    return [name for _, name in socket.if_nameindex()] == ["lo"]


def isolating_prefix() -> list[str] | None:
    """What to put before a command; None where such a namespace cannot be made."""
    prefix = ["unshare", "--map-root-user", "--net", sys.executable, "-P", __file__]
    try:
        return prefix if subprocess.run([*prefix, "true"], capture_output=True).returncode == 0 else None
    except OSError:
        return None


if __name__ == "__main__":
    import fcntl

    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    os.execvp(sys.argv[1], sys.argv[1:])
