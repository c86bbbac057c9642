"""The module that Solara's server loads. It looks for `Page` and `Layout`."""

from typing import Any

import solara

from roadcast.viz.app import Viewer
from roadcast.viz.subject import Subject
from roadcast.viz.tab import Worker

_subjects: list[Subject] = []
_opened: list[Worker] = []


def offer(subject: Subject, worker: Worker) -> None:
    """Every tab starts with this subject, and the first gets the worker that has opened it already."""
    _subjects.append(subject)
    _opened.append(worker)


@solara.component
def Page() -> None:
    solara.Title("roadcast")
    Viewer(_subjects[-1], "height: 100vh", _opened)


@solara.component
def Layout(children: list[Any]) -> None:
    solara.Div(children=children)
