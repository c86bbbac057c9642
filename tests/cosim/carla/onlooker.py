"""A second CARLA client, as a user's script would be. It has a process of its own, since the client can abort one."""

import contextlib
import multiprocessing
import os
import time


class Onlooker:
    """Calls the methods of `_Client` in that process."""

    def __init__(self, host, port):
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, host, port), daemon=True)
        self._process.start()
        theirs.close()
        self.state()  # it gets only the frames that come after it has connected

    def __getattr__(self, name):
        def call(*args, **more):
            self._pipe.send((name, args, more))
            if isinstance(reply := self._pipe.recv(), Exception):
                raise reply
            return reply

        return call

    def close(self):
        self._pipe.close()
        self._process.join()


def _serve(pipe, host, port):
    client = _Client(host, port)
    with contextlib.suppress(EOFError):
        while True:
            name, args, more = pipe.recv()
            try:
                pipe.send(getattr(client, name)(*args, **more))
            except RuntimeError as error:
                pipe.send(error)
    os._exit(0)


def _xyz(vector):
    return vector.x, vector.y, vector.z


class _Client:
    def __init__(self, host, port):
        import carla

        self.carla, self.client = carla, carla.Client(host, port, 1)
        self.client.set_timeout(60)

    @property
    def world(self):
        return self.client.get_world()

    def _at(self, frame):
        """The world, once this client has that frame. Without a number, two frames from now."""
        world, give_up = self.world, time.monotonic() + 20
        frame = frame or world.get_snapshot().frame + 2
        while world.get_snapshot().frame < frame:
            if time.monotonic() > give_up:
                raise RuntimeError(f"frame {frame} never came")
            time.sleep(0.001)
        return world

    def actors(self, frame=None):
        """Every vehicle, walker and sensor. Points are where CARLA itself says that the box's corners are."""
        found = {}
        for actor in self._at(frame).get_actors():
            if actor.type_id.startswith(("vehicle.", "walker.", "sensor.")):
                pose, box = actor.get_transform(), actor.bounding_box
                ends = (box.location + self.carla.Location(way * box.extent.x, 0, -box.extent.z) for way in (1, -1))
                front, rear = (_xyz(pose.transform(end)) for end in ends)
                lights = int(actor.get_light_state()) if actor.type_id.startswith("vehicle.") else None
                found[actor.id] = {
                    **{"type": actor.type_id, "attributes": actor.attributes, "front": front, "rear": rear},
                    **{"yaw": pose.rotation.yaw, "pitch": pose.rotation.pitch, "lights": lights},
                    "speed": actor.get_velocity().length(),
                }
        return found

    def state(self):
        """All that a run must put back."""
        world = self.world
        settings = world.get_settings()
        if not settings.synchronous_mode:
            world = self._at(None)
        frozen = [light.is_frozen() for light in world.get_actors().filter("traffic.traffic_light*")]
        actors = sorted(actor.id for actor in world.get_actors() if not actor.type_id.startswith("traffic."))
        substeps = settings.max_substeps, settings.max_substep_delta_time
        clock = settings.synchronous_mode, settings.fixed_delta_seconds, substeps
        return {"clock": clock, "weather": str(world.get_weather()), "frozen": frozen, "actors": actors}

    def clock(self, frame):
        snapshot = self._at(frame).get_snapshot()
        return snapshot.frame, snapshot.timestamp.elapsed_seconds

    def signals(self, frame):
        lights = self._at(frame).get_actors().filter("traffic.traffic_light*")
        return {light.get_opendrive_id(): str(light.state) for light in lights}

    def weather(self, name):
        return getattr(self.world.get_weather(), name)

    def spectator(self, frame):
        pose = self._at(frame).get_spectator().get_transform()
        return *_xyz(pose.location), pose.rotation.yaw

    def generate(self, opendrive):
        self.client.generate_opendrive_world(opendrive, self.carla.OpendriveGenerationParameters(wall_height=0))

    def spawn(self, x, y, yaw=0.0, speed=0.0, role="hero"):
        carla, world = self.carla, self.world
        cars = world.get_blueprint_library().filter("vehicle.*").filter_by_attribute("base_type", "car")
        blueprint = max(cars, key=lambda car: car.id)
        blueprint.set_attribute("role_name", role)
        pose = carla.Transform(carla.Location(x, y, 0.1), carla.Rotation(yaw=yaw))
        actor = world.spawn_actor(blueprint, pose).id
        self._do(carla.command.ApplyTargetVelocity(actor, pose.get_forward_vector() * speed))
        return actor

    def drive(self, actor, **control):
        self._do(self.carla.command.ApplyVehicleControl(actor, self.carla.VehicleControl(**control)))

    def move(self, actor, x, y):
        self._do(self.carla.command.ApplyTransform(actor, self.carla.Transform(self.carla.Location(x, y, 0.1))))

    def destroy(self, actor):
        self._do(self.carla.command.DestroyActor(actor))

    def tick(self):
        self.world.tick()

    def _do(self, command):
        if error := self.client.apply_batch_sync([command])[0].error:
            raise RuntimeError(error)
