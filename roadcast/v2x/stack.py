"""The V2X stack of a run: what behaviours send with, and where they find what has arrived."""

import logging
import operator
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from roadcast.base.arrays import Floats, Ints, Rows
from roadcast.base.draws import Draws
from roadcast.base.errors import InputError
from roadcast.cosim.clock import Clock
from roadcast.cosim.fleet import Fleet
from roadcast.cosim.recorder import Recorder
from roadcast.maps.area import Area
from roadcast.maps.buildings import Buildings
from roadcast.maps.network import Network
from roadcast.sensing.perception import Detections
from roadcast.v2x.cellular import Cellular
from roadcast.v2x.downlink import Downlink
from roadcast.v2x.grouping import first_receptions
from roadcast.v2x.hazards import Hazards
from roadcast.v2x.heard import Heard
from roadcast.v2x.messages import Beacon, Hazard, Message, Neighbours, SharedObjects
from roadcast.v2x.post import GEOBROADCAST_HEADER_BYTES, SINGLE_HOP_HEADER_BYTES, Post
from roadcast.v2x.radio.engine import Radio
from roadcast.v2x.radio.state import MS, NEWS, SECOND, Array, Category, Content, Net
from roadcast.v2x.settings import LARGEST_MESSAGE_BYTES, RadioSettings
from roadcast.v2x.shared_objects import ObjectExchange
from roadcast.v2x.spread import SpreadTables
from roadcast.v2x.statistics import Statistics
from roadcast.v2x.uplink import Uplink

if TYPE_CHECKING:
    from roadcast.v2x.pcap import Capture

_log = logging.getLogger(__name__)

_POSE_COLUMNS = ("x", "y", "speed", "heading", "acceleration", "length", "width", "key", "serial", "kind")
_WORTH_A_THREAD = 40.0
"""Stations times seconds in a step. Below this, handing over to the worker and back costs more than it saves."""
_NO_NEWS = np.zeros(0, NEWS)


