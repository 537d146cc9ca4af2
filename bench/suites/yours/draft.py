"""A first suite file for a folder: what was found in it, written down for the user to edit."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bench.core.errors import InputError
from bench.core.frozen import digest
from bench.suites.yours.files import Unsettled
from bench.suites.yours.grouping import group, patterns_for
from bench.suites.yours.options import Reading, TableOptions
from bench.suites.yours.questions.options import STARTER
from bench.suites.yours.stage import staged
from bench.suites.yours.table import NoRows, TableReader, layouts_of

_OPENING = """\
# Your tables, and the questions to ask of them. docs/your-tables.md lists every key.
# Agents see each description and unit. Delete a column's line to keep that column from them.
"""
_SEAL = "\n# Until this file is edited, `bench init` may replace it ({}).\n"


@dataclass
class DraftTable:
    options: TableOptions
    files: int
    summary: str = ""
    notes: list[str] = field(default_factory=list)
    problem: InputError | None = None


@dataclass(frozen=True)
class Draft:
    folder: Path
    reading: Reading
    tables: Mapping[str, DraftTable]
    unread: Mapping[Path, str]

    def text(self, out: Path) -> str:
        folder = (
            self.folder if self.folder.is_absolute() else os.path.relpath(self.folder.resolve(), out.resolve().parent)
        )
        top = {"format": 1, "kind": "yours", "seed": 1, "folder": Path(folder).as_posix()}
        lines = [*_pairs(top | self.reading.model_dump(exclude_defaults=True)), ""]
        for name, table in self.tables.items():
            lines += _table_lines(name, table)
        body = _OPENING + "\n".join([*lines, STARTER])
        return body + _SEAL.format(digest(body)[:8])


def is_unedited(text: str) -> bool:
    body = text[: -len(_SEAL.format(8 * " "))]
    return text == body + _SEAL.format(digest(body)[:8])


def draft(folder: Path, reading: Reading, scratch: Path) -> Draft:
    """Reads every row, so that whatever needs settling is met now."""
    grouping = group(folder, reading)
    scratch.mkdir(parents=True, exist_ok=True)
    tables, unread = {}, dict(grouping.unread)
    for name, paths in grouping.tables.items():
        options = TableOptions(files=tuple(patterns_for(paths, folder)), **reading.model_dump())
        table, reader = DraftTable(options, len(paths)), None
        with staged(name, options, scratch) as stage:
            try:
                reader = TableReader(stage, folder, layouts_of([folder / path for path in paths], name, options))
                reader.survey()
                reader.convert()
                table.summary = reader.summary()
            except NoRows:
                unread |= dict.fromkeys(paths, "no rows under the header")
                continue
            except InputError as problem:
                table.problem = problem
        table.options = reader.settled() if reader else options
        table.notes = [*stage.found, *stage.remarks]
        tables[name] = table
    if not tables:
        raise InputError(f"No file in {folder} has rows under its header.")
    return Draft(folder, reading, tables, unread)


def _table_lines(name: str, table: DraftTable) -> Iterator[str]:
    options = table.options
    yield f"[tables.{name}]"
    yield from _pairs(
        options.model_dump(include={"files", "description", "time_column", "series_key"}, exclude_none=True)
    )
    if isinstance(table.problem, Unsettled):
        yield from (f"# {key}" for key in table.problem.keys)
    yield ""
    if options.columns:
        yield f"[tables.{name}.columns]"
        for column, given in options.columns.items():
            room = {"description": given.description} | (
                {"unit": given.unit} if given.type in ("float", "int", None) else {}
            )
            keys = given.model_dump(exclude_defaults=True, exclude={"description"}) | dict(reversed(room.items()))
            yield f"{column} = {{ {', '.join(_pairs(keys))} }}"
        yield ""


def _pairs(keys: Mapping[str, object]) -> Iterator[str]:
    """JSON's texts, numbers and lists are TOML's too, once no character in them is a control."""
    for key, value in keys.items():
        text = json.dumps(value, ensure_ascii=False, indent=4 if len(repr(value)) > 110 else None)
        yield f"{key} = " + re.sub("[\x7f-\x9f]", lambda match: f"\\u{ord(match[0]):04x}", text)
