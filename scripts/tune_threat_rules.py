"""Search the rule baselines' thresholds, one at a time, on seeds that `roadcast study threat` does not use."""

import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from roadcast.agents.threat import settings
from roadcast.experiments.studies.threat import score

SEEDS = range(1001, 1007)
# The search starts from the first value of each threshold.
CANDIDATES = {
    "road_rules": {
        "condition": (0.5, 0.7, 0.85, 0.93),
        "failure": (0.5, 0.1, 0.2, 0.8),
        "energy": (0.5, 0.8, 0.95),
        "threat": (0.5, 0.3, 0.8),
    },
    "table_8_rules": {"safe": (0.7, 0.5, 0.3, 0.22), "enough": (0.7, 0.2, 0.02), "lost": (0.2, 0.12, 0.3)},
}


@cache
def utility(family: str, **thresholds: float) -> float:
    rules = getattr(settings, family)(**thresholds).model_dump(mode="json")
    with TemporaryDirectory() as folder:
        runs = score({family: {"decisions.threat": {"method": "rules", "rules": rules}}}, SEEDS, Path(folder))
    print(thresholds, runs.drop(columns=["method", "seed"]).mean().round(2).to_dict(), flush=True)
    return float(runs.utility.mean())


if __name__ == "__main__":
    for family in sys.argv[1:] or CANDIDATES:
        best = {name: values[0] for name, values in CANDIDATES[family].items()}
        for name, values in CANDIDATES[family].items():
            best = max(({**best, name: value} for value in values), key=lambda tried: utility(family, **tried))
        print(family, "best", best)
