"""Text for a terminal or in Markdown. The report is kept short in the one, and has every table in the other."""

import re
import shutil
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from tabulate import tabulate

from bench.report import effort_tables, tables, wording
from bench.report.models import model_tables
from bench.report.opening import Lead, opening, scope
from bench.report.records import Report
from bench.report.tables import Table

TextFormat = Literal["table", "markdown"]

WIDTH = 120
_NARROWEST = 60
_TERMINAL_FAILURES = 10
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$#@]|:(?=//)|(?<=www)\.", re.IGNORECASE)


@dataclass(frozen=True)
class Heading:
    text: str


Part = Heading | Table | str | list[str]
"""Text is a paragraph, and a list has bullets."""


def render(report: Report, format: TextFormat = "table", width: int | None = None, first: Iterable[Table] = ()) -> str:
    """The text, with no line end after its last line. `first` are further tables, which follow the opening."""
    parts: list[Part] = [
        *_opening_parts(opening(report), report.caveats),
        scope(report),
        *first,
        *(table for table in all_tables(report, everything=format == "markdown") if table.rows),
        [*tables.remarks(report), *([tables.COMPARISON_KEY] if tables.shown_comparisons(report) else [])],
    ]
    return lay_out(parts, format, width)


def render_opening(leads: Iterable[Lead], caveats: Sequence[str], format: TextFormat, width: int | None = None) -> str:
    return lay_out(_opening_parts(leads, caveats), format, width)


def _opening_parts(leads: Iterable[Lead], caveats: Sequence[str]) -> list[Part]:
    return [*(part for lead in leads for part in (lead.sentence, lead.table) if part), list(caveats)]


def lay_out(parts: Iterable[Part], format: TextFormat, width: int | None = None) -> str:
    """Empty parts are left out. `width` is by default the terminal's, up to `WIDTH`."""
    markdown, line = format == "markdown", width or _terminal_width()

    def paragraph(text: str, indent: str = "") -> str:
        return escape_markdown(text) if markdown else _wrap(text, line, indent)

    def block(part: Part) -> str:
        match part:
            case Heading():
                return f"## {paragraph(part.text)}" if markdown else paragraph(f"== {part.text}", "   ")
            case Table():
                return markdown_table(part) if markdown else terminal_table(part, line)
            case list():
                return "\n".join(paragraph(f"- {item}", "  ") for item in part)
        return paragraph(part)

    return "\n\n".join(map(block, filter(None, parts)))


def all_tables(report: Report, *, everything: bool) -> Iterator[Table]:
    """Those that follow the opening. Some have no rows."""
    yield tables.variants_table(report)
    yield from model_tables(report, intervals=everything)
    for agent, arms in report.arms_by_agent().items():
        queries = any(arm.executed for arm in arms)
        yield tables.arms_table(agent, arms, intervals=everything)
        yield tables.rates_table(agent, arms)
        yield tables.dialect_table(report, agent)
        yield effort_tables.budget_table(report, agent)
        for breakdown in report.breakdowns:
            if everything or breakdown.by in (("family", "tier", "intent") if queries else ("family",)):
                yield tables.breakdown_table(report, breakdown, agent)
        yield tables.failures_table(agent, arms, None if everything else _TERMINAL_FAILURES)
        yield effort_tables.errors_table(report, agent, everything=everything)
        if everything or not report.is_scripted(agent):
            yield effort_tables.tools_table(report, agent)
            yield effort_tables.features_table(report, agent)
            yield effort_tables.options_table(report, agent)
    comparisons = tables.shown_comparisons(report)
    yield from (tables.comparison_table(each, intervals=everything) for each in comparisons)
    gaps = [each for each in comparisons if everything or each.kind not in ("engine", "tools")]
    yield from (effort_tables.gap_table(gaps, agent) for agent in dict.fromkeys(each.agent for each in gaps))
    for agent in report.arms_by_agent():
        yield from effort_tables.part_tables(report, agent, ("arms", "ablation") if everything else ())
    yield tables.spend_table(report)
    yield from tables.judging_tables(report)
    yield tables.published_table(report)
    yield tables.skipped_table(report)
    if everything:
        yield from map(tables.provenance_table, report.provenance)


def _alignment(table: Table, columns: Sequence[int]) -> list[str]:
    return ["left" if column < table.text_columns else "right" for column in columns]


def _terminal_width() -> int:
    return min(max(shutil.get_terminal_size((WIDTH, 0)).columns, _NARROWEST), WIDTH)


def _wrap(text: str, width: int, indent: str = "", *, cell: bool = False) -> str:
    """Outside a table's cell a long word stays whole, so that a path can be copied."""
    return textwrap.fill(
        wording.printable(text), width, subsequent_indent=indent, break_on_hyphens=False, break_long_words=cell
    )


def terminal_table(table: Table, width: int | None = None) -> str:
    """A table that is too wide goes on below, with its first columns repeated."""
    width = width or _terminal_width()
    labels = list(range(table.text_columns))
    parts = [labels]
    for column in range(table.text_columns, len(table.headers)):
        if parts[-1] != labels and _width(_grid(table, [*parts[-1], column], width)) > width:
            parts.append(labels)
        parts[-1] = [*parts[-1], column]
    grids = "\n\n".join(_grid(table, part, width) for part in parts)
    return "\n".join(filter(None, [_wrap(table.title, width), grids, _wrap(table.caption, width)]))


def _grid(table: Table, columns: Sequence[int], line: int) -> str:
    longest = [max(len(row[column]) for row in table.rows) for column in range(table.text_columns)]
    free = line - 2 * table.text_columns - 14 * (len(table.headers) > table.text_columns)
    room = next((room for room in range(60, 5, -1) if sum(min(each, room) for each in longest) <= free), 5)
    cells = [[_wrap(row[column], room, cell=True) for column in columns] for row in table.rows]
    widths = [max(_width(row[index]) for row in cells) for index in range(len(columns))]
    headers = [_wrap(table.headers[column], max(width, 5)) for column, width in zip(columns, widths, strict=True)]
    # Headers go in as a row, because tabulate pads real ones by two further columns each.
    rule = ["-" * max(width, _width(header)) for width, header in zip(widths, headers, strict=True)]
    return tabulate(
        [headers, rule, *cells], tablefmt="plain", colalign=_alignment(table, columns), disable_numparse=True
    )


def _width(text: str) -> int:
    return max(map(len, text.splitlines()), default=0)


def escape_markdown(text: str) -> str:
    """Text that stays text in a paragraph or a table cell, with no markup, HTML or link."""
    return _MARKUP.sub(r"\\\g<0>", wording.printable(text))


def markdown_grid(table: Table) -> str:
    """The cells alone, with no title or caption."""
    headers, *rows = ([escape_markdown(cell) for cell in row] for row in (table.headers, *table.rows))
    alignment = _alignment(table, range(len(headers)))
    return tabulate(rows, headers, tablefmt="pipe", colalign=alignment, disable_numparse=True)


def markdown_table(table: Table) -> str:
    parts = [
        table.title and f"### {escape_markdown(table.title)}",
        markdown_grid(table),
        escape_markdown(table.caption),
    ]
    return "\n\n".join(filter(None, parts))
