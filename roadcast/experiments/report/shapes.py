"""Roads, buildings and areas in a figure. A layer is one path, as Matplotlib spends its time path by path."""

from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.patches import PathPatch
from matplotlib.path import Path

MOST_VECTOR_SHAPES = 3000
"""Beyond this a layer is stored as a picture, to keep the page small."""


def as_map(axes: Axes) -> None:
    axes.set_aspect("equal", adjustable="datalim")
    axes.ticklabel_format(style="plain", useOffset=False)
    axes.grid(False)


def draw_lines(axes: Axes, lines: Any, **style: Any) -> None:
    """They do not widen the view."""
    points, owner = shapely.get_coordinates(np.array(lines, object), return_index=True)
    if len(points):
        path = Path(points, np.where(np.diff(owner, prepend=-1), Path.MOVETO, Path.LINETO))
        patch = PathPatch(path, rasterized=len(lines) > MOST_VECTOR_SHAPES, snap=False, **{"fill": False} | style)
        patch.set_in_layout(False)
        axes.add_artist(patch)


def draw_areas(axes: Axes, areas: Any, **style: Any) -> None:
    # Holes stay open if they turn the other way from the outlines.
    polygons = shapely.orient_polygons(shapely.get_parts(np.array(areas, object)))
    draw_lines(axes, shapely.get_rings(polygons), fill=True, **style)
