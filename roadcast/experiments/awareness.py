"""The services that see and predict other drivers. Each is off unless the scenario asks for it."""

from collections.abc import Mapping

from roadcast.agents.prediction.cut_in import CutIns
from roadcast.base.errors import InputError
from roadcast.cosim.world import World
from roadcast.experiments.lane_cameras import LaneCameras
from roadcast.experiments.scenario import Scenario
from roadcast.v2x.behaviour import Service


def built_in(scenario: Scenario, world: World, sumo_options: Mapping[str, str]) -> list[Service]:
    services: list[Service] = []
    if scenario.lane_camera.share:
        services.append(LaneCameras(scenario.lane_camera, world))
    if scenario.decisions.cut_in.enabled:
        if not any(float(sumo_options.get(name, 0)) > 0 for name in ("lateral-resolution", "lanechange.duration")):
            raise InputError(
                "decisions.cut_in needs continuous lane changes, and here SUMO's vehicles jump from lane to lane. "
                "Set sumo.args to [--lateral-resolution, 0.4]"
            )
        services.append(CutIns(scenario.decisions.cut_in))
    if scenario.decisions.route_cost:
        from roadcast.agents.behaviour.rerouting import LearntDetours

        services.append(LearntDetours(scenario.decisions.route_cost))
    return services
