"""Headings, paragraphs, lists and tables, laid out for a terminal or in Markdown."""

import shutil
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass

from bench.report.tables import Table
from bench.report.text import WIDTH, escape_markdown, markdown_grid, terminal_table
from bench.report.wording import printable


@dataclass(frozen=True)
class Heading:
    text: str


Part = Heading | Table | str | list[str]


def lay_out(parts: Iterable[Part], *, markdown: bool) -> str:
    return "\n\n".join(map(_markdown if markdown else _terminal, filter(None, parts)))


def shorten(text: str, length: int = 160) -> str:
    return text if len(text) <= length else f"{text[: length - 3]}..."


def _markdown(part: Part) -> str:
    match part:
        case Heading():
            return f"## {escape_markdown(part.text)}"
        case Table():
            return (
                lay_out([part.title], markdown=True)
                + f"\n\n{markdown_grid(part)}\n\n{_markdown(part.caption)}".rstrip()
            )
        case list():
            return "\n".join(f"- {escape_markdown(item)}" for item in part)
    return escape_markdown(part)


def _terminal(part: Part) -> str:
    match part:
        case Heading():
            return _wrap(f"== {part.text}", "   ")
        case Table():
            return terminal_table(part)
        case list():
            return "\n".join(_wrap(f"- {item}", "  ") for item in part)
    return _wrap(part)


def _wrap(text: str, indent: str = "") -> str:
    width = min(shutil.get_terminal_size((WIDTH, 0)).columns, WIDTH)
    return textwrap.fill(
        printable(text), width, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False
    )
