"""The built-in behaviour of vehicles."""

from pathlib import Path

from roadcast.agents.autonomy.service import Autonomy
from roadcast.agents.caution import Caution
from roadcast.agents.driver import Drivers
from roadcast.agents.gearbox.service import Gearboxes
from roadcast.agents.heeding import Heeding
from roadcast.agents.rerouting import Rerouting
from roadcast.agents.settings import DecisionSettings
from roadcast.agents.threat.service import Threat
from roadcast.v2x.behaviour import Service


def built_in(settings: DecisionSettings, folder: Path | None = None) -> list[Service]:
    """`folder` is the run's, where CLoAS leaves what it has learnt."""
    services: list[Service] = [Drivers(settings.driver)]
    if settings.autonomy.enabled:
        services.append(Autonomy(settings.autonomy, folder))
    if settings.threat.method != "none":
        services.append(Threat(settings.threat))
    if settings.caution.enabled:
        services.append(Caution(settings.caution))
    if settings.heeding.enabled:
        services.append(Heeding(settings.heeding))
    if settings.rerouting.enabled:
        services.append(Rerouting(settings.rerouting))
    if settings.gearbox.share:
        services.append(Gearboxes(settings.gearbox, settings.autonomy.memory))
    return services
