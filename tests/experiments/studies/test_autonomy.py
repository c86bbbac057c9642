from roadcast import Result, Scenario, run
from roadcast.experiments.studies import autonomy


def test_the_papers_case_goes_from_level_4_to_2_in_the_papers_context(tmp_path):
    metrics = autonomy.run(tmp_path, None, quick=True).metrics
    assert (metrics["level_before"], metrics["level_after"]) == (4, 2)
    assert metrics["warned_m_ahead"] > 2000
    john = Result(tmp_path / "case").table("level_changes").query("vehicle == 'john'")
    assert john[["road_type", "road_condition", "congestion"]].to_numpy().tolist()[:2] == [[4, 5, 4]] * 2
    assert john.warning_weight.round(9).tolist()[:2] == [0, 0.3]


def test_without_a_radio_john_is_never_warned():
    result = run(Scenario.load(autonomy.CASE, {"radio.enabled": False, "step": 0.5}))
    assert result.metrics["level_changes"] == 0
