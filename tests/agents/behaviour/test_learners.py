from itertools import islice, pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadcast.agents.behaviour import LEARNERS, Cost, Roads, Scene, Terrain, path_errors, shortest_path_errors
from roadcast.agents.behaviour.max_entropy import Diverges, Paths
from roadcast.base.errors import InputError
from roadcast.experiments.studies.behaviour.drivers import planners
from roadcast.maps.network import Network
from roadcast.maps.sources import Grid, prepare_roads

# 0 -> 1 -> 3, 0 -> 2 -> 3, and to and fro between 1 and 2.
DIAMOND = Terrain(np.array([0, 0, 1, 1, 2, 2]), np.array([1, 2, 2, 3, 1, 3]), np.ones(6), [np.zeros((1, 2))] * 4)


def grid(blocks, **more):
    return Roads(Network(prepare_roads(Grid(size_m=100 * blocks, block_m=100, lanes=1))[0]), **more)


@given(st.lists(st.floats(0.5, 5), min_size=6, max_size=6))
def test_the_sum_over_paths_equals_their_enumeration(cost):
    cost = np.array(cost)
    routes = [[0, *([first, 3 - first] * 30)[:n], 3] for first in (1, 2) for n in range(1, 60)]
    uses = np.array([np.bincount(DIAMOND.moves(np.array(route)), minlength=6) for route in routes])
    odds = np.exp(-uses @ cost)
    paths = Paths(DIAMOND, cost, 0, 3)
    mean, covariance = paths.moments(np.eye(6))
    assert paths.log_total == pytest.approx(np.log(odds.sum()))
    np.testing.assert_allclose(mean, np.average(uses, 0, odds), atol=1e-8)
    np.testing.assert_allclose(covariance, np.cov(uses.T, aweights=odds, ddof=0), atol=1e-6)


def test_huge_costs_do_not_underflow_and_free_loops_are_noticed():
    assert Paths(DIAMOND, np.full(6, 5000.0), 0, 3).log_total == pytest.approx(np.log(2) - 10_000)
    terrain = grid(3).terrain
    with pytest.raises(Diverges):
        Paths(terrain, np.full(len(terrain.origin), 0.01), 0, 20)


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_cost_learnt_on_one_map_predicts_on_another(learner):
    small, large = grid(5), grid(7)
    cost = LEARNERS[learner](list(islice(planners(small.terrain, small.features, 0), 60)))
    unseen = list(islice(planners(large.terrain, large.features, 1), 60))
    assert cost.weights["left_turn"] > cost.weights["right_turn"]
    assert path_errors(unseen, cost).mean() < shortest_path_errors(unseen).mean()


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_feature_of_ones_own_is_learnt_from_pedestrians(learner):
    x = np.linspace(-4, 4, 21)
    rows = [
        (20 * i + 0.4 * k, i, x[k], (-1) ** i * 1.6 * np.cos(x[k] * np.pi / 8)) for i in range(8) for k in range(21)
    ]
    puddle = {
        "length": lambda walk: 1.0,
        "puddle": lambda walk: np.hypot(*walk.scene.centres[walk.scene.terrain.target].T) < 1.4,
    }
    journeys = Scene(pd.DataFrame(rows, columns=["time_s", "person", "x", "y"])).journeys(puddle)
    path = journeys[0].terrain.cheapest(
        journeys[0].features @ LEARNERS[learner](journeys).vector(tuple(puddle)), *journeys[0].path[[0, -1]]
    )
    assert np.hypot(*journeys[0].terrain.line(path).T).min() >= 1.4


def test_a_walkers_own_path_is_no_part_of_their_features():
    def features(bend):
        own = [(0.4 * k, "a", 0.5 * k, bend * np.sin(k * np.pi / 10)) for k in range(11)]
        other = [(0.4 * k, "b", 0.5 * k, k * 0.6 - 3) for k in range(11)]
        return Scene(pd.DataFrame(own + other, columns=["time_s", "person", "x", "y"])).journeys()[0].features

    np.testing.assert_allclose(features(1.5), features(-1.5), atol=1e-9)


def test_the_three_forms_of_a_scene_read_alike(tmp_path):
    steps = range(8)
    (tmp_path / "a.csv").write_text("Time (s);ID;X;Y\n" + "".join(f"{0.4 * k:.1f};1;{k};2\n" for k in steps))
    (tmp_path / "b.txt").write_text("".join(f" {10 * k} 1 {k} 0 2 0 0 0\n" for k in steps))
    rows = "".join(f"1\t{10 * k}\t{100 * k}\t200\t170\n" for k in steps)
    (tmp_path / "c.txt").write_text(f"# framerate: 25 fps\n# id frame x/cm y/cm z/cm\n{rows}")
    for one, other in pairwise(Scene.read(path) for path in sorted(tmp_path.iterdir())):
        np.testing.assert_allclose(one.points, other.points)
        np.testing.assert_allclose(one.time_s, other.time_s)


def test_routes_are_read_inline_and_by_name_and_another_maps_are_refused(tmp_path):
    roads, path = grid(3), tmp_path / "r.rou.xml"
    vehicles = '<vehicle id="a" route="r"/><vehicle id="b"><route edges="B0C0 C0C1"/></vehicle>'
    path.write_text(f'<routes><route id="r" edges="A0B0 B0B1"/>{vehicles}</routes>')
    found = [[roads.network.edge_ids[edge] for edge in journey.path] for journey in roads.read_routes(path)]
    assert found == [["A0B0", "B0B1"], ["B0C0", "C0C1"]]
    path.write_text('<routes><vehicle id="a"><route edges="A0B0 elsewhere"/></vehicle></routes>')
    with pytest.raises(InputError, match="elsewhere"):
        list(roads.read_routes(path))


def test_a_cost_for_other_features_and_a_negative_feature_are_refused():
    with pytest.raises(InputError, match="puddle"):
        Cost(weights={"puddle": 1}).vector(("length",))
    with pytest.raises(InputError, match="bonus"):
        grid(3, features={"bonus": lambda turns: -1.0})
