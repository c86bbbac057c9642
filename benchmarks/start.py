"""How long a user waits before anything happens, beside a bare Python start.

Each figure is the median wall time of a whole new process, its exit included, with kernels and maps cached. The runs
are of the scenario `glare`, cut to its first step. The libraries are those that no run can do without.
"""

import statistics
import sys
import tempfile
from contextlib import chdir

from _timing import timed

REPEATS = 3
ONE_STEP = {"duration": 0.1, "warmup": 0, "events": []}
COMMANDS = {
    "bare Python": ["-c", "pass"],
    "roadcast --help": ["-m", "roadcast", "--help"],
    "importing the libraries": ["-c", "import mesa, numba, libsumo, pydantic, shapely"],
    "first step, command line": [
        *("-m", "roadcast", "run", "glare", "--no-report"),
        *(f"--set={key}={value}" for key, value in ONE_STEP.items()),
    ],
    "first step, from Python": ["-c", f"from roadcast import Scenario, run; run(Scenario.load('glare', {ONE_STEP}))"],
}


def wall_s(arguments: list[str]) -> float:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        return timed(sys.executable, *arguments).wall_s


def main() -> None:
    wall_s(COMMANDS["first step, command line"])  # fills the caches
    rounds = [{name: wall_s(command) for name, command in COMMANDS.items()} for _ in range(REPEATS)]
    medians = {name: statistics.median(times[name] for times in rounds) for name in COMMANDS}
    bare, libraries = medians["bare Python"], medians["importing the libraries"]
    for name, seconds in medians.items():
        against = f"{seconds / libraries:.1f}x the libraries" if "step" in name else f"{seconds / bare:.0f}x bare"
        print(f"{name:<26}{seconds:5.2f} s   {against}")


if __name__ == "__main__":
    main()
