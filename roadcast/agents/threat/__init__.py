"""Threat assessment and action by a dynamic influence diagram. Only `service` needs a simulation."""

from roadcast.agents.threat.compiled import Assessment, CompiledDiagram
from roadcast.agents.threat.diagram import Diagram
from roadcast.agents.threat.rules import UNDERWATER_RULES, Rule, Rules, RuleSystem

__all__ = ["UNDERWATER_RULES", "Assessment", "CompiledDiagram", "Diagram", "Rule", "RuleSystem", "Rules"]
