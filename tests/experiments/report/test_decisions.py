import shutil
import subprocess

import pytest

from roadcast import App, run
from roadcast.experiments.report.decisions import sections
from roadcast.experiments.report.page import write_page
from tests import roads

MARKUP = "</script><b id=injected>$x^$"


class OddReason(App):
    def on_step(self, vehicle):
        if vehicle.now == 5 and vehicle.id == "ego":
            vehicle.limit_level(2, until=30, reason=MARKUP)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_browser_shows_any_vehicles_decisions_and_users_text_stays_text(tmp_path):
    road = roads.straight(tmp_path, roads.car() + roads.car("other", depart=5))
    fault = {"kind": "brake_fault", "vehicles": ["other"], "weak_s": 1e6, "within_s": 0}
    result = run(roads.scenario(road, duration=25, fleet__automated=1, events=[fault]), apps=[OddReason])
    write_page(page := tmp_path / "page.html", "decisions", sections(result))
    html = page.read_text()

    def story_of(vehicle):
        pick = f"p.selectedIndex = [...p.options].findIndex(o => o.text.startsWith('{vehicle}')); p.onchange()"
        page.write_text(f"{html}<script>p = document.getElementById('timeline-vehicle'); {pick}</script>")
        options = ["--headless", "--no-sandbox", "--disable-background-networking", f"--user-data-dir={tmp_path}/b"]
        shown = subprocess.run(["chromium", *options, "--dump-dom", page.as_uri()], capture_output=True, timeout=120)
        dom = shown.stdout.decode()
        assert "<b id=" not in dom
        assert "<polyline" in dom
        return dom.split('id="timeline-story"')[1].split("</tbody>")[0]

    ego, other = story_of("ego"), story_of("other")
    assert "Took over after" in ego
    assert "&lt;/script&gt;" in ego
    assert "Pulling over" not in ego
    assert "Pulling over to wait for help: the brakes are weak" in other


def test_a_run_without_decisions_has_no_such_sections(tmp_path):
    assert sections(run(roads.scenario(roads.straight(tmp_path, roads.car()), duration=3, fleet__automated=0))) == []


def test_the_timeline_needs_no_trajectories(tmp_path):
    road = roads.straight(tmp_path, roads.car())
    result = run(roads.scenario(road, duration=3, fleet__automated=1, record__trajectory_period_s=None))
    assert "it suits you best" in sections(result)[0].html


def test_the_totals_leave_out_the_warm_up_as_the_metrics_do(tmp_path):
    road = roads.straight(tmp_path, roads.car())
    result = run(roads.scenario(road, duration=20, warmup=15, fleet__automated=1), apps=[OddReason])
    assert (len(result.table("takeovers")), result.metrics["takeover_requests"]) == (1, 0)
    assert "Take-overs" not in [section.title for section in sections(result)]
