"""From cells to times, as microseconds on their own clock and that clock's offset from UTC."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import duckdb
import pyarrow as pa

from bench.core.errors import InputError
from bench.suites.yours.columns import SPREADSHEET_DAYS, Field, by_file
from bench.suites.yours.dates import CLOCK, ORDERS, WITH_COLONS, YEARS, Day, is_time, is_time_of_day, read_day
from bench.suites.yours.files import Unsettled, missing_key
from bench.suites.yours.options import DateOrder, zone_named
from bench.suites.yours.spellings import is_number
from bench.suites.yours.stage import Stage, literal

SECOND = 1_000_000
_DAY = 86_400 * SECOND
_EPOCH = date(1970, 1, 1)
_UNITS = {"epoch_s": 1e6, "epoch_ms": 1e3, "epoch_us": 1.0, "epoch_ns": 1e-3}
_MOST_DAYS = 500_000
_WORDS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_ZONE_IN_HEADER = re.compile(
    r"(?<![a-z])(?:utc|gmt)(?:\s*([+-])\s*([01]?\d):?([0-5]\d)?\s?h?)?(?![a-z\d]|[.,:]\d|[\s_]*(?:[+-]\s*\d|plus|minus))",
    re.I,
)
"""It does not take `UTC+5.5` or `utc_plus_1` for UTC."""

Text = tuple[str, str]
"""What stands before and after a time of day."""


@dataclass(frozen=True)
class Times:
    """SQL over `cells`."""

    local: str
    """NULL where a cell is no time."""
    offset: str = "NULL"
    """NULL where a cell does not say."""
    join: str = ""


def times(stage: Stage, field: Field, alias: str) -> Times:
    form = field.options.time_format
    if form is None and field.mostly(lambda cell: is_number(cell) and not is_time(cell)):
        form = "epoch" if field.counts_time else "spreadsheet"
        what = "counts from 1970 in UTC" if field.counts_time else "holds a spreadsheet's day numbers, to the second"
        stage.found.append(f"Guessed that {field.name} {what} (time_format).")
    if form is None:
        found = _spelled(stage, field, alias)
    else:
        found = _counted(field, form) if form in (*_UNITS, "epoch", "spreadsheet") else _formatted(stage, field, form)
    low, high = ((date(year, 1, 1) - _EPOCH).days * _DAY for year in (YEARS.start, YEARS.stop))
    # A date whose time of day is empty is not its midnight.
    whole = "".join(f" AND {stage.cell(header)} IS NOT NULL" for header in field.options.headers(field.name))
    local = f"CASE WHEN {found.local} BETWEEN {low} AND {high} {whole} THEN {found.local} END"
    return Times(local, found.offset, found.join)


def _lacks_dates(field: Field) -> bool:
    return field.options.time_format is None and field.mostly(is_time_of_day)


def pass_midnights(stage: Stage, field: Field, local: str, key: Sequence[str]) -> None:
    """Where dates come from files' names, a series' time may fall back by hours because a new day has begun."""
    if not _lacks_dates(field) or stage.options.after_midnight == "same_day":
        return
    series, half = f"PARTITION BY {', '.join(['file', *key])}", _DAY // 2
    steps = (
        f"(SELECT *, {local} - lag({local}) OVER ({series} ORDER BY n) AS step FROM typed WHERE {local} IS NOT NULL)"
    )
    newest_first = f"sum(sign(step)) FILTER (abs(step) <= {half}) OVER ({series}) < 0"
    window = f"WINDOW w AS ({series} ORDER BY place)"
    falls = f"""(
        SELECT *, {local} < lag({local}) OVER w - {half} AS fell
        FROM (SELECT *, CASE WHEN {newest_first} THEN -n ELSE n END AS place FROM {steps}) {window})"""
    if not (found := stage.first("fell", field.cell, falls)):
        return
    if not stage.options.after_midnight:
        problem = f"{field.name} falls back to {found[1]}, which may be on the day after the one in the file's name"
        raise stage.unsettled(found[0], problem, 'after_midnight = "next_day"', 'or "same_day" if rows are unsorted')
    stage.db.execute(f"""
        UPDATE typed SET {local} = {local} + days * {_DAY}
        FROM (SELECT n AS id, count(*) FILTER (fell) OVER w AS days FROM {falls} {window}) WHERE id = n""")


def _counted(field: Field, form: str) -> Times:
    # A spreadsheet leaves 1.58653E+12 of a time, which is refused.
    exact = rf"regexp_full_match({field.cell}, '-?\d+([.,]\d*)?|\d[.,]\d{{9,}}[eE]\+?\d+')"
    text = f"CASE WHEN {exact} THEN replace({field.cell}, ',', '.') END"
    value = f"TRY_CAST({text} AS DOUBLE)"
    if form == "spreadsheet":
        low, high = SPREADSHEET_DAYS if field.options.time_format is None else (61, 110_000)
        seconds = f"TRY_CAST(({value} - 25569) * 86400 AS BIGINT)"
        return Times(f"CASE WHEN {value} BETWEEN {low} AND {high} THEN {seconds} * {SECOND} END")
    micros = {unit: f"TRY_CAST({value} * {factor!r} AS BIGINT)" for unit, factor in _UNITS.items()}
    micros["epoch_ns"] = f"TRY_CAST({text} AS BIGINT) // 1000"
    by_size = (f"WHEN {value} * {_UNITS[unit]!r} BETWEEN 1e14 AND 5e15 THEN {sql}" for unit, sql in micros.items())
    return Times(micros.get(form, f"CASE {' '.join(by_size)} END"), "0")


def _formatted(stage: Stage, field: Field, form: str) -> Times:
    try:
        stage.one(f"SELECT try_strptime('', {literal(form)})")
        known = "%" in form
    except duckdb.Error:
        known = False
    if not known:
        choices = f'{", ".join(_UNITS)}, spreadsheet, or a pattern such as "%d.%m.%Y %H:%M"'
        raise InputError(f"tables.{stage.name}.columns.{field.name}.time_format: {form!r} is none of {choices}.")
    return Times(f"epoch_us(try_strptime({field.cell}, {literal(form)}))", "0" if "%z" in form.lower() else "NULL")


def _spelled(stage: Stage, field: Field, alias: str) -> Times:
    """Joins each row to its parts, and those to their date."""
    cell = field.cell
    rewritten = cell
    for pattern, replacement in WITH_COLONS:
        rewritten = f"regexp_replace({rewritten}, {literal(pattern)}, {literal(replacement)})"
    if _lacks_dates(field):
        rewritten = f"{by_file(stage.days)} || ' ' || {cell}"
        stage.found.append(f"{field.name} holds times of day, so their dates are taken from the files' names.")
    elif isinstance(field.options.header, tuple):  # A spreadsheet may give a date its midnight.
        rewritten = rf"regexp_replace({rewritten}, '[ T]00?:00(:00)? (\d+:)', ' \2')"
    iso = rf"regexp_full_match({cell}, '\d{{4}}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(Z|[+-][\d:]+)?')"
    stage.db.execute(f"""
        CREATE VIEW {alias}_parts AS SELECT *, CASE
            WHEN {iso} THEN struct_pack(
                before := left({cell}, 10), h := substr({cell}, 12, 2), m := substr({cell}, 15, 2),
                s := substr({cell}, 18, 2), f := '', after := substr({cell}, 20))
            ELSE regexp_extract(
                {rewritten} || CASE WHEN contains({rewritten}, ':') THEN '' ELSE ' 0:00' END, {literal(CLOCK)},
                ['before', 'h', 'm', 's', 'f', 'after'])
        END AS {alias}_part FROM {stage.source}""")
    stage.source = f"{alias}_parts"
    part = f"{alias}_part"
    rows = stage.all(f"""
        SELECT {part}.before, {part}.after, min(n), bool_or(rtrim({part}.f[7:], '0') <> '') FROM {stage.source}
        WHERE {cell} IS NOT NULL GROUP BY ALL ORDER BY 3 LIMIT {_MOST_DAYS}""")
    if any(finer for *_, finer in rows):
        stage.remarks.append(f"{field.name} is cut to whole microseconds.")
    firsts = {(before, after): n for before, after, n, _ in rows}
    stage.keep(alias, _table(stage, field, _days(stage, field, firsts), firsts))

    hour, minute, second = (f"coalesce(TRY_CAST({part}.{name} AS BIGINT), 0)" for name in "hms")
    half = f"{alias}.half"
    hours = f"CASE WHEN {half} = '' THEN {hour} WHEN {hour} <= 12 THEN {hour} % 12 + 12 * ({half} = 'p')::INT END"
    seconds = f"({hours} * 3600 + {minute} * 60 + {second})"
    fraction = f"CASE WHEN {part}.f = '' THEN 0 ELSE rpad({part}.f, 6, '0')::BIGINT END"
    valid = f"{minute} < 60 AND {second} <= 60 AND {seconds} <= 86400"
    return Times(
        local=f"CASE WHEN {valid} THEN {alias}.midnight + {seconds} * {SECOND} + {fraction} END",
        offset=f"{alias}.shift",
        join=f"LEFT JOIN {alias} ON {alias}.before = {part}.before AND {alias}.after = {part}.after",
    )


def _days(stage: Stage, field: Field, firsts: Mapping[Text, int]) -> dict[Text, Day]:
    """By the one order of day, month and year that reads the most dates."""
    orders: Sequence[DateOrder] = [stage.options.date_order] if stage.options.date_order else ORDERS
    readings = {order: {text: day for text in firsts if (day := read_day(*text, order))} for order in orders}
    best, *others = sorted(orders, key=lambda order: -len(readings[order]))
    days = readings[best]
    for rival in (order for order in others if len(readings[order]) == len(days)):
        if text := next((text for text in days if days[text] != readings[rival].get(text)), None):
            place, cell = stage.at(firsts[text], field.cell)
            problem = f"{field.name} is {cell}, and no date shows whether they are {_WORDS[best]} or {_WORDS[rival]}"
            error = stage.unsettled(place, problem, f'date_order = "{best}"', f'or "{rival}"')
            if days[text].offset is None and not zone_of(stage, field):
                also = no_zone(stage, field, place, cell)
                error = Unsettled(f"{error}\n{also}", *error.keys, *also.keys)
            raise error
    if any(readings[order] != days for order in others):
        stage.found.append(f"The dates in {field.name} show that they are {_WORDS[best]}.")
    return days


def _table(stage: Stage, field: Field, days: Mapping[Text, Day], firsts: Mapping[Text, int]) -> pa.Table:
    zone = zone_named(stage.options.time_zone) if stage.options.time_zone else None
    rows = []
    for text, day in days.items():
        offset = day.offset_in(zone)
        if day.zone and offset is None:
            place, cell = stage.at(firsts[text], field.cell)
            problem = f"{field.name} is {cell}, and only a time zone that uses {day.zone.upper()} says what that means"
            raise stage.unsettled(place, problem, 'time_zone = "Europe/Berlin"', "or whichever it is")
        shift = None if offset is None else offset // timedelta(microseconds=1)
        rows.append((*text, (day.date - _EPOCH).days * _DAY, day.half, shift))
    schema = pa.schema(dict(before="string", after="string", midnight="int64", half="string", shift="int64"))  # noqa: C408
    return pa.Table.from_pylist([dict(zip(schema.names, row, strict=True)) for row in rows], schema)


def zone_of(stage: Stage, field: Field) -> str | None:
    """The one that a header such as `Time (UTC)` or `Date Time, GMT+01:00` gives, or else the table's."""
    units = (
        layout.units[at]
        for layout in stage.layouts[:1]
        for header in field.options.headers(field.name)
        if (at := layout.place_of(header)) is not None and at < len(layout.units)
    )
    text = " ".join([*field.options.headers(field.name), *units])
    found = _ZONE_IN_HEADER.search(re.sub("[\u2212\u2013]", "-", text))
    if not found:
        return stage.options.time_zone
    return f"{found[1]}{found[2]:0>2}:{found[3] or '00'}" if found[1] else "UTC"


def no_zone(stage: Stage, field: Field, place: str, cell: str) -> Unsettled:
    other = "or whichever it is, such as Europe/Berlin. `bench init --time-zone ZONE` sets it for all tables"
    return stage.unsettled(place, f"{field.name} is {cell}, which has no time zone", 'time_zone = "UTC"', other)


def not_a_time(stage: Stage, field: Field, place: str, cell: str, *, is_main: bool) -> Unsettled:
    if re.fullmatch(r"'\d[.,]\d+[eE]\+?\d+'", cell):
        return Unsettled(f"{place}: {field.name} is {cell}, a time that a spreadsheet has rounded. Export it again.")
    problem = (
        f"{field.name} is empty" if cell == "''" else f"{field.name} is {cell}, which is not a time like the others"
    )
    spelling = "If it is one, set date_order, or the column's time_format"
    if not is_main:
        return stage.unsettled(place, problem, missing_key(cell), f"if it stands for no value. {spelling}")
    other = f'to leave out such rows. {spelling}. If the table has no times, set time_column = ""'
    return stage.unsettled(place, problem, 'bad_rows = "skip"', other)
