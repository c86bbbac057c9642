"""CPU time per vehicle when a whole fleet needs a new decision at once: python benchmarks/decisions.py [VEHICLES]"""

import sys
import time
from collections.abc import Callable

import numpy as np

from roadcast.agents.autonomy import Cloas, Hysteresis, Situation
from roadcast.agents.threat import CompiledDiagram, Diagram, RuleSystem
from roadcast.agents.threat.evidence import NODES
from roadcast.agents.threat.settings import road_rules


def microseconds_each(work: Callable[[], object], vehicles: int) -> float:
    """The median of several repeats, after one that compiles."""
    work()
    times = []
    for _ in range(15):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return float(np.median(times)) * 1e6 / vehicles


def random_situation(rng: np.random.Generator, vehicles: int) -> Situation:
    return Situation(
        *rng.integers(1, 6, (3, vehicles)),
        weights=rng.dirichlet(np.ones(6), vehicles),
        warning_weight=rng.uniform(0, 0.4, vehicles),
        highest_level=rng.integers(3, 5, vehicles),
        sensor_health=rng.uniform(0.5, 1, vehicles),
    )


def main(vehicles: int) -> None:
    rng = np.random.default_rng(1)
    cloas, hysteresis = Cloas(), Hysteresis()
    # The worst case: a full repository is searched, and next to nothing in it fits.
    cloas.remember(cloas.decide(random_situation(rng, 10_000)))
    situation, level, state = random_situation(rng, vehicles), np.full(vehicles, 4), Hysteresis.new_state(vehicles)

    road = Diagram.load("road")
    rules = RuleSystem(road_rules(), road)
    evidence = {name: rng.uniform(0.01, 1, (vehicles, len(states))) for name, states in NODES.items()}
    compiled = CompiledDiagram(road, NODES, ["threat", *rules.nodes])
    belief = compiled.step(evidence).belief

    sort_us = microseconds_each(lambda: np.argsort(evidence["grip"][:, 0], kind="stable"), vehicles)
    print(f"{vehicles:,} vehicles: CPU time for each, and as a multiple of sorting one number for each")
    for name, work in {
        "CLoAS, with cases and hysteresis": lambda: hysteresis.settle(cloas.decide(situation), level, state, 0.0),
        "influence diagram, one filtering step": lambda: compiled.step(evidence, belief).action,
        "rules, with their filtering step": lambda: rules.decide(compiled.step(evidence, belief).posteriors),
    }.items():
        each = microseconds_each(work, vehicles)
        print(f"{name:<40}{each:8.2f} us {each / sort_us:6.1f}x")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000)
