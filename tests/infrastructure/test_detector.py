import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roadcast.infrastructure.detection.baseline import add_to_sample, normal_score
from roadcast.infrastructure.detection.calibrated import resampling_variance, winsorised_mean
from roadcast.infrastructure.detection.detector import Detector
from roadcast.infrastructure.detection.published import at_least_as_bad
from roadcast.infrastructure.detection.verdicts import State
from roadcast.infrastructure.monitor import Monitor
from tests.infrastructure.streams import changes, during, judge, loiterer, traffic, watch

WATCH = watch()


def alerts(reports, seconds=900, of=WATCH):
    """(region, metric, raised, cleared) of each alert."""
    verdicts = judge(of, reports, seconds)
    ends = {alert.id: alert.time_s for alert in changes(of, verdicts, "cleared")}
    return [(a.region, a.metric, a.time_s, ends.get(a.id)) for a in changes(of, verdicts, "raised")]


def blinded(start=400, end=600, seconds=900, share=0.2, seed=0):
    reports = traffic(WATCH, seconds, seed)
    reports["objects"][during(reports, start, end)] *= share
    return reports


@pytest.mark.parametrize("seed", range(3))
def test_blinded_sensors_raise_one_alert_that_ends_soon_after_the_event(seed):
    by_chance = alerts(traffic(WATCH, 900, seed))
    ((region, metric, raised, cleared),) = set(alerts(blinded(seed=seed))) - set(by_chance)
    assert (region, metric) == (0, "objects")
    assert 400 < raised <= 415
    assert 600 < cleared <= 625


@pytest.mark.parametrize(
    ("field", "share", "cause"),
    [("objects", 0.2, "sensors_degraded"), ("speed", 0.3, "slow_traffic"), ("level", 0, "automation_dropped")],
)
def test_an_alert_says_which_metric_fell(field, share, cause):
    reports = traffic(WATCH, 500)
    struck = during(reports, 400, 500, region=1)
    reports[field][struck] = reports[field][struck] * share
    assert {(a.region, a.cause) for a in changes(WATCH, judge(WATCH, reports, 500), "raised")} == {(1, cause)}


def test_a_standing_alert_is_renewed_before_it_expires():
    verdicts = judge(WATCH, blinded(), 900)
    told = sorted(
        (a for kind in ("raised", "renewed", "cleared") for a in changes(WATCH, verdicts, kind)), key=lambda a: a.time_s
    )
    assert len(told) > 10
    assert all(later.time_s < earlier.expires_s for earlier, later in pairwise(told))


def test_normal_traffic_raises_no_alert_and_is_rarely_even_tolerating():
    verdicts = judge(WATCH, traffic(WATCH, 5000), 5000)
    judged = verdicts[verdicts["state"] != State.UNKNOWN]
    assert len(judged) > 5000
    assert not (judged["state"] == State.FRUSTRATING).any()
    assert (judged["state"] == State.TOLERATING).mean() < 0.05


def test_a_change_too_small_to_matter_is_tolerating_but_no_alert():
    reports = traffic(WATCH, 600)
    reports["speed"][during(reports, 400, 600)] *= 0.92
    states = set(judge(WATCH, reports, 600)["state"])
    assert State.TOLERATING in states
    assert State.FRUSTRATING not in states


def test_it_answers_unknown_while_it_learns_and_on_too_few_vehicles():
    reports = traffic(WATCH, 400)
    lone = loiterer(WATCH, 600, 700, speed=0, objects=0)
    verdicts = judge(WATCH, np.concatenate([reports, lone]), 700)
    unknown = verdicts["state"] == State.UNKNOWN
    assert unknown[verdicts["window"] < 60].all()
    assert not unknown[verdicts["window"] == 70].any()
    assert unknown[verdicts["window"] >= 120].all()
    assert (verdicts["window"] >= 120).any()


