"""Turns a filter into an SQL condition on the table `r`. Its values become literals of the column's type."""

import math
import re

from bench.core.catalog import Column
from bench.server.dialect import Value, quoted
from bench.server.formatting import format_value
from bench.server.timeseries.arguments import Filter, Scalar
from bench.server.timeseries.clock import Clock, instant
from bench.server.timeseries.dimensions import Label, same
from bench.server.timeseries.mistakes import Mistake
from bench.server.timeseries.source import Source
from bench.server.toolkit import short

_SLACK = 1e-11
"""The share by which a converted reading may miss a level and still equal it, as 212 degF does 100 degC."""


def condition(source: Source, label: Label, test: Filter, clock: Clock, *, converted: bool = False) -> str:
    column, dimension = label.column, label.dimension
    if not dimension:
        return _comparison(source, f"r.{quoted(column.name)}", column, test, clock, converted=converted)
    inner, outer = (", ".join(f"{alias}.{quoted(name)}" for name in dimension.key) for alias in "sr")
    return source.dialect.has_match.format(
        table=f"{dimension.sql(column.name)} AS s",
        same=same(dimension.key, "s", "r"),
        inner=inner,
        outer=outer,
        condition=_comparison(source, 's."_label"', column, test, clock),
    )


def beyond(source: Source, sql: str, op: str, level: float, *, converted: bool) -> str:
    """Compares a number with a level by <, <=, > or >=."""
    slack = abs(level) * _SLACK if converted else 0.0
    return f"{sql} {op} {source.dialect.compared(level + slack if op in ('>', '<=') else level - slack)}"


def typed(column: Column, value: Scalar, clock: Clock) -> Value:
    text = value if isinstance(value, str) else format_value(value)
    if column.type == "string":
        return text
    if column.type == "timestamp":
        return instant(clock.read(text))
    if column.type == "bool":
        if text.lower() not in ("true", "false", "1", "0"):
            raise Mistake(f"{column.name} holds true or false, not {short(text)!r}.")
        return text.lower() in ("true", "1")
    if column.type == "int" and not isinstance(value, float) and re.fullmatch(r"-?[0-9]{1,18}", text):
        return int(text)
    return _number(column, value)


def _number(column: Column, value: Scalar) -> float:
    text = value if isinstance(value, str) else format_value(value)
    try:
        number = value if isinstance(value, float) else float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise Mistake(f"{column.name} holds numbers, not {short(text)!r}.")
    return number


def _comparison(
    source: Source, sql: str, column: Column, test: Filter, clock: Clock, *, converted: bool = False
) -> str:
    if test.op in ("is_null", "not_null"):
        return f"{sql} IS NULL" if test.op == "is_null" else f"{sql} IS NOT NULL"
    if not test.value:
        raise Mistake(f"No value is given for {column.name}.", "To test for NULL, use the op is_null.")
    values = [source.dialect.compared(typed(column, value, clock)) for value in test.value]
    if test.op in ("=", "in", "!=", "not_in"):
        negation = "" if test.op in ("=", "in") else "NOT "
        if not converted:
            return f"{sql} {negation}IN ({', '.join(values)})"
        levels = [_number(column, value) for value in test.value]
        near = (" AND ".join(beyond(source, sql, op, x, converted=True) for op in (">=", "<=")) for x in levels)
        return f"{negation}({' OR '.join(near)})"
    if len(values) > 1:
        raise Mistake(f"The op {test.op} takes one value.")
    if test.op == "contains":
        if column.type != "string":
            raise Mistake(f"The op contains needs text, and {column.name} is not text.")
        return source.dialect.contains.format(text=sql, part=values[0])
    if converted:
        return beyond(source, sql, test.op, _number(column, test.value[0]), converted=True)
    return f"{source.sortable(column, sql)} {test.op} {values[0]}"
