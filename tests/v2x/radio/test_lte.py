import numpy as np

from tests.v2x.bench import CLEAN, Bench

LTE = {"model": "lte-v2x", "propagation": CLEAN, "beacon_hz": 10, "beacons": {"size_bytes": 190, "jitter_s": 0}}


def test_a_station_keeps_its_subframe_for_five_to_fifteen_beacons():
    bench = Bench(trace=["s0"], **LTE)
    bench.add(0), bench.add(10)
    subframes = (bench.run(60).table("radio_trace").query("sender == 's0'")["time_s"] * 1000).round() % 100
    kept = np.diff(np.flatnonzero(np.diff(subframes)))
    assert kept.min() == 5
    assert 9 < kept.mean() < 11.5


def test_sensing_beats_choosing_at_random():
    """Of 200 stations on 400 resources, 39% would share theirs by chance."""
    bench = Bench(**LTE)
    for angle in np.linspace(0, 2 * np.pi, 200, endpoint=False):
        bench.add(40 * np.cos(angle), 40 * np.sin(angle))
    counts = bench.run(10).table("radio_delivery").sum(numeric_only=True)
    assert 0 < counts["collision"] / counts["offered"] < 0.12
    assert 0.005 < counts["half_duplex"] / counts["offered"] < 0.015
