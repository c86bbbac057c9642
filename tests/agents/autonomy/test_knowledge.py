import json

import numpy as np
import pytest

from roadcast.agents.autonomy import AutonomySettings, Cloas, Ratings, Situation, reinforce
from roadcast.base.errors import InputError


@pytest.mark.parametrize(
    ("mean", "steps", "expected"),
    [
        (4.7, 1, [0.211009, 0.302752, 0.339450]),
        (4.7, 18, [0.000170, 0.113088, 0.886742]),
        (4.0, 18, [0.005575, 0.988847, 0.005575]),
    ],
)
def test_equations_2_to_4_give_the_reference_values(mean, steps, expected):
    probabilities = np.full(5, 0.2)
    for _ in range(steps):
        probabilities = reinforce(probabilities, mean)
    np.testing.assert_allclose(probabilities[2:], expected, rtol=0, atol=5e-7)


def test_only_with_a_floor_and_forgetting_can_a_lost_state_come_back():
    def learnt(**how):
        probabilities = np.full(5, 0.2)
        for mean in [5.0] * 200 + [1.0] * 20:
            probabilities = reinforce(probabilities, mean, **how)
        return probabilities[0]

    assert learnt() == 0
    assert learnt(forgetting=0.05, floor=1e-3) > 0.9


def test_users_ratings_change_the_choice_in_their_kind_of_context_only(tmp_path):
    path = tmp_path / "ratings.csv"
    path.write_text("Survey\n\nLoA;Road type;DPL;VEI;DPR\n4;2;1,5;2;2\n4;2;1;1,5;\n3;2;1;1;2\n")
    assert Cloas(AutonomySettings(ratings=path)).decide(Situation([2, 5])).level.tolist() == [2, 4]


def test_ratings_of_later_trips_overturn_a_choice_and_the_case_that_held_it():
    cloas = Cloas()
    cloas.remember(cloas.decide(Situation(5)))
    for _ in range(30):
        cloas.learn(Ratings(np.full(20, 4), np.full((20, 3), 5), np.ones((20, 4))))
    assert cloas.decide(Situation([5, 4], congestion=[5, 4])).level.tolist() == [3, 4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("level,pleasure\n4,3\n5,3\n", "line 3: level must be 2, 3 or 4"),
        ("level,pleasure\n4,7\n", "line 2: pleasure must be from 1 to 5"),
        ("level,road_type,pleasure\n4,0,3\n", "road_type must be"),
        ("level,fun\n4,3\n", "has no ratings"),
        ("level,pleasure\n", "has no ratings"),
    ],
)
def test_bad_ratings_are_named(tmp_path, text, message):
    (tmp_path / "ratings.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        Ratings.read(tmp_path / "ratings.csv")


@pytest.mark.parametrize("damage", [{"format": 2}, {"mean": []}, {"profiles": {"car": [0] * 6}}])
def test_a_damaged_memory_is_refused(tmp_path, damage):
    cloas, path = Cloas(), tmp_path / "autonomy.json"
    cloas.save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | damage))
    with pytest.raises(InputError, match=r"autonomy\.json"):
        Cloas(AutonomySettings(memory=path))


@pytest.mark.parametrize("heading", ["road_typ", "congestoin", "Suitabilty", "productivity (1 to 5)"])
def test_a_misspelt_heading_among_ratings_is_named_and_not_passed_over(tmp_path, heading):
    (path := tmp_path / "ratings.csv").write_text(f"level,pleasure,{heading}\n4,5,3\n")
    with pytest.raises(InputError, match="meant to be"):
        Ratings.read(path)


def test_ratings_may_have_columns_of_their_own(tmp_path):
    (path := tmp_path / "ratings.csv").write_text("participant,level,pleasure,comment\n7,4,5,fine\n")
    assert Ratings.read(path).grades[0, 0] == 5
