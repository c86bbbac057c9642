"""The V2X behaviour that every run has, unless its scenario replaces it."""

from roadcast.v2x.behaviour import Service
from roadcast.v2x.collective_perception import CollectivePerception
from roadcast.v2x.settings import RadioSettings
from roadcast.v2x.triggers import WarningTriggers


def built_in(settings: RadioSettings) -> list[Service]:
    if not settings.enabled:
        return []
    services: list[Service] = [WarningTriggers(settings.warnings)]
    if settings.cpm.vehicles or settings.cpm.roadside_units:
        services.append(CollectivePerception(settings.cpm))
    return services
