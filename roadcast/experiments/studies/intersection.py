"""Intersection risk at a two-way stop: alarms in time, false alarms, postponing, and how they decay."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from roadcast.agents.intersection.settings import IntersectionSettings
from roadcast.experiments.report.page import Section, new_figure
from roadcast.experiments.studies import Findings
from roadcast.experiments.studies._encounters import refuse_data
from roadcast.experiments.studies._encounters.generator import SAFETY_MIX, Roads, draw_encounters
from roadcast.experiments.studies._encounters.truth import DRIVER_DELAY_S, DT, Outcomes, share, shares_table

SEED = 101
"""The method was tuned on seeds below 100."""
_COLUMNS = tuple(f"intersection_{name}" for name in ("risk", "hazard", "ttc_s", "alarm"))
_ON = {"intersections.enabled": True, "intersections.most_tracks": 4}
_WATCHING = _ON | {"intersections.action": "none"}
_THRESHOLD = IntersectionSettings().threshold
_TTCS_S = np.arange(0.5, 4.01, 0.25)
_DECAY: dict[str, dict[float, dict[str, Any]]] = {
    "packet loss": {loss: {"radio.model": "simple", "radio.simple.loss": loss} for loss in (0.3, 0.6, 0.9)},
    "position noise (m)": {metres: {"positioning.position_m": metres} for metres in (0.3, 2.0, 4.0)},
    "connected share": {connected: {"fleet.connected": connected} for connected in (0.75, 0.5, 0.25)},
}
_UNCHANGED = {"packet loss": 0.0, "position noise (m)": 1.0, "connected share": 1.0}


def _rates(outcomes: Outcomes, raised: Any, prefix: str = "") -> dict[str, Any]:
    in_time = outcomes.in_time(raised).any(axis=1)[outcomes.dangerous]
    return share(f"{prefix}warned_in_time", in_time) | share(
        f"{prefix}false_alarm_rate", outcomes.alarmed(raised)[outcomes.safe]
    )


def _both_rates(outcomes: Outcomes) -> dict[str, Any]:
    at_once, postponed = outcomes.seen["intersection_hazard"] > _THRESHOLD, outcomes.seen["intersection_alarm"] > 0
    return _rates(outcomes, at_once) | _rates(outcomes, postponed, "postponed_")


def run(out: Path, data: Path | None, quick: bool) -> Findings:
    refuse_data(data)
    with TemporaryDirectory() as folder:
        roads = Roads(Path(folder), 40 if quick else 120)
        encounters = draw_encounters(roads, 40 if quick else 1440, SAFETY_MIX, SEED)
        watched = Outcomes(roads, encounters, SEED, _WATCHING, _COLUMNS)
        # The baseline is given its best threshold for these very encounters.
        ttcs = pd.DataFrame(
            {"ttc_s": ttc} | _rates(watched, watched.seen["intersection_ttc_s"] < ttc) for ttc in _TTCS_S
        )
        ttc_s = float(_TTCS_S[np.argmax(ttcs["warned_in_time"] - ttcs["false_alarm_rate"])])

        def avoided(name: str, **settings: Any) -> dict[str, Any]:
            changed = _ON | {f"intersections.{key}": value for key, value in settings.items()}
            treated = Outcomes(roads, encounters[watched.dangerous], SEED, changed, ["intersection_alarm"])
            return share(name, watched.avoided_in(treated))

        metrics = _both_rates(watched) | avoided("avoided", postpone=False) | avoided("postponed_avoided")
        metrics |= _rates(watched, watched.seen["intersection_ttc_s"] < ttc_s, "baseline_")
        metrics |= avoided("baseline_avoided", trigger="ttc", ttc_s=ttc_s)
        metrics |= avoided("avoided_by_warning", action="warn", postpone=False)
        decay = []
        for factor, levels in _DECAY.items():
            decay.append({"factor": factor, "level": _UNCHANGED[factor]} | _both_rates(watched))
            for level, settings in list(levels.items())[-1 if quick else 0 :]:
                varied = Outcomes(roads, encounters[:360], SEED, _WATCHING | settings, _COLUMNS)
                decay.append({"factor": factor, "level": level} | _both_rates(varied))

    cases = _cases(watched)
    cases.to_csv(out / "encounters.csv", index_label="encounter")
    metrics |= _details(watched, cases) | {"baseline_ttc_s": ttc_s, "decay": decay}
    sections = [_summary(metrics), _trade_off(watched, ttcs), *_breakdown(cases), _decay(pd.DataFrame(decay))]
    return Findings(metrics, sections)


def _cases(watched: Outcomes) -> pd.DataFrame:
    raised = watched.seen["intersection_hazard"] > _THRESHOLD
    lead_s = (watched.crash_step - watched.alarm_steps(raised).min(axis=1)) * DT
    return watched.encounters[["behaviour", "movement"]].assign(
        outcome=np.select(
            [watched.dangerous, watched.close_call, watched.near_miss],
            ["collision", "close call", "near miss"],
            "clear",
        ),
        alarmed=watched.alarmed(raised),
        in_time=watched.in_time(raised).any(axis=1) & watched.dangerous,
        lead_s=np.where(watched.dangerous & watched.alarmed(raised), lead_s, np.nan),
    )


def _details(watched: Outcomes, cases: pd.DataFrame) -> dict[str, Any]:
    raised, dangerous = watched.seen["intersection_hazard"] > _THRESHOLD, watched.dangerous
    turns_across = (cases["movement"] == "turn across").to_numpy()
    return {
        **share("warned_in_time_from_stop_sign", cases["in_time"][dangerous & ~turns_across]),
        **share("warned_in_time_turning_across", cases["in_time"][dangerous & turns_across]),
        **share("warned_in_time_for_a_driver", watched.in_time(raised, DRIVER_DELAY_S).any(axis=1)[dangerous]),
        **share("warned_before_collision", cases["alarmed"][dangerous]),
        **share("near_miss_false_alarm_rate", cases["alarmed"][watched.near_miss]),
        **share("close_call_alarm_rate", cases["alarmed"][watched.close_call]),
        **share("false_alarm_rate_with_close_calls", cases["alarmed"][~dangerous]),
        "median_lead_s": cases["lead_s"].median(),
        "dangerous_encounters": dangerous.sum(),
        "safe_encounters": watched.safe.sum(),
        "near_misses": watched.near_miss.sum(),
        "close_calls": watched.close_call.sum(),
    }


def _summary(metrics: Mapping[str, Any]) -> Section:
    text = (
        f"Without intervention, {metrics['dangerous_encounters']} encounters ended in a collision in SUMO. "
        f"{metrics['safe_encounters']} were safe, of which {metrics['near_misses']} were near misses: the two "
        f"were at the same spot within 2 s. In {metrics['close_calls']} close calls, counted as neither, a violator "
        "missed by under 1 s or made the other brake hard.\n\n"
        "An alarm is in time if the vehicle that raised it could stop short of the other's path by braking at 7 m/s² "
        "from 0.3 s later; for a driver, 1.3 s later. Avoided collisions are counted in further runs in which the "
        f"vehicles do brake. The baseline raises the alarm at a time to collision of {metrics['baseline_ttc_s']:g} s, "
        "its best threshold for these encounters."
    )
    return Section("Results", text, table=shares_table(metrics))


def _trade_off(watched: Outcomes, ttcs: pd.DataFrame) -> Section:
    figure = new_figure()
    axes = figure.axes[0]
    for label, column in (("risk and collision course", "hazard"), ("risk alone, as published", "risk")):
        values = watched.seen[f"intersection_{column}"]
        curve = pd.DataFrame(_rates(watched, values > threshold) for threshold in np.arange(0.2, 0.96, 0.05))
        axes.plot(curve["false_alarm_rate"], curve["warned_in_time"], ".-", label=label)
    axes.plot(ttcs["false_alarm_rate"], ttcs["warned_in_time"], ".-", label="time to collision")
    axes.set(xlabel="false alarm rate", ylabel="warned in time")
    axes.legend()
    return Section("Every threshold", "Each point is one threshold, on the same encounters and beacons.", figure)


def _breakdown(cases: pd.DataFrame) -> list[Section]:
    crashes = cases[cases["outcome"] == "collision"].groupby(["movement", "behaviour"])
    others = cases[cases["outcome"] != "collision"].groupby(["behaviour", "outcome"])
    timely = crashes.agg(
        encounters=("in_time", "size"), in_time=("in_time", "mean"), median_lead_s=("lead_s", "median")
    )
    false = others.agg(encounters=("alarmed", "size"), alarmed=("alarmed", "mean"))
    return [
        Section("Collisions by kind", table=timely.reset_index()),
        Section("The others by kind", table=false.reset_index()),
    ]


def _decay(decay: pd.DataFrame) -> Section:
    figure = new_figure(2, len(_DECAY), height=5)
    for column, (factor, group) in enumerate(decay.sort_values("level", kind="stable").groupby("factor")):
        for row, name in enumerate(("warned_in_time", "false_alarm_rate")):
            axes = figure.axes[row * len(_DECAY) + column]
            for prefix, label in (("", "at once"), ("postponed_", "postponed")):
                axes.plot(group["level"], group[prefix + name], "o-", label=label)
                axes.fill_between(group["level"], *np.array(group[f"{prefix}{name}_interval"].tolist()).T, alpha=0.2)
            axes.set(xlabel=str(factor), ylabel=name.replace("_", " "), ylim=(0, None))
    figure.axes[0].legend()
    text = (
        "Each changed level is a run of its own over the first 360 encounters; bands are 95% intervals. Packet loss "
        "uses the simple radio, and all else 802.11p. Both vehicles must be connected for either to be warned."
    )
    return Section("Decay", text, figure, decay[[name for name in decay if not str(name).endswith("_interval")]])
