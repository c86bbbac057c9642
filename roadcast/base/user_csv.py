"""The one reader of users' CSV files, and the one writer of CSV files that they will open in a spreadsheet."""

import csv
import io
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from roadcast.base.errors import InputError
from roadcast.base.files import read_text

SEPARATORS = ",;\t| "
HEADER_WITHIN_LINES = 50
NO_VALUE = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "null", "none"})
_TOTALS = frozenset({"total", "totals", "grand total", "subtotal"})
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(?:[{group}'\u2019 \u00a0\u202f]\d{{3}})+(?:[{mark}]\d*)?")
    for mark, group in (".,", ",.")
}


@dataclass(frozen=True)
class CsvColumn:
    kind: type[float] | type[int] | type[str] = float
    aliases: tuple[str, ...] = ()
    """Other headings, best first. Letter case, spaces and punctuation do not count: `x_m` also matches `X (m)`."""
    required: bool = True
    """An optional column may be absent, and then is absent from the result. Its empty cells are NaN, or "" in text.
    It is not taken to be absent while another heading nearly spells its name."""


def read_csv(path: Path, columns: Mapping[str, CsvColumn], max_megabytes: int = 200) -> pd.DataFrame:
    """The wanted columns under their own names. The index is each row's line in the file, for messages."""
    text = read_text(path, max_megabytes)
    odd_quotes = text.count('"') % 2
    try:
        separator, header_line, header = _find_header(text, columns, path)
        places = _match(header, columns)
        lines: list[int] = []
        cells: dict[str, list[str]] = {name: [] for name in places}
        for line, row in _rows(text, separator):
            if line <= header_line or row == header or (row[0].startswith("#") and not any(row[1:])):
                continue
            if odd_quotes and "\n" in row[-1]:
                raise InputError(f"{path}: a quotation mark before line {line} is never closed")
            if row[0].casefold().rstrip(":") in _TOTALS:
                continue
            if any(row[len(header) :]):
                raise InputError(
                    f"{path}, line {line}: more values than the {len(header)} headings. "
                    f"Quote any value that holds {separator!r}"
                )
            lines.append(line)
            for name, place in places.items():
                cells[name].append(row[place] if place < len(row) else "")
    except csv.Error as error:
        raise InputError(f"{path} is not readable as CSV: {error}") from None

    mark = _decimal_mark([cells[name] for name in cells if columns[name].kind is not str], separator)
    table = {name: _convert(cells[name], columns[name], mark, lines, path, header[places[name]]) for name in cells}
    return pd.DataFrame(table, index=pd.Index(lines, name="line"))


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write without the index. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    inert = table.apply(lambda column: column if column.dtype.kind in "biuf" else column.astype(object).map(_inert))
    inert.rename(columns=_inert).to_csv(path, index=False, encoding="utf-8", lineterminator="\r\n")


def _inert(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    for row in reader:
        stripped = [cell.strip() for cell in row]
        if any(stripped):
            yield reader.line_num, stripped


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def _match(header: Sequence[str], columns: Mapping[str, CsvColumn]) -> dict[str, int]:
    headings = [_plain(heading) for heading in header]
    places = {}
    for name, column in columns.items():
        for spelling in map(_plain, (name, *column.aliases)):
            if spelling in headings:
                places[name] = headings.index(spelling)
                break
    return places


def _find_header(text: str, columns: Mapping[str, CsvColumn], path: Path) -> tuple[str, int, list[str]]:
    """The separator and the row that name the most of the wanted columns."""
    start = "".join(islice(io.StringIO(text[:100_000]), HEADER_WITHIN_LINES))
    candidates = [(separator, *row) for separator in SEPARATORS for row in _rows(start, separator)]
    if not candidates:
        raise InputError(f"{path} is empty")

    # Spaces are no separator in a line such as `time, speed (km/h)`, even if splitting at them names more columns.
    split = {line for separator, line, row in candidates if separator != " " and row[1:] and _match(row, columns)}
    candidates = [
        (separator, line, row) for separator, line, row in candidates if separator != " " or line not in split
    ]

    def merit(candidate: tuple[str, int, list[str]]) -> tuple[int, bool]:
        separator, _, row = candidate
        return len(_match(row, columns)), separator != " " and len(row) > 1

    separator, line, header = max(candidates, key=merit)
    places = _match(header, columns)
    missing = [name for name, column in columns.items() if name not in places and (column.required or not places)]
    if missing:
        wanted = ", ".join(" or ".join((name, *columns[name].aliases[:2])) for name in missing)
        raise InputError(f"{path}, line {line}: no column for {wanted}. The headings are: {', '.join(header)[:200]}")
    headings = [_plain(heading) for heading in header]
    for place in places.values():
        if headings.count(headings[place]) > 1:
            raise InputError(f"{path}, line {line}: two columns are headed {header[place]!r}")
    unused = {headings[place]: header[place] for place in range(len(header)) if place not in places.values()}
    for name in columns:
        if name not in places and (meant := _near_miss(_plain(name), list(unused))):
            raise InputError(
                f"{path}, line {line}: is the heading {unused[meant]!r} meant to be {name!r}? "
                "Correct it or, if it means something else, give it a name less alike"
            )
    return separator, line, header


def _near_miss(name: str, headings: list[str]) -> str | None:
    """A heading that is the name with a slip of the pen, or with more words. Short names are alike by chance."""
    longer = [heading for heading in headings if name in heading and len(name) >= 8]
    misspelt = get_close_matches(name, headings, 1, cutoff=0.83) if len(name) >= 5 else []
    return next(iter(misspelt + longer), None)


def _read_number(cell: str, mark: str) -> float | None:
    """The value of a cell if `mark` is its decimal mark; None if it cannot be."""
    cell = cell.replace("\u2212", "-").removeprefix("'")
    if _GROUPED[mark].fullmatch(cell):
        cell = re.sub(rf"[^\d+\-{mark}]", "", cell)
    elif "_" in cell or ("," if mark == "." else ".") in cell:
        return None
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None


def _decimal_mark(columns: Sequence[Sequence[str]], separator: str) -> str | None:
    """How to read 1.234 and 1,234, judged by the numbers that can be read one way only. None if they do not tell."""
    if separator != ";" and not any("," in cell for cells in columns for cell in cells):
        return "."
    marks = set()
    for cell in {cell for cells in columns for cell in cells}:
        possible = [mark for mark in ".," if _read_number(cell, mark) is not None]
        if len(possible) == 1:
            marks.add(possible[0])
    return marks.pop() if len(marks) == 1 else None


def _convert(cells: list[str], column: CsvColumn, mark: str | None, lines: list[int], path: Path, heading: str) -> Any:
    def refuse(row: int, cause: str) -> InputError:
        return InputError(f"{path}, line {lines[row]}, column {heading!r}: {cause}")

    if column.kind is str:
        if column.required and "" in cells:
            raise refuse(cells.index(""), "the value is missing")
        return pd.array([cell[1:] if cell[:1] == "'" and _FORMULA.match(cell, 1) else cell for cell in cells], "str")

    values = np.full(len(cells), np.nan)
    for row, cell in enumerate(cells):
        if cell.casefold() in NO_VALUE:
            if column.required:
                raise refuse(row, "the value is missing")
            continue
        if mark is None and _EITHER_WAY.fullmatch(cell):
            whole, part = cell[:-4], cell[-3:]
            raise refuse(row, f"{cell} could be {whole}{part} or {whole}.{part}0. Write it as one of these")
        value = _read_number(cell, mark or ".")
        if value is None:
            value = _read_number(cell, "." if mark == "," else ",")
        if value is None or not math.isfinite(value):
            raise refuse(row, f"{cell[:40]!r} is not a number")
        if column.kind is int and not (value.is_integer() and abs(value) < 2**53):
            raise refuse(row, f"{cell!r} is not a whole number of at most 15 digits")
        values[row] = value
    return values.astype(np.int64) if column.kind is int and column.required else values
