"""What is missed is neither braked for nor steered around."""

import pytest

from roadcast import Service, run
from tests.roads import car, scenario, straight

LORRY_REAR_M = 1000 - 16.5 / 2


def approach(tmp_path, lanes, events, **settings):
    """One car meets a lorry that stands in its lane, the middle one."""
    road = straight(tmp_path, car(depart=2, lane=lanes // 2), lanes=lanes)
    lorry = {"kind": "stopped_vehicle", "place": {"edge": "road", "from_m": 1000, "lane": lanes // 2}}
    settings = {"fleet__automated": 1, "radio__enabled": False, "record__trajectory_period_s": 0.1, **settings}
    result = run(scenario(road, duration=50, events=[lorry, *events], **settings), services=[Nothing("threat")])
    ego = result.table("trajectories").query("vehicle == 'ego'")
    return result, ego.assign(gap=LORRY_REAR_M - ego.x - 2.5, swerved=(ego.y - ego.y.iloc[0]).abs() > 1)


class Nothing(Service):
    def __init__(self, name):
        self.name = name


def glare(strength, azimuth=90):
    return {"kind": "glare", "strength": strength, "sun_azimuth_deg": azimuth}


def test_clear_sensors_change_lane_long_before_a_lorry(tmp_path):
    result, ego = approach(tmp_path, 3, [])
    assert result.metrics["collisions"] == 0
    assert ego[ego.swerved].gap.max() > 60


def test_a_missed_lorry_is_neither_braked_for_nor_steered_around_on_three_lanes(tmp_path):
    result, ego = approach(tmp_path, 3, [glare(0.92)])
    blind = ego[ego.gap > 17]
    assert blind.speed.min() == pytest.approx(30, abs=0.01)
    assert not ego.swerved.any()
    (collision,) = result.table("collisions").itertuples()
    assert (collision.collider, collision.victim) == ("ego", "stopped_vehicle#0")
    assert collision.collider_speed > 20
    assert collision.collider_level >= 3
    assert result.metrics["collisions"] == 1


def test_a_lorry_seen_late_is_braked_for_hard(tmp_path):
    result, ego = approach(tmp_path, 1, [glare(0.6)])
    assert ego[ego.gap > 81].speed.min() == pytest.approx(30, abs=0.01)
    assert (result.metrics["collisions"], result.metrics["hard_brakings"]) == (0, 1)
    assert ego.speed.iloc[-1] < 0.1


def test_the_sun_behind_a_vehicle_does_not_blind_it(tmp_path):
    result, _ = approach(tmp_path, 3, [glare(0.92, azimuth=270)])
    assert result.metrics["collisions"] == result.metrics["impaired_automated_km"] == 0


def test_an_attentive_driver_sees_what_the_sensors_miss(tmp_path):
    result, ego = approach(tmp_path, 3, [glare(0.92)], decisions__autonomy__enabled=False, apps=[f"{__file__}:Level2"])
    assert set(ego[ego.gap < 400].level) == {2}
    assert result.metrics["collisions"] == 0


def test_a_driver_who_keeps_speed_in_dense_fog_reacts_too_late(tmp_path):
    fog = {"kind": "fog", "visibility_m": 60}
    result, ego = approach(tmp_path, 1, [fog], fleet__automated=0, decisions__caution__enabled=False)
    assert ego[ego.gap > 50].speed.min() == pytest.approx(30, abs=0.01)
    assert result.metrics["collisions"] == 1


def test_a_passive_run_hides_nothing(tmp_path):
    result, _ = approach(tmp_path, 3, [glare(0.92)], passive=True)
    assert result.metrics["collisions"] == 0
    assert result.metrics["impaired_automated_km"] > 1


def test_a_wreck_blocks_its_lane_and_is_then_taken_away(tmp_path):
    result, ego = approach(tmp_path, 3, [glare(0.92)], sumo__wreck_s=8)
    crash = result.table("collisions").time_s[0]
    assert ego.time_s.max() == pytest.approx(crash + 8, abs=0.2)
    assert ego[ego.time_s > crash].speed.max() == 0
    assert list(result.table("trips").outcome) == ["collided"]
    assert result.metrics["vehicles_arrived"] == 0


@pytest.mark.parametrize(("strength", "collisions"), [(0.0, 0), (0.95, 1)])
def test_a_crossing_lorry_is_hit_only_if_it_is_missed(tmp_path, strength, collisions):
    road = straight(tmp_path, car(lane=1), lanes=3)
    crossing = {"kind": "crossing", "who": "vehicle", "start": 14, "place": {"edge": "road", "from_m": 600}}
    result = run(scenario(road, duration=40, fleet__automated=1, events=[crossing, glare(strength)]))
    assert result.metrics["collisions"] == collisions
    assert list(result.table("obstacles").change) == ["placed", "removed"]
    assert result.table("trajectories").query("vehicle == 'ego'").speed.min() < 25


class Level2(Service):
    def on_enter(self, sim, rows):
        sim.arbiter.limit_level(rows, 2, until=1000, reason="test")
