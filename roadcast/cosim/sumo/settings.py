"""How SUMO is started."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, ValidationInfo, field_validator

from roadcast.base.settings import NonNegative, Settings

_OTHER_OUTPUTS = {
    *("log", "message-log", "error-log", "netstate-dump", "save-state.prefix", "save-state.files"),
    *("device.ssm.file", "device.toc.file", "pedestrian.jupedsim.wkt", "pedestrian.jupedsim.py"),
}


def is_output(option: str) -> bool:
    """Whether SUMO writes to the file that this option names."""
    return option.endswith("output") or option in _OTHER_OUTPUTS


class SumoSettings(Settings):
    interface: Literal["libsumo", "traci"] = "libsumo"
    """libsumo is faster. TraCI is used anyway for `gui`, for `host`, and for a second model in one process."""
    gui: bool = False
    """Show the run in `sumo-gui`."""
    host: str | None = None
    """Use a SUMO that is already waiting on this host. It must see the map and the run's folder at the same paths."""
    port: Annotated[int, Field(ge=1, le=65535)] = 8813
    """That SUMO's `--remote-port`."""
    args: tuple[Annotated[str, Field(coerce_numbers_to_str=True)], ...] = ()
    """Extra SUMO options, which override the map's. Outputs go to the run's folder unless their path is absolute."""
    wreck_s: NonNegative = 20.0
    """How long the vehicles of a collision block the road before they are taken away. Our assumption."""

    @field_validator("args", mode="before")
    @classmethod
    def _spell_switches(cls, args: object) -> object:
        """YAML reads a bare `true` as a truth value."""
        if not isinstance(args, list | tuple):
            return args
        return [str(arg).lower() if isinstance(arg, bool) else arg for arg in args]

    @field_validator("args")
    @classmethod
    def _find_inputs(cls, args: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        """Input files are relative to the scenario file, like every other path in it."""
        folder: Path = (info.context or {}).get("folder", Path.cwd())
        words = [word for arg in args for word in (arg.split("=", 1) if arg.startswith("--") else [arg])]
        if "--seed" in words:
            raise ValueError("SUMO's --seed is the scenario's seed. Set that instead")
        for i, option in enumerate(words[:-1]):
            if option.endswith(("-file", "-files")) or option in ("-n", "-r", "-a", "--load-state"):
                words[i + 1] = ",".join(str((folder / name.strip()).resolve()) for name in words[i + 1].split(","))
        return tuple(words)
