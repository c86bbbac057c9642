"""What the traffic lights show."""

from collections import defaultdict

import numpy as np

from roadcast.base.arrays import Ints
from roadcast.cosim.sumo.connection import Connection
from roadcast.maps.junctions import Junctions, Light

_LIGHTS = np.full(256, Light.NONE, np.int64)
for _letters, _light in {
    "GO": Light.GREEN,
    "go": Light.GIVE_WAY,
    "s": Light.STOP,
    "yY": Light.YELLOW,
    "ru": Light.RED,
}.items():
    _LIGHTS[list(_letters.encode())] = _light


class Signals:
    def __init__(self, sumo: Connection, junctions: Junctions) -> None:
        self._state = sumo.api.trafficlight.getRedYellowGreenState
        self._lights = np.zeros(len(junctions.courses), np.int64)
        self._shown: dict[tuple[int, str], str] = {}
        self._links: dict[int, dict[str, list[tuple[int, int]]]] = defaultdict(lambda: defaultdict(list))
        running = set(sumo.api.trafficlight.getIDList())
        for course, signal, index in junctions.signals:
            if signal in running:  # a railway's signals have no program
                self._links[int(junctions.courses["junction"][course])][signal].append((course, index))

    def __call__(self, junctions: Ints) -> Ints:
        """The `Light` of every course; up to date for those of these junctions."""
        for junction in self._links.keys() & junctions.tolist():
            for signal, links in self._links[junction].items():
                if (state := self._state(signal)) != self._shown.get((junction, signal)):
                    self._shown[junction, signal] = state
                    courses, indexes = np.array(links).T
                    self._lights[courses] = _LIGHTS[np.frombuffer(state.encode(), np.uint8)[indexes]]
        return self._lights
