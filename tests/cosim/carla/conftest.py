import os
from contextlib import closing
from importlib.util import find_spec
from types import SimpleNamespace

import pytest

from tests.cosim.carla.onlooker import Onlooker
from tests.cosim.carla.standin import StandIn


@pytest.fixture(autouse=True)
def official_client():
    if not find_spec("carla"):
        pytest.skip("CARLA's client has no wheel for this platform")


@pytest.fixture
def standin():
    with StandIn() as server:
        yield server


@pytest.fixture(params=["stand-in", "own server"])
def server(request):
    """Tests that take this are the contract: they hold for a real server too, whose world they replace."""
    if request.param == "stand-in":
        return request.getfixturevalue("standin")
    if "ROADCAST_CARLA" not in os.environ:
        pytest.skip("opt-in: set ROADCAST_CARLA to HOST:PORT of a CARLA 0.9.16 server, and run without -n")
    host, _, port = os.environ["ROADCAST_CARLA"].partition(":")
    return SimpleNamespace(host=host, port=int(port or 2000))


@pytest.fixture
def onlooker(request):
    """A second client of the test's server."""
    server = request.getfixturevalue("server" if "server" in request.fixturenames else "standin")
    with closing(Onlooker(server.host, server.port)) as client:
        yield client
