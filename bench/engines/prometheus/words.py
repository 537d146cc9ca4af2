"""What a PromQL query mentions, for the class of its failure."""

import re
from contextlib import suppress
from datetime import datetime

_COMMENT = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`)|#[^\n]*""")
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800, "y": 31_536_000}
_NEAR = 300
"""Seconds. A bound may be moved by a scrape, to leave out a range's end or to meet a subquery's steps."""


class Words:
    def __init__(self, query: str) -> None:
        self._text = _COMMENT.sub(r"\1", query).casefold()
        self._offsets = {0.0, *map(_seconds, re.findall(r"\boffset\s+(-?\w+)", self._text))}
        self._ranges = {0.0, *map(_seconds, re.findall(r"\[\s*(\w+)", self._text))}
        self._times = set[float]()
        for word in re.findall(r"(?<=start=)\S+|(?<=end=)\S+|\b\d[\d.e]*", query):
            with suppress(ValueError):
                self._times.add(datetime.fromisoformat(word).timestamp() if "-" in word else float(word))

    def reads(self, identifier: str) -> bool:
        """A metric is named for its table, and for its column unless that is `value`."""
        return identifier == "value" or identifier in self._text

    def names(self, value: str) -> bool:
        """Of stored `name=value` pairs, the last is the one that tells a metric's series apart."""
        return value.rpartition("=")[2].casefold() in self._text

    def covers(self, start: datetime, end: datetime, zone: str) -> bool:
        """The end must be one of the query's times, less any offset. The start may be a range before such a time."""

        def reached(second: float) -> bool:
            return any(abs(time - offset - second) <= _NEAR for time in self._times for offset in self._offsets)

        return reached(end.timestamp()) and any(reached(start.timestamp() + length) for length in self._ranges)


def _seconds(duration: str) -> float:
    length = sum(int(count) * _SECONDS[unit] for count, unit in re.findall(r"(\d{1,12})(ms|[smhdwy])", duration))
    return -length if duration.startswith("-") else length
