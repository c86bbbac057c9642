"""Pseudonym changes: the collisions that silence costs, and the privacy that it buys.

Safety is measured at the two-way stop, where both vehicles' changes fall due during the approach. Privacy needs a
crowd, so it is measured in a town, with changes every 120 s.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from roadcast.base.arrays import Bools
from roadcast.base.draws import Draws
from roadcast.cosim.fleet import Kind
from roadcast.experiments.report.page import Section, new_figure
from roadcast.experiments.runner import run as run_scenario
from roadcast.experiments.scenario import Scenario
from roadcast.experiments.studies import Findings
from roadcast.experiments.studies._encounters import refuse_data
from roadcast.experiments.studies._encounters.generator import QUIET, SAFETY_MIX, Roads, draw_encounters
from roadcast.experiments.studies._encounters.truth import Outcomes, share, shares_table
from roadcast.experiments.yaml_input import build_settings
from roadcast.infrastructure.eavesdropper import PERIOD_S, link, overhear
from roadcast.v2x.behaviour import Context, Service
from roadcast.v2x.pseudonyms import SCHEDULE, PseudonymSettings, advance, first_change_s

SEED = 202
"""The methods were tuned on seeds below 100."""
SILENCES_S = (0.0, 1.0, 2.0, 3.0, 5.0, 8.0, 13.0)
STRATEGIES = ("baseline", "adaptive")
TOLERANCE = 0.02
"""A silence is harmless if it loses no more than this share of the collisions that fixed pseudonyms avoid."""
_APPROACH_S = (0.0, 9.0)
"""A vehicle reaches the conflict 6 to 11 s after it enters."""
_ON = {"intersections.enabled": True, "intersections.most_tracks": 6}
_RANDOM = (0.0, 13.0)
_REPEATS = 6


class Town(Service):
    """One run with fixed pseudonyms: what receivers heard, and when each vehicle was exposed.

    Nobody intervenes in it, so a strategy would not change the traffic, and all are tried on this one record.
    """

    def __init__(self, duration_s: float, seed: int) -> None:
        self._steps: list[tuple[float, Any, Bools]] = []
        self._heard: list[pd.DataFrame] = []
        self._seed = seed
        settings = {
            "map": {"kind": "grid", "size_m": 600, "block_m": 150, "lanes": 1, "buildings": True},
            "demand": {"vehicles": 150},
            "duration": duration_s,
            "seed": seed,
            "roadside": {"placement": "coverage", "coverage": 1.0, "range_m": 150},
            "intersections": {"enabled": True, "action": "none", "intention": {"particles": 16}},
        }
        run_scenario(build_settings(Scenario, QUIET | settings), services=[self])
        self._beacons = pd.concat(self._heard, ignore_index=True)
        self._names = np.unique(np.concatenate([names for _, names, _ in self._steps]))

    def step(self, sim: Context) -> None:
        if sim.clock.every(PERIOD_S):
            fleet = sim.fleet
            rows = np.flatnonzero(fleet.on_road & (fleet.kind == Kind.MOTOR_VEHICLE))
            self._steps.append((sim.clock.now, fleet["pseudonym"][rows], fleet["intersection_exposed"][rows]))
            self._heard.append(overhear(sim).assign(sample=len(self._heard)))

    def followed(self, settings: PseudonymSettings, repeat: int) -> Bools:
        """For each change after which the vehicle was heard again, whether the eavesdropper linked it."""
        draws, keys = Draws(self._seed + repeat), self._names.astype(np.uint64)
        schedule = np.zeros(len(keys), SCHEDULE)
        schedule["due_s"] = first_change_s(settings, draws, keys)
        changes, silent = np.zeros((2, len(self._steps) + 1, len(keys)), np.int64)
        entered = np.zeros(len(keys), bool)
        for sample, (now, names, is_exposed) in enumerate(self._steps):
            driving, exposed = np.zeros((2, len(keys)), bool)
            present = self._names.searchsorted(names)
            driving[present], exposed[present] = True, is_exposed
            schedule["due_s"][driving & ~entered] += now
            entered |= driving
            # What is decided now holds for the beacons of the next sample.
            _, silent[sample + 1] = advance(settings, draws, now, schedule, keys, driving, exposed)
            changes[sample + 1] = schedule["changes"]
        beacons = self._beacons[self._beacons["pseudonym"].isin(self._names)].drop_duplicates(["pseudonym", "time_s"])
        at = beacons["sample"].to_numpy(), self._names.searchsorted(beacons["pseudonym"])
        beacons = beacons.assign(pseudonym=at[1] * 1000 + changes[at])[silent[at] == 0]
        guesses, heard = link(beacons, settings.silence_s[1]), set(beacons["pseudonym"])
        return np.array([guesses.get(name) == name + 1 for name in sorted(heard) if name + 1 in heard], bool)


def run(out: Path, data: Path | None, quick: bool) -> Findings:
    refuse_data(data)
    silences = [(silence, silence) for silence in (SILENCES_S[-1:] if quick else SILENCES_S)]
    town, rows = Town(30 if quick else 240, SEED), []
    with TemporaryDirectory() as folder:
        roads = Roads(Path(folder), 40 if quick else 120)
        encounters = draw_encounters(roads, 40 if quick else 1260, SAFETY_MIX, SEED)
        untreated = Outcomes(roads, encounters, SEED, {"radio.enabled": False})

        def safety(strategy: str, silence: tuple[float, float], with_safe: bool) -> tuple[dict[str, Any], Bools]:
            changes = {"strategy": strategy, "silence_s": list(silence), "first_change_s": list(_APPROACH_S)}
            chosen = encounters[untreated.dangerous | (untreated.safe & with_safe)]
            treated = Outcomes(roads, chosen, SEED, _ON | {"pseudonyms": changes}, ["intersection_alarm"])
            alarmed = treated.alarmed(treated.seen["intersection_alarm"] > 0)[untreated.safe[chosen.index]]
            saved = untreated.avoided_in(treated)
            return share("avoided", saved) | share("false_alarm_rate", alarmed), saved

        fixed, saved_fixed = safety("fixed", _RANDOM, True)
        for strategy in STRATEGIES:
            # The adaptive curve is nearly flat, so every other point will do.
            for silence in [_RANDOM, *silences[:: 1 if strategy == "baseline" or quick else 2]]:
                settings = PseudonymSettings.model_validate({"strategy": strategy, "silence_s": silence})
                repeats = [town.followed(settings, repeat) for repeat in range(_REPEATS)]
                followed = np.concatenate(repeats)
                measured, saved = safety(strategy, silence, silence == _RANDOM)
                lost = saved_fixed.astype(float) - saved
                row = {"strategy": strategy, "silence_s": None if silence == _RANDOM else silence[0]}
                row |= {"loss": lost.mean(), "loss_margin": 1.96 * lost.std() / np.sqrt(len(lost))}
                row |= {"changes": len(followed) / _REPEATS, "escapes": (~followed).sum() / _REPEATS}
                rows.append(row | measured | share("tracking_success", followed))

    table = pd.DataFrame(rows)
    table.to_csv(out / "silences.csv", index=False)
    metrics = _metrics(fixed, rows) | {
        "dangerous_encounters": untreated.dangerous.sum(),
        "safe_encounters": untreated.safe.sum(),
        "near_misses": untreated.near_miss.sum(),
        "by_silence": [row for row in rows if row["silence_s"] is not None],
    }
    return Findings(metrics, _sections(metrics, table.dropna(subset="silence_s")))


def _metrics(fixed: dict[str, Any], rows: list[dict[str, Any]]) -> dict[str, Any]:
    headline = {"fixed": fixed} | {row["strategy"]: row for row in rows if row["silence_s"] is None}
    metrics = {
        f"{name}_{strategy}{suffix}": row[name + suffix]
        for name in ("avoided", "false_alarm_rate", "tracking_success")
        for strategy, row in headline.items()
        for suffix in ("", "_interval")
        if name in row
    }
    escapes = {strategy: headline[strategy]["escapes"] for strategy in STRATEGIES}
    curve = [row for row in rows if row["strategy"] == "baseline" and row["silence_s"] is not None]
    harmful_s = min((row["silence_s"] for row in curve if row["loss"] > TOLERANCE), default=np.inf)
    harmless_s = max((row["silence_s"] for row in curve if row["silence_s"] < harmful_s), default=None)
    return metrics | {
        "privacy_kept": escapes["adaptive"] / escapes["baseline"] if escapes["baseline"] else None,
        "longest_harmless_silence_s": harmless_s,
        "shortest_harmful_silence_s": harmful_s,
        # The claim: silences under 2 s do no harm, and longer ones do.
        "two_second_limit_holds": bool(2 <= harmful_s <= 3),
    }


def _sections(metrics: dict[str, Any], table: pd.DataFrame) -> list[Section]:
    figure = new_figure(columns=2)
    for axes, name in zip(figure.axes, ("avoided", "tracking_success"), strict=True):
        for strategy, group in table.groupby("strategy", sort=False):
            axes.plot(group["silence_s"], group[name], "o-", label=strategy)
            axes.fill_between(group["silence_s"], *np.array(group[f"{name}_interval"].tolist()).T, alpha=0.2)
        axes.axhline(metrics.get(f"{name}_fixed", 1.0), color="grey", linewidth=1, label="fixed")
        axes.axvline(2, color="grey", linestyle=":")
        axes.set(
            xlabel="silence (s)", ylabel="collisions avoided" if name == "avoided" else "changes linked", ylim=(0, 1.03)
        )
    figure.axes[0].legend()
    harmful_s = metrics["shortest_harmful_silence_s"]
    verdict = (
        f"The paper's limit of 2 s {'holds' if metrics['two_second_limit_holds'] else 'does not hold'} here: "
        + (
            f"the shortest silence that loses the baseline over {TOLERANCE:.0%} of the collisions is {harmful_s:g} s."
            if harmful_s < np.inf
            else "no silence that was tried does harm."
        )
        + " Both vehicles change during the approach, and either may brake. A silent vehicle still listens, so one "
        "silence alone leaves one of the two able to act.\n\nThe eavesdropper hears a town of 150 vehicles through "
        "road-side receivers. Bands are 95% intervals; for tracking they pool six draws of the times of change."
    )
    text = (
        f"With a silence drawn from 0 to 13 s, over {metrics['dangerous_encounters']} dangerous and "
        f"{metrics['safe_encounters']} safe encounters. The adaptive strategy shakes off the eavesdropper "
        f"{metrics['privacy_kept'] or 0:.0%} as often as the baseline does."
    )
    columns = ["strategy", "silence_s", "avoided", "loss", "loss_margin", "tracking_success", "changes", "escapes"]
    return [
        Section("The three strategies", text, table=shares_table(metrics)),
        Section("By silence", verdict, figure, table[columns]),
    ]
