"""However a run ends, its tables can be read and its summary says what happened."""

import errno
import os
import signal
import subprocess
import sys
import time

import pandas as pd
import psutil
import pyarrow.parquet as pq
import pytest

from roadcast import App, InputError, Result, run
from roadcast.base.errors import AppError, SumoError
from roadcast.experiments import interrupts, runner
from roadcast.experiments.report.run import write_run_report
from tests import roads

QUIET = {"duration": 30, "radio__enabled": False, "monitor__enabled": False}


@pytest.fixture(scope="module")
def road(tmp_path_factory):
    return roads.straight(tmp_path_factory.mktemp("road"), roads.car() + roads.flow(2), length=200)


def at(seconds, action):
    class Trouble(App):
        def on_step(self, vehicle):
            if vehicle.now == seconds and not done:
                done.append(vehicle.id)
                action()

    done = []
    return [Trouble]


def assert_readable(folder, status, until_s):
    result = Result(folder)
    assert result.status == status
    tables = {name: pd.read_parquet(folder / f"{name}.parquet") for name in result.tables}
    assert tables["trajectories"]["time_s"].max() == pytest.approx(until_s, abs=1)
    assert tables["trajectories"]["time_s"].is_monotonic_increasing
    return result


def test_an_apps_error_names_the_app_the_vehicle_and_the_time(road, tmp_path):
    with pytest.raises(AppError):
        run(roads.scenario(road, **QUIET), at(12, lambda: 1 / 0), out=tmp_path)
    result = assert_readable(tmp_path, "failed", 12)
    assert result.summary["error"].startswith("Trouble.on_step failed on 'f.")
    assert "at 12 s: ZeroDivisionError" in result.summary["error"]
    assert set(result.table("trips")["outcome"]) >= {"arrived", "unfinished"}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_stops_the_run_between_two_steps(road, tmp_path, number):
    before = signal.signal(number, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        run(roads.scenario(road, **QUIET), at(12, lambda: signal.raise_signal(number)), out=tmp_path)
    assert signal.signal(number, before) is signal.default_int_handler
    assert assert_readable(tmp_path, "interrupted", 12).summary["simulated_s"] == 12.1


def test_an_interrupt_also_stops_an_app_that_hangs(road, tmp_path, monkeypatch):
    monkeypatch.setattr(interrupts, "_PATIENCE_S", 0.1)
    hang = at(5, lambda: (signal.raise_signal(signal.SIGTERM), time.sleep(600)))
    with pytest.raises(KeyboardInterrupt):
        run(roads.scenario(road, **QUIET), hang, out=tmp_path)
    assert_readable(tmp_path, "interrupted", 5)


def test_sumo_dying_leaves_the_tables_and_no_process(road, tmp_path):
    def sumos():
        return [child for child in psutil.Process().children() if child.name() == "sumo"]

    with pytest.raises(SumoError):
        run(roads.scenario(road, sumo__interface="traci", **QUIET), at(12, lambda: sumos()[0].kill()), out=tmp_path)
    assert "SUMO stopped" in assert_readable(tmp_path, "failed", 12).summary["error"]
    assert not sumos()


def test_a_full_disk_leaves_every_row(road, tmp_path, monkeypatch):
    write_table, full = pq.write_table, []

    def write_unless_full(table, path, **options):
        if full and (tmp_path / ".reserve").exists():
            path.write_bytes(b"PAR1")
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        write_table(table, path, **options)

    monkeypatch.setattr(pq, "write_table", write_unless_full)
    monkeypatch.setattr(runner, "CHECKPOINT_S", 0)
    with pytest.raises(OSError, match="No space"):
        run(roads.scenario(road, **QUIET), at(3, lambda: full.append(True)), out=tmp_path)
    assert "No space" in assert_readable(tmp_path, "failed", 3).summary["error"]


def test_a_process_that_is_killed_outright_leaves_its_last_checkpoint(road, tmp_path):
    program = f"""
import os
from roadcast import run
from roadcast.experiments import runner
from tests import roads
runner.CHECKPOINT_S = 0
run(roads.scenario({str(road)!r}, **{QUIET}), out={str(tmp_path)!r}, progress=lambda c: c.now > 4 and os._exit(9))
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 9
    assert assert_readable(tmp_path, "running", 4).summary["simulated_s"] == 4
    write_run_report(Result(tmp_path))
    assert "not complete (running). It had reached 4 s" in (tmp_path / "report.html").read_text()


def test_checkpoints_change_no_table(road, tmp_path, monkeypatch):
    scenario = roads.scenario(road, **QUIET | {"duration": 9})
    plain = run(scenario)
    monkeypatch.setattr(runner, "CHECKPOINT_S", 0)
    saved_often = run(scenario, out=tmp_path, report=False)
    assert all((tmp_path / f"{name}.parquet").is_file() for name in plain.tables)
    assert not list(tmp_path.glob(".*"))
    for name in plain.tables:
        pd.testing.assert_frame_equal(saved_often.table(name), plain.table(name))


def test_a_finished_run_is_not_overwritten(road, tmp_path):
    run(roads.scenario(road, **QUIET), out=tmp_path, report=False)
    with pytest.raises(InputError, match="not empty"):
        run(roads.scenario(road, seed=2, **QUIET), out=tmp_path)
    assert Result(tmp_path).scenario.seed == 1


def test_a_run_that_sumo_refuses_leaves_the_users_empty_folder(road, tmp_path):
    with pytest.raises(SumoError):
        run(roads.scenario(road, sumo__args=["--carfollow.model", "none"], **QUIET), out=tmp_path)
    assert list(tmp_path.iterdir()) == []
