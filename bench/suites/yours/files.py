"""Finding the user's files, and opening them. Nothing here writes to one."""

import ast
import gzip
import json
import re
import unicodedata
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from bench.core.errors import InputError
from bench.suites.yours.options import MAX_FILES

SUFFIXES = (".csv", ".tsv", ".parquet", ".csv.gz", ".tsv.gz")

_MONTH = r"jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(tember)?|oct(ober)?|(nov|dec)(ember)?"
_YEAR, _PAIR = r"(19|20)\d\d", r"[0-3]\d"
_DAY_IN_NAME = re.compile(rf"(?<!\d)({_YEAR})[-_./]?(0[1-9]|1[0-2])[-_./]?({_PAIR})(?!\d)")
_DATED = re.compile(
    rf"(?<![\d])({_YEAR}([-_./]?[01]\d[-_./]?{_PAIR}([T_ -]?[0-2]\d([-_.:h]?[0-5]\d){{0,2}}Z?)?|[-_./]W?[0-5]\d)"
    rf"|[0-3]?\d[-_.][0-3]?\d[-_.]{_YEAR})(?!\d)"
    rf"|(?<![a-z\d])(({_PAIR}[-_ ]?)?({_MONTH})([-_ ]?\d{{2,4}})?|{_YEAR}(?=/))(?![a-z\d])"
    r"|\b(date|dt|year|month|day|hour)=[^/]*| \(\d+\)$|[-_ ]+copy$|(?<![a-z])part-\d+[^/]*$",
    re.I,
)
_PIECE = re.compile(r"((part|chunk|log|data|export|file|page|batch|day|week)[-_ ]?)?\d*", re.I)


class Unsettled(InputError):
    """The files can be read in more than one way, or in none, and a key of the suite file settles it."""

    def __init__(self, message: str, *keys: str) -> None:
        super().__init__(message)
        self.keys = keys
        """Each as a line of TOML that the table could have."""


def unsettled(place: str, problem: str, table: str, key: str, otherwise: str = "") -> Unsettled:
    advice = f"Set {key} under [tables.{table}] in the suite file{otherwise and ', '}{otherwise}."
    return Unsettled(f"{place}: {problem}. {advice}", key)


def missing_key(cell: str) -> str:
    """The key that makes a cell, quoted as a message shows it, stand for no value."""
    text = ast.literal_eval(cell)
    return f"missing = [{json.dumps(text, ensure_ascii=not text.isprintable())}]"


def shown(path: Path) -> str:
    return str(path) if str(path).isprintable() else repr(str(path))


def is_hidden(path: Path) -> bool:
    """As are the lock files and resource forks that editors and archivers leave beside data."""
    return any(part.startswith((".", "~$", "__MACOSX")) and part != ".." for part in path.parts)


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".pq")


def matching(folder: Path, patterns: Sequence[str], table: str) -> list[Path]:
    """In the order of their names, each once."""
    found: set[Path] = set()
    for pattern in patterns:
        try:
            paths = [file for file in folder.glob(pattern) if not is_hidden(file.relative_to(folder))]
        except (ValueError, NotImplementedError):
            raise InputError(f"tables.{table}.files: {pattern!r} is not a pattern relative to {folder}.") from None
        if not (files := list(filter(Path.is_file, paths))):
            raise InputError(f"tables.{table}.files: no file in {folder} matches {pattern!r}.")
        found.update(files)
    check_count(len(found), f"Table {table}")
    return sorted(found)


def check_count(files: int, owner: str) -> None:
    if files > MAX_FILES:
        raise InputError(f"{owner} has more than {MAX_FILES:,} files, which is the limit.")


def day_in_name(relative: Path) -> str:
    """As in 2026-01-31, or else empty."""
    days = [f"{year}-{month}-{day}" for year, _, month, day in _DAY_IN_NAME.findall(relative.as_posix())]
    return "".join(days[-1:])


def label_of(relative: Path) -> str:
    """A file's path without its suffix and dates: what the daily files of one source share."""
    stem = re.sub(r"\.\w+(\.gz)?$", "", unicodedata.normalize("NFC", relative.as_posix()), flags=re.I)
    parts = (re.sub(r"([-_ .])[-_ .]+", r"\1", part).strip("-_ .") for part in _DATED.sub("", stem).split("/"))
    return "/".join(filter(None, parts))


def short_labels(relatives: Sequence[Path]) -> list[str]:
    """The last or else the first part of each label, if that tells them apart."""
    labels = [label_of(path) or "unnamed" for path in relatives]
    for end in (-1, 0):
        short = [label.split("/")[end] for label in labels]
        if len(set(short)) == len(set(labels)):
            return short
    return labels


def are_pieces(labels: Sequence[str]) -> bool:
    """Whether names such as log_001 and log_002 say no more than that a series was cut up."""
    return all(map(_PIECE.fullmatch, labels))


@contextmanager
def opened(path: Path, encoding: str, table: str) -> Iterator[TextIO]:
    """As text, with every kind of line end as a line feed."""

    def text(errors: str) -> TextIO:
        codec = "utf-8-sig" if encoding.lower() in ("utf-8", "utf8") else encoding
        if path.suffix.lower() == ".gz":
            return gzip.open(path, "rt", encoding=codec, errors=errors)
        return path.open(encoding=codec, errors=errors)

    try:
        with text("strict") as file:
            yield file
    except UnicodeDecodeError:
        with text("replace") as file:
            line = next((number for number, line in enumerate(file, 1) if "\ufffd" in line), 1)
        raise not_text(path, line, encoding, table) from None
    except UnicodeError:
        raise not_text(path, 1, encoding, table) from None
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{shown(path)} is not a whole gzip file: {error}.") from None


def not_text(path: Path, line: int, encoding: str, table: str) -> Unsettled:
    other = "or whichever it is, such as utf-16. `bench init --encoding NAME` sets it for all tables"
    return unsettled(f"{shown(path)}, line {line}", f"this is not {encoding} text", table, 'encoding = "cp1252"', other)
