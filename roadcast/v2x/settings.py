"""The `radio` part of a scenario."""

from typing import Annotated, Literal

from pydantic import Field

from roadcast.base.settings import InputPath, NonNegative, Positive, Settings, Share
from roadcast.maps.places import Place

LARGEST_MESSAGE_BYTES = 2200
"""What fits into one 802.11 frame beside the network's headers."""

Bytes = Annotated[int, Field(ge=1, le=LARGEST_MESSAGE_BYTES)]
Dbm = Annotated[float, Field(ge=-130, le=60)]
StationId = Annotated[str, Field(coerce_numbers_to_str=True)]


class PropagationSettings(Settings):
    """How a signal weakens on its way. The `simple` model uses none of this."""

    path_loss: Literal["log-distance", "winner-b1", "two-ray"] = "log-distance"
    """`winner-b1` is WINNER+ B1 with line of sight; `two-ray` adds the ground's reflection with its phase."""
    path_loss_table: InputPath | None = None
    """A CSV file with `distance_m` and `loss_db`, used in place of `path_loss`."""
    exponent: float = Field(default=2.3, ge=1, le=8)
    """For `log-distance`. Our assumption, shared with the ns-3 comparison."""
    reference_loss_db: float = Field(default=47.86, ge=0, le=150)
    """For `log-distance`: the loss at 1 m. Free space at 5.9 GHz."""
    frequency_ghz: float = Field(default=5.9, ge=0.1, le=100)
    """For `winner-b1` and `two-ray`. The ITS band."""
    antenna_height_m: float = Field(default=1.5, gt=0, le=100)
    """For `winner-b1` and `two-ray`, at both ends. For `winner-b1` it is counted from the top of the clutter."""
    shadowing_db: float = Field(default=0.0, ge=0, le=12)
    """The standard deviation of log-normal shadowing. WINNER+ B1 goes with 3 dB."""
    shadowing_distance_m: NonNegative = 25.0
    """A link's shadowing is drawn anew when an end has moved this far; at 0, for each frame. Our assumption."""
    nakagami_m: Annotated[float, Field(ge=0.5, le=1000)] | None = 3.0
    """Fading, drawn for each frame and receiver: 1 is Rayleigh, and null is none. Our assumption."""
    buildings: bool = True
    """Whether the map's buildings weaken signals."""
    wall_db: float = Field(default=9.0, ge=0, le=200)
    """The loss for each outer wall. From Veins' example."""
    indoor_db_per_m: float = Field(default=0.4, ge=0, le=20)
    """The loss for each metre through a building. From Veins' example."""


class WifiSettings(Settings):
    """IEEE 802.11p, on one channel of 10 MHz."""

    data_rate_mbps: Literal[3, 4.5, 6, 9, 12, 18, 24, 27] = 6  # type: ignore[valid-type]
    """The usual rate for safety messages is 6."""
    detect_dbm: Dbm = -85.0
    """The weakest frame that a receiver locks on to."""
    carrier_sense_dbm: Dbm = -85.0
    """The channel is busy while all signals together reach this. As ns-3 has it for 10 MHz."""
    congestion_control: Literal["adaptive", "reactive", "off"] = "adaptive"
    """The two methods of ETSI TS 102 687. Off whenever `radio.beacon_hz` is set."""
    error_table: Literal["ns-3", "sepulcre"] | InputPath = "ns-3"
    """A built-in table, or a CSV file with `sinr_db`, `error_rate` and optionally `bytes`. `ns-3` is an ideal
    receiver; `sepulcre` is a lossier one for 6 Mb/s."""


class LteSettings(Settings):
    """LTE-V2X mode 4, on one channel of 10 MHz. The defaults are those of Gonzalez-Martin et al. (2019)."""

    subchannels: int = Field(default=4, ge=1, le=10)
    """Sub-channels in each subframe of 1 ms."""
    subchannel_bytes: Bytes = 190
    """What one sub-channel carries. A larger message takes several that are adjacent."""
    resource_blocks: int = Field(default=10, ge=1, le=50)
    """The blocks for data in one sub-channel, of the channel's 50. They set its share of the noise."""
    detect_dbm: Dbm = -90.5
    """The weakest frame that can be decoded. Reservations above it are avoided."""
    keep_probability: float = Field(default=0.0, ge=0, le=0.8)
    """The chance of keeping a reservation when its counter runs out."""
    error_table: Literal["qpsk-0.7", "qpsk-0.5"] | InputPath = "qpsk-0.7"
    """A built-in table of block error rates, or a CSV file with `sinr_db` and `error_rate`."""


