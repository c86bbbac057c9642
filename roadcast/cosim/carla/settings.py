"""The scenario key `carla`. Defaults that name no source are our assumptions."""

from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from roadcast.base.settings import NonNegative, Positive, Settings

Port = Annotated[int, Field(ge=1, le=65535)]
Patterns = Annotated[
    tuple[Annotated[str, Field(coerce_numbers_to_str=True)], ...],
    BeforeValidator(
        lambda value: [value] if isinstance(value, str | int) else value, json_schema_input_type=str | list[str | int]
    ),
]
_Seconds = Annotated[float, Field(gt=0, le=3600)]
_Range = Annotated[float, Field(gt=0, le=1000)]
_Angle = Annotated[float, Field(ge=-90, le=90)]


def matches(name: str, *patterns: str) -> bool:
    """An id such as `bus[1]` also matches itself, though as a pattern it would not."""
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in patterns)


class Sensor(Settings):
    forward_m: float | None = None
    """Ahead of the body's centre. By default cameras and radars are at the front, the others in the middle."""
    left_m: float = 0.0
    """To the left of the body's centre."""
    up_m: float | None = None
    """Above the road. By default cameras and lidars are on the roof, the others at bumper height."""
    yaw_deg: float = 0.0
    """Turned to the left. A road-side unit faces the traffic that comes along its nearest road."""
    pitch_deg: _Angle = 0.0
    """Tilted up."""
    attributes: dict[str, str | float | int | bool] = Field(default_factory=dict)
    """More attributes of CARLA's blueprint, such as `noise_stddev`."""


class Camera(Sensor):
    width: Annotated[int, Field(ge=32, le=4096)] = 640
    """In pixels."""
    height: Annotated[int, Field(ge=16, le=4096)] = 360
    """In pixels."""
    fov_deg: Annotated[float, Field(gt=0, le=160)] = 110.0
    """The horizontal field of view."""
    record: bool = False
    """Write every frame to `camera/STATION/` in the run's folder."""


class Lidar(Sensor):
    range_m: _Range = 120.0
    """How far it reaches."""
    channels: Annotated[int, Field(ge=1, le=256)] = 32
    """The number of beams."""
    points_per_turn: Annotated[int, Field(ge=36, le=7200)] = 720
    """Of each beam. It makes one full turn a step."""
    upper_deg: _Angle = 2.0
    """The elevation of the top beam."""
    lower_deg: _Angle = -14.0
    """The elevation of the bottom beam."""


class Radar(Sensor):
    range_m: _Range = 150.0
    """How far it reaches."""
    fov_deg: Annotated[float, Field(gt=0, le=160)] = 30.0
    """The horizontal field of view."""
    vertical_fov_deg: Annotated[float, Field(gt=0, le=90)] = 4.0
    """The vertical field of view."""
    points: Annotated[int, Field(ge=1, le=100_000)] = 500
    """Rays in each step."""


def _switch(value: Any) -> Any:
    """`camera: true` is a camera with every default."""
    return ({} if value else None) if isinstance(value, bool) else value


_Switch = BeforeValidator(_switch)
SENSOR_NAMES = ("camera", "lidar", "semantic_lidar", "radar", "gnss", "imu", "collision")


class Rig(Settings):
    """A set of sensors, and who carries it. Each sensor is `true` or a mapping of its settings."""

    vehicles: Patterns = ()
    """Ids of vehicles, in which `*` stands for any text. Those that CARLA drives are named `carla.ROLE`."""
    roadside_units: Patterns = ()
    """Names of road-side units, likewise."""
    automated_only: bool = False
    """Leave out the vehicles that are not automated."""
    most: Annotated[int, Field(ge=1, le=500)] = 8
    """How many carry it at once. A station gets it on entering, if there is room, and keeps it."""
    camera: Annotated[Camera | None, _Switch] = None
    """An RGB camera."""
    lidar: Annotated[Lidar | None, _Switch] = None
    """A rotating lidar."""
    semantic_lidar: Annotated[Lidar | None, _Switch] = None
    """A lidar whose points say what they hit."""
    radar: Annotated[Radar | None, _Switch] = None
    """A radar."""
    gnss: Annotated[Sensor | None, _Switch] = None
    """A satellite receiver."""
    imu: Annotated[Sensor | None, _Switch] = None
    """Accelerometer, gyroscope and compass. Not on road-side units."""
    collision: Annotated[Sensor | None, _Switch] = None
    """Reports impacts. Not on road-side units."""

    @property
    def sensors(self) -> dict[str, Sensor]:
        return {name: getattr(self, name) for name in SENSOR_NAMES if getattr(self, name)}

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not self.vehicles and not self.roadside_units:
            raise ValueError('say who carries these sensors, as in vehicles: ["*"]')
        if not self.sensors:
            raise ValueError(f"name at least one sensor, as in camera: true. There are {', '.join(SENSOR_NAMES)}")
        return self


