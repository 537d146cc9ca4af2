"""How a solution gets from a question's words to its series: through the register of sites, then a tag list.

It knows the trade's abbreviations and the columns of those two tables, but no table, tag, unit, zone or quality code.
"""

import re
from collections.abc import Generator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import TypeAlias, TypeVar
from zoneinfo import ZoneInfo

from bench.core.units import convert
from bench.query.form import Expr, Find, Query, col, table, when
from bench.suites.generated.authoring import Row

from ..naming import ABBREVIATIONS
from .asking import Ask

_SPELLED_OUT = {short: word for word, short in ABBREVIATIONS.items()}

Found = TypeVar("Found")
Finding: TypeAlias = Generator[Query | Find, list[Row], Found]


@dataclass(frozen=True)
class Place:
    """A site's row in the register."""

    row: Row

    def moment(self, day: date | None, hours: float = 0) -> datetime:
        assert day
        return datetime.combine(day, time(), ZoneInfo(self.row["tz"])) + timedelta(hours=hours)

    def bounds(self, ask: Ask) -> tuple[datetime, datetime]:
        return self.moment(ask.first), self.moment(ask.last or ask.first, 24)

    def convention(self, pattern: str) -> str:
        [found] = re.findall(pattern, self.row["conventions"])
        return str(found)


@dataclass(frozen=True)
class Series:
    """Rows of a tag list that share a table: one measurement under its successive tags, or one of several assets."""

    place: Place
    tags: list[Row]
    assets: dict[str, str]
    """By each value of `key`."""

    @property
    def key(self) -> str:
        return _key(self.tags[0])

    @property
    def unit(self) -> str:
        return str(self.tags[0]["unit"])

    @property
    def column(self) -> str:
        """Of `rows` and `readings`, which holds the values in `unit`."""
        return "converted" if self._others else str(self.tags[0]["field"])

    @property
    def value(self) -> Expr:
        return col(self.column)

    def rows(self, start: datetime | None = None, end: datetime | None = None) -> Query:
        """Of any quality."""
        keys, key, value = list(self.assets), col(self.key), col(self.tags[0]["field"])
        rows = table(self.tags[0]["archive"]).during(start, end).where(key.isin(keys) if keys[1:] else key == keys[0])
        for tag in self._others:
            zero, one = (converted(number, tag["unit"], self.unit) for number in (0, 1))
            value = when(key == tag[self.key], col(tag["field"]) * (one - zero) + zero, value)
        return rows.derive(converted=value) if self._others else rows

    def readings(self, start: datetime | None = None, end: datetime | None = None) -> Query:
        return self.rows(start, end).where(q=int(self.place.convention(r"q = (\d+)")))

    @property
    def _others(self) -> list[Row]:
        return [tag for tag in self.tags if tag["unit"] != self.tags[0]["unit"]]


def find_place(site: str | None) -> Finding[Place]:
    [register] = yield Find(("register", "sites"))
    [row] = yield Find((str(site),), register["table"])
    return Place(row)


def find_series(place: Place, asset: str, measure: str) -> Finding[Series]:
    """Those whose description has this very measure, on this asset or on any of this kind."""
    wanted, copy = _words(f"{asset} {measure}"), place.convention(r"(\w+) is a stale copy")
    tags, assets, part = [], {}, _words(measure)
    for row in (yield Find(wanted, place.row["tag_list"])):
        words = _words(row["description"])
        owner = words[len(part) :] if words[: len(part)] == part else words[: -len(part)]
        if row["archive"] != copy and words in (part + owner, owner + part) and _is(owner, _words(asset)):
            tags.append(row)
            assets[row[_key(row)]] = " ".join(_SPELLED_OUT.get(word, word) for word in owner)
    return Series(place, tags, assets)


def find(ask: Ask) -> Finding[Series]:
    place = yield from find_place(ask.site)
    return (yield from find_series(place, ask.asset, ask.measure))


def converted(value: float, unit: str, target: str) -> float:
    result = convert(value, unit, target)
    assert result is not None
    return result


def through(moment: datetime) -> datetime:
    """The end of a range that includes this moment."""
    return moment + timedelta(seconds=1)


def _is(owner: tuple[str, ...], asset: tuple[str, ...]) -> bool:
    """Boiler feed pump 2 is itself, a boiler feed pump, and a pump."""
    return owner == asset or (owner[-1].isdigit() and asset in (owner[:-1], owner[-2:-1]))


def _key(tag: Row) -> str:
    return "node" if tag["node"] else "tag"


def _words(text: str) -> tuple[str, ...]:
    return tuple(ABBREVIATIONS.get(word, word.lstrip("0")) for word in re.findall(r"[a-z]+|\d+", text.lower()))
