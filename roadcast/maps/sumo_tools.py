"""SUMO's programs, as installed from its wheel."""

import os
import re
import subprocess
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

from roadcast.base.errors import InputError, SumoError

_MOST_ERRORS_SHOWN = 3


def sumo_home() -> Path:
    """The wheel's folder. Importing the package instead would change this process's environment."""
    spec = find_spec("sumo")
    if spec is None or spec.origin is None:
        raise SumoError("SUMO is missing: install the eclipse-sumo package")
    return Path(spec.origin).parent


def tool_path(name: str) -> str:
    return str(sumo_home() / "bin" / name)


def tool_environment() -> dict[str, str]:
    """Points the programs at their own schemas and projections, whatever other SUMO is installed."""
    projections = str(sumo_home() / "data" / "proj")
    return {**os.environ, "SUMO_HOME": str(sumo_home()), "PROJ_LIB": projections, "PROJ_DATA": projections}


def errors_in(output: str) -> str:
    """The causes that a SUMO program gave in its output, on one line."""
    found = re.findall(r"^Error: (.*(?:\n .*)*)", output, flags=re.MULTILINE)
    return " ".join(" ".join(list(dict.fromkeys(found))[:_MOST_ERRORS_SHOWN]).split())


def run_tool(name: str, args: Sequence[str | Path]) -> str:
    """Run one of SUMO's programs, such as `netconvert`, and return what it printed."""
    done = subprocess.run(
        [tool_path(name), *args], capture_output=True, encoding="utf-8", errors="replace", env=tool_environment()
    )
    if done.returncode:
        cause = errors_in(done.stderr) or done.stderr.strip()[-500:] or f"exit status {done.returncode}"
        raise SumoError(f"{name} failed: {cause}")
    return done.stdout


def read_configuration(path: Path, args: Sequence[str] = ()) -> dict[str, str]:
    """The options that a `.sumocfg` and extra arguments set, as SUMO reads them: full names and absolute paths."""
    if not path.is_file():
        raise InputError(f"{path} does not exist")
    saved = run_tool("sumo", ["-c", path.resolve(), *args, "--save-configuration", "stdout"])
    # The header comment repeats the options, and is not well-formed if one of them holds two hyphens.
    body = saved[saved.find("<sumoConfiguration") :]
    try:
        root = ElementTree.fromstring(body)
    except ElementTree.ParseError:
        raise SumoError(f"SUMO did not accept the options {list(args)} for {path}") from None
    return {option.tag: unquote(option.attrib["value"]) for option in root.iter() if "value" in option.attrib}


def files_in(option: str) -> list[Path]:
    """The paths in the value of an option such as `route-files`."""
    return [Path(name.strip()) for name in option.split(",") if name.strip()]
