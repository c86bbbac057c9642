"""CPU time of the lane tracker, the predictors and the learners, small input against large, and inside a run.

python benchmarks/awareness.py
"""

import time
from functools import partial
from itertools import islice

from roadcast import Scenario, run
from roadcast.agents.behaviour import LEARNERS, Roads
from roadcast.agents.prediction import METHODS, LaneChangeModel
from roadcast.experiments.studies.behaviour.drivers import planners
from roadcast.experiments.studies.lane_change.drivers import LANE_CAMERA, drive
from roadcast.experiments.studies.lane_tracking.drives import CAMERA, FRAME_S, Drive
from roadcast.maps.network import Network
from roadcast.maps.sources import Grid, prepare_roads
from roadcast.sensing.lanes import LaneTracker


def compare(what, unit, count, jobs):
    """Prints milliseconds per unit for two jobs, and their ratio. The first is run once before, to compile."""
    next(iter(jobs.values()))()
    times = []
    for job in jobs.values():
        began = time.process_time()
        job()
        times.append(1000 * (time.process_time() - began) / count)
    figures = ", ".join(f"{name} {ms:.3g}" for name, ms in zip(jobs, times, strict=True))
    print(f"{what}, ms per {unit}: {figures} ({times[1] / times[0]:.2f}x)", flush=True)


def tracking(size):
    road = Drive(2000, 50 * FRAME_S, size)
    frames, tracker = list(road.frames()), partial(LaneTracker, CAMERA)

    def follow():
        own = tracker()
        return [own.update(frame, FRAME_S, road.speed, road.lanes) for frame in frames]

    return follow


def journeys(blocks):
    roads = Roads(Network(prepare_roads(Grid(size_m=100 * blocks, block_m=100, lanes=1))[0]))
    return list(islice(planners(roads.terrain, roads.features, 0), 50))


def main():
    compare("lane tracker", "frame", 50, {"640x360": tracking((640, 360)), "1920x1080": tracking((1920, 1080))})
    model, tracks = LaneChangeModel.shipped(), {f"{s} s": drive(0, LANE_CAMERA, s) for s in (180, 3600)}
    for method in METHODS:
        compare(method, "track", 1, {name: partial(model.predict, track, method) for name, track in tracks.items()})
    maps = {f"{4 * blocks * (blocks + 1)} edges": journeys(blocks) for blocks in (8, 24)}
    for name, learn in LEARNERS.items():
        compare(name, "journey", 50, {size: partial(learn, own) for size, own in maps.items()})
    base = Scenario.load("cut-in", {"duration": 60, "radio.model": "simple", "decisions.cut_in.enabled": False})
    for key, value in (("decisions.cut_in.enabled", True), ("lane_camera.share", 1)):
        compare(key, "step", 600, {"off": partial(run, base), "on": partial(run, base.changed({key: value}))})


if __name__ == "__main__":
    main()
