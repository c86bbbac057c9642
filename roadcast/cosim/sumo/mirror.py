"""Keeps the fleet's rows in step with SUMO's vehicles and persons."""

from itertools import chain, compress

import numpy as np

from roadcast.base.arrays import Floats, Ints, Rows, kernel
from roadcast.cosim.clock import Clock
from roadcast.cosim.fleet import Fleet, Kind
from roadcast.cosim.navigation import Progress
from roadcast.cosim.sumo.connection import Connection
from roadcast.maps.network import Network

INVALID = -1e9  # SUMO reports -1073741824 for what it does not know
_SLOW_COLUMNS_MS = 1000
_STOPPED, _PARKED = 1, 2
_NOT_MOTOR_VEHICLES = {
    **dict.fromkeys(("bicycle", "scooter"), Kind.BICYCLE),
    **dict.fromkeys(("pedestrian", "wheelchair"), Kind.PERSON),
    **dict.fromkeys(("tram", "rail", "rail_urban", "rail_electric", "rail_fast", "subway", "cable_car"), Kind.OTHER),
    **dict.fromkeys(("ship", "aircraft", "drone", "container"), Kind.OTHER),
}


@kernel
def _store(rows: Ints, front: Floats, compass: Floats, speeds: Floats, dt: float, columns: tuple[Floats, ...]) -> None:
    """SUMO gives the front bumper and degrees clockwise from north; the fleet holds the centre and radians."""
    x, y, heading, speed, acceleration, odometer, length = columns
    for i, row in enumerate(rows):
        heading[row] = np.radians((450.0 - compass[i]) % 360.0)
        x[row] = front[2 * i] - 0.5 * length[row] * np.cos(heading[row])
        y[row] = front[2 * i + 1] - 0.5 * length[row] * np.sin(heading[row])
        acceleration[row] = (speeds[i] - speed[row]) / dt
        speed[row] = speeds[i]
        odometer[row] += speeds[i] * dt


