"""CLoAS, the cognitive selection of a level of autonomy. Only `service` needs a simulation."""

from roadcast.agents.autonomy.cases import Cases
from roadcast.agents.autonomy.cloas import Cloas, Decision, Hysteresis
from roadcast.agents.autonomy.knowledge import Knowledge, Ratings, reinforce
from roadcast.agents.autonomy.settings import AutonomySettings, Weights
from roadcast.agents.autonomy.situation import Situation

__all__ = [
    "AutonomySettings",
    "Cases",
    "Cloas",
    "Decision",
    "Hysteresis",
    "Knowledge",
    "Ratings",
    "Situation",
    "Weights",
    "reinforce",
]
