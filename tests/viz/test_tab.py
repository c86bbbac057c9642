import queue

import psutil
import pytest

from roadcast import App, InputError, Scenario
from roadcast.viz import view
from roadcast.viz.subject import Subject
from roadcast.viz.tab import Tab
from tests.infrastructure.pipeline.services import wait_until


def next_of(messages, kind):
    while (message := messages.get(timeout=180))["type"] != kind:
        assert message["type"] != "error", message
    return message


def test_an_app_from_a_notebook_runs_its_error_shows_and_sumo_ends_with_the_tab(road_file):
    class Crawl(App):
        def on_step(self, vehicle):
            print("this must not reach the pipe")
            vehicle.limit_speed(5, until=vehicle.now + 2, reason="my own reason")
            if vehicle.now >= 3:
                raise ValueError("my own mistake")

    messages, before = queue.Queue(), set(psutil.Process().children(recursive=True))
    tab = Tab(Subject(Scenario.load(road_file, {"sumo.interface": "traci"}), apps=[Crawl]), messages.put)
    try:
        next_of(messages, "frame")
        tab.from_page({"type": "select", "vehicle": "f.0"})
        tab.advance()
        next_of(messages, "frame")
        assert "my own reason" in str(next_of(messages, "frame")["parts"]["panel"])
        for _ in range(5):
            tab.advance()
        assert "Crawl.on_step failed" in next_of(messages, "error")["text"]
        tab.restart()
        assert next_of(messages, "frame")["time_s"] == 0
        started = set(psutil.Process().children(recursive=True)) - before
        assert [process.name() for process in started].count("sumo") == 1
    finally:
        tab.close()
    wait_until(lambda: not any(process.is_running() for process in started))


def test_a_notebook_is_told_of_a_wrong_name_and_keeps_no_process():
    pytest.importorskip("solara")
    before = psutil.Process().children()
    with pytest.raises(InputError, match="glaer is neither a file nor a built-in"):
        view("glaer")
    assert set(psutil.Process().children()) <= set(before)
