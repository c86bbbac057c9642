"""Studies. Each public module or package here is one: `radio_accuracy` is `roadcast study radio-accuracy`.

It defines `run(out: Path, data: Path | None, quick: bool) -> Findings`, and its docstring's first line describes it.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from roadcast.experiments.report.page import Section


@dataclass(frozen=True)
class Findings:
    metrics: Mapping[str, Any]
    """Goes into `summary.json`."""
    sections: Sequence[Section]
    """Goes into `report.html`."""
