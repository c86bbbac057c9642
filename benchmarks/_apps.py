"""Apps as users write them, for `breadth.py`."""

from typing import Any

import numpy as np

from roadcast import App


class TopSpeed(App):
    top = 0.0

    def on_step(self, vehicle: Any) -> None:
        if vehicle.level >= 3:
            self.top = max(self.top, vehicle.speed)


class SlowNeighbours(App):
    slow = 0

    def on_step(self, vehicle: Any) -> None:
        self.slow += np.count_nonzero(vehicle.neighbours().speed < 1)


class Detections(App):
    seen = 0

    def on_step(self, vehicle: Any) -> None:
        self.seen += len(vehicle.detections().x)


class EveryBeacon(App):
    heard = 0

    def on_beacon(self, vehicle: Any, beacon: Any) -> None:
        self.heard += 1


class SpeedWish(App):
    def on_step(self, vehicle: Any) -> None:
        vehicle.limit_speed(13.0, until=vehicle.now + 1)
