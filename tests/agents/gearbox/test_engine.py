import copy

import numpy as np
import pytest

from roadcast.agents.gearbox import training
from roadcast.agents.gearbox.bench import drive
from roadcast.agents.gearbox.cycles import ROADS, generate_cycle
from roadcast.agents.gearbox.drivers import STYLES
from roadcast.agents.gearbox.engine import Engine, Stored
from roadcast.agents.gearbox.trees import wishes_of


def drive_with(engine, style, seed, minutes=8):
    """The tips on one cycle of each road, with the engine and without."""
    tips = np.zeros(2)
    for road in ROADS:
        cycle = generate_cycle(road, 60 * minutes, seed)
        tips += (
            drive(cycle, STYLES[style], seed, engine.deployed, engine.learn).tips,
            drive(cycle, STYLES[style], seed).tips,
        )
        engine.end_drive()
    return tips


@pytest.fixture(scope="module")
def trained():
    engine = Engine()
    drive_with(engine, "economical", 1)
    return engine


def test_the_deployed_trees_answer_as_xgboost_does_and_are_small(trained):
    booster, rows = training.fit(trained.measurements), trained.measurements
    margins = booster.predict(training.xgboost().DMatrix(rows[:, :5]), output_margin=True)
    assert np.array_equal(wishes_of(training.export(booster), rows), margins.argmax(axis=1) - 1)
    assert (margins.argmax(axis=1) == 2).any()
    assert trained.trees.nbytes < 100_000


def test_it_remembers_the_driver_after_its_shifts_have_replaced_the_tips_and_follows_a_new_taste(trained):
    engine = copy.deepcopy(trained)
    assert engine.taken_over
    drive_with(engine, "economical", 2)
    left, before = drive_with(engine, "economical", 3)
    assert left < 0.3 * before
    drive_with(engine, "sporty", 4, minutes=12)
    left, before = drive_with(engine, "sporty", 5, minutes=12)
    assert left < 0.7 * before


def test_it_shifts_only_once_it_is_confident_and_the_driver_agrees():
    asked = []
    engine = Engine(confirm=lambda: asked.append(engine.tests) or False)
    with_it, without = drive_with(engine, "economical", 1)
    assert with_it == without
    assert not engine.taken_over
    assert asked[0].tips >= 12
    assert asked[0].recall >= 0.7


def test_what_it_has_learnt_survives_as_plain_data(trained):
    engine = Engine()
    engine.restore(Stored.model_validate_json(trained.save().model_dump_json()))
    assert np.array_equal(engine.deployed, trained.deployed)
    assert engine.measurements == pytest.approx(trained.measurements, abs=1e-3)


def test_a_stored_tree_cannot_read_outside_the_features(trained):
    stored = trained.save().model_dump()
    stored["trees"][0] = 1e6
    with pytest.raises(ValueError, match="feature that does not exist"):
        Stored.model_validate(stored)
