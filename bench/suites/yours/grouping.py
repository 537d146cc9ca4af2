"""Which files of a folder make one table."""

import glob
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from os.path import commonpath, commonprefix
from pathlib import Path

from bench.core.errors import InputError
from bench.suites.yours.files import SUFFIXES, Unsettled, are_pieces, check_count, is_hidden, label_of, shown
from bench.suites.yours.layout import Layout, check_width, folded, layout_of
from bench.suites.yours.names import free_name
from bench.suites.yours.options import MAX_TABLES, Reading


@dataclass
class Grouping:
    tables: dict[str, list[Path]] = field(default_factory=dict)
    """Like all paths here, relative to the folder."""
    unread: dict[Path, str] = field(default_factory=dict)
    """With the reason."""


def group(folder: Path, reading: Reading) -> Grouping:
    """Files go together if they have the same headers and units, or if their names differ only in a date."""
    grouping, layouts = Grouping(), {}
    for path in _data_files(folder, grouping.unread):
        try:
            layout = layout_of(folder / path, reading, "")
        except Unsettled:  # Reading its table will say what to set.
            layout = Layout(folder / path, headers=("",))
        if not layout.headers:
            grouping.unread[path] = "empty"
        elif "question" in map(folded, layout.headers) and "question" in path.name.lower():
            grouping.unread[path] = "questions, for the key file under [questions]"
        else:
            layouts[path] = layout
    if not layouts:
        raise InputError(f"{shown(folder)} has no CSV or Parquet file with anything in it.")

    by_label: dict[object, list[Path]] = {}
    for path, layout in layouts.items():
        known = by_label.get(label_of(path))
        is_alike = not known or _overlap(layouts[known[0]], layout)
        by_label.setdefault(label_of(path) if is_alike else (label_of(path), layout.headers), []).append(path)
    by_header: dict[object, list[Path]] = {}
    for paths in by_label.values():
        first = layouts[paths[0]]
        # Files whose headers are not known yet go together only if their names differ in no more than numbers.
        stem = re.sub(r"\d+", "", label_of(paths[0])) if first.headers == ("",) else ""
        by_header.setdefault((frozenset(map(folded, first.headers)), first.units, stem), []).extend(paths)
    if len(by_header) > MAX_TABLES:
        raise InputError(f"{shown(folder)} holds {len(by_header):,} tables; the limit is {MAX_TABLES}.")
    check_width([layouts[path] for path in paths] for paths in by_header.values())
    for paths in by_header.values():
        grouping.tables[free_name(_title(paths, folder), "data", grouping.tables)] = sorted(paths)
    return grouping


def _data_files(folder: Path, unread: dict[Path, str]) -> list[Path]:
    found = []
    for file in folder.rglob("*"):
        if is_hidden(path := file.relative_to(folder)):
            continue
        if file.is_file() and file.name.lower().endswith(SUFFIXES):
            found.append(path)
            check_count(len(found), shown(folder))
        elif file.is_symlink() or not file.is_dir():
            unread[path] = "a link to a folder" if file.is_dir() else "not named as CSV or Parquet"
    return sorted(found)


def _overlap(a: Layout, b: Layout) -> bool:
    """A logger may gain or lose a channel from one day to the next."""
    ours, theirs = (set(map(folded, layout.headers)) for layout in (a, b))
    return ("",) in (a.headers, b.headers) or 2 * len(ours & theirs) > max(len(ours), len(theirs))


def _title(paths: Sequence[Path], folder: Path) -> str:
    """What the files' names share, or else their folder's."""
    labels = sorted({label_of(path) for path in paths})
    stems = sorted({label.rpartition("/")[2] for label in labels})
    shared = stems[0] if len(stems) == 1 else re.sub(r"[^-_ .]*$", "", commonprefix(stems))  # noqa: RUF071
    if re.search(r"[^\W\d_]", shared) and (len(stems) == 1 or not are_pieces(stems)):
        return shared
    return (
        label_of(Path(f"{commonpath([path.parent for path in paths])}/.csv")).rpartition("/")[2]
        or folder.resolve().name
    )


def patterns_for(paths: Sequence[Path], folder: Path) -> list[str]:
    """The shortest list that matches these files and no other, and so takes in tomorrow's file too."""
    exact = [glob.escape(path.as_posix()) for path in paths]
    choices = (
        [re.sub(r"\d[\d_.-]*\d(?=[^]]*$)|\d(?=[^]]*$)", "*", each) for each in exact],
        [re.sub(r"[^/]*?(\.\w+(\.gz)?)$", r"*\1", each) for each in exact],
        ["*/" * each.count("/") + re.sub(r".*?(\.\w+(\.gz)?)$", r"*\1", each) for each in exact],
    )
    for patterns in sorted((sorted({re.sub(r"\*+", "*", each) for each in choice}) for choice in choices), key=len):
        matched = (file.relative_to(folder) for pattern in patterns for file in folder.glob(pattern))
        if (len(paths) > 1 or label_of(paths[0]) != paths[0].with_suffix("").as_posix()) and {
            path for path in matched if not is_hidden(path)
        } == set(paths):
            return patterns
    return exact
