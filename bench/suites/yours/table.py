"""Reading one table: from its files to typed rows, sorted by series and time."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from bench.core.catalog import Column, ColumnType, Table
from bench.core.errors import InputError
from bench.core.progress import progress
from bench.suites.yours import columns, values
from bench.suites.yours.columns import Field
from bench.suites.yours.files import day_in_name, short_labels, shown
from bench.suites.yours.keys import guess_key, keep_codes_apart
from bench.suites.yours.layout import Layout, layout_of
from bench.suites.yours.names import free_name
from bench.suites.yours.options import MAX_COLUMNS, ColumnOptions, TableOptions
from bench.suites.yours.stage import Stage
from bench.suites.yours.times import not_a_time, pass_midnights, times
from bench.suites.yours.zones import in_utc

_PIECE_CELLS = 4_000_000
_DELIMITERS = {";": "semicolons", "\t": "tabs", "|": "bars"}


class NoRows(InputError):
    """An engine cannot be given a table that has none."""


def layouts_of(files: Sequence[Path], name: str, options: TableOptions) -> list[Layout]:
    expected = [header for column, given in options.columns.items() for header in given.headers(column)]
    return [layout_of(file, options, name, expected) for file in files]


class TableReader:
    """Call `survey`, then `convert`, then `pieces`."""

    def __init__(self, stage: Stage, folder: Path, layouts: Sequence[Layout]) -> None:
        self.stage = stage
        self.fields: list[Field] = []
        self.time: Field | None = None
        self.key: list[Field] = []
        self.rows = 0
        self._layouts = [layout for layout in layouts if layout.headers]
        if not self._layouts:
            raise NoRows(f"{shown(layouts[0].path)} is empty, so the table {stage.name} has no rows.")
        relatives = [layout.path.relative_to(folder) for layout in self._layouts]
        self._labels, stage.days = short_labels(relatives), list(map(day_in_name, relatives))
        self._unique = self._types_known = False
        stage.found += _describe(layouts, folder)

    def survey(self) -> None:
        """Reads the files, and works out the columns, the time column and the series key."""
        stage, options = self.stage, self.stage.options
        fields = [Field(name, given) for name, given in options.columns.items()] or columns.named(self._layouts)
        if len(fields) > MAX_COLUMNS:
            raise InputError(f"The files of {stage.name} have {len(fields):,} columns; the limit is {MAX_COLUMNS}.")
        columns.check_headers(stage, fields, self._layouts)
        with progress(f"Reading {stage.name}", len(self._layouts)) as advance:
            stage.read(self._layouts, (h for field in fields for h in field.options.headers(field.name)), advance)
        if not stage.one("SELECT n FROM cells LIMIT 1"):
            stage.check_rows()
            raise NoRows(f"{shown(self._layouts[0].path)} has no rows under its header, nor has {stage.name}.")
        added = None
        if not options.columns and len(set(self._labels)) > 1:
            name = free_name("source", "", [field.name for field in fields])
            added = Field(name, ColumnOptions(from_file=True, description="The name of the file that held the row"))
            fields.insert(0, added)
        columns.take_samples(stage, fields, self._labels)
        if not options.columns and columns.join_date_and_clock(stage, fields):
            columns.take_samples(stage, fields, self._labels)
        for field in fields:
            columns.take_unit(field)
            columns.take_start(stage, field)
            field.type = field.options.type or columns.guess_type(field, self._layouts)

        self.time = columns.time_field(stage, fields)
        if self.time:
            self.time.type = "timestamp"
            if not options.columns and not options.time_column:
                columns.rename_time(self.time, fields)
        if options.series_key is not None:
            self.key = [columns.field_named(stage, fields, name, "series_key") for name in options.series_key]
            if self.time in self.key or len(set(options.series_key)) < len(self.key):
                raise InputError(f"tables.{stage.name}.series_key must name each column once, and not the time column.")
        elif self.time:
            self.key = guess_key(stage, fields, self.time, self._labels)
        for field in self.key:
            keep_codes_apart(stage, field)
        self.fields = [field for field in fields if field is not added or added in self.key or not self.time]

    def convert(self) -> None:
        """Makes `sorted`, whose columns are numbered as the fields are."""
        stage = self.stage
        stage.check_rows()  # Only now, so that a draft lists the columns in spite of a bad row.
        self._make_typed()
        sql, joins = {field: self._column(field) for field in self.fields}, []
        key = [sql[field] for field in self.key]
        for field in self._of_type("int", "float"):
            guess = bool(self.time) and field not in self.key
            sql[field] = values.without_sentinels(stage, field, sql[field], guess=guess)
        for field in self._of_type("timestamp"):
            pass_midnights(stage, field, sql[field], key)
            sql[field], join = in_utc(stage, field, sql[field], f"{sql[field]}_offset", key)
            joins.append(join)
        outputs = [f"{sql[field]} AS {self._column(field)}" for field in self.fields]

        identity = ", ".join(map(self._column, [*self.key, self.time] if self.time else self.key))
        everything = ", ".join(map(self._column, self.fields))
        timed = f"WHERE {self._column(self.time)} IS NOT NULL" if self.time else ""
        stage.db.execute("DROP TABLE raw")
        stage.db.execute(f"""
            CREATE TABLE sorted AS SELECT {everything} FROM (
                SELECT {"DISTINCT" * (stage.options.repeats == "drop")} rest, {", ".join(outputs)}
                FROM typed {" ".join(joins)} {timed})
            ORDER BY {identity and f"{identity}, "} {everything}""")
        read, self.rows = stage.one(f"SELECT (SELECT count(*) FROM typed {timed}), (SELECT count(*) FROM sorted)")
        stage.db.execute("DROP TABLE typed")
        stage.remark(read - self.rows, 'Rows left out as exact repeats of another (repeats = "keep" keeps them)')
        if self.time:
            [distinct] = stage.one(f"SELECT count(*) FROM (SELECT DISTINCT {identity} FROM sorted)")
            stage.remark(self.rows - distinct, "Rows that share a series and a time with another, and are kept")
            self._unique = distinct == self.rows

    def _make_typed(self) -> None:
        """Makes `typed`, and refuses the first cell that is neither of its column's type nor empty."""
        stage = self.stage
        sql = values.numbers(stage, self._of_type("int", "float"))
        self._types_known = True
        outputs, joins = [], []
        faults: list[str] = []
        for place, field in enumerate(self.fields):
            column = self._column(field)
            if field.type == "timestamp":
                found = times(stage, field, f"days{place}")
                sql[field.name] = found.local
                outputs.append(f"CAST({found.offset} AS BIGINT) AS {column}_offset")
                joins.append(found.join)
            outputs.append(
                f"{values.truth(field) if field.type == 'bool' else sql.get(field.name, field.cell)} AS {column}"
            )
            if field is self.time:
                faults.insert(0, f"WHEN {column} IS NULL THEN {'NULL' if stage.options.bad_rows == 'skip' else place}")
            elif field.type != "string":
                faults.append(f"WHEN {column} IS NULL AND NOT {values.is_empty(field.cell)} THEN {place}")
        stage.db.execute(f"""
            CREATE TABLE typed AS SELECT n, file, rest, COLUMNS('^v[0-9]+(_offset)?$'),
                CASE {" ".join(faults)} WHEN false THEN 0 END AS fault
            FROM (SELECT *, {", ".join(outputs)} FROM {stage.source} {" ".join(joins)})""")
        n, place = stage.one("SELECT min(n), arg_min(fault, n) FROM typed WHERE fault IS NOT NULL")
        if n is not None:
            field = self.fields[place]
            if field.type == "timestamp":
                raise not_a_time(stage, field, *stage.at(n, field.cell), is_main=field is self.time)
            raise values.unreadable(stage, field, *stage.at(n, field.cell))
        if self.time:
            timeless, timed = stage.one(
                f"SELECT count(*) - count({self._column(self.time)}), count({self._column(self.time)}) FROM typed"
            )
            if not timed:
                raise InputError(f"No row of {stage.name} has a time in {self.time.name}. Set its time_format.")
            stage.remark(timeless, "Rows left out for having no time that can be read")

    def _of_type(self, *types: ColumnType) -> list[Field]:
        return [field for field in self.fields if field.type in types]

    def _column(self, field: Field) -> str:
        return f"v{self.fields.index(field)}"

    @property
    def table(self) -> Table:
        return Table(
            name=self.stage.name,
            description=self.stage.options.description,
            columns=tuple(
                Column(name=f.name, type=f.type, description=f.options.description, unit=_unit(f)) for f in self.fields
            ),
            time_column=self.time.name if self.time else None,
            series_key=tuple(field.name for field in self.key),
            unique=self._unique,
        )

    def pieces(self) -> Iterator[pa.Table]:
        size, names = min(1_000_000, _PIECE_CELLS // len(self.fields)), [field.name for field in self.fields]
        for start in range(0, self.rows, size):
            query = f"SELECT * FROM sorted WHERE rowid >= {start} AND rowid < {start + size}"
            yield self.stage.db.sql(query).to_arrow_table().rename_columns(names)

    def is_described_by(self, other: pa.Table) -> bool:
        """Whether another table has exactly one row for each of this one's series."""
        schema = self.table.arrow_schema()
        if not self.time or not self.key or any(schema.field(f.name) not in other.schema for f in self.key):
            return False
        self.stage.db.register("other", other.select([field.name for field in self.key]))
        series = f"SELECT {', '.join(map(self._column, self.key))} FROM sorted"
        return not self.stage.one(
            f"({series} EXCEPT FROM other) UNION ALL (FROM other EXCEPT ALL SELECT DISTINCT * FROM other)"
        )

    def summary(self) -> str:
        rows = f"{self.rows:,} row" + "s" * (self.rows != 1)
        if not self.time:
            return rows
        key, time = ", ".join(["1", *map(self._column, self.key)]), self._column(self.time)
        series, first, last = self.stage.one(f"""
            SELECT count(DISTINCT hash({key})), make_timestamp(min({time})), make_timestamp(max({time})) FROM sorted""")
        return f"{rows} of {series:,} series, from {first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M} UTC"

    def settled(self) -> TableOptions:
        """The table's keys, with what has been worked out so far."""
        if not self.fields:
            return self.stage.options
        found = {
            field.name: field.options.model_copy(
                update={
                    "unit": _unit(field),
                    "type": field.type if self._types_known or field.type != "float" else None,
                }
            )
            for field in self.fields
        }
        keys = {"time_column": self.time.name if self.time else "", "series_key": self.table.series_key}
        return self.stage.options.model_copy(update={"columns": found, **keys})


def _unit(field: Field) -> str:
    """A units row has a time's format or zone in its place, and neither holds once it is read."""
    return "" if field.type == "timestamp" else field.options.unit


def _describe(layouts: Sequence[Layout], folder: Path) -> list[str]:
    """Each thing that is unusual in a file, with the first file that shows it."""
    seen: dict[str, list[Path]] = {}
    for layout in layouts:
        lines = ", ".join(map(str, layout.passed_over))
        facts = {
            "Nothing is in the file": not layout.headers,
            f"Cells are separated by {_DELIMITERS.get(layout.delimiter)}": layout.delimiter in _DELIMITERS,
            "Guessed that there is no header (header_line)": layout.delimiter and not layout.header_line,
            f"Line {layout.header_line} is the header. Passed over line {lines} (header_line)": lines,
            f"Line {layout.units_line} holds units (units_line)": layout.units_line,
        }
        for fact in (fact for fact, holds in facts.items() if holds):
            seen.setdefault(fact, []).append(layout.path.relative_to(folder))
    return [
        f"{shown(first)}{f' and {len(rest):,} more' if rest else ''}: {fact}." for fact, (first, *rest) in seen.items()
    ]
