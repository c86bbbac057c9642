"""Assembles a scenario's parts into a Mesa model that can be stepped."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self

from roadcast.agents import services as vehicle_services
from roadcast.base.collector import collection_paused
from roadcast.base.draws import Draws
from roadcast.base.errors import InputError
from roadcast.cosim.arbiter import Arbiter
from roadcast.cosim.fleet import Fleet
from roadcast.cosim.model import Model
from roadcast.cosim.recorder import Discard, Recorder
from roadcast.cosim.sumo.connection import connect
from roadcast.cosim.sumo.coupler import Coupler
from roadcast.cosim.sumo.options import plan_launch
from roadcast.cosim.world import World
from roadcast.experiments import awareness, junction_safety, monitoring
from roadcast.experiments.apps import load_behaviours
from roadcast.experiments.breakdowns import Breakdowns
from roadcast.experiments.conflicts import Conflicts
from roadcast.experiments.measures import Measures
from roadcast.experiments.population import Population, add_roadside_units
from roadcast.experiments.resolve import resolve
from roadcast.experiments.scenario import Scenario
from roadcast.experiments.scenery import record_scenery
from roadcast.infrastructure.placement import place_units
from roadcast.sensing.sensors import Sensors
from roadcast.v2x import services as message_services
from roadcast.v2x.app_host import AppHost, Deployment
from roadcast.v2x.behaviour import App, Context, Service, refuse_misspelt_callbacks
from roadcast.v2x.stack import V2X


class Simulation(Model):
    """The live model. SUMO runs from `start` to `close`, or within `with`; in between, call `step` while `running`.

    After a step, the clock and the agents show the moment at which that step's decisions were taken.
    """

    sim: Context
    """What behaviours can reach, once started."""

    @collection_paused()
    def __init__(self, scenario: Scenario, apps: Sequence[type[App]] = (), services: Sequence[Service] = ()) -> None:
        if not isinstance(scenario, Scenario):
            raise InputError(f"a Scenario is needed, as from Scenario.load({scenario!r})")
        self._resolved = resolve(scenario)
        super().__init__(self._resolved.clock, scenario.seed)
        self.settings = self._resolved.scenario
        self.network, self.fleet, self.draws = self._resolved.network, Fleet(), Draws(scenario.seed)
        self.world = World(self.clock, self.fleet, self.network, self.draws, scenario.sensors.range_m)
        for number, event in enumerate(scenario.events):
            try:
                self.world.add(event)
            except InputError as error:
                raise InputError(f"events.{number}: {error}") from None
        self._sites = place_units(scenario.roadside, self.network, self._resolved.buildings)
        for app in apps:
            if not (isinstance(app, type) and issubclass(app, App)):
                raise InputError(f"apps takes App classes, as each station gets an instance of its own, not {app!r}")
        named_apps, named_services = load_behaviours(scenario.apps)
        self._deployments = [*named_apps, *(Deployment(app, app) for app in apps)]
        self._own_services = [*named_services, *services]
        for behaviour in (*(each.app for each in self._deployments), *map(type, self._own_services)):
            refuse_misspelt_callbacks(behaviour)
        self.services: list[Service] = []
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        if not self.phases:
            self.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @collection_paused()
    def start(self, folder: Path | None = None, recorder: Recorder | None = None) -> Self:
        """Start SUMO. Files go to `folder`, or to one that is removed on `close`; tables go to `recorder`."""
        try:
            folder = folder or Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="roadcast-")))
            self._assemble(folder, recorder or Discard())
        except BaseException:
            self.close()
            raise
        return self

    def step(self) -> None:
        if not self.phases:
            raise RuntimeError("the simulation is not running: use `with Simulation(scenario) as model:`")
        with self._sumo_errors():
            super().step()

    def close(self) -> None:
        """Finish the services and stop SUMO. The metrics are complete after this."""
        self.phases, self.running = [], False
        self._cleanup.close()

    def metrics(self) -> dict[str, float | None]:
        metrics = {**self._coupler.metrics(), **self.sim.v2x.metrics()}
        for service in self.services:
            metrics |= service.metrics()
        return metrics

    def own_metric_names(self) -> list[str]:
        """The metrics that come from the user's apps and services."""
        own = [service for service in self.services if service in self._own_services or isinstance(service, AppHost)]
        return [name for service in own for name in service.metrics()]

    def _assemble(self, folder: Path, recorder: Recorder) -> None:
        scenario, clock, fleet, world = self.settings, self.clock, self.fleet, self.world
        network, buildings, draws = self.network, self._resolved.buildings, self.draws
        launch = plan_launch(
            self._resolved.options,
            scenario.sumo.args,
            folder / "sumo",
            clock,
            scenario.seed,
            scenario.events,
            scenario.passive,
            scenario.violations.any,
        )
        self.sumo = connect(scenario.sumo, launch.options, launch.folder / "console.log")
        self._cleanup.callback(self.sumo.close)
        arbiter = Arbiter(clock, fleet, recorder)
        self._coupler = coupler = Coupler(
            self.sumo,
            launch,
            clock,
            fleet,
            network,
            world,
            arbiter,
            draws,
            recorder,
            scenario.fleet,
            scenario.sumo.wreck_s,
            scenario.passive,
        )
        self._cleanup.callback(coupler.close)
        built_in_sensors = Sensors(scenario.sensors, clock, fleet, world, network, buildings, draws)
        carla = None
        if scenario.carla.host:
            from roadcast.experiments.carla import Carla

            carla = Carla(self, coupler, arbiter, built_in_sensors, recorder, folder, self._cleanup)
        sensors = carla.perception if carla else built_in_sensors
        delay_s = scenario.roadside.backhaul_delay_s
        v2x = V2X(scenario.radio, clock, fleet, draws, recorder, buildings, delay_s, network=network, folder=folder)
        self._cleanup.callback(v2x.close)
        self.sim = Context(self, clock, draws, network, fleet, sensors, coupler.navigator, v2x, arbiter, recorder)
        record_scenery(recorder, network, buildings, self._sites, world.events)

        self.services = [*self._choose_services(folder), *([carla] if carla else [])]
        for service in self.services:
            service.start(self.sim)
            self._cleanup.callback(service.finish, self.sim)
        self._cleanup.callback(coupler.catch_up)
        add_roadside_units(fleet, self._sites, scenario.roadside.sensors)
        with self._sumo_errors():
            coupler.adopt()
        self.phases = [
            *(coupler.read, world.update, sensors.update, v2x.deliver, self._behave, coupler.send),
            *(v2x.launch, coupler.advance, fleet.end_step),
        ]
        if carla:
            carla.join(self.phases)

    def _choose_services(self, folder: Path) -> list[Service]:
        scenario = self.settings
        built_in = [
            Measures(scenario.record, self.world, scenario.sensors.impaired_below),
            Conflicts(scenario.record.conflict_ttc_s),
            Breakdowns(scenario.faults, self.world),
            *message_services.built_in(scenario.radio),
            *awareness.built_in(scenario, self.world, self._resolved.options),
            *monitoring.built_in(scenario, self.world, folder),
            *vehicle_services.built_in(scenario.decisions, folder),
            *junction_safety.built_in(scenario, self.world, self.network, self.sumo),
        ]
        own = {service.name: service for service in self._own_services if service.name}
        chosen = [own.get(service.name, service) for service in built_in]
        chosen += [service for service in self._own_services if service not in chosen]
        return [Population(), *chosen, *([AppHost(self._deployments)] if self._deployments else [])]

    def _behave(self) -> None:
        sim, fleet = self.sim, self.fleet
        entered = fleet.entered[fleet.alive[fleet.entered]]
        for service in self.services:
            if len(fleet.left):
                service.on_leave(sim, fleet.left)
            if len(entered):
                service.on_enter(sim, entered)
            service.step(sim)
        sim.stations.clear()

    @contextmanager
    def _sumo_errors(self) -> Iterator[None]:
        try:
            yield
        except self.sumo.failures as error:
            raise self.sumo.explain(error) from error
