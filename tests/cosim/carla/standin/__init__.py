"""A stand-in for a CARLA 0.9.16 server, which speaks its wire protocol to the official client.

It is not CARLA: bodies are upright boxes on a plane, vehicles are kinematic, and the camera is a small ray caster.
"""

import json
import subprocess
import sys
from pathlib import Path


class StandIn:
    """The server, in a process of its own on a free loopback port. `towns` are OpenDRIVE files."""

    host = "127.0.0.1"

    def __init__(self, *towns):
        self.process = subprocess.Popen(
            [sys.executable, "-m", f"{Path(__file__).parent.name}.server", *map(str, towns)],
            cwd=Path(__file__).parents[1],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.port = int(self.process.stdout.readline())

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.communicate()

    def switch(self, **faults):
        """Set some of `server.Faults`. Returns the calls so far, by name, and the shapes drawn."""
        print(json.dumps(faults), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())
