"""One tick of CARLA for each step of SUMO."""

from pathlib import Path

import numpy as np

from roadcast.base.arrays import Rows
from roadcast.cosim.arbiter import Arbiter
from roadcast.cosim.carla.doubles import Doubles
from roadcast.cosim.carla.driven import Driven
from roadcast.cosim.carla.journal import Journal
from roadcast.cosim.carla.link import Link
from roadcast.cosim.carla.maps import Alignment, align, refuse_misfit, to_opendrive
from roadcast.cosim.carla.orders import Model, Order, Outcome
from roadcast.cosim.carla.rigs import Rigs
from roadcast.cosim.carla.settings import CarlaSettings
from roadcast.cosim.carla.signals import Signals
from roadcast.cosim.carla.sky import Sky
from roadcast.cosim.carla.spectator import Spectator
from roadcast.cosim.carla.terrain import Terrain
from roadcast.cosim.clock import Clock
from roadcast.cosim.fleet import Fleet
from roadcast.cosim.recorder import Recorder
from roadcast.cosim.sumo.connection import Connection
from roadcast.cosim.sumo.coupler import Coupler
from roadcast.cosim.world import World
from roadcast.maps.network import Network


def open_world(link: Link, settings: CarlaSettings, network: Network) -> Alignment:
    """Connect, load the world that the settings ask for, and refuse it unless it has the network's roads."""
    link.connect()
    if settings.world.lower() == "generate":
        link.load("generate", to_opendrive(network))
    elif settings.world.lower() != "current":
        link.load("load_town", settings.world)
    name, opendrive = link.load("read_map")
    alignment = align(link, network, opendrive)
    refuse_misfit(alignment, settings.alignment_m, name)
    return alignment


class Bridge:
    def __init__(
        self,
        settings: CarlaSettings,
        link: Link,
        sumo: Connection,
        coupler: Coupler,
        clock: Clock,
        fleet: Fleet,
        network: Network,
        world: World,
        arbiter: Arbiter,
        recorder: Recorder,
        folder: Path,
        passive: bool,
    ) -> None:
        self._settings, self.link, self._fleet = settings, link, fleet
        self.alignment = open_world(link, settings, network)
        link.take_over(clock.dt, any(rig.camera for rig in settings.sensors) or bool(settings.view.follow))
        if settings.weather:
            link.call("use_weather", settings.weather)
        models = link.load("survey")
        self._signals = Signals(sumo, link.call("find_signals"))
        if self._signals.links:
            link.call("freeze_signals")

        self.frame = frame = self.alignment.frame
        self.terrain = terrain = Terrain(sumo, coupler.mirror, fleet, network)
        self._journal = journal = Journal(clock, recorder)
        self._doubles = Doubles(settings, sumo, coupler.mirror, fleet, frame, terrain, models, journal)
        self._driven = Driven(settings.driven, sumo, coupler, clock, fleet, network, arbiter, frame, journal, passive)
        self.rigs = Rigs(settings.sensors, clock, fleet, network, frame, terrain, self._model_of, journal, folder)
        self._sky = Sky(clock, fleet, world, settings.sun_offset_deg)
        self.spectator = Spectator(settings.view, clock, fleet, frame, terrain)
        self.order = Order()
        """What the next tick will carry out. Overlays are added to it."""
        self.frame_number = 0
        """CARLA's number for the present step."""

    def exchange(self) -> None:
        """After SUMO is read: show CARLA this moment, tick, and take back its sensors' data and its own vehicles."""
        order, self.order = self.order, Order()
        self._driven.claim_rows()
        self.rigs.hand_out(order)
        self.spectator.choose()
        of_interest = self._of_interest()
        self._sky.fill(order, of_interest)
        self._doubles.fill(order, of_interest, self._sky.gloomy)
        for part in (self.rigs, self._signals, self._driven, self.spectator):
            part.fill(order)
        self.spectator.keep_pace()
        outcome: Outcome = self.link.call("step", order, self._settings.frame_timeout_s)
        self.frame_number = outcome.frame
        if outcome.late:
            self._journal.note("tick_late")
        self._doubles.take(outcome)
        self._driven.take(outcome)
        self.rigs.take(outcome)

    def send(self) -> None:
        """After the step's wishes are resolved, and before SUMO advances."""
        self._driven.send(self.frame_number)

    def close(self) -> None:
        self._driven.close()
        self.rigs.close()

    def metrics(self) -> dict[str, float | None]:
        counts = self._journal.counts
        return {
            "carla_alignment_m": self.alignment.distance_m,
            "carla_mirrored_peak": self._doubles.peak,
            "carla_length_error_m": self._doubles.length_error_m,
            "carla_signals": sum(map(len, self._signals.links.values())),
            "carla_driven_vehicles": counts["joined"],
            "carla_sensor_carriers": counts["sensors_given"],
            "carla_frames_dropped": counts["frame_dropped"],
            "carla_spawns_failed": counts["spawn_failed"],
            "carla_ticks_late": counts["tick_late"],
        }

    def _model_of(self, row: int) -> Model:
        return (self._driven if self._fleet["driven_outside"][row] else self._doubles).model(row)

    def _of_interest(self) -> Rows:
        chosen = self._fleet["driven_outside"].copy()
        chosen[[carrier.row for carrier in self.rigs.carriers.values()]] = True
        if self.spectator.row is not None:
            chosen[self.spectator.row] = True
        return np.flatnonzero(chosen & self._fleet.on_road)
