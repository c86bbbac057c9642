"""A pinhole camera that looks ahead over a flat road."""

import math
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from roadcast.base.arrays import Floats
from roadcast.base.settings import Settings

type Image = NDArray[np.uint8]
"""Rows, columns, and red, green and blue."""


class Camera(Settings):
    """Without roll or lens distortion. The defaults are our assumptions for a camera behind a car's windscreen."""

    field_of_view_deg: Annotated[float, Field(ge=20, le=140)] = 60.0
    """From the left of the picture to the right."""
    height_m: Annotated[float, Field(ge=0.3, le=5)] = 1.4
    """Above the road. Every distance that the tracker reports is in proportion to it."""
    pitch_deg: Annotated[float, Field(ge=-30, le=30)] | None = None
    """How far it looks down at rest. If it is not given, the tracker searches for the horizon."""

    def lens(self, width: int, height: int) -> "Lens":
        return Lens(width, height, width / 2 / math.tan(math.radians(self.field_of_view_deg) / 2), self.height_m)


class Lens:
    """A camera's geometry at one picture size. Pitch is in radians, and positive when it looks down."""

    def __init__(self, width: int, height: int, focal_px: float, height_m: float) -> None:
        self.width, self.height, self.focal_px, self.height_m = width, height, focal_px, height_m
        self.middle_column, self.middle_row = (width - 1) / 2, (height - 1) / 2

    def slope(self, rows: ArrayLike) -> Floats:
        """The tangent of the angle by which each row lies below the optical axis."""
        slope: Floats = (np.asarray(rows, float) - self.middle_row) / self.focal_px
        return slope

    def row_at(self, ahead_m: ArrayLike, pitch: float) -> Floats:
        row: Floats = self.middle_row + self.focal_px * np.tan(np.arctan2(self.height_m, ahead_m) - pitch)
        return row

    def ground(self, rows: ArrayLike, pitch: float) -> tuple[Floats, Floats]:
        """How far ahead each row meets the road, and the pixels to a metre there; NaN above the horizon."""
        slope = self.slope(rows)
        down = slope * math.cos(pitch) + math.sin(pitch)
        depth = self.height_m / np.where(down > 1e-6, down, np.nan)
        return depth * (math.cos(pitch) - slope * math.sin(pitch)), self.focal_px / depth
