"""The check that every engine's SQL passes first: it must begin as a read.

Only the opening words are read here, where no string can stand. What follows them is for the engine's parser to judge.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from bench.server.toolkit import QueryFailure

READ_ONLY = "The database is read-only. Send one statement that only reads, such as SELECT, WITH or EXPLAIN."

_QUERY_WORDS = {"select", "with", "values", "table", "from", "pivot", "unpivot", "pivot_wider", "pivot_longer"}
_LOOKUP_WORDS = {"describe", "desc", "show", "summarize"}
_EXPLAIN_WORDS = {"analyze", "analyse", "verbose", "format"}

# A quoted word may be the value of one of EXPLAIN's options. It is too plain for engines to disagree on where it ends.
_TOKEN = re.compile(r"""(?P<blank>[\s\u200b-\u200d\u2060\ufeff]+)|(?:[eE]?'\w*'|"\w*"|[A-Za-z0-9_]+)|.""", re.DOTALL)
_COMMENT_MARK = re.compile(r"/\*|\*/")


@dataclass(frozen=True)
class Opening:
    word: str
    explained: int | None
    """For an EXPLAIN, where the explained statement starts. `word` is then that statement's."""


@dataclass(frozen=True)
class Comments:
    """How an engine reads comments. The guard must read them alike, or a write could hide in one. Blocks nest."""

    line: str = r"--[^\r\n]*"
    """The pattern of a comment that does not nest, such as one that runs to the end of its line."""
    code: tuple[str, ...] = ()
    """What looks like the start of a block comment, but begins code."""


STANDARD_COMMENTS = Comments()


def read_opening(sql: str, *, comments: Comments = STANDARD_COMMENTS, also: Collection[str] = ()) -> Opening:
    """Raises `QueryFailure` unless the statement begins as a read. `also` holds an engine's own opening words."""
    if "\0" in sql:
        raise QueryFailure("The statement holds a NUL character.")
    rest = tokens(sql, comments)
    _, word = _first(rest, but=";")
    explained = None
    if word == "explain":
        explained, word = _after_options(rest)
    if word == "(":
        _, word = _first(rest, but="(")
    if word not in {*_QUERY_WORDS, *_LOOKUP_WORDS, *also}:
        named = f"{word.upper()[:30]} is not accepted here. " if word.isidentifier() else ""
        raise QueryFailure(named + READ_ONLY)
    return Opening(word, explained)


def names(*patterns: str) -> re.Pattern[str]:
    """Matches any of these whole words, and the Unicode escapes (U&"...") that could spell one."""
    return re.compile(rf'(?<![a-z_])(?:{"|".join(patterns)})\b|u&"', re.IGNORECASE | re.ASCII)


def unavailable(name: str) -> QueryFailure:
    return QueryFailure(f"{name[:63]} is not available here: a query may only read the benchmark's tables.")


def _first(tokens: Iterator[tuple[int, str]], but: str | None = None) -> tuple[int, str]:
    return next((token for token in tokens if token[1] != but), (0, ""))


def _after_options(tokens: Iterator[tuple[int, str]]) -> tuple[int, str]:
    """Where the statement after EXPLAIN starts, and its first word."""
    start, word = _first(tokens)
    while word in _EXPLAIN_WORDS:
        if word == "format":
            _first(tokens)
        start, word = _first(tokens)
    if word != "(":
        return start, word
    _, word = _first(tokens)
    if word == "(" or word in _QUERY_WORDS:  # A query in brackets, not a list of options.
        return start, word
    while word == "," or word[-1:].isalnum() or len(word) > 1:
        _, word = _first(tokens)
    return _first(tokens) if word == ")" else (start, "")


def tokens(sql: str, comments: Comments = STANDARD_COMMENTS) -> Iterator[tuple[int, str]]:
    """Places and lower-case texts."""
    line_comment = re.compile(comments.line)
    place = 0
    while token := line_comment.match(sql, place) or _TOKEN.match(sql, place):
        if sql.startswith("/*", place) and not sql.startswith(comments.code, place):
            place = _comment_end(sql, place)
            continue
        if token.re is _TOKEN and not token["blank"]:
            yield place, token[0].lower()
        place = token.end()


def _comment_end(sql: str, start: int) -> int:
    depth = 0
    for mark in _COMMENT_MARK.finditer(sql, start):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    raise QueryFailure("A comment that begins with /* is not closed. Each /* inside it needs a */ of its own.")
