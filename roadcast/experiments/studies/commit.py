"""Commit or wait: whether the chance that it is safe to go now is calibrated.

A driver halts at the line and then goes, whatever is coming. The meter's last reading before that is held against
what follows in SUMO: a collision, a merge that leaves the follower too little room to brake, or neither.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from roadcast.base.arrays import Bools, Floats
from roadcast.experiments.report.page import Section, new_figure
from roadcast.experiments.studies import Findings
from roadcast.experiments.studies._encounters import refuse_data
from roadcast.experiments.studies._encounters.generator import (
    COMMIT_MANOEUVRES,
    COMMIT_MIX,
    MANOEUVRES,
    Roads,
    draw_encounters,
)
from roadcast.experiments.studies._encounters.truth import (
    CAR_M,
    FORCED_BRAKING,
    OTHER,
    STEPS,
    YIELDER,
    Outcomes,
    first_step,
    share,
    shares_table,
)

SEED = 303
"""The method was tuned on seeds below 100."""
BINS = 10
_METER = {"intersections.enabled": True, "intersections.action": "none", "intersections.commit.enabled": True}


def calibration_error(chances: Floats, happened: Bools) -> float:
    """The gap between chance and frequency in ten bins of equal width, averaged over the cases."""
    return float(np.abs(np.bincount(_bins(chances), chances - happened)).sum() / len(chances))


def _bins(chances: Floats) -> Any:
    return np.minimum((chances * BINS).astype(np.int64), BINS - 1)


def _at(series: Any, steps: Any) -> Any:
    return series[np.arange(len(series)), np.minimum(steps, STEPS - 1)]


def _unsafe(outcomes: Outcomes) -> Bools:
    """A collision, or a merge after which the follower would have to brake hard to keep off."""
    front, speed, lengths = outcomes.seen["front_m"], outcomes.seen["speed"], outcomes.lengths_m
    joined = first_step(front[:, YIELDER] >= lengths[:, YIELDER, None])
    ahead_m = _at(front[:, YIELDER], joined) - lengths[:, YIELDER] - (_at(front[:, OTHER], joined) - lengths[:, OTHER])
    closing = np.maximum(_at(speed[:, OTHER], joined) - _at(speed[:, YIELDER], joined), 0.0)
    cut_off = (ahead_m > 0) & (ahead_m - CAR_M < closing**2 / (2 * FORCED_BRAKING))
    unsafe: Bools = outcomes.dangerous | (outcomes.conflicts["merges"][:, YIELDER] & cut_off)
    return unsafe


def readings(outcomes: Outcomes) -> pd.DataFrame:
    """A row for each encounter: the meter at the moment of committing, and the truth."""
    seen = outcomes.seen
    commits = first_step(seen["speed"][:, YIELDER] < 0.1)
    bars = _at(seen["rival_manoeuvre"][:, YIELDER], commits)
    return outcomes.encounters[["movement", "manoeuvre"]].assign(
        chance=_at(seen["commit_safe"][:, YIELDER], commits).astype(float),
        safe=~_unsafe(outcomes),
        collided=outcomes.dangerous,
        near_miss=~_unsafe(outcomes) & outcomes.conflicts["meets"][:, YIELDER] & (outcomes.encroachment_s < 2),
        likeliest=np.where(np.isnan(bars[:, 0]), "", np.array(list(MANOEUVRES))[np.nan_to_num(bars).argmax(axis=1)]),
    )


def run(out: Path, data: Path | None, quick: bool) -> Findings:
    refuse_data(data)
    with TemporaryDirectory() as folder:
        roads = Roads(Path(folder), 40 if quick else 120)
        encounters = draw_encounters(roads, 80 if quick else 2400, COMMIT_MIX, SEED, COMMIT_MANOEUVRES)
        columns = ("commit_safe", "rival_manoeuvre")
        cases = readings(Outcomes(roads, encounters, SEED, _METER | {"intersections.commit.act": False}, columns))
        acting = Outcomes(roads, encounters[: len(encounters) // 3], SEED, _METER)
    cases.to_csv(out / "encounters.csv", index_label="encounter")
    read = cases.dropna(subset="chance")
    chances, safe = read["chance"].to_numpy(), read["safe"].to_numpy()
    draws = np.random.default_rng(SEED).integers(len(read), size=(1000, len(read)))
    metrics = {
        "calibration_error": calibration_error(chances, safe),
        "calibration_error_interval": np.quantile(
            [calibration_error(chances[i], safe[i]) for i in draws], (0.025, 0.975)
        ).tolist(),
        "brier_score": np.mean((chances - safe) ** 2),
        "brier_score_of_base_rate": safe.var(),
        "dangerous_encounters": (~safe).sum(),
        "collisions": read["collided"].sum(),
        "safe_encounters": safe.sum(),
        "near_misses": read["near_miss"].sum(),
        "encounters_without_reading": len(cases) - len(read),
        **share("manoeuvre_accuracy", (read["likeliest"] == read["manoeuvre"])[read["likeliest"] != ""]),
        **share("unsafe_when_going_blindly", ~cases["safe"][: len(acting.encounters)]),
        **share("unsafe_when_acting", _unsafe(acting)),
        **share("got_across_when_acting", (acting.seen["front_m"][:, YIELDER] > acting.lengths_m[:, :1]).any(axis=1)),
    }
    return Findings(metrics, _sections(read, metrics))


def _sections(read: pd.DataFrame, metrics: dict[str, Any]) -> list[Section]:
    bins = pd.DataFrame(
        {"chance": group["chance"].mean(), "encounters": len(group), **share("safe", group["safe"])}
        for _, group in read.groupby(_bins(read["chance"].to_numpy()))
    )
    figure = new_figure(columns=2)
    reliability, counts = figure.axes
    low, high = np.array(bins.pop("safe_interval").tolist()).T
    reliability.plot((0, 1), (0, 1), color="grey", linewidth=1)
    reliability.errorbar(bins["chance"], bins["safe"], np.abs([bins["safe"] - low, high - bins["safe"]]), fmt="o")
    reliability.set(xlabel="the meter's chance", ylabel="share that was safe")
    counts.hist(read["chance"], bins=BINS, range=(0, 1))
    counts.set(xlabel="the meter's chance", ylabel="encounters")
    low, high = metrics["calibration_error_interval"]
    text = (
        f"Over {metrics['safe_encounters']} safe and {metrics['dangerous_encounters']} unsafe commitments, it is "
        f"off by {metrics['calibration_error']:.3f} on average (95% bootstrap interval {low:.3f} to {high:.3f}). Its "
        f"Brier score is {metrics['brier_score']:.3f}; always quoting the overall rate would score "
        f"{metrics['brier_score_of_base_rate']:.3f}. The meter assumes roughly the manoeuvres and the acceleration "
        "that this traffic has; in other traffic it will be less exact."
    )
    confusion = pd.crosstab(read["manoeuvre"], read["likeliest"].replace("", "none in sight")).reset_index()
    return [
        Section("Calibration", text, figure, bins),
        Section(
            "The other's manoeuvre", "What it went on to do (rows), by the tallest of the four bars.", table=confusion
        ),
        Section("Acting on the meter", "The same drivers, held until the chance is high.", table=shares_table(metrics)),
    ]
