"""The errors that reach users as one message, without a traceback."""


class InputError(Exception):
    """Something that the user gave cannot be used. The message names the cause; commands exit with status 2."""


class SumoError(InputError):
    """SUMO refused its input or stopped."""


class StationGone(LookupError):
    """An agent was used after it left the simulation."""
