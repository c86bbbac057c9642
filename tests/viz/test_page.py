import urllib.error
import urllib.request

import psutil
import pytest

from roadcast import Scenario
from tests.infrastructure.pipeline.services import wait_until
from tests.viz.browser import Server, Tab

COLOUR_AT = """(([x, y]) => {
    const { camera, pen, ratio } = view.map;
    const pixel = pen.getImageData(ratio * camera.screenX(x), ratio * camera.screenY(y), 1, 1).data;
    return "#" + [...pixel.slice(0, 3)].map((part) => part.toString(16).padStart(2, "0")).join("");
})"""


def assert_clean(server, *tabs):
    for tab in tabs:
        assert tab.errors == []
        assert tab.requests
        assert [url for url in tab.requests if not url.removeprefix("blob:").startswith((server.url, "data:"))] == []


def test_a_visitor_drops_glare_sees_what_follows_and_leaves_nothing_behind(browser, road_file, tmp_path):
    with Server(road_file) as server:
        tab = Tab(browser, server.url)
        tab.shows("Press ▶")
        tab.press("Step")
        tab.until("view.map.time_s === 0.5")
        tab.press("\N{VULGAR FRACTION ONE QUARTER}\N{MULTIPLICATION SIGN}")
        tab.press("▶")
        tab.until("view.map.time_s >= 100")  # the warm-up plays fast at any speed
        tab.pause()
        while (time_s := tab.read("view.map.time_s")) < 103:
            tab.press("Step")
            tab.until(f"view.map.time_s === {time_s + 0.5}")

        tab.press("Glare")
        tab.click_map(850, -3)
        tab.shows("Low sun now blinds")
        tab.press("10\N{MULTIPLICATION SIGN}")
        tab.press("▶")
        tab.until("view.map.parts.states.includes(3)")
        tab.until(r"/take-overs\s+[1-9]/.test(view.panel.innerText)")
        tab.pause()
        assert "sensors degraded" in tab.read("view.panel.innerText")
        assert tab.page.locator(".rc-charts .rc-chart").count() == 4

        band, alert = f"{COLOUR_AT}([900, -3.2 - 5.5 - 3 / view.map.camera.scale])", tab.read("view.map.scene.colours")
        tab.press("event")
        tab.press("its reach")
        tab.until(f"{band} === '{alert['alert']}'")
        tab.press("under alert")
        tab.until(f"{band} === '{alert['ground']}'")

        users = tab.read("[...view.map.traffic.users]")
        x, y = next(users[at + 1 : at + 3] for at in range(0, len(users), 8) if users[at + 6] == 1)
        tab.click_map(x, y)
        for text in ("Please take over", "CLoAS", "Threat level", "emergency stop", "What it senses", "Whom it hears"):
            tab.shows(text)
        tab.press("Whole map")
        tab.click_map(900, -3.2 - 9.5 / tab.read("view.map.camera.scale"))
        tab.shows("Under alert at")
        tab.shows("baseline")

        tab.press("Unit on/off")
        tab.click_map(200, 20)
        tab.shows("rsu0 is off")
        with tab.page.expect_download() as download:
            tab.press("Save scenario")
        download.value.save_as(tmp_path / "saved.yaml")
        assert [event.kind for event in Scenario.load(tmp_path / "saved.yaml").events] == ["glare", "unit_outage"]

        # A second tab has a model of its own.
        seen_s, other = tab.read("view.map.time_s"), Tab(browser, server.url)
        other.press("▶")
        other.until("view.map.time_s > 20")
        assert tab.read("view.map.time_s") == seen_s
        assert len(server.children()) == 2

        for _ in range(2):
            tab.press("Reset")
            tab.until("view.map.time_s === 0 && view.map.parts.events?.length === 0")
            tab.press("Step")
            tab.until("view.map.time_s === 0.5")
        tab.page.get_by_text("Monitor", exact=True).click()
        tab.shows("The monitor is off")
        tab.page.locator(".fleet-connected .v-slider").click()
        tab.until("view.map.scene.controls['fleet.connected'] === 0.5")
        tab.page.get_by_label("Seed").fill("-1")
        tab.page.keyboard.press("Enter")
        tab.page.locator(".rc-failed", has_text="seed").wait_for()
        tab.page.get_by_label("Seed").fill("7")
        tab.page.keyboard.press("Enter")
        tab.until("view.map.scene.controls.seed === 7")
        assert len(server.children()) == 2

        assert_clean(server, tab, other)
        for process in (server.process, *server.children()):
            for connection in process.net_connections():
                assert {address.ip for address in (connection.laddr, connection.raddr) if address} == {"127.0.0.1"}
        other.page.close()  # while it plays
        wait_until(lambda: len(server.children()) == 1)
        left = server.children()
    assert server.process.returncode == 0
    assert psutil.wait_procs(left, timeout=10)[1] == []


def test_a_finished_run_plays_with_a_slider_and_without_sumo(browser, glare_run):
    with Server(glare_run.folder) as server:
        tab = Tab(browser, server.url)
        tab.until("view.map.time_s === 100")
        assert not tab.page.get_by_role("button", name="Fog").is_visible()
        tab.page.get_by_label("Time", exact=True).fill("145")
        tab.until("view.map.time_s === 145 && view.map.parts.states.includes(3) && view.map.parts.off[0]")
        tab.page.get_by_label("Time", exact=True).fill("50")
        tab.until("view.map.time_s === 50 && !view.map.parts.states.includes(3)")

        tab.press("\N{VULGAR FRACTION ONE QUARTER}\N{MULTIPLICATION SIGN}")
        tab.press("▶")
        # Between two frames, a vehicle is drawn at places that neither of them has.
        tab.until("view.map.time_s > 50 && view.map.traffic.poses[0] < view.map.traffic.users[1] - 0.1")
        assert not [file for file in server.children()[0].memory_maps() if "libsumo" in file.path]
        assert_clean(server, tab)

        for header in ({"Host": "elsewhere.invalid"}, {"Origin": "http://elsewhere.invalid"}):
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with pytest.raises(urllib.error.HTTPError, match="403"):
                direct.open(urllib.request.Request(server.url, headers=header))
        left = server.children()
        server.process.kill()
        wait_until(lambda: not any(worker.is_running() and worker.status() != "zombie" for worker in left))
