"""The result folder of a command that runs a study, or works on the user's own data."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from roadcast.cli._shared import show_metrics

if TYPE_CHECKING:
    from roadcast.experiments.report.page import Section


@dataclass
class Page:
    folder: Path
    metrics: dict[str, Any] = field(default_factory=dict)
    sections: list[Section] = field(default_factory=list)


@contextmanager
def publish(name: str, out: Path | None, title: str = "", subtitle: str = "", **facts: Any) -> Iterator[Page]:
    """What the block puts on the page becomes `summary.json` and `report.html`."""
    from roadcast.experiments.report.page import write_page
    from roadcast.experiments.results import REPORT, claim_folder, default_folder, write_summary

    page, began = Page(claim_folder(out or default_folder(name))), time.perf_counter()
    yield page
    write_summary(page.folder, page.metrics, {"run_s": time.perf_counter() - began}, name=name, **facts)
    write_page(page.folder / REPORT, title or f"roadcast {name}", page.sections, subtitle)
    show_metrics(page.metrics, page.folder)