class SimpleSettings(Settings):
    """A radio without interference, for quick what-if work. The defaults are our assumptions."""

    range_m: float = Field(default=400.0, gt=0, le=1e5)
    """Every station this near can receive, whatever lies between."""
    loss: Share = 0.0
    """The chance that a station in range misses a frame."""
    delay_s: float = Field(default=0.002, ge=0, le=2)
    """The time that one hop takes."""


class CellularSettings(Settings):
    """A mobile network between vehicles and the server. The defaults are our assumptions."""

    enabled: bool = False
    """With coverage, a vehicle sends to the server this way, and gets the server's warnings this way too."""
    share: Share = 1.0
    """The share of connected vehicles that have a modem."""
    latency_s: NonNegative = 0.05
    """One way, without queueing."""
    loss: Share = 0.01
    """The chance that a message is lost."""
    capacity_mbps: Positive = 20.0
    """For the whole map, in each direction. Messages beyond it queue."""
    queue_s: NonNegative = 2.0
    """A message that would queue for longer is dropped."""
    holes: tuple[Place, ...] = ()
    """Places without coverage."""


class BeaconSettings(Settings):
    """Cooperative awareness messages (CAM)."""

    size_bytes: Bytes = 300
    """With network headers and signature, without the MAC's header. Our assumption."""
    jitter_s: float = Field(default=0.005, ge=0, le=0.1)
    """Each beacon is late by up to this, at random, so that two stations do not collide every time."""
    memory_s: float = Field(default=3.0, gt=0, le=20)
    """How long a station remembers a neighbour that it no longer hears. Our assumption."""


class WarningSettings(Settings):
    """Hazard warnings (DENM), and what makes a vehicle raise one. The thresholds are our assumptions."""

    size_bytes: Bytes = 350
    """With network headers and signature, without the MAC's header."""
    repeat_s: float = Field(default=1.0, ge=0.01)
    """A warning is sent again this often while it holds, unless it has an interval of its own."""
    hop_limit: int = Field(default=32, ge=1, le=255)
    """For warnings and geocasts; 1 switches relaying off. GeoNetworking's 10 hops end after 3 to 4 km."""
    hard_braking_m_s2: Positive | None = 5.0
    """Braking harder than this raises a warning; null for never. SUMO's cars brake at up to 4.5 in normal driving."""
    stopped_s: Positive | None = 10.0
    """Standing this long for a reason other than traffic raises a warning; null for never."""
    lost_grip: Share | None = 0.5
    """Driving with a friction coefficient below this raises a warning; null for never."""


class CollectivePerceptionSettings(Settings):
    """Collective perception messages (CPM), by the inclusion rules of ETSI TS 103 324."""

    vehicles: bool = False
    """Whether connected vehicles with sensors tell others what they detect."""
    roadside_units: bool = True
    """Whether road-side units do so, if they have sensors."""
    interval_s: float = Field(default=0.1, ge=0.1, le=1)
    """How often a station checks whether it has something to tell."""
    header_bytes: Bytes = 220
    """A message without objects. Our assumption."""
    object_bytes: Bytes = 35
    """Each object. Our assumption."""


class RadioSettings(Settings):
    enabled: bool = True
    """When false nothing is sent, by radio or by cellular."""
    model: Literal["80211p", "lte-v2x", "simple"] = "80211p"
    """Their own settings are under `wifi`, `lte` and `simple`."""
    beacon_hz: Annotated[float, Field(ge=0.01, le=100)] | None = None
    """A fixed beacon rate, without congestion control, in place of the standard's triggers."""
    power_dbm: Dbm = 23.0
    """Transmit power, with the gains of both antennas."""
    noise_dbm: Dbm = -97.0
    """Thermal noise over 10 MHz with a noise figure of 7 dB, as in ns-3."""
    held_messages: int = Field(default=64, ge=1, le=4096)
    """How many messages a vehicle keeps for the server. Beyond that it drops the oldest. Our assumption."""
    trace: tuple[StationId, ...] = ()
    """Ids of stations. The table `radio_trace` gets the fate of every frame that they send or might receive."""
    pcap: bool = False
    """Write the CAMs and DENMs that were sent to `radio.pcap`: those of the traced stations, if any, or else all."""
    propagation: PropagationSettings = PropagationSettings()
    wifi: WifiSettings = WifiSettings()
    lte: LteSettings = LteSettings()
    simple: SimpleSettings = SimpleSettings()
    cellular: CellularSettings = CellularSettings()
    beacons: BeaconSettings = BeaconSettings()
    warnings: WarningSettings = WarningSettings()
    cpm: CollectivePerceptionSettings = CollectivePerceptionSettings()
