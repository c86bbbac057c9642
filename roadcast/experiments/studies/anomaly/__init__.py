"""The calibrated anomaly detector against the published rule, under glare, fog and ice, or on real series."""

from pathlib import Path

from roadcast.experiments.studies import Findings


def run(out: Path, data: Path | None, quick: bool) -> Findings:
    if data is not None:
        from roadcast.experiments.studies.anomaly.series import score_series

        return score_series(data, out)
    from roadcast.experiments.studies.anomaly.comparison import compare
    from roadcast.experiments.studies.anomaly.design import cases

    return compare(cases(quick), out)
