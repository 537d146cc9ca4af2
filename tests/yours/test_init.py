"""`bench init`: which files make a table, what it says and writes, and its limits."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest

from bench.core.errors import InputError
from bench.suites.yours.names import free_name
from bench.suites.yours.stage import Stage
from tests.support.paths import ROOT
from tests.yours.files import ROWS, cli, edit, init, load, read, rows_of, text


def test_the_tutorial_shows_what_its_commands_print():
    shutil.copytree(ROOT / "examples/greenhouse", "examples/greenhouse")
    blocks = re.findall(r"```\w*\n(.*?)```", (ROOT / "docs/your-data.md").read_text(), re.S)
    for command, shown, code in ((*blocks[1:3], 2), (*blocks[3:5], 0)):
        said = cli(*shlex.split(command)[1:], code=code)
        for line in shown.splitlines():
            assert line.strip().removesuffix(" ...") in said
    assert load()[0].catalog.table("climate").series_table == "houses"


def test_files_are_grouped_into_tables_and_the_rest_are_named():
    one = "time,level\n2026-03-13T00:00Z,1\n2026-03-13T01:00Z,2\n"
    files = {"pump_1.csv": one, "pump_2.csv": one, "log 2026-03-13.csv": text(), "._log.csv": b"\xff"}
    said = init(files | {"book.xlsx": "x", "none.csv": "", "bare.csv": "a,b\n"})
    tables = tomllib.loads(Path("mine.toml").read_text())["tables"]
    assert {name: (table["files"], table["series_key"]) for name, table in tables.items()} == {
        "log": (["log *.csv"], ["sensor"]),
        "pump": (["pump_*.csv"], ["source"]),
    }
    for words in ("(not named as CSV or Parquet): book.xlsx", "(empty): none.csv", "under the header): bare.csv"):
        assert words in said
    assert list(load()[0].read("pump").source) == ["pump_1", "pump_1", "pump_2", "pump_2"]


@pytest.mark.parametrize(
    ("header", "name"),
    [("Température amont", "temperature_amont"), ("Order", "order_"), ("1st", "column_1st"), ("%", "column_")],
)
def test_a_header_becomes_a_plain_name(header, name):
    assert free_name(header, "column", ()) == name
    assert free_name(header, "column", [name]) == f"{name.rstrip('_')}_2"


def test_brackets_that_tell_columns_apart_are_no_units():
    dataset, _ = read("Temp (in),Temp (out),Amps [1],Gap (in),Gap (mm)\n1,2,3,4,5\n")
    assert [(column.name, column.unit) for column in dataset.catalog.table("log").columns] == [
        ("temp_in", ""),
        ("temp_out", ""),
        ("amps_1", ""),
        ("gap", "in"),
        ("gap_2", "mm"),
    ]


def test_files_that_cannot_be_decoded_are_not_made_one_table():
    files = {"pump_1.csv": "Höhe\n1\n", "pump_2.csv": "Höhe\n2\n", "sites.csv": "Fläche\n3\n"}
    init({name: content.encode("cp1252") for name, content in files.items()}, code=2)
    edit("seed = 1", 'encoding = "cp1252"')
    dataset, _ = load()
    assert (rows_of(dataset, "pump"), rows_of(dataset, "sites")) == ([("pump_1", 1), ("pump_2", 2)], [(3,)])


def test_a_guess_at_thousands_is_printed():
    assert "marks in b separate thousands" in init("a;b\n0,5;1.125\n")
    assert rows_of(load()[0]) == [(0.5, 1125)]


def test_the_answers_are_not_given_to_agents_as_a_table():
    init({"log.csv": text(), "quiz.csv": "question,value\nHow many?,14\n"})
    edit('# file = "questions.csv"', 'file = "data/quiz.csv"')
    with pytest.raises(InputError, match="holds your answers, and agents would read it as the table quiz"):
        load()


def test_odd_headers_survive_the_suite_file():
    init(text(header='time,"it\'s ""x"" \\ #",Größe [m³]'))
    dataset, _ = load()
    assert [(column.name, column.comment) for column in dataset.catalog.table("log").columns] == [
        ("time", ""),
        ("it_s_x", 'it\'s "x" \\ #'),
        ("grosse", "Größe [unit: m³]"),
    ]
    assert rows_of(dataset) == ROWS


def test_a_deleted_column_takes_no_row_with_it_and_an_edited_file_is_not_replaced():
    init(text([*ROWS, ROWS[-1], (*ROWS[-1][:2], 5.5)]))
    edit("level = {", "# level = {")
    assert "is not as `bench init` left it" in init({}, code=2)
    assert rows_of(load()[0]) == [row[:2] for row in (*ROWS, ROWS[-1])]


def test_the_files_are_unchanged_and_an_edit_to_one_is_seen():
    first, _ = read(text())
    assert [(file.name, file.read_text()) for file in Path("data").iterdir()] == [("log.csv", text())]
    assert read(text().replace("0.5", "0.6"))[0].fingerprint != first.fingerprint


def wide(columns, stem="c"):
    return ",".join(f"{stem}{place}" for place in range(columns)) + "\n" + ",".join("1" * columns) + "\n"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.csv": wide(251)}, "a.csv has 251 columns; the limit is 250"),
        ({"a.csv": wide(50_000)}, "a.csv has 50,000 columns; the limit is 250"),
        ({f"{stem}.csv": wide(201, stem) for stem in "abcde"}, "1,005 columns in all; the limit is 1,000"),
        ({f"t{number}.csv": wide(2, f"c{number}_") for number in range(51)}, "51 tables; the limit is 50"),
        ({"notes.txt": "x"}, "has no CSV or Parquet file"),
    ],
    ids=["columns", "many columns", "all columns", "tables", "nothing"],
)
def test_a_limit_is_refused_before_rows_are_read(files, message, monkeypatch):
    monkeypatch.delattr(Stage, "read")
    assert message in init(files, code=2)
    assert not Path("mine.toml").exists()


def test_a_folder_that_moved_is_asked_for():
    read(text())
    Path("data").rename("moved")
    with pytest.raises(InputError, match="If it moved, give --data"):
        load()
