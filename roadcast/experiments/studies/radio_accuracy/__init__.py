"""Compare the radio's delivery and busy ratio with ns-3, and LTE-V2X with published curves."""

from pathlib import Path
from typing import Any

from roadcast.base.errors import InputError
from roadcast.experiments.report.page import Section
from roadcast.experiments.studies import Findings
from roadcast.experiments.studies.radio_accuracy import lte_curves, ns3_cases

BUILT_IN = Path(__file__).with_name("ns3")


def run(out: Path, data: Path | None, quick: bool) -> Findings:
    """`data` holds `cases.csv`, the published LTE-V2X curves, or both, directly or one folder down."""
    data = data or BUILT_IN
    metrics: dict[str, Any] = {}
    sections: list[Section] = []
    for part in (ns3_cases, lte_curves):
        found = [
            path for path in (data, data / part.FILE, *sorted(data.glob(f"*/{part.FILE}"))) if _is(path, part.FILE)
        ]
        if found:
            findings = part.compare(found[0], out, quick)
            metrics |= findings.metrics
            sections += findings.sections
    if not sections:
        raise InputError(f"{data} holds neither {ns3_cases.FILE} nor {lte_curves.FILE}")
    return Findings(metrics, sections)


def _is(path: Path, name: str) -> bool:
    return path.name == name and path.is_file()