class DrivenSettings(Settings):
    """The vehicles that CARLA drives: those that another client has put into its world."""

    roles: Patterns = ("*",)
    """The values of `role_name` whose vehicles join the run."""
    level: Literal[0, 3, 4] = 4
    """The SAE level that they are built for; 0 is not automated. All have a radio."""
    enforce: bool = True
    """Hold them to the agents' speed caps and stops, whatever their controller does. Steering stays its own."""
    decisions_port: Port | None = None
    """A UDP port on this machine, to which each one's decisions go as JSON in every step."""


class ViewSettings(Settings):
    follow: str | None = None
    """The id of the vehicle that the spectator follows. With `*` in it, the next match follows when one leaves."""
    real_time: bool = False
    """Run no faster than the clock on the wall."""
    overlays: bool = False
    """Draw levels, arriving messages and alert regions in the server's window. Cameras do not see them."""


class CarlaSettings(Settings):
    host: Annotated[str, Field(min_length=1)] | None = None
    """The CARLA server. Without it, CARLA is not used."""
    port: Port = 2000
    """Its port, by default CARLA's own. Its streams use the next one."""
    world: Annotated[str, Field(min_length=1)] = "current"
    """`current` keeps the server's world. `generate` replaces it with the map's roads, and a town's name with that."""
    weather: str | None = "ClearNoon"
    """CARLA's preset for the weather between events; null keeps the server's."""
    sun_offset_deg: float = 0.0
    """Added to the sun's azimuth, for a world whose sky is turned. `roadcast carla-check` measures it."""
    mirror_radius_m: Positive | None = None
    """Mirror only what is this near to a station with sensors, a vehicle that CARLA drives, or the followed one."""
    match_lengths: bool = False
    """Give SUMO's vehicles the lengths of their blueprints. This changes the traffic."""
    sensors: Annotated[tuple[Rig, ...], Field(max_length=100)] = ()
    """Who carries which sensors. A station takes the first entry that names it and has room."""
    least_detail: Positive = 2.0
    """The fine detail, in grey levels, below which a camera cannot make out an object."""
    sure_range_m: NonNegative = 40.0
    """Up to here a lidar or radar is believed even where the camera makes out nothing."""
    clear_view_detail: Annotated[float, Field(gt=0, le=1)] = 0.3
    """The `fine_detail` of a clear view. A station with only a camera loses range in proportion below it."""
    driven: DrivenSettings = DrivenSettings()
    """The vehicles that CARLA drives."""
    view: ViewSettings = ViewSettings()
    """For watching a run."""
    alignment_m: Positive = 1.0
    """The run is refused unless 95% of the map's lane centres are this near to CARLA's."""
    timeout_s: _Seconds = 10.0
    """How long a call or tick may take. A late tick gets the same time again."""
    frame_timeout_s: _Seconds = 10.0
    """How long after a tick a sensor's data may take, before it counts as dropped."""
    load_timeout_s: _Seconds = 120.0
    """How long the server may take to load a world or its blueprints."""
    any_version: bool = False
    """Accept a server whose version differs from the client's, as that of a build from the same source does."""

    @model_validator(mode="after")
    def _has_a_centre_for_its_radius(self) -> Self:
        if self.mirror_radius_m and not (self.sensors or self.view.follow or self.driven.roles):
            raise ValueError("mirror_radius_m needs sensors, view.follow or driven.roles to measure from")
        return self
