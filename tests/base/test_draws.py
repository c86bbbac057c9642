import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from roadcast.base.draws import Draws


@given(st.lists(st.integers(0, 2**64 - 1), min_size=1, max_size=20), st.integers(0, 10**9))
def test_a_draw_does_not_depend_on_the_others_that_are_made(keys, counter):
    together = Draws(1).uniform("purpose", keys, counter)
    assert [Draws(1).uniform("purpose", key, counter)[0] for key in keys] == list(together)


def test_draws_have_their_distributions_and_differ_by_seed_purpose_and_counter():
    keys = np.arange(20_000)
    assert stats.kstest(Draws(1).uniform("a", keys), "uniform").pvalue > 0.01
    assert stats.kstest(Draws(1).normal("a", np.zeros(20_000), keys), "norm").pvalue > 0.01
    variants = [
        Draws(seed).uniform(purpose, keys, counter) for seed in (1, 2) for purpose in "ab" for counter in (0, 1)
    ]
    assert np.abs(np.corrcoef(variants) - np.eye(8)).max() < 0.03
