"""The errors that reach users as one message, without a traceback."""


class InputError(Exception):
    """Something that the user gave cannot be used. The message names the cause; commands exit with status 2."""


class SumoError(InputError):
    """SUMO refused its input or stopped."""


class MissingExtra(InputError):
    """A feature needs packages that the core install leaves out."""

    def __init__(self, extra: str, error: ImportError) -> None:
        from roadcast.base.extras import install_command

        super().__init__(f"this needs the {extra} extra ({error}). Install it with: {install_command(extra)}")


class StationGone(LookupError):
    """An agent was used after it left the simulation."""


class AppError(Exception):
    """A user's app raised an exception, which is this one's `__cause__`."""

    def __init__(self, app: str, callback: str, station: str, now: float, error: Exception) -> None:
        super().__init__(f"{app}.{callback} failed on {station!r} at {now:g} s: {type(error).__name__}: {error}")
