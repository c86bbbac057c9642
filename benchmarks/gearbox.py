"""The cost of a learnt gearbox in a fleet batch, against the same batch with the fixed map and against XGBoost."""

import time
from collections.abc import Callable

import numpy as np

from roadcast.agents.gearbox import training
from roadcast.agents.gearbox.batch import STATE, advance
from roadcast.agents.gearbox.bench import drive
from roadcast.agents.gearbox.cycles import generate_cycle
from roadcast.agents.gearbox.drivers import STYLES
from roadcast.agents.gearbox.engine import Engine
from roadcast.agents.gearbox.powertrain import Car
from roadcast.agents.gearbox.signals import FEATURES, Signal

CARS, STEPS, SAMPLES_PER_STEP = 2000, 50, 3


def microseconds(work: Callable[[], object], samples: int) -> float:
    began = time.process_time()
    work()
    return (time.process_time() - began) / samples * 1e6


def main() -> None:
    engine, cycle = Engine(), generate_cycle("suburb", 1200, 1)
    log = drive(cycle, STYLES["mixed"], learn=engine.learn).log
    assert engine.trees is not None
    trees, slots = np.tile(engine.trees, (CARS, 1, 1)), np.arange(CARS)  # each car has a model of its own
    logs = np.zeros((CARS, 64, len(Signal)), np.float32)

    def fleet(personalised: bool) -> None:
        states = np.zeros(CARS, STATE)
        states["style"], states["stream"], states["personalised"] = STYLES["mixed"], slots, personalised
        states["speed"] = cycle.speed[10 * slots]
        for step in range(STEPS):
            samples = 10 * slots[:, None] + step * SAMPLES_PER_STEP + np.arange(SAMPLES_PER_STEP + 1)
            advance(Car(), states, trees, logs, slots, cycle.speed[samples], cycle.grade, True)

    booster = training.fit(engine.measurements)
    fixed, learnt = (microseconds(lambda on=on: fleet(on), CARS * STEPS * SAMPLES_PER_STEP) for on in (False, True))
    library = microseconds(lambda: [booster.inplace_predict(log[i : i + 1, :FEATURES]) for i in range(500)], 500)
    print(f"deployed model           {engine.trees.nbytes / 1000:8.1f} kB")
    print(f"fixed map                {fixed:8.2f} us a sample")
    print(f"learnt model             {learnt:8.2f} us a sample, {learnt / fixed:.1f}x the fixed map")
    print(f"XGBoost, a call per car  {library:8.2f} us a sample, {library / learnt:.0f}x ours")


if __name__ == "__main__":
    main()
