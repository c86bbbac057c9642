import numpy as np
import pytest

from roadcast import App, run
from roadcast.cosim.fleet import Kind
from roadcast.sensing.perception import Detections
from roadcast.v2x.collective_perception import Inclusion
from tests.roads import car, scenario, write_map
from tests.v2x.bench import CLEAN, Bench


def objects(observer, kind, x):
    count = len(x)
    zeros = np.zeros(count)
    return Detections(
        np.full(count, observer),
        np.arange(count, dtype=np.uint64) + 1,
        np.array(kind),
        np.array(x),
        zeros,
        zeros,
        zeros,
    )


def test_objects_are_included_when_new_moved_or_overdue():
    inclusion, times = Inclusion(), [[], [], [], []]
    for step in range(21):
        kinds = [Kind.MOTOR_VEHICLE, Kind.MOTOR_VEHICLE, Kind.PERSON, Kind.BICYCLE][: 3 + (step >= 2)]
        seen = objects(0, kinds, [0.0, 1.5 * step, 0.0, 9.0 * step][: len(kinds)])
        for track in np.flatnonzero(inclusion.select(seen, np.full(len(kinds), 7, np.uint64), step / 10)):
            times[track].append(step)
    parked, moving, walker, cyclist = times
    assert parked == [0, 10, 20]
    assert moving == list(range(0, 21, 3))
    assert walker == [0, 5, 10, 15, 20]
    assert cyclist == [2, 5, 10, 15, 20]


def test_many_objects_take_several_messages_and_the_newest_report_wins():
    bench = Bench(propagation=CLEAN)
    observer, near, far = bench.add(0), bench.add(100), bench.add(900)
    bench.v2x.share_objects(objects(observer, [0] * 100, np.arange(100.0)))
    bench.run(0.5).v2x.share_objects(objects(observer, [0], [-1.0]))
    known = bench.run(0.2).v2x.shared_objects(np.array([far, near]))
    assert set(known.receiver) == {near}
    assert known.x.tolist() == [-1, *range(1, 100)]
    assert known.age_s[:2] == pytest.approx([0.2, 0.7])
    assert len(bench.run(2).v2x.shared_objects(np.array([near])).x) == 0
    assert bench.table("radio_messages").set_index("message").loc["cpm", "sent"] == 3


@pytest.mark.parametrize("unit_has_sensors", [True, False])
def test_a_cpm_reveals_a_pedestrian_behind_a_building(tmp_path, unit_has_sensors):
    nodes = {"west": (0, 0), "corner": (200, 0), "north": (200, 100)}
    edges = {"main": ("west", "corner", 1, 10), "side": ("north", "corner", 1, 10)}
    walker = '<person id="walker" depart="0" departPos="65"><walk edges="side" arrivalPos="95" speed="1"/></person>'
    house = '<poly id="house" type="building" shape="120,6 192,6 192,60 120,60"/>'
    traffic = f'<route id="road" edges="main"/>{car(departPos=110)}{walker}'
    seen, told = [], []

    class Watch(App):
        def on_step(self, vehicle):
            own, shared = vehicle.detections(), vehicle.shared_objects()
            seen.extend(own.kind.tolist())
            told.extend(zip(shared.kind.tolist(), shared.x.tolist(), shared.y.tolist(), strict=True))

    roadside = {"units": [{"x": 203, "y": -4}], "sensors": unit_has_sensors}
    settings = scenario(
        write_map(tmp_path, nodes, edges, traffic, additional=house), duration=5, fleet__automated=1, roadside=roadside
    )
    run(settings, apps=[Watch])
    assert Kind.PERSON not in seen
    walkers = np.array([(x, y) for kind, x, y in told if kind == Kind.PERSON])
    assert bool(len(walkers)) == unit_has_sensors
    if unit_has_sensors:
        assert len(walkers) > 40
        assert walkers.mean(axis=0) == pytest.approx([197, 33], abs=4)
