"""The radio as Python sees it: set the poses, order frames, play a step, read the news."""

from importlib import import_module

import numpy as np

from roadcast.base.draws import Draws
from roadcast.maps.buildings import Buildings
from roadcast.v2x.radio import layout, state, tables
from roadcast.v2x.radio.lanes import WIDTH
from roadcast.v2x.radio.model import Model
from roadcast.v2x.radio.sight import DIRECTIONS
from roadcast.v2x.radio.state import BIN_M, BINS, FATES, SECOND, Array, Config, Congestion, Content, Net, padded
from roadcast.v2x.radio.tables import linear
from roadcast.v2x.settings import RadioSettings

_MODULES = {"80211p": "wifi", "lte-v2x": "lte", "simple": "simple"}
REGROUP_EVERY = 2 * SECOND
IGNORE_DB = -7.0
"""A signal this far below the noise is left out, as in ns-3."""
NEAR_MARGIN_DB = 9.0
"""A frame is followed station by station as far as its mean power is within this of mattering on its own."""
NO_ORDERS = np.zeros(0, state.FRAME)


class Radio:
    """Between `prepare` and the end of `play`, nothing else may touch it."""

    def __init__(self, settings: RadioSettings, draws: Draws, buildings: Buildings) -> None:
        self.model: Model = import_module(f"roadcast.v2x.radio.{_MODULES[settings.model]}").model(settings)
        self._state = self.model.state
        self._beacons_per_row = (settings.beacon_hz or 10) * (settings.beacons.memory_s + 3)
        self._regroup_at = 0
        self.net = _empty_net(settings, self.model, draws, buildings)

    def poses(self, rows: int) -> Array:
        """The stations' poses, to be filled in before `prepare`. There is room for at least so many rows."""
        net = self.net
        if rows > len(net.poses):
            by_row = (
                "poses",
                "pose_errors",
                "stations",
                "queues",
                "neighbours",
                "outboxes",
                "sight",
                "receivers",
                "receiver_m",
            )
            beacons = state.zeros(1 << int(rows * self._beacons_per_row).bit_length(), state.BEACON)
            kept = net.beacons[net.beacons["serial"] > 0]
            beacons[kept["serial"] % len(beacons)] = kept
            self.net = net._replace(
                beacons=beacons,
                copies=padded(net.copies, 0, rows),
                **{name: padded(getattr(net, name), rows) for name in by_row},  # type: ignore[arg-type]
            )
        return self.net.poses

    def add_packets(self) -> range:
        """Make room for more geobroadcasts, and give their numbers."""
        net, before = self.net, len(self.net.packets)
        self.net = net._replace(packets=padded(net.packets, 2 * before), copies=padded(net.copies, 2 * before))
        return range(before, 2 * before)

    def prepare(self, start: int, until: int, counting: bool = True, orders: Array = NO_ORDERS) -> None:
        net, run = self.net, self.net.run
        stations = np.count_nonzero(net.poses["on"])
        if stations and (start >= self._regroup_at or stations > len(net.row)):
            self._regroup(start)
        run["start"], run["until"], run["counting"], run["begun"] = start, until, counting, False
        run["news"] = run["traces"] = run["captures"] = 0
        run["anyone_traced"] = net.poses["traced"].any()
        net = self.net
        needed = net.heap_sizes.sum() + len(orders) + 3 * len(net.row) + 2
        if len(orders) or len(net.orders) or needed > net.agenda.shape[1]:
            agenda = net.agenda if needed <= net.agenda.shape[1] else padded(net.agenda, 2, 2 * needed)
            self.net = net._replace(orders=orders, agenda=agenda)

    def play(self) -> None:
        """One call of the kernel, unless it has to ask for more room."""
        while not self.model.play(self.net, self._state):
            self._make_room()

    @property
    def news(self) -> Array:
        return self.net.news[: self.net.run["news"]]

    def _regroup(self, now: int) -> None:
        if not len(self.net.blocks):
            first = self.net.poses[self.net.poses["on"]][0]
            self.net.origin[:] = first["x"], first["y"]
        self.net, source = layout.regroup(self.net)
        self._state = self._state._make(
            layout.rearrange(value, source) if isinstance(value, np.ndarray) else value for value in self._state
        )
        self._regroup_at = now + REGROUP_EVERY

    def _make_room(self) -> None:
        net, run = self.net, self.net.run
        most = len(net.row) + 1
        larger = {
            name: padded(getattr(net, name), 2 * (run[length] + margin))
            for name, length, margin in (
                ("news", "news", most),
                ("traces", "traces", most),
                ("captures", "captures", 1),
            )
        }
        larger["agenda"] = padded(net.agenda, 2, 2 * (net.heap_sizes.sum() + 2 * most))
        if run["free_frames"] == 0:
            before = len(net.frames)
            by_frame = ("frames", "free_frames", "footprint", "power", "fate", "far_power")
            larger |= {name: padded(getattr(net, name), 2 * before) for name in by_frame}
            larger["free_frames"][:before], run["free_frames"] = np.arange(before, 2 * before), before
        self.net = net._replace(**larger)  # type: ignore[arg-type]


def _reach_m(gain: Array, level: float) -> float:
    """The greatest distance at which the mean power reaches a level."""
    return float(tables.tabulate(np.sqrt)[gain >= level].max(initial=0.0))


