"""What a radio model gives the engine."""

from collections.abc import Callable
from typing import Any, NamedTuple

from roadcast.v2x.radio.state import Net


class Model(NamedTuple):
    play: Callable[[Net, Any], bool]
    """Plays the step out. Gives False if a list is full, and carries on when it is called again."""
    state: Any
    """A named tuple. The last axis of each array in it is the slot."""
    detect_dbm: float
    matters_dbm: float
    """The weakest single signal that changes what a station does."""
    range_m: float | None = None
    """A sharp range, in place of propagation and buildings."""
    congestion_control: str = "off"
    short_frames: bool = True
    hop_time: int = 0
    upload_bytes: int = 1400
    """Messages for the server share a frame up to this size."""
