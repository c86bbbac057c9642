"""Lane tracking from a camera, and pictures of a map's lanes to try it on."""

from roadcast.sensing.lanes.camera import Camera
from roadcast.sensing.lanes.frames import read_frames
from roadcast.sensing.lanes.tracker import LaneEstimate, LaneTracker, TrackerSettings

__all__ = ["Camera", "LaneEstimate", "LaneTracker", "TrackerSettings", "read_frames"]
