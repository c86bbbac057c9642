"""Every file that a run reads: to tell whether a stored result still holds, and to send the files to a worker."""

import io
import json
import os
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache, wraps
from importlib.metadata import version
from importlib.util import find_spec
from modulefinder import ModuleFinder
from pathlib import Path
from typing import Any

from roadcast.base.errors import InputError
from roadcast.experiments.scenario import Scenario
from roadcast.maps.cache import digest
from roadcast.maps.sources import sumo_tools_folder
from roadcast.maps.sumo_tools import files_in, read_configuration
from roadcast.maps.xml_files import xml_elements

_REFERENCES = {"include": "href", "variableSpeedSign": "file", "rerouter": "file", "calibrator": "file"}
_CONFIGURATIONS = ("configuration", "sumoConfiguration")
_WORD = re.compile(r"^.*(?=:[\w.]+$)|[^,=]+")
"""A possible file name in text: `FILE:Class`, or a part of `--option=FILE,FILE`."""


@cache
def program_digest() -> str:
    """Changes with roadcast's own files and with the libraries that shape its numbers."""
    package = Path(__file__).parents[2]
    files = sorted(path for path in package.rglob("*.*") if path.is_file() and "__pycache__" not in path.parts)
    return digest(*files, *map(version, ("eclipse-sumo", "numpy", "numba", "scipy", "shapely")))


def _until_changed[T](function: Callable[[Path], T]) -> Callable[[Path], T]:
    """Remember what was read from a file, as a sweep asks for it once for each run."""

    @lru_cache(maxsize=4096)
    def remembered(path: Path, *stamp: int) -> T:
        return function(path)

    @wraps(function)
    def read(path: Path) -> T:
        status = path.stat()
        return remembered(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)

    return read


_content = _until_changed(digest)


@_until_changed
def _named_in(path: Path) -> list[Path]:
    """The files that SUMO opens because this one names them."""
    if not path.name.lower().endswith(("cfg", ".xml", ".xml.gz")):
        return []
    found = []
    try:
        for element in xml_elements(path, "start"):
            if element.tag in _CONFIGURATIONS:
                options = read_configuration(path)
                inputs = (value for name, value in options.items() if name.endswith(("-file", "-files", "load-state")))
                return [file for value in inputs for file in files_in(value)]
            if element.tag in ("net", "osm"):
                break
            if name := element.get(_REFERENCES.get(element.tag, "")):
                found.append(path.parent / name)
    except InputError:
        pass  # The run itself reports a broken file.
    return found


@_until_changed
def _imported_by(path: Path) -> list[Path]:
    """The modules beside a Python file that it imports."""
    finder = ModuleFinder([str(path.parent)])
    try:
        finder.run_script(str(path))
    except (SyntaxError, ImportError):
        return []
    return [Path(file) for module in finder.modules.values() if (file := getattr(module, "__file__", None))]


def _package_of(use: str) -> list[Path]:
    """The source of the installed package or module that an app is named by."""
    home = use.rpartition(":")[0]
    top = home.partition(".")[0]
    spec = None if home.endswith(".py") or top in ("", "roadcast") else find_spec(top)
    if spec and spec.submodule_search_locations:
        return sorted(file for folder in spec.submodule_search_locations for file in Path(folder).rglob("*.py"))
    return [Path(spec.origin)] if spec and spec.origin else []


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    else:
        yield value


def _is_file(word: str) -> bool:
    return os.path.isfile(word)  # noqa: PTH113 - Path.is_file raises for text too long to be a name


def input_files(scenario: Scenario, extra: Iterable[Path] = ()) -> list[Path]:
    """In a fixed order. Besides its paths, any text in the scenario that names a file counts, as in `sumo.args`."""
    waiting = [*extra, *(file for app in scenario.apps for file in _package_of(app.use))]
    for leaf in _leaves(scenario.model_dump()):
        if isinstance(leaf, Path):
            waiting.append(leaf)
        elif isinstance(leaf, str):
            waiting += [Path(word) for word in _WORD.findall(leaf) if _is_file(word)]
    found: dict[Path, None] = {}
    shipped_with_sumo = sumo_tools_folder()
    for named in waiting:
        path = Path(os.path.abspath(named))  # noqa: PTH100 - a link must keep its own name and folder
        if path.is_dir():
            waiting += sorted(file for file in path.rglob("*") if file.is_file() and "__pycache__" not in file.parts)
        elif path.is_file() and path not in found and not path.is_relative_to(shipped_with_sumo):
            found[path] = None
            waiting += _imported_by(path) if path.suffix == ".py" else _named_in(path)
    return list(found)


def fingerprint(settings: dict[str, Any], files: Sequence[Path]) -> str:
    """Equal for two runs only if the program, the settings and the content of every input file are equal."""
    try:
        return digest(program_digest(), json.dumps(settings, sort_keys=True), *map(_content, files))
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from None


def pack(files: Iterable[tuple[Path, str]]) -> bytes:
    """A zip archive of files under the given names."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        for path, name in files:
            archive.write(path, name)
    return packed.getvalue()


def unpack(packed: bytes, folder: Path) -> None:
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        archive.extractall(folder)


def mirrored(path: Path, root: Path = Path()) -> Path:
    """A file's place in a copy of the sender's folders, where relative paths between files still hold."""
    return root.joinpath(*path.parts[1:])


def relocate(settings: dict[str, Any], files: Sequence[Path], root: Path) -> dict[str, Any]:
    """Point absolute paths at the copies under `root`: in the settings, and in SUMO's files that name others."""
    places = {str(place) for file in files for place in (file, *file.parents[:-1])}

    def moved(word: re.Match[str]) -> str:
        name = word[0].strip()
        return mirrored(Path(name), root).as_posix() if os.path.normpath(name) in places else word[0]

    def walk(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: walk(item) for key, item in value.items()}
        if isinstance(value, list):
            return [walk(item) for item in value]
        if isinstance(value, str):
            return mirrored(Path(value), root).as_posix() if value in places else _WORD.sub(moved, value)
        return value

    for copy in (mirrored(file, root) for file in files if file.name.lower().endswith(("cfg", ".xml"))):
        text = copy.read_bytes().decode(errors="surrogateescape")
        if (changed := re.sub(r"""(?<=["',])\s*/[^"',<>]+""", moved, text)) != text:
            copy.write_bytes(changed.encode(errors="surrogateescape"))
    relocated: dict[str, Any] = walk(settings)
    return relocated
