import numpy as np
import pytest

from roadcast.base.draws import Draws
from roadcast.v2x.pseudonyms import SCHEDULE, PseudonymSettings, advance


def history(strategy, exposed_s):
    settings, schedule = PseudonymSettings(strategy=strategy, silence_s=(5, 5)), np.zeros(1, SCHEDULE)
    schedule["due_s"], changes, silent = 10, [], []
    for now in range(200):
        exposed = np.array([now in exposed_s])
        rows, quiet = advance(settings, Draws(1), now, schedule, np.ones(1, np.uint64), np.ones(1, bool), exposed)
        changes += [now] * len(rows)
        silent += [now] * int(quiet[0])
    return changes, silent


def test_the_baseline_changes_every_period_whatever_the_danger():
    assert history("baseline", range(200)) == ([10, 130], [*range(10, 15), *range(130, 135)])


def test_the_adaptive_strategy_defers_a_change_and_makes_up_for_a_silence_that_it_cut_short():
    assert history("adaptive", [10, 11, 14]) == ([12, 15, 135], [12, 13, *range(15, 20), *range(135, 140)])


@pytest.mark.parametrize("silence", [(5, 1), (0, 120)])
def test_an_impossible_silence_is_refused(silence):
    with pytest.raises(ValueError, match="silence_s"):
        PseudonymSettings(silence_s=silence)
