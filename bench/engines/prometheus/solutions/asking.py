"""Sending a query and reading its reply, and the steps that many solutions share."""

import csv
import io
from collections.abc import Callable, Generator, Mapping
from datetime import UTC, datetime
from typing import Any, TypeAlias, TypeVar

from pydantic import JsonValue

from bench.core.answer import Interval
from bench.engines.prometheus.solutions.grid import Grid
from bench.server.language import OwnScript

T = TypeVar("T")
Asking: TypeAlias = Generator[tuple[str, dict[str, JsonValue]], str, T]
Params: TypeAlias = Mapping[str, Any]
Solver: TypeAlias = Callable[[Params], OwnScript]
Row: TypeAlias = dict[str, Any]


def listing(tool: str, **arguments: JsonValue) -> Asking[list[Row]]:
    table, _, notes = (yield tool, arguments).partition("\n\n")
    if "[cut" in notes:
        raise ValueError("the reply was cut")
    return [{name: cell for name, cell in row.items() if cell != "NULL"} for row in csv.DictReader(io.StringIO(table))]


def series(query: str) -> Asking[list[Row]]:
    """Each one's labels and `value`."""
    return [row | {"value": float(row["value"])} for row in (yield from listing("execute_query", query=query))]


def number(query: str) -> Asking[float]:
    [row] = yield from series(query)
    return float(row["value"])


def peak(grid: Grid, stream: str, times: str) -> Asking[tuple[Row, int]]:
    """A stream's highest sample, and the earliest of `times` at which it has that value."""
    highest = grid.over("max_over_time", stream)
    [row] = yield from series(f"topk(1, {highest})")
    reached = f"{times} and {stream} == scalar(max({highest}))"
    return row, int((yield from number(f"min({grid.over('min_over_time', reached)})")))


def longest(grid: Grid, lengths: str, times: str) -> Asking[tuple[int, int]]:
    """The start and end of the longest of the stretches that end at `times`."""
    row, end = yield from peak(grid, lengths, times)
    return end - int(row["value"]), end


def longest_spell(grid: Grid, stream: str, times: str, limit: float) -> Asking[tuple[int, int]]:
    """The first and last time of the longest run of samples above a limit."""
    above = f"({times} and {stream} > {limit})"
    return (yield from longest(grid, grid.since(above, f"{above} unless {grid.before(stream)} > {limit}"), times))


def seconds(time: str) -> int:
    return int(datetime.fromisoformat(time).timestamp())


def interval(start: float, end: float | None = None) -> Interval:
    return Interval(start=datetime.fromtimestamp(start, UTC), end=datetime.fromtimestamp(end or start, UTC))
