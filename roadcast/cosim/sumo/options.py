"""The options that a run gives SUMO on top of the map's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sumolib.miscutils import parseTime

from roadcast.base.errors import InputError
from roadcast.cosim.clock import Clock
from roadcast.cosim.events import Event, Obstruction
from roadcast.cosim.sumo.staging import Stage

_SUMO_TELEPORTS_AFTER_S = "300"
_QUIET = {"no-step-log": "true", "verbose": "false", "duration-log.statistics": "false", "no-warnings": "true"}


@dataclass(frozen=True)
class Launch:
    options: dict[str, str]
    folder: Path
    keeps_wrecks: bool
    """Whether roadcast deals with collisions. Otherwise SUMO does, as the map says."""
    checks_junctions_for_us: bool
    """Whether SUMO looks for collisions on junctions only because something may be missed there."""
    may_copy_types: bool
    """Not if a detector, signal or rerouter picks vehicles by their type's name, or a saved state may hold copies."""


def plan_launch(
    configured: dict[str, str],
    user_args: Sequence[str],
    folder: Path,
    clock: Clock,
    seed: int,
    events: Sequence[Event],
    passive: bool,
    violators: bool = False,
) -> Launch:
    """`configured` is what the map and `user_args` set together."""
    if configured.get("mesosim", "false").lower() not in ("false", "0", "no", "off"):
        raise InputError("the map asks for SUMO's mesoscopic model, which has no lanes or positions to sense")
    events = [event for event in events if not event.dropped]
    stage = Stage(folder)
    options = stage.redirect(configured, keep=[arg for arg in user_args if Path(arg).is_absolute()])
    options.pop("remote-port", None)
    options.pop("num-clients", None)
    options |= _QUIET | {"seed": str(seed), "random": "false", "step-length": str(clock.dt)}
    options.setdefault("error-log", str(stage.target(Path("warnings.log"))))
    options.setdefault("aggregate-warnings", "20")

    # SUMO writes one such file, and the `trips` table is read from it.
    trips = Path(options.get("tripinfo-output", "NUL"))
    options["tripinfo-output"] = str(trips if trips.suffix == ".xml" else stage.target(Path("tripinfo.xml")))
    options |= {"tripinfo-output.write-unfinished": "true", "tripinfo-output.write-undeparted": "true"}

    # The queue behind an incident must not be teleported past it.
    blocked_s = [
        (event.end or clock.duration_ms / 1000) - event.start for event in events if isinstance(event, Obstruction)
    ]
    patience = parseTime(options.get("time-to-teleport", _SUMO_TELEPORTS_AFTER_S))
    if blocked_s and patience > 0:
        options["time-to-teleport"] = str(patience + sum(blocked_s))

    keeps_wrecks = not passive and "collision.action" not in options
    checks_junctions = False
    if keeps_wrecks:
        # Only contact counts, and nobody is teleported out of it.
        options["collision.action"] = "warn"
        options.setdefault("collision.mingap-factor", "0")
        if (violators or any(event.limits_sight for event in events)) and "collision.check-junctions" not in options:
            options["collision.check-junctions"], checks_junctions = "true", True
    may_copy_types = not stage.picks_by_type and "load-state" not in options
    return Launch(options, stage.folder, keeps_wrecks, checks_junctions, may_copy_types)