def _empty_net(settings: RadioSettings, model: Model, draws: Draws, buildings: Buildings) -> Net:
    propagation, physical = settings.propagation, model.range_m is None
    budget_db = settings.power_dbm - settings.noise_dbm
    if model.range_m is None:
        gain = tables.tabulate(lambda m2: 10 ** ((budget_db - tables.path_loss_db(propagation, np.sqrt(m2))) / 10))
    else:
        gain = tables.tabulate(lambda m2: (np.sqrt(m2) <= model.range_m).astype(float))
    gain[tables.tabulate(np.sqrt) > state.NOWHERE / 1e3] = 0
    matters_db = model.matters_dbm - settings.noise_dbm
    ignore = linear(min(IGNORE_DB, matters_db - 2 * NEAR_MARGIN_DB))
    near_m = _reach_m(gain, linear(matters_db - NEAR_MARGIN_DB - 2 * propagation.shadowing_db * physical))
    near_m = max(near_m + 1, float(BIN_M * BINS))
    stream = draws.stream("radio")
    random = np.random.Generator(np.random.PCG64(int(stream)))
    persistent = propagation.shadowing_db > 0 and propagation.shadowing_distance_m > 0
    config = Config(
        stream=stream,
        detect=linear(model.detect_dbm - settings.noise_dbm) if physical else 1.0,
        ignore=ignore,
        ignore_obstructed=min(1.0, linear(matters_db - NEAR_MARGIN_DB)),
        near_m=near_m,
        far_m=_reach_m(gain, ignore),
        far_gain=float(gain[tables.tabulate(np.sqrt) >= 0.99 * near_m].max()),
        fades=physical and (propagation.nakagami_m is not None or (propagation.shadowing_db > 0 and not persistent)),
        shadows=physical and persistent,
        shadow_m=propagation.shadowing_distance_m,
        wall_db=propagation.wall_db,
        indoor_db_per_m=propagation.indoor_db_per_m,
        beacon_period=round(SECOND / settings.beacon_hz) if settings.beacon_hz else 0,
        beacon_jitter=round(settings.beacons.jitter_s * SECOND),
        beacon_bytes=settings.beacons.size_bytes,
        memory=round(settings.beacons.memory_s * SECOND),
        congestion=Congestion["OFF" if settings.beacon_hz else model.congestion_control.upper()].value,
        short_frames=model.short_frames,
        hop_limit=settings.warnings.hop_limit,
        hop_time=model.hop_time,
        upload_bytes=model.upload_bytes,
        captures_all=settings.pcap and not settings.trace,
        captures_traced=settings.pcap,
    )
    walls = (buildings if physical and propagation.buildings else Buildings()).index
    run, frames, contents = np.zeros(1, state.RUN)[0], 8, len(Content)
    run["noise"], run["free_frames"] = stream, frames

    def floats(*shape: int) -> Array:
        return state.zeros(shape, np.float32)

    return Net(
        config=config,
        run=run,
        walls=walls,
        origin=np.zeros(2),
        gain=gain,
        fading=tables.fading_pool(propagation, random),
        # Twice over, as it is indexed by the sum of two stations' tags.
        shadowing=np.tile(tables.shadowing_pool(propagation, random), 2),
        exponential=tables.pool(lambda share: -np.log(share), random),
        poses=np.zeros(0, state.POSE),
        pose_errors=np.zeros((0, len(state.SAID))),
        stations=np.zeros(0, state.STATION),
        queues=np.zeros((0, state.QUEUE_LENGTH + 1), state.FRAME),
        # The spare set keeps the tables from lying 4 kB apart, where they would push each other out of the cache.
        neighbours=np.zeros((0, (state.TABLE_SETS + 1) * state.TABLE_WAYS), np.int64),
        outboxes=np.zeros((0, settings.held_messages), np.int16),
        sight=floats(0, DIRECTIONS if walls.columns else 0),
        receivers=np.zeros(0, np.int64),
        receiver_m=floats(0),
        row=np.zeros(0, np.int64),
        x=floats(0),
        y=floats(0),
        shadow_tag=floats(0),
        traced=floats(0),
        changed=np.zeros(0, bool),
        busy_us=floats(0),
        blocks=np.zeros(0, state.BLOCK),
        bounds=floats(6, 0),
        bands=floats(2, 0),
        far=np.zeros(0),
        far_applied=floats(0),
        frames=np.zeros(frames, state.FRAME),
        free_frames=np.arange(frames),
        footprint=np.zeros((frames, 0), np.int64),
        power=floats(frames, 0),
        fate=floats(frames, 0),
        far_power=floats(frames, 0),
        agenda=np.zeros((2, 0, 2), np.int64),
        heap_sizes=np.zeros(2, np.int64),
        orders=NO_ORDERS,
        beacons=np.zeros(0, state.BEACON),
        packets=np.zeros(1, state.PACKET),
        copies=np.zeros((1, 0), state.COPIES),
        news=np.zeros(0, state.NEWS),
        traces=np.zeros(0, state.TRACE),
        captures=np.zeros(0, state.FRAME),
        scratch=floats(2048),
        powers=floats(0),
        fates=floats(0),
        squared=floats(0),
        depths=floats(0),
        seen=floats(0),
        codes=state.zeros(0, np.int32),
        tally=np.zeros((contents, len(state.Tally)), np.int64),
        delivery=np.zeros((contents, (BINS + 1) * FATES + WIDTH), np.int64),
        latency=np.zeros((contents, state.LATENCY_BINS), np.int64),
        latency_us=np.zeros(contents),
        ages=np.zeros((BINS + 1, 4)),
    )
