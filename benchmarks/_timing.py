"""Times whole processes: `sumo` alone, and `roadcast run`, on one scenario."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from roadcast import Result, Scenario
from roadcast.cosim.sumo.staging import Stage
from roadcast.experiments.resolve import resolve
from roadcast.maps.sumo_tools import tool_environment, tool_path

ROADCAST = (sys.executable, "-m", "roadcast")


class Cost(NamedTuple):
    wall_s: float
    peak_mb: float
    output: Any
    """What it printed, or a run's summary."""


def timed(*command: str | Path, environment: dict[str, str] | None = None) -> Cost:
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    return Cost(time.perf_counter() - began, usage.ru_maxrss / 1024, output)


def sumo_command(scenario: Scenario, folder: Path) -> list[str]:
    """The map's own configuration, with the scenario's step, end and seed. Its outputs, if any, go to `folder`."""
    resolved = resolve(scenario)
    clock = resolved.clock
    options = Stage(folder).redirect(resolved.options) | {"no-warnings": True, "no-step-log": True}
    options |= {"step-length": clock.dt, "end": (clock.begin_ms + clock.duration_ms) / 1000, "seed": scenario.seed}
    return [tool_path("sumo"), *(f"--{name}={value}" for name, value in options.items())]


def sumo_alone(scenario: Scenario) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        return timed(*sumo_command(scenario, Path(folder)), environment=tool_environment())


def roadcast_run(scenario: Scenario, out: Path | None = None) -> Cost:
    """It starts Python and writes the tables, but no report."""
    with tempfile.TemporaryDirectory() as folder:
        scenario.save(file := Path(folder, "scenario.yaml"))
        out = out or Path(folder, "run")
        return timed(*ROADCAST, "run", file, "--no-report", "--out", out)._replace(output=Result(out).summary)


def plain_mesa(scenario: Scenario) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        program = (sys.executable, Path(__file__).with_name("_plain_mesa.py"), str(scenario.duration))
        cost = timed(*program, *sumo_command(scenario, Path(folder)), environment=tool_environment())
    return cost._replace(output=json.loads(cost.output.splitlines()[-1]))


def median_s(costs: Iterable[Cost]) -> float:
    return statistics.median(cost.wall_s for cost in costs)


def ratios(above: Sequence[Cost], below: Sequence[Cost]) -> str:
    """The median over the rounds, and each round's own."""
    each = [one.wall_s / other.wall_s for one, other in zip(above, below, strict=True)]
    return f"{statistics.median(each):.2f}x ({', '.join(f'{ratio:.2f}' for ratio in each)})"
