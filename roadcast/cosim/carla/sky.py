"""CARLA's weather for the events under way. CARLA states no physical units for it, so the figures are our own."""

from roadcast.base.arrays import Rows
from roadcast.cosim.carla.orders import Order
from roadcast.cosim.clock import Clock
from roadcast.cosim.events import Darkness, Event, Fog, Glare, Ice
from roadcast.cosim.fleet import Fleet
from roadcast.cosim.world import World

_LOWEST_SUN_DEG, _HARMLESS_SUN_DEG = 4.0, 30.0
_DENSEST_FOG_M = 30.0


def weather_of(event: Event, sun_offset_deg: float) -> dict[str, float]:
    match event:
        case Glare():
            # CARLA does not document where its azimuth starts. We take it for the yaw that faces the sun.
            azimuth = (event.sun_azimuth_deg - 90 + sun_offset_deg) % 360
            altitude = _HARMLESS_SUN_DEG - event.strength * (_HARMLESS_SUN_DEG - _LOWEST_SUN_DEG)
            return {"sun_azimuth_angle": azimuth, "sun_altitude_angle": altitude, "cloudiness": 0.0}
        case Darkness():
            return {"sun_altitude_angle": -90.0 * event.strength}
        case Fog():
            return {"fog_density": 100 * min(_DENSEST_FOG_M / event.visibility_m, 1), "fog_distance": 0.0}
        case Ice():
            return {"wetness": 100.0, "precipitation_deposits": 50.0}
    return {}


class Sky:
    """There is one sky, so an event with a place shows everywhere while a station of interest is in that place."""

    def __init__(self, clock: Clock, fleet: Fleet, world: World, sun_offset_deg: float) -> None:
        self._clock, self._fleet, self._world, self._sun_offset_deg = clock, fleet, world, sun_offset_deg
        self._shown: dict[str, float] | None = None
        self.gloomy = False
        """Whether drivers would have their headlights on."""

    def fill(self, order: Order, of_interest: Rows) -> None:
        x, y = self._fleet.x[of_interest], self._fleet.y[of_interest]
        weather, self.gloomy = dict[str, float](), False
        for event in self._world.events:
            if event.settings.is_active(self._clock.now) and (not len(x) or event.area.contains(x, y).any()):
                weather |= weather_of(event.settings, self._sun_offset_deg)
                self.gloomy |= isinstance(event.settings, Darkness | Fog)
        if weather != self._shown:
            self._shown = order.weather = weather
