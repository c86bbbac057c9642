"""A radio with a range, a loss rate and a delay, and nothing else."""

import math
from typing import NamedTuple

from roadcast.base.compiling import by_reference, entry, inner
from roadcast.v2x.radio import beaconing, medium, network, queues
from roadcast.v2x.radio.agenda import draw_lanes, next_event, schedule, step_has_events
from roadcast.v2x.radio.lanes import WIDTH, load, store, where
from roadcast.v2x.radio.model import Model
from roadcast.v2x.radio.state import SECOND, Event, Fate, Net
from roadcast.v2x.settings import RadioSettings


class Simple(NamedTuple):
    hazard: float
    """Minus the logarithm of the chance of success."""


def model(settings: RadioSettings) -> Model:
    simple = settings.simple
    state = Simple(-math.log1p(-simple.loss) if simple.loss < 1 else math.inf)
    level = settings.noise_dbm
    return Model(play, state, level, level, range_m=simple.range_m, hop_time=round(simple.delay_s * SECOND))


@entry
def play(whole_net: Net, simple: Simple) -> bool:
    net = by_reference(whole_net)
    if not net.run.begun:
        network.begin_step(net)
    while step_has_events(net):
        if not network.has_room(net):
            return False
        now, event, subject = next_event(net)
        if event == Event.QUEUED.value:
            schedule(net, now + net.config.hop_time, Event.ACCESS, subject)
        elif event == Event.ACCESS.value:
            _send(net, simple.hazard, subject, now)
        else:
            network.on_event(net, event, subject, now)
    return True


@inner
def _send(net: Net, hazard: float, row: int, now: int) -> None:
    """A frame spends its delay in the queue, and then arrives at once."""
    queues.prune(net, row, now)
    station = net.stations[row]
    if not (station.on and station.queued) or net.queues[row, 0].queued + net.config.hop_time > now:
        return
    number = queues.put_on_air(net, row, 0, now)
    medium.illuminate(net, number)
    beaconing.prepare_tables(net, number)
    for at in range(0, net.frames[number].blocks * WIDTH, WIDTH):
        fate = where(draw_lanes(net, net.exponential) > hazard, Fate.RECEIVED.value, Fate.NOISE.value)
        store(net.fate[number], at, where(load(net.power[number], at) > 0, fate, load(net.fate[number], at)))
    medium.conclude(net, number, now)
