"""Prometheus's results as rows: the labels, the time where there are several, and the value."""

import math
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any

from bench.engines.prometheus.instance import Reply
from bench.server.toolkit import Rows

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

Point = tuple[dict[str, str], float, str]


def rows_of(reply: Reply, most: int) -> Rows:
    kind, result = reply.data["resultType"], reply.data.get("result", [])
    if kind in ("scalar", "string"):
        values = [(_number(text) if kind == "scalar" else text,) for text in result[1:]]
        return Rows(("value",), values, reply.cut)
    points = list(islice(_points(result), most + 1))
    names = sorted({name for labels, _, _ in points[:most] for name in labels})
    timed = kind == "matrix"
    rows = [
        (*map(labels.get, names), *([moment(second)] if timed else []), _number(value))
        for labels, second, value in points[:most]
    ]
    return Rows((*names, *(["time"] if timed else []), "value"), rows, reply.cut or len(points) > most)


def without_shared_labels(rows: Rows) -> tuple[Rows, list[str]]:
    """And a note that gives them once, as Prometheus does for a series with many samples."""
    labels = range(len(rows.columns) - 2) if len(rows.rows) > 1 else ()
    shared = [at for at in labels if len({row[at] for row in rows.rows}) == 1]
    if not shared:
        return rows, []
    pairs = ", ".join(f"{rows.columns[at]}={rows.rows[0][at]}" for at in shared)
    note = f"Every row shown: {pairs}" if rows.more else f"Every row: {pairs}"
    columns, *rest = (tuple(x for at, x in enumerate(row) if at not in shared) for row in (rows.columns, *rows.rows))
    return Rows(columns, rest, rows.more), [note]


def moment(second: float) -> datetime | float:
    """A time that has no date stays a number."""
    try:
        return _EPOCH + timedelta(milliseconds=round(second * 1000))
    except OverflowError:
        return second


def _points(result: list[dict[str, Any]]) -> Iterator[Point]:
    for series in result:
        for point in series.get("values") or [series.get("value", ())]:
            if len(point) == 2:  # The last one of a reply that was cut may be less.
                yield series["metric"], *point


def _number(text: str) -> float | None:
    """PromQL has no NULL, and NaN serves for one."""
    return None if math.isnan(number := float(text)) else number
