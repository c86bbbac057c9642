"""`roadcast predict-lane-changes`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from roadcast.cli._publish import publish
from roadcast.cli._shared import Out


def command(
    tracks: Annotated[Path, typer.Argument(help="CSV: time_s, offset_m, lane_width_m; vehicle, yaw_deg, speed.")],
    method: Annotated[
        Literal["svm", "filtered_svm", "hmm"], typer.Option(help="Only hmm gives a time to change.")
    ] = "filtered_svm",
    model: Annotated[Path | None, typer.Option(metavar="FILE", help="A model in place of the shipped ones.")] = None,
    train: Annotated[Path | None, typer.Option(metavar="CSV", help="Other tracks to train a model on first.")] = None,
    out: Out = None,
) -> None:
    """Predict lane changes in your own tracks, and write predictions.csv."""
    import numpy as np
    import pandas as pd

    from roadcast.agents.prediction import FeatureSettings, LaneChangeModel, TrainingSettings, score
    from roadcast.agents.prediction.files import read_tracks
    from roadcast.agents.prediction.tracks import MANOEUVRES
    from roadcast.base.errors import InputError
    from roadcast.base.user_csv import write_csv
    from roadcast.experiments.report.page import Section

    if model and train:
        raise InputError("give --model or --train, not both")
    own = read_tracks(tracks)
    has_yaw = all(track.yaw is not None for track in own.values())
    with publish("predict-lane-changes", out) as page:
        if train:
            settings = TrainingSettings(features=FeatureSettings() if has_yaw else FeatureSettings(yaw_noise_deg=None))
            chosen = LaneChangeModel.train(list(read_tracks(train).values()), settings)
            chosen.save(page.folder / "model.json")
        elif model:
            chosen = LaneChangeModel.load(model)
        else:
            chosen = LaneChangeModel.shipped("lane-camera" if has_yaw else "offsets")
        found = {name: chosen.predict(track, method) for name, track in own.items()}
        tables = [
            pd.DataFrame(
                {"vehicle": name, "time_s": own[name].time_s, "manoeuvre": np.take(MANOEUVRES, each.manoeuvre)}
            )
            .join(pd.DataFrame(each.probabilities, columns=list(MANOEUVRES)).add_prefix("p_"))
            .assign(time_to_change_s=each.time_to_change_s)
            for name, each in found.items()
        ]
        write_csv(pd.concat(tables), page.folder / "predictions.csv")
        page.metrics |= score(list(own.values()), [each.manoeuvre for each in found.values()])
        text = "Scored against the crossings in the tracks themselves. Each sample's prediction is in predictions.csv."
        page.sections.append(Section(tracks.name, text, table=pd.DataFrame([page.metrics])))
