"""The paper's baseline: production rules on the posteriors of the threat assessment."""

import operator
import re
from collections.abc import Mapping
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import AfterValidator, Field

from roadcast.agents.threat.diagram import Diagram
from roadcast.base.arrays import Floats, Ints
from roadcast.base.errors import InputError
from roadcast.base.settings import Settings

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_CONDITION = re.compile(r"P\(([^=()]+)=([^()]+)\)\s*([<>]=?)\s*(\d*\.?\d+)", re.IGNORECASE)


class _Condition(NamedTuple):
    node: str
    state: str
    comparison: str
    threshold: float

    @classmethod
    def parse(cls, text: str) -> "_Condition":
        found = _CONDITION.fullmatch(text.strip())
        if not found or float(found[4]) > 1:
            raise ValueError(f"{text!r} is not a condition such as 'P(threat=safe) < 0.5', with a bound from 0 to 1")
        return cls(found[1].strip(), found[2].strip(), found[3], float(found[4]))


def _readable(text: str) -> str:
    _Condition.parse(text)
    return text


class Rule(Settings):
    when: Annotated[tuple[Annotated[str, AfterValidator(_readable)], ...], Field(min_length=1)]
    """Conditions that must all hold, each like `P(threat=safe) < 0.5`."""
    then: str
    """One of the diagram's actions."""


class Rules(Settings):
    """The first rule whose conditions hold decides."""

    rules: Annotated[tuple[Rule, ...], Field(min_length=1)]
    """In order of precedence."""
    otherwise: str
    """The action when no rule fires."""


class Verdict(NamedTuple):
    action: Ints
    """Each vehicle's action, as its place in the diagram's actions."""
    rule: Ints
    """The place of the rule that fired; -1 if none did."""


class RuleSystem:
    def __init__(self, rules: Rules, diagram: Diagram) -> None:
        self._rules, self._states = rules, diagram.states
        self._conditions = [[_Condition.parse(text) for text in rule.when] for rule in rules.rules]
        conditions = [condition for rule in self._conditions for condition in rule]
        for node, state, _, _ in conditions:
            if state not in diagram.states.get(node, ()):
                raise InputError(f"a rule speaks of {node}={state}, which the diagram does not have")
        actions = [*(rule.then for rule in rules.rules), rules.otherwise]
        for action in set(actions) - set(diagram.actions):
            raise InputError(f"a rule's action {action!r} is not one of the diagram's: {', '.join(diagram.actions)}")
        self._actions = np.array([diagram.actions.index(action) for action in actions])
        self.nodes = tuple(dict.fromkeys(condition.node for condition in conditions))
        """The nodes whose posteriors the rules need."""

    def decide(self, posteriors: Mapping[str, Floats]) -> Verdict:
        fired = np.full(len(next(iter(posteriors.values()))), -1)
        for number, conditions in enumerate(self._conditions):
            holds = fired < 0
            for condition in conditions:
                holds &= _COMPARISONS[condition.comparison](self._chance(posteriors, condition), condition.threshold)
            fired[holds] = number
        return Verdict(self._actions[fired], fired)

    def explain(self, posteriors: Mapping[str, Floats], vehicle: int, rule: int) -> str:
        if rule < 0:
            return f"No rule fired, so the default holds: {self._rules.otherwise}."
        grounds = " and ".join(
            f"P({c.node}={c.state}) is {self._chance(posteriors, c)[vehicle]:.2f} {c.comparison} {c.threshold:g}"
            for c in self._conditions[rule]
        )
        return f"Rule {rule + 1} fired: {grounds}, so {self._rules.rules[rule].then}."

    def _chance(self, posteriors: Mapping[str, Floats], condition: _Condition) -> Floats:
        return posteriors[condition.node][:, self._states[condition.node].index(condition.state)]


UNDERWATER_RULES = Rules(
    rules=(
        Rule(when=("P(TL=safe) >= 0.7", "P(EM=enough) >= 0.7"), then="continue"),
        Rule(when=("P(TL=safe) >= 0.5", "P(EM=enough) >= 0.3", "P(EM=enough) < 0.7"), then="replan"),
        Rule(
            when=("P(TL=safe) >= 0.2", "P(TL=safe) < 0.5", "P(EM=enough) >= 0.1", "P(EM=enough) < 0.3"),
            then="emergency_dump",
        ),
        Rule(when=("P(TL=safe) < 0.2",), then="self_destruct"),
    ),
    otherwise="emergency_dump",
)
"""The paper's Table 8. It leaves gaps, in which we let the vehicle surface and wait for rescue."""
