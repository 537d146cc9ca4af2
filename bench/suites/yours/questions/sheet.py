"""The user's questions in a CSV file, as a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from decimal import Decimal
from difflib import get_close_matches
from pathlib import Path

from bench.core.errors import InputError
from bench.core.progress import warn
from bench.core.userfiles import read_text
from bench.suites.yours.spellings import number_pattern

_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def read_sheet(path: Path, keys: Sequence[str], decimal: str | None) -> list[tuple[str, dict[str, object]]]:
    """Each question's place in the file, and its keys. What stands above the header is a title."""
    text = read_text(path)
    for separator in ",;\t":
        rows = _rows(path, text, separator)
        try:
            header = next(names for _, row in rows if "question" in (names := list(map(_key, row))))
            break
        except (StopIteration, InputError):
            continue
    else:
        raise InputError(f"{path} has no header with a column named question, beside any of {', '.join(keys[1:])}.")
    _check_header(path, header, keys)
    questions = []
    for line, row in rows:
        place, content = f"{path}, line {line}", dict[str, object]()
        for number, cell in enumerate(row):
            if not cell:
                continue
            if not (key := header[number] if number < len(header) else ""):
                raise InputError(f"{place}: {cell[:60]!r} is under no heading. Quote a cell that holds {separator!r}.")
            try:
                content |= {key: _cell(key, cell, decimal, separator)} if key in keys else {}
            except ValueError as error:
                raise InputError(f"{place}: {key} is {cell[:60]!r}. {error}.") from None
        questions.append((place, content))
    if not questions:
        raise InputError(f"{path} has no question below its header.")
    return questions


def _check_header(path: Path, header: Sequence[str], keys: Sequence[str]) -> None:
    """A sheet may have columns of its own, but a misspelled tolerance would change marks."""
    for name in filter(None, header):
        if name in keys and header.count(name) > 1:
            raise InputError(f"{path} has the column {name} more than once.")
        if name not in keys:
            if near := get_close_matches(name, keys, 1, 0.75):
                raise InputError(f"{path} has a column {name!r}. Name it {near[0]}, or less like that to leave it out.")
            warn(f"The column {name!r} of {path} is not read. Those that are: {', '.join(keys)}.")


def _rows(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Those that are not empty, each with the line that it starts on."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}, is not valid CSV: {error}.") from None


def _key(heading: str) -> str:
    return "_".join(heading.casefold().split())


def _cell(key: str, cell: str, decimal: str | None, separator: str) -> object:
    if key == "tolerance" and cell.endswith("%"):
        return f"{Decimal(str(_number(cell[:-1].strip(), decimal, separator))):f}%"
    if key in ("value", "tolerance", "slack_seconds"):
        return _number(cell, decimal, separator)
    if key in ("time", "start", "end"):
        return _time(cell)
    if key in ("refused", "difference"):
        if cell.casefold() not in _TRUTHS:
            raise ValueError("Write yes or no")
        return _TRUTHS[cell.casefold()]
    if key == "entities":
        if re.search("[,;]", cell) and "|" not in cell:
            raise ValueError("Put | between names, or after the name if this is only one")
        return [name for name in re.split(r"\s*[|\n]\s*", cell) if name]
    return cell


def _number(cell: str, decimal: str | None, separator: str) -> float:
    """Where commas part the cells, the decimal sign is a point unless the number shows that it is not."""
    text = cell.replace("\N{MINUS SIGN}", "-")
    readings = set()
    for point in decimal or ".,":
        if re.fullmatch(number_pattern(point), text):
            readings.add(float(re.sub(rf"[^\d{point}eE+-]", "", text).replace(point, ".")))
            if separator == "," and "," not in text:
                break
    if len(readings) > 1:
        raise ValueError('That can be read in two ways: set decimal = "." or decimal = "," under [questions]')
    if not readings:
        sign = f" with the decimal sign {decimal!r}" if decimal else ""
        raise ValueError(f"Write a number{sign}, and put any unit or % sign in the column unit")
    return readings.pop()


def _time(cell: str) -> datetime:
    try:
        time = datetime.fromisoformat(re.sub(r"\s*UTC$", "Z", cell))
    except ValueError:
        time = None
    if not time or not time.tzinfo:
        raise ValueError("Write a time with its UTC offset, as in 2026-01-31T08:00:00Z or 2026-01-31T09:00:00+01:00")
    return time
