"""How an engine spells the SQL that the kit writes: reference solutions, gold queries and the tools' own.

Each form is a template for `str.format`, which may leave out what it does not need. An engine's `dialect.py` replaces
the forms that differ there, and a subclass may replace a method where no template will do. Composed tasks hold their
gold query in the reference engine's forms, so a change to those changes their fingerprints.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib import import_module
from typing import Literal

Value = str | bool | int | float | datetime
Sort = tuple[str, Literal["ascending", "descending", "nulls_first", "highest_first"]]
"""An expression, and the form that sorts by it."""


@dataclass(frozen=True, kw_only=True)
class Dialect:
    sqlglot: str = "postgres"
    """The grammar with which sqlglot reads this SQL."""
    statement: str = "{0}"
    """A whole query, with any settings that it needs: a name must mean a column before it means an alias of the same
    SELECT, and an outer join must fill with NULL."""

    # Literals
    escapes: Mapping[str, str] = field(default_factory=lambda: {"'": "''"})
    """What stands for a character inside a string. Add the backslash if it is special."""
    timestamp: str = "TIMESTAMPTZ '{0}'"
    """From ISO 8601 text with an offset, and with a T or a space."""
    compared_timestamp: str = "'{0}'"
    """The same beside a column of times, whose type plain text takes."""
    interval: str = "INTERVAL '{count} {unit}'"
    """The unit is second, minute, hour or day, or its plural."""

    # Casts, all of which keep NULL
    to_double: str = "CAST({0} AS DOUBLE PRECISION)"
    to_bigint: str = "CAST({0} AS BIGINT)"
    to_integer: str = "CAST({0} AS INTEGER)"
    to_date: str = "CAST({0} AS DATE)"

    # Numbers and text
    quotient: str = "{0} / {1}"
    """Divides integers and drops the remainder."""
    contains: str = "strpos(lower({text}), lower({part})) > 0"
    bytewise: str = "{0}"
    """Text that sorts by code point."""

    # Times
    epoch: str = "extract(epoch FROM {0})"
    """Seconds since 1970, with their fraction."""
    micros: str = "CAST(date_part('epoch', {0}) * 1000000 AS BIGINT)"
    """Whole microseconds since 1970."""
    seconds_between: str = "extract(epoch FROM {end} - {start})"
    later: str = "{time} + {interval}"
    bucket: str = "time_bucket({interval}, {time}, {origin})"
    """The start of a time's bucket, even before the origin. The width is also given as `seconds`."""
    joined_bucket: str | None = None
    """The same where the rows may come from a join, if that needs another form."""
    series: str = "generate_series({first}, {last}, {interval}) AS {alias}({column})"
    """A table of times, both ends included. Also given are their `count`, and their spacing as `seconds`."""
    in_zone: str = "{time} AT TIME ZONE '{zone}'"
    """A time by a local clock, for the next four forms."""
    truncated: str = "date_trunc('{unit}', {0})"
    """Weeks start on Monday."""
    hour: str = "extract(hour FROM {0})"
    weekday: str = "extract(dow FROM {0})"
    """Sunday is 0."""
    iso_weekday: str = "extract(isodow FROM {0})"
    """Monday is 1, and Sunday 7."""

    # Aggregates, all of which but the count give NULL for too few rows
    aggregate: str = "{name}({0})"
    """The name is sum, avg, min or max."""
    count_where: str = "count(*) FILTER (WHERE {0})"
    stddev: str = "stddev_samp({0})"
    percentile: str = "percentile_cont({fraction}) WITHIN GROUP (ORDER BY {0})"
    """Exact and interpolated. The median is the one at 0.5."""
    correlation: str = "corr({0}, {1})"
    slope: str = "regr_slope({y}, {x})"
    at_lowest: str = "first_value({value} ORDER BY {key})"
    at_highest: str = "last_value({value} ORDER BY {key})"
    first: str = "first_value({value} ORDER BY {order}){filter}"
    """By several keys: see `first_by`."""

    # Windows. Past either end of its partition, a lag or lead is NULL.
    lag: str = "lag({0}) OVER ({window})"
    lag_by: str = "lag({0}, {steps}) OVER ({window})"
    lead: str = "lead({0}) OVER ({window})"
    trailing: str = "ORDER BY {time} RANGE BETWEEN {interval} PRECEDING AND CURRENT ROW"
    """A window's order and frame. The reach is also given as `seconds`."""

    # Sorting. The first two put NULLs last.
    ascending: str = "{0}"
    descending: str = "{0} DESC NULLS LAST"
    nulls_first: str = "{0} ASC NULLS FIRST"
    highest_first: str = "{0} DESC"
    """For what is never NULL."""

    # Indexes
    newest_rows: str | None = None
    """A query for each series' last row, from `table`, `key` and `time`, if the engine keeps an index of them."""

    # Joins
    selected: str = "{table}.{column}"
    """A joined table's column, as an item of a SELECT that keeps the column's name."""
    always: str = "true"
    """The condition of a join, inner or left, that pairs all rows."""
    range_join: str = "JOIN {table} ON {condition}"
    """An inner join whose condition has no equality."""
    has_match: str = "EXISTS (SELECT 1 FROM {table} WHERE {same} AND {condition})"
    """`same` equates two lists of columns, which are also given as `outer` and `inner`."""

    def literal(self, value: Value | None) -> str:
        match value:
            case None:
                return "NULL"
            case str():
                return "'" + "".join(self.escapes.get(character, character) for character in value) + "'"
            case datetime():
                return self.timestamp.format(value.astimezone(UTC).isoformat())
            case float():
                text = repr(float(value))
                return text if "e" in text else f"{text}e0"  # Without an exponent, SQL reads a decimal.
        return str(value).lower()

    def compared(self, value: Value) -> str:
        """A literal to compare with a stored column, with no loss on the way through another type."""
        match value:
            case datetime():
                return self.compared_timestamp.format(value.isoformat())
            case float():
                return self.to_double.format(f"'{value!r}'")
            case bool():
                return str(value).upper()
        return self.literal(value)

    def order(self, keys: Iterable[Sort]) -> str:
        return ", ".join(getattr(self, form).format(sql) for sql, form in keys)

    def first_by(self, value: str, keys: Sequence[Sort], *, skip_nulls: bool = False) -> str:
        """The aggregate that takes a value from a group's first row, or from the first that has one."""
        present = f" FILTER (WHERE {value} IS NOT NULL)" if skip_nulls else ""
        return self.first.format(value=value, order=self.order(keys), filter=present)


def dialect_of(engine: str) -> Dialect:
    dialect: Dialect = import_module(f"bench.engines.{engine}.dialect").DIALECT
    return dialect


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def group_by(keys: Iterable[str]) -> str:
    return _clause("GROUP BY", keys)


def window(partition: Iterable[str], order: str = "", frame: str = "") -> str:
    """What goes in the brackets after OVER."""
    return " ".join(filter(None, [_clause("PARTITION BY", partition), order and f"ORDER BY {order}", frame]))


def _clause(keyword: str, items: Iterable[str]) -> str:
    listed = ", ".join(items)
    return listed and f"{keyword} {listed}"