@pytest.mark.parametrize("seed", range(3))
def test_one_faulty_vehicle_cannot_raise_an_alert(seed):
    faulty = np.repeat(loiterer(WATCH, 350, 900, speed=0, objects=0, level=0), 20)
    faulty["time_s"] += np.tile(np.arange(20) / 50, 550)  # it also reports far more often than the rest
    honest = traffic(WATCH, 900, seed)
    assert alerts(np.concatenate([honest, faulty])) == alerts(honest)


@pytest.mark.parametrize(("start", "end", "objects"), [(380, 900, 1e6), (0, 300, 0), (0, 900, 1e6), (0, 900, np.inf)])
def test_one_lying_vehicle_cannot_suppress_an_alert_or_poison_the_baseline(start, end, objects):
    liar = loiterer(WATCH, start, end, speed=16, objects=objects)
    ((_, metric, raised, cleared),) = alerts(np.concatenate([blinded(), liar]))
    assert metric == "objects"
    assert 400 < raised <= 420
    assert cleared > 600


@pytest.mark.parametrize(("before", "after"), [(0.9, 0.1), (0.15, 1.0)])
def test_a_change_in_the_automated_share_alone_raises_nothing(before, after):
    reports = traffic(WATCH, 900, automated=lambda entry_s: np.where(entry_s < 400, before, after))
    assert alerts(reports) == []


def test_the_baseline_does_not_absorb_a_long_anomaly():
    ((*_, raised, cleared),) = alerts(blinded(400, 4400, 4500, share=0.4), 4500)
    assert raised < 430
    assert 4400 < cleared < 4440


def test_the_baseline_follows_a_slow_drift():
    reports = traffic(WATCH, 12_000)
    reports["speed"] *= 1 - 0.4 * reports["time_s"] / 12_000
    assert alerts(reports, 12_000) == []


def test_vehicles_that_obey_an_alert_do_not_keep_it_up_or_raise_another():
    reports = blinded()
    obeying = (reports["time_s"] > 410) & (reports["time_s"] < 680)  # in the next region too, and for a while after
    reports["level"][obeying], reports["speed"][obeying] = 0, 8
    reports["warned"][obeying] = reports["slowed"][obeying] = True
    ((region, metric, _, cleared),) = alerts(reports)
    assert (region, metric) == (0, "objects")
    assert cleared <= 625


def test_an_automation_alert_pauses_to_look_again_even_if_vehicles_do_not_say_that_they_were_warned():
    reports = traffic(WATCH, 900)
    reports["level"][during(reports, 400, 520)] = 0
    (_, metric, _, paused), (*_, raised_again, cleared) = alerts(reports)
    assert metric == "automation"
    assert paused < raised_again < cleared < 560


def test_an_alert_ends_when_all_traffic_avoids_its_region():
    reports = blinded(400, 900)
    ((*_, cleared),) = alerts(reports[~during(reports, 430, 900)])
    assert 430 < cleared <= 515


def test_a_users_metric_raises_an_alert_with_its_own_cause():
    own = watch(metrics=[{"name": "slip", "bad": "high", "cause": "lost_grip"}])
    reports = traffic(own, 500)
    reports["slip"] = np.random.default_rng(0).normal(2, 0.2, len(reports)) + 3 * during(reports, 400, 500)
    (alert,) = changes(own, judge(own, reports, 500), "raised")
    assert (alert.metric, alert.cause, alert.region) == ("slip", "lost_grip", 0)
    assert (alert.value, alert.baseline) == pytest.approx((5, 2), rel=0.1)


@settings(max_examples=8)
@given(st.integers(0, 1000), st.sampled_from(["calibrated", "published"]))
def test_order_and_repeats_within_the_lateness_change_no_verdict(seed, rule):
    chosen, rng, reports = watch(rule=rule), np.random.default_rng(seed), blinded(350, 400, 420)
    muddled = np.concatenate([reports, rng.choice(reports, 2000)])
    muddled["received_s"] = muddled["time_s"] + rng.uniform(0, 2.4, len(muddled))
    assert judge(chosen, muddled, 420).tobytes() == judge(chosen, reports, 420).tobytes()


