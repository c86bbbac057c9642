"""Threat assessment in every automated vehicle of a run, and the actions that follow."""

from collections.abc import Mapping
from enum import IntEnum

import numpy as np

from roadcast.agents.lookout import UNTIL_WITHDRAWN
from roadcast.agents.threat.compiled import Assessment, CompiledDiagram
from roadcast.agents.threat.diagram import Diagram
from roadcast.agents.threat.evidence import NODES, observe
from roadcast.agents.threat.rules import RuleSystem
from roadcast.agents.threat.settings import ThreatSettings
from roadcast.base.arrays import Floats, Ints, Rows
from roadcast.base.errors import InputError
from roadcast.cosim.arbiter import Stop
from roadcast.cosim.recorder import TIME, VEHICLE, Column
from roadcast.v2x.behaviour import Context, Service

_PERIOD_S = 1.0  # the diagram's transition probabilities are for this step
_REASON = "threat"
_UNEASY_ABOVE = 0.1
_TROUBLES = {
    "brakes": ("", "the brakes are weak", "the brakes have failed"),
    "steering": ("", "the steering is weak", "the steering has failed"),
    "sensors": ("", "the sensors are weak", "the sensors have failed"),
    "energy": ("", "the energy will not reach the destination", "the energy is nearly gone"),
    "warned": ("a warned area lies ahead", ""),
}


class Action(IntEnum):
    """From the mildest to the most drastic."""

    CONTINUE = 0
    REROUTE = 1
    PULL_OVER = 2
    EMERGENCY_STOP = 3


ACTIONS = tuple(action.name.lower() for action in Action)
_DOING = ("Driving on", "Looking for a detour", "Pulling over to wait for help", "Emergency stop")


