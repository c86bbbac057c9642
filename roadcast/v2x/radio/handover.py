"""Handing messages for the server to a road-side unit: a vehicle sends, waits for a receipt, and tries again."""

from roadcast.base.compiling import inner
from roadcast.v2x.radio import queues
from roadcast.v2x.radio.agenda import draw, schedule
from roadcast.v2x.radio.state import MS, Category, Content, Event, Net, Record

HEADER_BYTES = 48
GATEWAY_MEMORY = 2500 * MS
SPREAD = 100 * MS
"""Sending waits for up to this, so that all who hear one unit's beacon do not answer at once."""
PATIENCE = 100 * MS
TRIES = 3


@inner
def hold(net: Net, order: Record, now: int) -> None:
    """Put message number `order.ref` in its sender's outbox."""
    station, outbox = net.stations[order.sender], net.outboxes[order.sender]
    outbox[order.ref % len(outbox)] = order.bytes
    station.outbox_tail = order.ref + 1
    station.outbox_head = max(station.outbox_head, station.outbox_tail - len(outbox))
    _send_soon(net, order.sender, now)


@inner
def _send_soon(net: Net, row: int, now: int) -> None:
    station = net.stations[row]
    if station.outbox_head < station.outbox_tail and now < station.gateway_until and station.upload_due <= now:
        station.upload_due = now + 1 + int(draw(net, row) * SPREAD)
        schedule(net, station.upload_due, Event.UPLOAD, row)


@inner
def hear_unit(net: Net, row: int, unit: int, metres: float, now: int) -> None:
    """A vehicle keeps to the nearest unit that it hears."""
    station = net.stations[row]
    if now >= station.gateway_until or unit == station.gateway or metres < station.gateway_m:
        station.gateway, station.gateway_m, station.gateway_until = unit, metres, now + GATEWAY_MEMORY
        station.upload_tries = 0
        _send_soon(net, row, now)


@inner
def on_timer(net: Net, row: int, now: int) -> None:
    station, outbox = net.stations[row], net.outboxes[row]
    if not station.on or now != station.upload_due or station.outbox_head >= station.outbox_tail:
        return
    if queues.find(net, row, Content.UPLOAD) < 0:
        if station.upload_tries >= TRIES or now >= station.gateway_until:
            station.gateway_until = 0
            return
        station.upload_tries += 1
        frame = queues.new_frame(net, row, now)
        frame.content, frame.target, frame.ref = Content.UPLOAD.value, station.gateway, station.outbox_head + 1
        frame.bytes = HEADER_BYTES + outbox[station.outbox_head % len(outbox)]
        while (
            frame.ref < station.outbox_tail and frame.bytes + outbox[frame.ref % len(outbox)] <= net.config.upload_bytes
        ):
            frame.bytes += outbox[frame.ref % len(outbox)]
            frame.ref += 1
        queues.submit(net, frame, now)
    station.upload_due = now + 2 * net.config.hop_time + int((1 + draw(net, row)) * PATIENCE)
    schedule(net, station.upload_due, Event.UPLOAD, row)


@inner
def acknowledge(net: Net, upload: Record, now: int) -> None:
    frame = queues.new_frame(net, upload.target, now)
    frame.content, frame.category, frame.bytes = Content.RECEIPT.value, Category.VIDEO.value, HEADER_BYTES
    frame.target, frame.ref = upload.sender, upload.ref
    queues.submit(net, frame, now)


@inner
def hear_receipt(net: Net, receipt: Record, now: int) -> None:
    station = net.stations[receipt.target]
    if station.outbox_head < receipt.ref <= station.outbox_tail:
        station.outbox_head, station.upload_tries, station.upload_due = receipt.ref, 0, 0
        _send_soon(net, receipt.target, now)
