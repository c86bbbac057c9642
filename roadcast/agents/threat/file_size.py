"""How large a diagram's file would become in memory. pyAgrum makes every table before it reads a number."""

import json
import math
import re
from pathlib import Path
from xml.etree import ElementTree

import msgpack  # type: ignore[import-untyped]

type _Outline = tuple[dict[str, int], dict[str, list[str]]]
"""Each node's number of states, and its parents."""

_LENGTH_BYTES = 8  # before the MessagePack of a .bgum file


def nodes_and_cells(path: Path) -> tuple[int, int]:
    """The number of nodes, and that of the cells in all their tables."""
    states, parents = _gum_outline(path) if path.suffix.lower().endswith("gum") else _xml_outline(path)
    sizes = (math.prod(states[name] for name in {node, *parents.get(node, ())}) for node in states)
    return len(states), sum(sizes)


def _xml_outline(path: Path) -> _Outline:
    root = ElementTree.parse(path).getroot()
    states, parents = {}, dict[str, list[str]]()
    for variable in root.iter("VARIABLE"):
        notes = (note.text or "" for note in variable.iter("PROPERTY"))
        described = [_states(note.partition("=")[2]) for note in notes if note.strip().startswith("fast")]
        states[variable.findtext("NAME", "").strip()] = max(1, len(variable.findall("OUTCOME")), *described)
    for table in root.iter("DEFINITION"):
        given = [(parent.text or "").strip() for parent in table.iter("GIVEN")]
        parents.setdefault(table.findtext("FOR", "").strip(), []).extend(given)
    return states, parents


def _gum_outline(path: Path) -> _Outline:
    content = path.read_bytes()
    stored = json.loads(content) if path.suffix.lower() == ".jgum" else msgpack.unpackb(content[_LENGTH_BYTES:])
    variables = [*stored["chance"], *stored["decision"], *stored["utility"]]
    return {re.split(r"[\[{]", variable)[0]: _states(variable) for variable in variables}, stored["parents"]


def _states(variable: str) -> int:
    """Of a variable in pyAgrum's short notation: `a{x|y}`, `b[3]`, `c[2,5]`, `d[0,0.5,1]` or `e[0:1:50]`."""
    if counted := re.search(r"(?:\[\s*|:[^:]*:\s*)(\d+)\s*[\]}]\s*$", variable):
        return int(counted[1])
    if bounds := re.search(r"\[\s*([+-]?\d+)\s*,\s*([+-]?\d+)\s*\]\s*$", variable):
        return abs(int(bounds[2]) - int(bounds[1])) + 1
    return variable.count("|") + 1 if "{" in variable else variable.count(",") or 2
