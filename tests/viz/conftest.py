import shutil

import pytest
import yaml

from roadcast import Scenario, run
from tests import roads
from tests.viz.browser import chromium


@pytest.fixture(scope="session")
def road_file(tmp_path_factory):
    """A calm eastbound road of 1.5 km, on which the monitor has learnt by 100 s."""
    folder = tmp_path_factory.mktemp("viewed-road")
    settings = {
        "map": roads.straight(folder, roads.flow(1.5, end=3000), lanes=2).name,
        "step": 0.5,
        "duration": 3000,
        "warmup": 100,
        "radio": {"model": "simple"},
        "roadside": {"units": [{"x": x, "y": 20} for x in (200, 750, 1300)]},
    }
    (folder / "road.yaml").write_text(yaml.safe_dump(settings))
    return folder / "road.yaml"


@pytest.fixture(scope="session")
def glare_run(road_file, tmp_path_factory):
    events = [
        {"kind": "glare", "start": 105, "place": {"edge": "road", "from_m": 500, "to_m": 1000}},
        {"kind": "unit_outage", "start": 140, "units": ["rsu0"]},
    ]
    scenario = Scenario.load(road_file, {"duration": 150, "events": events})
    return run(scenario, out=tmp_path_factory.mktemp("glare-run"), report=False)


@pytest.fixture
def browser():
    pytest.importorskip("solara")
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    with chromium() as running:
        yield running
