"""Search the rule baseline's thresholds, one at a time, on seeds that `roadcast study threat` does not use."""

from functools import cache

from roadcast.agents.threat.settings import road_rules
from roadcast.experiments.studies.threat import score

SEEDS = range(1001, 1007)
CANDIDATES = {
    "condition": (0.5, 0.7, 0.85, 0.93),
    "failure": (0.2, 0.5, 0.8),
    "energy": (0.5, 0.8, 0.95),
    "threat": (0.3, 0.5, 0.8),
}


@cache
def utility(**thresholds: float) -> float:
    rules = {"method": "rules", "rules": road_rules(**thresholds).model_dump(mode="json")}
    runs = score({"rules": {"decisions.threat": rules}}, SEEDS)
    print(thresholds, runs.drop(columns=["method", "seed"]).mean().round(2).to_dict(), flush=True)
    return float(runs.utility.mean())


if __name__ == "__main__":
    best = dict.fromkeys(CANDIDATES, 0.5)
    for name, values in CANDIDATES.items():
        best = max(({**best, name: value} for value in values), key=lambda thresholds: utility(**thresholds))
    print("best", best)
