"""CARLA's traffic lights show what SUMO's do."""

from collections.abc import Collection

from roadcast.cosim.carla.maps import signal_id
from roadcast.cosim.carla.orders import Order
from roadcast.cosim.sumo.connection import Connection

_COLOURS = {"Green": "Gg", "Yellow": "yYo", "Red": "rsu", "Off": "O"}
"""SUMO's states for each. A light that stands for several links shows the first of these that one of them has."""


class Signals:
    def __init__(self, sumo: Connection, lights: Collection[str]) -> None:
        """`lights` are the OpenDRIVE ids that the server has."""
        self._api, known = sumo.api.trafficlight, set(lights)
        self.links: dict[str, dict[str, list[int]]] = {}
        """For each of SUMO's programs, its lights in CARLA and their links."""
        for program in self._api.getIDList():
            for link in range(len(self._api.getRedYellowGreenState(program))):
                imported = self._api.getParameter(program, f"linkSignalID:{link}").split()
                own = signal_id(f"{program}_{link}")
                for light in known.intersection(imported) or known.intersection([own]):
                    self.links.setdefault(program, {}).setdefault(light, []).append(link)
        self._states: dict[str, str] = {}
        self._shown: dict[str, str] = {}

    def fill(self, order: Order) -> None:
        for program, lights in self.links.items():
            state = self._api.getRedYellowGreenState(program)
            if state == self._states.get(program):
                continue
            self._states[program] = state
            for light, links in lights.items():
                colour = next((name for name, of in _COLOURS.items() if any(state[i] in of for i in links)), "Off")
                if colour != self._shown.get(light):
                    self._shown[light] = order.signals[light] = colour
