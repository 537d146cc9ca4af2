"""The keys of a suite file over the user's own files. What a file leaves unset is worked out from the data."""

import re
from datetime import timedelta, timezone, tzinfo
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, FiniteFloat, StrictStr, StringConstraints, model_validator

from bench.core.catalog import ColumnType
from bench.core.frozen import Frozen
from bench.suites.yours.names import RESERVED, free_name
from bench.suites.yours.questions.options import Questions

MAX_TABLES = 50
MAX_COLUMNS = 250
MAX_ALL_COLUMNS = 1_000
MAX_FILES = 10_000

DateOrder = Literal["dmy", "mdy", "ymd"]


def zone_named(name: str) -> tzinfo:
    if fixed := re.fullmatch(r"([+-])([01]\d):([0-5]\d)", name):
        return timezone(timedelta(hours=int(fixed[1] + fixed[2]), minutes=int(fixed[1] + fixed[3])))
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{name!r} is no time zone such as UTC, Europe/Berlin or +01:00") from None


def _zone(name: str) -> str:
    zone_named(name)
    return name


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError(f"{name!r} is no encoding such as cp1252, latin-1 or utf-16") from None
    return name


def _name(name: str) -> str:
    if re.fullmatch("[a-z][a-z0-9_]*", name) and name not in RESERVED and not name.startswith("pg_"):
        return name
    raise ValueError(f"some engine cannot take {name!r} unquoted, so use a name such as {free_name(name, 'x', ())}")


Name = Annotated[str, StringConstraints(max_length=63), AfterValidator(_name)]
Text = Annotated[str, StringConstraints(max_length=2_000, pattern=r"^[^\x00]*$")]
Line = Annotated[int, Field(ge=0, le=1_000, strict=True)]


class Reading(Frozen):
    """How files are read. At the top of the suite file, a key holds for each table that does not set it."""

    time_zone: Annotated[str, AfterValidator(_zone)] | None = None
    date_order: DateOrder | None = None
    repeated_hour: Literal["first", "second"] | None = None
    after_midnight: Literal["next_day", "same_day"] | None = None
    encoding: Annotated[str, AfterValidator(_encoding)] = "utf-8"
    delimiter: Annotated[str, StringConstraints(pattern=r"^[\t !#-~]$")] | None = None
    decimal: Literal[".", ","] | None = None
    header_line: Line | None = None
    units_line: Line | None = None
    missing: tuple[StrictStr | FiniteFloat, ...] = ()
    bad_rows: Literal["refuse", "skip", "pad"] = "refuse"
    repeats: Literal["drop", "keep"] = "drop"


class ColumnOptions(Frozen):
    header: str | Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    """If it is not the column's name. The cells of several are joined, as a date and a time of day are."""
    from_file: bool = False
    """The column holds its file's name, less any date."""
    type: ColumnType | None = None
    unit: Text = ""
    description: Text = ""
    time_format: str | None = None
    sentinels: tuple[FiniteFloat, ...] | None = None

    def headers(self, name: str) -> tuple[str, ...]:
        if self.from_file:
            return ()
        return self.header if isinstance(self.header, tuple) else (self.header or name,)


class TableOptions(Reading):
    files: tuple[str, ...] = Field(min_length=1)
    description: Text = ""
    time_column: str | None = None
    """Empty for a table that has none."""
    series_key: tuple[str, ...] | None = None
    columns: dict[Name, ColumnOptions] = Field(default_factory=dict, max_length=MAX_COLUMNS)


class Options(Reading):
    """A suite file's own keys."""

    folder: str
    tables: dict[Name, TableOptions] = Field(min_length=1, max_length=MAX_TABLES)
    questions: Questions = Questions()

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        if (count := sum(len(table.columns) for table in self.tables.values())) > MAX_ALL_COLUMNS:
            raise ValueError(f"the tables have {count:,} columns in all; the limit is {MAX_ALL_COLUMNS:,}")
        return self

    def table(self, name: str) -> TableOptions:
        """With what it takes from the top of the file."""
        table = self.tables[name]
        unset = Reading.model_fields.keys() - table.model_fields_set
        return table.model_copy(update={key: getattr(self, key) for key in unset})
