"""A vehicle that has come to a crawl warns those behind, who slow down before they reach it."""

from roadcast import App, Area

CRAWL = 5.0  # m/s
HOLDS_S = 20.0


class QueueWarning(App):
    def __init__(self, approach_speed=17.0):
        self.approach_speed = approach_speed
        self.quiet_until = 0.0
        self.heeded = 0

    def on_step(self, vehicle):
        if vehicle.speed < CRAWL and vehicle.now >= self.quiet_until:
            self.quiet_until = vehicle.now + HOLDS_S
            vehicle.warn("slow_traffic", Area.circle(vehicle.x, vehicle.y, 30), until=self.quiet_until)

    def on_hazard(self, vehicle, hazard):
        if hazard.cause == "slow_traffic" and vehicle.distance_to(hazard.area) < 500:
            vehicle.limit_speed(self.approach_speed, until=hazard.expires, reason="queue ahead")
            self.heeded += 1

    def metrics(self):
        return {"warnings_heeded": self.heeded}
