"""Camera pictures in a report."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from PIL.Image import Image
from PIL.ImageOps import contain

from roadcast.experiments.report.page import new_figure

MOST_PICTURES = 9
_COLUMNS = 3


def gallery(pictures: Mapping[str, Image]) -> Figure:
    """Small copies under their titles, three to a row."""
    rows = -(-len(pictures) // _COLUMNS)
    figure = new_figure(rows, _COLUMNS, height=2.0 * rows)
    for axes in figure.axes:
        axes.set_axis_off()
    for axes, (title, picture) in zip(figure.axes, pictures.items(), strict=False):
        axes.imshow(np.asarray(contain(picture, (480, 480))))
        axes.set_title(title, fontsize=9, parse_math=False)
    return figure
