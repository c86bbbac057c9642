"""Assembles what the keys `violations`, `intersections` and `pseudonyms` switch on."""

from collections.abc import Mapping

from roadcast.base.arrays import Rows
from roadcast.cosim.sumo.connection import Connection
from roadcast.cosim.sumo.violators import ViolationSettings, Violators
from roadcast.cosim.world import World
from roadcast.experiments.scenario import Scenario
from roadcast.infrastructure.eavesdropper import Eavesdropper
from roadcast.maps.network import Network
from roadcast.v2x.behaviour import Context, Service
from roadcast.v2x.positioning import Positioning
from roadcast.v2x.pseudonyms import Pseudonyms


class Violations(Service):
    name = "violations"

    def __init__(self, settings: ViolationSettings, world: World, sumo: Connection) -> None:
        self._settings, self._world, self._sumo = settings, world, sumo
        self._count = 0

    def start(self, sim: Context) -> None:
        self._violators = Violators(
            self._settings, self._sumo, sim.clock, sim.fleet, sim.network, self._world, sim.draws
        )

    def on_enter(self, sim: Context, rows: Rows) -> None:
        self._count += self._violators.choose(rows) * sim.clock.measuring

    def step(self, sim: Context) -> None:
        self._violators.hide()

    def metrics(self) -> Mapping[str, float | None]:
        return {"violators": self._count}


class Tracking(Eavesdropper):
    """The eavesdropper, scored against the changes that were really made."""

    def __init__(self, pseudonyms: Pseudonyms) -> None:
        super().__init__(pseudonyms.settings.silence_s[1])
        self._successor = pseudonyms.successor

    def metrics(self) -> Mapping[str, float | None]:
        guesses, heard = self.links() if self._successor else ({}, set())
        linked = [guesses.get(old) == new for old, new in self._successor.items() if old in heard and new in heard]
        return {"changes_overheard": len(linked), "tracking_success": sum(linked) / len(linked) if linked else None}


def built_in(scenario: Scenario, world: World, network: Network, sumo: Connection) -> list[Service]:
    services: list[Service] = [Violations(scenario.violations, world, sumo)] if scenario.violations.any else []
    settings, changing = scenario.intersections, scenario.pseudonyms.strategy != "fixed"
    if settings.enabled or changing:
        services.append(Positioning(scenario.positioning))
    if settings.enabled or scenario.pseudonyms.strategy == "adaptive":
        services += _at_junctions(scenario, network, sumo)
    if changing:
        pseudonyms = Pseudonyms(scenario.pseudonyms)
        services += [pseudonyms, Tracking(pseudonyms)]
    return services


def _at_junctions(scenario: Scenario, network: Network, sumo: Connection) -> list[Service]:
    """The adaptive strategy needs the assessment, even where nobody intervenes."""
    from roadcast.agents.intersection.awareness import Awareness
    from roadcast.agents.intersection.commit import Commit
    from roadcast.agents.intersection.intervention import Intervention
    from roadcast.cosim.sumo.signals import Signals
    from roadcast.maps.junctions import read_junctions

    settings, junctions = scenario.intersections, read_junctions(network)
    lights = Signals(sumo, junctions)
    awareness = Awareness(settings, scenario.positioning, junctions, lights, scenario.pseudonyms.guard_s)
    services: list[Service] = [awareness]
    if settings.enabled:
        services.append(Intervention(awareness))
    if settings.enabled and settings.commit.enabled:
        services.append(Commit(awareness))
    return services
