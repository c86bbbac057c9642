"""Each station's frames that wait for the channel."""

from roadcast.base.compiling import inner
from roadcast.v2x.radio.agenda import schedule
from roadcast.v2x.radio.state import MS, QUEUE_LENGTH, Category, Content, Event, Net, Record, Tally

LIFETIME = 500 * MS
SUPPRESSED = 255
"""In `copies.heard`: the station has the packet, and will not pass it on."""


@inner
def count(net: Net, frame: Record, what: Tally) -> None:
    if net.run.counting and not net.poses[frame.sender].uncounted:
        net.tally[frame.content, what.value] += 1


@inner
def new_frame(net: Net, row: int, now: int) -> Record:
    """A blank frame for one hop at best effort, to be filled in and then given to `submit`."""
    frame = net.queues[row, net.stations[row].queued]
    frame.sender, frame.created, frame.packet, frame.hops = row, now, 0, 0
    frame.category = Category.BEST_EFFORT.value
    return frame


@inner
def submit(net: Net, frame: Record, now: int) -> None:
    station = net.stations[frame.sender]
    if net.poses[frame.sender].silent:
        return
    if station.queued == QUEUE_LENGTH:
        count(net, frame, Tally.QUEUE_FULL)
        return
    frame.queued = now
    station.queued += 1
    schedule(net, now, Event.QUEUED, frame.sender)


@inner
def find(net: Net, row: int, content: Content) -> int:
    """The place of the first such frame in the queue, or -1."""
    for place in range(net.stations[row].queued):
        if net.queues[row, place].content == content.value:
            return place
    return -1


@inner
def _remove(net: Net, row: int, place: int) -> None:
    net.stations[row].queued -= 1
    for later in range(place, net.stations[row].queued):
        net.queues[row, later] = net.queues[row, later + 1]


@inner
def prune(net: Net, row: int, now: int) -> None:
    """Drop the frames that are too old or no longer needed."""
    station = net.stations[row]
    if net.poses[row].silent:
        station.queued = 0
    for place in range(station.queued - 1, -1, -1):
        frame = net.queues[row, place]
        # Time behind congestion control's gate does not count, as it can exceed the lifetime.
        since = max(frame.queued, station.gate) if frame.category >= Category.BEST_EFFORT.value else frame.queued
        if now > since + LIFETIME + net.config.hop_time or (frame.packet and now > net.packets[frame.packet].expires):
            count(net, frame, Tally.EXPIRED)
            _remove(net, row, place)
        elif frame.packet and frame.hops and net.copies[frame.packet, row].heard == SUPPRESSED:
            count(net, frame, Tally.SUPPRESSED)
            _remove(net, row, place)


@inner
def most_urgent(net: Net, row: int, now: int) -> int:
    """The place of the frame to send next, or -1. Warnings and receipts pass congestion control's gate."""
    prune(net, row, now)
    best, category = -1, Category.BEST_EFFORT.value if now < net.stations[row].gate else Category.BACKGROUND.value + 1
    for place in range(net.stations[row].queued):
        if net.queues[row, place].category < category:
            best, category = place, net.queues[row, place].category
    return best


@inner
def put_on_air(net: Net, row: int, place: int, now: int) -> int:
    """Take a frame from the queue. Gives its number in `net.frames`."""
    run, pose = net.run, net.poses[row]
    run.free_frames -= 1
    number: int = net.free_frames[run.free_frames]
    net.frames[number] = net.queues[row, place]
    _remove(net, row, place)
    frame = net.frames[number]
    frame.start, frame.x, frame.y, frame.serial = now, pose.x, pose.y, pose.serial
    frame.hops += 1
    frame.counted = run.counting and not pose.uncounted
    count(net, frame, Tally.SENT)
    if frame.content <= Content.DENM.value and (
        net.config.captures_all or (net.config.captures_traced and pose.traced)
    ):
        net.captures[run.captures] = frame
        run.captures += 1
    return number
