from dataclasses import replace

import pytest

from roadcast.maps.network import Network
from tests.roads import straight
from tests.v2x.bench import Bench


def cellular(network=None, **settings):
    return Bench(model="simple", network=network, cellular={"enabled": True, "loss": 0, **settings})


def test_messages_arrive_after_the_latency_and_some_are_lost():
    bench = cellular(latency_s=0.35, loss=0.2)
    vehicle = bench.add(0)
    for number in range(1000):
        bench.v2x.send_to_server(vehicle, number, 10)
    assert {time for time, _ in bench.run(2).inbox} == {0.4}
    assert len(bench.inbox) == pytest.approx(800, abs=40)
    assert bench.v2x.metrics()["cellular_lost"] == 1000 - len(bench.inbox)


def test_traffic_beyond_the_capacity_queues_and_is_then_dropped():
    bench = cellular(capacity_mbps=0.08, queue_s=2, latency_s=0)
    vehicle = bench.add(0)
    for number in range(50):
        bench.v2x.send_to_server(vehicle, number, 1000)
    assert [time for time, _ in bench.run(6).inbox] == pytest.approx([0.1 * k for k in range(1, 22)])
    assert bench.v2x.metrics()["cellular_dropped"] == 29


def test_in_a_hole_a_vehicle_holds_its_reports_and_misses_warnings(tmp_path):
    network = Network(straight(tmp_path, "").with_name("map.net.xml"))
    bench = cellular(network, holes=[{"x": 0, "y": 0, "radius_m": 100}])
    vehicle = bench.add(0, speed=20)
    bench.v2x.send_to_server(vehicle, "held", 100)
    bench.v2x.warn_from_server(bench.hazard(None, until=60))
    assert bench.run(4.9).inbox == bench.received == []
    bench.run(1.5)
    assert [message.payload for _, message in bench.inbox] == ["held"]
    assert [row for _, row, _ in bench.received] == [vehicle]


def test_a_cancellation_follows_a_vehicle_out_of_the_area():
    bench = cellular()
    vehicle, hazard = bench.add(0, speed=50), bench.hazard(None, until=60, east=100)
    bench.v2x.warn_from_server(hazard)
    bench.run(10).v2x.warn_from_server(replace(hazard, version=1, cancelled=True))
    assert [(time, row) for time, row, _ in bench.run(3).ended] == [(10.1, vehicle)]


def test_only_vehicles_with_a_modem_get_the_servers_geocast_and_each_once():
    bench = cellular(share=0.3)
    for x in range(300):
        bench.add(10 * x)
    bench.v2x.geocast_from_server("hello", bench.hazard(None, until=1).relevance, 100)
    assert len(bench.run(1).messages) == pytest.approx(90, abs=25)
    bench.messages.clear()
    bench.unit(0)
    bench.v2x.geocast_from_server("again", bench.hazard(None, until=1).relevance, 100)
    assert sorted(row for _, row, _ in bench.run(2).messages) == list(range(301))
