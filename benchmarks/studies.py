"""Each study with `--quick`, through the command line, report included.

A line gives the wall time of the whole process, and that as a multiple of `roadcast report` on an empty run, which
imports the same libraries and draws a page. A study that is the first to need a kernel also compiles it.
"""

import argparse
import tempfile
from pathlib import Path

from _timing import ROADCAST, roadcast_run, timed

from roadcast import Scenario
from roadcast.experiments.catalogue import studies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(studies()), metavar="STUDY")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        empty = Path(temporary, "empty")
        roadcast_run(Scenario(map="motorway", duration=0.1), empty)
        least_s = timed(*ROADCAST, "report", empty).wall_s
        print(f"{'an empty report':<18}{least_s:6.1f} s")
        for name in options.names:
            seconds = timed(*ROADCAST, "study", name, "--quick", "--out", Path(temporary, name)).wall_s
            print(f"{name:<18}{seconds:6.1f} s {seconds / least_s:6.1f}x", flush=True)


if __name__ == "__main__":
    main()
