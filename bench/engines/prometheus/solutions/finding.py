"""From the words of an `estate` question to its series: through the register of sites, then a tag list."""

import re
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from bench.core.units import convert
from bench.engines.prometheus.solutions.asking import Asking, Params, Row, listing, number, seconds, series
from bench.engines.prometheus.solutions.grid import Grid, one_of

DAY = 86_400
_COARSEST = 1800
"""Every reading but a state is on a half-hour, or on a multiple of a sampling period that divides one."""


@dataclass(frozen=True)
class Place:
    """A site's row in the register."""

    row: Row

    def moment(self, day: str, hours: float = 0) -> int:
        midnight = datetime.combine(date.fromisoformat(day), time(), ZoneInfo(self.row["tz"]))
        return int((midnight + timedelta(hours=hours)).timestamp())

    def bounds(self, p: Params) -> tuple[int, int]:
        return self.moment(p["first"]), self.moment(p.get("last") or p["first"], 24)

    def convention(self, pattern: str) -> str:
        [found] = re.findall(pattern, self.row["conventions"])
        return str(found)


@dataclass(frozen=True)
class Found:
    """One measurement under its successive tags, or one of several assets."""

    place: Place
    tags: list[Row]
    grid: Grid
    held: str = "1ms"
    """How long a reading counts."""

    @property
    def key(self) -> str:
        return _key(self.tags[0])

    @property
    def unit(self) -> str:
        return str(self.tags[0].get("unit", ""))

    @property
    def each(self) -> str:
        """The good readings of each tag, in `unit`."""
        good, parts = 'q="' + self.place.convention(r"q = (\d+)") + '"', []
        for unit in dict.fromkeys(tag.get("unit", "") for tag in self.tags):
            stored = self._stream([tag for tag in self.tags if tag.get("unit", "") == unit], good)
            zero, one = (converted(value, unit, self.unit) for value in (0, 1))
            parts.append(stored if unit == self.unit else f"{stored} * {one - zero} + {zero}")
        return self.grid.only(f"({' or '.join(parts)})")

    @property
    def values(self) -> str:
        """The good readings as one series."""
        return f"max({self.each})"

    @property
    def arrivals(self) -> str:
        """The times of each tag's readings, of any quality."""
        return times_of(self.grid.only(self._stream(self.tags)))

    def between(self, start: int | None, end: int | None) -> "Found":
        """From `start` up to but not including `end`."""
        grid = self.grid
        last = grid.last if end is None else (end - 1) // grid.step * grid.step
        return replace(self, grid=replace(grid, first=start or grid.first, last=last))

    def every(self, step: int, held: str = "1ms") -> "Found":
        return replace(self, grid=replace(self.grid, step=step), held=held)

    def asset(self, row: Row) -> tuple[str]:
        """The description of a result's series, which names its asset."""
        return (next(tag["description"] for tag in self.tags if tag[self.key] == row[self.key]),)

    def _stream(self, tags: list[Row], *matchers: str) -> str:
        return f"max by({self.key})(last_over_time({_selector(tags, *matchers)}[{self.held}]))"


def times_of(stream: str) -> str:
    return f"({stream} * 0 + time())"


def find_place(site: str) -> Asking[Place]:
    register, *_ = yield from listing("list_metrics", query="register of sites")
    [row] = yield from series(f'{register["metric"]}{{site="{site}"}}')
    return Place(row)


def find_tags(place: Place, asset: str, measure: str) -> Asking[list[Row]]:
    """Those whose description has this very measure, on this asset or on any of this kind."""
    owner = _words(asset) if asset[-1].isdigit() else rf"(\w+ )*{_words(asset)}(\W+\d+)?"
    pattern = rf"(?i){owner}\W+{_words(measure)}|{_words(measure)}, {owner}"
    copy = place.convention(r"(\w+) is a stale copy")
    return (yield from series(f'{place.row["tag_list"]}_info{{description=~`{pattern}`, archive!="{copy}"}}'))


def with_grid(place: Place, tags: list[Row]) -> Asking[Found]:
    """The grid spans the metric's samples, and its step is the sampling period. Daily readings lie days apart."""
    selector = _selector(tags)
    name, *_ = yield from listing("list_label_values", label="__name__", match=selector)
    [span] = re.findall(r"from (\S+Z) to (\S+Z)", (yield "describe_metric", {"metric": name["__name__"]}))
    daily = f"sum by({_key(tags[0])})(count_over_time({selector}[23h59m59s]))"
    step = min(_COARSEST, round((yield from number(f"{DAY} / max(max_over_time({daily}[30d:1d]))"))))
    first, last = (seconds(end) // step * step for end in span)
    return Found(place, tags, Grid(first, last, step, reach=DAY * (3 if step == _COARSEST else 1)))


def find_at(place: Place, asset: str, measure: str) -> Asking[Found]:
    return (yield from with_grid(place, (yield from find_tags(place, asset, measure))))


def find(p: Params) -> Asking[Found]:
    return (yield from find_at((yield from find_place(p["site"])), p["asset"], p["measure"]))


def find_in_period(p: Params) -> Asking[Found]:
    found = yield from find(p)
    return found.between(*found.place.bounds(p))


def converted(value: float, unit: str, target: str) -> float:
    result = convert(value, unit, target)
    assert result is not None
    return result


def _selector(tags: list[Row], *matchers: str) -> str:
    archive, field, key = tags[0]["archive"], tags[0]["field"], _key(tags[0])
    name = f"__name__=~`{archive}(_.+)?`" if field == "value" else f'__name__="{archive}_{field}"'
    return f"{{{', '.join([name, one_of(key, (tag[key] for tag in tags)), *matchers])}}}"


def _key(tag: Row) -> str:
    return "node" if "node" in tag else "tag"


def _words(text: str) -> str:
    """The trade abbreviates a word to three letters or more."""
    return r"\W+".join(f"0*{word}" if word.isdigit() else f"{word[:3]}[a-z]*" for word in re.findall(r"\w+", text))
