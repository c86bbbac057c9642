import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from roadcast.maps.area import Area
from roadcast.v2x import stack
from tests.v2x.bench import CLEAN, Bench

MODELS = ["80211p", "lte-v2x", "simple"]


@pytest.mark.parametrize("model", MODELS)
def test_a_vehicle_holds_its_reports_until_it_meets_a_unit(model):
    bench = Bench(model=model, propagation=CLEAN, backhaul=0.5)
    bench.unit(1000)
    vehicle = bench.add(0, speed=40)
    for number in range(20):
        bench.v2x.send_to_server(vehicle, number, 250)
    assert bench.run(5).inbox == []
    bench.run(20)
    assert [message.payload for _, message in bench.inbox] == list(range(20))
    assert {(message.sender, message.sent) for _, message in bench.inbox} == {(bench.v2x.pseudonym(vehicle), 0.0)}


def test_reports_arrive_exactly_once_over_a_lossy_radio():
    bench = Bench(model="simple", simple={"loss": 0.5})
    bench.unit(0)
    vehicles = [bench.add(x) for x in range(10, 200, 20)]
    for second in range(20):
        for vehicle in vehicles:
            bench.v2x.send_to_server(vehicle, (vehicle, second), 100)
        bench.run(1)
    bench.run(20)
    assert sorted(message.payload for _, message in bench.inbox) == [(v, s) for v in vehicles for s in range(20)]


def test_a_full_outbox_drops_the_oldest_and_a_leaver_strands_the_rest():
    bench = Bench(held_messages=4)
    stays, leaves = bench.add(0), bench.add(10)
    for number in range(10):
        bench.v2x.send_to_server(stays, number, 100)
    bench.v2x.send_to_server(leaves, "never", 100)
    bench.remove(leaves)
    bench.run(1)
    bench.unit(50)
    assert [message.payload for _, message in bench.run(3).inbox] == [6, 7, 8, 9]
    metrics = bench.v2x.metrics()
    assert [metrics[f"server_messages_{what}"] for what in ("sent", "delivered", "overflowed", "stranded")] == [
        11,
        4,
        6,
        1,
    ]


def test_a_broadcast_makes_one_hop_and_a_geocast_reaches_only_its_area():
    bench = Bench(propagation=CLEAN)
    sender, near, _, far = (bench.add(x) for x in (0, 300, 600, 900))
    bench.v2x.broadcast(sender, "near", 50)
    bench.v2x.geocast(sender, "far", Area(shapely.box(800, -9, 1000, 9)), 50)
    assert [(row, message.payload) for _, row, message in bench.run(9).messages] == [(near, "near"), (far, "far")]


def test_a_message_too_large_for_a_frame_is_refused():
    bench = Bench()
    with pytest.raises(ValueError, match="1 to 2200 bytes"):
        bench.v2x.broadcast(bench.add(0), "long", 5000)


def test_the_table_of_neighbours_ages_and_forgets():
    bench = Bench(propagation=CLEAN, beacon_hz=10)
    me, other, _ = bench.add(0), bench.add(100, 7, heading=1.0), bench.add(500)
    heard = bench.run(1).v2x.neighbours(me)
    assert (heard.sender.tolist(), heard.x[0], heard.y[0], heard.heading[0]) == (
        [bench.v2x.pseudonym(other)],
        100,
        7,
        1,
    )
    assert heard.age_s[0] < 0.11
    bench.fleet.on_road[other] = False
    assert bench.run(2).v2x.neighbours(me).age_s[0] == pytest.approx(heard.age_s[0] + 2)
    assert len(bench.run(1.1).v2x.neighbours(me).sender) == 0


def test_traffic_heard_is_the_near_vehicles_that_head_the_same_way():
    bench = Bench(propagation=CLEAN)
    me, alone = bench.add(0, speed=5), bench.add(5000)
    bench.add(30, speed=4), bench.add(-60, speed=8), bench.add(200, speed=5), bench.add(20, speed=1, heading=3.1)
    bench.unit(10)
    count, speed = bench.run(3).v2x.traffic_heard(np.array([me, alone]))
    assert (count.tolist(), speed[0]) == ([2, 0], 6)


def test_a_listener_gets_every_beacon_even_at_a_long_step():
    bench = Bench(step=1.0, propagation=CLEAN, beacon_hz=10, beacons={"jitter_s": 0})
    me, other = bench.add(0), bench.add(100)
    assert list(bench.v2x.beacons(np.array([me]))) == []
    heard = list(bench.run(1).v2x.beacons(np.array([me])))
    assert [(row, beacon.sender, beacon.x) for row, beacon in heard] == [(me, bench.v2x.pseudonym(other), 100)] * 10


def churn(seed, model, **radio):
    """Vehicles come, go, park and talk at random."""
    random = np.random.default_rng(seed)
    bench = Bench(model=model, beacon_hz=20, **radio)
    bench.unit(0)
    fleet = bench.fleet

    def change():
        for _ in range(random.poisson(14)):
            bench.add(*random.uniform(-2000, 2000, 2), speed=30, heading=random.uniform(0, 6))
        for row in random.permutation(np.flatnonzero(fleet.alive)[1:])[:4].tolist():
            match random.integers(4):
                case 0:
                    bench.remove(row)
                case 1:
                    fleet.on_road[row] ^= True
                case 2:
                    bench.v2x.warn(row, bench.hazard(row, until=bench.clock.now + 1))
                case 3:
                    bench.v2x.send_to_server(row, row, 500)

    return bench.run(3, change)


@settings(max_examples=9)
@given(st.integers(0, 99), st.sampled_from(MODELS))
def test_tracing_changes_no_result_and_the_accounts_add_up(seed, model):
    plain, traced = churn(seed, model), churn(seed, model, trace=["s0", "s5"])
    assert plain.v2x.metrics() == traced.v2x.metrics()
    assert [(time, row) for time, row, _ in plain.received] == [(time, row) for time, row, _ in traced.received]
    assert 0 <= plain.table("radio_channel")["busy_ratio_peak"].max() <= 1
    delivery = plain.table("radio_delivery")
    fates = ["received", "too_weak", "building", "half_duplex", "receiver_busy", "collision", "noise"]
    assert delivery[fates].sum(axis=1).tolist() == delivery["offered"].tolist()
    assert 0 < delivery["received"].sum() <= plain.v2x.metrics()["frames_received"]


@pytest.mark.parametrize("model", MODELS)
def test_the_radio_runs_before_the_first_station_and_after_the_last(model):
    bench = Bench(model=model).run(0.5)
    pair = bench.add(0), bench.add(50)
    bench.run(2.5)
    for row in pair:
        bench.remove(row)
    received = bench.run(0.1).v2x.metrics()["frames_received"]
    assert bench.run(3).v2x.metrics()["frames_received"] == received > 0


def test_the_worker_thread_changes_no_result(monkeypatch):
    def results(threshold):
        monkeypatch.setattr(stack, "_WORTH_A_THREAD", threshold)
        bench = churn(1, "80211p", trace=["s0"])
        return bench.v2x.metrics(), *(bench.table(name).to_csv() for name in ("warning_receptions", "radio_trace"))

    assert results(0) == results(np.inf)
