"""The class of a wrong result, from the rows and the query's own words. No model judges it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import islice, product
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import AwareDatetime

from bench.core.frozen import Frozen
from bench.core.protocol import EngineName
from bench.engines import ENGINES
from bench.scoring.result_match import Wanted, alignments, split
from bench.scoring.result_table import Cell, Cells, Gold, Submitted, parse_time, same
from bench.server.dialect import Dialect
from bench.server.language import QueryWords, own_language

FailureClass = Literal["validity", "schema", "temporal", "expression", "output", "unclassified"]
Fault = tuple[FailureClass, str]

_CASTS = {"timestamp", "timestamptz", "date", "cast", "(", "with", "time", "zone"}
_CASTS |= {name for spec in ENGINES.values() for name in spec.time_casts}


class Evidence(Frozen):
    """What a right query is bound to mention."""

    identifiers: tuple[str, ...]
    """The table and the columns that hold the readings."""
    series: tuple[tuple[str, ...], ...]
    """Each way to name the series: by their keys, or by their attributes."""
    start: AwareDatetime
    end: AwareDatetime
    zone: str = "UTC"
    filled_rows: tuple[int, ...] = ()
    """The gold rows whose bucket had no readings."""


@dataclass(frozen=True)
class _SqlWords:
    identifiers: set[str]
    literals: list[str]
    bounds: list[tuple[str, datetime]]
    """Each time that something is compared with, and the comparison."""

    def reads(self, identifier: str) -> bool:
        return identifier in self.identifiers

    def names(self, value: str) -> bool:
        return value.casefold() in "\n".join(self.literals)

    def covers(self, start: datetime, end: datetime, zone: str) -> bool:
        if not any(_time(literal) for literal in self.literals):
            return False
        zones = [UTC, ZoneInfo(zone)] if zone.casefold() in self.literals else [UTC]
        right: Counter[str] = Counter()
        for comparison, time in self.bounds:
            instants = [time] if time.tzinfo else [time.replace(tzinfo=each) for each in zones]
            if comparison == "<=":  # The last second or the last day is a common way to write an open end.
                fits = any(end - instant in (timedelta(days=1), timedelta(seconds=1)) for instant in instants)
            else:
                fits = {">=": start, "<": end}.get(comparison) in instants
            right[comparison[0]] += fits
        return 0 not in right.values()


def classify(gold: Gold, evidence: Evidence, query: str, given: Submitted, engine: EngineName | None = None) -> Fault:
    """The first fault that the evidence shows, for rows that do not match. `engine` is as in `QueryResult`."""
    language = own_language(engine) if engine in ENGINES else None
    words = language.read(query) if language else _read(query)
    return next(_faults(gold, evidence, words, given), ("unclassified", "the rows differ from the gold rows"))


def _faults(gold: Gold, evidence: Evidence, words: QueryWords | None, given: Submitted) -> Iterator[Fault]:
    keys, values = split(gold)
    yield from _shape_faults(gold, keys, values, given)
    series_found = any(key.column.key == "series" and _has_keys(key, given) for key in keys)
    if words:
        for identifier in evidence.identifiers:
            if not words.reads(identifier):
                yield "schema", f"the query does not read {identifier}"
        if not series_found and not any(all(map(words.names, way)) for way in evidence.series):
            yield "schema", "the query names other series"
    for key in keys:
        if key.column.key == "series" and not series_found and not gold.selective and _overlaps(key, given):
            yield "schema", "the rows are of other series"
        if key.column.key != "state" and _holds([each for each in keys if each is not key] + values, given):
            kind: FailureClass = "schema" if key.column.key == "series" else "temporal"
            yield kind, f"the right values are under the wrong {key.column.key}"
    if words and not words.covers(evidence.start, evidence.end, evidence.zone):
        yield "temporal", "the query covers another period"
    for key in keys:
        if key.column.key == "time" and not gold.selective and _overlaps(key, given) and not _has_keys(key, given):
            yield "temporal", "the rows are of other buckets"
    for alignment in islice(alignments(keys, given), 1):
        if evidence.filled_rows and _only_fill_differs(values, given, alignment.rows, evidence.filled_rows):
            yield "temporal", "empty buckets are filled in another way"
        yield "expression", "the right rows hold wrong values"
    if given.rows and not gold.selective and all(_has_keys(key, given) for key in keys):
        if len(given.rows) > len(gold.rows):
            yield "output", "there are several rows where one was asked for"
        else:
            yield "temporal", "some series lack buckets"


def _shape_faults(gold: Gold, keys: list[Wanted], values: list[Wanted], given: Submitted) -> Iterator[Fault]:
    wanted = keys + values
    if len(given.names) < len(wanted) and sum(_holds([each], given) for each in wanted) >= len(given.names) > 0:
        yield "output", "a column is missing"
    if gold.order != "any" and gold.selective and len(given.rows) != len(gold.rows):
        shared = min(len(given.rows), len(gold.rows))
        head = [Wanted(each.column, each.cells[:shared]) for each in wanted]
        if shared and _holds(head, Submitted(given.names, given.rows[:shared], given.durations)):
            yield "output", f"there are {len(given.rows)} rows, not {len(gold.rows)}"


def _holds(wanted: Sequence[Wanted], given: Submitted) -> bool:
    """Whether some columns hold these ones' rows, in any order."""
    if len(given.rows) != len(wanted[0].cells):
        return False

    def equal(columns: Sequence[Wanted], others: Sequence[Cells]) -> bool:
        rows = zip(_sorted_rows([each.cells for each in columns]), _sorted_rows(others), strict=True)
        return all(same(each.column, a, b) for pair in rows for each, a, b in zip(columns, *pair, strict=True))

    options = [[cells for _, cells in given.read_as(each.column) if equal([each], [cells])] for each in wanted]
    return any(equal(wanted, chosen) for chosen in islice(product(*options), 16))


