import numpy as np
import pandas as pd
import pytest
from scipy import stats

from roadcast.experiments.statistics import means, paired_differences


@pytest.fixture
def runs():
    rows = [{"share": share, "on": on, "seed": seed} for share in (0.5, 1) for on in (False, True) for seed in range(6)]
    table = pd.DataFrame(rows)
    table["y"] = 10 * table["seed"] + table["share"] * table["on"] + np.random.default_rng(1).normal(size=len(table))
    return table


def test_intervals_are_students(runs):
    first = means(runs, ["share", "on"], ["y"]).iloc[0]
    assert (first["low"], first["high"]) == pytest.approx(stats.ttest_1samp(runs["y"][:6], 0).confidence_interval())


def test_differences_pair_runs_by_seed_whatever_their_order(runs):
    paired = paired_differences(runs.sample(frac=1, random_state=1), ["share", "on"], ["y"], {"on": False})
    row = paired.set_index("share").loc[1]
    expected = stats.ttest_rel(runs["y"][18:], runs["y"][12:18]).confidence_interval()
    assert (row["low"], row["high"]) == pytest.approx(expected)


def test_a_failed_run_takes_its_partner_out_of_the_difference(runs):
    runs.loc[0, "y"] = np.nan
    assert paired_differences(runs, ["share", "on"], ["y"], {"on": False})["n"].tolist() == [5, 6]


def test_one_run_has_no_interval(runs):
    assert means(runs[:1], [], ["y"])[["low", "high"]].isna().all(axis=None)
