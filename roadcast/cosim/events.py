"""What can happen in the world, as a scenario describes it. Every default here is our assumption."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from roadcast.base.settings import NonNegative, Positive, Settings, Share
from roadcast.maps.places import Place


class Event(Settings):
    kind: str
    start: NonNegative = 0.0
    """Seconds from the map's begin time."""
    end: Positive | None = None
    """When it is over; by default it lasts to the end of the run."""
    place: Place | None = None
    """Where it happens; by default on the whole map."""
    dropped: bool = False
    """It was added in the viewer after SUMO had started, so it has no say in SUMO's start options."""

    limits_sight: ClassVar[bool] = False

    @model_validator(mode="after")
    def _ends_after_it_starts(self) -> Self:
        if self.end is not None and self.end <= self.start:
            raise ValueError(f"the event ends at {self.end:g} s, which is not after its start at {self.start:g} s")
        return self

    def is_active(self, now: float) -> bool:
        return self.start <= now and (self.end is None or now < self.end)


class Glare(Event):
    """Low sun. It shortens the range of sensors that face it, and nothing on board says so."""

    kind: Literal["glare"] = "glare"
    sun_azimuth_deg: Annotated[float, Field(ge=0, le=360)] = 90.0
    """Where the sun stands, clockwise from north: 90 is east."""
    strength: Share = 0.8
    """The share of their range that sensors lose when they face the sun. A driver's eyes lose half as much."""
    spread_deg: Annotated[float, Field(gt=0, le=90)] = 25.0
    """The loss is full within this angle of the sun, and fades to nothing at twice the angle."""

    limits_sight = True


class Darkness(Event):
    kind: Literal["darkness"] = "darkness"
    strength: Share = 0.5
    """The share of their range that sensors lose."""
    visibility_m: Positive = 100.0
    """How far a driver sees by the headlights."""

    limits_sight = True


class Fog(Event):
    kind: Literal["fog"] = "fog"
    visibility_m: Positive = 60.0
    """Neither drivers nor sensors see farther."""

    limits_sight = True


class Ice(Event):
    kind: Literal["ice"] = "ice"
    grip: Annotated[float, Field(ge=0.02, le=1)] = 0.2
    """The friction coefficient. No vehicle brakes or accelerates harder than this times 9.81 m/s2."""


class SensorFault(Event):
    kind: Literal["sensor_fault"] = "sensor_fault"
    share: Share = 1.0
    """The share of vehicles that it strikes while they are in the place."""
    strength: Share = 0.8
    """The share of their range that the sensors lose."""
    silent: bool = False
    """Whether the sensors' self-test misses it."""

    limits_sight = True


class Obstruction(Event):
    """An event that puts something on the road."""

    place: Place
    """Where it stands."""


class RoadWorks(Obstruction):
    """A speed limit and a cluttered view throughout the place, and a barrier on one lane."""

    kind: Literal["road_works"] = "road_works"
    speed_limit: Positive = 16.7
    """In m/s."""
    strength: Share = 0.4
    """The share of their range that sensors lose."""
    closes_lane: bool = True
    """Whether a barrier stands on the place's lane. It is left out where that is the only lane."""
    length_m: Positive = 50.0
    """The barrier's length."""

    limits_sight = True


class StoppedVehicle(Obstruction):
    """It appears at the first gap in which the traffic behind can stop, and is taken away at the end."""

    kind: Literal["stopped_vehicle"] = "stopped_vehicle"
    length_m: Positive = 16.5
    """The default is an articulated lorry."""
    connected: bool = False
    """Whether it has a radio, and so warns others."""


class Crossing(Obstruction):
    """A vehicle or a pedestrian crosses the carriageway from right to left, once."""

    kind: Literal["crossing"] = "crossing"
    who: Literal["pedestrian", "vehicle"] = "pedestrian"
    """A pedestrian, or an articulated lorry."""
    speed: Positive | None = None
    """In m/s; by default 1.4 for a pedestrian and 3 for a vehicle."""
    accepted_gap_s: NonNegative = 3.0
    """It enters a lane once no vehicle on it is nearer than this."""


class VehicleFault(Event):
    """Strikes a vehicle once, while it is in the place. The fault then travels with the vehicle."""

    share: Share = 0.05
    """The share of motor vehicles that it strikes."""
    vehicles: tuple[str, ...] = ()
    """SUMO's ids of the vehicles that it strikes, in place of a share."""
    within_s: NonNegative = 30.0
    """It strikes at a random moment within this time after the vehicle is first in the place."""


class PartFault(VehicleFault):
    """The part is weak at first. Then it fails, or recovers."""

    weak_s: NonNegative = 30.0
    """The mean of the exponentially distributed time for which it is weak."""
    fails: Share = 0.7
    """The chance that it then fails."""


class BrakeFault(PartFault):
    """Weak brakes have half their strength, and failed ones a tenth."""

    kind: Literal["brake_fault"] = "brake_fault"


class SteeringFault(PartFault):
    """Weak steering still holds the lane. Once it has failed, a vehicle that drives on runs off the road."""

    kind: Literal["steering_fault"] = "steering_fault"
    holds_lane_s: Positive = 6.0
    """How far it gets: half to one and a half times the distance of this time, at its speed when the steering fails."""


class EnergyLoss(VehicleFault):
    """A battery or tank loses most of its content. A vehicle that runs out rolls to a halt in its lane."""

    kind: Literal["energy_loss"] = "energy_loss"
    range_left_m: Positive = 1500.0
    """The range that is left is drawn evenly from a fifth of this up to this."""


class UnitOutage(Event):
    """Road-side units neither send, receive nor sense."""

    kind: Literal["unit_outage"] = "unit_outage"
    units: tuple[str, ...] = ()
    """Their names; by default all units in the place."""


AnyEvent = Annotated[
    Glare
    | Darkness
    | Fog
    | Ice
    | SensorFault
    | RoadWorks
    | StoppedVehicle
    | Crossing
    | BrakeFault
    | SteeringFault
    | EnergyLoss
    | UnitOutage,
    Field(discriminator="kind"),
]
