"""One HTML page that needs no other file. All text is escaped; figures are embedded as SVG images."""

import io
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2
import matplotlib
import pandas as pd
from markupsafe import Markup
from matplotlib.figure import Figure

from roadcast.experiments.report.cells import readable

PALETTE = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#555555")
"""After Okabe and Ito: colour-blind readers can tell these apart."""


@dataclass(frozen=True)
class Section:
    title: str
    text: str = ""
    """Plain text. An empty line starts a paragraph."""
    figure: Figure | None = None
    table: pd.DataFrame | None = None
    folded: bool = False
    """Show only the title until the reader opens it."""
    html: Markup | None = None
    """An interactive part, from a template of ours that has escaped its data."""


def new_figure(rows: int = 1, columns: int = 1, height: float = 3.2, share_x: bool = False) -> Figure:
    """A figure as wide as the page, in the house style. Its panels are `figure.axes`; `height` is in inches."""
    figure = Figure(figsize=(9, height), layout="constrained")
    figure.subplots(rows, columns, sharex=share_x)
    for axes in figure.axes:
        axes.set_prop_cycle(color=PALETTE)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    return figure


def as_svg(figure: Figure) -> bytes:
    image = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "roadcast"}):
        figure.savefig(image, format="svg", dpi=150, metadata={"Date": None, "Creator": None})
    return image.getvalue()


def render(template: str, **values: object) -> Markup:
    """Fill one of the HTML templates in this folder."""
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    environment.filters["readable"] = readable
    environment.filters["image"] = lambda figure: "data:image/svg+xml;base64," + b64encode(as_svg(figure)).decode()
    return Markup(environment.get_template(template).render(values))


def write_page(path: Path, title: str, sections: Sequence[Section], subtitle: str = "") -> None:
    path.write_text(render("page.html", title=title, subtitle=subtitle, sections=sections), encoding="utf-8")
