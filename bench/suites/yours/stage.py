"""A table's files as cells of text in a scratch database, where each row can be traced to its line."""

import csv
import re
import shutil
import sys
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import pyarrow as pa

from bench.core.errors import BenchError, InputError
from bench.server.dialect import Dialect
from bench.suites.yours.files import Unsettled, is_parquet, opened, shown, unsettled
from bench.suites.yours.layout import PADDING, Layout, folded
from bench.suites.yours.options import TableOptions

MEMORY_MB = 1_000
"""The scratch database spills to disk beyond this."""

_SPARE = 4
"""Cells read beyond the header's, so that a long row can be left out like any other bad one."""
_END = "\x02"
"""Ends each copy. Without it, a quote that is never closed would take the rest of the file unseen."""
_JOINT = "\x03"
_FAULTS = {"short": "fewer cells than the header", "long": "more cells than the header", "nul": "NUL bytes"}

literal = Dialect().literal


def listed(values: Iterable[str | float]) -> str:
    return f"({', '.join(map(literal, values)) or 'NULL'})"


class Stage:
    """`cells` has a row's number `n`, the number of its `file`, and a column of text for each header that is wanted.

    `rest` is a hash of the other cells, so that rows which differ only there are not taken for repeats.
    """

    def __init__(self, db: duckdb.DuckDBPyConnection, scratch: Path, name: str, options: TableOptions) -> None:
        self.db, self.name, self.options = db, name, options
        self.layouts: list[Layout] = []
        self.days: list[str] = []
        """The date in each file's name, if it has one."""
        self.found: list[str] = []
        """What was worked out about the files."""
        self.remarks: list[str] = []
        """How the table differs from its files, which reports repeat."""
        self.source = "cells"
        """The view that has those columns, and any that later steps have added."""
        self._scratch = scratch
        self._headers: list[str] = []
        self._starts = [0]

    def cell(self, header: str) -> str:
        return f"c{self._headers.index(folded(header))}"

    def one(self, sql: str) -> tuple[Any, ...]:
        """The first row, or nothing."""
        return next(iter(self.all(sql)), ())

    def all(self, sql: str) -> list[tuple[Any, ...]]:
        return self.db.execute(sql).fetchall()

    def keep(self, name: str, rows: pa.Table) -> None:
        self.db.from_arrow(rows).create(name)

    def first(self, condition: str, cell: str = "''", source: str = "cells") -> tuple[str, str] | None:
        """The place of the first row that meets a condition, and its cell in quotes."""
        [n] = self.one(f"SELECT min(n) FROM {source} WHERE {condition}")
        return None if n is None else self.at(n, cell)

    def at(self, n: int, cell: str) -> tuple[str, str]:
        [text] = self.one(f"SELECT {cell} FROM raw WHERE rowid = {n}")
        file = bisect_right(self._starts, n) - 1
        return self._place(self.layouts[file], n - self._starts[file]), repr((text or "")[:60])

    def unsettled(self, place: str, problem: str, key: str, otherwise: str = "") -> Unsettled:
        return unsettled(place, problem, self.name, key, otherwise)

    def remark(self, count: int, what: str) -> None:
        if count:
            self.remarks.append(f"{what}: {count:,}.")

    def read(self, layouts: Sequence[Layout], headers: Iterable[str], advance: Callable[[int], None]) -> None:
        self._headers = list(dict.fromkeys(map(folded, headers)))
        columns = "".join(f", {self.cell(header)} VARCHAR" for header in self._headers)
        self.db.execute(f"CREATE TABLE raw (file SMALLINT, fault VARCHAR, rest UBIGINT {columns})")
        for layout in layouts:
            self.layouts.append(layout)
            rows = self._read_parquet(layout) if is_parquet(layout.path) else self._read_csv(layout)
            self._starts.append(self._starts[-1] + rows)
            advance(1)
        self._sift()

    def _read_parquet(self, layout: Layout) -> int:
        link = self._scratch / f"{len(self.layouts)}.parquet"  # The reader would take [ or * in a name for a pattern.
        link.symlink_to(layout.path.resolve())
        texts = ", ".join(f"CAST(#{place + 1} AS VARCHAR) AS s{place}" for place in range(len(layout.headers)))
        try:
            return self._insert(
                layout, "NULL", f"(SELECT {texts} FROM read_parquet({literal(str(link))}, hive_partitioning = false))"
            )
        except (duckdb.InvalidInputException, duckdb.ConversionException, duckdb.NotImplementedException) as error:
            raise InputError(f"{shown(layout.path)} cannot be read as Parquet: {str(error).splitlines()[0]}") from None

    def _read_csv(self, layout: Layout) -> int:
        """From a copy of the rows alone, in UTF-8 and with one kind of line end."""
        copy = self._scratch / "rows.csv"
        with opened(layout.path, self.options.encoding, self.name) as file, copy.open("w", encoding="utf-8") as out:
            for _ in range(layout.first_line - 1):
                file.readline()
            out.write("\n")
            shutil.copyfileobj(file, out)
            out.write(f"\n{_END}\n")
        width = len(layout.headers)
        cells = [f"s{place}" for place in range(max(width, layout.widest) + _SPARE)]
        source = f"""read_csv(
            {literal(str(copy))}, auto_detect = false, header = false, columns = {dict.fromkeys(cells, "VARCHAR")},
            delim = {literal(layout.delimiter)}, quote = '"', escape = '"', new_line = '\\n', nullstr = chr(1),
            null_padding = true, parallel = false, hive_partitioning = false)"""
        opening, trimmed = (layout.headers, *layout.opening), [f"trim({cell}, '{PADDING}')" for cell in cells]
        again = listed(_JOINT.join(row).rstrip(_JOINT) for row in opening)
        named = f"len(list_intersect([{', '.join(trimmed)}], [{', '.join(map(literal, layout.headers))}]))"
        fault = f"""CASE
            WHEN s0 = '{_END}' THEN 'end'
            WHEN trim(s0, '{PADDING}') = '' AND trim(concat({", ".join(cells)}), '{PADDING}') = '' THEN 'empty'
            WHEN {trimmed[0]} IN {listed(row[0] for row in opening)}
                AND rtrim(concat_ws('{_JOINT}', {", ".join(trimmed)}), '{_JOINT}') IN {again} THEN 'header'
            WHEN {trimmed[0]} IN {listed(layout.headers)} AND {named} > {max(width // 2, 1)} THEN 'other header'
            WHEN s0 LIKE '#%' AND s{max(width - 1, 1)} IS NULL THEN 'comment'
            WHEN contains(concat({", ".join(cells)}), chr(0)) THEN 'nul'
            WHEN s{width - 1} IS NULL THEN {"NULL" if self.options.bad_rows == "pad" else "'short'"}
            WHEN s{width} IS NOT NULL AND trim(concat({", ".join(cells[width:])})) <> '' THEN 'long' END"""
        try:
            rows = self._insert(layout, fault, source)
        except duckdb.InvalidInputException as error:
            raise self._malformed(layout, str(error)) from None
        if self.one(f"SELECT fault FROM raw WHERE rowid = {self._starts[-1] + rows - 1}") != ("end",) or not rows:
            raise InputError(f"{self._place(layout, sys.maxsize)}: a quote opens here and is never closed.")
        return rows

    def _insert(self, layout: Layout, fault: str, source: str) -> int:
        places = map(layout.place_of, self._headers)
        texts = ("NULL" if at is None else f"nullif(nfc_normalize(trim(s{at}, '{PADDING}')), '')" for at in places)
        cells = "".join(f", {text}" for text in texts)
        others = sorted((folded(header), place) for place, header in enumerate(layout.headers))
        rest = "".join(f", trim(s{place})" for header, place in others if header not in self._headers)
        row = f"{len(self.layouts) - 1}, {fault}, hash(0 {rest}) {cells}"
        rows: int = self.one(f"INSERT INTO raw SELECT {row} FROM {source}")[0]
        return rows

    def _malformed(self, layout: Layout, error: str) -> InputError:
        line = re.search(r"on Line: (\d+)", error)
        place = shown(layout.path) + (f", line {int(line[1]) + layout.first_line - 2}" if line else "")
        if "Expected Number of Columns" in error:
            return InputError(f"{place}: this row has far more cells than the header's {len(layout.headers)}.")
        if "unterminated quote" in error:
            return InputError(f'{place}: a quoted cell does not end at its closing quote. Write a " inside one as "".')
        return InputError(f"{place}: this cannot be read as CSV, or is longer than the limit of 2 MB for a row.")

    def check_rows(self) -> None:
        """Refuses the first row that does not fit the header, unless such rows are to be left out."""
        if found := self.first("fault = 'other header'", source="(SELECT rowid AS n, fault FROM raw)"):
            raise InputError(f"{found[0]}: this header differs from the file's first. Split the file in two here.")
        n, fault = self.one(f"SELECT min(rowid), arg_min(fault, rowid) FROM raw WHERE fault IN {listed(_FAULTS)}")
        if fault and self.options.bad_rows != "skip":
            other = 'to leave out such rows, or "pad" to fill them with NULL' if fault == "short" else "to leave it out"
            raise self.unsettled(self.at(n, "''")[0], f"this row has {_FAULTS[fault]}", 'bad_rows = "skip"', other)

    def _sift(self) -> None:
        """Leaves in `cells` the rows that hold data."""
        counts = dict(self.all("SELECT fault, count(*) FROM raw GROUP BY fault"))
        for fault, words in _FAULTS.items() if self.options.bad_rows == "skip" else ():
            self.remark(counts.get(fault, 0), f"Rows left out for having {words}")
        for fault, words in {"empty": "empty rows", "header": "repeated headers", "comment": "# comments"}.items():
            if fault in counts:
                self.found.append(f"Passed over {words}: {counts[fault]:,}.")
        self.db.execute("CREATE VIEW cells AS SELECT rowid AS n, * EXCLUDE (fault) FROM raw WHERE fault IS NULL")
        joined = f"concat({', '.join(map(self.cell, self._headers))}, '')"
        texts = [file for file, layout in enumerate(self.layouts) if layout.delimiter]
        if found := self.first(f"file NOT IN {listed([-1, *texts])} AND contains({joined}, chr(0))"):
            raise InputError(f"{found[0]}: a cell holds a NUL character, which some engines cannot store.")
        if found := self.first(f"file IN {listed(texts)} AND contains({joined}, chr(10))"):
            self.found.append(f"{found[0]}: a quoted cell runs over several lines, which are read as one row.")

    def _place(self, layout: Layout, row: int) -> str:
        """The reader counts no lines, so the file is read again up to the row, or else to its last."""
        if is_parquet(layout.path):
            return f"{shown(layout.path)}, row {row + 1}"
        with opened(layout.path, self.options.encoding, self.name) as file:
            lines = islice(file, layout.first_line - 1, None)
            reader, start, end = csv.reader(lines, delimiter=layout.delimiter, skipinitialspace=True), 0, 0
            try:
                for cells in reader:
                    start, end = end, reader.line_num
                    if cells and (row := row - 1) < 0:
                        break
            except csv.Error:  # The row is too long for this reader.
                start = end
        return f"{shown(layout.path)}, line {layout.first_line + start}"


@contextmanager
def staged(name: str, options: TableOptions, parent: Path) -> Iterator[Stage]:
    """Its scratch files lie in `parent`, since the system's folder for them may be held in memory."""
    with TemporaryDirectory(prefix="reading-", dir=parent) as scratch:
        limits = {"memory_limit": f"{MEMORY_MB}MB", "temp_directory": scratch, "threads": "2"}
        with duckdb.connect(config={**limits, "autoinstall_known_extensions": False}) as db:
            db.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            try:
                yield Stage(db, Path(scratch), name, options)
            except (duckdb.OutOfMemoryException, duckdb.IOException) as error:
                raise BenchError(f"Cannot read the table {name}: {str(error).splitlines()[0]}") from None