class Threat(Service):
    name = "threat"

    def __init__(self, settings: ThreatSettings) -> None:
        self.settings = settings
        diagram = Diagram.load(settings.diagram or "road")
        observed = [name for name in NODES if name in diagram.tables]
        if not observed:
            raise InputError(f"{settings.diagram} has none of the nodes that get evidence: {', '.join(NODES)}")
        for name in observed:
            if sorted(diagram.states[name]) != sorted(NODES[name]):
                raise InputError(f"{settings.diagram}: the states of {name} must be {', '.join(NODES[name])}")
        if "continue" not in diagram.actions or not set(diagram.actions) <= set(ACTIONS):
            raise InputError(f"{settings.diagram}: the actions must be continue and any of {', '.join(ACTIONS[1:])}")
        self._state_order = {name: [NODES[name].index(state) for state in diagram.states[name]] for name in observed}
        self._actions = np.array([ACTIONS.index(action) for action in diagram.actions])
        self._rules = RuleSystem(settings.rules, diagram) if settings.method == "rules" else None
        self._has_level = "dangerous" in diagram.states.get("threat", ())
        report = [name for name in _TROUBLES if name in observed] + ["threat"] * self._has_level
        self.compiled = CompiledDiagram(diagram, observed, [*report, *(self._rules.nodes if self._rules else ())])
        self._taken = np.zeros(len(Action), int)

    def start(self, sim: Context) -> None:
        fleet, prior = sim.fleet, self.compiled.prior
        fleet.add_column("threat_level", np.float64, np.nan)
        fleet.add_column("action", np.int64, Action.CONTINUE)
        fleet.add_column("utilities", np.float64, np.nan, (len(Action),))
        fleet.add_column("_belief", np.float64, prior, prior.shape)
        fleet.add_column("_action_confirmed_s", np.float64, 0.0)
        fleet.add_column("_uneasy", bool, False)
        self._table = sim.recorder.table(
            "actions",
            "Each change of the action that threat assessment takes. Every vehicle starts with `continue`.",
            time_s=TIME,
            vehicle=VEHICLE,
            action=Column(str, "`continue`, `reroute`, `pull_over` or `emergency_stop`."),
            threat_level=Column(float, "The probability that the situation is dangerous."),
            **{f"utility_{name}": Column(float, f"The diagram's expected utility of `{name}`.") for name in ACTIONS},
            rule=Column(int, "With the method `rules`, the number of the rule that fired; missing for the default."),
            sentence=Column(str, "What the driver is told."),
        )

    def step(self, sim: Context) -> None:
        # Half a period after CLoAS, which spreads the work.
        if (sim.clock.now_ms + 500) % round(_PERIOD_S * 1000) >= sim.clock.step_ms:
            return
        fleet, now = sim.fleet, sim.clock.now
        active = fleet.on_road | fleet.alive & (fleet["action"] >= Action.PULL_OVER)
        rows = np.flatnonzero(active & fleet.automated & (fleet.edge >= 0))
        if not len(rows):
            return
        seen = observe(sim, rows, fleet["_uneasy"][rows] | bool(self.settings.diagram), self.settings)
        evidence = {name: seen.likelihoods[name].T[order].T for name, order in self._state_order.items()}
        assessment = self.compiled.step(evidence, fleet["_belief"].take(rows, axis=0))
        fleet["_belief"][rows] = assessment.belief
        fleet["utilities"][rows[:, None], self._actions] = assessment.utilities
        if self._has_level:
            fleet["threat_level"][rows] = self._chance(assessment, "threat", "dangerous")
        parts = [name for name in ("brakes", "steering") if name in assessment.posteriors]
        fleet["_uneasy"][rows] = sum(1 - self._chance(assessment, name, "good") for name in parts) > _UNEASY_ABOVE
        choice, fired = self._rules.decide(assessment.posteriors) if self._rules else (assessment.action, None)
        wanted, before = self._actions[choice], fleet["action"][rows]
        wanted[~fleet.on_road[rows] & (wanted == Action.EMERGENCY_STOP)] = Action.PULL_OVER  # it is parked already

        fleet["_action_confirmed_s"][rows[wanted >= before]] = now
        lifted = now - fleet["_action_confirmed_s"][rows] >= self.settings.resume_after_s
        action = fleet["action"][rows] = np.where(lifted, wanted, np.maximum(wanted, before))
        for place in np.flatnonzero(wanted == Action.REROUTE).tolist():
            if hazard := seen.warnings.get(place):
                sim.arbiter.avoid(rows[place], hazard.area, hazard.expires, f"{_REASON}: {hazard.cause}")
        changed = np.flatnonzero(action != before)
        if len(changed):
            self._act(sim, rows[changed], action[changed])
            for place in changed.tolist():
                self._record(sim, rows[place], place, assessment, None if fired is None else int(fired[place]))

    def metrics(self) -> Mapping[str, float | None]:
        _, detours, pull_overs, emergency_stops = self._taken.tolist()
        return {"threat_reroutes": detours, "pull_overs": pull_overs, "emergency_stops": emergency_stops}

    def _act(self, sim: Context, rows: Rows, actions: Ints) -> None:
        sim.fleet["_action_confirmed_s"][rows] = sim.clock.now
        sim.arbiter.withdraw(rows, _REASON)
        for action, how in ((Action.PULL_OVER, Stop.PULL_OVER), (Action.EMERGENCY_STOP, Stop.EMERGENCY)):
            sim.arbiter.stop(rows[actions == action], how, UNTIL_WITHDRAWN, _REASON)
        self._taken += np.bincount(actions, minlength=len(Action)) * sim.clock.measuring

    def _chance(self, assessment: Assessment, node: str, state: str) -> Floats:
        return assessment.posteriors[node][:, assessment.diagram.states[node].index(state)]

    def _record(self, sim: Context, row: int, place: int, assessment: Assessment, rule: int | None) -> None:
        action = int(sim.fleet["action"][row])
        troubles = [
            f"{words} ({chance:.0%})"
            for node, phrases in _TROUBLES.items()
            if node in assessment.posteriors
            for state, words in zip(NODES[node], phrases, strict=True)
            if words and (chance := self._chance(assessment, node, state)[place]) >= 0.25
        ]
        sentence = f"{_DOING[action]}: {', '.join(troubles) or ('the threat is high' if action else 'all is well')}."
        if self._rules and rule is not None:
            sentence += f" {self._rules.explain(assessment.posteriors, place, rule)}"
        utilities = dict(zip(assessment.diagram.actions, assessment.utilities[place].tolist(), strict=True))
        self._table.add(
            time_s=sim.clock.now,
            vehicle=sim.fleet.ids[row],
            action=ACTIONS[action],
            threat_level=sim.fleet["threat_level"][row] if self._has_level else None,
            **{f"utility_{name}": utilities.get(name) for name in ACTIONS},
            rule=rule + 1 if rule is not None and rule >= 0 else None,
            sentence=sentence,
        )
