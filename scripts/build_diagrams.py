"""Write the built-in influence diagrams. Every probability and utility in them is our assumption.

Copy this file to make a diagram of your own.
"""

import itertools
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyagrum as gum

from roadcast.agents.threat.diagram import BUILT_IN


class Builder:
    def __init__(self, decision: str, actions: Sequence[str]) -> None:
        self.diagram, self.decision = gum.InfluenceDiagram(), decision
        self.diagram.addDecisionNode(gum.LabelizedVariable(decision, "", list(actions)))

    def chance(
        self, name: str, meaning: str, states: Sequence[str], table: object, parents: Sequence[str] = ()
    ) -> None:
        """`table` has an axis for each parent, in order, and the node's own states last."""
        self.diagram.addChanceNode(gum.LabelizedVariable(name, meaning, list(states)))
        for parent in reversed(parents):
            self.diagram.addArc(parent, name)
        self.diagram.cpt(name).fillWith(np.ravel(table).astype(float).tolist())

    def root(self, name: str, meaning: str, states: Sequence[str]) -> None:
        """A node that evidence alone speaks of."""
        self.chance(name, meaning, states, np.full(len(states), 1 / len(states)))

    def chain(self, name: str, meaning: str, prior: Mapping[str, float], transitions: object) -> None:
        self.chance(f"{name}0", f"{meaning}, a step ago", list(prior), list(prior.values()))
        self.chance(f"{name}t", meaning, list(prior), transitions, [f"{name}0"])

    def noisy_or(
        self,
        name: str,
        meaning: str,
        causes: Mapping[str, Sequence[float]],
        lingers: float = 0.0,
        states: Sequence[str] = ("safe", "dangerous"),
    ) -> None:
        """Each state of each cause has its own chance of making the node bad. So has having been bad a step ago."""
        if lingers:
            self.chance(f"{name}0", f"{meaning}, a step ago", states, [0.95, 0.05])
            name, causes = f"{name}t", {**causes, f"{name}0": (0, lingers)}
        good = np.array([0.99 * np.prod(np.subtract(1, chances)) for chances in itertools.product(*causes.values())])
        self.chance(name, meaning, states, np.column_stack([good, 1 - good]), list(causes))

    def utility(self, name: str, meaning: str, parents: Sequence[str], table: object) -> None:
        """`table` has an axis for each parent, in order, and the actions last."""
        self.diagram.addUtilityNode(gum.LabelizedVariable(name, meaning, 1))
        for parent in reversed([*parents, self.decision]):
            self.diagram.addArc(parent, name)
        self.diagram.utility(name).fillWith(np.ravel(table).astype(float).tolist())


def road() -> gum.InfluenceDiagram:
    """A step is a second. Utilities are in minutes of delay; a risk is that of keeping to the action a while."""
    build = Builder("action", ["continue", "reroute", "pull_over", "emergency_stop"])

    build.root("obstacle", "time gap to the object ahead", ["near", "middle", "far"])
    build.root("motion", "whether the gap shrinks fast", ["closing", "steady"])
    build.root("visibility", "how far one sees", ["poor", "good"])
    build.root("grip", "friction of the road", ["low", "good"])
    causes = {"obstacle": (0.3, 0.1, 0), "motion": (0.15, 0), "visibility": (0.4, 0), "grip": (0.6, 0)}
    build.noisy_or("environment", "threat of the surroundings", causes, lingers=0.4)

    sound = {"good": 0.998, "weak": 0.0019, "failed": 0.0001}
    wear = [[0.99948, 0.0005, 0.00002], [0.01, 0.965, 0.025], [0.004, 0.001, 0.995]]
    build.chain("sensors", "health of the sensors", sound, [[0.98, 0.01, 0.01], [0.05, 0.9, 0.05], [0.05, 0.05, 0.9]])
    build.chain("steering", "health of the steering", sound, wear)
    build.chain("brakes", "health of the brakes", sound, wear)
    causes = {"sensorst": (0, 0.35, 0.45), "steeringt": (0, 0.9, 1), "brakest": (0, 0.9, 1)}
    build.noisy_or("condition", "working condition", causes, states=("good", "bad"))

    drain = [[0.9989, 0.001, 0.0001], [0.01, 0.96, 0.03], [0.01, 0.02, 0.97]]
    build.chain("energy", "energy margin", {"enough": 0.998, "lack": 0.0019, "dangerous": 0.0001}, drain)
    build.root("warned", "distance to a warned area on the route", ["near", "far"])
    build.root("refuge", "distance needed to pull over", ["near", "far"])
    build.root("destination", "distance to the end of the trip", ["near", "far"])
    causes = {"energyt": (0, 0.2, 0.95), "warned": (0.3, 0), "refuge": (0, 0.03), "destination": (0, 0.03)}
    build.noisy_or("security", "security status", causes, lingers=0.3)

    build.noisy_or("threat", "threat level", {"environmentt": (0, 0.4), "condition": (0, 0.9), "securityt": (0, 0.8)})

    build.utility("cost", "what the action costs by itself", [], [0, -0.5, -7, -13])
    build.utility("exposure", "driving on under threat", ["threat"], [[0, 0, 0, 0], [-3, -3, 0, 0]])
    none = [0, 0, 0, 0]
    build.utility(
        "detour", "entering a warned area unfit", ["warned", "condition"], [[none, [-3, 0, 0, 0]], [none, none]]
    )
    build.utility("stranding", "running out in the lane", ["energyt"], [none, [0, -2, 0, 0], [-5.2, -5.2, 0, -3]])
    # By the destination, near then far, and by the refuge, near then far.
    steering = [
        [[none, none], [none, none]],
        [[[-4.8, -4.8, 0, 0], [-4.8, -4.8, 0, 0]], [[-5, -5, 0, 0], [-5, -5, 0, 0]]],
        [[[-55, -55, -25, -3], [-55, -55, -50, -3]], [[-55, -55, -25, -3], [-55, -55, -50, -3]]],
    ]
    build.utility("running_off", "leaving the road", ["steeringt", "destination", "refuge"], steering)
    # By the destination, and by the environment, safe then dangerous.
    brakes = [
        [[none, none], [none, none]],
        [[[-1, -1, 0, 0], [-3, -3, -1, -1]], [[-4.8, -4.8, 0, 0], [-5.5, -5.5, 0, 0]]],
        [[[-6, -6, -2, -2], [-12, -12, -6, -4]], [[-7.5, -7.5, -2, -2], [-12, -12, -6, -4]]],
    ]
    build.utility("striking", "not stopping in time", ["brakest", "destination", "environmentt"], brakes)
    return build.diagram


