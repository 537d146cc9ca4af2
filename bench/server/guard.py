"""The checks that SQL passes before an engine sees it.

They read the raw text and parse nothing, so no disagreement with an engine about strings or comments lets a statement
through. The price is that a forbidden name is refused even inside a string.
"""

import re

from bench.server.toolkit import QueryFailure

READ_ONLY = (
    "The database is read-only. Send one statement that only reads, such as SELECT, WITH or EXPLAIN without ANALYZE."
)

_QUERY_WORDS = {"select", "with", "values", "table", "from", "pivot", "unpivot"}
_LOOKUP_WORDS = {"describe", "desc", "show", "summarize"}

# Engines disagree about a lone carriage return, nested comments and /*! hints */, so those do not count as comments.
_GAP = r"(?:[ \t\r\n\f]|--[^\r\n]*+\r?\n|/\*(?!!)(?:(?!/\*|\*/).)*+\*/)*+"
_OPENING = re.compile(
    rf"{_GAP}(?P<explain>explain\b{_GAP}(?:verbose\b{_GAP})?)?(?:\({_GAP})*+(?P<word>[a-z]+)\b",
    re.IGNORECASE | re.DOTALL,
)


def require_reading(sql: str) -> bool:
    """Refuse a statement that does not begin as a read. Returns whether it is a query, and so can take a LIMIT."""
    if "\0" in sql:
        raise QueryFailure("The statement holds a NUL character.")
    opening = _OPENING.match(sql)
    if not opening:
        raise QueryFailure(READ_ONLY)
    word = opening["word"].lower()
    if word not in _QUERY_WORDS | _LOOKUP_WORDS:
        raise QueryFailure(f"{word.upper()[:30]} is not accepted here. {READ_ONLY}")
    return word in _QUERY_WORDS and not opening["explain"]


def names(*patterns: str) -> re.Pattern[str]:
    """Matches any of these whole words, and the Unicode escapes (U&"...") that could spell one."""
    return re.compile(rf'(?<![a-z_])(?:{"|".join(patterns)})\b|u&"', re.IGNORECASE | re.ASCII)


def forbid(sql: str, forbidden: re.Pattern[str]) -> None:
    if found := forbidden.search(sql):
        raise QueryFailure(f"{found[0][:63]} is not available here: a query may only read the benchmark's tables.")
