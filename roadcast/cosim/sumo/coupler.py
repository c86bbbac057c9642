"""SUMO in lockstep: read it, command it, advance it."""

import contextlib
from pathlib import Path

from roadcast.base.draws import Draws
from roadcast.base.errors import SumoError
from roadcast.cosim.arbiter import Arbiter, Command
from roadcast.cosim.clock import Clock, to_ms
from roadcast.cosim.equipment import FleetSettings, equip
from roadcast.cosim.fleet import Fleet
from roadcast.cosim.navigation import Navigator
from roadcast.cosim.recorder import Recorder
from roadcast.cosim.sumo.blindness import Blindness
from roadcast.cosim.sumo.collisions import Collisions
from roadcast.cosim.sumo.connection import Connection
from roadcast.cosim.sumo.delays import Delays
from roadcast.cosim.sumo.detours import Detours
from roadcast.cosim.sumo.driving import Driving
from roadcast.cosim.sumo.mirror import Mirror
from roadcast.cosim.sumo.obstacles import Obstacles
from roadcast.cosim.sumo.options import Launch
from roadcast.cosim.sumo.stops import Stops
from roadcast.cosim.sumo.styles import Styles
from roadcast.cosim.sumo.trips import Trips
from roadcast.cosim.world import World
from roadcast.maps.network import Network

_TRIPS_PERIOD_S = 10.0


class Coupler:
    def __init__(
        self,
        sumo: Connection,
        launch: Launch,
        clock: Clock,
        fleet: Fleet,
        network: Network,
        world: World,
        arbiter: Arbiter,
        draws: Draws,
        recorder: Recorder,
        equipment: FleetSettings,
        wreck_s: float,
        passive: bool,
    ) -> None:
        self._sumo, self._clock, self._fleet, self._world, self._arbiter = sumo, clock, fleet, world, arbiter
        self._draws, self._equipment, self._passive = draws, equipment, passive
        trips = Path(launch.options["tripinfo-output"])
        if not trips.exists():
            raise SumoError(f"SUMO does not write to {trips}. One on another machine must share that folder")
        # A saved state may move the begin time.
        clock.begin_ms = to_ms(sumo.api.simulation.getTime())
        clock.step_ms = to_ms(sumo.api.simulation.getDeltaT())
        fleet.add_column("held", bool, False)
        fleet.add_column("wrecked", bool, False)
        fleet.add_column("driven_outside", bool, False)  # by CARLA, so SUMO gets no commands for it

        mirror = self.mirror = Mirror(sumo, clock, fleet, network)
        self.navigator = Navigator(clock, fleet, network, draws, mirror)
        self._obstacles = Obstacles(sumo, clock, fleet, network, world, mirror.props, recorder)
        self._blindness = Blindness(sumo, clock, fleet, self._obstacles.bodies)
        self._collisions = Collisions(
            sumo, clock, fleet, mirror, self._obstacles.rows, self._blindness.missed_lately, launch, wreck_s, recorder
        )
        self._driving = Driving(
            sumo, clock, fleet, world, arbiter, equipment, Styles(sumo, launch.may_copy_types), passive
        )
        self._delays = Delays(sumo, clock, fleet, self._driving)
        self._stops = Stops(sumo, clock, fleet, network, mirror)
        self._detours = Detours(sumo, clock, fleet, network, arbiter, self.navigator, recorder)
        self._trips = Trips(trips, clock, fleet, mirror.props, recorder)
        self._steps_taken = self._steps_read = 0
        self._counts = dict.fromkeys(("vehicles_departed", "vehicles_arrived", "vehicles_peak", "teleports"), 0)

    def adopt(self) -> None:
        """Read SUMO before the first step."""
        self.mirror.adopt()
        self._settle()

    def advance(self) -> None:
        self._sumo.api.simulationStep()
        self._steps_taken += 1

    def catch_up(self) -> None:
        """Move the clock on to SUMO's time."""
        self._clock.tick = self._steps_taken

    def read(self) -> None:
        """Move the clock on, and read what SUMO's last step changed."""
        if self._steps_read == self._steps_taken:
            return
        self._steps_read = self._steps_taken
        self.catch_up()
        mirror, counts = self.mirror, self._counts
        mirror.read()
        self._collisions.read(self._world.off_road)
        self._delays.read()
        self._settle()
        if self._clock.now_ms > self._clock.warmup_ms:
            counts["vehicles_departed"] += mirror.departed
            counts["vehicles_arrived"] += mirror.arrived
            counts["teleports"] += mirror.teleports
            counts["vehicles_peak"] = max(counts["vehicles_peak"], len(mirror.vehicles))
        self._trips.note(mirror.left)
        if self._clock.every(_TRIPS_PERIOD_S):
            self._trips.read()

    def send(self) -> None:
        """Resolve the step's wishes and carry them out."""
        changed = self._arbiter.resolve()
        self._driving.send()
        if not self._passive:
            self._stops.send()
            self._detours.send(row for row, command in changed if command == Command.AVOID)
            self._blindness.send(self._world.missed)
        self._delays.watch()

    def remove(self, name: str) -> None:
        """Take a vehicle out after `read`, and before the agents' turn."""
        self._trips.note([self.mirror.vehicles[name]])
        self.mirror.remove(name)
        self._arbiter.forget_leavers()

    def close(self) -> None:
        """Stop SUMO, which then writes the trips that are still under way."""
        with contextlib.suppress(*self._sumo.failures):  # if SUMO has died, what it wrote until then is still read
            self.read()
        self._trips.note(self.mirror.vehicles.values())
        self._sumo.close()
        self._trips.read_to_end()

    def metrics(self) -> dict[str, float | None]:
        return {
            **self._counts,
            **self._trips.metrics(),
            "collisions": self._collisions.count,
            "reroutes": self._detours.taken,
            "late_commands": self._arbiter.ignored,
        }

    def _settle(self) -> None:
        self._obstacles.update()
        self._arbiter.forget_leavers()
        if len(self._fleet.entered):
            equip(self._fleet, self._fleet.entered, self._equipment, self._draws)
