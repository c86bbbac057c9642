"""Everything that the kernel reads and writes. Times are whole microseconds; powers are multiples of the noise.

A station has a row, which is its row in the fleet, and a slot. Slots are sorted by place, in blocks of `WIDTH`.
Zeros are a valid empty state throughout, so an array grows by padding.
"""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from roadcast.maps.buildings import WallIndex

type Array = NDArray[Any]
type Record = Any

MS, SECOND = 1000, 1_000_000
BIN_M, BINS = 25, 40
"""Frames are accounted for at every station within `BIN_M * BINS`. One more bin holds receptions beyond that."""
LATENCY_BINS_PER_OCTAVE, LATENCY_BINS = 8, 200
QUEUE_LENGTH = 32
TABLE_SETS, TABLE_WAYS = 64, 8
"""The shape of a station's table of neighbours."""
NOWHERE = 1e12
"""The position of an empty slot."""
_CACHE_LINE = 64


class Content(IntEnum):
    """What a frame carries."""

    CAM = 0
    DENM = 1
    CPM = 2
    USER = 3
    UPLOAD = 4
    RECEIPT = 5


class Category(IntEnum):
    """802.11 access categories, most urgent first."""

    VOICE = 0
    VIDEO = 1
    BEST_EFFORT = 2
    BACKGROUND = 3


class Fate(IntEnum):
    """What became of a frame at one station."""

    RECEIVED = 0
    TOO_WEAK = 1
    """Below the detection level, by distance, shadowing or fading."""
    BUILDING = 2
    """It would have been strong enough without the buildings in the way."""
    HALF_DUPLEX = 3
    """The station was sending."""
    RECEIVER_BUSY = 4
    """The station was locked on to another frame."""
    COLLISION = 5
    NOISE = 6
    """Detected, but it would have had errors even without interference. In the `simple` model, its random loss."""


FATES = len(Fate)
NOBODY = -1
"""In place of a fate, at the sender itself."""


class Tally(IntEnum):
    """What became of a frame at its sender."""

    SENT = 0
    QUEUE_FULL = 1
    EXPIRED = 2
    SUPPRESSED = 3
    """A relay that another station made needless while it was queued."""


class Event(IntEnum):
    """Events at one instant happen in this order. Those before `TICK` belong to the step that ends then."""

    FRAME_END = 0
    SUBFRAME_END = 1
    TICK = 2
    FRAME_ARRIVAL = 3
    BEACON = 4
    ORDER = 5
    RELAY = 6
    UPLOAD = 7
    QUEUED = 8
    ACCESS = 9


class Congestion(IntEnum):
    OFF = 0
    REACTIVE = 1
    ADAPTIVE = 2


def _record(**fields: str) -> np.dtype[np.void]:
    return np.dtype([(name, kind) for kind, names in fields.items() for name in names.split()], align=True)


POSE = _record(
    f8="x y speed heading acceleration length width",
    u8="key",
    i8="serial pseudonym kind",
    b1="on silent traced uncounted listening",
)
"""A station at the start of a step. `serial` tells the owners of a row apart."""
SAID = ("x", "y", "heading", "speed", "acceleration")
"""The columns of `Net.pose_errors`."""

STATION = _record(
    i8="serial slot draws queued gate gate_due busy_us sampled_busy_us "
    "beacon_due beacon_nominal beacon_last beacon_interval beacons_on_timer beacon_on_air "
    "dcc_state outbox_head outbox_tail upload_due upload_tries gateway gateway_until "
    "reserved_at reserved_channel reservations_left periodic_due single_due single_channel",
    f8="busy_ratio earlier_busy_ratio smooth_busy_ratio duty gateway_m "
    "beacon_x beacon_y beacon_speed beacon_heading shadow_x shadow_y sight_x sight_y open_share",
    b1="on placed has_sight",
)

FRAME = _record(
    i8="ref created queued start serial",
    f8="x y",
    i4="sender target packet bytes blocks far_first far_end channel width",
    i2="content category hops",
    b1="counted reserves",
)
"""`ref` names the payload. `packet` is 0 for a single hop. `blocks` is 0 unless the frame is on the air.
Its `far_power` holds for the blocks from `far_first` up to `far_end`."""