class V2X:
    """A row has a working radio while it is connected and on the road. What any other row sends goes nowhere."""

    def __init__(
        self,
        settings: RadioSettings,
        clock: Clock,
        fleet: Fleet,
        draws: Draws,
        recorder: Recorder,
        buildings: Buildings,
        backhaul_delay_s: float,
        network: Network | None = None,
        folder: Path | None = None,
    ) -> None:
        """`network` places the holes in cellular coverage and the positions in the capture, which goes to `folder`."""
        self.settings, self._clock, self._fleet = settings, clock, fleet
        # Behaviours may write these two: a pseudonym is from 1 to 2**32 - 1, and a silent station only receives.
        fleet.add_column("pseudonym", np.int64, 0)
        fleet.add_column("silent", bool, False)
        fleet.add_column("busy_ratio", np.float64, 0.0)
        fleet.add_column("_traced", bool, False)
        fleet.add_column("_listening", bool, False)
        self._scrambler = int(draws.stream("pseudonyms")) % 2**30 * 2 + 1
        self._radio = Radio(settings, draws, buildings)
        self._post = post = Post(self._radio)
        self._cellular = cellular = _cellular(settings, clock, fleet, draws, network)
        self._uplink = Uplink(clock, fleet, post, cellular, settings.held_messages, backhaul_delay_s)
        self._downlink = Downlink(fleet, post, cellular, backhaul_delay_s)
        self._spread = SpreadTables(clock, fleet, recorder)
        self._objects = ObjectExchange(settings.cpm, clock, fleet, post)
        self._statistics = Statistics(
            clock, fleet, recorder, None if settings.model == "simple" else settings.noise_dbm
        )
        self.hazards = Hazards(settings.warnings, clock, fleet, post, self._downlink, self._spread)
        self.messages: list[tuple[Message, Rows]] = []
        """The messages of users' own types that arrived in this step, with their receivers."""
        self.server_inbox: list[Message] = []
        """The messages that reached the server in this step."""
        self._in_flight: dict[int, tuple[Message, Area | None, set[int]]] = {}
        self._refs, self._sequences = count(), count(1 << 15)
        self._beacon_news = _NO_NEWS
        self._heard: Heard | None = None
        self._worker = ThreadPoolExecutor(1, "roadcast-radio")
        self._started = threading.Lock()
        self._started.acquire()
        self._playing: Future[None] | None = None
        self._closed = False
        self._never_seen = set(settings.trace)
        self._capture: Capture | None = None
        if settings.pcap and folder is not None:
            from roadcast.v2x import pcap

            self._capture = pcap.Capture(folder / "radio.pcap", network, self.hazards.by_ref)

    # The phases of a step.

    def deliver(self) -> None:
        self._name_newcomers()
        net, news = self._finished_net(), self._radio.news
        net.run["news"] = 0
        self._fleet["busy_ratio"][: len(net.stations)] = net.stations["busy_ratio"] * net.stations["on"]
        if len(wired := self._downlink.arrived(self._clock.now_ms * MS)):
            news = np.concatenate([news, wired])
        by_content = [_NO_NEWS] * len(Content)
        if len(news):
            contents = np.where(self._fleet.alive[news["row"]], news["content"], len(Content))
            for content in np.bincount(contents)[: len(Content)].nonzero()[0].tolist():
                by_content[content] = news.compress(contents == content)
        if len(by_content[Content.UPLOAD]):
            self._uplink.handed_over(by_content[Content.UPLOAD])
        self.server_inbox = self._uplink.deliver()
        self.hazards.deliver(by_content[Content.DENM])
        self._objects.deliver(by_content[Content.CPM])
        self._deliver_messages(by_content[Content.USER])
        self._beacon_news = by_content[Content.CAM]

    def launch(self) -> None:
        """Start playing out the step. It runs on until something needs its results."""
        if not self.settings.enabled:
            return
        self.join()
        self._heard = None
        self._name_newcomers()
        fleet, clock, radio = self._fleet, self._clock, self._radio
        start, until = clock.now_ms * MS, (clock.now_ms + clock.step_ms) * MS
        poses = radio.poses(fleet.capacity)
        for name in _POSE_COLUMNS:
            poses[name] = fleet[name]
        poses["on"] = fleet.connected & fleet.on_road
        poses["pseudonym"], poses["silent"] = fleet["pseudonym"], fleet["silent"]
        poses["traced"], poses["listening"] = fleet["_traced"], fleet["_listening"]
        if "pose_error" in fleet:
            radio.net.pose_errors[:] = fleet["pose_error"]
        self._uplink.launch(radio.net.stations)
        self.hazards.launch(until)
        self._downlink.launch(until)
        radio.prepare(start, until, clock.measuring, self._post.take())
        if len(radio.net.row) * clock.dt < _WORTH_A_THREAD:
            radio.play()
            self._record()
            return
        self._playing = self._worker.submit(self._play)
        # SUMO will hold the GIL. The worker keeps it from its signal until it is inside the kernel.
        self._started.acquire()

    def _play(self) -> None:
        self._started.release()
        self._radio.play()

    def join(self) -> None:
        """Wait for the worker. Whatever needs it calls this, and when that is changes no result."""
        if self._playing is not None:
            playing, self._playing = self._playing, None
            playing.result()
            self._record()

    def _finished_net(self) -> Net:
        self.join()
        return self._radio.net

    def _record(self) -> None:
        self._statistics.after_step(self._radio.net)
        if self._capture:
            self._capture.write(self._radio.net)

    def close(self) -> None:
        """Stop the worker and write the last tables."""
        if self._closed:
            return
        self._closed = True
        try:
            self.join()
        finally:
            self._worker.shutdown()
            if self._capture:
                self._capture.close()
        if self._never_seen:
            _log.warning("radio.trace names stations that never appeared: %s", ", ".join(sorted(self._never_seen)))
        self.hazards.close()
        self._statistics.close(self._radio.net)

    def metrics(self) -> dict[str, float | None]:
        metrics = self._statistics.metrics(self._finished_net()) | {"warnings_raised": self._spread.raised}
        return metrics | self._uplink.metrics() | (self._cellular.metrics() if self._cellular else {})

    # Sending.

    def pseudonym(self, row: int) -> int:
        name: int = self._fleet["pseudonym"].item(row)
        if not name:
            self._name_newcomers()
            name = self._fleet["pseudonym"].item(row)
        return name

    def new_sequence(self) -> int:
        """A sequence number for a new warning. They start at 32,768, which leaves the lower ones to your own use."""
        return next(self._sequences)

    def warn(self, row: int, hazard: Hazard) -> None:
        """Raise a warning or, with a higher version, update or cancel it. The station repeats it while it holds."""
        if self._has_radio(row):
            self.hazards.publish(row, hazard)

    def warn_from_server(self, hazard: Hazard) -> None:
        if self.settings.enabled:
            self.hazards.publish(None, hazard)

    def broadcast(self, row: int, payload: Any, size_bytes: int) -> None:
        message = self._message(row, payload, size_bytes)
        if self._has_radio(row):
            size, ref = size_bytes + SINGLE_HOP_HEADER_BYTES, self._register(message, None)
            self._post.one_hop(row, Content.USER, size, ref, self._clock.now_ms * MS)

    def geocast(self, row: int, payload: Any, area: Area, size_bytes: int) -> None:
        message = self._message(row, payload, size_bytes)
        if self._has_radio(row) and not area.shape.is_empty:
            size, ref = size_bytes + GEOBROADCAST_HEADER_BYTES, self._register(message, area)
            self.join()
            self._post.geobroadcast([row], Content.USER, Category.BEST_EFFORT, size, ref, self._clock.now_ms * MS, area)

    def geocast_from_server(self, payload: Any, area: Area, size_bytes: int) -> None:
        message = self._message(None, payload, size_bytes)
        if self.settings.enabled and not area.shape.is_empty:
            size, ref = size_bytes + GEOBROADCAST_HEADER_BYTES, self._register(message, area)
            self._downlink.send(Content.USER, size, ref, self._clock.now_ms * MS, area)

    def send_to_server(self, row: int, payload: Any, size_bytes: int) -> None:
        message = self._message(row, payload, size_bytes)
        if self._has_radio(row):
            self._uplink.send(row, message)

    def share_objects(self, objects: Detections) -> None:
        """Each observer broadcasts its entries as a collective perception message."""
        if self.settings.enabled:
            self._name_newcomers()
            self._objects.share(objects)

    # What stations have heard.

    def beacons(self, rows: Rows) -> Iterator[tuple[int, Beacon]]:
        """The beacons that these rows received in this step. They are kept from the first call for a row onwards."""
        self._fleet["_listening"][rows] = self._finished_net().run["anyone_listens"] = True
        return self._heard_now().beacons(self._beacon_news.compress(np.isin(self._beacon_news["row"], rows)))

    def neighbours(self, rows: Rows | int) -> Neighbours:
        """The tables of one station or of many."""
        return self._heard_now().neighbours(np.array(rows, np.int64, ndmin=1))

    def traffic_heard(self, rows: Rows) -> tuple[Ints, Floats]:
        """The fresh motor vehicles within 100 m that head the same way: their count and mean speed (NaN if none)."""
        return self._heard_now().traffic(rows)

    def shared_objects(self, rows: Rows) -> SharedObjects:
        """The road users that these rows have been told of by collective perception."""
        return self._objects.known_to(rows)

    def _heard_now(self) -> Heard:
        now = self._clock.now_ms * MS
        if self._heard is None or self._heard.now != now:
            self._heard = Heard(self._finished_net(), self._fleet, now)
        return self._heard

    def _has_radio(self, row: int) -> bool:
        return self.settings.enabled and self._fleet.connected.item(row) and self._fleet.alive.item(row)

    def _name_newcomers(self) -> None:
        """Multiplying by an odd number gives each station a name of its own, and none the server's 0."""
        fleet = self._fleet
        for row in fleet.entered.tolist():
            if not fleet["pseudonym"][row]:
                fleet["pseudonym"][row] = (fleet.serial.item(row) + 1) * self._scrambler % 2**31
                fleet["_traced"][row] = fleet.ids[row] in self.settings.trace
                self._never_seen.discard(fleet.ids[row])

    def _message(self, row: int | None, payload: Any, size_bytes: int) -> Message:
        if not 0 < operator.index(size_bytes) <= LARGEST_MESSAGE_BYTES:
            raise ValueError(f"a message must have 1 to {LARGEST_MESSAGE_BYTES} bytes, not {size_bytes}")
        return Message(payload, 0 if row is None else self.pseudonym(row), self._clock.now, size_bytes)

    def _register(self, message: Message, area: Area | None) -> int:
        ref = next(self._refs)
        self._in_flight[ref] = (message, area, set())
        return ref

    def _deliver_messages(self, news: Array) -> None:
        fleet, self.messages = self._fleet, []
        for ref, receptions in first_receptions(news):
            message, area, told = self._in_flight[ref]
            rows = receptions["row"].astype(np.int64)
            if area is not None:
                rows = rows[area.contains(fleet.x[rows], fleet.y[rows], fleet.heading[rows])]
                # The server's may come by radio and by cellular.
                rows = rows[[serial not in told for serial in fleet.serial[rows].tolist()]]
                told.update(fleet.serial[rows].tolist())
            if len(rows):
                self.messages.append((message, rows))
        forgotten = self._clock.now - (self._post.longest_flight + self._downlink.longest_delay) / SECOND
        while self._in_flight and self._in_flight[oldest := next(iter(self._in_flight))][0].sent < forgotten:
            del self._in_flight[oldest]


def _cellular(
    settings: RadioSettings, clock: Clock, fleet: Fleet, draws: Draws, network: Network | None
) -> Cellular | None:
    if not (settings.enabled and settings.cellular.enabled):
        return None
    if settings.cellular.holes and network is None:
        raise InputError("radio.cellular.holes needs a map")
    holes = [place.area(network) for place in settings.cellular.holes] if network else []
    return Cellular(settings.cellular, clock, fleet, draws, holes)
