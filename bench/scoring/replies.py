"""Whether two runs of one tool call gave the same reply, but for unspecified row order and the last digits of floats."""

import csv
import io
import math
import re
from collections.abc import Sequence

import sqlglot
from sqlglot import exp

from bench.server.protocol import QueryResult

_NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:e[+-]?\d+)?)")
_RELATIVE = 2e-9  # Replies print 10 significant digits, and the last may round either way.
_DIALECTS = {"duckdb": "duckdb", "timescaledb": "postgres", "timelake": "postgres"}

Cells = Sequence[str]


def same_reply(old: str, new: str, sql: str | None = None, engine: str | None = None) -> bool:
    """`sql` is the agent's query, if the call ran one. Any other tool must keep its order."""
    if same_text(old, new):
        return True
    if sql is None:
        return False
    (old_table, _, old_notes), (new_table, _, new_notes) = old.partition("\n\n"), new.partition("\n\n")
    return old_notes == new_notes and _same_table(_cells(old_table), _cells(new_table), sql, engine)


def same_result(old: QueryResult, new: QueryResult, sql: str, engine: str | None) -> bool:
    tables = ([each.columns, *([str(cell) for cell in row] for row in each.rows)] for each in (old, new))
    return (old.error, old.cut) == (new.error, new.cut) and _same_table(next(tables), next(tables), sql, engine)


def same_text(old: str, new: str) -> bool:
    if old == new:
        return True
    olds, news = _NUMBER.split(old), _NUMBER.split(new)
    return olds[::2] == news[::2] and all(map(_same_number, olds[1::2], news[1::2]))


def _same_number(old: str, new: str) -> bool:
    if old.lstrip("-").isdigit() and new.lstrip("-").isdigit():
        return old == new
    return math.isclose(float(old), float(new), rel_tol=_RELATIVE, abs_tol=1e-12)


def _cells(table: str) -> list[Cells]:
    return list(csv.reader(io.StringIO(table))) if len(table) <= csv.field_size_limit() else _long_cells(table)


def _long_cells(table: str) -> list[Cells]:
    """A cell may be longer than the csv module takes, so only line order is left free."""
    return [[line] for line in table.split("\n")]


def _same_table(old: Sequence[Cells], new: Sequence[Cells], sql: str, engine: str | None) -> bool:
    if not old or len(old) != len(new) or list(old[0]) != list(new[0]):
        return False
    keys = _order_columns(sql, engine, old[0])
    if keys is None:
        return _same_rows(old, new)
    old_keys, new_keys = ([[cell for at, cell in enumerate(row) if at in keys] for row in rows] for rows in (old, new))
    return _same_rows(old_keys, new_keys) and _same_rows(sorted(old[1:], key=_rounded), sorted(new[1:], key=_rounded))


def _same_rows(old: Sequence[Cells], new: Sequence[Cells]) -> bool:
    return all(len(a) == len(b) and all(map(same_text, a, b)) for a, b in zip(old, new, strict=True))


def _rounded(row: Cells) -> tuple[list[str], Cells]:
    return [f"{float(cell):.6g}" if "." in cell and _NUMBER.fullmatch(cell) else cell for cell in row], row


def _order_columns(sql: str, engine: str | None, header: Cells) -> set[int] | None:
    """The result's columns that the query orders by. None if it orders by anything else, or cannot be read."""
    try:
        query = sqlglot.parse_one(sql, dialect=_DIALECTS.get(engine or ""))
    except (sqlglot.errors.SqlglotError, RecursionError):
        return None
    order = query.args.get("order")
    selected = [item.unalias() for item in query.selects] if isinstance(query, exp.Query) else []
    columns = set()
    for key in (ordered.this for ordered in order.expressions) if order else ():
        if key.is_int:
            columns.add(int(key.name) - 1)
        elif isinstance(key, exp.Column) and key.name in header:
            columns.add(list(header).index(key.name))
        elif key in selected and len(selected) == len(header):
            columns.add(selected.index(key))
        else:
            return None
    return columns
