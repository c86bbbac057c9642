"""The road-side unit agent."""

from roadcast.v2x.station import FieldStation


class RoadsideUnit(FieldStation):
    """A fixed radio with a line to the server."""

    role = "roadside_unit"
