"""Building loss, as the trace reports it, against exact geometry."""

import numpy as np
import pytest
import shapely

from roadcast.v2x.radio.sight import VIEW_HOLDS_M
from tests.v2x.bench import CLEAN, Bench

FAR_FROM_ORIGIN = np.array([646_000.0, 5_493_000.0])


def town(random):
    """Small houses at any angle, between straight streets 60 m apart."""
    corners = [(x, y) for x in range(0, 600, 60) for y in range(0, 600, 60) if random.random() < 0.6]
    return [shapely.MultiPoint(FAR_FROM_ORIGIN + at + random.uniform(8, 52, (5, 2))).convex_hull for at in corners]


def exact_dbm(houses, start, end):
    lines = shapely.linestrings(np.stack([start, end], axis=1))
    walls = shapely.get_num_coordinates(shapely.intersection(lines, houses.boundary))
    loss_db = 9 * walls + 0.4 * shapely.length(shapely.intersection(lines, houses))
    return 23 - 47.86 - 23 * np.log10(np.maximum(shapely.length(lines), 1)) - loss_db


@pytest.mark.parametrize(("speed", "agreeing"), [(0, 0.98), (6, 0.96)])
def test_cached_building_loss_agrees_with_shapely(speed, agreeing):
    """A view is up to 2 m old and has finite resolution, so only links that graze a building may differ."""
    random = np.random.default_rng(speed)
    houses = shapely.MultiPolygon(town(random))
    names = [f"v{number}" for number in range(50)]
    bench = Bench(propagation=CLEAN, buildings=[houses], beacon_hz=10, trace=names)
    for name in names:
        place, eastwards = (
            (random.uniform(-30, 600), 60 * random.integers(11) + random.uniform(-5, 5)),
            random.random() < 0.5,
        )
        bench.add(
            *(FAR_FROM_ORIGIN + (place if eastwards else place[::-1])), speed, np.pi / 2 * (not eastwards), name=name
        )
    bench.run(0.3)
    assert speed * 0.3 < VIEW_HOLDS_M
    places = np.column_stack([bench.fleet.x, bench.fleet.y])
    trace = bench.run(0.1).table("radio_trace").query("time_s > 0.301")
    start, end = (places[trace[column].map(names.index)] for column in ("sender", "receiver"))

    floor_dbm = -96  # 1 dB above the noise, below which obstructed signals are left out
    ours = trace["power_dbm"].astype(float).fillna(floor_dbm).clip(lower=floor_dbm).to_numpy()
    wrong = np.abs(ours - np.maximum(exact_dbm(houses, start, end), floor_dbm)) > 0.1
    print(f"{len(trace)} links, {1 - wrong.mean():.2%} within 0.1 dB")
    assert 0.1 < (ours > floor_dbm).mean() < 0.9
    assert 1 - wrong.mean() > agreeing
    lines = shapely.linestrings(np.stack([start[wrong], end[wrong]], axis=1))
    to_corner_m = shapely.distance(lines, shapely.multipoints(shapely.get_coordinates(houses)))
    assert (to_corner_m < speed * 0.3 + 0.006 * shapely.length(lines)).all()


def test_a_view_is_renewed_as_its_vehicle_comes_round_a_corner():
    bench = Bench(propagation=CLEAN, buildings=[shapely.box(10, 10, 190, 190)], beacon_hz=10, trace=["waiting"])
    bench.add(0, 50, speed=10, heading=-np.pi / 2), bench.add(150, 0, name="waiting")
    heard = bench.run(6).table("radio_trace").query("fate == 'received'").groupby("receiver")["time_s"].min()
    # The line between them clears the corner at y = 10.7, after 3.93 s.
    assert heard.tolist() == pytest.approx([4.1, 4.1], abs=0.2)
