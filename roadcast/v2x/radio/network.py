"""All that lies above the radio models: it routes receptions and timers to the protocols."""

from roadcast.base.compiling import inner
from roadcast.cosim.fleet import Kind
from roadcast.v2x.radio import beaconing, congestion, forwarding, handover, queues
from roadcast.v2x.radio.agenda import draw, event_count, next_to_beacon, schedule
from roadcast.v2x.radio.lanes import prefetch
from roadcast.v2x.radio.layout import claim_row, update_stations
from roadcast.v2x.radio.sight import fetch_view
from roadcast.v2x.radio.state import Content, Event, Net, Record


@inner
def begin_step(net: Net) -> None:
    """Take in the new poses, and the frames that Python has ordered. An order's `queued` is how late it may be."""
    run = net.run
    run.begun = True
    if event_count(net) == 0:
        schedule(net, (run.start // congestion.SAMPLE + 1) * congestion.SAMPLE, Event.TICK, 0)
    update_stations(net)
    for number in range(len(net.orders)):
        order = net.orders[number]
        if order.content == Content.UPLOAD.value:
            claim_row(net, order.sender)
            handover.hold(net, order, run.start)
        else:
            latest = min(order.queued, run.until - order.created)
            schedule(net, order.created + int(draw(net, order.sender) * latest), Event.ORDER, number)


@inner
def has_room(net: Net) -> bool:
    """Whether the lists can take all that one event may add."""
    run, most = net.run, len(net.row)
    return bool(
        run.free_frames > 0
        and event_count(net) + 2 * most <= net.agenda.shape[1]
        and run.news + most <= len(net.news)
        and run.traces + most <= len(net.traces)
        and run.captures < len(net.captures)
    )


@inner
def on_event(net: Net, event: int, subject: int, now: int) -> None:
    if event == Event.BEACON.value:
        beaconing.on_timer(net, subject, now)
        row = next_to_beacon(net)
        if row >= 0:
            fetch_view(net, row)
            prefetch(net.queues[row], 0)
            prefetch(net.queues[row], 1)
            prefetch(net.pose_errors[row], 0)
    elif event == Event.RELAY.value:
        forwarding.on_timer(net, subject, now)
    elif event == Event.UPLOAD.value:
        handover.on_timer(net, subject, now)
    elif event == Event.TICK.value:
        congestion.sample(net, now)
        schedule(net, now + congestion.SAMPLE, Event.TICK, subject)
    elif event == Event.ORDER.value and net.stations[net.orders[subject].sender].on:
        order = net.orders[subject]
        place = net.stations[order.sender].queued
        net.queues[order.sender, place] = order
        frame = net.queues[order.sender, place]
        if frame.packet:
            net.copies[frame.packet, frame.sender].heard = queues.SUPPRESSED
        else:
            frame.created = now
        queues.submit(net, frame, now)


@inner
def receive(net: Net, frame: Record, received: int, now: int) -> None:
    """The first `received` of `net.receivers` have decoded a frame."""
    rows = net.receivers
    if frame.content == Content.CAM.value:
        beaconing.remember(net, frame, received, now)
        if net.poses[frame.sender].kind == Kind.ROADSIDE_UNIT.value:
            for k in range(received):
                handover.hear_unit(net, rows[k], frame.sender, net.receiver_m[k], now)
        if net.run.anyone_listens:
            for k in range(received):
                if net.poses[rows[k]].listening:
                    _tell(net, frame, rows[k], now)
    elif frame.content >= Content.UPLOAD.value:
        for k in range(received):
            if rows[k] != frame.target:
                continue
            if frame.content == Content.RECEIPT.value:
                handover.hear_receipt(net, frame, now)
            else:
                _tell(net, frame, rows[k], now)
                handover.acknowledge(net, frame, now)
    else:
        for k in range(received):
            if not frame.packet or forwarding.hear(net, frame, rows[k], net.receiver_m[k], now):
                _tell(net, frame, rows[k], now)


@inner
def _tell(net: Net, frame: Record, row: int, now: int) -> None:
    news, pose = net.news[net.run.news], net.poses[row]
    net.run.news += 1
    news.time, news.row, news.content, news.ref, news.hops = now, row, frame.content, frame.ref, frame.hops
    news.sender, news.serial = frame.sender, frame.serial
    news.inside = not frame.packet or forwarding.covers(net.packets[frame.packet], pose.x, pose.y)
