"""A co-simulator for connected and automated traffic.

The public names load on first use, so that importing one algorithm does not import Mesa or SUMO.
"""

from importlib import import_module

from roadcast.base.collector import collection_paused

_HOMES = {
    "App": "roadcast.v2x.behaviour",
    "Context": "roadcast.v2x.behaviour",
    "Service": "roadcast.v2x.behaviour",
    "Hazard": "roadcast.v2x.messages",
    "Area": "roadcast.maps.area",
    "InputError": "roadcast.base.errors",
    "Result": "roadcast.experiments.results",
    "Scenario": "roadcast.experiments.scenario",
    "Simulation": "roadcast.experiments.simulation",
    "run": "roadcast.experiments.runner",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'roadcast' has no attribute {name!r}")
    with collection_paused():
        return getattr(import_module(_HOMES[name]), name)
