"""Puts what events place on the road into SUMO, as standing vehicles that its drivers can brake for or hit."""

import contextlib
from dataclasses import dataclass, field

import numpy as np

from roadcast.cosim.clock import Clock
from roadcast.cosim.events import Crossing, RoadWorks, StoppedVehicle
from roadcast.cosim.fleet import Fleet, Kind
from roadcast.cosim.recorder import TIME, Column, Recorder
from roadcast.cosim.sumo.connection import Connection
from roadcast.cosim.sumo.stops import FOREVER_S
from roadcast.cosim.world import PlacedEvent, World
from roadcast.maps.network import Network
from roadcast.maps.places import Spot

_LORRY_WIDTH_M = 2.5
_KERB_M = 2.0  # how far from the carriageway a crossing starts and ends
_CROSSERS = {"pedestrian": (0.5, 0.5, 1.4), "vehicle": (16.5, _LORRY_WIDTH_M, 3.0)}  # length, width and speed


@dataclass
class _Obstacle:
    event: PlacedEvent
    spot: Spot
    row: int | None = None
    bodies: dict[int, str] = field(default_factory=dict)
    """The SUMO vehicle that stands for it on each lane that it covers."""
    crossed_m: float = 0.0
    over: bool = False


class Obstacles:
    def __init__(
        self,
        sumo: Connection,
        clock: Clock,
        fleet: Fleet,
        network: Network,
        world: World,
        props: set[str],
        recorder: Recorder,
    ) -> None:
        self._sumo, self._clock, self._fleet, self._network = sumo, clock, fleet, network
        self._world, self._props = world, props
        self._obstacles: dict[str, _Obstacle] = {}
        self.rows: dict[str, int] = {}
        """The fleet row that each body on the road belongs to."""
        self._table = recorder.table(
            "obstacles",
            "When the objects of events came and went. One waits for a gap in the traffic, so it may be late.",
            time_s=TIME,
            event=Column(str, "The event's kind, and its place in the scenario's list."),
            change=Column(str, "`placed` or `removed`."),
            x=Column(float, "Map metres."),
            y=Column(float, "Map metres."),
        )

    def bodies(self, row: int) -> list[str]:
        """The SUMO ids that stand for a fleet row."""
        return [body for body, owner in self.rows.items() if owner == row] or [self._fleet.ids[row]]

    def update(self) -> None:
        for event in self._world.events:
            if event.spot is None:
                continue
            obstacle = self._obstacles.setdefault(event.name, _Obstacle(event, event.spot))
            if obstacle.over or self._clock.now < event.settings.start:
                continue
            match event.settings:
                case settings if not settings.is_active(self._clock.now):
                    self._clear(obstacle)
                case StoppedVehicle() as vehicle:
                    self._stand(obstacle, vehicle.length_m, vehicle.connected)
                case RoadWorks(closes_lane=True) as works if self._network.car_lanes[event.spot.edge] > 1:
                    self._stand(obstacle, works.length_m, connected=False)
                case Crossing() as crossing:
                    self._cross(obstacle, crossing)

    def _stand(self, obstacle: _Obstacle, length_m: float, connected: bool) -> None:
        vehicle, lane = self._sumo.api.vehicle, obstacle.spot.lane
        length_m = min(length_m, float(self._network.length[obstacle.spot.edge]))
        if not obstacle.bodies:
            self._add_body(obstacle, lane, length_m)
        elif obstacle.row is None and obstacle.bodies[lane] in self._sumo.api.simulation.getDepartedIDList():
            # SUMO has inserted it, which it does once the traffic behind can stop in time.
            front = vehicle.getLanePosition(obstacle.bodies[lane])
            x, y, heading = self._lane_pose(obstacle.spot.edge, lane, front - length_m / 2)
            row = self._enter(obstacle, Kind.OTHER, (x, y, heading), length_m, _LORRY_WIDTH_M)
            self._fleet.connected[row] = connected
            self.rows[obstacle.bodies[lane]] = row

    def _cross(self, obstacle: _Obstacle, crossing: Crossing) -> None:
        length, width, usual_speed = _CROSSERS[crossing.who]
        edge, along_m, _ = obstacle.spot
        lanes = self._network.net.getEdge(self._network.edge_ids[edge]).getLanes()
        poses = np.array([self._lane_pose(edge, lane, along_m) for lane in range(len(lanes))])
        road = poses[0, 2]
        across = np.array([-np.sin(road), np.cos(road)])
        middle = (poses[:, :2] - poses[0, :2]) @ across
        half = np.array([lane.getWidth() for lane in lanes]) / 2
        near, far = middle - half, middle + half
        front = near.min() - _KERB_M + obstacle.crossed_m
        if obstacle.row is None:
            x, y = poses[0, :2] + across * (front - length / 2)
            kind = Kind.PERSON if crossing.who == "pedestrian" else Kind.OTHER
            self._enter(obstacle, kind, (x, y, (road + np.pi / 2) % (2 * np.pi)), length, width)
        assert obstacle.row is not None

        stride = (crossing.speed or usual_speed) * self._clock.dt
        for lane in np.argsort(near).tolist():
            covered = near[lane] < front + stride and front - length < far[lane]
            if covered and lane not in obstacle.bodies:
                if self._traffic_within(poses[lane], half[lane], crossing.accepted_gap_s):
                    stride = max(near[lane] - front, 0.0)
                    break
                self.rows[self._add_body(obstacle, lane, width, at_once=True)] = obstacle.row
            elif not covered and lane in obstacle.bodies:
                self._remove_body(obstacle.bodies.pop(lane))
        obstacle.crossed_m += stride
        self._fleet.x[obstacle.row], self._fleet.y[obstacle.row] = poses[0, :2] + across * (front + stride - length / 2)
        self._fleet.speed[obstacle.row] = stride / self._clock.dt
        if front - length > far.max() + _KERB_M:
            self._clear(obstacle)

    def _traffic_within(self, pose: np.ndarray, half_width: float, gap_s: float) -> bool:
        """Whether a vehicle is at this point of a lane, or will be within the gap."""
        fleet, (x, y, heading) = self._fleet, pose
        before = (x - fleet.x) * np.cos(heading) + (y - fleet.y) * np.sin(heading)
        aside = (y - fleet.y) * np.cos(heading) - (x - fleet.x) * np.sin(heading)
        room = fleet.length / 2 + _KERB_M
        coming = (np.abs(aside) < half_width) & (before > -room) & (before < room + fleet.speed * gap_s)
        return bool((coming & fleet.on_road & (fleet.kind <= Kind.BICYCLE)).any())

    def _front(self, spot: Spot, length_m: float) -> float:
        return float(np.clip(spot.along_m + length_m / 2, length_m, self._network.length[spot.edge]))

    def _lane_pose(self, edge: int, lane: int, along_m: float) -> tuple[float, float, float]:
        x, y = self._sumo.api.simulation.convert2D(self._network.edge_ids[edge], along_m, lane)
        return x, y, float(self._network.pose([edge], [along_m])[2][0])

    def _add_body(self, obstacle: _Obstacle, lane: int, length_m: float, at_once: bool = False) -> str:
        api, edge = self._sumo.api, self._network.edge_ids[obstacle.spot.edge]
        body, front = f"{obstacle.event.name}.{lane}", self._front(obstacle.spot, length_m)
        api.vehicletype.copy("DEFAULT_VEHTYPE", body)
        api.vehicletype.setVehicleClass(body, "ignoring")
        api.vehicletype.setLength(body, length_m)
        api.vehicletype.setWidth(body, _LORRY_WIDTH_M)
        api.vehicletype.setMinGap(body, 0)
        api.vehicletype.setShapeClass(body, "truck")
        api.route.add(body, [edge])
        api.vehicle.add(body, body, body, departLane=str(lane), departPos=str(front), departSpeed="0")
        if at_once:
            api.vehicle.moveTo(body, f"{edge}_{lane}", front)  # before the stop is set, or libsumo crashes
        api.vehicle.setStop(body, edge, front, lane, FOREVER_S)
        api.vehicle.setLaneChangeMode(body, 0)
        self._props.add(body)
        obstacle.bodies[lane] = body
        return body

    def _remove_body(self, body: str) -> None:
        self.rows.pop(body, None)
        with contextlib.suppress(*self._sumo.refused):  # the map's own collision action may have removed it
            self._sumo.api.vehicle.remove(body)

    def _enter(
        self, obstacle: _Obstacle, kind: Kind, pose: tuple[float, float, float], length: float, width: float
    ) -> int:
        fleet = self._fleet
        row = obstacle.row = fleet.add(obstacle.event.name, kind)
        fleet.x[row], fleet.y[row], fleet.heading[row] = pose
        fleet.length[row], fleet.width[row], fleet.edge[row] = length, width, obstacle.spot.edge
        fleet.on_road[row] = True
        self._record(row, "placed")
        return row

    def _clear(self, obstacle: _Obstacle) -> None:
        for body in obstacle.bodies.values():
            self._remove_body(body)
        if obstacle.row is not None:
            self._record(obstacle.row, "removed")
            self._fleet.retire(obstacle.row)
        obstacle.over = True

    def _record(self, row: int, change: str) -> None:
        fleet = self._fleet
        self._table.add(time_s=self._clock.now, event=fleet.ids[row], change=change, x=fleet.x[row], y=fleet.y[row])
