"""Keeps the fleet's rows in step with SUMO's vehicles and persons."""

from roadcast.cosim.clock import Clock
from roadcast.cosim.fleet import Fleet, Kind
from roadcast.cosim.navigation import Progress
from roadcast.cosim.sumo.connection import INVALID, Connection
from roadcast.cosim.sumo.poses import PARKED, Poses, Roster
from roadcast.maps.network import Network

_NOT_MOTOR_VEHICLES = {
    **dict.fromkeys(("bicycle", "scooter"), Kind.BICYCLE),
    **dict.fromkeys(("pedestrian", "wheelchair"), Kind.PERSON),
    **dict.fromkeys(("tram", "rail", "rail_urban", "rail_electric", "rail_fast", "subway", "cable_car"), Kind.OTHER),
    **dict.fromkeys(("ship", "aircraft", "drone", "container"), Kind.OTHER),
}


class Mirror:
    def __init__(self, sumo: Connection, clock: Clock, fleet: Fleet, network: Network) -> None:
        self._sumo, self._fleet, self._network = sumo, fleet, network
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
        self._driving = Roster()
        self._poses = Poses(sumo, clock, fleet, network)

    def adopt(self) -> None:
        """Give rows to those who are there from the start, as after `--load-state`; they never depart."""
        api = self._sumo.api
        self._teleporting.update(api.vehicle.getTeleportingIDList())
        for name in dict.fromkeys([*api.vehicle.getIDList(), *sorted(self._teleporting)]):
            self._add_vehicle(name)
            if api.vehicle.getStopState(name) & PARKED:
                self._parked.add(name)
            self._place(name)
        for name in api.person.getIDList():
            self._add_person(name)
        self._read_poses()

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
        for absent, going, coming in (
            (self._teleporting, jumped, simulation.getEndingTeleportIDList()),
            (self._parked, simulation.getParkingStartingVehiclesIDList(), simulation.getParkingEndingVehiclesIDList()),
        ):
            absent.update(name for name in going if name in self.vehicles)
            absent.difference_update(coming)
            for name in (*going, *coming):
                self._place(name)

        gone = simulation.getArrivedPersonIDList()
        for name in gone:
            if name in self.persons:
                self._fleet.retire(self.persons.pop(name))
        for name in simulation.getDepartedPersonIDList():
            if name not in gone and name not in self.persons:
                self._add_person(name)
        self._read_poses()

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
        self.vehicles[name] = row
        self._driving.set(name, row)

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
            self._driving.set(name, None)

    def _place(self, name: str) -> None:
        """A vehicle has left the road or come back. Nothing is derived across a jump, even one within a step."""
        if name in self.vehicles:
            fleet, row = self._fleet, self.vehicles[name]
            fleet.on_road[row], fleet.speed[row], fleet.acceleration[row] = False, 0.0, 0.0
            self._driving.set(name, None if name in self._parked or name in self._teleporting else row)

    def _read_poses(self) -> None:
        self._poses.read_vehicles(self._driving)
        if self.persons:
            self._poses.read_persons(self.persons)