BEACON = _record(i8="serial pseudonym sent", f8="x y", f4="speed heading acceleration length width", i4="kind")
PACKET = _record(
    i8="expires created ref bytes content category serial", f8="x y half_length half_width cos sin", b1="round"
)
"""A geobroadcast, and the circle or rectangle that it is for."""
COPIES = _record(u1="heard hops")
NEWS = _record(i8="time ref serial", i4="row sender", i2="content hops", b1="inside")
"""A reception that Python must hear of. `row` is the receiver's, and `serial` the sender's."""
TRACE = _record(i8="time created", f4="distance_m power", i4="sender receiver", i2="content fate")
BLOCK = _record(i8="settled access_due")
RUN = _record(
    i8="start until beacons news traces captures free_frames busy_samples",
    f8="busy_sum busy_peak",
    u8="noise",
    b1="begun counting anyone_listens anyone_traced",
)


class Config(NamedTuple):
    stream: np.uint64
    detect: float
    ignore: float
    """Signals below this are left out."""
    ignore_obstructed: float
    """The same, for signals that have passed through a building."""
    near_m: float
    """Blocks within this distance get a frame station by station; the others as one sum of interference."""
    far_m: float
    """Beyond this no signal counts."""
    far_gain: float
    """The highest mean power beyond `near_m`."""
    fades: bool
    shadows: bool
    shadow_m: float
    wall_db: float
    indoor_db_per_m: float
    beacon_period: int
    """0 for the standard's triggers."""
    beacon_jitter: int
    beacon_bytes: int
    memory: int
    congestion: int
    short_frames: bool
    hop_limit: int
    hop_time: int
    """How long a frame may take beyond the wait for the channel."""
    upload_bytes: int
    captures_all: bool
    captures_traced: bool


class Net(NamedTuple):
    config: Config
    run: Record
    walls: WallIndex
    origin: Array
    """Slots hold float32 positions relative to this point."""
    # Tables.
    gain: Array
    """The mean power by squared distance."""
    fading: Array
    shadowing: Array
    exponential: Array
    """Draws from the exponential distribution. Like the two above, a shuffled set of its quantiles."""
    # By row.
    poses: Array
    pose_errors: Array
    """By how much its beacons are wrong."""
    stations: Array
    queues: Array
    neighbours: Array
    outboxes: Array
    sight: Array
    receivers: Array
    receiver_m: Array
    # By slot.
    row: Array
    """One more than the row; 0 in an empty slot."""
    x: Array
    y: Array
    shadow_tag: Array
    traced: Array
    changed: Array
    """The slot's station came or went, so the radio model must reset it."""
    busy_us: Array
    # By block.
    blocks: Array
    bounds: Array
    """Left, bottom, right, top, and the x and y of the centroid."""
    bands: Array
    """The bottom and the top of each `WIDTH` blocks, which lie in order from south to north."""
    far: Array
    """The sum of the far frames."""
    far_applied: Array
    """The same, as the block last took note of it."""
    # By frame on the air. Its k-th block is `footprint[frame, k]`, with lanes from `k * WIDTH` in `power` and `fate`.
    frames: Array
    free_frames: Array
    footprint: Array
    power: Array
    fate: Array
    far_power: Array
    # Lists, with their lengths in `run`.
    agenda: Array
    heap_sizes: Array
    orders: Array
    beacons: Array
    packets: Array
    copies: Array
    news: Array
    traces: Array
    captures: Array
    scratch: Array
    # For the frame at hand, by its lanes.
    powers: Array
    fates: Array
    squared: Array
    depths: Array
    seen: Array
    codes: Array
    # Statistics, by content.
    tally: Array
    delivery: Array
    latency: Array
    latency_us: Array
    ages: Array
    """By distance: updates, their gaps, the age before each, and the age integrated over the gaps."""


def zeros(shape: int | tuple[int, ...], dtype: DTypeLike) -> Array:
    """An array that begins at a cache line, so that no load of lanes straddles one more."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % _CACHE_LINE)


def padded(array: Array, *shape: int) -> Array:
    """A copy whose first axes have at least these lengths."""
    sizes = (*map(max, shape, array.shape), *array.shape[len(shape) :])
    if sizes == array.shape:
        return array
    larger = zeros(sizes, array.dtype)
    larger[tuple(map(slice, array.shape))] = array
    return larger
