"""`roadcast track-lanes`."""

from pathlib import Path
from typing import Annotated

import typer

from roadcast.cli._publish import publish
from roadcast.cli._shared import Out


def command(
    source: Annotated[Path, typer.Argument(help="An image, a folder of images, or a video.")],
    fps: Annotated[float | None, typer.Option(min=0.1, help="Makes a folder one drive, not separate pictures.")] = None,
    lanes: Annotated[int | None, typer.Option(min=1, help="Lanes in this direction, to get the lane index.")] = None,
    speed: Annotated[float, typer.Option(min=0, help="The vehicle's speed in m/s, if it is roughly known.")] = 0.0,
    height: Annotated[float, typer.Option(help="The camera's height in metres.")] = 1.4,
    field_of_view: Annotated[float, typer.Option(help="Degrees from left to right.")] = 60.0,
    pitch: Annotated[float | None, typer.Option(help="Degrees down. By default the horizon is searched for.")] = None,
    overlay_every: Annotated[int, typer.Option(min=1, help="In a drive, draw one frame in this many.")] = 10,
    out: Out = None,
) -> None:
    """Track the lane in your own pictures, and write lanes.csv and overlays."""
    import pandas as pd
    from PIL.Image import Image

    from roadcast.base.user_csv import write_csv
    from roadcast.experiments.report.page import Section
    from roadcast.experiments.report.pictures import MOST_PICTURES, gallery
    from roadcast.experiments.yaml_input import build_settings
    from roadcast.sensing.lanes import Camera, LaneTracker, read_frames
    from roadcast.sensing.lanes.overlay import draw_overlay, overlay_name

    camera = build_settings(Camera, {"height_m": height, "field_of_view_deg": field_of_view, "pitch_deg": pitch})
    frames = read_frames(source)
    with publish("track-lanes", out) as page:
        tracker, rows, last_s = LaneTracker(camera), [], 0.0
        pictures: dict[str, Image] = {}
        for number, (name, time_s, image) in enumerate(frames):
            time_s = number / fps if fps else time_s
            if time_s is None:
                estimate = LaneTracker(camera).update(image, lanes=lanes)
            else:
                estimate, last_s = tracker.update(image, max(time_s - last_s, 1e-3), speed, lanes), time_s
            rows.append({"frame": name, "time_s": time_s, **estimate._asdict()})
            if time_s is None or number % overlay_every == 0:
                overlay = draw_overlay(image, estimate, camera, lanes)
                (page.folder / "overlays").mkdir(exist_ok=True)
                overlay.save(page.folder / "overlays" / overlay_name(name), compress_level=1)
                if len(pictures) < MOST_PICTURES:
                    pictures[name] = overlay
        table = pd.DataFrame(rows)
        write_csv(table, page.folder / "lanes.csv")
        page.metrics |= {"frames": len(table), "confidence": table["confidence"].mean()}
        page.sections.append(Section(source.name, "Every frame's estimate is in lanes.csv.", gallery(pictures)))
