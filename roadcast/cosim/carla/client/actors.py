"""Our actors, changed in one batch a step, and the vehicles of other clients."""

from collections.abc import Sequence
from typing import Any

import carla
from carla import command

from roadcast.cosim.carla.orders import OUR_ROLE, Model, Motion, Order, Outcome

_RAISED_M = 30.0  # a spawn fails where it overlaps something, as it may with the road or in a queue
_SURVEY_HEIGHT_M, _SURVEY_SPACING_M = 500.0, 10.0
_WALKERS_SURVEYED = 6


def transform(x: float, y: float, z: float, pitch: float, yaw: float) -> Any:
    return carla.Transform(carla.Location(x, y, z), carla.Rotation(pitch, yaw, 0.0))


def _model(actor: Any) -> Model:
    attributes, box = actor.attributes, actor.bounding_box
    kind = attributes.get("base_type", "").lower() or (
        "bicycle" if attributes.get("number_of_wheels") == "2" else "car"
    )
    if actor.type_id.startswith("walker."):
        kind = "walker"
    elif attributes.get("special_type") == "emergency":
        kind = "emergency"
    size, centre = box.extent, box.location
    return Model(actor.type_id, kind, 2 * size.x, 2 * size.y, 2 * size.z, (centre.x, centre.y, centre.z))


class Actors:
    def __init__(self, client: Any, world: Any, role: str) -> None:
        self._client, self._world, self._role = client, world, role
        self._library = world.get_blueprint_library()
        self.ours: set[int] = set()
        self._seen: set[int] = set()
        self._others: set[int] = set()

    def blueprint(self, name: str) -> Any:
        blueprint = self._library.find(name)
        blueprint.set_attribute("role_name", self._role)
        return blueprint

    def survey(self) -> list[Model]:
        """A blueprint does not tell its size, so each is spawned once, high above the map."""
        vehicles, walkers = (sorted(one.id for one in self._library.filter(of)) for of in ("vehicle.*", "walker.*"))
        spawns = [
            self._spawn(name, (0.0, 0.0, _SURVEY_HEIGHT_M + _SURVEY_SPACING_M * number, 0.0, 0.0))
            for number, name in enumerate(vehicles + walkers[:_WALKERS_SURVEYED])
        ]
        ids = [response.actor_id for response in self._client.apply_batch_sync(spawns) if not response.error]
        self.ours.update(ids)
        models = sorted(_model(actor) for actor in self._world.get_actors(ids))
        self._client.apply_batch_sync([command.DestroyActor(actor) for actor in ids])
        self.ours.difference_update(ids)
        return models

    def carry_out(self, order: Order, spectator: int | None, outcome: Outcome) -> None:
        moved = order.moved.tolist()
        batch = [
            *map(command.DestroyActor, order.destroy),
            *(self._spawn(name, pose) for name, pose in order.spawn),
            *map(command.ApplyTransform, moved, map(transform, *order.poses.T.tolist())),
            *(command.SetVehicleLightState(id, carla.VehicleLightState(on)) for id, on in order.lights.items()),
            *(command.ApplyVehicleControl(id, carla.VehicleControl(**how)) for id, how in order.controls.items()),
            *(command.ApplyTargetVelocity(id, carla.Vector3D(*speed)) for id, speed in order.velocities.items()),
            *([command.ApplyTransform(spectator, transform(*order.spectator))] if order.spectator else []),
        ]
        # A batch that also ticks can stall while sensors listen, so the tick is a call of its own.
        responses = self._client.apply_batch_sync(batch)[len(order.destroy) :] if batch else []
        self.ours.difference_update(order.destroy)
        outcome.spawned = [response.error or response.actor_id for response in responses[: len(order.spawn)]]
        self.ours.update(actor for actor in outcome.spawned if isinstance(actor, int))
        moves = responses[len(order.spawn) :]
        outcome.lost = [actor for actor, response in zip(moved, moves, strict=False) if response.has_error()]

    def watch_others(self, outcome: Outcome) -> None:
        snapshot = self._world.get_snapshot()
        present = {actor.id for actor in snapshot}
        # A mirror that stands is not moved, so no response tells that it has gone.
        outcome.lost = sorted((self.ours - present).union(outcome.lost))
        self.ours.difference_update(outcome.lost)
        if new := sorted(present - self._seen - self.ours):
            for actor in self._world.get_actors(new):
                role = actor.attributes.get("role_name", "")
                if actor.type_id.startswith("vehicle.") and not role.startswith(OUR_ROLE):
                    outcome.newcomers[actor.id] = role, _model(actor)
        self._seen, self._others = present, (self._others & present).union(outcome.newcomers)
        for actor in sorted(self._others):
            state = snapshot.find(actor)
            pose, velocity = state.get_transform(), state.get_velocity()
            at, turn = pose.location, pose.rotation
            outcome.others[actor] = Motion(
                (at.x, at.y, at.z, turn.pitch, turn.yaw), (velocity.x, velocity.y, velocity.z)
            )

    def destroy_all(self) -> None:
        """Newest first, so that sensors go before their vehicles."""
        self._client.apply_batch([command.DestroyActor(actor) for actor in sorted(self.ours, reverse=True)])

    def _spawn(self, name: str, pose: Sequence[float]) -> Any:
        x, y, z, pitch, yaw = pose
        spawn = command.SpawnActor(self.blueprint(name), transform(x, y, z + _RAISED_M, pitch, yaw))
        spawn = spawn.then(command.SetSimulatePhysics(command.FutureActor, False))
        return spawn.then(command.ApplyTransform(command.FutureActor, transform(*pose)))
