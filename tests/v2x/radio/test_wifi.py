import numpy as np
import pytest
import shapely

from roadcast.v2x.radio.wifi import air_time
from tests.v2x.bench import CLEAN, Bench


def crowd(bench, stations, speed=0.0):
    """All in range of each other."""
    for x, y in np.random.default_rng(0).uniform(0, 40, (stations, 2)):
        bench.add(x, y, speed)
    return bench


def beacons_per_second(bench, seconds):
    before = bench.v2x.metrics()["frames_sent"]
    return (bench.run(seconds).v2x.metrics()["frames_sent"] - before) / seconds / bench.fleet.alive.sum()


def test_air_time_follows_the_standard():
    assert (air_time(300, 6), air_time(300, 3), air_time(1000, 27)) == (496, 952, 352)


@pytest.mark.parametrize(("speed", "hertz"), [(0, 1), (9, 2), (15, 10 / 3), (25, 5), (45, 10)])
@pytest.mark.parametrize("step", [0.1, 1.0])
def test_beacons_come_every_four_metres_and_from_one_to_ten_times_a_second(speed, hertz, step):
    bench = crowd(Bench(step), 1, speed).run(3)
    assert beacons_per_second(bench, 30) == pytest.approx(hertz, abs=0.04)


@pytest.mark.parametrize("column", ["heading", "speed"])
def test_turning_or_speeding_up_triggers_beacons(column):
    bench = crowd(Bench(), 1)

    def wobble():
        bench.fleet[column][0] = 0.6 * (bench.clock.tick % 2)

    assert bench.run(11, wobble).v2x.metrics()["frames_sent"] >= 99


@pytest.mark.parametrize("stations", [50, 100])
def test_adaptive_congestion_control_settles_where_the_formula_says(stations):
    """Long frames from fast vehicles, so that every station uses its whole allowance."""
    bench = crowd(Bench(propagation=CLEAN, beacons={"size_bytes": 1400}), stations, speed=50).run(40)
    settled = bench.table("radio_channel")["busy_ratio"].iloc[-15:].mean()
    assert settled == pytest.approx(0.68 * 0.0012 * stations / (0.016 + 0.0012 * stations), abs=0.015)


def test_reactive_congestion_control_slows_a_crowd_only():
    def rate(stations, control):
        bench = crowd(Bench(wifi={"congestion_control": control}, beacons={"size_bytes": 400}), stations, speed=50).run(
            3
        )
        return beacons_per_second(bench, 4)

    assert rate(10, "reactive") == pytest.approx(10, abs=0.2)
    assert rate(115, "off") == pytest.approx(10, abs=0.2)
    # At 5 Hz these frames of 632 us fill 36% of the time, which is the state whose gap is 200 ms.
    assert rate(115, "reactive") == pytest.approx(5, abs=0.3)


def test_hidden_terminals_collide_and_neighbours_take_turns():
    def fates(spacing_m):
        radio = {"beacon_hz": 100, "beacons": {"size_bytes": 1000, "jitter_s": 0.01}, "trace": ["middle"]}
        bench = Bench(propagation=CLEAN, **radio)
        bench.add(-spacing_m), bench.add(spacing_m)
        bench.fleet["silent"][bench.add(0, name="middle")] = True
        return bench.run(10).table("radio_trace")["fate"].value_counts(normalize=True)

    assert fates(150)["received"] > 0.98
    # Two frames of 1.43 ms in every 10 ms overlap 29% of the time: the first is spoilt, the second finds it busy.
    hidden = fates(300)
    assert hidden["received"] == pytest.approx(0.71, abs=0.1)
    assert hidden["collision"] == pytest.approx(hidden["receiver_busy"], abs=0.02)


def test_a_warning_overtakes_beacons_on_a_full_channel():
    bench = crowd(Bench(beacon_hz=10, warnings={"hop_limit": 1}), 350).run(1)
    bench.v2x.warn(0, bench.hazard(0, until=3, repeat_s=0.1))
    latency = bench.run(2).table("radio_messages").set_index("message")["latency_mean_ms"]
    # A warning spends 2.5 ms in software, on average, before it is queued.
    assert latency["denm"] - 2.5 < 1.5 < 3 < latency["cam"]


def test_the_trace_tells_why_a_frame_was_lost():
    bench = Bench(propagation=CLEAN, buildings=[shapely.box(-60, -20, -20, 20)], trace=["me"])
    for name, x in {"me": 0, "near": 100, "far": 600, "hidden": -100}.items():
        bench.add(x, name=name)
    trace = bench.run(2).table("radio_trace").query("receiver == 'me'").groupby("sender").first()
    assert trace["fate"].to_dict() == {"near": "received", "far": "too_weak", "hidden": "building"}
    assert trace.loc["near", "power_dbm"] == pytest.approx(23 - 47.86 - 46, abs=0.05)


def test_information_age_is_half_the_gap_on_a_perfect_link():
    bench = Bench(model="simple", simple={"delay_s": 0.03}, beacon_hz=5, beacons={"jitter_s": 0})
    bench.add(0), bench.add(60)
    (age,) = bench.run(10).table("radio_age").to_dict("records")
    assert [age[name] for name in ("from_m", "gap_s", "mean_age_s", "peak_age_s")] == pytest.approx(
        [50, 0.2, 0.13, 0.23]
    )
    assert bench.v2x.metrics()["beacon_latency_ms"] == pytest.approx(30)