def test_a_report_repeated_after_its_window_has_closed_is_not_counted_again():
    reports, monitor = blinded(350, 400, 420), Monitor(WATCH)
    repeats = reports[reports["time_s"] < 380]
    repeats["received_s"] += 12
    assert (
        judge(WATCH, np.concatenate([reports, repeats]), 420, monitor).tobytes() == judge(WATCH, reports, 420).tobytes()
    )
    assert monitor.detector.repeated == len(repeats)


@pytest.mark.parametrize(("delay_s", "raised_by"), [(15, [430]), (40, [])])
def test_late_reports_count_in_the_next_window_until_they_are_stale(delay_s, raised_by):
    reports = blinded()
    reports["received_s"] += delay_s
    found = alerts(reports)
    assert len(found) == len(raised_by)
    assert all(415 < raised <= limit for (_, _, raised, _), limit in zip(found, raised_by, strict=True))


@pytest.mark.parametrize("rule", ["calibrated", "published"])
def test_regions_judged_apart_give_the_same_verdicts_as_together(rule):
    chosen, reports = watch(rule=rule), blinded(350, 400, 420)
    together = judge(chosen, reports, 420)
    alone, second = Detector(chosen.settings, 1, first_region=1), reports[chosen.locate(reports) == 1]
    parts = [second[chosen.windows.assign(second) == number] for number in range(together["window"].max() + 1)]
    apart = np.concatenate([alone.judge(n, part, np.ones(len(part), np.int64)) for n, part in enumerate(parts)])
    assert apart.tobytes() == together[together["region"] == 1].tobytes()


@pytest.mark.parametrize("vehicles", [3, 4, 6, 12, 40])
def test_the_closed_form_equals_really_resampling_vehicles(vehicles):
    rng = np.random.default_rng(0)
    sample = np.sort(rng.gamma(3, 4, 256)).astype(np.float32)
    scores = np.array([normal_score(sample, 256, value, 1.0, False) for value in sample])
    means = [winsorised_mean(resample, vehicles) for resample in rng.choice(scores, (5000, vehicles))]
    assert np.mean(means) == pytest.approx(0, abs=0.03)
    assert np.var(means) == pytest.approx(resampling_variance(float(vehicles)), rel=0.1)


@given(st.lists(st.tuples(st.floats(-1e6, 1e6, width=32), st.floats(0, 0.999)), max_size=30))
def test_a_baseline_sample_stays_sorted_and_bounded(additions):
    sample, size = np.zeros(8, np.float32), 0
    for value, draw in additions:
        size = add_to_sample(sample, size, np.float32(value), draw)
        assert value in sample[:size]
    assert size == min(len(additions), 8)
    assert (np.diff(sample[:size]) >= 0).all()


def test_the_published_rule_flags_one_window_in_seven_on_three_independent_metrics():
    rng = np.random.default_rng(0)
    history = rng.normal(size=4096).astype(np.float32)
    means = rng.choice(history, (4000, 3, 10)).mean(2, dtype=float)
    mu = np.array(
        [min(at_least_as_bad(history, 10, mean, m, n) for m, mean in enumerate(row)) for n, row in enumerate(means)]
    )
    assert (mu < 0.05).mean() == pytest.approx(0.143, abs=0.02)
    assert (mu < 0.01).mean() == pytest.approx(0.030, abs=0.01)


def test_the_published_rule_finds_blinded_sensors():
    strict = watch(rule="published", threshold=1e-9)
    assert any(
        (region, metric) == (0, "objects") and 400 < raised < 420
        for region, metric, raised, _ in alerts(blinded(), of=strict)
    )


def test_the_detector_imports_without_mesa_or_sumo():
    code = "import sys, roadcast.infrastructure.pipeline.stream; print({'mesa', 'sumolib', 'libsumo'} & {*sys.modules})"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "set()\n"
