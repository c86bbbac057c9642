"""Geobroadcast with contention-based forwarding, after ETSI EN 302 636-4-1."""

import numpy as np

from roadcast.base.compiling import inner
from roadcast.v2x.radio import queues
from roadcast.v2x.radio.agenda import schedule
from roadcast.v2x.radio.queues import SUPPRESSED
from roadcast.v2x.radio.state import MS, Event, Net, Record

LONGEST_WAIT, SHORTEST_WAIT, FULL_PROGRESS_M = 100 * MS, 1 * MS, 1000.0
ENOUGH_COPIES = 4
_ROW_BITS = 32


@inner
def covers(packet: Record, x: float, y: float) -> bool:
    dx, dy = x - packet.x, y - packet.y
    along = (dx * packet.cos + dy * packet.sin) / packet.half_length
    across = (dy * packet.cos - dx * packet.sin) / packet.half_width
    return bool((along**2 + across**2 if packet.round else max(along**2, across**2)) <= 1)


@inner
def hear(net: Net, frame: Record, row: int, metres: float, now: int) -> bool:
    """A station has received a packet. Gives whether that was its first copy."""
    copies, packet, pose = net.copies[frame.packet, row], net.packets[frame.packet], net.poses[row]
    if copies.heard:
        # The standard gives up at any duplicate. But two relays of one hop often send together, and then everybody
        # would give up. So only a copy that has come further counts, or many copies.
        if frame.hops > copies.hops or copies.heard + 1 >= ENOUGH_COPIES:
            copies.heard = SUPPRESSED
        else:
            copies.heard += 1
        return False
    copies.heard, copies.hops = 1, frame.hops
    progress = metres
    if not covers(packet, pose.x, pose.y):
        progress = np.hypot(frame.x - packet.x, frame.y - packet.y) - np.hypot(pose.x - packet.x, pose.y - packet.y)
        if progress <= 0 or covers(packet, frame.x, frame.y):
            return True
    if frame.hops < net.config.hop_limit:
        wait = LONGEST_WAIT - (LONGEST_WAIT - SHORTEST_WAIT) * min(progress / FULL_PROGRESS_M, 1.0)
        schedule(net, now + int(wait), Event.RELAY, frame.packet << _ROW_BITS | row)
    return True


@inner
def on_timer(net: Net, subject: int, now: int) -> None:
    number, row = subject >> _ROW_BITS, subject & ((1 << _ROW_BITS) - 1)
    copies, packet = net.copies[number, row], net.packets[number]
    if net.stations[row].on and 0 < copies.heard < SUPPRESSED and now <= packet.expires:
        frame = queues.new_frame(net, row, packet.created)
        frame.packet, frame.hops, frame.ref = number, copies.hops, packet.ref
        frame.content, frame.category, frame.bytes = packet.content, packet.category, packet.bytes
        queues.submit(net, frame, now)
