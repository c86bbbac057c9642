from roadcast import run
from roadcast.experiments.report.page import as_svg
from roadcast.experiments.report.radio import sections
from tests.roads import flow, scenario, straight


def report(tmp_path, **settings):
    found = sections(run(scenario(straight(tmp_path, flow(2), lanes=2), duration=20, **settings)))
    assert all(as_svg(section.figure) for section in found if section.figure)
    return {section.title: section for section in found}


def test_the_report_shows_a_warnings_spread_and_the_channel(tmp_path):
    lorry = {"kind": "stopped_vehicle", "place": {"edge": "road", "from_m": 900}, "connected": True}
    found = report(tmp_path, events=[lorry])
    assert found["How warnings spread"].table["cause"].tolist() == ["stopped_vehicle"]
    assert found["How warnings spread"].figure
    assert {"cam", "denm", "upload"} <= set(found["Radio"].table["message"])


def test_the_report_says_so_when_nothing_was_sent(tmp_path):
    assert "switched off" in report(tmp_path, radio__enabled=False)["Radio"].text
    assert report(tmp_path, fleet__connected=0, roadside__placement="none")["Radio"].text == "No frame was sent."