def underwater() -> gum.InfluenceDiagram:
    """The paper's nodes and states (its Table 1). The arcs, the tables and our reading of the names are ours."""
    build = Builder("DE", ["continue", "replan", "emergency_dump", "self_destruct"])
    metres, kilometres = ["0_to_50_m", "50_to_130_m", "over_130_m"], ["0_to_5_km", "5_to_15_km", "over_15_km"]

    build.root("UOD", "distance to an obstacle", metres)
    build.root("UOMT", "how the obstacle moves", ["dynamic", "steady"])
    build.noisy_or("UOTL", "threat of the obstacle", {"UOD": (0.7, 0.35, 0), "UOMT": (0.2, 0)})
    build.root("OD", "density of the water", ["high", "med", "low"])
    build.root("OC", "current", ["violent", "slight"])
    build.noisy_or("UETL", "environment", {"UOTL": (0, 0.8), "OD": (0.15, 0.05, 0), "OC": (0.3, 0)}, lingers=0.3)

    build.root("ML", "main load", ["good", "bad"])
    build.root("YA", "yaw anomaly", ["none", "slight", "violent"])
    build.root("TA", "trim anomaly", ["none", "small", "large"])
    build.root("SEC", "steering gear", ["good", "bad"])
    causes = {"ML": (0, 0.6), "YA": (0, 0.2, 0.6), "TA": (0, 0.2, 0.6), "SEC": (0, 0.73)}
    build.noisy_or("PWC", "working condition", causes, states=("good", "bad"))

    build.root("EM", "energy margin", ["enough", "lack", "dangerous"])
    build.root("ESD", "distance to a hostile ship", kilometres)
    build.root("EUASD", "distance to an acoustic station", kilometres)
    build.root("LT", "leak", ["large", "small", "none"])
    build.root("EMD", "distance to a minefield", metres)
    causes = {
        "EM": (0, 0.45, 0.85),
        "ESD": (0.6, 0.25, 0),
        "EUASD": (0.5, 0.2, 0),
        "LT": (0.9, 0.4, 0),
        "EMD": (0.8, 0.4, 0),
    }
    build.noisy_or("PS", "security status", causes, lingers=0.3)

    build.noisy_or("TL", "threat level", {"UETLt": (0, 0.7), "PWC": (0, 0.8), "PSt": (0, 0.7)})
    build.utility("mission", "what the action achieves", ["TL"], [[10, 6, -2, -20], [-12, -8, -1, -10]])
    build.utility("stranding", "running out of energy", ["EM"], [[0, 0, 0, 0], [0, -2, 0, 0], [-10, -10, 0, 0]])
    capture = [[-10, -10, -25, 0], [0, 0, -3, 0], [0, 0, 0, 0]]
    build.utility("capture", "falling into other hands", ["ESD"], capture)
    return build.diagram


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else BUILT_IN
    for make in (road, underwater):
        gum.saveID(make(), str(folder / f"{make.__name__}.bifxml"))
