"""The command that adds one of roadcast's extras to the running Python, however roadcast came there."""

import shlex
import shutil
import sys
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path


def install_command(extra: str) -> str:
    """It names the extra's own packages: roadcast is on no index, and the wheel or folder it came from may be gone."""
    python, packages = shlex.quote(sys.executable), shlex.join(_requirements(extra))
    if find_spec("pip"):
        return f"{python} -m pip install {packages}"
    if shutil.which("uv"):
        return f"uv pip install --python {python} {packages}"
    return f"{python} -m ensurepip && {python} -m pip install {packages}"


def _requirements(extra: str) -> list[str]:
    try:
        declared = [line.partition(";") for line in metadata.requires("roadcast") or ()]
    except metadata.PackageNotFoundError:
        declared = []
    packages = [package for package, _, marker in declared if f"extra == '{extra}'" in marker.replace('"', "'")]
    # Without any, this is a checkout: not installed, or installed before it had this extra.
    return packages or ["--editable", f"{Path(__file__).parents[2]}[{extra}]"]
