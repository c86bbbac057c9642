"""Which of the server's blueprints stands for a road user."""

from collections.abc import Sequence

from roadcast.cosim.carla.orders import CarlaError, Model

_AS_GOOD_M = 0.15  # blueprints this close to the best length share the work, for variety
_LARGE = ("truck", "bus", "van", "car")
_KINDS = {
    **dict.fromkeys(("truck", "trailer"), _LARGE),
    **dict.fromkeys(("bus", "coach", "tram", "rail", "rail_urban", "rail_electric", "rail_fast"), ("bus", *_LARGE)),
    "delivery": ("van", "car"),
    **dict.fromkeys(("emergency", "authority"), ("emergency", "van", "car")),
    **dict.fromkeys(("motorcycle", "moped"), ("motorcycle", "bicycle", "car")),
    **dict.fromkeys(("bicycle", "scooter"), ("bicycle", "motorcycle", "car")),
    **dict.fromkeys(("pedestrian", "wheelchair"), ("walker",)),
}
"""For SUMO's vehicle classes, CARLA's kinds in order of preference. Any other class is a car."""


def fitting_model(models: Sequence[Model], vehicle_class: str, length_m: float, key: int) -> int:
    """The number of a model of the right kind and nearest in length. `key` picks among equals."""
    for kind in _KINDS.get(vehicle_class, ("car",)):
        errors = {number: abs(model.length - length_m) for number, model in enumerate(models) if model.kind == kind}
        if errors:
            least = min(errors.values())
            best = [number for number, error in errors.items() if error <= least + _AS_GOOD_M]
            return best[key % len(best)]
    raise CarlaError(f"CARLA has no blueprint that could stand for a road user of SUMO's class {vehicle_class}")
