import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from roadcast import Simulation
from roadcast.maps.buildings import Buildings
from roadcast.maps.grid import grid_of
from roadcast.sensing.sight import CONSPICUITY_SPREAD, Bodies, detect
from tests.roads import car, scenario, straight


def seen_from_first(x, y, heading, range_m, half_angle, buildings=()):
    count = len(x)
    bodies = Bodies(x, y, np.full(count, heading), np.zeros(count), np.zeros(count), np.arange(count, dtype=np.uint64))
    grid, walls = grid_of(x, y, np.ones(count, bool)), Buildings(buildings).index
    view = np.array([range_m]), np.array([half_angle])
    return set(detect(bodies, np.array([0]), *view, bodies, grid, walls, 0.0, np.uint64(1), 0)[1].tolist())


@given(
    st.integers(0, 99), st.floats(0, 6.28), st.floats(10, 400), st.floats(0.1, np.pi), st.sampled_from([0, -5e3, 5e6])
)
def test_all_that_is_near_and_in_view_is_detected_and_nothing_else(seed, heading, range_m, half_angle, origin):
    x, y = origin + np.random.default_rng(seed).uniform(-300, 300, (2, 200))
    distance, bearing = np.hypot(x - x[0], y - y[0]), np.arctan2(y - y[0], x - x[0])
    in_view = (np.cos(bearing - heading) >= np.cos(half_angle)) & (distance > 0)
    surely, maybe = (
        set(np.flatnonzero(in_view & (distance <= r))) for r in (range_m * (1 - CONSPICUITY_SPREAD), range_m)
    )
    assert surely <= seen_from_first(x, y, heading, range_m, half_angle) <= maybe


def test_a_building_hides_what_is_behind_it():
    x, y = np.array([0.0, 50, 50]), np.array([0.0, 0, 40])
    assert seen_from_first(x, y, 0.0, 200.0, 1.0, [shapely.box(20, -5, 30, 5)]) == {2}


def perceived(tmp_path, events, **settings):
    """The means of what a lone automated car perceives while it drives east."""
    columns = ("objects_detected", "visibility_m", "grip", "sensor_health")
    settings = scenario(
        straight(tmp_path, car()), duration=20, fleet__automated=1, passive=True, events=events, **settings
    )
    with Simulation(settings) as model:
        samples = []
        while model.running:
            model.step()
            samples += model.agents.select(lambda each: each.role == "vehicle").get(list(columns))
    return dict(zip(columns, np.mean(samples, axis=0), strict=True))


@pytest.mark.parametrize(
    ("event", "share", "evident"),
    [
        ({"kind": "glare", "strength": 0.5}, 0.5, {}),
        ({"kind": "glare", "sun_azimuth_deg": 0}, 1.0, {}),
        ({"kind": "darkness"}, 0.5, {"visibility_m": 100}),
        ({"kind": "fog", "visibility_m": 80}, 0.4, {"visibility_m": 80}),
        ({"kind": "ice"}, 1.0, {"grip": 0.2}),
        ({"kind": "sensor_fault", "strength": 0.5}, 0.5, {"sensor_health": 0.5}),
        ({"kind": "sensor_fault", "strength": 0.5, "silent": True}, 0.5, {}),
        ({"kind": "fog", "start": 10, "end": 15, "place": {"x": 1400, "y": 0}}, 1.0, {}),
    ],
)
def test_events_lower_the_count_of_objects_and_show_only_what_they_would(tmp_path, event, share, evident):
    clear = perceived(tmp_path, [], sensors__roadside_spacing_m=5)
    disturbed = perceived(tmp_path, [event], sensors__roadside_spacing_m=5)
    assert disturbed.pop("objects_detected") / clear.pop("objects_detected") == pytest.approx(share, abs=0.08)
    assert disturbed == pytest.approx(clear | evident)


def test_detections_are_as_noisy_as_the_settings_say(tmp_path):
    road = straight(tmp_path, car("ahead", departPos=80) + car())
    with Simulation(scenario(road, duration=40, fleet__automated=1, sensors__position_noise_m=0.5)) as model:
        errors, tracks = [], set()
        while model.running:
            model.step()
            vehicles = {each.id: each for each in model.agents}
            if "ego" in vehicles:
                found = vehicles["ego"].detections()
                errors += list(found.x - vehicles["ahead"].x)
                tracks |= set(found.track)
        assert vehicles["ego"].obstacle_distance == pytest.approx(vehicles["ahead"].x - vehicles["ego"].x - 5, abs=2)
    assert len(errors) == pytest.approx(0.97 * 399, abs=10)
    assert (np.mean(errors), np.std(errors)) == pytest.approx((0, 0.5), abs=0.07)
    assert len(tracks) == 1
