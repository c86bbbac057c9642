"""Each study with `--quick`, through the command line, report included.

A line gives the wall time of the whole process, and that as a multiple of `roadcast report` on an empty run, which
imports the same libraries and draws a page. A study that is the first to need a kernel also compiles it.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from roadcast.experiments.catalogue import studies


def wall_s(*arguments: str | Path) -> float:
    began = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", "roadcast", *arguments], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(studies()), metavar="STUDY")
    parser.add_argument("--out", type=Path, metavar="DIR", help="keep the studies' folders here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        empty = Path(temporary, "empty")
        wall_s("run", "fog", "--set=duration=0.1", "--set=warmup=0", "--set=events=[]", "--no-report", "--out", empty)
        least_s = wall_s("report", empty)
        print(f"{'an empty report':<18}{least_s:6.1f} s")
        for name in options.names:
            seconds = wall_s("study", name, "--quick", "--out", Path(options.out or temporary, name))
            print(f"{name:<18}{seconds:6.1f} s {seconds / least_s:6.1f}x", flush=True)


if __name__ == "__main__":
    main()
