import numpy as np

from roadcast.viz.journal import Journal


def test_a_long_view_forgets_old_verdicts_but_no_decision():
    journal = Journal()
    logs = [journal.open(name, {"time_s": float, "region": str}) for name in ("region_windows", "takeovers")]
    for time_s in range(0, 7200, 10):
        for log in logs:
            log.add(time_s=time_s, region=["a", "b"])
    verdicts, takeovers = (log.rows()["time_s"] for log in logs)
    assert 600 <= np.ptp(verdicts) <= 950
    assert verdicts[-1] == takeovers[-1] == 7190
    assert len(takeovers) == 1440
