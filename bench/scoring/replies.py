"""Whether two runs of a tool call gave the same reply, but for unspecified row order and the last digits of floats."""

import csv
import io
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import sqlglot
from sqlglot import exp

from bench.core.protocol import QueryResult
from bench.engines import engines_of
from bench.server.dialect import Dialect, dialect_of
from bench.server.hints import hints_of

Match = Literal["same", "undecided", "different"]
"""`undecided`: the replies differ only in rows that a limit picked from an order which the query left open."""

_NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:e[+-]?\d+)?)")
_DATA_FILE = re.compile(r"[\da-f-]+\.parquet")
"""An error may quote a plan, and so the files that it would have read. Each load names them anew."""
_RELATIVE = 2e-9  # Replies print 10 significant digits, and the last may round either way.

Cells = Sequence[str]


def compare_replies(old: str, new: str, sql: str | None = None, engine: str | None = None) -> Match:
    """`sql` is the agent's query, if the call ran one. Any other tool must keep its order."""
    if _same_text(old, new):
        return "same"
    if sql is None:
        return "different"
    (old_table, _, old_notes), (new_table, _, new_notes) = old.partition("\n\n"), new.partition("\n\n")
    cut = "[cut" in old_notes and "[cut" in new_notes
    if old_notes != new_notes and not cut:
        return "different"
    csv.field_size_limit(max(csv.field_size_limit(), len(old), len(new)))
    old_rows, new_rows = (list(csv.reader(io.StringIO(table, newline=""))) for table in (old_table, new_table))
    return _compare_tables(old_rows, new_rows, sql, engine, cut=cut)


def same_error(old: str, new: str, engine: str | None) -> bool:
    """But for its data files' names, and for which of several equally near names the engine guesses was meant."""
    old, new = (_DATA_FILE.sub("(a file)", error) for error in (old, new))
    if engine and engine in engines_of("sql"):
        old, new = (re.sub(hints_of(engine).own_guess, " (a guess)", error) for error in (old, new))
    return _same_text(old, new)


def compare_results(old: QueryResult, new: QueryResult, sql: str, engine: str | None) -> Match:
    if old.error is not None and new.error is not None:
        return "same" if same_error(old.error, new.error, engine) else "different"
    if (old.error, old.cut) != (new.error, new.cut):
        return "different"
    old_rows, new_rows = ([each.columns, *([str(cell) for cell in row] for row in each.rows)] for each in (old, new))
    return _compare_tables(old_rows, new_rows, sql, engine, cut=old.cut)


def _compare_tables(old: Sequence[Cells], new: Sequence[Cells], sql: str, engine: str | None, *, cut: bool) -> Match:
    if not old or not new or old[0] != new[0] or (len(old) != len(new) and not cut):
        return "different"
    if len(old) == len(new) and _same_rows(old, new):
        return "same"
    order = _read_order(sql, engine, old[0])
    if order is None:
        return "different"
    shared = min(len(old), len(new))  # A cut by bytes keeps more rows when they are shorter.
    old, new = old[1:shared], new[1:shared]
    keys, new_keys = ([[cell for at, cell in enumerate(row) if at in order.columns] for row in t] for t in (old, new))
    if not _same_rows(keys, new_keys):
        return "different"
    if _same_in_any_order(old, new):
        return "same"
    settled = keys.index(keys[-1])  # The rows before those that tie with the last.
    picked = cut or order.limit == len(old)
    return "undecided" if picked and _same_in_any_order(old[:settled], new[:settled]) else "different"


def _same_text(old: str, new: str) -> bool:
    if old == new:
        return True
    olds, news = _NUMBER.split(old), _NUMBER.split(new)
    return olds[::2] == news[::2] and all(map(_same_number, olds[1::2], news[1::2]))


def _same_number(old: str, new: str) -> bool:
    if old.lstrip("-").isdigit() and new.lstrip("-").isdigit():
        return old == new
    return math.isclose(float(old), float(new), rel_tol=_RELATIVE, abs_tol=1e-12)


def _same_rows(old: Sequence[Cells], new: Sequence[Cells]) -> bool:
    return all(len(a) == len(b) and all(map(_same_text, a, b)) for a, b in zip(old, new, strict=True))


def _same_in_any_order(old: Sequence[Cells], new: Sequence[Cells]) -> bool:
    def rounded(row: Cells) -> tuple[list[str], Cells]:
        return [f"{float(cell):.6g}" if _NUMBER.fullmatch(cell) else cell for cell in row], row

    return _same_rows(sorted(old, key=rounded), sorted(new, key=rounded))


@dataclass(frozen=True)
class _Order:
    columns: frozenset[int]
    limit: int | None


def _read_order(sql: str, engine: str | None, header: Cells) -> _Order | None:
    """None if the query orders by something that its result does not show, or cannot be read."""
    dialect = dialect_of(engine) if engine and engine in engines_of("sql") else Dialect()
    try:
        query = sqlglot.parse_one(sql, dialect=dialect.sqlglot)
    except (sqlglot.errors.SqlglotError, RecursionError):
        return None
    order, limit = query.args.get("order"), query.args.get("limit")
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
    rows = limit.expression if limit else None
    return _Order(frozenset(columns), int(rows.name) if rows is not None and rows.is_int else None)
