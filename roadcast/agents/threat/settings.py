"""What can be set about threat assessment."""

from typing import Literal

from roadcast.agents.threat.rules import Rule, Rules
from roadcast.base.settings import InputPath, NonNegative, Positive, Settings


def road_rules(threat: float = 0.8, condition: float = 0.85, energy: float = 0.95, failure: float = 0.2) -> Rules:
    """The paper's rules see only the threat level and the energy. These also see each action's plain cause."""
    return Rules(
        rules=(
            Rule(when=(f"P(steering=failed) >= {failure}",), then="emergency_stop"),
            Rule(when=(f"P(energy=dangerous) >= {energy}",), then="pull_over"),
            Rule(when=(f"P(threat=dangerous) >= {threat}", f"P(condition=bad) >= {condition}"), then="pull_over"),
            Rule(when=("P(warned=near) >= 0.5", "P(condition=bad) >= 0.3"), then="reroute"),
        ),
        otherwise="continue",
    )


def table_8_rules(safe: float = 0.22, enough: float = 0.02, lost: float = 0.2) -> Rules:
    """Rules of the paper's own form, on the road. Its thresholds are 0.7, 0.7 and 0.2; these are tuned."""
    return Rules(
        rules=(
            Rule(when=(f"P(threat=safe) >= {safe}", f"P(energy=enough) >= {enough}"), then="continue"),
            Rule(when=(f"P(threat=safe) >= {safe}", f"P(energy=enough) >= {enough / 2}"), then="reroute"),
            Rule(when=(f"P(threat=safe) < {lost}",), then="emergency_stop"),
        ),
        otherwise="pull_over",
    )


class ThreatSettings(Settings):
    """Threat assessment and action in automated vehicles, once a second. The defaults are our assumptions."""

    method: Literal["diagram", "rules", "none"] = "diagram"
    """The action of highest expected utility; the paper's baseline, rules on the same posteriors; or no assessment."""
    diagram: InputPath | None = None
    """An influence diagram of your own, in place of the built-in one. docs/threat.md lists the names it may use."""
    rules: Rules = road_rules()
    """For the method `rules`. The built-in thresholds are the best of a search on seeds that the study does not use."""
    resume_after_s: NonNegative = 5.0
    """A stop is lifted once a milder action has been the choice for this long."""
    energy_reserve_s: Positive = 8.0
    """Energy is dangerously low when it lasts for less than pulling over plus this much driving."""
    warned_within_s: Positive = 60.0
    """A warned area is near when the route enters it within this time."""
    arriving_within_s: Positive = 30.0
    """The destination is near when it is reached within this time."""
