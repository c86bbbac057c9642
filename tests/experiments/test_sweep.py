"""Sweeps with real runs, real processes and a real Dask scheduler on loopback."""

import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser

import pandas as pd
import psutil
import pytest
from distributed import LocalCluster

from roadcast import InputError, Result
from roadcast.experiments.sweep import SweepResult, run_sweep
from roadcast.experiments.sweep_settings import Sweep
from tests import roads

SCENARIO = """
map: map/map.sumocfg
duration: 8
radio: {enabled: false}
monitor: {enabled: false}
apps: [{use: "probe.py:Probe", settings: {trouble: "%s"}}]
"""
APP = """
import os, signal, time
from pathlib import Path
from roadcast import App
from helper import FACTOR

class Probe(App):
    def __init__(self, trouble, mood="calm"):
        self.trouble, self.mood, self.fastest = Path(trouble), mood, 0

    def on_step(self, vehicle):
        self.fastest = max(self.fastest, vehicle.speed)
        if vehicle.now == 4:
            if self.mood == "hang":
                time.sleep(600)
            if self.mood == "quit":
                os._exit(0)
            if self.mood.startswith("="):
                raise ValueError("<script>alert(1)</script>")
            if (self.trouble / "crash").exists():
                (self.trouble / "crash").unlink()
                os.kill(os.getpid(), signal.SIGSEGV)
            if (self.trouble / "wait").exists() and vehicle.automated:
                (self.trouble / "wait").unlink()
                (self.trouble / "waiting").write_text(str(os.getpid()))
                time.sleep(600)

    def metrics(self):
        return {"fastest": FACTOR * self.fastest}
"""
SWEEP = "scenario: scenario.yaml\nvary:\n  fleet.automated: [0, 1]\nseeds: 2\nmetrics: [fastest_mean]\n"


def write_project(folder, sweep=SWEEP):
    (folder / "trouble").mkdir()
    traffic = '<flow id="f" route="road" end="60" period="2" departSpeed="random"/>'
    roads.straight(folder / "in" / "map", traffic, length=300)
    files = {
        "scenario.yaml": SCENARIO % (folder / "trouble"),
        "probe.py": APP,
        "helper.py": "FACTOR = 1\n",
        "sweep.yaml": sweep,
    }
    for name, text in files.items():
        (folder / "in" / name).write_text(text)
    return folder / "in" / "sweep.yaml"


def sweep_of(path, out, **options):
    return run_sweep(Sweep.load(path), out, **{"jobs": 1, "report": False} | options)


def numbers(result):
    return pd.read_csv(result.folder / "runs.csv").drop(columns="folder")


def wait_for(condition):
    give_up = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.05)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    return sweep_of(write_project(folder), folder / "out", report=True)


def test_a_sweep_gives_a_row_for_each_run_with_means_differences_and_plots(undisturbed):
    runs = numbers(undisturbed)
    assert runs[["fleet.automated", "seed"]].to_numpy().tolist() == [[0, 1], [1, 1], [0, 2], [1, 2]]
    assert (runs["automated_km"] > 0).tolist() == [False, True, False, True]
    assert runs["fastest_mean"].nunique() == 4
    assert (runs["co2_g"] > 0).all()
    gain = pd.read_csv(undisturbed.folder / "differences.csv").set_index("metric").loc["fastest_mean"]
    assert gain["mean"] == pytest.approx(runs["fastest_mean"] @ [-0.5, 0.5, -0.5, 0.5])
    assert (undisturbed.folder / "plots" / "fastest_mean.svg").exists()
    assert SweepResult(undisturbed.folder).table("trips").groupby(["fleet.automated", "seed"]).ngroups == 4


def test_a_sweep_that_is_killed_and_crashes_ends_as_an_undisturbed_one(undisturbed, tmp_path):
    path, out = write_project(tmp_path), tmp_path / "out"
    (tmp_path / "trouble" / "wait").touch()
    with subprocess.Popen([sys.executable, "-m", "roadcast", "sweep", path, "--out", out, "--jobs", "1"]) as command:
        try:
            wait_for(lambda: (tmp_path / "trouble" / "waiting").exists() and list(out.glob("runs/[!.]*")))
            family = psutil.Process(command.pid).children(recursive=True)
        finally:
            command.kill()
    wait_for(lambda: all(map(has_ended, family)))
    done = {file: file.stat().st_mtime_ns for file in out.glob("runs/[!.]*/summary.json")}
    assert 0 < len(done) < 4

    (tmp_path / "trouble" / "crash").touch()
    pd.testing.assert_frame_equal(numbers(sweep_of(path, out)), numbers(undisturbed))
    assert not (tmp_path / "trouble" / "crash").exists()
    assert done == {file: file.stat().st_mtime_ns for file in done}
    assert not list(out.glob("runs/.drafts*"))


