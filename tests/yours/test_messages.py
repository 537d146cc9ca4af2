"""Where files are ambiguous or damaged, the message names the file, the line and the key that settles it."""

import gzip
import random
from datetime import timedelta
from pathlib import Path

import pytest

from bench.core.errors import InputError
from tests.yours.files import ROWS, cli, edit, init, load, read, rows_of, text, write
from tests.yours.test_reading import AUTUMN, BERLIN, CLEAN, HEADER, LINES, SPRING, across

EARLY = [(at - timedelta(days=10), name, value) for at, name, value in ROWS]
THOUSANDS = [(at, name, 1.125) for at, name, _ in ROWS]
ACCENTED = [(at, f"{name}é", value) for at, name, value in ROWS]
SETTLED = {
    "no zone": (text(time="%F %T"), 2, 'time_zone = "UTC"', ROWS),
    "day or month": (text(EARLY, time="%d/%m/%Y %H:%MZ"), 6, 'date_order = "dmy"', EARLY),
    "decimal or thousands": (text(THOUSANDS, delimiter=";").replace(".", ","), 2, 'decimal = ","', THOUSANDS),
    "the same between tabs": (text(THOUSANDS, delimiter="\t"), 2, 'decimal = "."', THOUSANDS),
    "an empty time of day": (
        text(time="%F,%TZ", header="date,time,sensor,level") + "2026-03-15,,a,1\n",
        16,
        'bad_rows = "skip"',
        ROWS,
    ),
    "encoding": (text(ACCENTED).encode("cp1252"), 2, 'encoding = "cp1252"', ACCENTED),
    "a word for nothing": (
        "Title\n\n" + text(nothing="ERR").replace(LINES[1], f"\n{LINES[1]}"),
        8,
        'missing = ["ERR"]',
        ROWS,
    ),
    "a cut row": (CLEAN + "2026-03-14T01:3", 16, 'bad_rows = "skip"', ROWS),
    "a long row": (CLEAN + LINES[0].replace(".", ","), 16, 'bad_rows = "skip"', ROWS),
    "a total": (CLEAN + "Total,,12\n", 16, 'bad_rows = "skip"', ROWS),
    "zeros after a power cut": (CLEAN + "\0" * 40, 16, 'bad_rows = "skip"', ROWS),
    "two headers": (HEADER + CLEAN.replace(HEADER, "date,place,depth\n"), 1, "header_line = 1", ROWS),
}


@pytest.mark.parametrize("name", SETTLED)
def test_the_key_that_a_message_names_settles_it(name):
    content, line, key, rows = SETTLED[name]
    said = init(content, code=2)
    assert f"data/log.csv, line {line}: " in said
    assert f"Set {key} under [tables.log]" in said
    with pytest.raises(InputError, match=f"log.csv, line {line}: "):
        load()
    edit(f"# {key}", key)
    assert rows_of(load()[0]) == rows


def test_a_bad_row_leaves_the_columns_in_the_draft():
    init(CLEAN + "2026-03-14T01:3", code=2)
    edit('level = { unit = ""', 'level = { unit = "mm"')
    edit('# bad_rows = "skip"', 'bad_rows = "skip"')
    assert load()[0].catalog.table("log").column("level").unit == "mm"


@pytest.mark.parametrize(("rows", "line"), [(ROWS, 6), (ROWS[::-1], 4)], ids=["oldest first", "newest first"])
def test_a_night_in_a_file_named_for_its_evening_is_not_guessed(rows, line):
    said = init({"log_2026-03-13.csv": text(rows, time="%H:%M")}, "--time-zone", "UTC", code=2)
    assert f"log_2026-03-13.csv, line {line}: time falls back to '00:00'" in said
    edit("# after_midnight", "after_midnight")
    assert rows_of(load()[0]) == ROWS
    edit("next_day", "same_day")
    assert set(rows_of(load()[0])) == {(at.replace(day=13), *rest) for at, *rest in ROWS}


def test_a_date_in_the_folders_own_path_dates_no_row():
    write(text(ROWS[:4], time="%H:%M"))
    Path("data").rename("backup-2024-01-01")
    assert "time is '22:00'" in cli("init", "backup-2024-01-01", "--out", "mine.toml", "--time-zone", "UTC", code=2)


@pytest.mark.parametrize("header", ["Time (GMT+5.5)", "time_utc_plus_1"])
def test_an_offset_in_another_spelling_is_asked_for(header):
    assert "which has no time zone" in init(text(time="%F %T", header=f"{header},sensor,level"), code=2)


def test_order_and_zone_are_asked_for_at_once_and_flags_give_them():
    said = init(text(EARLY, time="%m/%d/%Y %H:%M"), code=2)
    assert "date_order" in said
    assert "time_zone" in said
    init({}, "--time-zone", "UTC", "--date-order", "mdy")
    assert rows_of(load()[0]) == EARLY


def test_a_repeated_hour_in_shuffled_rows_is_not_guessed():
    rows = [row for row in across(AUTUMN, 20) if not AUTUMN <= row[0] < AUTUMN + timedelta(hours=1)]
    content = text(random.Random(1).sample(rows, len(rows)), time=lambda at: f"{at.astimezone(BERLIN):%F %T}")
    line = next(number for number, each in enumerate(content.splitlines(), 1) if " 02:" in each)
    with pytest.raises(InputError, match=rf"log.csv, line {line}: .* came twice .* repeated_hour = "):
        read(content, 'time_zone = "Europe/Berlin"')
    assert rows_of(read(content, 'time_zone = "Europe/Berlin"\nrepeated_hour = "first"')[0]) == rows


REFUSED = {
    "a skipped hour": (
        text(across(SPRING, 60), time=lambda at: f"{at + timedelta(hours=1):%F %T}"),
        r"line 7: .* the clocks of Europe/Berlin skipped. Set time_zone",
    ),
    "an open quote": (CLEAN.replace(LINES[4], LINES[4].replace(",a", ',"a')), "line 6: a quote opens here"),
    "a broken quote": ("Title\n" + CLEAN.replace(LINES[4], LINES[4].replace(",a", ',"a"a')), "line 7: a quoted cell"),
    "a rounded epoch": (text(time=lambda at: f"{at.timestamp() * 1000:.5E}"), "line 2: .* a spreadsheet has rounded"),
    "both orders": (text(time="%d/%m/%Y %H:%M") + "03/15/2026 00:00,a,1\n", "line 16: .* not a time like the others"),
    "a bad first row": (CLEAN.replace(LINES[0], "never,a,1.5\n"), "line 2: time is 'never'"),
    "a bad first row with no number": (HEADER + "2026-13-45 00:00,a,ERR\n" + "".join(LINES), "line 2: time is '2026"),
    "mostly a word": (text(ROWS[:3] + [(*row[:2], None) for row in ROWS], nothing="Bad"), "line 5: level is 'Bad'"),
    "no such day": (CLEAN + "2026-02-30T00:00:00Z,a,1\n", "line 16: time is '2026-02-30"),
    "both marks": (text(delimiter=";") + "2026-03-15T00:00:00Z;a;1,5\n", "line 16: level is '1,5'"),
    "another's abbreviation": (text(time="%F %T EST"), "line 2: .* a time zone that uses EST"),
    "utf-16": (CLEAN.encode("utf-16"), "line 1: this is not utf-8 text. Set encoding"),
    "control characters": (text(nothing="\x1b[2J"), r"line 5: level is '\\x1b\[2J'"),
    "a header in another order": (CLEAN + "time,level,sensor\n", "line 16: this header differs"),
    "a word among whole numbers": (text(number=lambda value: f"{value:.0f}", nothing="X3"), 'type = "string"'),
    "a damaged gzip": ({"log.csv.gz": gzip.compress(b"")[:10] + 30 * b"\xff"}, "is not a whole gzip file"),
    "a name in another encoding": ({"S\udcfcd.csv": CLEAN}, "is not UTF-8.*Rename it"),
    "not parquet": ({"log.parquet": CLEAN}, "log.parquet cannot be read as Parquet"),
    "changed units": (
        {"1.csv": HEADER + ",,mm\n" + LINES[0], "2.csv": HEADER + ",,cm\n" + LINES[1]},
        "2.csv, line 2: 'level' is in 'cm' here",
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_read_is_refused_with_its_place(name):
    content, message = REFUSED[name]
    with pytest.raises(InputError, match=message):
        read(content, 'time_zone = "Europe/Berlin"')
    assert not list(Path("cache").rglob("catalog.json"))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('time_zone = "Berlin"', "tables.log.time_zone: 'Berlin' is no time zone"),
        ('encoding = "ansi-ish"', "tables.log.encoding: 'ansi-ish' is no encoding"),
        ("timezone = 1", "tables.log.timezone: unknown key"),
        ('series_key = ["Sensor"]', "no column 'Sensor'. The columns are time, sensor, level"),
        ("columns.order = {}", "use a name such as order_"),
        ("columns.depth = {}", "line 1: no header is 'depth'. They are 'time', 'sensor', 'level'"),
        ('columns.time.time_format = "%Q"', "time_format: '%Q' is none of"),
        ('columns = { time = {}, level.type = "int" }', "line 2: level is '-1202.75', which is not a whole number"),
        ('[tables.other]\nfiles = ["*.tsv"]', r"tables.other.files: no file in data matches '\*.tsv'"),
    ],
)
def test_a_wrong_key_is_named(keys, message):
    with pytest.raises(InputError, match=message):
        read(CLEAN, keys)


def test_a_declared_format_and_encoding_are_used():
    content = text(time="day %j of %Y at %H%M").encode("utf-16")
    columns = 'columns = { time.time_format = "day %j of %Y at %H%M", sensor = {}, level = {} }'
    assert rows_of(read(content, f'encoding = "utf-16"\ntime_zone = "+00:00"\n{columns}')[0]) == ROWS
