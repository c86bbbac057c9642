"""The CLoAS paper's case in SUMO: level 4, then level 2 once a road-side unit warns of an object ahead."""

import time
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from roadcast.agents.autonomy import AutonomySettings, Cloas, Knowledge, Ratings, Situation, Weights, reinforce
from roadcast.agents.autonomy.knowledge import ASSUMED_RATINGS, STEPS_TO_CONVERGE
from roadcast.agents.autonomy.situation import LEVELS
from roadcast.base.arrays import Floats
from roadcast.experiments import runner
from roadcast.experiments.report.page import Section, new_figure
from roadcast.experiments.scenario import Scenario
from roadcast.experiments.studies import Findings

CASE = Path(__file__).with_name("case.yaml")
_CONTEXT = (4, 5, 4)
_WARNING_WEIGHT = 0.3
_RUNS = 30  # the paper's number of discrete runs
_PERTURBATION = 0.5  # grades
_DRIVERS = {
    "the paper's John": Weights(),
    "wants to be involved": Weights(pleasure=0.05, interaction=0.7, productivity=0.0),
    "wants to work": Weights(pleasure=0.05, interaction=0.05, productivity=0.65),
}


def run(out: Path, data: Path | None, quick: bool) -> Findings:
    """`data` is a CSV file of ratings, to be learnt on top of the assumed ones."""
    own = {"decisions.autonomy.ratings": str(data.resolve())} if data else {}
    scenario = Scenario.load(CASE, own)
    result = runner.run(scenario, out=out / "case")
    changes, track = (result.table(name).query("vehicle == 'john'") for name in ("level_changes", "trajectories"))
    usual = scenario.changed({"decisions.autonomy.full_weight_s": AutonomySettings().full_weight_s})
    usual_track = runner.run(usual).table("trajectories").query("vehicle == 'john'")
    notice = scenario.apps[0].settings["place"]
    assert isinstance(notice, dict)
    object_m = float(str(notice["from_m"]))

    cloas = Cloas(scenario.decisions.autonomy)
    warned = changes[changes.warning_weight > 0]
    both = cloas.decide(Situation(*_CONTEXT, warning_weight=[0, _WARNING_WEIGHT]))
    others = pd.DataFrame(
        [
            (name, *cloas.decide(Situation(*_CONTEXT, weights, [0, _WARNING_WEIGHT])).level)
            for name, weights in _DRIVERS.items()
        ],
        columns=["driver", "level before", "level after"],
    )
    trials = 100 if quick else 1000
    holds = {reactions: _share_that_holds(reactions, trials) for reactions in ((4, 2, 1), (4, 3, 2))}
    metrics = {
        # The levels at which John really drove: once under way, and on reaching the object.
        "level_before": int(track.level.iloc[10]),
        "level_after": int(track.level[track.x <= object_m].iloc[-1]),
        "decision_us": _decision_us(cloas, 1),
        "fleet_decision_us": _decision_us(cloas, 10_000),
        "warned_m_ahead": object_m - np.interp(warned.time_s.min(), track.time_s, track.x),
        "share_of_perturbed_ratings_with_same_result": holds[4, 2, 1],
        "share_with_reactions_4_3_2": holds[4, 3, 2],
    }

    learning = new_figure(columns=2)
    for axes, factor, mean in zip(learning.axes, ("DPR", "VEI"), (4.7, 4.0), strict=True):
        axes.plot(_learning_curve(mean), label=[f"state {state}" for state in range(1, 6)])
        axes.set(title=f"{factor} at level 4, collected mean {mean}", xlabel="step", ylabel="probability")
    learning.axes[0].legend(fontsize="small")
    scores = new_figure(columns=2)
    _bars(scores.axes[0], both.scores[0], "At the start: OFc")
    in_run = warned[[f"score_{level}" for level in LEVELS]].to_numpy()
    _bars(scores.axes[1], in_run[0] if len(in_run) else both.scores[1], "At point C: OFtotal")
    journey = new_figure(height=2.6)
    axes = journey.axes[0]
    axes.step(track.x, track.level, where="post", label="full weight at once, as in the paper")
    axes.step(usual_track.x, usual_track.level, "--", where="post", label="weight by time to reach it (default)")
    axes.axvline(object_m, color="#555555", label="the object, at D")
    axes.set(xlabel="distance along the road (m)", ylabel="John's level", yticks=LEVELS)
    axes.legend(fontsize="small", loc="center")
    return Findings(
        metrics,
        [
            Section(
                "The journey",
                f"John drives at level {metrics['level_before']}, and reaches the object at level "
                f"{metrics['level_after']}. The warning comes by 802.11p from a road-side unit 2 km before it. "
                f"One decision takes {metrics['decision_us']:.0f} microseconds alone, and "
                f"{metrics['fleet_decision_us']:.2f} among 10,000; the paper needs 13,500.",
                journey,
                changes[["time_s", "to_level", "road_type", "road_condition", "congestion", "sentence"]],
            ),
            Section(
                "Learning (the paper's figure 6)",
                f"Equations 2 to 4 from a uniform start. Knowledge is taken after {STEPS_TO_CONVERGE} steps.",
                learning,
            ),
            Section(
                "Scores (the paper's figures 7 and 8)",
                "Only two of the collected means are the paper's, so the heights rest on our assumed ratings.",
                scores,
            ),
            Section("Other weights", table=others),
            Section(
                "If the ratings were different",
                f"With each assumed mean and reaction moved by up to {_PERTURBATION} of a grade, "
                f"{holds[4, 2, 1]:.1%} of {trials} trials still give 4 and then 2. "
                "With reactions of 4, 3 and 2 in place of 4, 2 and 1, "
                f"{holds[4, 3, 2]:.1%} do. The paper's own three figures are not moved.",
            ),
        ],
    )


def _learning_curve(mean: float) -> Floats:
    curve = [np.full(5, 0.2)]
    for _ in range(_RUNS):
        curve.append(reinforce(curve[-1], mean))
    return np.array(curve)


def _bars(axes: Axes, scores: Floats, title: str) -> None:
    colours = np.where(scores == scores.max(), "#0072B2", "#B5BEC7").tolist()
    axes.bar_label(axes.bar([f"level {level}" for level in LEVELS], scores, color=colours), fmt="%.3f")
    axes.set(title=title, ylim=(0, 1))


def _decision_us(cloas: Cloas, vehicles: int) -> float:
    situation, times = Situation(*_CONTEXT, warning_weight=np.full(vehicles, _WARNING_WEIGHT)), []
    for _ in range(31):
        began = time.perf_counter()
        cloas.decide(situation)
        times.append(time.perf_counter() - began)
    return float(np.median(times)) * 1e6 / vehicles


def _share_that_holds(reactions: tuple[int, int, int], trials: int) -> float:
    rng, cloas, assumed = np.random.default_rng(1), Cloas(), Ratings.read(ASSUMED_RATINGS)
    ours = np.ones_like(assumed.grades)
    ours[assumed.level == 4, 1:3] = 0
    held = 0
    for _ in range(trials):
        grades = assumed.grades + ours * rng.uniform(-_PERTURBATION, _PERTURBATION, ours.shape)
        cloas.knowledge = Knowledge()
        cloas.knowledge.teach(assumed._replace(grades=grades.clip(1, 5)))
        moved = np.clip(np.add(reactions, [0, *rng.uniform(-_PERTURBATION, _PERTURBATION, 2)]), 1, 5)
        situation = Situation(*_CONTEXT, warning_weight=[0, _WARNING_WEIGHT], reactions=moved)
        held += cloas.decide(situation).level.tolist() == [4, 2]
    return held / trials
