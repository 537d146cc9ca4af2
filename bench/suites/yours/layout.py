"""Where a file's header, units and rows are, from its first lines."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, zip_longest
from pathlib import Path
from typing import Literal

import pyarrow as pa
import pyarrow.parquet as pq

from bench.core.errors import InputError
from bench.core.units import is_readable
from bench.suites.yours.dates import is_time, is_time_of_day
from bench.suites.yours.files import is_parquet, not_text, opened, shown, unsettled
from bench.suites.yours.names import TIME_NAME, plain
from bench.suites.yours.options import MAX_ALL_COLUMNS, MAX_COLUMNS, Reading
from bench.suites.yours.spellings import is_nothing, is_number

PADDING = " \t\u00a0\u200b\ufeff\x1a"
"""What is trimmed from each cell."""

_DELIMITERS = ("\t", ";", "|", ",")
_HEAD_LINES = 120
_LINE_CHARACTERS = 2**20

Kind = Literal["time", "number", "nothing", "text"]


@dataclass(frozen=True)
class Layout:
    path: Path
    headers: tuple[str, ...] = ()
    """Empty if the file is."""
    units: tuple[str, ...] = ()
    delimiter: str = ""
    """Empty for a Parquet file."""
    header_line: int = 0
    units_line: int = 0
    first_line: int = 1
    """Where rows begin."""
    passed_over: tuple[int, ...] = ()
    """Lines before that which hold something else, such as a title."""
    opening: tuple[tuple[str, ...], ...] = ()
    """The cells of all the lines before that, which a logger may write again when it restarts."""
    widest: int = 0
    texts: frozenset[str] = frozenset()
    """The columns that a Parquet file stores as text."""

    def place_of(self, header: str) -> int | None:
        wanted = folded(header)
        return next((place for place, own in enumerate(self.headers) if folded(own) == wanted), None)


@dataclass(frozen=True)
class _Row:
    line: int
    end: int
    cells: tuple[str, ...]

    def kind(self, place: int) -> Kind:
        return _kind(self.cells[place]) if place < len(self.cells) else "nothing"


@lru_cache(maxsize=4096)
def folded(header: str) -> str:
    return " ".join(unicodedata.normalize("NFC", header).casefold().split())


def layout_of(path: Path, reading: Reading, table: str, expected: Collection[str] = ()) -> Layout:
    """`expected` are headers that the suite file names."""
    if re.search("[\ud800-\udfff]", str(path)):
        raise InputError(f"The name of {shown(path)} is not UTF-8, as after unpacking an old archive. Rename it.")
    layout = _parquet(path) if is_parquet(path) else _csv(path, reading, table, set(map(folded, expected)))
    if len(layout.headers) > MAX_COLUMNS:
        raise _too_wide(path, len(layout.headers))
    return layout


def check_width(tables: Iterable[Sequence[Layout]]) -> None:
    count = sum(len({folded(header) for layout in layouts for header in layout.headers}) for layouts in tables)
    if count > MAX_ALL_COLUMNS:
        raise InputError(f"The tables have {count:,} columns in all; the limit is {MAX_ALL_COLUMNS:,}.")


def _too_wide(path: Path, columns: int) -> InputError:
    return InputError(f"{shown(path)} has {columns:,} columns; the limit is {MAX_COLUMNS}.")


def _parquet(path: Path) -> Layout:
    try:
        schema = pq.read_schema(path)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{shown(path)} cannot be read as Parquet: {error}") from None
    headers = _distinct(schema.names)
    texts = (name for name, field in zip(headers, schema, strict=True) if "string" in str(field.type))
    return Layout(path, headers, texts=frozenset(texts))


def _csv(path: Path, reading: Reading, table: str, expected: set[str]) -> Layout:
    with opened(path, reading.encoding, table) as file:
        wanted = _HEAD_LINES + (reading.header_line or 0)
        lines = list(islice(iter(lambda: file.readline(_LINE_CHARACTERS), ""), wanted))
    if not "".join(lines).strip(f"{PADDING}\n"):
        return Layout(path)
    if "\0" in lines[0]:
        raise not_text(path, 1, reading.encoding, table)
    if len(max(lines, key=len)) == _LINE_CHARACTERS:
        raise InputError(f"{shown(path)} has a line of over {_LINE_CHARACTERS:,} characters, which is the limit.")
    delimiters = [each for each in _DELIMITERS if any(each in line for line in lines)] or [","]
    choices = {each: list(_rows(lines, each)) for each in ([reading.delimiter] if reading.delimiter else delimiters)}
    delimiter = max(choices, key=lambda each: _fit(choices[each]))
    if not (rows := choices[delimiter]):
        return Layout(path)
    if (width := min(len(row.cells) for row in rows[-3:])) > 2 * MAX_COLUMNS:
        raise _too_wide(path, width)

    kinds = _kinds(rows)
    header = _header(rows, kinds, reading.header_line, expected, path, table)
    below = [row for row in rows if not header or row.line > header.line]
    beside = below[: _count_beside(below, kinds)] if header and reading.units_line is None else []
    units = next((row for row in beside if re.search(r"[^-=_ ]", "".join(row.cells))), None)
    if header and not units and reading.units_line is None:
        units = next((row for row in rows if row.end + 1 == header.line and _holds_units(row, kinds)), None)
    if reading.units_line:
        units = next((row for row in rows if row.line == reading.units_line), None)
        beside = [row for row in below if row.line <= reading.units_line]
    first_line = max((row.end + 1 for row in (header, *beside) if row), default=1)

    names = list(header.cells) if header else [""] * len(kinds)
    while names and not names[-1] and not any(any(row.cells[len(names) - 1 :][:1]) for row in below):
        names.pop()  # A delimiter at the end of each line.
    names[:1] = [name.removeprefix("#").strip() or name for name in names[:1]]
    return Layout(
        path,
        headers=_distinct(names),
        units=tuple(re.sub(r"^[\[(](.*)[])]$|^-$", r"\1", cell) for cell in units.cells) if units else (),
        delimiter=delimiter,
        header_line=header.line if header else 0,
        units_line=units.line if units else 0,
        first_line=first_line,
        passed_over=tuple(row.line for row in rows if row.line < first_line and row not in (header, units)),
        opening=tuple(row.cells for row in rows if row.line < first_line and "\0" not in "".join(row.cells)),
        widest=max(len(row.cells) for row in rows),
    )


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[_Row]:
    """Those that hold anything."""
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " "), 1
    try:
        for cells in reader:
            if any(trimmed := tuple(cell.strip(PADDING) for cell in cells)):
                yield _Row(line, reader.line_num, trimmed)
            line = reader.line_num + 1
    except csv.Error:
        return  # The reader of the whole file says what is wrong.


@lru_cache(maxsize=4096)
def _kind(cell: str) -> Kind:
    if is_nothing(cell):
        return "nothing"
    if is_number(cell):
        return "number"
    return "time" if is_time(cell) or is_time_of_day(cell) else "text"


def _fit(rows: Sequence[_Row]) -> tuple[bool, float, float]:
    """The right delimiter cuts rows into numbers and times, and into as many each."""
    if not rows:
        return False, 0, 0
    [(width, alike)] = Counter(len(row.cells) for row in rows).most_common(1)
    kinds = [_kind(cell) for row in rows[-8:] for cell in row.cells[:20] if cell]
    return width > 1, round(alike / len(rows) + 1 - kinds.count("text") / max(len(kinds), 1), 2), -kinds.count("text")


def _kinds(rows: Sequence[_Row]) -> list[Kind]:
    """What each column mostly holds, in the last rows that hold a number or a time."""
    typed = (row for row in reversed(rows) if {"number", "time"} & set(map(_kind, row.cells)))
    last = list(islice(typed, 9)) or rows[-9:]
    if 2 * len(timed := [row for row in last if "time" in map(_kind, row.cells)]) > len(last):
        last = timed  # A short file's title may hold numbers.
    kinds: list[Kind] = []
    for cells in zip_longest(*(row.cells for row in last), fillvalue=""):
        counts = Counter(kind for kind in map(_kind, cells) if kind != "nothing")
        kinds.append(counts.most_common(1)[0][0] if counts else "nothing")
    return kinds


def _is_data(row: _Row, kinds: Sequence[Kind]) -> bool:
    if "time" in kinds:
        return row.kind(kinds.index("time")) == "time"
    numbers = [row.kind(place) for place, kind in enumerate(kinds) if kind == "number"]
    return "number" in numbers and numbers[0] != "text"


def _header(
    rows: Sequence[_Row], kinds: Sequence[Kind], line: int | None, expected: set[str], path: Path, table: str
) -> _Row | None:
    if line is not None:
        found = next((row for row in rows if row.line == line), None)
        if line and not found:
            raise InputError(f"{shown(path)}, line {line}: tables.{table}.header_line names a line that is empty.")
        return found
    # A title may hold a date or a number too, but rows follow each other.
    data = [*(_is_data(row, kinds) for row in rows), True]
    start = next((place for place in range(len(rows)) if data[place] and data[place + 1]), len(rows))
    above = [row for row, is_data in zip(rows[:start], data, strict=False) if not is_data]
    if not above:
        return None
    if start == len(rows):  # Only text.
        return max(
            above,
            key=lambda row: (len(expected & set(map(folded, row.cells))), 2 * sum(map(bool, row.cells)) > len(kinds)),
        )

    filled = max(place for place, kind in enumerate(kinds, 1) if kind != "nothing")

    def merit(row: _Row) -> tuple[int, ...]:
        names = [cell for cell in row.cells if cell]
        over_values = (cell for cell, kind in zip(row.cells, kinds, strict=False) if kind in ("time", "number"))
        return (
            len(expected & set(map(folded, names))),
            len(row.cells) >= filled and not any(row.cells[len(kinds) :]) and len(names) >= min(2, filled),
            any(TIME_NAME.search(plain(name)) and name.upper() != "UTC" and name != "TS" for name in over_values)
            and not names[0].endswith(":"),
            len({name for name in names if _kind(name) == "text" and re.search(r"\w", name)}),
            not any(re.search(r"[°%]|^[\[(]|:$", name) for name in names),
            not names[0].startswith("#"),
        )

    best, *others = sorted(above, key=merit, reverse=True)
    if rival := next((row for row in others if merit(row) == merit(best) and row.cells != best.cells), None):
        problem = f"either this or line {rival.line} could be the header"
        raise unsettled(
            f"{shown(path)}, line {best.line}", problem, table, f"header_line = {best.line}", "if it is this"
        )
    return best


def _count_beside(below: Sequence[_Row], kinds: Sequence[Kind]) -> int:
    """How many rows under the header hold words where the others hold numbers and times, as units do."""
    places = [place for place, kind in enumerate(kinds) if kind in ("number", "time")]
    for count, row in enumerate(below[:4]):
        held = {row.kind(place) for place in places if row.cells[place:][:1] != ("1",)}  # 1 is a unit too.
        is_rule = not re.search(r"[^-=_ ]", "".join(row.cells))
        bad_time = "time" in kinds and "".join(row.cells[kinds.index("time") :][:1])[:1].isdigit()
        if held & {"number", "time"} or bad_time or not ("text" in held or is_rule):
            return count
    return 0


def _holds_units(row: _Row, kinds: Sequence[Kind]) -> bool:
    """Whether it has nothing but known units, each above numbers. A title has other words."""
    cells = zip_longest(row.cells, kinds, fillvalue="")
    return all(kind == "number" and is_readable(cell.strip("[]()")) for cell, kind in cells if cell)


def _distinct(names: Iterable[str]) -> tuple[str, ...]:
    """An empty header is `column 3`, and a repeated one `Flow #2`."""
    seen: Counter[str] = Counter()
    distinct = []
    for place, given in enumerate(names, 1):
        name = " ".join(given.split()) or f"column {place}"
        seen[folded(name)] += 1
        distinct.append(name if seen[folded(name)] == 1 else f"{name} #{seen[folded(name)]}")
    return tuple(distinct)
