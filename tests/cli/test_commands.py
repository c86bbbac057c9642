import json
import subprocess
import sys
from importlib.metadata import version

import pytest

from roadcast import Result, Scenario, run
from roadcast.base.kernel_cache import COMPILING
from tests.roads import car, flow, straight


def roadcast(*args, cwd):
    return subprocess.run([sys.executable, "-m", "roadcast", *map(str, args)], capture_output=True, text=True, cwd=cwd)


def test_a_run_writes_a_folder_whose_scenario_repeats_it(tmp_path):
    road = straight(tmp_path / "map", flow(3))
    done = roadcast("run", road, "--set", "duration=20", "--set", "fleet.automated=0.3", "--seed", 4, cwd=tmp_path)
    assert (done.returncode, done.stderr.replace(COMPILING, "").strip()) == (0, "")
    (folder,) = (tmp_path / "runs").iterdir()
    assert "vehicles_departed" in done.stdout
    assert (folder / "report.html").exists()
    assert {"format", "versions", "timing", "metrics"} <= json.loads((folder / "summary.json").read_text()).keys()
    first = Result(folder)
    assert {"trips", "trajectories", "takeovers", "alerts", "collisions"} <= set(first.tables)
    assert (first.scenario.seed, first.scenario.step, first.scenario.fleet.automated) == (4, 0.1, 0.3)
    assert run(Scenario.load(folder / "scenario.yaml")).metrics == first.metrics


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["map.sumocfg", "--set", "fleet.automatd=1"], "automated"),
        (["absent.yaml"], "absent.yaml"),
        (["map.sumocfg"], "nowhere"),
    ],
    ids=["a misspelt key", "a missing file", "an error of SUMO"],
)
def test_bad_input_gives_one_message_and_status_2(tmp_path, args, cause):
    straight(tmp_path, car(route="nowhere"))
    done = roadcast("run", *args, "--out", "out", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert len(done.stderr.splitlines()) == 1
    assert cause in done.stderr


def test_the_list_names_scenarios_and_studies_without_loading_the_simulator(tmp_path):
    script = "import sys, atexit; atexit.register(lambda: print('numpy' in sys.modules)); import roadcast.__main__"
    lines = subprocess.run([sys.executable, "-c", script, "list"], capture_output=True, text=True).stdout.splitlines()
    assert {"glare", "gearbox"} <= {line.split()[0] for line in lines if line}
    assert lines[-1] == "False"


def test_the_report_can_be_drawn_later_but_only_for_a_run(tmp_path):
    road = straight(tmp_path / "map", flow(3))
    done = roadcast("run", road, "--set", "duration=2", "--no-report", "--out", "out", cwd=tmp_path)
    assert "report.html" not in done.stdout
    assert not (tmp_path / "out/report.html").exists()
    assert roadcast("report", "out", cwd=tmp_path).returncode == 0
    assert "What happened" in (tmp_path / "out/report.html").read_text()
    assert roadcast("report", "map", cwd=tmp_path).returncode == 2


def test_the_version_is_shown(tmp_path):
    assert roadcast("--version", cwd=tmp_path).stdout == f"roadcast {version('roadcast')}\n"


@pytest.mark.parametrize(("command", "text", "other"), [("run", "scenario: fog", "sweep"), ("sweep", "map: a", "run")])
def test_a_file_for_the_other_command_is_named_as_such(tmp_path, command, text, other):
    (tmp_path / "file.yaml").write_text(text)
    done = roadcast(command, "file.yaml", cwd=tmp_path)
    assert (done.returncode, f"`roadcast {other}`" in done.stderr) == (2, True)
