import pytest

from roadcast import Scenario, run
from tests.infrastructure.glare_road import write_scenario
from tests.infrastructure.pipeline.services import mosquitto


@pytest.fixture(scope="session")
def scenario_file(tmp_path_factory):
    return write_scenario(tmp_path_factory.mktemp("glare-road"))


@pytest.fixture(scope="session")
def embedded(scenario_file):
    """The run that every other way of judging must equal."""
    result = run(Scenario.load(scenario_file))
    assert result.metrics["alerts_raised"] > 0
    return result


@pytest.fixture
def broker(tmp_path):
    with mosquitto(tmp_path) as running:
        yield running
