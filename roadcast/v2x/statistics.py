"""The radio's result tables and metrics."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from roadcast.base.arrays import Floats, Ints
from roadcast.cosim.clock import Clock
from roadcast.cosim.fleet import Fleet
from roadcast.cosim.recorder import TIME, Column, Recorder
from roadcast.v2x.radio.state import BIN_M, BINS, FATES, LATENCY_BINS_PER_OCTAVE, MS, SECOND, Content, Fate, Net, Tally

NEAR_M = 300
"""The distance up to which the headline figures are taken."""

_MESSAGE = Column(str, "`cam`, `denm`, `cpm`, `user`, `upload` (for the server) or `receipt` (for an upload).")
_FROM, _TO = Column(float, "The least distance between sender and receiver."), Column(float, "The greatest.")
_LOSSES = {
    Fate.TOO_WEAK: "Lost: below the detection level, by distance, shadowing or fading.",
    Fate.BUILDING: "Lost: strong enough, but for the buildings in the way.",
    Fate.HALF_DUPLEX: "Lost: the receiver was sending.",
    Fate.RECEIVER_BUSY: "Lost: the receiver was locked on to another frame.",
    Fate.COLLISION: "Lost to interference.",
    Fate.NOISE: "Lost to errors that noise alone would have caused, or to the `simple` model's random loss.",
}
_CONTENT_NAMES = np.array([content.name.lower() for content in Content], object)
_FATE_NAMES = np.array([fate.name.lower() for fate in Fate], object)


def fates(net: Net) -> Ints:
    """Counts by content, distance bin and fate. The last bin has only the receptions beyond the others."""
    return net.delivery[:, : (BINS + 1) * FATES].reshape(len(Content), BINS + 1, FATES)


def _ratio(part: Any, whole: Any) -> float | None:
    return float(part / whole) if whole else None


def _latency_ms(histogram: Ints, share: float) -> float | None:
    if not histogram.any():
        return None
    place = np.searchsorted(histogram.cumsum(), share * histogram.sum())
    return float(2 ** ((place + 0.5) / LATENCY_BINS_PER_OCTAVE) / MS)


class Statistics:
    def __init__(self, clock: Clock, fleet: Fleet, recorder: Recorder, noise_dbm: float | None) -> None:
        """Without `noise_dbm`, signals have no power."""
        self._clock, self._fleet, self._noise_dbm = clock, fleet, noise_dbm
        self._busy_sum, self._busy_samples = 0.0, 0
        self._near_fates = np.zeros(FATES, np.int64)
        self._delivery = recorder.table(
            "radio_delivery",
            f"The fate of every frame at every station within {BIN_M * BINS} m, by distance, while measuring.",
            message=_MESSAGE,
            from_m=_FROM,
            to_m=_TO,
            offered=Column(int, "Frames sent, times the stations at this distance."),
            received=Column(int, "Those that were decoded."),
            delivery_ratio=Column(float, "`received` over `offered`."),
            **{fate.name.lower(): Column(int, meaning) for fate, meaning in _LOSSES.items()},
        )
        self._messages = recorder.table(
            "radio_messages",
            "Frames by type of message, while measuring.",
            message=_MESSAGE,
            sent=Column(int, "Frames that went on the air, with repetitions and relays."),
            queue_full=Column(int, "Never sent, as the sender's queue was full."),
            expired=Column(int, "Never sent, as they waited too long for the channel."),
            suppressed=Column(int, "Relays that another station made needless while they were queued."),
            received=Column(int, "Receptions, by all stations together."),
            latency_mean_ms=Column(float, "From the making of the message to a reception, over all its hops."),
            latency_median_ms=Column(float, "Its median, to within 5%."),
            latency_p99_ms=Column(float, "Its 99th percentile, to within 5%."),
        )
        self._ages = recorder.table(
            "radio_age",
            "How old a station's knowledge of a neighbour is, by distance. A gap longer than "
            "`radio.beacons.memory_s` ends the acquaintance, and is not counted.",
            from_m=_FROM,
            to_m=_TO,
            updates=Column(int, "Beacons that replaced an earlier one from the same sender."),
            gap_s=Column(float, "The mean time between them."),
            mean_age_s=Column(float, "The age of the last beacon heard, averaged over time."),
            peak_age_s=Column(float, "Its mean just before an update."),
        )
        self._channel = recorder.table(
            "radio_channel",
            "The channel in the second up to each time.",
            time_s=TIME,
            stations=Column(int, "Radios that are on."),
            busy_ratio=Column(
                float, "The share of time in which a station sends or senses the channel busy: the mean."
            ),
            busy_ratio_peak=Column(float, "The highest that any station measured over 100 ms."),
            beacon_delivery=Column(float, f"The share of beacons received within {NEAR_M} m, while measuring."),
        )
        self._trace = recorder.table(
            "radio_trace",
            f"The fate of each frame within {BIN_M * BINS} m, where sender or receiver is listed in `radio.trace`.",
            time_s=Column(float, "When the frame ended."),
            made_s=Column(float, "When its message was made."),
            message=_MESSAGE,
            sender=Column(str, "The id of the station that sent or relayed it."),
            receiver=Column(str, "The id of the station that might have received it."),
            distance_m=Column(float, "Between the two."),
            power_dbm=Column(float, "At the receiver. Missing if it is far below the noise."),
            fate=Column(str, "`received`, or the name of a loss in `radio_delivery`."),
        )

    def after_step(self, net: Net) -> None:
        run = net.run
        if run["traces"]:
            self._write_trace(net)
        until = int(run["until"])
        if until // SECOND > run["start"] // SECOND and run["busy_samples"]:
            earlier, self._near_fates = self._near_fates, fates(net)[Content.CAM, : NEAR_M // BIN_M].sum(axis=0)
            beacons = self._near_fates - earlier
            self._channel.add(
                beacon_delivery=_ratio(beacons[Fate.RECEIVED], beacons.sum()),
                time_s=until / SECOND,
                stations=int(np.count_nonzero(net.row)),
                busy_ratio=float(run["busy_sum"] / run["busy_samples"]),
                busy_ratio_peak=float(run["busy_peak"]),
            )
            if run["counting"]:
                self._busy_sum += float(run["busy_sum"])
                self._busy_samples += int(run["busy_samples"])
            run["busy_sum"] = run["busy_samples"] = run["busy_peak"] = 0

    def _write_trace(self, net: Net) -> None:
        lines = net.traces[: net.run["traces"]]
        power_dbm: Sequence[float | None] | None = None
        if self._noise_dbm is not None:
            decibels: Floats = 10 * np.log10(np.maximum(lines["power"], 1e-30), dtype=float) + self._noise_dbm
            power_dbm = np.where(lines["power"] > 0, decibels.astype(object), np.array(None)).tolist()
        self._trace.add(
            time_s=lines["time"] / SECOND,
            made_s=lines["created"] / SECOND,
            message=_CONTENT_NAMES[lines["content"]].tolist(),
            sender=self._fleet.names(lines["sender"]),
            receiver=self._fleet.names(lines["receiver"]),
            distance_m=lines["distance_m"].astype(float),
            power_dbm=power_dbm,
            fate=_FATE_NAMES[lines["fate"]].tolist(),
        )

    def close(self, net: Net) -> None:
        from_m = np.arange(BINS) * float(BIN_M)
        for content, counts in zip(Content, fates(net), strict=True):
            if not net.tally[content].any():
                continue
            received = counts[:, Fate.RECEIVED].sum()
            self._messages.add(
                message=content.name.lower(),
                received=received,
                latency_mean_ms=_ratio(net.latency_us[content] / MS, received),
                latency_median_ms=_latency_ms(net.latency[content], 0.5),
                latency_p99_ms=_latency_ms(net.latency[content], 0.99),
                **{what.name.lower(): net.tally[content, what] for what in Tally},
            )
            bins = np.flatnonzero(counts[:BINS].any(axis=1))
            offered = counts[bins].sum(axis=1)
            self._delivery.add(
                message=content.name.lower(),
                from_m=from_m[bins],
                to_m=from_m[bins] + BIN_M,
                offered=offered,
                delivery_ratio=counts[bins, Fate.RECEIVED] / offered,
                **{fate.name.lower(): counts[bins, fate] for fate in Fate},
            )
        bins = np.flatnonzero(net.ages[:BINS, 1] > 0)
        updates, gaps, peaks, integrals = net.ages[bins].T
        self._ages.add(
            from_m=from_m[bins],
            to_m=from_m[bins] + BIN_M,
            updates=updates.astype(np.int64),
            gap_s=gaps / updates / SECOND,
            mean_age_s=integrals / gaps / SECOND,
            peak_age_s=peaks / updates / SECOND,
        )

    def metrics(self, net: Net) -> dict[str, float | None]:
        counts, near = fates(net), NEAR_M // BIN_M
        beacons, ages = counts[Content.CAM], net.ages[:near].sum(axis=0)
        return {
            "frames_sent": int(net.tally[:, Tally.SENT].sum()),
            "frames_received": int(counts[..., Fate.RECEIVED].sum()),
            "frames_dropped": int(net.tally[:, [Tally.QUEUE_FULL, Tally.EXPIRED]].sum()),
            f"beacon_delivery_{NEAR_M}m": _ratio(beacons[:near, Fate.RECEIVED].sum(), beacons[:near].sum()),
            f"beacon_age_{NEAR_M}m_s": _ratio(ages[3] / SECOND, ages[1]),
            "beacon_latency_ms": _ratio(net.latency_us[Content.CAM] / MS, beacons[:, Fate.RECEIVED].sum()),
            "busy_ratio": _ratio(self._busy_sum + net.run["busy_sum"], self._busy_samples + net.run["busy_samples"]),
        }