class Mirror:
    def __init__(self, sumo: Connection, clock: Clock, fleet: Fleet, network: Network) -> None:
        self._sumo, self._clock, self._fleet, self._network = sumo, clock, fleet, network
        self.vehicles: dict[str, int] = {}
        """The row of each of SUMO's vehicles."""
        self.persons: dict[str, int] = {}
        self.props: set[str] = set()
        """SUMO vehicles that events put on the road. They are not traffic, and get no row from here."""
        self.departed = self.arrived = self.teleports = 0
        """How many vehicles did so in the last step."""
        self.left: list[int] = []
        """The rows of the vehicles that have left since the last `read` began."""
        self._parked: set[str] = set()
        self._teleporting: set[str] = set()
        self._driving: tuple[list[str], Rows] | None = None

    def adopt(self) -> None:
        """Give rows to those who are there from the start, as after `--load-state`; they never depart."""
        api = self._sumo.api
        self._teleporting.update(api.vehicle.getTeleportingIDList())
        for name in dict.fromkeys([*api.vehicle.getIDList(), *sorted(self._teleporting)]):
            self._add_vehicle(name)
            if api.vehicle.getStopState(name) & _PARKED:
                self._parked.add(name)
        for name in api.person.getIDList():
            self._add_person(name)
        self._read_vehicles([])
        self._read_persons()

    def read(self) -> None:
        simulation, self.left = self._sumo.api.simulation, []
        departed = [name for name in simulation.getDepartedIDList() if name not in self.props]
        arrived = set(simulation.getArrivedIDList())
        self.departed = len(departed)
        self.arrived = sum(name in self.vehicles or name in departed for name in arrived)
        for name in sorted(arrived):
            self._retire(name)
        for name in departed:
            if name not in arrived and name not in self.vehicles:
                self._add_vehicle(name)

        jumped = simulation.getStartingTeleportIDList()
        self.teleports = len(jumped)
        back: list[str] = []
        for absent, going, coming in (
            (self._teleporting, jumped, simulation.getEndingTeleportIDList()),
            (self._parked, simulation.getParkingStartingVehiclesIDList(), simulation.getParkingEndingVehiclesIDList()),
        ):
            if going or coming:
                absent.update(name for name in going if name in self.vehicles)
                absent.difference_update(coming)
                back += coming
                self._driving = None
        self._read_vehicles(back)

        gone = simulation.getArrivedPersonIDList()
        for name in gone:
            if name in self.persons:
                self._fleet.retire(self.persons.pop(name))
        for name in simulation.getDepartedPersonIDList():
            if name not in gone and name not in self.persons:
                self._add_person(name)
        self._read_persons()

    def remove(self, name: str) -> None:
        """Take a vehicle out of SUMO and the fleet."""
        self._sumo.unwatch(name)
        self._sumo.api.vehicle.remove(name)
        self._retire(name)

    def progress(self, row: int) -> Progress:
        vehicle, name = self._sumo.api.vehicle, self._fleet.ids[row]
        if self.vehicles.get(name) != row:
            return Progress([], 0.0)
        route = vehicle.getRoute(name)[max(vehicle.getRouteIndex(name), 0) :]
        edges = [self._network.edge_number[edge] for edge in route]
        along_m = vehicle.getLanePosition(name)
        if along_m < INVALID:
            along_m = 0.0
        elif vehicle.getRoadID(name).startswith(":"):
            along_m = self._network.length[edges[0]]
        return Progress(edges, float(along_m))

    def planned_stops(self, row: int) -> list[int]:
        api = self._sumo.api
        edges = [api.lane.getEdgeID(stop.lane) for stop in api.vehicle.getStops(self._fleet.ids[row])]
        return [self._network.edge_number[edge] for edge in edges if edge in self._network.edge_number]

    def vehicle_class(self, row: int) -> str:
        return str(self._sumo.api.vehicle.getVehicleClass(self._fleet.ids[row]))

    def _add_vehicle(self, name: str) -> None:
        vehicle, fleet = self._sumo.api.vehicle, self._fleet
        row = fleet.add(name, _NOT_MOTOR_VEHICLES.get(vehicle.getVehicleClass(name), Kind.MOTOR_VEHICLE))
        fleet.length[row], fleet.width[row] = vehicle.getLength(name), vehicle.getWidth(name)
        self._sumo.watch("vehicle", name)
        self.vehicles[name], self._driving = row, None

    def _add_person(self, name: str) -> None:
        row = self.persons[name] = self._fleet.add(name, Kind.PERSON)
        self._fleet.length[row] = self._sumo.api.person.getLength(name)
        self._fleet.width[row] = self._sumo.api.person.getWidth(name)
        self._sumo.watch("person", name)

    def _retire(self, name: str) -> None:
        if name in self.vehicles:
            self.left.append(self.vehicles.pop(name))
            self._fleet.retire(self.left[-1])
            self._parked.discard(name)
            self._teleporting.discard(name)
            self._driving = None

    def _read_vehicles(self, back: list[str]) -> None:
        fleet = self._fleet
        if self._driving is None:
            driving = self.vehicles
            if absent := self._parked | self._teleporting:
                rows = np.array([self.vehicles[name] for name in absent])
                fleet.on_road[rows], fleet.speed[rows], fleet.acceleration[rows] = False, 0.0, 0.0
                driving = {name: row for name, row in driving.items() if name not in absent}
            self._driving = list(driving), np.fromiter(driving.values(), np.int64, len(driving))
        names, rows = self._driving
        # Nothing is derived across a jump, even one that began and ended within the step.
        fleet.on_road[[self.vehicles[name] for name in back if name in self.vehicles]] = False
        fresh = ~fleet.on_road[rows]
        period = max(_SLOW_COLUMNS_MS // self._clock.step_ms, 1)
        due = fresh | (fleet.serial[rows] % period == self._clock.tick % period)
        speed = np.fromiter(self._sumo.read("vehicle", "getSpeed", names), np.float64, len(names))
        # One that stands can only have changed lane, so its pose counts as a slow column.
        moved = due | (speed != 0) | (fleet.speed[rows] != 0) | (fleet.acceleration[rows] != 0)
        self._read_poses("vehicle", list(compress(names, moved.tolist())), rows[moved], speed[moved])
        self._read_slow_columns(rows[due])

    def _read_slow_columns(self, rows: Rows) -> None:
        fleet, number = self._fleet, self._network.edge_number.get
        roads = self._sumo.read("vehicle", "getRoadID", fleet.names(rows))
        fleet.edge[rows] = np.fromiter(map(number, roads, fleet.edge[rows].tolist()), np.int64, len(rows))
        fleet.at_stop[rows] = False
        halted = rows[fleet.speed[rows] < 0.1]
        states = np.fromiter(self._sumo.read("vehicle", "getStopState", fleet.names(halted)), np.int64, len(halted))
        # A vehicle that we hold in its lane is at a SUMO stop too, but not at a planned one.
        fleet.at_stop[halted] = (states & _STOPPED > 0) & ~fleet["held"][halted]

    def _read_persons(self) -> None:
        if self.persons:
            names = list(self.persons)
            rides = self._sumo.read("person", "getVehicle", names)
            walking = [name for name, ride in zip(names, rides, strict=True) if not ride]
            self._fleet.on_road[[self.persons[name] for name in set(names).difference(walking)]] = False
            speed = np.fromiter(self._sumo.read("person", "getSpeed", walking), np.float64, len(walking))
            self._read_poses("person", walking, np.array([self.persons[name] for name in walking], np.int64), speed)

    def _read_poses(self, domain: str, names: list[str], rows: Rows, speed: Floats) -> None:
        fleet, read, count = self._fleet, self._sumo.read, len(names)
        front = np.fromiter(chain.from_iterable(read(domain, "getPosition", names)), np.float64, 2 * count)
        compass = np.fromiter(read(domain, "getAngle", names), np.float64, count)
        valid = (front[::2] > INVALID) & (speed > INVALID)
        if not valid.all():
            fleet.on_road[rows[~valid]], fleet.speed[rows[~valid]] = False, 0.0
            rows, front, compass, speed = rows[valid], front[valid.repeat(2)], compass[valid], speed[valid]
        fresh = rows[~fleet.on_road[rows]]
        driven = fleet.odometer[fresh]
        columns = (fleet.x, fleet.y, fleet.heading, fleet.speed, fleet.acceleration, fleet.odometer, fleet.length)
        _store(rows, front, compass, speed, self._clock.dt, columns)
        if len(fresh):
            fleet.on_road[fresh], fleet.acceleration[fresh], fleet.odometer[fresh] = True, 0.0, driven
