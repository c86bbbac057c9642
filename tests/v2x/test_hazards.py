from dataclasses import replace

import numpy as np
import pytest

from tests.v2x.bench import CLEAN, Bench

MODELS = ["80211p", "lte-v2x", "simple"]


def road(bench, vehicles, length=3000):
    random = np.random.default_rng(0)
    return [bench.add(x, random.uniform(0, 20)) for x in [0, length, *random.uniform(0, length, vehicles - 2)]]


def cross_three_km(step, seed, model="80211p"):
    """The time to the far end, the share reached and the frames sent, for one packet among 60 vehicles a km."""
    bench = Bench(step, seed, model=model, beacon_hz=10)
    first, last, *_ = road(bench, 180)
    bench.run(2)
    bench.v2x.warn(first, bench.hazard(first, until=10, repeat_s=99))
    receptions = bench.run(4).table("warning_receptions").set_index("station")
    sent = bench.table("radio_messages").set_index("message").loc["denm", "sent"]
    return receptions["delay_s"].get(bench.fleet.ids[last], np.inf), len(receptions) / 179, sent


def test_a_warning_crosses_three_km_by_relays_without_a_storm_and_as_fast_at_any_step():
    fine, coarse = (np.array([cross_three_km(step, seed) for seed in range(10)]) for step in (0.1, 1.0))
    for delay_s, reached, sent in (fine.T, coarse.T):
        assert delay_s.max() < 0.8
        assert reached.min() > 0.95
        assert sent.max() < 30
    assert coarse[:, 0].mean() == pytest.approx(fine[:, 0].mean(), rel=0.1)


@pytest.mark.parametrize("model", MODELS[1:])
def test_every_model_relays(model):
    delay_s, reached, sent = cross_three_km(0.1, 1, model)
    assert delay_s < 1.5
    assert reached > 0.9
    assert sent < 60


def test_a_warning_stops_at_a_gap_at_its_hop_limit_and_at_the_edge_of_its_area():
    for places, east, hop_limit in (
        ([300, 600, 1100], 3000, 32),
        ([300, 600, 900], 3000, 2),
        ([300, 600, 900], 700, 32),
    ):
        bench = Bench(propagation=CLEAN, warnings={"hop_limit": hop_limit})
        sender, near, relayed, _ = (bench.add(x) for x in [0, *places])
        bench.v2x.warn(sender, bench.hazard(sender, until=3, east=east))
        assert [row for _, row, _ in bench.run(2).received] == [near, relayed]


@pytest.mark.parametrize("model", MODELS)
def test_each_version_arrives_once_and_a_cancellation_ends_it(model):
    bench = Bench(model=model)
    sender, other = bench.add(0), bench.add(100)
    first = bench.hazard(sender, until=100)
    second, cancelled = replace(first, version=1, danger=0.9), replace(first, version=2, cancelled=True)
    for hazard in (first, second):
        bench.v2x.warn(sender, hazard)
        bench.run(3)
        assert bench.v2x.hazards.known_to(other) == [hazard]
        assert [(known, rows.tolist()) for known, rows in bench.v2x.hazards.active()] == [(hazard, [other])]
    bench.v2x.warn(sender, cancelled)
    bench.run(3)
    assert [hazard for _, _, hazard in bench.received] == [first, second]
    assert [(row, hazard) for _, row, hazard in bench.ended] == [(other, cancelled)]
    assert bench.v2x.hazards.active() == []


def test_a_warning_expires_and_is_repeated_until_then():
    bench = Bench()
    sender, other = bench.add(0), bench.add(100)
    hazard = bench.hazard(sender, until=3, east=50 + 60, repeat_s=0.5)
    bench.v2x.warn(sender, hazard)
    assert bench.run(20).ended == [(3.0, other, hazard)]
    # The receiver relays each of the six.
    assert bench.table("radio_messages").set_index("message").loc["denm", "sent"] == 12


def test_an_update_needs_a_higher_version():
    bench = Bench()
    sender = bench.add(0)
    hazard = bench.hazard(sender, until=3)
    bench.v2x.warn(sender, hazard)
    with pytest.raises(ValueError, match="version above 0"):
        bench.v2x.warn(sender, replace(hazard, danger=1))


def test_a_vehicle_learns_when_it_drives_into_the_relevance_area():
    bench = Bench()
    sender, late = bench.add(0), bench.add(-200, speed=20)
    bench.v2x.warn(sender, bench.hazard(sender, until=60))
    ((time, row, _),) = bench.run(10).received
    assert row == late
    assert 5 <= time <= 6.2


def test_the_next_owner_of_a_row_knows_nothing_and_repeats_nothing():
    bench = Bench(propagation=CLEAN)
    sender, listener = bench.add(0), bench.add(100)
    bench.v2x.warn(sender, bench.hazard(sender, until=60))
    bench.run(2)
    bench.remove(sender)
    bench.remove(listener)
    bench.run(0.2)
    assert [bench.add(0), bench.add(100)] == [sender, listener]
    assert len(bench.v2x.neighbours(listener).sender) == 0
    bench.run(3)
    assert bench.v2x.hazards.active() == []
    assert bench.v2x.neighbours(listener).sender.tolist() == [bench.v2x.pseudonym(sender)]


def test_the_servers_warning_reaches_an_area_without_a_unit_by_relays():
    bench = Bench(propagation=CLEAN, backhaul=0.5)
    bench.unit(-1000)
    *_, inside = (bench.add(x) for x in (-1300, -700, -400, -110, 150))
    bench.v2x.warn_from_server(bench.hazard(None, until=60, east=200))
    ((time, row, _),) = bench.run(3).received
    assert row == inside
    assert 0.7 <= time <= 0.9
    assert bench.table("warning_receptions")["hops"].tolist() == [4]


def test_a_silenced_radio_carries_nothing():
    bench = Bench(enabled=False, cellular={"enabled": True})
    vehicle, _, _ = bench.add(0), bench.add(50), bench.unit(100)
    bench.v2x.warn(vehicle, bench.hazard(vehicle, until=9))
    bench.v2x.warn_from_server(bench.hazard(None, until=9))
    bench.v2x.broadcast(vehicle, "hello", 10)
    bench.v2x.send_to_server(vehicle, "report", 10)
    bench.run(3)
    assert bench.received == bench.messages == bench.inbox == []
    assert bench.v2x.metrics()["frames_sent"] == 0
    assert bench.v2x.traffic_heard(np.array([vehicle]))[0].tolist() == [0]