def _sorted_rows(columns: Sequence[Cells]) -> list[tuple[Cell, ...]]:
    return sorted(zip(*columns, strict=True), key=lambda row: [(cell is not None, cell) for cell in row])


def _has_keys(key: Wanted, given: Submitted) -> bool:
    return any(set(cells) == set(key.cells) for _, cells in given.read_as(key.column))


def _overlaps(key: Wanted, given: Submitted) -> bool:
    """Whether some column is plainly meant as this key: it holds times, or some of the same names."""
    readings = [set(cells) - {None} for _, cells in given.read_as(key.column)]
    return any(cells if key.column.type == "time" else cells & set(key.cells) for cells in readings)


def _only_fill_differs(values: Sequence[Wanted], given: Submitted, rows: Sequence[int], filled: Sequence[int]) -> bool:
    measured = [(index, row) for index, row in enumerate(rows) if index not in filled]
    return all(
        any(
            all(same(value.column, value.cells[index], cells[row]) for index, row in measured)
            for _, cells in given.read_as(value.column)
        )
        for value in values
    )


def _time(literal: str) -> datetime | None:
    try:
        return parse_time(literal.upper()) if "-" in literal else None
    except ValueError:
        return None


def _read(query: str) -> _SqlWords | None:
    """The query's words, or None if it cannot be split into any. One reading serves every dialect."""
    from sqlglot import TokenError, TokenType, tokenize  # Only now, since every command imports the checks.

    try:
        tokens = tokenize(query, read=Dialect.sqlglot)
    except TokenError:
        return None
    literal_types = (TokenType.STRING, TokenType.NUMBER)
    texts = [token.text.casefold() for token in tokens]
    bounds = []
    comparison, between = None, False
    for index, (token, text) in enumerate(zip(tokens, texts, strict=True)):
        if token.token_type == TokenType.STRING:
            shifted = "interval" in texts[index + 1 : index + 6] and {"+", "-"} & set(texts[index + 1 : index + 5])
            if comparison and not shifted and (time := _time(text)):
                bounds.append((comparison, time))
            comparison = None
        elif text == "between" or (text == "and" and between):
            between = text == "between"
            comparison = ">=" if between else "<="
        elif text not in _CASTS:
            comparison = text if text in (">", ">=", "<", "<=") else None
    return _SqlWords(
        {text for token, text in zip(tokens, texts, strict=True) if token.token_type not in literal_types},
        [text for token, text in zip(tokens, texts, strict=True) if token.token_type in literal_types],
        bounds,
    )
