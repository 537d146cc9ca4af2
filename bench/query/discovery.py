"""The tool call that answers a `Find` in a given arm."""

import csv
import io
import json
import operator
import re
from collections.abc import Callable, Iterable, Sequence
from functools import reduce

from bench.core.arm import ArmInfo
from bench.core.catalog import Catalog, Table
from bench.query.calls import Call, query_call, takes_python_alone
from bench.query.form import Find, Query, col, table
from bench.query.resolve import resolve
from bench.query.rows import UnreadableReply, read_rows
from bench.query.script import Row

_DICTIONARY_SEARCH = """\
import csv, os, pathlib, sys
sections = pathlib.Path(os.environ["DATA_DIR"], "dictionary.md").read_text().split("\\n## ")[1:]
found = [s.splitlines()[:2] for s in sections if all(w.lower() in s.splitlines()[1].lower() for w in {words!r})]
csv.writer(sys.stdout, lineterminator="\\n").writerows([("table", "description"), *found])"""


def find_call(find: Find, arm: ArmInfo, catalog: Catalog) -> tuple[Call, Callable[[str], list[Row]]]:
    """The call, and how to read its reply."""
    if find.within and arm.toolset == "timeseries":
        call = Call("find_series", {"query": " ".join(find.words), "table": find.within, "limit": arm.limits.rows})
        return call, lambda text: _rows_found(text, find, catalog)
    if find.within:
        return query_call(row_search(find.words, catalog.table(find.within)), arm, catalog)
    if takes_python_alone(arm):
        call = Call("run_python", {"code": _DICTIONARY_SEARCH.format(words=find.words)})
    elif arm.toolset:
        call = Call("list_tables", {"query": " ".join(find.words)})
    else:
        raise UnreadableReply("this arm has no known way to list its tables")
    return call, lambda text: tables_found(find.words, _listed(text))


def row_search(words: Sequence[str], within: Table) -> Query:
    texts = list(map(col, _searched(within)))
    mentions = (reduce(operator.or_, (text.contains(word) for text in texts)) for word in words)
    return table(within.name).where(*mentions).order(within.columns[0].name)


def tables_found(words: Sequence[str], described: Iterable[tuple[str, str]]) -> list[Row]:
    return [
        {"table": name, "description": about}
        for name, about in described
        if all(word.lower() in about.lower() for word in words)
    ]


def _searched(within: Table) -> list[str]:
    name, *others = within.columns
    return [name.name, *(column.name for column in others if column.holds_metadata)]


def _rows_found(text: str, find: Find, catalog: Catalog) -> list[Row]:
    """Those rows of a `find_series` reply that `row_search` gives too, in its order."""
    within = catalog.table(find.within or "")
    title, _, listing = text.partition("\n")
    if not title.endswith(":") or "\nThese match " in listing:
        return []
    records, notes = _whole(listing)
    shared = re.search(r"^Every row: (.*)", notes, re.MULTILINE)
    names = "|".join(column.name for column in within.columns)
    cells = re.split(rf"(?:^|, )({names})=", shared[1])[1:] if shared else []
    constants = dict(zip(cells[::2], cells[1::2], strict=True))
    is_text = resolve(row_search(find.words, within), catalog).is_text
    rows = read_rows(json.dumps([record | constants for record in records]), is_text)

    def holds(row: Row, word: str) -> bool:
        return any(word.lower() in (row[name] or "").lower() for name in _searched(within))

    found = (row for row in rows if all(holds(row, word) for word in find.words))
    return sorted(found, key=operator.itemgetter(within.columns[0].name))


def _listed(text: str) -> list[tuple[str, str]]:
    return [(record["table"], record.get("description") or "") for record in _whole(text)[0]]


def _whole(text: str) -> tuple[list[dict[str, str]], str]:
    """A listing's rows, and its notes."""
    rows, _, notes = text.partition("\n\n")
    if "gives the next" in notes:
        raise UnreadableReply("the search found more than one reply holds")
    return list(csv.DictReader(io.StringIO(rows))), notes
