"""Reading and writing the XML files of SUMO, OpenStreetMap and OpenDRIVE."""

import gzip
from collections.abc import Iterable, Iterator
from io import BufferedIOBase
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

from roadcast.base.errors import InputError


def open_xml(path: Path) -> BufferedIOBase:
    """Plain or gzipped. Like SUMO, it goes by the content and not by the name."""
    with path.open("rb") as file:
        packed = file.read(2) == b"\x1f\x8b"
    return gzip.open(path) if packed else path.open("rb")


def xml_elements(path: Path, event: Literal["start", "end"] = "end") -> Iterator[ElementTree.Element]:
    """The elements of a plain or gzipped file, as they are read. Each is emptied once its top-level part has ended."""
    try:
        with open_xml(path) as file:
            depth, root = 0, None
            for seen, element in ElementTree.iterparse(file, ("start", "end")):
                root = element if root is None else root
                depth += 1 if seen == "start" else -1
                if seen == event:
                    yield element
                if seen == "end" and depth == 1:
                    root.clear()
    except (ElementTree.ParseError, OSError, EOFError, ValueError) as error:
        raise InputError(f"{path} is not readable as XML: {error}") from None


def write_xml(path: Path, tag: str, children: Iterable[ElementTree.Element]) -> Path:
    root = ElementTree.Element(tag)
    root.extend(children)
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)
    return path
