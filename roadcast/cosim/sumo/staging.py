"""Sends everything that a SUMO configuration writes to one folder, so that its inputs are never written to."""

import gzip
import re
from collections.abc import Collection
from pathlib import Path
from typing import IO, cast
from xml import sax
from xml.sax.saxutils import XMLGenerator
from xml.sax.xmlreader import AttributesImpl

from roadcast.base.errors import InputError
from roadcast.cosim.sumo.settings import is_output
from roadcast.maps.sumo_tools import files_in

_XML_INPUTS = ("net-file", "route-files", "additional-files")
# Each begins with its word and then looks behind, which is searched for many times faster.
_NAMES_A_FILE = [
    *(re.compile(rb"%b(?<=\s%b)\s*=" % (word, word)) for word in (b"file", b"output", b"dest", b"href")),
    re.compile(rb"""file(?<=["'.]file)["']"""),
]
_NOT_A_FILE = re.compile(r"(?i)nul|/dev/null|stdout|stderr|-|[^/\\]+:\d+")
_READS_ITS_FILE = ("rerouter", "variableSpeedSign", "calibrator")
_OUTPUT_PARAMETERS = ("file", "device.ssm.file", "device.toc.file")
_DEEPEST_INCLUDE = 20


class Stage:
    """SUMO resolves an output against the file that names it, so such a file is replaced by a rewritten copy."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.picks_by_type = False
        """Whether an input lists vehicle types by name."""
        self._targets: dict[Path, Path] = {}
        self._depth = 0

    def redirect(self, options: dict[str, str], keep: Collection[str] = ()) -> dict[str, str]:
        """The options to start SUMO with. Outputs whose path is in `keep` stay where they are."""
        self.folder.mkdir(parents=True, exist_ok=True)
        staged = {name: value for name, value in options.items() if name not in ("output-prefix", "output-suffix")}
        for name, value in staged.items():
            if is_output(name) and value not in keep and not _NOT_A_FILE.fullmatch(value):
                staged[name] = ",".join(str(self.target(path)) for path in files_in(value))
            elif name in _XML_INPUTS:
                staged[name] = ",".join(str(self.input(path)) for path in files_in(value))
        # These two have defaults that write to the working directory.
        staged.setdefault("device.ssm.file", str(self.target(Path("ssm.xml"))))
        staged.setdefault("save-state.prefix", str(self.target(Path("state"))))
        return staged

    def target(self, original: Path) -> Path:
        """A path in the folder. Different files that share a name get different ones."""
        if original not in self._targets:
            path = self.folder / original.name
            taken = path in self._targets.values()
            self._targets[original] = path.with_name(f"{len(self._targets)}-{path.name}") if taken else path
        return self._targets[original]

    def input(self, path: Path) -> Path:
        """The file itself if it names no other file, or else its rewritten copy."""
        if not path.is_file():
            raise InputError(f"{path}, which the SUMO configuration names, does not exist")
        if self._depth > _DEEPEST_INCLUDE:
            raise InputError(f"{path} is included more than {_DEEPEST_INCLUDE} levels deep")
        try:
            names_a_file, names_types = _scan(path)
            self.picks_by_type |= names_types
            if not names_a_file:
                return path
            copy = self.target(path.with_name(path.name.removesuffix(".gz")))
            self._depth += 1
            with _open(path) as source, copy.open("wb") as sink:
                sax.parse(source, _Rewriter(sink, self, path.parent))
            self._depth -= 1
        except (sax.SAXException, gzip.BadGzipFile, EOFError) as error:
            raise InputError(f"{path} is not readable XML: {error}") from None
        return copy


def _open(path: Path) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(path)) if path.suffix == ".gz" else path.open("rb")


def _scan(path: Path) -> tuple[bool, bool]:
    """Whether it names another file, and whether it lists vehicle types."""
    names_a_file = names_types = False
    with _open(path) as source:
        for chunk in iter(lambda: source.read(1 << 20) + source.readline(), b""):
            names_a_file = names_a_file or any(pattern.search(chunk) for pattern in _NAMES_A_FILE)
            names_types = names_types or b"vTypes" in chunk
    return names_a_file, names_types


class _Rewriter(XMLGenerator):
    def __init__(self, sink: IO[bytes], stage: Stage, origin: Path) -> None:
        super().__init__(sink, "utf-8", short_empty_elements=True)
        self._stage, self._origin = stage, origin

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        super().startElement(name, AttributesImpl({key: self._moved(name, key, attrs) for key in attrs.getNames()}))

    def _moved(self, element: str, attribute: str, attrs: AttributesImpl) -> str:
        value = attrs[attribute]
        if not value or _NOT_A_FILE.fullmatch(value):
            return value
        if attribute == "href" or (attribute == "file" and element in _READS_ITS_FILE):
            return str(self._stage.input(self._origin / value))
        if attribute in ("imgFile", "osgFile", "edgesFile"):
            return str(self._origin / value)
        if attribute in ("file", "output", "dest") or (attribute == "value" and attrs.get("key") in _OUTPUT_PARAMETERS):
            return str(self._stage.target(self._origin / value))
        return value
