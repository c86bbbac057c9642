"""The SVM, the filtered SVM and the HMM predict lane changes: simulated ones, or with --data those of real drives."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from roadcast.agents.prediction import KEEP, LEFT, METHODS, LaneChangeModel, Track, score
from roadcast.agents.prediction.files import read_drives
from roadcast.agents.prediction.scoring import EARLIEST_S
from roadcast.experiments.report.page import Section, new_figure
from roadcast.experiments.studies import Findings
from roadcast.experiments.studies.lane_change.cut_ins import paired_runs
from roadcast.experiments.studies.lane_change.drivers import DETECTIONS, LANE_CAMERA, drive
from roadcast.experiments.studies.lane_change.training import GPS, train

_FIRST_SEED = 10_000
_TRAINED_SHARE = 0.6
_GOOD_ENOUGH = 0.9
_COUNTING = (
    "A lane change counts as predicted if an alarm for its side began before the vehicle's middle crossed the marking, "
    "and still stood then; the lead is the time between the two. The best method is the earliest of those with recall "
    "and precision of 0.9, or else the one with the highest F1 score."
)


def run(out: Path, data: Path | None, quick: bool) -> Findings:
    if data:
        return _real_drives(data, out)
    seeds = range(_FIRST_SEED, _FIRST_SEED + (30 if quick else 250))
    tracks = [drive(seed, LANE_CAMERA) for seed in seeds]
    text = f"{len(seeds)} drivers who were not trained on, with a lane camera's noise. They wander, and swerve."
    main = _compare(LaneChangeModel.shipped(), tracks, "Simulated drivers", f"{text} {_COUNTING}")
    others = {}
    if not quick:
        calm = [drive(seed, LANE_CAMERA, swerves=0) for seed in seeds]
        text = "The same wander and noise, but every manoeuvre ends in the next lane. The model is trained on such."
        others["without_swerves"] = _compare(train("lane-camera", 150, swerves=0), calm, "Without swerves", text)
        seen = [drive(seed, DETECTIONS) for seed in seeds[:100]]
        text = "The first drivers as another vehicle's sensors see them, which is what a cut-in is predicted from."
        others["detections"] = _compare(LaneChangeModel.shipped("detections"), seen, "Seen from behind", text)
    paired = paired_runs(quick)
    metrics = {**main.metrics, **{name: found.metrics for name, found in others.items()}, **paired.metrics}
    return Findings(metrics, [section for found in (main, *others.values(), paired) for section in found.sections])


def _real_drives(data: Path, out: Path) -> Findings:
    early, late = [], []
    for devices in read_drives(data).values():
        # Devices in one car saw the same lane changes, so all are cut at the same moment.
        cut_s = float(np.quantile(np.concatenate([track.time_s for track in devices]), _TRAINED_SHARE))
        early += [track.between(-np.inf, cut_s - EARLIEST_S) for track in devices]
        late += [track.between(cut_s, np.inf) for track in devices]
    model = LaneChangeModel.train(early, GPS)
    model.save(out / "model.json")
    text = (
        f"Trained on the first {_TRAINED_SHARE:.0%} of each drive, and tested on the rest. A lane change counts once "
        f"for each device that recorded it. The model is in model.json. {_COUNTING}"
    )
    return _compare(model, [track for track in late if len(track.time_s)], "Real drives", text)


def _compare(model: LaneChangeModel, tracks: Sequence[Track], title: str, text: str) -> Findings:
    predictions = {method: [model.predict(track, method) for track in tracks] for method in METHODS}
    scores = {method: score(tracks, [each.manoeuvre for each in found]) for method, found in predictions.items()}

    def rank(method: Any) -> tuple[bool, float]:
        lead_s, recall, precision = (scores[method][name] or 0.0 for name in ("lead_s", "recall", "precision"))
        good = min(recall, precision) >= _GOOD_ENOUGH
        return good, lead_s if good else recall * precision / max(recall + precision, 1e-9)

    best, misses = max(METHODS, key=rank), []
    for track, prediction in zip(tracks, predictions["hmm"], strict=True):
        direction, until_s = track.next_change()
        right = (prediction.manoeuvre == direction) & (direction != KEEP) & (until_s <= EARLIEST_S)
        misses += np.abs(prediction.time_to_change_s - until_s)[right].tolist()
    bare, filtered = (scores[method]["false_alarms"] or 0 for method in METHODS[:2])
    metrics = {
        "best_method": best,
        **scores[best],
        **{
            f"{method}_{name}": scores[method][name]
            for method in METHODS
            for name in ("lead_s", "recall", "precision", "false_alarms")
        },
        "filtered_false_alarm_share": filtered / bare if bare else None,
        "time_to_change_error_s": float(np.mean(misses)) if misses else None,
    }
    table = pd.DataFrame(scores).T.rename_axis("method").reset_index()
    return Findings(metrics, [Section(title, text, _example(model, tracks[0]), table)])


def _example(model: LaneChangeModel, track: Track) -> Figure:
    track = track.between(track.time_s[0], track.time_s[0] + 180)
    figure = new_figure(2, 1, height=4, share_x=True)
    above, below = figure.axes
    above.plot(track.time_s, track.offset_m, linewidth=0.7)
    for method in METHODS:
        below.plot(
            track.time_s, model.predict(track, method).probabilities[:, LEFT:].sum(axis=1), label=method, linewidth=0.9
        )
    for crossing_s in track.crossing_s:
        below.axvline(crossing_s, color="black", linestyle=":", linewidth=0.8)
    above.set_ylabel("offset (m)")
    below.set(xlabel="time (s); crossings are dotted", ylabel="P(change)")
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure
