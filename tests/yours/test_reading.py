"""Files as loggers and spreadsheets save them give the rows of a clean file."""

import gzip
import io
import random
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bench.suites.yours.dates import cut, read_day
from tests.yours.files import ROWS, read, rows_of, text

BERLIN = ZoneInfo("Europe/Berlin")
CLEAN = text()
HEADER, *LINES = CLEAN.splitlines(keepends=True)
BODY = "".join(LINES)


def german(value):
    return f"{value:,.2f}".translate(str.maketrans(",.", ".,"))


def parquet(**columns):
    pq.write_table(pa.table(columns), sink := io.BytesIO())
    return sink.getvalue()


def split_by(key, rows=ROWS):
    return {value: [row for row in rows if key(row) == value] for value in map(key, rows)}


DAYS = split_by(lambda row: row[0].date())
SAME = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n") + "\x1a",
    "mixed line ends": HEADER + "".join(LINES[:4]).replace("\n", "\r") + "".join(LINES[4:]).rstrip(),
    "semicolons": text(delimiter=";", number=german, time="%d.%m.%Y %H:%M"),
    "tabs and spaces": text(
        delimiter=" \t ", number=lambda value: f"{value:_}".replace("_", "\u202f").replace("-", "\u2212")
    ),
    "quoted": text(number=lambda value: f'"{value:,.2f}"', time='"%a, %d %b %Y %H:%M:%S GMT"'),
    "titles": "sep=,\nTank log,,\nExported,2026-03-15 10:00,\nInterval,30,min\n\n" + CLEAN,
    "units": HEADER + "UTC,,mm\n,,Avg\n" + BODY,
    "units above": ",,mm\n" + CLEAN,
    "units in cells": text(number=lambda value: f"{value} mm"),
    "units of a Campbell logger": "TOA5,St,CR1000,1234,Std.32,CPU:x,5,T\n" + HEADER + "TS,RN,mm\n,,Avg\n" + BODY,
    "annotations": "#datatype,string,double\n" + CLEAN,
    "a time with no name": CLEAN.removeprefix("time"),
    "empty rows": "\n" + HEADER + "\n,,\n" + "  \n".join(LINES) + ",,\n\n",
    "closing delimiters": CLEAN.replace("\n", ",\n"),
    "comments and a second header": "# " + CLEAN.replace(LINES[5], f"# restart\n{HEADER}{LINES[5]}"),
    "units, and all again after a restart": "".join(f"Log\n{HEADER},,mm\n{line}" for line in (BODY, LINES[0])),
    "units close to numbers": text(number=lambda value: f"{value}mm"),
    "a title with zeros": "Log\n\0\0\n" + CLEAN,
    "unsorted and repeated": HEADER + "".join(random.Random(1).sample(LINES + LINES[:4], len(LINES) + 4)),
    "sentinel": text(nothing="-9999"),
    "fill value": text(nothing="9.96921e+36"),
    "words for nothing": text(nothing="#N/A"),
    "twelve hours": text(time=lambda at: f"{at.month}/{at.day}/{at:%y %I:%M:%S %p}"),
    "bare midnight": text(time="%d-%b-%Y %H:%M").replace(" 00:00", ""),
    "hour 24": text(time="%Y/%m/%d %H:%M").replace("14 00:00", "13 24:00"),
    "offsets": text(time=lambda at: at.astimezone(ZoneInfo("Asia/Kolkata")).isoformat(timespec="milliseconds")),
    "periods": text(time=lambda at: f"{at:%F %H:%M}-{at + timedelta(minutes=30):%H:%M}"),
    "periods beside a date": text(
        time=lambda at: f"{at:%F,%H:%M} \u2013 {at + timedelta(minutes=30):%H:%M}", header="Date,Time,sensor,level"
    ),
    "a western offset": text(time=lambda at: at.astimezone(ZoneInfo("America/Lima")).isoformat(timespec="minutes")),
    "compact": text(time="%Y%m%d%H%M%S"),
    "seconds": text(time=lambda at: f"{at.timestamp():.1f}"),
    "nanoseconds": text(time=lambda at: f"{at.timestamp():.0f}000000000"),
    "spreadsheet days": text(time=lambda at: f"{at.timestamp() / 86400 + 25569:.8f}"),
    "date and time apart": text(time="%d/%m/%Y,%H:%M:%S", header="Date,Time,sensor,level"),
    "am and pm apart": text(time="%F,%I:%M,%p", header="Date,Time,AM/PM,sensor,level"),
    "a clock with any name": text(time="%F,%H:%M", header="Data,Czas,sensor,level"),
    "a date away from its time": "Date,sensor,Time,level\n"
    + "".join(f"{at:%F},{name},{at:%T},{value or ''}\n" for at, name, value in ROWS),
    "a file a day": {f"{day:%Y/%m}/log_{day}.csv": text(rows) for day, rows in DAYS.items()},
    "dates only in names": {f"{day:%Y%m%d}.csv": text(rows, time="%H:%M") for day, rows in DAYS.items()},
    "a file a sensor": {f"{name} [1].csv": text(rows) for name, rows in split_by(lambda row: row[1]).items()},
    "files that overlap and differ": {
        "log_1.csv.gz": gzip.compress(text(ROWS[:9], delimiter=";", number=german).encode()),
        "log_2.csv": "LEVEL, Time ,sensor\n"
        + "".join(f"{value or ''},{at},{name}\n" for at, name, value in ROWS[5:11]),
        "log_3.parquet": parquet(**dict(zip(("time", "sensor", "level"), zip(*ROWS[11:], strict=True), strict=True))),
        "log_4.csv": HEADER,
        "log_5.csv": "",
    },
}


@pytest.mark.parametrize("name", SAME)
def test_a_file_gives_the_clean_files_rows(name):
    dataset, _ = read(SAME[name], 'time_zone = "UTC"')
    [table] = dataset.catalog.tables
    assert [(column.name, column.type) for column in table.columns] == [
        ("time", "timestamp"),
        ("sensor", "string"),
        ("level", "float"),
    ]
    assert (table.time_column, table.series_key, table.unique) == ("time", ("sensor",), True)
    assert table.column("level").unit == ("mm" if name.startswith("units") else "")
    assert rows_of(dataset) == ROWS


@pytest.mark.parametrize(
    ("cell", "offset"),
    [
        ("Friday, March 13th, 2026 at 10:00 PM", None),
        ("Fri Mar 13 22:00:00 UTC 2026", 0),
        ("Fri Mar 13 22:00:00 2026", None),
        ("13/Mar/2026:22:00:00 -0330", -3.5),
        ("Fri Mar 13 2026 22:00:00 GMT+0100 (Central European Standard Time)", 1),
        ("2026-03-13 22:00:00 +0000 UTC", 0),
        ("2026-03-13T22:00+01:00[Europe/Berlin]", 1),
        ("2026-03-13 22:00:00,123+01", 1),
        ("13MAR2026:22:00:00", None),
        ("13.3.2026 22.00.00", None),
        ("2026-03-13_22-00-00", None),
        ("20260313T2200Z", 0),
        ("2026年3月13日 22:00", None),
        ("22:00 13/03/2026", None),
        ("13.03.2026 22:00 Uhr", None),
        ("13. Mrz 26 22:00", None),
        ("13. MÄRZ 2026 22:00", None),
        ("13 de marzo de 2026, 22:00", None),
    ],
)
def test_a_spelling_gives_its_date(cell, offset):
    day = read_day(*cut(cell), "dmy")
    assert (day.date, day.offset) == (date(2026, 3, 13), offset if offset is None else timedelta(hours=offset))


def across(change, minutes):
    """Each series has one value throughout, so that the two passes of an hour look like repeats."""
    times = [change + timedelta(minutes=step) for step in range(-300, 300, minutes)]
    return [(at, sensor, 1.5) for sensor in "ab" for at in times]


AUTUMN, SPRING = datetime(2025, 10, 26, 1, tzinfo=UTC), datetime(2026, 3, 29, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("rows", "arrange", "form"),
    [
        (across(AUTUMN, 20) + across(SPRING, 20), sorted, "%F %T"),
        (across(AUTUMN, 60), list, "%F %T"),
        (across(AUTUMN, 20), reversed, "%F %T"),
        (across(AUTUMN, 20), lambda rows: sorted(rows + rows[::7]) + rows[8:10], "%F %T"),
        (across(AUTUMN, 20), lambda rows: random.Random(1).sample(rows, len(rows)), "%F %T %Z"),
    ],
    ids=["both changes", "hourly", "newest first", "repeats", "shuffled, with abbreviations"],
)
def test_local_times_cross_a_clock_change(rows, arrange, form):
    content = text(arrange(rows), time=lambda at: at.astimezone(BERLIN).strftime(form))
    dataset, _ = read(content, 'time_zone = "Europe/Berlin"')
    assert rows_of(dataset) == sorted(rows, key=lambda row: (row[1], row[0]))


@pytest.mark.parametrize(("zone", "hours"), [("GMT+02:00", 2), ("(UTC + 1)", 1), ("(UTC\u221205:00)", -5)])
def test_a_header_that_names_a_zone_is_believed(zone, hours):
    content = text(time=lambda at: f"{at + timedelta(hours=hours):%F %T}", header=f"Time {zone},sensor,level")
    dataset, _ = read(content)
    assert rows_of(dataset) == ROWS
    assert dataset.catalog.table("log").columns[0].model_dump(include={"name", "description"}) == {
        "name": "time",
        "description": "",
    }


def test_what_only_looks_like_a_time_or_a_unit_stays_as_it_is():
    content = "cpu_time,date,sunrise,room\n200000000,2026-03-13,06:32,2A\n200000007,2026-03-14,06:30,3A\n"
    dataset, _ = read(content, 'time_zone = "UTC"\nseries_key = []')
    assert dataset.catalog.table("log").time_column == "date"
    assert rows_of(dataset) == [
        (200_000_000, datetime(2026, 3, 13, tzinfo=UTC), "06:32", "2A"),
        (200_000_007, datetime(2026, 3, 14, tzinfo=UTC), "06:30", "3A"),
    ]


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("house,crop,\nNord,Kale,old\nOst,Leek,\n", [("Nord", "Kale", "old"), ("Ost", "Leek", None)]),
        (
            "tag,about,most\nA,run time,\nB,head,5\nC,flow,6\n",
            [("A", "run time", None), ("B", "head", 5), ("C", "flow", 6)],
        ),
    ],
)
def test_a_row_of_words_is_not_taken_for_the_header(content, rows):
    assert rows_of(read(content)[0]) == rows


def test_an_accent_has_one_spelling():
    content = CLEAN.replace(",a,", ",a\u0308,", 3).replace(",a,", ",ä,")
    assert set(read(content)[0].read("log").sensor) == {"ä", "b"}


def test_every_row_that_is_left_out_or_changed_is_counted():
    clash = LINES[0].replace("-1202.75", "5")
    content = text(nothing="-9999") + LINES[1] + clash + "Total,,9\n2026-03-14T0\n"
    dataset, remarks = read(content, 'bad_rows = "skip"')
    assert rows_of(dataset) == [ROWS[0], (*ROWS[0][:2], 5), *ROWS[1:]]
    assert not dataset.catalog.table("log").unique
    assert remarks == [
        "Table log: Rows left out for having fewer cells than the header: 1.",
        "Table log: Rows left out for having no time that can be read: 1.",
        "Table log: Cells of level that hold -9999, and are NULL: 2.",
        'Table log: Rows left out as exact repeats of another (repeats = "keep" keeps them): 1.',
        "Table log: Rows that share a series and a time with another, and are kept: 1.",
    ]


def test_guesses_can_be_undone():
    columns = "[tables.log.columns]\ntime = {}\nsensor = {}\nlevel = { sentinels = [] }"
    dataset, _ = read(text(nothing="-9999") + LINES[0], f'repeats = "keep"\n{columns}')
    assert rows_of(dataset) == [ROWS[0], *((at, name, -9999 if value is None else value) for at, name, value in ROWS)]


def test_types_lose_nothing():
    content = (
        "time,code,count,big,ok,country,version,done,note\n"
        '2026-01-13T00:00:00.000001Z,007,9007199254740993,99999999999999999999,TRUE,NA,1.2.10,,"a ""b"",\nc"\n'
        "2026-01-14T00:00:00Z,120,-1,1,false,DE,1.3.11,2026-01-15T00:00:00Z,\n"
    )
    day = datetime(2026, 1, 13, tzinfo=UTC)
    assert rows_of(read(content)[0]) == [
        (day + timedelta(microseconds=1), "007", 2**53 + 1, "9" * 20, True, "NA", "1.2.10", None, 'a "b",\nc'),
        (day + timedelta(days=1), "120", -1, "1", False, "DE", "1.3.11", day + timedelta(days=2), None),
    ]


def test_parquet_keeps_its_types():
    content = parquet(
        day=[date(2026, 1, 2), date(2026, 1, 3)],
        label=pa.array(["12", "13"]).dictionary_encode(),
        price=[Decimal("1.234"), None],
        ratio=[0.1 + 0.2, float("nan")],
        flag=[True, None],
        items=[[1, 2], []],
    )
    day = datetime(2026, 1, 2, tzinfo=BERLIN)
    assert rows_of(read({"x*.parquet": content}, 'time_zone = "Europe/Berlin"')[0]) == [
        (day, "12", 1.234, 0.1 + 0.2, True, "[1, 2]"),
        (day + timedelta(days=1), "13", None, None, None, "[]"),
    ]


def test_a_file_with_no_header_loses_no_row():
    assert rows_of(read(BODY)[0]) == ROWS


def test_one_instant_of_each_day_across_a_clock_change_is_no_period():
    rows = [(datetime(2026, 3, day, tzinfo=UTC), "a", 1.5) for day in range(5, 13)]
    content = text(rows, time=lambda at: at.astimezone(ZoneInfo("America/New_York")).isoformat(timespec="minutes"))
    assert rows_of(read(content)[0]) == rows


@pytest.mark.parametrize("keys", ["", 'series_key = ["sensor"]'])
def test_series_numbered_in_sections_stay_apart(keys):
    rows = [(at, {"a": "1.1", "b": "1.10"}[name], value) for at, name, value in ROWS]
    dataset, _ = read(text(rows), keys)
    assert (rows_of(dataset), dataset.catalog.table("log").series_key) == (rows, ("sensor",))


def test_readings_in_a_column_named_sensor_are_no_key():
    dataset, _ = read(text([(at, f"1.{step % 2}", 2.5) for step, (at, *_) in enumerate(ROWS[:7])]))
    assert dataset.catalog.table("log").series_key == ()
