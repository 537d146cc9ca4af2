"""`bench init`"""

import shlex
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import click

from bench.core.errors import InputError
from bench.core.userfiles import MAX_BYTES, validate
from bench.report.output import check_destination, deliver
from bench.report.wording import count, printable
from bench.settings import load_settings
from bench.suites.yours.draft import Draft, DraftTable, draft, is_unedited
from bench.suites.yours.options import Reading

_NAMED = 3


@click.command("init")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", required=True, type=click.Path(path_type=Path), metavar="SUITE.toml", help="The file to write.")
@click.option("--time-zone", metavar="ZONE", help="Of times that name none, such as UTC, Europe/Berlin or +01:00.")
@click.option("--date-order", type=click.Choice(["dmy", "mdy", "ymd"]), help="Of dates such as 01/02/2026.")
@click.option("--encoding", metavar="NAME", help="Of the CSV files, such as cp1252.  [default: utf-8]")
def command(folder: Path, out: Path, **flags: str | None) -> None:
    """Write a suite file for a folder of CSV and Parquet files, which are only read.

    If the files can be read in more than one way, it still writes the file, names the key to set, and exits 2.
    """
    reading = validate(Reading, {key: value for key, value in flags.items() if value is not None}, "Bad flag")
    check_destination(out)
    size = out.stat().st_size if out.is_file() else 0
    if size and (size > MAX_BYTES or not is_unedited(out.read_text(encoding="utf-8", errors="replace"))):
        raise InputError(f"{out} exists, and is not as `bench init` left it. Remove it, or choose another --out.")
    found = draft(folder, reading, load_settings().cache_dir / "datasets")
    text = found.text(out).encode()
    if len(text) > MAX_BYTES:
        raise InputError(f"The suite file would pass its limit of {MAX_BYTES // 1024} KiB. Give each table a folder.")
    deliver([text], out)
    for line in _findings(found):
        click.echo(textwrap.fill(printable(line), 120, subsequent_indent="      ", break_on_hyphens=False))
    if problems := [str(table.problem) for table in found.tables.values() if table.problem]:
        raise InputError("\n".join([f"{out} is written, but cannot run until this is settled.", *problems]))
    suite = shlex.quote(str(out))
    click.echo(f"\nWrote {out}. Check it, and add descriptions and units. Then:")
    click.echo(f"  bench tasks list --suite {suite}\n  bench run --suite {suite}")


def _findings(found: Draft) -> Iterator[str]:
    for name, table in found.tables.items():
        yield f"{name}: {', '.join(filter(None, [count(table.files, 'file'), table.summary]))}"
        yield from (f"  {line}" for line in (*_columns(table), *table.notes))
    unread = defaultdict(list)
    for path, reason in sorted(found.unread.items()):
        unread[reason].append(str(path))
    for reason, paths in unread.items():
        more = f" and {len(paths) - _NAMED:,} more" * (len(paths) > _NAMED)
        yield f"Not read ({reason}): {', '.join(paths[:_NAMED])}{more}"


def _columns(table: DraftTable) -> Iterator[str]:
    options = table.options
    if not options.columns:
        return
    about = ((name, [column.type or "number", column.unit]) for name, column in options.columns.items())
    yield "Columns: " + ", ".join(f"{name} ({', '.join(filter(None, words))})" for name, words in about)
    if not options.time_column:
        yield "Guessed that it has no time column (time_column)."
        return
    key = " and ".join(options.series_key or ())
    series = f"series are told apart by {key}" if key else "it is one series"
    yield f"Guessed that its time is in {options.time_column} (time_column), and that {series} (series_key)."
    for name, column in options.columns.items():
        if column.from_file:
            yield f"Files with the same header are one table, in which {name} holds the file's name."
