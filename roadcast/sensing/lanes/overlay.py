"""Draws an estimate over its frame."""

import numpy as np
import PIL.Image
import PIL.ImageDraw

from roadcast.sensing.lanes.camera import Camera, Image
from roadcast.sensing.lanes.tracker import LaneEstimate, marking_columns

_DRAWN_M = 60.0


def draw_overlay(image: Image, estimate: LaneEstimate, camera: Camera, lanes: int | None = None) -> PIL.Image.Image:
    """The lane is green when the tracker is sure of it, and turns red as confidence falls. Other lanes are blue."""
    lens = camera.lens(image.shape[1], image.shape[0])
    picture = PIL.Image.fromarray(np.ascontiguousarray(image))
    pen, thickness = PIL.ImageDraw.Draw(picture, "RGBA"), max(lens.width // 400, 1)
    rows = np.arange(max(int(lens.row_at(_DRAWN_M, estimate.pitch)) + 1, 0), lens.height)
    places = np.arange((lanes or 1) + 1) - 0.5 - (estimate.lane or 0)
    columns = marking_columns(estimate, lens, places)[:, rows]
    lines = [list(zip(line, rows.tolist(), strict=True)) for line in columns.tolist()]
    colour = (round(255 * (1 - estimate.confidence)), round(220 * estimate.confidence), 60)
    if len(rows) > 1:
        pen.polygon(lines[estimate.lane or 0] + lines[(estimate.lane or 0) + 1][::-1], (*colour, 45))
        for place, line in zip(places, lines, strict=True):
            pen.line(line, (*colour, 220) if abs(place) < 1 else (60, 140, 255, 220), thickness)
    words = f"offset {estimate.offset_m:+.2f} m, width {estimate.width_m:.2f} m, confidence {estimate.confidence:.2f}"
    pen.text((8, 6), words, "white", font_size=max(lens.width // 45, 9), stroke_width=1, stroke_fill="black")
    return picture


def overlay_name(frame: str) -> str:
    return frame if frame.endswith(".png") else f"{frame}.png"
