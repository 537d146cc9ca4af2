"""The spellings of a time. A cell is cut around its time of day, and the few distinct dates are read here."""

import calendar
import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from typing import get_args

from bench.suites.yours.options import DateOrder

YEARS = range(1900, 2200)
"""Every engine can hold these."""
ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)

# These patterns are also the reader's, so they look neither ahead nor behind.
CLOCK = r"^(|.*?\D)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,:](\d+))?)?(.*)$"
"""What comes before, hour, minute, second, fraction, and what comes after."""
WITH_COLONS = (
    (r"^(\d{8})[T _-]?(\d\d)(\d\d)(\d\d)([.,]\d+)?(Z|[+-][\d:]+)?$", r"\1 \2:\3:\4\5\6"),
    (r"^(\d{8})[T _-]?(\d\d)(\d\d)(Z|[+-][\d:]+)?$", r"\1 \2:\3\4"),
    (r"^(\d{8})[T _-]?(\d\d)$", r"\1 \2:00"),
    (r"^([\d./-]{6,10})[T _](\d\d?)[.-](\d\d)[.-](\d\d)([.,]\d+)?(Z?)$", r"\1 \2:\3:\4\5\6"),
    (r"^([\d./-]{6,10})[T _](\d\d?)[.h-]?(\d\d)$", r"\1 \2:\3"),
    (r"^(\d\d?:[\d:.]+(?: ?[AaPp][Mm])?),? (\d+[./-]\w+[./-]\d+)$", r"\2 \1"),
)
"""Rewrites for a time of day that has none, or that stands before its date."""

_HOUR_MINUTE = r"(\d\d?):(\d\d)"
PERIOD = f"{_HOUR_MINUTE} ?[-\u2013] ?{_HOUR_MINUTE}$"
"""As in 04:00-05:00, which may also be a time and its offset."""

_MONTHS = (
    "january jänner janvier enero gennaio januari janeiro",
    "february février febrero febbraio februari fevereiro",
    "march märz mrz mars marzo maart mrt março",
    "april avril abril aprile",
    "may mai mayo maggio mei maio",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
)
"""In English, German, French, Spanish, Italian, Dutch and Portuguese. Three letters or more of one will do."""
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\b")
_AFTER = re.compile(
    r"\s*(?:(?P<half>[ap])\.?\s?m\b\.?|(?:uhr|hrs|h)\b)?\s*(?P<year>\d{4}\b)?\s*(?P<zone>[a-z]{1,5})?"
    r"\s*(?:(?P<sign>[+-])(?P<hours>[01]?\d):?(?P<minutes>[0-5]\d)?)?\s*(?P<late_year>\d{4})?"
    r"\s*(?:\[[\w/+-]+\]|\([\w ]+\)|(?<=\d\s)[a-z]{3,5})?"
)
_UTC = ("z", "utc", "gmt", "ut")


@dataclass(frozen=True)
class Day:
    date: date
    half: str
    """`a` or `p` on a 12-hour clock."""
    offset: timedelta | None
    zone: str
    """An abbreviation, such as CEST, which only a time zone can explain."""

    def offset_in(self, zone: tzinfo | None) -> timedelta | None:
        if not self.zone or not zone:
            return self.offset
        noon = datetime(self.date.year, self.date.month, self.date.day, 12, tzinfo=zone)
        nearby = (noon + timedelta(days=days) for days in (0, -1, 1, -182, 182))
        return next((time.utcoffset() for time in nearby if str(time.tzname()).lower() == self.zone), None)


def read_day(before: str, after: str, order: DateOrder) -> Day | None:
    """`order` counts only where the text does not show it."""
    rest = _AFTER.fullmatch(after.lower())
    day = rest and _date(f"{before} {rest['year'] or rest['late_year'] or ''}".lower(), order)
    if not rest or not day:
        return None
    zone, offset = rest["zone"] or "", None
    if rest["sign"] or zone in _UTC:
        size = timedelta(hours=int(rest["hours"] or 0), minutes=int(rest["minutes"] or 0))
        zone, offset = "", -size if rest["sign"] == "-" else size
    return Day(day, rest["half"] or "", offset, zone)


def _date(text: str, order: DateOrder) -> date | None:
    text = re.sub(r"(?<=\d)(st|nd|rd|th|t)\b|\b(at|of|de)\b|[年月日]", " ", _WEEKDAY.sub("", text.strip()))
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)\b", r"\1-\2-\3", text)
    if re.search(r"[^a-zà-ü0-9\s,./:_-]", text):
        return None
    parts = re.findall(r"[0-9]+|[a-zà-ü]+", text)
    if named := [part for part in parts if part.isalpha()]:
        months = [str(place) for place, names in enumerate(_MONTHS, 1) if f" {named[0]}" in f" {names}"]
        if len(named) > 1 or len(named[0]) < 3 or len(months) != 1:
            return None
        numbers = [part for part in parts if part.isdigit()]
        parts = [*numbers[:1], months[0], *numbers[1:]]
        order = "ymd" if order == "ymd" and len(parts[-1]) < 4 and not text[0].isalpha() else "dmy"
    if len(parts) == 2 and len(parts[0]) == 4 and (named or "-" in text):
        parts.append("1")  # A month.
    if len(parts) != 3:
        return None
    field = dict(zip("ymd" if len(parts[0]) == 4 else order, parts, strict=True))
    if len(field["y"]) not in (2, 4) or len(field["m"]) > 2 or len(field["d"]) > 2:
        return None
    year, month, day = (int(field[letter]) for letter in "ymd")
    if len(field["y"]) == 2:
        year += 2000 if year < 69 else 1900
    valid = year in YEARS and 1 <= month <= 12 and 1 <= day <= calendar.monthrange(year, month)[1]
    return date(year, month, day) if valid else None


def cut(cell: str) -> tuple[str, str] | None:
    """What stands before and after a cell's time of day, if it has one."""
    for pattern, replacement in WITH_COLONS:
        cell = re.sub(pattern, replacement, cell)
    match = re.match(CLOCK, cell)
    return (match[1], match[6]) if match else None


def is_time(cell: str) -> bool:
    """A date, with or without a time of day."""
    return len(cell) < 80 and any(read_day(*(cut(cell) or (cell, "")), order) for order in ORDERS)


def is_time_of_day(cell: str) -> bool:
    parts = cut(re.sub(PERIOD, r"\1:\2", cell)) if len(cell) < 80 else None
    return bool(parts and not parts[0] and _AFTER.fullmatch(parts[1].lower()))