def test_workers_need_no_input_folder_and_one_may_be_lost(undisturbed, tmp_path):
    path = write_project(tmp_path)
    configuration = path.parent / "map" / "map.sumocfg"
    configuration.write_text(configuration.read_text().replace("map.net", str(configuration.parent / "map.net")))
    (tmp_path / "trouble" / "wait").touch()
    note = tmp_path / "trouble" / "waiting"
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with (
        LocalCluster(n_workers=0, processes=False, protocol="tcp", **loopback) as cluster,
        ThreadPoolExecutor() as pool,
    ):

        def start_worker():
            options = "--host 127.0.0.1 --dashboard-address 127.0.0.1:0 --no-dashboard --no-nanny --nthreads 1"
            command = [sys.executable, "-m", "dask", "worker", cluster.scheduler_address, *options.split()]
            return subprocess.Popen([*command, "--local-directory", tmp_path / "worker"])

        sweeping = pool.submit(sweep_of, path, tmp_path / "out", scheduler=cluster.scheduler_address)
        wait_for(lambda: len(cluster.scheduler.tasks) == 5 or sweeping.done())
        # From here on, the inputs are not where the scenario says.
        hidden = shutil.move(path.parent, tmp_path / "hidden")
        with start_worker() as worker:
            try:
                wait_for(lambda: sweeping.done() or (note.exists() and note.read_text()))
                orphan = psutil.Process(int(note.read_text()))
            finally:
                worker.kill()
        wait_for(lambda: has_ended(orphan))
        with start_worker() as worker:
            try:
                result = sweeping.result(300)
            finally:
                worker.kill()
    shutil.move(hidden, path.parent)
    pd.testing.assert_frame_equal(numbers(result), numbers(undisturbed))
    assert Result(result.folder / result.runs["folder"][0]).scenario.map == configuration


def test_a_changed_input_is_run_again_and_the_earlier_tables_are_kept(tmp_path):
    path = write_project(tmp_path, "scenario: scenario.yaml\nseeds: 1\n")
    first = numbers(sweep_of(path, tmp_path / "out"))
    (path.parent / "helper.py").write_text("FACTOR = 10\n")
    second = numbers(sweep_of(path, tmp_path / "out"))
    assert second["fastest_mean"][0] == pytest.approx(10 * first["fastest_mean"][0])
    assert pd.read_csv(tmp_path / "out" / "earlier-1" / "runs.csv")["fastest_mean"][0] == first["fastest_mean"][0]


def test_runs_that_fail_are_recorded_as_text_and_stop_no_other(undisturbed, tmp_path):
    # After `undisturbed`, no kernel is still to be compiled, which would look like a hang.
    moods = ["hang", "quit", "=$x^$<b>", "calm"]
    text = f"name: <i>x</i>\nscenario: scenario.yaml\nvary: {{apps.0.settings.mood: {moods}}}\nseeds: 1\nretries: 0\n"
    result = sweep_of(
        write_project(tmp_path, text + "stall_s: 5\nmetrics: [collisions]"), tmp_path / "out", report=True
    )
    runs = pd.read_csv(result.folder / "runs.csv")
    assert runs["status"].tolist() == ["failed", "failed", "failed", "finished"]
    assert runs["apps.0.settings.mood"][2] == "'=$x^$<b>"
    for error, cause in zip(
        runs["error"], ("hung", "ended early", "Probe.on_step failed on 'f.0' at 4 s"), strict=False
    ):
        assert cause in error
    assert Result(result.folder / runs["folder"][2]).table("trajectories")["time_s"].max() == 4

    tags, parser = set(), HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.add(tag)
    parser.feed((result.folder / "report.html").read_text("utf-8"))
    assert "table" in tags
    assert not tags & {"i", "b", "script"}
    assert not [child for child in psutil.Process(os.getpid()).children() if "workers.child" in str(child.cmdline())]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("vary:\n  fleet.conected: [1]", "line 3: unknown key 'fleet.conected'. Did you mean 'connected'"),
        ("vary:\n  fleet:\n    connected: [0.5, 1.5]", "line 4.*share runs from 0 to 1"),
        ("vary:\n  fleet.connected: [0,5, 0,7]", "same value twice"),
        ("vary:\n  fleet.connected: 0.5, 1", "list in brackets"),
        ("cases:\n  a:\n  b:\n    monitor: {enabeld: false}", "line 5.*Did you mean 'enabled'"),
        ("seed: 3", "line 2.*Did you mean 'seeds'"),
        ("vary: {seed: [1, 2]}", "paired by seed"),
        ("vary: {warmup: [1, 2]}\nbaseline: {warmup: 3}", "never has the value 3"),
        ("vary: {warmup: [1, 2]}\nseeds: 20000", "40,000 runs; the limit"),
        ("set: {events: [{kind: fog}]}\nvary: {events.0.start: [1, 99]}", "with events.0.start = 99.*run ends at 8 s"),
        ("set: {events: [{kind: fog, place: {x: 9000, y: 0}}]}", "off the map"),
    ],
)
def test_a_bad_sweep_is_refused_before_anything_starts(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        sweep_of(write_project(tmp_path, f"scenario: scenario.yaml\n{text}"), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_folder_that_holds_something_else_is_left_alone(undisturbed, tmp_path):
    path = write_project(tmp_path)
    for folder, message in (
        (path.parent, "not empty"),
        (undisturbed.folder / undisturbed.runs["folder"][0], "not a sw"),
    ):
        with pytest.raises(InputError, match=message):
            sweep_of(path, folder)
