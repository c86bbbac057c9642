"""Runs with CARLA, cut down to what a test of the bridge needs."""

from roadcast.experiments.simulation import Simulation
from tests import roads

SMALL_CAMERA = {"width": 128, "height": 64}
SMALL_LIDAR = {"channels": 12, "points_per_turn": 360, "lower_deg": -8}


def with_carla(server, configuration, **settings):
    ours = {"carla__host": server.host, "carla__port": server.port, "carla__world": "generate"}
    # A busy machine must not turn a slow frame into a dropped one.
    patient = {"carla__timeout_s": 30, "carla__frame_timeout_s": 20}
    quiet = {"monitor__enabled": False, "fleet__automated": 0, "roadside__placement": "none"}
    return roads.scenario(configuration, **quiet | ours | patient | settings)


def simulate(server, configuration, apps=(), **settings):
    return Simulation(with_carla(server, configuration, **settings), apps)


def steps(model, count):
    for _ in range(count):
        model.step()


def bridge(model):
    return model.services[-1].bridge


def agent(model, name):
    return next(agent for agent in model.agents if agent.id == name)


def actors(model, onlooker):
    """What the second client sees of each station's actor, by the station's name."""
    seen, ids = onlooker.actors(bridge(model).frame_number), model.fleet["carla_actor"]
    return {model.fleet.ids[row]: seen[ids[row]] for row in ids.nonzero()[0]}
