"""Listings that are read a page at a time."""

import sys
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace

from bench.server.formatting import byte_cap, cut_text, format_rows, row_cap
from bench.server.toolkit import Rows, ToolFailure, ToolOptions

OFFSET_SCHEMA = {"type": "integer", "description": "Rows to skip."}

Render = Callable[[slice, list[str], ToolOptions], str]
"""Writes these rows of a listing, and then these notes. The options that it is given cut nothing."""


def paged(render: Render, total: int, options: ToolOptions, offset: int, limit: int | None = None) -> str:
    """As many whole rows as are wanted and fit, and the offset of the next."""
    if offset >= max(total, 1):
        raise ToolFailure(f"The offset is past the end: the whole result has {total} rows.")
    wanted = min(total, offset + (limit or total))
    uncut = with_room(replace(options, without=options.without | {"result-caps"}), sys.maxsize)

    def text(end: int) -> str:
        onward = f"offset {end} gives the next"
        if end < wanted:
            notes = [f"[cut: only rows {offset + 1} to {end} of {total} fit; {onward}]"]
        else:
            notes = [f"The whole result has {total} rows; {onward}."] if end < total else []
        return render(slice(offset, end), notes, uncut)

    last = min(wanted, offset + row_cap(options))
    if len((whole := text(last)).encode()) <= byte_cap(options):
        return whole
    fitting = bisect_right(range(offset + 1, last), byte_cap(options), key=lambda end: len(text(end).encode()))
    return cut_text(text(min(last, offset + max(fitting, 1))), options)


def paged_rows(rows: Rows, notes: Sequence[str], options: ToolOptions, offset: int) -> str:
    def render(part: slice, more: list[str], uncut: ToolOptions) -> str:
        return format_rows(Rows(rows.columns, rows.rows[part]), uncut, [*notes, *more])

    return paged(render, len(rows.rows), options, offset)


def with_room(options: ToolOptions, room: int) -> ToolOptions:
    """The same options, for a reply of this many bytes."""
    return replace(options, limits=options.limits.model_copy(update={"reply_bytes": room, "ceiling_bytes": room}))
